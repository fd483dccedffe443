"""Gives each entity with a field its `FieldMesh` and its `GroundSource`. Equal fields share one surface."""

from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from msgspec.structs import astuple

from components.fields import Fabric, FieldMesh, SdfShape
from components.physics import GroundSource
from components.voxels import CubeObject
from cubelet_core.errors import CubeletError, SceneError
from ecs.world import World
from systems.places import place_of, warn_at

if TYPE_CHECKING:
    from systems.fields.solids import Solid


class ResolveFields:
    def __init__(self, world: World) -> None:
        self._changed = world.watch(Fabric, SdfShape, CubeObject)
        self._fabrics: WeakValueDictionary[Hashable, Solid] = WeakValueDictionary()

    def __call__(self, world: World, dt: float) -> None:
        if not self._changed:
            return
        faults: dict[str, str] = {}
        shapes: dict[Hashable, Solid] = {}  # for this update only, since a function's values may change
        for entity in self._changed.take():
            try:
                solid = self._solid(world, entity, shapes)
            except CubeletError as error:  # the other entities are still served, and this one stays as it was
                faults.setdefault(str(error), f"{place_of(world, entity)}: {error}")
                continue
            if solid is None:
                _withdraw(world, entity)
            elif solid.mesh is not world.try_get(entity, FieldMesh):
                world.add(entity, solid.mesh)
                world.add(entity, GroundSource("sdf", partial(solid.ground, world, entity)))
                if not len(solid.surface.faces):
                    cause = "its field is nowhere negative within its bounds, or needs a higher resolution"
                    warn_at(world, entity, cause)
        if faults:
            raise SceneError(*faults.values())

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
        world.remove(entity, FieldMesh)
        if (source := world.try_get(entity, GroundSource)) and source.kind == "sdf":
            world.remove(entity, GroundSource)
