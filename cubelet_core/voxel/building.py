"""From arrays and shapes to a tree."""

import math
from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Array
from cubelet_core.voxel.colors import Values
from cubelet_core.voxel.coords import OCTANTS, Cell, moved
from cubelet_core.voxel.editing import overlay
from cubelet_core.voxel.morton import morton_codes
from cubelet_core.voxel.nodes import BRICK_CELLS, BRICK_DEPTH, Node, from_grid, from_runs, join
from cubelet_core.voxel.reading import overlap


def build(
    depth: int, uniform: Callable[[Cell, int], int | None], grid: Callable[[Cell, int], Values]
) -> Node:
    """The tree of two functions of a cube's low corner and side.

    `uniform` gives the cube's one value where that is easy to tell, and `grid` the cells of a small cube.
    """

    def visit(corner: Cell, depth: int) -> Node:
        if (value := uniform(corner, 1 << depth)) is not None:
            return value
        if depth <= BRICK_DEPTH:
            return from_grid(grid(corner, 1 << depth))
        return join([visit(moved(corner, octant, 1 << depth - 1), depth - 1) for octant in OCTANTS])

    return visit((0, 0, 0), depth)


def from_window(values: Values, depth: int, low: Cell) -> Node:
    """The tree that holds an array, indexed [x, y, z], at `low`. What lies outside the grid is lost."""
    high = moved(low, (values.shape[0], values.shape[1], values.shape[2]))

    def uniform(corner: Cell, side: int) -> int | None:
        return 0 if any(part.stop <= part.start for part in overlap(corner, side, low, high)[0]) else None

    def grid(corner: Cell, side: int) -> Values:
        cells = np.zeros((side, side, side), np.uint32)
        inside, outside = overlap(corner, side, low, high)
        cells[inside] = values[outside]
        return cells

    return build(depth, uniform, grid)


def from_cells(cells: Array, values: Values, depth: int) -> Node:
    """The tree of (N, 3) cells of the grid. Of equal cells the last counts. No dense array is made."""
    if not len(cells):
        return 0
    codes = morton_codes(cells, depth) << 3 * max(BRICK_DEPTH - depth, 0)
    step = 8 ** max(BRICK_DEPTH - depth, 0)
    order = np.argsort(codes, kind="stable")
    codes = codes[order]
    last = np.append(codes[1:] != codes[:-1], True)
    codes, values = codes[last], values[order[last]]

    homes = codes >> 3 * BRICK_DEPTH
    firsts = np.flatnonzero(np.append(True, homes[1:] != homes[:-1]))
    limits.VOXEL_CHUNKS.check(len(firsts), "voxel model")
    starts = (codes & BRICK_CELLS - 1).astype(np.int32)
    level: dict[int, Node] = {}
    for first, end in zip(firsts.tolist(), [*firsts[1:].tolist(), len(codes)], strict=True):
        level[int(homes[first])] = _scattered(starts[first:end], values[first:end], step)
    for _ in range(depth - BRICK_DEPTH):
        parents = dict.fromkeys(code >> 3 for code in level)
        level = {parent: join([level.get(parent << 3 | i, 0) for i in range(8)]) for parent in parents}
    return level[0]


def _scattered(codes: Array, values: Values, step: int) -> Node:
    """A brick with an empty run before and after each cell, less those runs that have no length."""
    starts = np.zeros(2 * len(codes) + 2, np.int32)
    starts[1:-1:2], starts[2:-1:2], starts[-1] = codes, codes + step, BRICK_CELLS
    runs = np.zeros(len(starts) - 1, np.uint32)
    runs[1::2] = values
    real = (starts[1:] > starts[:-1]).nonzero()[0]
    return from_runs(starts[real], runs[real])


def box_stencil(depth: int, low: Cell, high: Cell) -> Node:
    """1 in the cells from `low` up to `high`. A box of any size has only a few distinct nodes."""

    @cache
    def visit(depth: int, spans: tuple[tuple[int, int], ...]) -> Node:
        side = 1 << depth
        if all(span == (0, side) for span in spans):
            return 1
        if depth <= BRICK_DEPTH:
            cells = np.zeros((side, side, side), np.uint32)
            cells[tuple(slice(*span) for span in spans)] = 1
            return from_grid(cells)
        return join([clipped(depth - 1, spans, octant) for octant in OCTANTS])

    def clipped(depth: int, spans: tuple[tuple[int, int], ...], octant: Cell) -> Node:
        side = 1 << depth
        own = tuple(
            (max(start - half * side, 0), min(end - half * side, side))
            for (start, end), half in zip(spans, octant, strict=True)
        )
        return visit(depth, own) if all(start < end for start, end in own) else 0

    return clipped(depth, tuple(zip(low, high, strict=True)), (0, 0, 0))


@lru_cache(maxsize=16)  # every edit of a world asks for the same one
def outside_stencil(depth: int, size: Cell) -> Node:
    """1 in the cells past `size`."""
    return overlay(1, box_stencil(depth, (0, 0, 0), size), 0)


def sphere_stencil(depth: int, center: tuple[float, ...], radius: float) -> Node:
    """1 in the cells whose centres are within `radius` of `center`."""
    side = 1 << depth
    if sum(max(middle, side - middle) ** 2 for middle in center) > radius**2:  # it does not swallow the grid
        reach = min(2 * radius, side) / (1 << BRICK_DEPTH)
        limits.VOXEL_CHUNKS.check(math.pi * reach**2, "surface of a sphere of voxels")

    def uniform(corner: Cell, side: int) -> int | None:
        nearest = farthest = 0.0
        for at, middle in zip(corner, center, strict=True):
            first, last = at + 0.5 - middle, at + side - 0.5 - middle
            nearest += max(first, -last, 0) ** 2
            farthest += max(-first, last) ** 2
        return 0 if nearest > radius**2 else 1 if farthest <= radius**2 else None

    def grid(corner: Cell, side: int) -> Values:
        x, y, z = (
            (np.arange(side) + at + 0.5 - middle) ** 2 for at, middle in zip(corner, center, strict=True)
        )
        return np.asarray(x[:, None, None] + y[:, None] + z <= radius**2, np.uint32)

    return build(depth, uniform, grid)
