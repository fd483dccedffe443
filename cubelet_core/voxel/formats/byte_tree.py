"""The octree of bytes that BCF and CSM both spell, and its way to and from a `CubeBox`."""

from functools import cache

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Array
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.budget import check_copies
from cubelet_core.voxel.colors import unpack_colors
from cubelet_core.voxel.cube import Cube
from cubelet_core.voxel.formats.byte_colors import byte_of_color, color_of_byte
from cubelet_core.voxel.formats.losses import color_losses, size_losses
from cubelet_core.voxel.nodes import BRICK_DEPTH, Branch, Node, from_order, join

BRANCHES = 256  # a node below this is a leaf of that value


class ByteTree:
    """A table of numbered nodes, in which children come before parents and equal nodes are one.

    Unlike a `Cube` it keeps eight equal leaves apart, since only the deepest leaf tells a file's depth.
    """

    def __init__(self) -> None:
        self.root = 0
        self.children: list[tuple[int, ...]] = [(byte,) * 8 for byte in range(BRANCHES)]
        self.heights = [0] * BRANCHES
        self._expanded = [1] * BRANCHES  # nodes, were nothing shared
        self._numbers: dict[tuple[int, ...], int] = {}
        self._mirrors: dict[tuple[int, int], int] = {}

    def branch(self, children: tuple[int, ...]) -> int:
        node = self._numbers.setdefault(children, len(self.children))
        if node == len(self.children):
            self.children.append(children)
            self.heights.append(1 + max([self.heights[child] for child in children]))
            self._expanded.append(1 + sum([self._expanded[child] for child in children]))
        return node

    def swapped(self, node: int, axes: int) -> int:
        """`node` with its halves exchanged along the axes whose bits are set: 1 is x, 2 is y, 4 is z."""
        if node < BRANCHES:
            return node
        return self.branch(tuple(self.children[node][octant ^ axes] for octant in range(8)))

    def mirrored(self, node: int, axes: int) -> int:
        """`node` swapped at every level."""
        if node >= BRANCHES and (node, axes) not in self._mirrors:
            children = (self.children[node][octant ^ axes] for octant in range(8))
            self._mirrors[node, axes] = self.branch(tuple(self.mirrored(child, axes) for child in children))
        return self._mirrors.get((node, axes), node)

    def to_box(self, file_size: int) -> CubeBox:
        """The box whose cells are the deepest leaves, and whose size reaches to the farthest voxel."""
        check_copies(self._expanded[self.root], limits.OCTREE_NODES, file_size, "the tree")
        table = np.array(self.children, np.int32)
        colors = np.array([color_of_byte(byte) for byte in range(BRANCHES)], np.uint32)

        @cache
        def built(node: int) -> Node:
            if self.heights[node] > BRICK_DEPTH:
                return join([built(child) for child in self.children[node]])
            cells = np.array([node])
            for _ in range(self.heights[node]):
                cells = table.take(cells, axis=0).ravel()  # a leaf's children are itself
            return from_order(colors.take(cells))

        cube, depth = Cube(built(self.root)), self.heights[self.root]
        occupied = cube.occupied_box(depth)
        return CubeBox(cube, occupied[1], depth) if occupied else CubeBox.empty()

    @classmethod
    def from_box(cls, box: CubeBox) -> tuple["ByteTree", tuple[str, ...]]:
        """The tree, and warnings about what it could not keep."""
        tree = cls()
        written: dict[int, int] = {}

        def byte_of(color: int) -> int:
            return written.setdefault(color, byte_of_color(color))

        @cache
        def numbered(node: Node) -> int:
            if isinstance(node, int):
                return byte_of(node)
            if isinstance(node, Branch):
                return int(tree._parents(np.array([numbered(child) for child in node.children]))[0])
            distinct, which = np.unique(node.values, return_inverse=True)
            runs = np.array([byte_of(color) for color in distinct.tolist()])[which]
            level = runs.repeat(node.lengths(node.height))
            while len(level) > 1:
                level = tree._parents(level)
            return int(level[0])

        if root := numbered(box.cube.node):
            tree.root = tree._deepened(root, box.depth)
        limits.OCTREE_NODES.check(tree._expanded[tree.root], "the tree")
        written.pop(0, None)
        colors = unpack_colors(np.array(list(written), np.uint32))
        kept = unpack_colors(np.array([color_of_byte(byte) for byte in written.values()], np.uint32))
        _, reach = box.cube.occupied_box(box.depth) or (None, (0, 0, 0))
        return tree, (
            *color_losses(colors, kept, "BCF and CSM have 128 fixed colours"),
            *size_losses(box, reach, "BCF and CSM keep no empty space past the last voxel"),
        )

    def _parents(self, level: Array) -> Array:
        """A node for each eight of `level`. Eight equal leaves become one."""
        rows = level.reshape(-1, 8)
        parents = rows[:, 0].copy()
        mixed = (parents >= BRANCHES) | (rows != parents[:, None]).any(axis=1)
        parents[mixed] = [self.branch(tuple(row)) for row in rows[mixed].tolist()]
        return parents

    def _deepened(self, node: int, height: int) -> int:
        """The same cube with one leaf split down to `height`, or a model of large blocks would shrink."""
        if self.heights[node] == height:
            return node
        children = list(self.children[node])
        tallest = max(range(8), key=lambda octant: self.heights[children[octant]])
        children[tallest] = self._deepened(children[tallest], height - 1)
        return self.branch(tuple(children))
