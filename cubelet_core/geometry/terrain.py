"""Hilly ground from seeded noise, with the same heights as the scene editor gives."""

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Floats, Floats32, Ints
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.mesh import Mesh, smooth_normals
from cubelet_core.geometry.primitives.building import grid_triangles, vectors

_MAX_OCTAVES = 8
_LARGEST = float(np.finfo(np.float32).max)


def terrain_heights(
    segments: tuple[int, int],
    height_scale: float,
    seed: int,
    frequency: float,
    octaves: int,
    persistence: float,
    lacunarity: float,
) -> Floats32:
    """(Nz, Nx) heights in metres, the lowest being 0, for `segments` = (Nx, Nz) vertices.

    The ground rises towards its rim. `frequency` is the number of noise cells across it; each of the 1 to
    8 `octaves` is `lacunarity` times as fine and `persistence` times as strong as the one before.
    """
    if min(segments) < 2:
        raise InvalidValueError(f"terrain needs at least 2 segments a side, not {min(segments)}")
    limits.TERRAIN_SEGMENTS.check(max(segments), "terrain")
    if not 1 <= octaves <= _MAX_OCTAVES:
        raise InvalidValueError(f"terrain takes 1 to {_MAX_OCTAVES} octaves, not {octaves}")
    if not abs(seed) <= _LARGEST:
        raise InvalidValueError(f"terrain seed must be within ±{_LARGEST:.3g}")
    height_scale, frequency = _single("height scale", height_scale), _single("frequency", frequency)
    persistence, lacunarity = _single("persistence", persistence), _single("lacunarity", lacunarity)
    if persistence < 0:
        raise InvalidValueError(f"terrain persistence cannot be negative, as {persistence} is")

    u, v = (np.arange(count) / (count - 1) for count in segments)
    detail = _fractal(u, v, frequency, octaves, persistence, lacunarity, float(seed))
    hills = _fractal(u, v, max(1, frequency / 4), 2, 0.6, 2, float(seed) + 17)
    rim = np.maximum(np.abs(2 * u - 1), np.abs(2 * v - 1)[:, None]) ** 1.25
    heights = height_scale * ((0.7 * detail + 0.3 * hills) * (1 - 0.3 * rim) + 0.45 * rim**2)
    return np.asarray(np.minimum(heights - heights.min(), _LARGEST), np.float32)


def terrain_mesh(heights: Floats32, size: tuple[float, float]) -> Mesh:
    """The ground over `size` = (width, depth) metres, centred on the origin in X and Z."""
    if heights.ndim != 2 or min(heights.shape) < 2:
        raise InvalidValueError(f"terrain heights must be a grid of at least 2 x 2, not {heights.shape}")
    rows, columns = heights.shape
    u, v = np.linspace(0, 1, columns), np.linspace(0, 1, rows)[:, None]
    positions = vectors((u - 0.5) * size[0], heights, (v - 0.5) * size[1]).reshape(-1, 3)
    triangles = grid_triangles(rows, columns)
    # A scene counts v from the image's bottom row, and a mesh from its top row.
    return Mesh(positions, triangles, smooth_normals(positions, triangles), vectors(u, 1 - v).reshape(-1, 2))


def _single(name: str, value: float) -> float:
    """`value` rounded to 32 bits, as the editor stores it."""
    if not abs(value) <= _LARGEST:
        raise InvalidValueError(f"terrain {name} must be within ±{_LARGEST:.3g}, not {value}")
    return float(np.float32(value))


def _fractal(
    u: Floats, v: Floats, frequency: float, octaves: int, persistence: float, lacunarity: float, seed: float
) -> Floats:
    total, weights, weight = np.zeros((len(v), len(u))), 0.0, 1.0
    for _ in range(octaves):
        total += weight * _value_noise(u * frequency, v * frequency, seed) ** 1.2
        weights += weight
        weight *= persistence
        frequency = min(max(frequency * lacunarity, -1e300), 1e300)  # the sine's argument must stay finite
    return total / weights


def _value_noise(x: Floats, z: Floats, seed: float) -> Floats:
    """Noise from 0 to 1, with a row for each of `z` and a column for each of `x`."""
    (lines_x, (left, right), tx), (lines_z, (near, far), tz) = _cells(x), _cells(z)
    # The sine's argument is about 1e14, so its rounding decides the value: this grouping must stay.
    angle = (lines_x + 374761393 * seed) * 127.1 + (lines_z[:, None] + 668265263 * seed) * 311.7
    lattice = (np.sin(angle) * 43758.5453123) % 1
    rows = lattice[:, left] * (1 - tx) + lattice[:, right] * tx
    return np.asarray(rows[near] * (1 - tz[:, None]) + rows[far] * tz[:, None])


def _cells(coordinates: Floats) -> tuple[Floats, Ints, Floats]:
    """The lattice lines in use, (2, N) indices of those around each coordinate, and its eased fraction."""
    low = np.floor(coordinates)
    lines, around = np.unique([low, low + 1], return_inverse=True)
    t = coordinates - low
    return lines, around.reshape(2, -1), np.minimum(t * t * (3 - 2 * t), 1)
