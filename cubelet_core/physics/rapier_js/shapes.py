"""Our shapes as Rapier's."""

from weakref import WeakKeyDictionary

import numpy as np

from cubelet_core.arrays import Floats, Ints32
from cubelet_core.errors import PhysicsError
from cubelet_core.physics.rapier_js.bridge import Owned, from_typed_array, rapier, typed_array
from cubelet_core.physics.shapes import Box, Boxes, Capsule, Cylinder, Hull, Shape, Sphere, Triangles

_BORDER = 0.01  # metres: the radius of a rounded rim, which is more than Rapier lets bodies sink in

_meshes: WeakKeyDictionary[Hull | Boxes | Triangles, Owned] = WeakKeyDictionary()


def shape_of(shape: Shape) -> Owned:
    """Bodies that have the same hull, boxes or triangles share Rapier's copy."""
    match shape:
        case Box(half_extents):
            return Owned(rapier.cuboid(*half_extents))
        case Sphere(radius):
            return Owned(rapier.ball(radius))
        case Capsule(radius, half_length):
            return Owned(rapier.capsule(half_length, radius))
        case Cylinder(radius, half_length):
            return Owned(rapier.cylinder(half_length, radius))
    if shape not in _meshes:
        _meshes[shape] = _mesh(shape, is_two_sided=True)
    return _meshes[shape]


def upright_shape_of(shape: Shape) -> Owned:
    """For a body that cannot turn, such as a character. A cylinder gets rounded rims.

    Where two shapes only just touch, Rapier's 32-bit GJK finds a normal that is up to 60° off, which would
    stop a character who runs along a wall. A rounded shape is tested by its core, which keeps its distance.
    """
    if not isinstance(shape, Cylinder):
        return shape_of(shape)
    border = min(_BORDER, shape.ccd_thickness / 4)
    return Owned(rapier.roundCylinder(shape.half_length - border, shape.radius - border, border))


def patch_shape_of(shape: Shape) -> Owned:
    return _mesh(shape, is_two_sided=False) if isinstance(shape, Boxes | Triangles) else shape_of(shape)


def convex_decomposition(points: Floats, faces: Ints32) -> list[Floats]:
    """The corners of each part, in the mesh's own space."""
    parts = rapier.convexDecomposition(typed_array(points, np.float32), typed_array(faces, np.uint32))
    return [from_typed_array(corners, np.float32).reshape(-1, 3) for corners in parts]


def _mesh(shape: Hull | Boxes | Triangles, is_two_sided: bool) -> Owned:
    if isinstance(shape, Boxes):
        centers, halves = (shape.highs + shape.lows) / 2, (shape.highs - shape.lows) / 2
        return Owned(rapier.compound(typed_array(centers, np.float32), typed_array(halves, np.float32)))
    points = typed_array(shape.points, np.float32)
    if isinstance(shape, Hull):
        made = rapier.convexHull(points)
    else:
        made = rapier.trimesh(points, typed_array(shape.faces, np.uint32), is_two_sided)
    if made is None:
        raise PhysicsError(f"Rapier cannot make a collider of a mesh with {len(shape.points):,} vertices")
    return Owned(made)
