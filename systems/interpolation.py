"""Smooths motion on a display whose frames do not line up with the fixed steps."""

import numpy as np

from components.transform import Transform
from cubelet_core.arrays import Floats
from ecs.clock import Clock
from ecs.schedule import Schedule
from ecs.world import World
from systems.transform import Motion


class Interpolation:
    """A resource: the world matrices that the camera and the renderer go by.

    They are the Transforms' own, except between `advance` and `stop`: then whatever moved in the last
    step is shown part of the way there, by the clock's `blend`.
    """

    def __init__(self, world: World) -> None:
        self._columns = world.columns(Transform)
        self._motion, self._clock = world.ensure_resource(Motion), world.ensure_resource(Clock)
        self._rows = np.zeros(0, np.int64)
        self._before = np.zeros((0, 4, 4))
        self._stepped_at = 0
        self._shown: tuple[tuple[int, float], Floats] | None = None  # several systems ask in each frame
        self._blended_step: int | None = None

    def advance(self, schedule: Schedule, elapsed: float) -> None:
        """Run the steps that are due after `elapsed` more seconds, and remember where the last began."""
        due = self._clock.steps_due(elapsed)
        if not due:
            return
        schedule.step(due - 1)
        schedule.settle()
        columns, began = self._columns, self._motion.tick
        before, entities = columns.world_from_local.copy(), columns.entities.copy()
        steps = self._clock.steps
        schedule.step()
        schedule.settle()
        if self._clock.steps != steps + 1:  # it was paused, so there is nothing between two poses to show
            self.stop()
            return
        stayed = columns.entities[: len(entities)] == entities
        self._rows = ((columns.moved_at[: len(entities)] > began) & stayed).nonzero()[0]
        self._before, self._stepped_at = before[self._rows], self._motion.tick
        self._blended_step, self._shown = self._clock.steps, None

    def stop(self) -> None:
        self._rows, self._blended_step = self._rows[:0], None

    @property
    def blend(self) -> float:
        """How far through the last step things are shown, from 0 to 1."""
        return self._clock.blend if self._blended_step == self._clock.steps else 1.0

    def matrices(self) -> Floats:
        current: Floats = self._columns.world_from_local
        if not len(self._rows):
            return current
        moment = (self._motion.tick, self._clock.blend)
        if self._shown is None or self._shown[0] != moment or len(self._shown[1]) != len(current):
            self._shown = moment, self._blended(current)
        return self._shown[1]

    def _blended(self, current: Floats) -> Floats:
        untouched = self._columns.moved_at[self._rows] <= self._stepped_at  # a later move shows at once
        rows, before, blend = self._rows[untouched], self._before[untouched], self._clock.blend
        with np.errstate(all="ignore"):
            between = before + (current[rows] - before) * blend
            # Blending shortens axes that turn, so give them their blended lengths back.
            start, end, found = (
                np.linalg.norm(m[:, :3, :3], axis=1) for m in (before, current[rows], between)
            )
            between[:, :3, :3] *= ((start + (end - start) * blend) / np.maximum(found, 1e-300))[:, None, :]
        shown = current.copy()
        shown[rows] = between
        return shown
