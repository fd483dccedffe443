"""Gives each CubeObject its `box`, and its entity the `Geometry` of that box."""

from dataclasses import dataclass

from components.geometry import Geometry
from components.voxels import CubeObject
from cubelet_core.errors import CubeletError, SceneError
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.chunks import changed_boxes, check_surface
from cubelet_core.voxel.coords import Cell
from ecs.changes import WHOLE
from ecs.world import World
from systems.places import place_of
from systems.voxels.model import VoxelModel, VoxelModels
from systems.voxels.sources import SOURCE_FIELDS, Sources, placeholder


@dataclass(frozen=True)
class VoxelsChanged:
    """An event: an entity's voxels were edited or replaced. Edits between two updates come as one."""

    entity: int
    before: CubeBox
    after: CubeBox

    def regions(self) -> list[tuple[Cell, Cell]]:
        """Boxes of cells (low, and past the high corner) that hold every change."""
        return list(changed_boxes(self.before, self.after))


class Unedited(dict[int, CubeBox]):
    """A resource: the box that each entity's own fields describe, which saving need not write out."""


def voxel_model(world: World, entity: int) -> VoxelModel | None:
    geometry = world.try_get(entity, Geometry)
    return geometry.model if geometry and isinstance(geometry.model, VoxelModel) else None


class ResolveVoxels:
    def __init__(self, world: World) -> None:
        self._changed = world.watch(CubeObject)
        self._sources, self._models = Sources(world), VoxelModels()
        self._unedited = world.ensure_resource(Unedited)

    def __call__(self, world: World, dt: float) -> None:
        if not self._changed:
            return
        faults: dict[str, str] = {}
        events = []
        self._sources.recount()
        for entity, fields in self._changed.take().items():
            if WHOLE in fields:
                self._unedited.pop(entity, None)
            if not (voxels := world.try_get(entity, CubeObject)):
                continue  # the models system has taken its Geometry away
            old = voxel_model(world, entity)
            try:
                box = self._box(entity, voxels, fields)
                check_surface(box)
            except CubeletError as error:  # the other entities are still served
                box = old.box if old else self._unedited.setdefault(entity, placeholder())
                faults.setdefault(str(error), f"{place_of(world, entity)}: {error}")
            if voxels.box is not box:
                voxels.box = box
            model = self._models.get(box, voxels.voxel_size, voxels.ambient_occlusion)
            geometry = Geometry(model, voxels.origin_mode, own_materials=True)
            if geometry != world.try_get(entity, Geometry):
                world.add(entity, geometry)
            if old and old.box != box:
                events.append(VoxelsChanged(entity, old.box, box))
        # Our own assignments must not pass for the user's.
        for entity, fields in self._changed.take().items():
            for field in fields - {"box"}:
                self._changed.mark(entity, field)
        world.events.defer(events)
        world.events.flush()
        if faults:
            raise SceneError(*faults.values())

    def is_edited(self, entity: int, voxels: CubeObject) -> bool:
        """Whether the next update will leave it with a box that its fields do not describe."""
        fields = self._changed.get(entity, frozenset())
        if not fields.isdisjoint(SOURCE_FIELDS):
            return "box" in fields
        return WHOLE in fields or voxels.box != self._unedited.get(entity)

    def _box(self, entity: int, voxels: CubeObject, fields: frozenset[str]) -> CubeBox:
        """A box that the user gave wins over a change of the fields that describe one."""
        redescribed = not fields.isdisjoint(SOURCE_FIELDS)
        if redescribed:
            self._unedited.pop(entity, None)
        if voxels.box is not None and (not redescribed or "box" in fields):
            return voxels.box
        if entity not in self._unedited:
            self._unedited[entity] = self._sources.box(entity, voxels)
        return self._unedited[entity]
