"""Keeps the world box of every entity that has geometry, for all moved rows at once."""

import numpy as np

from components.geometry import Bounds, Pivot
from components.transform import Transform
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.placement import update_boxes
from ecs.schedule import Schedule
from ecs.world import World
from systems.transform import Motion


class UpdateBounds:
    def __init__(self, world: World) -> None:
        self._changed = world.watch(Pivot, Transform)
        self._bounds, self._transforms = world.columns(Bounds), world.columns(Transform)
        self._motion = world.ensure_resource(Motion)
        self._seen_tick = 0

    def __call__(self, world: World, dt: float) -> None:
        if not self._changed and self._seen_tick == self._motion.tick:
            return
        for entity in self._changed.take() if self._changed else ():
            if (row := self._attach(world, entity)) is not None:
                self._update(slice(row, row + 1), -1)
        self._update(slice(None), self._seen_tick)
        self._seen_tick = self._motion.tick

    def _update(self, rows: slice, since: int) -> None:
        bounds, transforms = self._bounds, self._transforms
        boxes = (bounds.local_min[rows], bounds.local_max[rows], bounds.min[rows], bounds.max[rows])
        update_boxes(
            *boxes, bounds.transform_row[rows], transforms.world_from_local, transforms.moved_at, since
        )

    @staticmethod
    def _attach(world: World, entity: int) -> int | None:
        """Give an entity the `Bounds` that it should have now, and return their row."""
        pivot, transform = world.try_get(entity, Pivot), world.try_get(entity, Transform)
        if pivot is None or pivot.bounds is None or transform is None:
            if world.has(entity, Bounds):
                world.remove(entity, Bounds)
            return None
        if not world.has(entity, Bounds):
            world.add(entity, Bounds())
        bounds = world.get(entity, Bounds)
        bounds.local_min, bounds.local_max = pivot.bounds.min, pivot.bounds.max
        bounds.transform_row = transform.row
        return bounds.row


def scene_bounds(world: World) -> Aabb | None:
    """The box around all geometry that has a finite place, or None if there is none."""
    bounds = world.columns(Bounds)
    usable = (
        (bounds.entities >= 0) & np.isfinite(bounds.min).all(axis=1) & np.isfinite(bounds.max).all(axis=1)
    )
    return Aabb(bounds.min[usable].min(axis=0), bounds.max[usable].max(axis=0)) if usable.any() else None


def install(world: World, schedule: Schedule) -> None:
    schedule.add(UpdateBounds(world), "bounds")
