"""The difference between two voxel models of one size: the exclusive or of their cells.

It is empty wherever they agree, so its size and the time to find it follow the edit and not the model.
"""

from functools import cache

import numpy as np

from cubelet_core.errors import InvalidValueError
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.nodes import Branch, Node, from_runs, join, runs_of, split


def are_comparable(first: CubeBox, second: CubeBox) -> bool:
    return (first.size, first.depth) == (second.size, second.depth)


def difference(first: CubeBox, second: CubeBox) -> CubeBox:
    """The difference between either of them and the result is the other."""
    if not are_comparable(first, second):
        raise InvalidValueError(f"voxels of {first.size} cells have no difference from {second.size} cells")

    @cache
    def visit(one: Node, other: Node) -> Node:
        if one == other:
            return 0
        if not (one and other):
            return one or other
        if isinstance(one, Branch) or isinstance(other, Branch):
            return join([visit(*pair) for pair in zip(split(one), split(other), strict=True)])
        runs = runs_of(one), runs_of(other)
        starts = np.union1d(runs[0][0], runs[1][0])
        these, those = (values[own.searchsorted(starts, "right") - 1] for own, values in runs)
        return from_runs(starts, these ^ those)

    node = visit(first.cube.node, second.cube.node)
    visit.cache_clear()  # the closure is a cycle, which would keep old bricks until the collector ran
    return CubeBox.trusted(node, first.size, first.depth)
