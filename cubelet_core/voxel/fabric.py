"""Fabric: an octree of quaternions, solid where their magnitude is under 1 and coloured by their rotation."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core import limits
from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import IDENTITY, normalized, quat_from_axis_angle, quat_multiply
from cubelet_core.voxel.coords import as_integer
from cubelet_core.voxel.field_settings import MAGNITUDE_NOISE, ROTATION_NOISE, SIDES
from cubelet_core.voxel.sdf.contour import contour
from cubelet_core.voxel.sdf.field import Field
from cubelet_core.voxel.sdf.nearest import nearest_points

_LANDMARK_RESOLUTION = 64
_TAPS = np.indices((3, 3, 3)).reshape(3, 27).T


class FabricCube:
    """An `SdfCollider` in a cube of `size` metres about the origin. Methods take one point or (..., 3).

    The magnitude is 1 at `surface_radius`, which is a share of half the cube, and from there it runs
    down to `root_magnitude` and up to `boundary_magnitude`. Each level from 1 to `depth` adds its own
    noise from `seed`: up to that many radians of rotation, and that much magnitude.
    """

    def __init__(
        self,
        size: float = 2.0,
        *,
        depth: int = 5,
        root_magnitude: float = 0.5,
        boundary_magnitude: float = 2.0,
        surface_radius: float = 0.8,
        rotation_noise: Sequence[float] = ROTATION_NOISE,
        magnitude_noise: Sequence[float] = MAGNITUDE_NOISE,
        seed: int = 0,
    ) -> None:
        self.size = _within(size, "size", *SIDES)
        self.depth = int(_within(as_integer(depth, "a fabric's depth"), "depth", 0, limits.FABRIC_DEPTH.most))
        self._least = _within(root_magnitude, "root magnitude", 0.001, 0.999)
        self._most = _within(boundary_magnitude, "boundary magnitude", 1.001, 1000)
        self._radius = _within(surface_radius, "surface radius", 0.01, 2)
        self._seed = as_integer(seed, "a fabric's seed") % (1 << 64)
        self._turns = _levels(rotation_noise, "rotation noise", self.depth)
        self._bumps = np.zeros((3, 3, 3))  # the noise in each cell, with a border of one
        for level, amount in enumerate(_levels(magnitude_noise, "magnitude noise", self.depth), 1):
            inherited = _subdivided(self._bumps)
            self._bumps = inherited + amount * self._noise(level, 0, np.indices(inherited.shape))
        self.bounds = Aabb([-self.size / 2] * 3, [self.size / 2] * 3)
        self.field = Field(self._excess, self.bounds)
        """The same solid, far quicker to ask, with values that are only roughly distances."""

    def sdf(self, points: ArrayLike) -> Floats:
        """Metres to the nearest point of the surface; negative inside, and inf if nothing is solid."""
        flat, shape = _flattened(points)
        if not len(self._landmarks):
            return np.full(shape, np.inf)
        distances = np.linalg.norm(flat - nearest_points(self.field, self._landmarks, flat), axis=1)
        return np.asarray(np.copysign(distances, self.field.sdf(flat))).reshape(shape)

    def normal(self, points: ArrayLike) -> Floats:
        """The outward unit normal at the nearest point of the surface."""
        flat, shape = _flattened(points)
        feet = nearest_points(self.field, self._landmarks, flat) if len(self._landmarks) else flat
        return self.field.normal(feet).reshape(*shape, 3)

    def sample(self, points: ArrayLike, depth: int | None = None) -> Floats:
        """Quaternions (x, y, z, w): the smooth magnitude, times the rotation of the cell at `depth`."""
        flat, shape = _flattened(points)
        magnitudes = np.clip(1 + self._excess(flat) * self._slope, self._least, self._most)
        return np.asarray(self._rotations(flat, depth) * magnitudes[:, None]).reshape(*shape, 4)

    def color(self, points: ArrayLike, depth: int | None = None) -> Floats:
        """sRGB from 0 to 1. A rotation's axis gives hue and saturation, and its angle the brightness."""
        flat, shape = _flattened(points)
        rotations = self._rotations(flat, depth)
        x, y, z = normalized(rotations[:, :3]).T
        hue, saturation = np.arctan2(y, x) / (2 * np.pi) + 0.5, np.maximum(np.abs(z), 0.2)
        value = np.maximum(rotations[:, 3] ** 2, 0.3)  # w² is (1 + cos angle) / 2
        sector = (6 * hue[:, None] + (5, 3, 1)) % 6
        dimming = saturation[:, None] * np.clip(np.minimum(sector, 4 - sector), 0, 1)
        return np.asarray(value[:, None] * (1 - dimming)).reshape(*shape, 3)

    @property
    def _slope(self) -> float:
        """How much the magnitude grows in a metre, without noise."""
        return (self._most - self._least) / (self._radius * self.size / 2)

    @cached_property
    def _landmarks(self) -> Floats:
        return contour(self.field, _LANDMARK_RESOLUTION).points

    def _excess(self, points: Floats) -> Floats:
        """(|Q| - 1) / slope, before the magnitude is limited."""
        side = 1 << self.depth
        places = np.clip(points / self.size + 0.5, 0, 1) * side
        cells = np.minimum(places.astype(np.intp), side - 1)
        within = (places - cells).T
        x, y, z = np.stack([(1 - within) ** 2 / 2, 0.75 - (within - 0.5) ** 2, within**2 / 2], axis=1)
        strides = np.array([(side + 2) ** 2, side + 2, 1], np.intp)
        near = self._bumps.take((_TAPS @ strides)[:, None] + cells @ strides).reshape(3, 3, 3, -1)
        noise = (((near * z).sum(axis=2) * y).sum(axis=1) * x).sum(axis=0)
        return np.asarray(np.linalg.norm(points, axis=1) - self._radius * self.size / 2 + noise / self._slope)

    def _rotations(self, points: Floats, depth: int | None) -> Floats:
        levels = self.depth if depth is None else as_integer(depth, "a depth")
        _within(levels, "depth to look at", 0, self.depth)
        rotations = np.tile(IDENTITY, (len(points), 1))
        for level, amount in enumerate(self._turns[:levels], 1):
            cells = np.clip((points / self.size + 0.5) * (1 << level), 0, (1 << level) - 1).astype(np.int32).T
            for axis in (2, 1, 0):
                turn = quat_from_axis_angle(np.eye(3)[axis], np.where(cells[axis] & 1, 90, -90))
                rotations = quat_multiply(rotations, turn)
            *axis_parts, angle = (self._noise(level, channel, cells) for channel in (1, 2, 3, 4))
            shake = quat_from_axis_angle(np.stack(axis_parts, axis=1), np.degrees(amount * angle))
            rotations = quat_multiply(rotations, shake)
        return rotations

    def _noise(self, level: int, channel: int, cells: ArrayLike) -> Floats:
        """From -1 to 1 for (3, ...) cells, by an integer hash, so that it is the same on every machine."""
        x, y, z = np.asarray(cells).astype(np.uint64)
        bits = x | y << np.uint64(16) | z << np.uint64(32) | np.uint64(level << 48 | channel << 56)
        for addend in (0x9E3779B97F4A7C15, self._seed, 0):
            bits = (bits + np.uint64(addend)) * np.uint64(0xBF58476D1CE4E5B9)
            bits ^= bits >> np.uint64(31)
        return np.asarray((bits >> np.uint64(11)) / 2.0**52 - 1)


