"""Ground made of columns: from your own heights, or from seeded noise."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core import limits
from cubelet_core.arrays import Floats, Floats32
from cubelet_core.errors import InvalidValueError
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.building import build
from cubelet_core.voxel.chunks import chunks_in_size
from cubelet_core.voxel.colors import (
    Values,
    cell_value,
    cell_values,
    pack_colors,
    unpack_colors,
    whole_numbers,
)
from cubelet_core.voxel.coords import Cell, as_cell

_SOIL_CELLS = 3
_PATCH_CELLS = 9  # across a patch of lighter or darker ground
_PATCH_SHADES = np.array([0.94, 1, 1.05])


class Palette(NamedTuple):
    grass: str = "#6aa84a"
    soil: str = "#8a6642"
    rock: str = "#85868c"
    sand: str = "#dccb94"
    water: str = "#4a90c8"


class Patch(NamedTuple):
    """The ground within `radius` of a line through (x, z) `points`: levelled, coloured, or both."""

    points: Sequence[tuple[float, float]]
    radius: float
    height: int | None = None
    blend: float = 0  # cells beyond the radius, over which the ground returns to its own height
    color: str | None = None


def from_layers(size: Cell, layers: Iterable[tuple[ArrayLike, ArrayLike]]) -> CubeBox:
    """Columns of `(tops, values)`, lowest first: each layer fills from the one before up to its top.

    Each is one number or an array indexed [x, z]. Layers are cut off at the box's height.
    """
    room = CubeBox.empty(size)
    size = room.size
    limits.VOXEL_CHUNKS.check(chunks_in_size(room), "voxel terrain")
    tops, values = [], []
    try:
        for top, value in layers:
            cut = np.clip(whole_numbers(top, "heights", -(1 << 31), 1 << 31), 0, np.int64(size[1]))
            tops.append(np.broadcast_to(cut.astype(np.int32), size[::2]))
            values.append(np.broadcast_to(cell_values(value), size[::2]))
    except InvalidValueError:
        raise
    except ValueError:
        raise InvalidValueError(f"a layer is its tops and values, each one number or {size[::2]}") from None

    def uniform(corner: Cell, side: int) -> int | None:
        x, y, z = corner
        plan = np.s_[x : x + side, z : z + side]
        if x >= size[0] or z >= size[2] or all(top[plan].max() <= y for top in tops):
            return 0
        whole = x + side <= size[0] and z + side <= size[2] and tops[0][plan].min() >= y + side
        return int(values[0][x, z]) if whole and (values[0][plan] == values[0][x, z]).all() else None

    def grid(corner: Cell, side: int) -> Values:
        x, y, z = corner
        cells = np.zeros((side, side, side), np.uint32)
        plan, levels = (
            np.s_[x : x + side, None, z : z + side],
            np.arange(y, y + side, dtype=np.int32)[:, None],
        )
        for top, value in zip(tops[::-1], values[::-1], strict=True):
            np.copyto(cells[: size[0] - x, :, : size[2] - z], value[plan], where=levels < top[plan])
        return cells

    return CubeBox.trusted(build(room.depth, uniform, grid), size, room.depth)


def generate_terrain(
    size: Cell,
    heights: tuple[int, int],
    seed: int = 0,
    hill_width: float = 64,
    octaves: int = 3,
    water_level: int = 0,
    palette: Palette = Palette(),  # noqa: B008 - it is immutable
    patches: Iterable[Patch] = (),
) -> CubeBox:
    """Hills between two `heights`, with sandy shores and bare rock where they are steep. All is in cells.

    The noise is whole-number arithmetic on a column's place, so a larger world continues a smaller one.
    """
    size = as_cell(size, "a size")
    if min(size) < 1 or not hill_width >= 1 or not 1 <= octaves <= 8:
        raise InvalidValueError("terrain needs a size and a hill width of at least 1, and 1 to 8 octaves")
    limits.VOXEL_TERRAIN_SIDE.check(max(size), "voxel terrain")
    limits.VOXEL_CHUNKS.check(chunks_in_size(CubeBox.empty(size)), "voxel terrain")
    patches = list(patches)
    limits.GROUND_PATCH_COLUMNS.check(sum(_columns(patch, size) for patch in patches), "voxel terrain")
    weights = 0.4 ** np.arange(octaves)
    hills = np.zeros(size[::2], np.float32)
    for octave, weight in enumerate((weights / weights.sum()).tolist()):
        hills += weight * _noise(size, max(hill_width / 2**octave, 1), seed * 16 + octave)
    hills = heights[0] + (heights[1] - heights[0]) * _eased(hills)  # noise alone seldom nears 0 or 1

    paint = np.zeros(size[::2], np.uint32)
    for patch in patches:
        _apply(patch, hills, paint)
    ground = np.rint(hills).astype(np.int32)
    faces = sum(
        int(np.abs(np.diff(ground.clip(0, size[1]), axis=axis)).sum(dtype=np.int64)) for axis in (0, 1)
    )
    limits.VOXEL_TERRAIN_FACES.check(faces, "voxel terrain")
    grass, soil, rock, sand, water = (np.uint32(cell_value(color)) for color in palette)
    padded = np.pad(ground, 1, "edge")
    drop = ground - np.minimum.reduce(
        [padded[2:, 1:-1], padded[:-2, 1:-1], padded[1:-1, 2:], padded[1:-1, :-2]]
    )
    top = np.where(drop > 2, rock, np.where((ground <= water_level + 1) & (water_level > 0), sand, grass))
    top = _mottled(np.where(paint, paint, top), _noise(size, _PATCH_CELLS, seed * 16 + 15))
    soil_top = ground - 1
    rock_top = np.where(drop > 2, soil_top, soil_top - _SOIL_CELLS)
    return from_layers(size, [(rock_top, rock), (soil_top, soil), (ground, top), (water_level, water)])


def _columns(patch: Patch, size: Cell) -> float:
    """How many are visited: those in the box around each point, and each step to the next."""
    points = np.array(patch.points, np.float64).reshape(-1, 2)
    spans = np.abs(np.diff(points, axis=0, prepend=points[:1])) + 2 * (patch.radius + patch.blend + 1)
    return float(np.minimum(spans, size[::2]).prod(axis=1).sum())


def _apply(patch: Patch, hills: Floats32, paint: Values) -> None:
    points = np.array(patch.points, np.float64).reshape(-1, 2)
    if not len(points):
        return
    reach = patch.radius + patch.blend + 1
    low, high = np.clip([points.min(axis=0) - reach, points.max(axis=0) + reach], 0, hills.shape).astype(int)
    plan = np.s_[low[0] : high[0], low[1] : high[1]]
    xs, zs = np.arange(low[0], high[0]) + 0.5, np.arange(low[1], high[1]) + 0.5
    distance = np.full(hills[plan].shape, np.inf)
    for (x0, z0), (x1, z1) in pairwise([points[0], *points]):
        near = _around(xs, x0, x1, reach), _around(zs, z0, z1, reach)  # a long path is not its whole box
        x, z, dx, dz = xs[near[0], None], zs[near[1]], x1 - x0, z1 - z0
        share = np.clip(((x - x0) * dx + (z - z0) * dz) / max(dx * dx + dz * dz, 1e-9), 0, 1)
        distance[near] = np.minimum(distance[near], np.hypot(x - x0 - share * dx, z - z0 - share * dz))
    if patch.height is not None:
        own = _eased(np.clip((distance - patch.radius) / max(patch.blend, 1e-9), 0, 1).astype(np.float32))
        hills[plan] = patch.height + (hills[plan] - patch.height) * own
    if patch.color:
        paint[plan][distance <= patch.radius] = cell_value(patch.color)


def _around(line: Floats, first: float, second: float, reach: float) -> slice:
    return slice(*line.searchsorted([min(first, second) - reach, max(first, second) + reach]))


def _mottled(values: Values, noise: Floats32) -> Values:
    kinds = np.unique(values)
    shaded = unpack_colors(kinds)[:, None, :3] * _PATCH_SHADES[:, None]
    shade = (noise > 0.36).astype(np.uint8) + (noise > 0.64)
    return np.asarray(
        pack_colors(np.minimum(shaded, 255).astype(np.uint8))[kinds.searchsorted(values), shade]
    )


def _noise(size: Cell, width: float, seed: int) -> Floats32:
    """From 0 to 1 for each column, eased between random values that are `width` cells apart."""
    (tx, x), (tz, z) = (np.modf(np.arange(side) / width) for side in size[::2])
    left, near = x.astype(np.intp), z.astype(np.intp)
    i, j = (np.arange(line[-1] + 2, dtype=np.uint32) for line in (left, near))
    bits = (
        i[:, None] * np.uint32(0x9E3779B1)
        ^ j * np.uint32(0x85EBCA77)
        ^ np.uint32(seed * 0xC2B2AE3D % (1 << 32))
    )
    for factor in (0x7FEB352D, 0x846CA68B):
        bits = (bits ^ bits >> 15) * np.uint32(factor)
    lattice = (bits >> 8).astype(np.float32) / (1 << 24)
    rows = lattice[left] + (lattice[left + 1] - lattice[left]) * _eased(tx.astype(np.float32))[:, None]
    return np.asarray(rows[:, near] + (rows[:, near + 1] - rows[:, near]) * _eased(tz.astype(np.float32)))


def _eased(shares: Floats32) -> Floats32:
    return np.asarray(shares * shares * (3 - 2 * shares), np.float32)
