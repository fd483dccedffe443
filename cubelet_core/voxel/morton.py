"""Morton order: the order in which a walk of the octree meets cells. Each node is one range of it."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from cubelet_core.arrays import Array, Ints

_BITS = 10  # of a coordinate, spread by one look-up


def morton_codes(cells: Array, depth: int) -> Ints:
    """The place in the order of each of (N, 3) cells."""
    codes = np.zeros(len(cells), np.int64)
    for axis in range(3):
        along = cells[:, axis].astype(np.intp)
        for shift in range(0, depth, _BITS):
            codes |= (_spread() << 3 * shift + axis).take(along >> shift & (1 << _BITS) - 1)
    return codes


@cache
def code_grid(depth: int) -> NDArray[np.intp]:
    """The code of each cell of a small grid, indexed [x, y, z]."""
    along = _spread()[: 1 << depth].astype(np.intp)
    return along[:, None, None] | along[:, None] << 1 | along << 2


@cache
def flat_indices(depth: int) -> NDArray[np.intp]:
    """For each code, where its cell is in the flattened grid."""
    return np.argsort(code_grid(depth), axis=None)


@cache
def cells_in_order(depth: int) -> NDArray[np.uint8]:
    """For each code, its cell."""
    return np.stack(np.unravel_index(flat_indices(depth), (1 << depth,) * 3), axis=1).astype(np.uint8)


@cache
def _spread() -> Ints:
    """Each number with two zeros between its bits: its binary digits, read as octal."""
    return np.array([int(f"{number:b}", 8) for number in range(1 << _BITS)], np.int64)
