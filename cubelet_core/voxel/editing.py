"""From trees to trees. What an operation leaves alone is shared, and repeated parts are worked once."""

from functools import cache
from itertools import product

import numpy as np

from cubelet_core.voxel.colors import Values
from cubelet_core.voxel.coords import OCTANTS, Cell, moved
from cubelet_core.voxel.nodes import (
    BRICK_DEPTH,
    Branch,
    Brick,
    Node,
    from_grid,
    from_order,
    from_runs,
    grid_of,
    height_of,
    join,
    node_at,
    runs_of,
    split,
)
from cubelet_core.voxel.reading import overlap


def overlay(under: Node, over: Node, value: int | None = None) -> Node:
    """`under`, with `over` wherever that is not empty; or with `value` there, if one is given."""

    @cache
    def visit(under: Node, over: Node) -> Node:
        if isinstance(over, int):
            return (over if value is None else value) if over else under
        if value is None and not under:
            return over
        if under == value:
            return under
        if isinstance(under, Branch) or isinstance(over, Branch):
            pairs = zip(split(under), split(over), strict=True)
            return join([visit(below, above) if above else below for below, above in pairs])
        own_starts, own_values = runs_of(under)
        starts = np.union1d(own_starts, over.starts)
        below = own_values[own_starts.searchsorted(starts, "right") - 1]
        above = over.values[over.starts.searchsorted(starts, "right") - 1]
        return from_runs(starts, np.where(above, above if value is None else np.uint32(value), below))

    result = visit(under, over)
    visit.cache_clear()  # the closure is a cycle, which would keep old bricks until the collector ran
    return result


def replaced(node: Node, depth: int, cell: Cell, new: Node) -> Node:
    """The tree with `new` filling one cell of the grid of `depth`."""
    if not depth:
        return new
    children = list(split(node))
    octant = sum((along >> depth - 1 & 1) << axis for axis, along in enumerate(cell))
    children[octant] = replaced(children[octant], depth - 1, cell, new)
    return join(children)


def reoriented(node: Node, axes: Cell, flips: tuple[int, ...]) -> Node:
    """The tree as `np.flip(grid.transpose(axes), flips)` leaves its grid."""
    order = np.flip(np.arange(8).reshape(2, 2, 2).T.transpose(axes), flips).T.ravel().tolist()

    @cache
    def visit(node: Node) -> Node:
        if isinstance(node, int):
            return node
        if isinstance(node, Brick):
            return from_grid(np.flip(grid_of(node, node.height).transpose(axes), flips))
        return join([visit(node.children[octant]) for octant in order])

    return visit(node)


def coarsened(node: Node, depth: int) -> Node:
    """The tree with no detail below `depth`. Level by level, eight cells give way to their `_vote`."""

    @cache
    def visit(node: Node, depth: int) -> Node:
        if isinstance(node, int) or node.height <= depth:
            return node
        if isinstance(node, Brick):
            values = node.in_order(node.height)
            for _ in range(node.height - depth):
                values = _vote(values.reshape(-1, 8))
            return from_order(values)
        children = join([visit(child, max(depth - 1, 0)) for child in node.children])
        return children if depth else visit(children, 0)

    return node if height_of(node) <= depth else visit(node, depth)


def _vote(groups: Values) -> Values:
    """The commonest value of each row that is not empty, so thin walls survive. The first wins a tie."""
    votes = (groups[:, :, None] == groups[:, None, :]).sum(axis=2) * (groups != 0)
    return np.asarray(groups[np.arange(len(groups)), votes.argmax(axis=1)])


def shifted(node: Node, depth: int, offset: Cell, new_depth: int) -> Node:
    """A tree of `new_depth` that holds the cells of this one, moved by `offset`, as far as they fit."""
    for _ in range(depth, new_depth):
        node = join([node, *[0] * 7])
    levels_above, last = max(depth - new_depth, 0), (1 << new_depth) - 1
    x, y, z = moved((0, 0, 0), offset, -1)
    first = (x >> new_depth, y >> new_depth, z >> new_depth)

    @cache
    def window(block: tuple[Node, ...], depth: int, low: Cell) -> Node:
        """The cube at `low` in a block of 2 x 2 x 2 cubes of its own size."""
        if low == (0, 0, 0) or (isinstance(block[0], int) and block.count(block[0]) == 8):
            return block[0]
        if depth <= BRICK_DEPTH:
            return _assembled(block, depth, low)
        half = 1 << depth - 1
        parts = [split(part) for part in block]
        finer = {
            (x, y, z): parts[x >> 1 | y & 2 | (z & 2) << 1][x & 1 | (y & 1) << 1 | (z & 1) << 2]
            for x, y, z in product(range(4), repeat=3)
        }
        start = (low[0] // half, low[1] // half, low[2] // half)
        rest = moved(low, start, -half)
        return join(
            [
                window(tuple(finer[moved(moved(start, octant), step)] for step in OCTANTS), depth - 1, rest)
                for octant in OCTANTS
            ]
        )

    block = tuple(node_at(node, levels_above, moved(first, octant)) for octant in OCTANTS)
    return window(block, new_depth, (x & last, y & last, z & last))


def _assembled(block: tuple[Node, ...], depth: int, low: Cell) -> Node:
    side = 1 << depth
    cells = np.zeros((side, side, side), np.uint32)
    for part, octant in zip(block, OCTANTS, strict=True):
        inside, outside = overlap(moved((0, 0, 0), octant, side), side, low, moved(low, (side, side, side)))
        if part and not isinstance(part, Branch) and cells[outside].size:
            cells[outside] = part if isinstance(part, int) else grid_of(part, depth, inside)
    return from_grid(cells)
