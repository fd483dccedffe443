"""Smooth solids that are given by a field. Each is drawn with its entity's MeshRenderer."""

from dataclasses import dataclass
from typing import Annotated, Any

from msgspec import Meta

from components.meshes import MeshRenderer
from components.transform import Transform
from components.values import Vec3
from cubelet_core import limits
from cubelet_core.assets.model import Model
from cubelet_core.voxel.field_settings import MAGNITUDE_NOISE, ROTATION_NOISE, SIDES
from ecs.component import Component, Derived

Depth = Annotated[int, Meta(ge=0, le=limits.FABRIC_DEPTH.most)]
Noise = Annotated[tuple[Annotated[float, Meta(ge=0, le=10)], ...], Meta(max_length=limits.FABRIC_DEPTH.most)]
Resolution = Annotated[int, Meta(ge=2, le=4096)]


class Fabric(Component):
    """A lumpy solid from an octree of quaternions. It is where their magnitude is under 1."""

    requires = (MeshRenderer, Transform)

    size: Annotated[float, Meta(ge=SIDES[0], le=SIDES[1])] = 2
    """Metres along the side of its cube, which is centred on the entity and cuts it off."""
    depth: Depth = 5
    """Levels of the octree."""
    root_magnitude: Annotated[float, Meta(ge=0.001, le=0.999)] = 0.5
    """The least magnitude."""
    boundary_magnitude: Annotated[float, Meta(ge=1.001, le=1000)] = 2
    """The greatest. The further apart the two are, the less the noise moves the surface."""
    surface_radius: Annotated[float, Meta(ge=0.01, le=2)] = 0.8
    """Without noise it is a ball of this radius, as a share of half the cube."""
    rotation_noise: Noise = ROTATION_NOISE
    """Radians at each level from 1. They change only the colours."""
    magnitude_noise: Noise = MAGNITUDE_NOISE
    """At each level from 1. It makes the lumps."""
    seed: Annotated[int, Meta(ge=-(2**53), le=2**53)] = 0
    color_depth: Depth = 3
    """The level whose rotations colour it, or else the last."""
    resolution: Resolution = 64
    """Cells of the drawn surface along the cube's side."""


class SdfShape(Component):
    """A solid from your own signed distance function. It is not saved with a scene.

    The function must keep giving the same values. After changing what it depends on, assign it again. A wrong
    shape, an exception, a value that is not finite or an inward normal raises an error that names the entity.
    """

    requires = (MeshRenderer, Transform)

    source: Any
    """An `SdfCollider`, or just a function from (N, 3) points to (N,) distances, negative inside. It must be
    continuous, but need not be a true distance. One that takes a single point works too, at a Python call for
    each sample.
    """
    bounds: tuple[Vec3, Vec3] = ((-1, -1, -1), (1, 1, 1))
    """The low and the high corner of a box in the entity's space. The solid is cut off at its walls, and the
    function is not called beyond them.
    """
    resolution: Resolution = 64
    """Cells of the drawn surface along the box's longest side. What is thinner than a cell can be missed."""
    color: Any = None
    """A function from (N, 3) points to (N, 3) sRGB values from 0 to 1. It multiplies the material's."""


@dataclass(frozen=True)
class FieldMesh(Derived):
    """The surface of the entity's `Fabric` or `SdfShape`. Written by the fields system."""

    model: Model
    colored: bool
