"""How the octree is stored. A node is a value (uniform), a `Brick` or a `Branch`.

Content decides the form: whatever is not uniform and has at most `BRICK_DEPTH` levels is a brick. Nodes
carry a digest of their content, so comparing two takes the same short time however large they are.
"""

from _blake2 import blake2b  # what hashlib offers, without the 3 MB of OpenSSL that it loads
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cubelet_core.arrays import Array
from cubelet_core.voxel.colors import Values
from cubelet_core.voxel.coords import Cell
from cubelet_core.voxel.morton import code_grid, flat_indices

BRICK_DEPTH = 5
BRICK_CELLS = 8**BRICK_DEPTH
_OCTANT_CELLS = BRICK_CELLS // 8
_OCTANT_STARTS = np.arange(0, BRICK_CELLS, _OCTANT_CELLS, dtype=np.uint16)
_WHOLE = np.zeros(1, np.uint16)


class _Mixed:
    """A node that is not uniform. `filled` and `box` are found on demand, in cells of its finest level."""

    __slots__ = ("box", "digest", "filled", "height")

    def __init__(self, height: int, content: bytes) -> None:
        self.height = height
        self.digest = blake2b(content, digest_size=16).digest()
        self.filled: int | None = None
        self.box: tuple[Cell, Cell] | None = None

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


class Brick(_Mixed):
    """Runs of equal `values` in Morton order, which begin at `starts` out of `BRICK_CELLS`.

    A run takes 6 bytes, so memory follows detail: neither air nor solid rock costs anything.
    """

    __slots__ = ("starts", "values")

    def __init__(self, starts: NDArray[np.uint16], values: Values) -> None:
        bits = int(np.bitwise_or.reduce(starts))
        unused_levels = ((bits & -bits).bit_length() - 1) // 3
        super().__init__(BRICK_DEPTH - unused_levels, starts.tobytes() + values.tobytes())
        self.starts, self.values = starts, values

    def lengths(self, depth: int) -> NDArray[np.intp]:
        """The cells in each run, at a depth from `height` to `BRICK_DEPTH`."""
        lengths = np.empty(len(self.starts), np.intp)
        lengths[:-1], lengths[-1] = self.starts[1:], BRICK_CELLS
        lengths -= self.starts
        return lengths >> 3 * (BRICK_DEPTH - depth)

    def in_order(self, depth: int) -> Values:
        return self.values.repeat(self.lengths(depth))


class Branch(_Mixed):
    __slots__ = ("children",)

    def __init__(self, children: tuple["Node", ...], height: int) -> None:
        super().__init__(height, b"".join(map(fingerprint, children)))
        self.children = children


Node = int | Brick | Branch


def height_of(node: Node) -> int:
    return 0 if isinstance(node, int) else node.height


def fingerprint(node: Node) -> bytes:
    """16 bytes that stand for a node's content, without keeping it alive."""
    return node.to_bytes(16) if isinstance(node, int) else node.digest


def from_runs(starts: Array, values: Values) -> int | Brick:
    """The node of runs, of which neighbours may be equal."""
    kept = _changes(values)
    return Brick(starts[kept].astype(np.uint16), values[kept]) if len(kept) > 1 else int(values[0])


def runs_of(node: int | Brick) -> tuple[NDArray[np.uint16], Values]:
    return (_WHOLE, np.array([node], np.uint32)) if isinstance(node, int) else (node.starts, node.values)


def from_order(values: Values) -> int | Brick:
    """The node of 8^n values in Morton order."""
    kept = _changes(values)
    if len(kept) == 1:
        return int(values[0])
    return Brick((kept * (BRICK_CELLS // len(values))).astype(np.uint16), values[kept])


def from_grid(grid: Values) -> int | Brick:
    """The node of a cubic array, indexed [x, y, z], of 2^n cells a side and no larger than a brick."""
    return from_order(grid.ravel().take(flat_indices(len(grid).bit_length() - 1)))


def grid_of(brick: Brick, depth: int, window: tuple[slice, ...] = ()) -> Values:
    """A brick's cells, indexed [x, y, z], or a window of them."""
    codes = code_grid(depth)[window]
    if codes.size * 16 < 8**depth:  # looking a few up is quicker than unpacking all
        return brick.values[brick.starts.searchsorted(_scaled(codes, depth), "right") - 1]
    return brick.in_order(depth).take(codes)


def join(children: Sequence[Node]) -> Node:
    """The node with these eight children."""
    height = max(map(height_of, children)) + 1
    if height == 1:
        if children.count(children[0]) == 8:
            return children[0]
        return from_runs(_OCTANT_STARTS, np.array(children, np.uint32))
    if height > BRICK_DEPTH:
        return Branch(tuple(children), height)
    starts, values = zip(
        *(runs_of(child) for child in children if not isinstance(child, Branch)), strict=True
    )
    offsets = _OCTANT_STARTS.repeat([len(part) for part in starts])
    return from_runs((np.concatenate(starts) >> 3) + offsets, np.concatenate(values))


def split(node: Node) -> tuple[Node, ...]:
    """A node's eight children. Those of a uniform node are itself."""
    if isinstance(node, int):
        return (node,) * 8
    if isinstance(node, Branch):
        return node.children
    firsts = (node.starts.searchsorted(_OCTANT_STARTS, "right") - 1).tolist()
    starts = node.starts << 3 & BRICK_CELLS - 1  # as each child counts them
    children: list[Node] = []
    for first, following in pairwise([*firsts, len(starts) - 1]):
        end = following + 1
        if len(children) < 7 and node.starts[following] == _OCTANT_STARTS[len(children) + 1]:
            end = following  # that run begins in the next child
        if end - first == 1:
            children.append(int(node.values[first]))
        else:
            own = starts[first:end].copy()
            own[0] = 0
            children.append(Brick(own, node.values[first:end].copy()))
    return tuple(children)


def node_at(node: Node, depth: int, cell: Cell) -> Node:
    """The node that fills `cell` of the grid of `depth`. Outside the grid all is empty."""
    x, y, z = cell
    if (x | y | z) >> depth:
        return 0
    while depth and not isinstance(node, int):
        if isinstance(node, Brick) and node.height <= depth:
            coarser, last = depth - node.height, (1 << node.height) - 1
            code = code_grid(node.height)[x >> coarser & last, y >> coarser & last, z >> coarser & last]
            return int(node.values[node.starts.searchsorted(_scaled(code, node.height), "right") - 1])
        depth -= 1
        node = split(node)[(x >> depth & 1) | (y >> depth & 1) << 1 | (z >> depth & 1) << 2]
    return node


def _scaled(codes: Array, depth: int) -> NDArray[np.uint16]:
    """Codes in the type of `starts`, which a search would otherwise convert whole."""
    return (codes << 3 * (BRICK_DEPTH - depth)).astype(np.uint16)


def _changes(values: Values) -> NDArray[np.intp]:
    differs = np.empty(len(values), np.bool_)
    differs[0] = True
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs.nonzero()[0]
