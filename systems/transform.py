"""Turns each Transform into its world matrix, for all changed rows at once."""

from dataclasses import dataclass

import numpy as np

from components.transform import Transform
from cubelet_core.placement import update_matrices
from ecs.changes import Hierarchy
from ecs.schedule import Schedule
from ecs.world import World


@dataclass
class Motion:
    """A resource. `tick` counts the passes that moved anything.

    A system that remembers it finds what has moved since: the rows whose `moved_at` is greater.
    """

    tick: int = 0


class PropagateTransforms:
    def __init__(self, world: World) -> None:
        self._columns = world.columns(Transform)
        self._motion = world.ensure_resource(Motion)
        self._relinked = world.watch(Transform, Hierarchy)
        # Each row's last position, rotation and scale, against which any way of writing shows.
        self._seen = np.zeros((0, 10))
        self._children = np.zeros(0, np.int64)  # the rows of children, then of grandchildren, and so on

    def __call__(self, world: World, dt: float) -> None:
        columns, tick = self._columns, self._motion.tick + 1
        if self._relinked:
            self._relink(world, tick)
        if len(self._seen) < len(columns):
            self._seen = np.concatenate([self._seen, np.zeros((len(columns), 10))])
        poses = (columns.position, columns.rotation, columns.scale, self._seen)
        derived = (columns.world_from_local, columns.parent_row, columns.moved_at)
        if update_matrices(*poses, *derived, self._children, tick):
            self._motion.tick = tick

    def _relink(self, world: World, tick: int) -> None:
        """Find the parent rows of new and reparented entities, and stamp them as moved."""
        columns = self._columns
        parent_row, level = columns.parent_row, columns.level
        done: set[int] = set()
        for top in self._relinked.take():
            if top in done or not world.alive(top):
                continue
            for entity in (top, *world.descendants(top)):
                done.add(entity)
                if transform := world.try_get(entity, Transform):
                    above = [t for other in world.ancestors(entity) if (t := world.try_get(other, Transform))]
                    parent_row[transform.row] = above[0].row if above else -1
                    level[transform.row] = len(above)
                    columns.moved_at[transform.row] = tick
        level[columns.entities < 0] = 0
        children = level.nonzero()[0]
        self._children = children[level[children].argsort(kind="stable")]


def install(world: World, schedule: Schedule) -> None:
    schedule.add(PropagateTransforms(world), "transforms")
