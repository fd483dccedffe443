"""Gives each CubeObject its `box`, and its entity the `Geometry` of that box."""

from dataclasses import dataclass

from components.geometry import Appearance, Geometry, LodLevel
from components.voxels import CubeObject
from cubelet_core.assets.model import Model
from cubelet_core.errors import CubeletError
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.chunks import changed_boxes, check_surface
from cubelet_core.voxel.coords import Cell
from ecs.changes import WHOLE
from ecs.store import ByKind
from ecs.world import World
from systems.geometry.source import Faults, Source
from systems.voxels.building import SOURCE_FIELDS, BoxBuilder, placeholder
from systems.voxels.model import VoxelModel, VoxelModels


@dataclass(frozen=True)
class VoxelsChanged:
    """An event: an entity's voxels were edited or replaced. Edits between two updates come as one."""

    entity: int
    before: CubeBox
    after: CubeBox

    def regions(self) -> list[tuple[Cell, Cell]]:
        """Boxes of cells (low, and past the high corner) that hold every change."""
        return list(changed_boxes(self.before, self.after))


def voxel_model(world: World, entity: int) -> VoxelModel | None:
    geometry = world.try_get(entity, Geometry)
    return geometry.model if geometry and isinstance(geometry.model, VoxelModel) else None


class VoxelSource(Source):
    """A resource too, since saving asks it which boxes were edited."""

    inputs = (CubeObject,)

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._changed = world.watch(CubeObject)
        self._builder, self._models = BoxBuilder(world), VoxelModels()
        self._unedited: dict[int, CubeBox] = {}  # the box that each entity's own fields describe

    def prepare(self, faults: Faults) -> None:
        self._builder.recount()
        for entity in self._changed.peek():
            if WHOLE in (fields := self._changed[entity]):
                self._unedited.pop(entity, None)
            if voxels := self.world.try_get(entity, CubeObject):
                self._fill(entity, voxels, fields, faults)
            self._changed.pop(entity)  # with the mark of our own assignment

    def applies(self, components: ByKind) -> bool:
        return CubeObject in components

    def geometry(self, entity: int, components: ByKind) -> Geometry:
        voxels = components[CubeObject]
        return Geometry(
            self._models.get(voxels.box, voxels.voxel_size, voxels.ambient_occlusion), voxels.origin_mode
        )

    def appearance(self, components: ByKind, model: Model) -> Appearance:
        voxels = components[CubeObject]
        return Appearance(None, (), (), voxels.enabled, voxels.cast_shadows, voxels.receive_shadows)

    def levels(self, components: ByKind) -> tuple[LodLevel, ...]:
        return ()

    def is_edited(self, entity: int, voxels: CubeObject) -> bool:
        """Whether the next update will leave it with a box that its fields do not describe."""
        fields = self._changed.get(entity, frozenset())
        if not fields.isdisjoint(SOURCE_FIELDS):
            return "box" in fields
        return WHOLE in fields or voxels.box != self._unedited.get(entity)

    def _fill(self, entity: int, voxels: CubeObject, fields: frozenset[str], faults: Faults) -> None:
        old = voxel_model(self.world, entity)
        try:
            box = self._box(entity, voxels, fields)
            check_surface(box)
        except CubeletError as error:
            box = old.box if old else self._unedited.setdefault(entity, placeholder())
            faults.add(entity, error)
        if voxels.box is not box:
            voxels.box = box
        if old and old.box != box:
            self.world.events.defer([VoxelsChanged(entity, old.box, box)])

    def _box(self, entity: int, voxels: CubeObject, fields: frozenset[str]) -> CubeBox:
        """A box that the user gave wins over a change of the fields that describe one."""
        redescribed = not fields.isdisjoint(SOURCE_FIELDS)
        if redescribed:
            self._unedited.pop(entity, None)
        if voxels.box is not None and (not redescribed or "box" in fields):
            return voxels.box
        if entity not in self._unedited:
            self._unedited[entity] = self._builder.box(entity, voxels)
        return self._unedited[entity]
