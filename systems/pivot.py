"""Moves each model's origin to where its origin mode asks. The model's own data is never changed."""

from collections import defaultdict
from weakref import WeakKeyDictionary

import numpy as np

from components.geometry import Geometry, Pivot
from cubelet_core.assets.model import Model
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.pivot import OriginMode, pivot_offset
from ecs.schedule import Batchable, Schedule
from ecs.world import World
from systems.diagnostics import warn_at

_pivots: WeakKeyDictionary[Model, dict[OriginMode, Pivot]] = WeakKeyDictionary()  # of all worlds


class CenterPivots(Batchable):
    """An entity gets another `Pivot` object exactly when its model or its origin mode changes."""

    def __init__(self, world: World) -> None:
        self._changed = world.watch(Geometry)
        self._warned: WeakKeyDictionary[Model, set[OriginMode]] = WeakKeyDictionary()

    def can_batch(self) -> bool:
        return not self._changed

    def __call__(self, world: World, dt: float) -> None:
        if not self._changed:
            return
        table = world.table
        by_geometry: defaultdict[Geometry, list[int]] = defaultdict(list)
        for entity in self._changed.peek():
            if present := table.get(entity):
                if Geometry in present:
                    by_geometry[present[Geometry]].append(entity)
                elif Pivot in present:
                    world.remove(entity, Pivot)
        for geometry, entities in by_geometry.items():
            pivot = self._pivot(world, entities[0], geometry)
            if moved := [entity for entity in entities if table[entity].get(Pivot) is not pivot]:
                world.add_shared(moved, pivot)
        self._changed.clear()

    def _pivot(self, world: World, entity: int, geometry: Geometry) -> Pivot:
        model, mode = geometry.model, geometry.origin_mode
        known = _pivots.setdefault(model, {})
        pivot = known.get(mode) or known.setdefault(mode, _pivot_of(model, mode))
        if pivot.bounds is None and mode not in (warned := self._warned.setdefault(model, set())):
            cause = "is empty" if model.bounds is None else "has bounds that are not finite"
            warn_at(world, entity, f"its model {cause}, so its origin stays raw")
            warned.add(mode)
        return pivot


def _pivot_of(model: Model, mode: OriginMode) -> Pivot:
    bounds = model.bounds
    x, y, z = offset = pivot_offset(bounds, mode).tolist()
    if bounds is None or not np.isfinite(bounds.size).all():
        return Pivot((x, y, z), None)
    boxes = []
    for box in (model.tight_bounds, model.reported_bounds):
        # The entity keeps its extent while it has nothing to measure.
        box = box if box is not None and np.isfinite(box.size).all() else bounds
        boxes.append(Aabb(box.min + offset, box.max + offset))
    return Pivot((x, y, z), *boxes)


def install(world: World, schedule: Schedule) -> None:
    schedule.add(CenterPivots(world), "pivots")
