"""Draws what the engine knows over the picture. Only a frame's colours change, never its depth or ids.

Nothing imports this package until an overlay is asked for.
"""

from collections.abc import Iterable

import numpy as np

from cubelet_core.errors import InvalidValueError
from cubelet_core.frame import Frame
from ecs.schedule import Schedule
from ecs.world import World
from systems.camera import CameraView
from systems.hud import OVERLAYS, Hud
from systems.interpolation import Interpolation
from systems.render.overlays import strokes
from systems.render.overlays.lines import draw_lines
from systems.render.overlays.times import SystemTimes
from systems.render.viewports import Viewports

_FINE_LINES, _COARSE_LINES = 480, 80  # how many lines' widths make a frame's height


class Overlays:
    """A resource, and a stage of each view only while it has something to show."""

    def __init__(self, world: World, schedule: Schedule) -> None:
        self._world, self._schedule, self._hud = world, schedule, world.resource(Hud)
        self._colliders = strokes.Colliders()
        self._times: SystemTimes | None = None

    def show(self, names: Iterable[str]) -> None:
        wanted = [names] if isinstance(names, str) else list(names)
        if unknown := [name for name in wanted if name not in OVERLAYS]:
            raise InvalidValueError(f"the overlays are {', '.join(OVERLAYS)}, not {unknown[0]!r}")
        self._hud.overlays = frozenset(wanted)
        self._times = (self._times or SystemTimes()) if "times" in self._hud.overlays else None
        self._schedule.on_timed = self._times.add if self._times else None
        if not self._times:
            self._hud.clear("times")
        self._world.resource(Viewports).overlay = self if self._hud.overlays else None

    def __call__(self, frame: Frame, seen: CameraView) -> None:
        world, view = self._world, seen.view
        matrices = world.resource(Interpolation).matrices()
        sources: dict[str, strokes.Source] = {
            "regions": strokes.regions,
            "bounds": strokes.bounds,
            "colliders": self._colliders,
            "pivots": strokes.pivots,
        }
        width = max(round(frame.size[1] / (_COARSE_LINES if self._hud.is_coarse else _FINE_LINES)), 1)
        with np.errstate(all="ignore"):  # what has no finite place is not drawn
            for name, source in sources.items():
                for segments, color in source(world, matrices, view) if name in self._hud.overlays else ():
                    draw_lines(frame, view, segments, color, width, in_front=name == "pivots")
        if self._times and (table := self._times.count_frame()):
            self._hud.write("times", table, "top_right")
