"""Reads lighter levels of detail as cameras come to need them.

Every level that has been read is in the draw list, with the distances at which it shows. The renderer
chooses among them while it culls, so cameras at different distances change nothing here.
"""

import math
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from components.geometry import Geometry, LodLevel
from cubelet_core.arrays import Ints32
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.model import Model
from cubelet_core.errors import CubeletError, MissingAssetError, SceneError
from cubelet_core.raster.draw_list import ANY_DISTANCE, Distances, lod_distances
from cubelet_core.raster.view import View
from ecs.changes import ChangeLog
from ecs.world import World
from systems.diagnostics import Notices, place_of
from systems.interpolation import Interpolation


def load_level(world: World, entity: int, level: LodLevel) -> Model | None:
    """None, with a warning, if its file is missing."""
    notices = world.ensure_resource(Notices)
    if not level.path:
        return None
    try:
        model = world.resource(AssetLibrary).model(level.path, level.up)
    except MissingAssetError as error:  # no fault where the name is only a guess
        notices.warn(world, entity, f"level of detail {error}", fault=level.is_named)
        return None
    except CubeletError as error:
        raise SceneError(f"{place_of(world, entity)}: {error}") from None
    notices.pass_on(world, model)
    return model


@dataclass
class _Waiting:
    """Listed entities of one geometry that has levels which were not read yet."""

    read_count: int = 0  # how many had been read when the first of them was listed
    entities: Ints32 = field(default_factory=lambda: np.zeros(0, np.int32))
    rows: Ints32 = field(default_factory=lambda: np.zeros(0, np.int32))


class LodModels:
    def __init__(self, world: World) -> None:
        self._world, self._poses = world, world.ensure_resource(Interpolation, world)
        # By index in `Geometry.levels`. A level that could not be read has None.
        self._read: WeakKeyDictionary[Geometry, dict[int, Model | None]] = WeakKeyDictionary()
        self.waiting: dict[Geometry, _Waiting] = {}

    def models(
        self, geometry: Geometry, entities: list[int], rows: Ints32, view: View
    ) -> list[tuple[Model, Distances]]:
        """The models to list for these entities. In place of a missing level, the next better one shows."""
        if not geometry.levels:
            return [(geometry.model, ANY_DISTANCE)]
        needed = self._needed(geometry, rows, view)
        self._read_levels(geometry, {index: entities[at] for index, at in needed.items()})
        read = self._read[geometry]
        if any(
            index not in read and level.distance < math.inf for index, level in enumerate(geometry.levels)
        ):
            waiting = self.waiting.setdefault(geometry, _Waiting(len(read)))
            waiting.entities = np.concatenate([waiting.entities, np.array(entities, np.int32)])
            waiting.rows = np.concatenate([waiting.rows, rows])
        lighter = [(level.distance, read.get(index)) for index, level in enumerate(geometry.levels)]
        shown = [(0.0, geometry.model), *((start, model) for start, model in lighter if model)]
        ends = [start for start, _ in shown[1:]] + [math.inf]
        return [(model, (start, end)) for (start, model), end in zip(shown, ends, strict=True) if start < end]

    def forget(self, entities: list[int]) -> None:
        for geometry, waiting in list(self.waiting.items()):
            kept = ~np.isin(waiting.entities, entities)
            waiting.entities, waiting.rows = waiting.entities[kept], waiting.rows[kept]
            if not len(waiting.rows):
                del self.waiting[geometry]

    def mark_needy(self, view: View, changed: ChangeLog) -> None:
        """Mark the entities to be listed again of which this view is the first to show some level."""
        if changed:
            self.forget(list(changed))
        for geometry, waiting in list(self.waiting.items()):
            if self._needed(geometry, waiting.rows, view) or waiting.read_count != len(self._read[geometry]):
                changed.mark_all(waiting.entities.tolist())

    def _needed(self, geometry: Geometry, rows: Ints32, view: View) -> dict[int, int]:
        """The unread levels that show in a view, each with the place in `rows` of an entity that shows it."""
        read = self._read.setdefault(geometry, {})
        distances = lod_distances(self._poses.matrices()[rows, :3, 3], view)
        shown = sum((distances >= level.distance).view(np.int8) for level in geometry.levels) - 1
        unread = (index for index in range(len(geometry.levels)) if index not in read)
        return {index: int(at.argmax()) for index in unread if (at := np.equal(shown, index)).any()}

    def _read_levels(self, geometry: Geometry, needed: dict[int, int]) -> None:
        """`needed` has an entity to name in messages for each level."""
        read = self._read[geometry]
        for wanted, entity in needed.items():
            for index in range(wanted, -1, -1):
                if index not in read:
                    read[index] = None  # so that a faulty file is reported once
                    read[index] = load_level(self._world, entity, geometry.levels[index])
                if read[index]:
                    break
