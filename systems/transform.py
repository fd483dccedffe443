"""Turns each Transform into its world matrix, for all changed rows at once."""

from dataclasses import dataclass

import numpy as np

from components.transform import Transform
from cubelet_core.arrays import Bools, Ints
from cubelet_core.geometry.rotations import compose, matrix_from_quat
from ecs.changes import Hierarchy
from ecs.columns import ColumnWatch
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
        self._position, self._rotation, self._scale = (
            ColumnWatch(self._columns, name) for name in ("position", "rotation", "scale")
        )
        self._levels: list[Ints] = []  # the rows of children, then of grandchildren, and so on

    def __call__(self, world: World, dt: float) -> None:
        relinked = self._relink(world) if self._relinked else None
        reshaped = _union(relinked, self._rotation.take(), self._scale.take())
        moved = _union(reshaped, self._position.take())
        if moved is None:
            return
        self._motion.tick += 1
        with np.errstate(invalid="ignore", over="ignore"):  # a NaN spoils only its own entity
            # Children are treated as roots here, which is cheaper than picking them out.
            self._place_roots(moved, reshaped)
            for rows in self._levels:
                self._place_children(rows, moved)
        np.putmask(self._columns.moved_at, moved, self._motion.tick)

    def _place_roots(self, moved: Bools, reshaped: Bools | None) -> None:
        columns, matrices = self._columns, self._columns.world_from_local
        rows = _index(moved)
        matrices[rows, :3, 3] = columns.position[rows]
        if reshaped is not None:
            rows = _index(reshaped)
            matrices[rows, :3, :3] = (
                matrix_from_quat(columns.rotation[rows]) * columns.scale[rows][:, None, :]
            )

    def _place_children(self, level: Ints, moved: Bools) -> None:
        columns = self._columns
        rows = level[moved[level] | moved[columns.parent_row[level]]]
        if len(rows):
            moved[rows] = True
            parent_from_local = compose(columns.position[rows], columns.rotation[rows], columns.scale[rows])
            columns.world_from_local[rows] = (
                columns.world_from_local[columns.parent_row[rows]] @ parent_from_local
            )

    def _relink(self, world: World) -> Bools:
        """Find the parent rows of new and reparented entities. Returns a mask of the rows concerned."""
        columns = self._columns
        parent_row, level = columns.parent_row, columns.level
        relinked = np.zeros(len(columns), np.bool_)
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
                    relinked[transform.row] = True
        level[columns.entities < 0] = 0
        self._levels = [np.flatnonzero(level == depth) for depth in range(1, level.max(initial=0) + 1)]
        return relinked


def _union(*masks: Bools | None) -> Bools | None:
    """A new mask of the rows in any of `masks`, or None if they are all None."""
    found = None
    for mask in masks:
        if mask is not None:
            found = mask.copy() if found is None else found | mask
    return found


def _index(mask: Bools) -> Ints | slice:
    """The rows in a mask; as a slice where they are one run, which NumPy reads several times as fast."""
    rows = mask.nonzero()[0]
    if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
        return slice(rows[0], rows[-1] + 1)
    return rows


def install(world: World, schedule: Schedule) -> None:
    schedule.add(PropagateTransforms(world), "transforms")
