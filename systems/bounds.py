"""Keeps the world box of every entity that has geometry, for all moved rows at once."""

from collections import defaultdict

import numpy as np
from numpy.typing import ArrayLike

from components.geometry import Bounds, Pivot, Posed
from components.transform import Transform
from cubelet_core.arrays import Floats, Ints
from cubelet_core.geometry.aabb import Aabb, transform_boxes
from cubelet_core.placement import update_boxes
from ecs.schedule import Batchable, Rebuildable, Schedule
from ecs.world import World
from systems.transform import Motion


class LocalBoxes:
    """A resource: boxes in entities' own spaces. Entities that got the same `Pivot` together share a row."""

    def __init__(self, world: World) -> None:
        self._bounds = world.columns(Bounds)
        self.corners: Floats = np.zeros((16, 2, 3))
        self.tight_corners: Floats = np.zeros((16, 2, 3))
        self.any_loose = False  # whether the two have ever differed
        self._count = 0
        self.posed: list[tuple[list[int], Floats, Floats]] = []
        """Entities with their corners and tight corners, which are to replace their pivots' boxes."""

    def add(self, corners: ArrayLike, tight_corners: ArrayLike) -> Ints:
        """Their rows. It may move the other boxes, and then updates `Bounds.local_box`."""
        count = np.shape(corners)[0]
        if self._count + count > len(self.corners):
            self._compact(count)
        rows = np.arange(self._count, self._count + count)
        self._count += count
        self.corners[rows], self.tight_corners[rows] = corners, tight_corners
        self.any_loose |= bool((self.corners[rows] != self.tight_corners[rows]).any())
        return rows

    def _compact(self, more: int) -> None:
        """Drop the unused boxes. The spare room grows with the world, so this scan is rare."""
        rows = np.flatnonzero(self._bounds.entities >= 0)
        used, indices = np.unique(self._bounds.local_box[rows], return_inverse=True)
        corners = np.zeros((2, 2 * (len(used) + more) + len(rows) // 64, 2, 3))
        corners[:, : len(used)] = self.corners[used], self.tight_corners[used]
        self._bounds.local_box[:] = 0
        self._bounds.local_box[rows] = indices
        (self.corners, self.tight_corners), self._count = corners, len(used)


class UpdateBounds(Batchable, Rebuildable):
    def __init__(self, world: World) -> None:
        self._world = world
        self._changed = world.track(Pivot, Posed, Transform, among=(Pivot,))
        self._bounds, self._transforms = world.columns(Bounds), world.columns(Transform)
        self._local = world.ensure_resource(LocalBoxes, world)
        self._moved = world.ensure_resource(Motion).moved_rows

    def __call__(self, world: World, dt: float) -> None:
        if not (self._changed or self._moved or self._local.posed):
            return
        has_changes = bool(self._changed)
        unbounded = self._assign_boxes(world) if has_changes else []
        if self._local.posed:
            self._assign_posed(world)
        bounds, transforms = self._bounds, self._transforms
        boxes = self._local.corners, bounds.local_box, bounds.min, bounds.max, bounds.transform_row
        for rows in self._moved if len(bounds.entities) else ():
            update_boxes(*boxes, transforms.world_from_local, transforms.bounds_row, rows)
        self._moved.clear()
        # Users' hooks come last, so that they find the boxes right, and may raise or ask for an update.
        if has_changes:
            world.run_hooks()
        for entity in unbounded:
            self._changed.pop(entity, None)
            if world.has(entity, Bounds):
                world.remove(entity, Bounds)

    def can_batch(self) -> bool:
        return not self._changed

    def rebuild(self) -> None:
        self._world.mark_holders(self._changed, Pivot, Bounds)

    def _assign_boxes(self, world: World) -> list[int]:
        """Give changed entities their boxes. Returns those whose Bounds must go; they stay in the log."""
        table, unbounded = world.table, []
        new: defaultdict[int, list[int]] = defaultdict(list)  # by the id of their shared Pivot
        kept: defaultdict[int, list[int]] = defaultdict(list)
        for entity in self._changed.peek():
            if present := table.get(entity):
                pivot = present.get(Pivot)
                if pivot and pivot.bounds is not None and Transform in present:
                    (kept if Bounds in present else new)[id(pivot)].append(entity)
                elif Bounds in present:
                    unbounded.append(entity)
        groups = [*new.values(), *kept.values()]
        if groups:
            added = [entity for group in new.values() for entity in group]
            old_rows = [table[entity][Bounds].row for group in kept.values() for entity in group]
            rows = np.concatenate([world.add_rows(added, Bounds, {}), np.array(old_rows, np.int64)])
            sources = np.array([table[e][Transform].row for group in groups for e in group], np.int64)
            pivots = [table[group[0]][Pivot] for group in groups]
            boxes = self._local.add(
                [(pivot.reported_bounds.min, pivot.reported_bounds.max) for pivot in pivots],
                [(pivot.bounds.min, pivot.bounds.max) for pivot in pivots],
            )
            self._bounds.local_box[rows] = np.repeat(boxes, list(map(len, groups)))
            self._bounds.transform_row[rows], self._transforms.bounds_row[sources] = sources, rows
            self._moved.append(sources)
        self._changed.clear()
        self._changed.mark_all(unbounded)
        return unbounded

    def _assign_posed(self, world: World) -> None:
        for entities, corners, tight_corners in self._local.posed:
            found = [world.table.get(entity, {}).get(Bounds) for entity in entities]
            rows = np.array([bounds.row if bounds else -1 for bounds in found], np.int64)
            kept = (rows >= 0) & np.isfinite([corners, tight_corners]).all(axis=(0, 2, 3))
            self._bounds.local_box[rows[kept]] = self._local.add(corners[kept], tight_corners[kept])
            self._moved.append(self._bounds.transform_row[rows[kept]].astype(np.int64))
        self._local.posed.clear()


def scene_bounds(world: World) -> Aabb | None:
    """The tight box around all geometry that has a finite place, or None if there is none."""
    bounds, local = world.columns(Bounds), world.ensure_resource(LocalBoxes, world)
    low, high = bounds.min, bounds.max
    rows = np.flatnonzero(
        (bounds.entities >= 0) & np.isfinite(low).all(axis=1) & np.isfinite(high).all(axis=1)
    )
    low, high = low[rows], high[rows]
    if local.any_loose:
        loose = (local.corners != local.tight_corners).any(axis=(1, 2))[bounds.local_box[rows]]
        corners = local.tight_corners[bounds.local_box[rows[loose]]]
        matrices = world.columns(Transform).world_from_local[bounds.transform_row[rows[loose]]]
        low[loose], high[loose] = transform_boxes(matrices, corners[:, 0], corners[:, 1])
    return Aabb(low.min(axis=0), high.max(axis=0)) if len(rows) else None


def install(world: World, schedule: Schedule) -> None:
    schedule.add(UpdateBounds(world), "bounds")
