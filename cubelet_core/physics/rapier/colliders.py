"""Our parts and shapes as Rapier's."""

from weakref import WeakKeyDictionary

import numpy as np
import rapier3d as rapier

from cubelet_core.physics.engine import LAYERS, Part
from cubelet_core.physics.shapes import Box, Capsule, Cylinder, Hull, Shape, Sphere, Triangles

_QUERIES = 1 << LAYERS  # a layer that every collider meets


class Colliders:
    """Bodies that have the same hull or triangles share Rapier's copy."""

    def __init__(self) -> None:
        self._meshes: WeakKeyDictionary[Hull | Triangles, rapier.SharedShape] = WeakKeyDictionary()

    def builder(self, part: Part) -> rapier.ColliderBuilder:
        return (
            rapier.Collider.new(self.shape(part.shape))
            .position(rapier.Isometry3(*part.body_from_part))
            .density(0)
            .friction(part.friction)
            .friction_combine_rule(rapier.CoefficientCombineRule.GEOMETRIC_MEAN)
            .restitution(part.restitution)
            .restitution_combine_rule(rapier.CoefficientCombineRule.GEOMETRIC_MEAN)
            .collision_groups(_groups(1 << part.layer, part.mask | _QUERIES))
            .user_data(part.tag)
        )

    def shape(self, shape: Shape) -> rapier.SharedShape:
        match shape:
            case Box(half_extents):
                return rapier.SharedShape.cuboid(*half_extents)
            case Sphere(radius):
                return rapier.SharedShape.ball(radius)
            case Capsule(radius, half_length):
                return rapier.SharedShape.capsule_y(half_length, radius)
            case Cylinder(radius, half_length):
                return rapier.SharedShape.cylinder(half_length, radius)
        if shape not in self._meshes:
            points, faces = shape.points.astype(np.float32), shape.faces.astype(np.uint32)
            self._meshes[shape] = (
                rapier.SharedShape.convex_hull(points)
                if isinstance(shape, Hull)
                else rapier.SharedShape.trimesh(
                    points, faces, rapier.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED
                )
            )
        return self._meshes[shape]


def _groups(memberships: int, mask: int) -> rapier.InteractionGroups:
    return rapier.InteractionGroups(rapier.Group(memberships), rapier.Group(mask))


def query_filter(mask: int) -> rapier.QueryFilter:
    return rapier.QueryFilter(groups=_groups(_QUERIES, mask))
