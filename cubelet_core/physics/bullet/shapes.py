"""Our shapes as PyBullet's."""

import math
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.poses import ORIGIN, ZERO, Pose
from cubelet_core.physics.shapes import Box, Boxes, Capsule, Cylinder, Hull, Shape, Sphere, Triangles

_Y_FROM_Z = Pose(ZERO, (-math.sqrt(0.5), 0.0, 0.0, math.sqrt(0.5)))  # PyBullet's round shapes stand along Z
_per_thread = threading.local()
_MAX_TRIANGLES = 2700 if sys.platform == "darwin" else 40_000  # that fit in one of its commands


def collider_from_native(shape: Shape) -> Pose:
    return _Y_FROM_Z if isinstance(shape, Capsule | Cylinder) else ORIGIN


def solids_of(shape: Shape, pose: Pose) -> list[tuple[Shape, Pose]]:
    """A shape at a pose, or each of its boxes at theirs."""
    if isinstance(shape, Boxes):
        return [(box, Pose(pose.apply(center), pose.rotation)) for box, center in shape.each]
    return [(shape, pose)]


def create_shapes(call: Callable[..., int], shape: Shape) -> list[int]:
    """PyBullet's numbers for a shape: one, unless it is a large mesh."""
    return [_create(call, form) for form in _arguments(shape)]


def _create(call: Callable[..., int], form: dict[str, Any]) -> int:
    """PyBullet never lets go of a list that it is given, so vertices travel in lists that are used again."""
    if "vertices" not in form:
        return call("createCollisionShape", **form)
    carriers: list[list[float]] = vars(_per_thread).setdefault("carriers", [])
    carriers += ([] for _ in range(len(form["vertices"]) - len(carriers)))
    vertices = carriers[: len(form["vertices"])]
    for carrier, vertex in zip(vertices, form["vertices"].tolist(), strict=True):
        carrier[:] = vertex
    try:
        return call("createCollisionShape", **form | {"vertices": vertices})
    finally:
        vertices.clear()
        form.get("indices", []).clear()


def _arguments(shape: Shape) -> list[dict[str, Any]]:
    """Those of `createCollisionShape`, which a large mesh needs several calls of."""
    match shape:
        case Box(half_extents):
            return [{"shapeType": bullet.GEOM_BOX, "halfExtents": half_extents}]
        case Sphere(radius):
            return [{"shapeType": bullet.GEOM_SPHERE, "radius": radius}]
        case Capsule(radius, half_length):
            return [{"shapeType": bullet.GEOM_CAPSULE, "radius": radius, "height": 2 * half_length}]
        case Cylinder(radius, half_length):
            return [{"shapeType": bullet.GEOM_CYLINDER, "radius": radius, "height": 2 * half_length}]
        case Hull(points):
            return [{"shapeType": bullet.GEOM_MESH, "vertices": points}]
    assert isinstance(shape, Triangles)
    forms = []
    for start in range(0, len(shape.faces), _MAX_TRIANGLES):
        used, faces = np.unique(shape.faces[start : start + _MAX_TRIANGLES].ravel(), return_inverse=True)
        forms.append(
            {
                "shapeType": bullet.GEOM_MESH,
                "vertices": shape.points[used],
                "indices": faces.tolist(),
                "flags": bullet.GEOM_CONCAVE_INTERNAL_EDGE,
            }
        )
    return forms
