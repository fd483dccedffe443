"""From a tree to arrays. `depth` is the grid's, and is at least the tree's height."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Bools, Ints
from cubelet_core.voxel.colors import Values
from cubelet_core.voxel.coords import OCTANTS, Cell, moved
from cubelet_core.voxel.morton import cells_in_order
from cubelet_core.voxel.nodes import BRICK_DEPTH, Branch, Brick, Node, grid_of, split


def blocks(node: Node, depth: int, low: Cell, high: Cell) -> Iterator[tuple[int | Brick, int, Cell]]:
    """What is not empty and meets the cells from `low` up to `high`, each with its depth and low corner.

    A block is a uniform node of any size, or a brick of at most `BRICK_DEPTH` levels.
    """
    waiting = [(node, depth, (0, 0, 0))] if node and min(high) > 0 and max(low) < 1 << depth else []
    while waiting:
        node, depth, corner = waiting.pop()
        if isinstance(node, int) or (isinstance(node, Brick) and depth <= BRICK_DEPTH):
            yield node, depth, corner
            continue
        children, half, (x, y, z) = split(node), 1 << depth - 1, corner
        for k, j, i in product(
            _halves(z + half, low[2], high[2]),
            _halves(y + half, low[1], high[1]),
            _halves(x + half, low[0], high[0]),
        ):
            if child := children[i + 2 * j + 4 * k]:
                waiting.append((child, depth - 1, (x + i * half, y + j * half, z + k * half)))


def _halves(middle: int, start: int, end: int) -> tuple[int, ...]:
    """Which sides of `middle` a span reaches, the high one first."""
    return (0,) if end <= middle else (1,) if start >= middle else (1, 0)


def read_window(node: Node, depth: int, low: Cell, high: Cell) -> Values:
    """The cells from `low` up to `high`, indexed [x, y, z]. Those outside the grid are empty."""
    x, y, z = shape = [max(end - start, 0) for start, end in zip(low, high, strict=True)]
    limits.DENSE_VOXELS.check(max(x * y * z, x, y, z), "dense voxel array")
    window = np.zeros(shape, np.uint32)
    for block, levels, corner in blocks(node, depth, low, high) if window.size else ():
        inside, outside = overlap(corner, 1 << levels, low, high)
        window[outside] = block if isinstance(block, int) else grid_of(block, levels, inside)
    return window


def overlap(corner: Cell, side: int, low: Cell, high: Cell) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """The cells that a cube shares with a box, as slices of the cube and as slices of the box."""
    of_cube, of_box = [], []
    for axis, at in enumerate(corner):
        start, end = low[axis], high[axis]
        first, last = at if at > start else start, at + side if at + side < end else end  # max is slower
        of_cube.append(slice(first - at, last - at))
        of_box.append(slice(first - start, last - start))
    return tuple(of_cube), tuple(of_box)


def list_cells(node: Node, depth: int) -> tuple[Ints, Values]:
    """The occupied cells and their values, in Morton order."""
    total = count_cells(node, depth)
    limits.VOXELS.check(total, "list of voxels")
    cells, values = np.empty((total, 3), np.int64), np.empty(total, np.uint32)
    done = 0

    def visit(node: Node, depth: int, corner: Cell) -> None:
        nonlocal done
        if isinstance(node, Branch) or depth > BRICK_DEPTH:
            for child, octant in zip(split(node), OCTANTS, strict=True):
                if child:
                    visit(child, depth - 1, moved(corner, octant, 1 << depth - 1))
            return
        ordered = np.full(8**depth, node, np.uint32) if isinstance(node, int) else node.in_order(depth)
        codes = ordered.nonzero()[0]
        rows = slice(done, done + len(codes))
        np.add(cells_in_order(depth).take(codes, axis=0), np.array(corner, np.int64), out=cells[rows])
        values[rows] = ordered.take(codes)
        done = rows.stop

    visit(node, depth, (0, 0, 0))
    return cells, values


def count_cells(node: Node, depth: int) -> int:
    if isinstance(node, int):
        return 1 << 3 * depth if node else 0
    if node.filled is None:
        if isinstance(node, Brick):
            node.filled = int(node.lengths(node.height)[node.values != 0].sum())
        else:
            node.filled = sum(count_cells(child, node.height - 1) for child in node.children)
    return node.filled << 3 * (depth - node.height)


def occupied_box(node: Node, depth: int) -> tuple[Cell, Cell]:
    """The low corner of the occupied cells and the corner past them, in a node that is not empty."""
    if isinstance(node, int):
        return (0, 0, 0), (1 << depth, 1 << depth, 1 << depth)
    if node.box is None:
        node.box = (
            marked_box(grid_of(node, node.height) != 0) if isinstance(node, Brick) else _branch_box(node)
        )
    scale = 1 << depth - node.height
    return moved((0, 0, 0), node.box[0], scale), moved((0, 0, 0), node.box[1], scale)


def marked_box(marks: Bools) -> tuple[Cell, Cell]:
    """The low corner of an array's true cells, of which there are some, and the corner past them."""
    plan = np.asarray(marks.any(axis=0))
    x, y, z = (np.flatnonzero(line).tolist() for line in (marks.any((1, 2)), plan.any(1), plan.any(0)))
    return (x[0], y[0], z[0]), (x[-1] + 1, y[-1] + 1, z[-1] + 1)


def _branch_box(branch: Branch) -> tuple[Cell, Cell]:
    depth = branch.height - 1
    corners = [
        moved(corner, octant, 1 << depth)
        for child, octant in zip(branch.children, OCTANTS, strict=True)
        if child
        for corner in occupied_box(child, depth)
    ]
    x, y, z = zip(*corners, strict=True)
    return (min(x), min(y), min(z)), (max(x), max(y), max(z))
