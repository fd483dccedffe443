"""Axis-aligned bounding boxes."""

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Floats
from cubelet_core.geometry.rotations import IDENTITY, compose


def transform_boxes(matrices: Floats, lows: Floats, highs: Floats) -> tuple[Floats, Floats]:
    """The tight boxes around (..., 3) boxes after (..., 4, 4) matrices, as lows and highs."""
    linear = matrices[..., :3, :3]
    # Halving first keeps the sum of two huge bounds finite.
    center = np.einsum("...ij,...j->...i", linear, lows / 2 + highs / 2) + matrices[..., :3, 3]
    reach = np.einsum("...ij,...j->...i", np.abs(linear), highs / 2 - lows / 2)
    return center - reach, center + reach


class Aabb:
    """An immutable axis-aligned box from corner `min` to corner `max`."""

    __slots__ = ("max", "min")

    def __init__(self, min: ArrayLike, max: ArrayLike) -> None:
        self.min: Floats = np.array(min, np.float64).reshape(3)
        self.max: Floats = np.array(max, np.float64).reshape(3)
        self.min.flags.writeable = self.max.flags.writeable = False

    @classmethod
    def unit(cls) -> "Aabb":
        """The box from (0, 0, 0) to (1, 1, 1)."""
        return cls((0, 0, 0), (1, 1, 1))

    @classmethod
    def around(cls, points: ArrayLike) -> "Aabb":
        """The tight box around at least one point."""
        columns = np.asarray(points).reshape(-1, 3).T
        return cls([column.min() for column in columns], [column.max() for column in columns])

    @property
    def center(self) -> Floats:
        """The point halfway between the corners."""
        return self.min / 2 + self.max / 2

    @property
    def size(self) -> Floats:
        """The full extent along each axis."""
        with np.errstate(over="ignore", invalid="ignore"):
            return self.max - self.min

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.min).all() and np.isfinite(self.max).all())

    def corners(self) -> Floats:
        """The (8, 3) corners. Bits 0, 1 and 2 of the index choose the high x, y and z."""
        return np.where((np.arange(8)[:, None] >> np.arange(3)) & 1, self.max, self.min)

    def to_world(self, position: ArrayLike, rotation: ArrayLike = IDENTITY, scale: ArrayLike = 1.0) -> "Aabb":
        """The tight box around this one once scaled, turned about the origin and moved."""
        return self.transformed(compose(position, rotation, scale))

    def transformed(self, matrix: Floats) -> "Aabb":
        """The tight box around this one after a 4x4 matrix, or after each of a batch of them."""
        return Aabb.around(transform_boxes(matrix, self.min, self.max))

    def intersects(self, other: "Aabb") -> bool:
        """Whether the boxes overlap or touch."""
        return bool((self.min <= other.max).all() and (other.min <= self.max).all())

    def intersection(self, other: "Aabb") -> "Aabb | None":
        """The shared box, which is flat where they only touch. None exactly when not `intersects`."""
        if not self.intersects(other):
            return None
        return Aabb(np.maximum(self.min, other.min), np.minimum(self.max, other.max))

    def union(self, other: "Aabb") -> "Aabb":
        """The tight box around both."""
        return Aabb(np.minimum(self.min, other.min), np.maximum(self.max, other.max))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Aabb) and bool(
            (self.min == other.min).all() and (self.max == other.max).all()
        )

    def __hash__(self) -> int:
        return hash((*self.min.tolist(), *self.max.tolist()))

    def __repr__(self) -> str:
        return f"Aabb({self.min.tolist()}, {self.max.tolist()})"
