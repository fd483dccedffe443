"""From a field's component to its surface, its mesh and its ground."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import asdict

from components.fields import Fabric, FieldMesh, SdfShape
from components.geometry import Pivot
from cubelet_core.assets.model import Model, Part
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.physics.poses import ZERO, Vec
from cubelet_core.voxel.fabric import FabricCube
from cubelet_core.voxel.sdf.contour import Contour, contour, shaded
from cubelet_core.voxel.sdf.field import Field, Function
from ecs.world import World
from systems.fields.ground import FieldGround


@dataclass(frozen=True, eq=False)
class Solid:
    surface: Contour
    mesh: FieldMesh

    def ground(self, world: World, entity: int, scale: Vec) -> FieldGround:
        pivot = world.try_get(entity, Pivot)
        return FieldGround(self.surface, scale, pivot.offset if pivot else ZERO, world.describe(entity))


def from_fabric(fabric: Fabric) -> Solid:
    options = asdict(fabric)
    resolution, color_depth = options.pop("resolution"), min(options.pop("color_depth"), fabric.depth)
    cube = FabricCube(**options)
    # Colours change across the planes between cells. Averaging over a diagonal keeps those lines straight.
    taps = np.linspace(-0.75, 0.75, 4)[:, None, None] * fabric.size / resolution
    return _meshed(cube.field, resolution, lambda points: cube.color(points + taps, color_depth).mean(axis=0))


def from_shape(shape: SdfShape) -> Solid:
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


def _meshed(field: Field, resolution: int, color: Function | None) -> Solid:
    surface = contour(field, resolution)
    parts = [Part(shaded(surface, color))] if len(surface.faces) else []
    model = Model.from_parts(parts) if parts else Model((), field.bounds)
    return Solid(surface, FieldMesh(model, color is not None))