def _subdivided(cells: Floats) -> Floats:
    """Children take 3/4 of their parent and 1/4 of its neighbour, which leaves the spline as it was."""
    for _ in range(3):
        low, high = cells[:-1], cells[1:]
        halves = np.stack([3 * low + high, low + 3 * high], axis=1) / 4
        cells = np.moveaxis(halves.reshape(-1, *cells.shape[1:]), 0, -1)
    return np.ascontiguousarray(cells)


def _within(value: float, name: str, least: float, most: float) -> float:
    if not (isinstance(value, int | float | np.number) and least <= value <= most):
        raise InvalidValueError(f"a fabric's {name} must be from {least:g} to {most:g}, not {value!r}")
    return float(value)


def _levels(amounts: Sequence[float], name: str, depth: int) -> list[float]:
    if not np.iterable(amounts):
        raise InvalidValueError(f"a fabric's {name} is a number for each level, not {amounts!r}")
    return ([_within(amount, name, 0, 10) for amount in amounts] + [0.0] * depth)[:depth]


def _flattened(points: ArrayLike) -> tuple[Floats, tuple[int, ...]]:
    try:
        array = np.asarray(points, np.float64)
        if array.shape[-1:] == (3,) and (np.abs(array) <= 1e12).all():
            return array.reshape(-1, 3), array.shape[:-1]
    except (TypeError, ValueError, OverflowError):
        pass
    raise InvalidValueError(f"points must be rows of three numbers within ±1e12, not {points!r:.80}")
