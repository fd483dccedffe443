"""Turns each Transform into its world matrix, for all changed rows at once."""

from dataclasses import dataclass, field

import numpy as np

from components.transform import ReadMatrices, Transform
from cubelet_core.arrays import Ints
from cubelet_core.placement import update_matrices
from ecs.changes import Hierarchy
from ecs.schedule import Batchable, Rebuildable, Schedule
from ecs.table import is_written, mark_written, take_written, untracked
from ecs.world import World


@dataclass
class Motion:
    """A resource. `tick` counts the passes that moved anything.

    A system that remembers it finds what has moved since: the rows whose `moved_at` is greater.
    """

    tick: int = 0
    moved_rows: list[Ints] = field(default_factory=list)  # of each pass, until the bounds system takes them


class PropagateTransforms(Batchable, Rebuildable):
    def __init__(self, world: World) -> None:
        self._columns = world.columns(Transform)
        self._motion, self._read = world.ensure_resource(Motion), world.ensure_resource(ReadMatrices)
        self._relinked = world.track(Transform, Hierarchy, among=(Hierarchy,))
        self._children = np.zeros(0, np.int64)  # the rows of children, then of grandchildren, and so on

    def __call__(self, world: World, dt: float) -> None:
        columns, motion = self._columns, self._motion
        if self._read:
            self._take_written_matrices(world)
        if self._relinked:
            self._relink(world)
        if not is_written(columns):
            return
        written = take_written(columns)
        moved = np.empty(len(columns if written is None else written) + len(self._children), np.int64)
        count = update_matrices(
            untracked(columns, "position"),
            untracked(columns, "rotation"),
            untracked(columns, "scale"),
            columns.world_from_local,
            columns.parent_row,
            columns.is_parent,
            columns.moved_at,
            written,
            self._children,
            motion.tick + 1,
            moved,
        )
        if count:
            motion.tick += 1
            motion.moved_rows.append(moved[:count])

    def can_batch(self) -> bool:
        return True

    def rebuild(self) -> None:
        """A pass may have stamped rows without telling anyone, so those count as new."""
        moved_at = self._columns.moved_at
        moved_at[moved_at >= self._motion.tick] = 0
        mark_written(self._columns, None)

    def _take_written_matrices(self, world: World) -> None:
        """Writing into `world_from_local` does what assigning it does."""
        matrices = self._columns.world_from_local
        while self._read:
            entity, before = self._read.popitem()
            transform = world.try_get(entity, Transform)
            if transform and transform.moved_at and matrices[transform.row].tobytes() != before:
                transform.world_from_local = matrices[transform.row]

    def _relink(self, world: World) -> None:
        """Find the parent rows of reparented entities and their descendants, and count them as moved."""
        columns, rows = self._columns, []
        parent_row, level = columns.parent_row, columns.level
        done: set[int] = set()
        for top in self._relinked.peek():
            if top in done or not world.alive(top):
                continue
            above = [each.row for other in world.ancestors(top) if (each := world.try_get(other, Transform))]
            family = [(top, above[0] if above else -1, len(above))]
            for entity, parent, depth in family:
                done.add(entity)
                if transform := world.try_get(entity, Transform):
                    rows.append(row := transform.row)
                    parent_row[row], level[row] = parent, depth
                    parent, depth = row, depth + 1
                family += [(child, parent, depth) for child in world.children(entity)]
        holes = columns.entities < 0
        parent_row[holes], level[holes] = -1, 0
        children = level.nonzero()[0].astype(np.int64)
        self._children = children[level[children].argsort(kind="stable")]
        columns.is_parent[parent_row[children]] = 1
        columns.moved_at[rows] = 0
        mark_written(columns, np.array(rows, np.int64))
        self._relinked.clear()


def install(world: World, schedule: Schedule) -> None:
    schedule.add(PropagateTransforms(world), "transforms")
