"""Merges the tiles of a floor into few convex slabs, which have no edge at the height of the floor.

Where a slab borders more floor, it runs on beneath that as a shallow ramp. All is in the floor's frame, in
which the tops lie at y = 0 and their sides run along X and Z.
"""

from bisect import bisect
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.physics.shapes import Hull
from cubelet_core.physics.tiles import GAP

RAMP = 1.5  # metres; what strikes one at 10 m/s is lifted at 0.3 m/s
_DROP = 0.045  # metres from the top of a ramp to its end
_CELLS_PER_TILE = 256  # tiles that make more lie too much at random to gain by merging
_CORNERS = tuple(product((-1, 1), repeat=2))

Point = tuple[float, float]
Block = tuple[int, int, int, int]  # the first cell along X and Z, and then those past the last


class Outline(NamedTuple):
    """A slab's top, about its centre. Equal outlines give the same shape."""

    halves: Point
    ramps: tuple[float, ...]  # their lengths towards -X, -Z, +X and +Z; 0 where the floor ends
    inner_corners: tuple[tuple[int, int], ...]  # the signs of those where two ramps have no floor between


class Slab(NamedTuple):
    center: Point
    outline: Outline


class TileGrid:
    """The lines along all the tiles' sides cut the floor into cells."""

    def __init__(self, lines: list[Floats], blocks: Ints) -> None:
        self._lines: list[list[float]] = [each.tolist() for each in lines]
        self._blocks: list[list[int]] = blocks.tolist()
        # It has a border of empty cells, so the cell between lines n - 1 and n is number n.
        self._tiles = np.full([len(each) + 1 for each in lines], -1, np.int32)
        for tile, (a, b, c, d) in enumerate(self._blocks):
            self._tiles[a:c, b:d] = tile
        self._is_floor = self._tiles >= 0
        self._corners = np.stack([lines[axis][blocks[:, axis::2] - 1] for axis in range(2)], axis=2)

    @classmethod
    def of(cls, corners: Floats) -> "TileGrid | None":
        """From (N, 2, 2) low and high corners. Cracks close. None if the tiles follow no grid."""
        lines, blocks = [], np.empty(corners.shape, np.int64)
        for axis in range(2):
            values = np.unique(corners[..., axis])
            is_first = np.diff(values, prepend=-np.inf) > GAP
            firsts, lasts = values[is_first], values[np.roll(is_first, -1)]
            if (lasts - firsts).max() > 2 * GAP:
                return None
            lines.append((firsts + lasts) / 2)
            blocks[..., axis] = firsts.searchsorted(corners[..., axis], "right")
        if (blocks[:, 0] == blocks[:, 1]).any():  # a tile is no wider than a crack
            return None
        if len(lines[0]) * len(lines[1]) > _CELLS_PER_TILE * len(corners):
            return None
        return cls(lines, blocks.reshape(-1, 4))

    def tile_near(self, x: float, z: float) -> int:
        if (tile := self._tiles[bisect(self._lines[0], x), bisect(self._lines[1], z)]) < 0:
            tile = np.maximum(self._corners[:, 0] - (x, z), (x, z) - self._corners[:, 1]).max(axis=1).argmin()
        return int(tile)

    def has_neighbour(self, tile: int) -> bool:
        a, b, c, d = self._blocks[tile]
        floor = self._is_floor
        if floor[a - 1, b] or floor[a, b - 1]:  # the quick answer for most
            return True
        return bool(floor[(a - 1, c), b:d].any() or floor[a:c, (b - 1, d)].any())

    def slabs(self, tiles: list[int]) -> Iterator[Slab]:
        """Those that cover some of the tiles. Their ramps run under any of the others too."""
        blocks = [self._blocks[tile] for tile in tiles]
        left, near, *_ = map(min, zip(*blocks, strict=True))
        *_, right, far = map(max, zip(*blocks, strict=True))
        # Each side of a slab has floor either all along it or nowhere, so a run ends where that changes.
        floor = self._is_floor[left - 1 : right + 1, near:far]
        kinds, is_own = 1 + floor[:-2] + 2 * floor[2:], np.zeros((right - left, far - near), np.bool_)
        for a, b, c, d in blocks:
            is_own[a - left : c - left, b - near : d - near] = True
        begun: dict[tuple[int, int, bool, bool], int] = {}
        rows: list[list[int]] = (kinds * is_own).tolist()
        for x, row in enumerate([*rows, []], left):
            runs, z = {}, near
            for kind, cells in groupby(row):
                end = z + len(list(cells))
                if kind:
                    run = z, end, bool(self._is_floor[x, z - 1]), bool(self._is_floor[x, end])
                    runs[run] = begun.pop(run, x)
                z = end
            for (z, end, _, _), start in begun.items():
                yield self._slab((start, z, x, end))
            begun = runs

    def _slab(self, block: Block) -> Slab:
        a, b, c, d = (self._lines[side % 2][line - 1] for side, line in enumerate(block))
        ramps, reach = zip(*(self._ramp(block, side) for side in range(4)), strict=True)
        spans = [
            {-1: slice(reach[axis], block[axis]), 1: slice(block[axis + 2], reach[axis + 2])}
            for axis in (0, 1)
        ]
        inner = tuple((x, z) for x, z in _CORNERS if not self._is_floor[spans[0][x], spans[1][z]].all())
        halves = round((c - a) / 2, 9), round((d - b) / 2, 9)
        return Slab(((a + c) / 2, (b + d) / 2), Outline(halves, ramps, inner))

    def _ramp(self, block: Block, side: int) -> tuple[float, int]:
        """How far the floor goes on from a side, up to a ramp's length, and the line that ends there."""
        axis, outwards = side % 2, 1 if side >= 2 else -1
        lines, rows = self._lines[axis], self._is_floor.T if axis else self._is_floor
        along, edge, length = slice(block[1 - axis], block[3 - axis]), block[side], 0.0
        while length < RAMP and rows[edge - (outwards < 0), along].all():
            edge += outwards
            length = abs(lines[edge - 1] - lines[block[side] - 1])
        return round(min(length, RAMP), 9), edge


@lru_cache(1024)
def ramped(outline: Outline, thickness: float, margin: float) -> Hull:
    """A slab, less the `margin` that PyBullet adds all around. It needs only corners, not faces."""
    (x, z), (left, near, right, far) = outline.halves, outline.ramps
    x, z, margin = x - margin, z - margin, min(margin, thickness / 4)
    thickness -= 2 * margin
    rim = [(-x - left, -z - near), (x + right, -z - near), (x + right, z + far), (-x - left, z + far)]
    for i, k in outline.inner_corners:
        rim = _clipped(rim, (i, k), x + z)
    points = [(i * x, 0.0, k * z) for i, k in _CORNERS]
    for a, b in rim:
        beyond = -x - a, -z - b, a - x, b - z
        down = max(0, *(far / ramp for far, ramp in zip(beyond, outline.ramps, strict=True) if ramp))
        points += [(a, -down * min(_DROP, thickness), b), (a, -thickness, b)]
    return Hull(np.array(points) - (0, margin, 0), np.zeros((0, 3), np.int32))


def _clipped(polygon: list[Point], normal: Point, most: float) -> list[Point]:
    """The part of a convex polygon whose points have at most this dot product with `normal`."""
    kept = []
    for (a, b), (c, d) in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        here, there = a * normal[0] + b * normal[1] - most, c * normal[0] + d * normal[1] - most
        if here <= 0:
            kept.append((a, b))
        if here * there < 0:
            share = here / (here - there)
            kept.append((a + (c - a) * share, b + (d - b) * share))
    return kept
