"""The shape of one collider, from its size or from its entity's mesh."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from components.geometry import Pivot
from components.physics import ColliderSize
from cubelet_core.arrays import Floats, Ints32
from cubelet_core.assets.model import Model
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.rotations import IDENTITY, decompose
from cubelet_core.physics.decomposition import convex_parts
from cubelet_core.physics.hull import convex_hull, flat_directions
from cubelet_core.physics.poses import Pose, Vec
from cubelet_core.physics.shapes import Box, Capsule, Cylinder, Hull, Shape, Solid, Sphere, Triangles
from systems.physics.checks import SIZES, within

FLAT_THICKNESS = 0.02  # metres that a flat mesh gets behind its front, so that things rest on what is seen


def sized(kind: str, size: ColliderSize, center: Vec, body_from_entity: Floats) -> tuple[Solid, Pose]:
    """A box, sphere, capsule or cylinder of a given size, and its pose in the body."""
    if kind == "box":
        extents = (size.width, size.height, size.depth)
    elif kind == "capsule":
        extents = (2 * size.capsule_radius, size.capsule_height, 2 * size.capsule_radius)
    else:
        extents = (2 * size.radius, size.height if kind == "cylinder" else 0.0, 2 * size.radius)
    return _primitive(kind, extents, center, body_from_entity)


class MeshShapes:
    """Fits shapes to models. Entities of any world that have the same model and scale share their meshes."""

    _known: ClassVar["WeakKeyDictionary[Model, _Surface]"] = WeakKeyDictionary()

    def fitted(
        self, kind: str, model: Model, pivot: Pivot, center: Vec, body_from_entity: Floats
    ) -> tuple[Solid, Pose]:
        """A box, sphere, capsule or cylinder as large as the model's bounds."""
        assert pivot.bounds is not None
        extents, middle = pivot.bounds.size, pivot.bounds.center + center
        if extents.min() <= 1e-5 * extents.max():
            thickness = FLAT_THICKNESS / np.linalg.norm(body_from_entity[:, :3], axis=0)
            flat = extents <= 1e-5 * extents.max()
            if kind == "box" or (kind == "cylinder" and flat[1]):
                middle -= flat * np.sign(self._surface(model).facing) * thickness / 2
            extents = np.where(flat, thickness, extents)
        return _primitive(kind, tuple(extents.tolist()), tuple(middle.tolist()), body_from_entity)

    def exact(
        self, model: Model, pivot: Pivot, center: Vec, body_from_entity: Floats, *, convex: bool
    ) -> tuple[Hull | Triangles, Pose] | None:
        """The model's hull or its triangles, or None if it has no triangles."""
        surface, linear = self._surface(model), body_from_entity[:, :3]
        if not len(surface.faces):
            return None
        key = (convex, linear.tobytes())
        shape = surface.scaled.get(key)
        if shape is None:
            within(np.ptp(surface.points @ linear.T, axis=0).max(), "the size of its mesh in metres", SIZES)
            shape = surface.hull(linear) if convex else Triangles(surface.points @ linear.T, surface.faces)
            surface.scaled[key] = shape
        position = body_from_entity @ (*(surface.middle + pivot.offset + center), 1)
        return shape, Pose(tuple(position.tolist()))

    def decomposed(
        self, model: Model, pivot: Pivot, center: Vec, body_from_entity: Floats
    ) -> list[tuple[Shape, Pose]]:
        """Hulls that follow the model; none if it is flat or empty."""
        surface, linear = self._surface(model), body_from_entity[:, :3]
        if not surface.parts:
            return []
        within(np.ptp(surface.points @ linear.T, axis=0).max(), "the size of its mesh in metres", SIZES)
        pose = Pose(tuple((body_from_entity @ (*(surface.middle + pivot.offset + center), 1)).tolist()))
        return [
            (surface.scaled_parts.setdefault((index, linear.tobytes()), _stretched(part, linear)), pose)
            for index, part in enumerate(surface.parts)
        ]

    def _surface(self, model: Model) -> "_Surface":
        if model not in self._known:
            with np.errstate(invalid="ignore", over="ignore"):
                points, faces = model.triangles()
            if not np.isfinite(points).all():
                raise InvalidValueError("its mesh has vertices that are not finite")
            a, b, c = points[faces.T]
            areas = np.cross(b - a, c - a)
            faces, used = faces[areas.any(axis=1)], np.zeros(len(points), np.bool_)
            used[faces] = True
            points = points[used]
            middle = (points.min(axis=0) + points.max(axis=0)) / 2 if len(points) else np.zeros(3)
            faces = (used.cumsum() - 1)[faces].astype(np.int32)
            self._known[model] = _Surface(points - middle, faces, middle, areas.sum(axis=0))
        return self._known[model]


@dataclass
class _Surface:
    """A model's triangles that have an area, around their `middle`."""

    points: Floats
    faces: Ints32
    middle: Floats
    facing: Floats  # the sum of their normals
    scaled: WeakValueDictionary[tuple[bool, bytes], Hull | Triangles] = field(
        default_factory=WeakValueDictionary
    )
    scaled_parts: WeakValueDictionary[tuple[int, bytes], Hull] = field(default_factory=WeakValueDictionary)

    @cached_property
    def parts(self) -> list[Hull]:
        return convex_parts(self.points, self.faces) if len(self.faces) and self._solid_hull else []

    def hull(self, linear: Floats) -> Hull:
        if self._solid_hull:
            return _stretched(self._solid_hull, linear)
        points = self.points @ linear.T
        for direction in flat_directions(points):
            front = direction if direction @ linear @ self.facing >= 0 else -direction
            points = np.concatenate([points, points - FLAT_THICKNESS * front])
        return convex_hull(points)

    @cached_property
    def _solid_hull(self) -> Hull | None:
        return None if len(flat_directions(self.points)) else convex_hull(self.points)


def _stretched(hull: Hull, linear: Floats) -> Hull:
    return Hull(hull.points @ linear.T, hull.faces[:, :: 1 if np.linalg.det(linear) > 0 else -1])


def _primitive(kind: str, extents: Vec, center: Vec, body_from_entity: Floats) -> tuple[Solid, Pose]:
    (sx, b, c, _), (d, sy, f, _), (g, h, sz, _) = body_from_entity.tolist()
    rotation = IDENTITY
    if any((b, c, d, f, g, h)):
        _, quat, scale = decompose(body_from_entity)
        rotation, (sx, sy, sz) = tuple(quat.tolist()), scale.tolist()
    pose = Pose(tuple((body_from_entity @ (*center, 1)).tolist()), rotation)
    (x, y, z), sx, sy, sz = extents, abs(sx), abs(sy), abs(sz)

    def half(extent: float) -> float:
        return within(extent, "the scaled size of its collider in metres", SIZES) / 2

    if kind == "box":
        return Box((half(x * sx), half(y * sy), half(z * sz))), pose
    if kind == "sphere":
        return Sphere(half(max(extents) * max(sx, sy, sz))), pose
    radius, half_height = half(max(x, z) * max(sx, sz)), half(y * sy)
    if kind == "cylinder":
        return Cylinder(radius, half_height), pose
    if half_height < radius or math.isclose(half_height, radius, rel_tol=1e-5):
        return Sphere(radius), pose
    return Capsule(radius, half_height - radius), pose
