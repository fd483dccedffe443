"""Our colliders and shapes as Rapier's."""

from itertools import starmap
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
import rapier3d as rapier

from cubelet_core.arrays import Floats, Ints32
from cubelet_core.physics.engine import ColliderDesc
from cubelet_core.physics.poses import Pose
from cubelet_core.physics.rapier.conventions import QUERIES, groups_of
from cubelet_core.physics.shapes import Box, Boxes, Capsule, Cylinder, Hull, Shape, Sphere, Triangles


class Colliders:
    """Bodies that have the same hull, boxes or triangles share Rapier's copy."""

    def __init__(self) -> None:
        self._meshes: WeakKeyDictionary[Hull | Boxes | Triangles, rapier.SharedShape] = WeakKeyDictionary()
        self.compounds: WeakValueDictionary[int, Boxes] = WeakValueDictionary()  # by tag

    def builder(self, collider: ColliderDesc) -> rapier.ColliderBuilder:
        self.compounds.pop(collider.tag, None)
        if isinstance(collider.shape, Boxes):
            self.compounds[collider.tag] = collider.shape
        return self._builder(collider, self.shape(collider.shape), collider.body_from_collider)

    def patch(self, collider: ColliderDesc, world_from_body: Pose) -> rapier.ColliderBuilder:
        """A collider of no body."""
        self.compounds.pop(collider.tag, None)
        shape = collider.shape
        if isinstance(shape, Triangles):
            made = _mesh(shape, rapier.TriMeshFlags.FIX_INTERNAL_EDGES)
        else:
            made = _compound(shape) if isinstance(shape, Boxes) else self.shape(shape)
        return self._builder(collider, made, world_from_body @ collider.body_from_collider)

    def _builder(
        self, collider: ColliderDesc, shape: rapier.SharedShape, pose: Pose
    ) -> rapier.ColliderBuilder:
        return (
            rapier.Collider.new(shape)
            .position(rapier.Isometry3(*pose))
            .density(0)
            .friction(collider.friction)
            .friction_combine_rule(rapier.CoefficientCombineRule.GEOMETRIC_MEAN)
            .restitution(collider.restitution)
            .restitution_combine_rule(rapier.CoefficientCombineRule.GEOMETRIC_MEAN)
            .collision_groups(_groups(*groups_of(collider)))
            .user_data(collider.tag)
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
            self._meshes[shape] = self._make(shape)
        return self._meshes[shape]

    def _make(self, shape: Hull | Boxes | Triangles) -> rapier.SharedShape:
        if isinstance(shape, Hull):
            return rapier.SharedShape.convex_hull(shape.points.astype(np.float32))
        if isinstance(shape, Boxes):
            return _compound(shape)
        return _mesh(shape, rapier.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED)


def _compound(boxes: Boxes) -> rapier.SharedShape:
    centers, halves = (boxes.highs + boxes.lows) / 2, (boxes.highs - boxes.lows) / 2
    cuboids = starmap(rapier.SharedShape.cuboid, halves.tolist())
    return rapier.SharedShape.compound(
        list(zip(map(rapier.Isometry3, centers.tolist()), cuboids, strict=True))
    )


def _mesh(shape: Triangles, flags: rapier.TriMeshFlags) -> rapier.SharedShape:
    return rapier.SharedShape.trimesh(shape.points.astype(np.float32), shape.faces.astype(np.uint32), flags)


def _groups(memberships: int, mask: int) -> rapier.InteractionGroups:
    return rapier.InteractionGroups(rapier.Group(memberships), rapier.Group(mask))


def query_filter(mask: int) -> rapier.QueryFilter:
    return rapier.QueryFilter(groups=_groups(QUERIES, mask))


def convex_decomposition(points: Floats, faces: Ints32) -> list[Floats]:
    """The corners of each part, in the mesh's own space."""
    shape = rapier.SharedShape.convex_decomposition(points.astype(np.float32), faces.astype(np.uint32))
    compound = shape.as_compound()
    polyhedra = [part.as_convex_polyhedron() for _, part in compound.shapes()] if compound else []
    return [np.asarray(polyhedron.points, np.float64) for polyhedron in polyhedra if polyhedron]
