"""Gives each entity with a field its `FieldMesh` and its `GroundSource`. Equal fields share one surface."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from weakref import WeakValueDictionary

import numpy as np
from msgspec.structs import asdict, astuple

from components.fields import Fabric, FieldMesh, SdfShape
from components.geometry import Pivot
from components.physics import GroundSource
from components.voxels import CubeObject
from cubelet_core.assets.model import Model, Part
from cubelet_core.errors import CubeletError, InvalidValueError, SceneError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.physics.poses import ZERO, Vec
from cubelet_core.voxel.fabric import FabricCube
from cubelet_core.voxel.sdf.contour import Contour, contour, shaded
from cubelet_core.voxel.sdf.field import Field, Function
from ecs.warnings import Warnings
from ecs.world import World
from systems.fields.ground import FieldGround
from systems.places import place_of


@dataclass(frozen=True, eq=False)
class _Solid:
    surface: Contour
    mesh: FieldMesh


class ResolveFields:
    def __init__(self, world: World) -> None:
        self._changed = world.watch(Fabric, SdfShape, CubeObject)
        self._fabrics: WeakValueDictionary[Hashable, _Solid] = WeakValueDictionary()

    def __call__(self, world: World, dt: float) -> None:
        if not self._changed:
            return
        faults: dict[str, str] = {}
        shapes: dict[Hashable, _Solid] = {}  # for this update only, since a function's values may change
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
                world.add(entity, GroundSource("sdf", partial(_ground, world, entity, solid)))
                if not len(solid.surface.faces):
                    cause = "its field is nowhere negative within its bounds, or needs a higher resolution"
                    _warn(world, entity, cause)
        if faults:
            raise SceneError(*faults.values())

    def _solid(self, world: World, entity: int, shapes: dict[Hashable, _Solid]) -> _Solid | None:
        fabric, shape = world.try_get(entity, Fabric), world.try_get(entity, SdfShape)
        if (fabric or shape) and world.has(entity, CubeObject):
            _warn(world, entity, "its CubeObject takes the place of its field")
            return None
        if shape:
            if fabric:
                _warn(world, entity, "its SdfShape takes the place of its Fabric")
            key = id(shape.source), id(shape.color), shape.bounds, shape.resolution
            return shapes.get(key) or shapes.setdefault(key, _from_shape(shape))
        if fabric:
            fields = astuple(fabric)
            return self._fabrics.get(fields) or self._fabrics.setdefault(fields, _from_fabric(fabric))
        return None


def _from_fabric(fabric: Fabric) -> _Solid:
    options = asdict(fabric)
    resolution, color_depth = options.pop("resolution"), min(options.pop("color_depth"), fabric.depth)
    cube = FabricCube(**options)
    # Colours change across the planes between cells. Averaging over a diagonal keeps those lines straight.
    taps = np.linspace(-0.75, 0.75, 4)[:, None, None] * fabric.size / resolution
    return _meshed(cube.field, resolution, lambda points: cube.color(points + taps, color_depth).mean(axis=0))


def _from_shape(shape: SdfShape) -> _Solid:
    # A fabric's true distances are slow, and only its surface matters here.
    source = shape.source.field if isinstance(shape.source, FabricCube) else shape.source
    sdf = getattr(source, "sdf", source)
    if not callable(sdf):
        raise InvalidValueError(
            f"an SdfShape's source is a function or has an sdf method, unlike {source!r:.60}"
        )
    if not (shape.color is None or callable(shape.color)):
        raise InvalidValueError(
            f"an SdfShape's color is a function of points, not {shape.color!r:.60}; "
            "for one colour, give its MeshRenderer a material"
        )
    normal = getattr(source, "normal", None)
    field = Field(sdf, Aabb(*shape.bounds), normal if callable(normal) else None)
    return _meshed(field, shape.resolution, shape.color)


def _meshed(field: Field, resolution: int, color: Function | None) -> _Solid:
    surface = contour(field, resolution)
    parts = [Part(shaded(surface, color))] if len(surface.faces) else []
    model = Model.from_parts(parts) if parts else Model((), field.bounds)
    return _Solid(surface, FieldMesh(model, color is not None))


def _ground(world: World, entity: int, solid: _Solid, scale: Vec) -> FieldGround:
    pivot = world.try_get(entity, Pivot)
    return FieldGround(solid.surface, scale, pivot.offset if pivot else ZERO, world.describe(entity))


def _withdraw(world: World, entity: int) -> None:
    if world.has(entity, FieldMesh):
        world.remove(entity, FieldMesh)
        if (source := world.try_get(entity, GroundSource)) and source.kind == "sdf":
            world.remove(entity, GroundSource)


def _warn(world: World, entity: int, cause: str) -> None:
    world.ensure_resource(Warnings).add(f"{place_of(world, entity)}: {cause}")
