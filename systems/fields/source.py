"""Gives each entity with a field its `FieldMesh` and its `GroundSource`. Equal fields share one surface."""

from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from msgspec.structs import astuple

from components.fields import Fabric, FieldMesh, SdfShape
from components.geometry import Appearance, Geometry
from components.meshes import MeshRenderer
from components.physics import GroundSource
from components.voxels import CubeObject
from cubelet_core.assets.model import Model
from cubelet_core.errors import CubeletError
from ecs.store import ByKind
from ecs.world import World
from systems.diagnostics import warn_at
from systems.geometry.meshes import origin_mode
from systems.geometry.source import Faults, Source, mesh_appearance

if TYPE_CHECKING:
    from systems.fields.solids import Solid


class FieldSource(Source):
    inputs = (Fabric, SdfShape, MeshRenderer)

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._changed = world.track(Fabric, SdfShape, CubeObject, among=(Fabric, SdfShape))
        self._fabrics: WeakValueDictionary[Hashable, Solid] = WeakValueDictionary()

    def prepare(self, faults: Faults) -> None:
        world = self.world
        shapes: dict[Hashable, Solid] = {}  # for this pass only, since a function's values may change
        for entity in self._changed.peek():
            try:
                solid = self._solid(world, entity, shapes)
            except CubeletError as error:  # the entity stays as it was
                faults.add(entity, error)
                continue
            if solid is None:
                _withdraw(world, entity)
            elif solid.mesh is not world.try_get(entity, FieldMesh):
                world.add(entity, GroundSource("sdf", partial(solid.ground, world, entity)), solid.mesh)
                if not len(solid.surface.faces):
                    cause = "its field is nowhere negative within its bounds, or needs a higher resolution"
                    warn_at(world, entity, cause)
        self._changed.clear()

    def applies(self, components: ByKind) -> bool:
        return FieldMesh in components and MeshRenderer in components

    def geometry(self, entity: int, components: ByKind) -> Geometry:
        return Geometry(components[FieldMesh].model, origin_mode(components), "mesh")

    def appearance(self, components: ByKind, model: Model) -> Appearance:
        colored = components[FieldMesh].colored and not components[MeshRenderer].material_id
        return mesh_appearance(components, own_materials=colored)

    def _solid(self, world: World, entity: int, shapes: "dict[Hashable, Solid]") -> "Solid | None":
        fabric, shape = world.try_get(entity, Fabric), world.try_get(entity, SdfShape)
        if (fabric or shape) and world.has(entity, CubeObject):
            warn_at(world, entity, "its CubeObject takes the place of its field")
            return None
        if not (fabric or shape):
            return None
        from systems.fields import solids  # a world without fields never loads their mathematics

        if shape:
            if fabric:
                warn_at(world, entity, "its SdfShape takes the place of its Fabric")
            key = id(shape.source), id(shape.color), shape.bounds, shape.resolution
            return shapes.get(key) or shapes.setdefault(key, solids.from_shape(shape))
        assert fabric
        fields = astuple(fabric)
        return self._fabrics.get(fields) or self._fabrics.setdefault(fields, solids.from_fabric(fabric))


def _withdraw(world: World, entity: int) -> None:
    if world.has(entity, FieldMesh):
        if (source := world.try_get(entity, GroundSource)) and source.kind == "sdf":
            world.remove(entity, GroundSource)
        world.remove(entity, FieldMesh)
