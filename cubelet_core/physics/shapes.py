"""What colliders are made of, in metres and in their own space. Round shapes stand along Y.

Every shape has a `bounding_radius` about its origin. A solid one also has a `ccd_thickness`, half its
least width, and a `distance`: roughly how far a point is from its surface.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cubelet_core.arrays import Floats, Ints32
from cubelet_core.geometry.rotations import normalized
from cubelet_core.physics.poses import Vec


@dataclass(frozen=True)
class Box:
    half_extents: Vec

    @property
    def bounding_radius(self) -> float:
        return math.hypot(*self.half_extents)

    @property
    def ccd_thickness(self) -> float:
        return min(self.half_extents)

    def distance(self, point: Vec) -> float:
        return max(abs(along) - half for along, half in zip(point, self.half_extents, strict=True))


@dataclass(frozen=True)
class Sphere:
    radius: float

    @property
    def bounding_radius(self) -> float:
        return self.radius

    @property
    def ccd_thickness(self) -> float:
        return self.radius

    def distance(self, point: Vec) -> float:
        return math.hypot(*point) - self.radius


@dataclass(frozen=True)
class Capsule:
    radius: float
    half_length: float  # of the straight part

    @property
    def bounding_radius(self) -> float:
        return self.radius + self.half_length

    @property
    def ccd_thickness(self) -> float:
        return self.radius

    def distance(self, point: Vec) -> float:
        return math.hypot(point[0], max(abs(point[1]) - self.half_length, 0), point[2]) - self.radius


@dataclass(frozen=True)
class Cylinder:
    radius: float
    half_length: float

    @property
    def bounding_radius(self) -> float:
        return math.hypot(self.radius, self.half_length)

    @property
    def ccd_thickness(self) -> float:
        return min(self.radius, self.half_length)

    def distance(self, point: Vec) -> float:
        return max(math.hypot(point[0], point[2]) - self.radius, abs(point[1]) - self.half_length)


@dataclass(frozen=True, eq=False)
class _Faceted:
    """(V, 3) `points` and (T, 3) `faces`. Compared by identity."""

    points: Floats
    faces: Ints32

    @cached_property
    def bounding_radius(self) -> float:
        return float(np.linalg.norm(self.points, axis=1).max())


@dataclass(frozen=True, eq=False)
class Triangles(_Faceted):
    """A surface with two sides and no inside."""


@dataclass(frozen=True, eq=False)
class Hull(_Faceted):
    """A convex solid, whose faces are counter-clockwise from outside."""

    @cached_property
    def ccd_thickness(self) -> float:
        return float(np.ptp(self.points @ self._planes[0].T, axis=0).min() / 2)

    def distance(self, point: Vec) -> float:
        normals, offsets = self._planes
        return float((normals @ point - offsets).max())

    @cached_property
    def _planes(self) -> tuple[Floats, Floats]:
        a, b, c = self.points[self.faces.T]
        normals = normalized(np.cross(b - a, c - a))
        usable = normals.any(axis=1)
        return normals[usable], np.einsum("ij,ij->i", normals, a)[usable]


@dataclass(frozen=True, eq=False)
class Boxes:
    """Upright boxes that do not overlap, from (N, 3) `lows` to `highs`. Compared by identity."""

    lows: Floats
    highs: Floats

    @cached_property
    def bounding_radius(self) -> float:
        return float(np.linalg.norm(np.maximum(-self.lows, self.highs), axis=1).max())

    @cached_property
    def ccd_thickness(self) -> float:
        """That of its typical box, by volume."""
        sizes = self.highs - self.lows
        return float(np.average(sizes.min(axis=1), weights=sizes.prod(axis=1)) / 2)

    @cached_property
    def each(self) -> list[tuple[Box, Vec]]:
        """Each box with its centre."""
        halves, centers = (self.highs - self.lows) / 2, (self.highs + self.lows) / 2
        return [
            (Box(tuple(a)), tuple(b)) for a, b in zip(halves.round(9).tolist(), centers.tolist(), strict=True)
        ]

    @cached_property
    def centers_by_volume(self) -> list[Vec]:
        """The largest box's comes first."""
        order = (self.lows - self.highs).prod(axis=1).argsort(kind="stable")
        return [self.each[index][1] for index in order.tolist()]

    def distance(self, point: Vec) -> float:
        return float(np.maximum(self.lows - point, point - self.highs).max(axis=1).min())


Solid = Box | Sphere | Capsule | Cylinder | Hull
Shape = Solid | Boxes | Triangles
