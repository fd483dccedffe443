"""Small dense blocks of voxels, for patches and for short rays (by Amanatides and Woo's grid traversal)."""

import math
import operator

import numpy as np

from cubelet_core.arrays import Bytes
from cubelet_core.physics._kernels import unpack_runs
from cubelet_core.physics.poses import Vec
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.coords import Cell, moved
from cubelet_core.voxel.nodes import BRICK_CELLS, runs_of
from cubelet_core.voxel.reading import blocks

_SIDE = 16  # cells; `cast_ray` has this as shifts by 4 and masks of 15
_KEPT = 2048  # bricks, of 4 kB each
_EMPTY = bytes(_SIDE**3)


def solid_cells(box: CubeBox, low: Cell, side: int) -> Bytes:
    """A cube of cells from `low`, indexed [x, y, z], with 1 for a solid one. Outside the box all is empty."""
    (x, y, z), cells = low, np.zeros((side, side, side), np.uint8)
    for block, levels, (i, j, k) in blocks(box.cube.node, box.depth, low, (x + side, y + side, z + side)):
        unpack_runs(cells, *runs_of(block), BRICK_CELLS, i - x, j - y, k - z, 1 << levels)
    return cells


class CellBricks(dict[Cell, bytes]):
    """A byte for each cell of the bricks that were visited lately, by the brick's index."""

    def __init__(self, box: CubeBox) -> None:
        self._box = box

    def __missing__(self, index: Cell) -> bytes:
        low, brick = moved((0, 0, 0), index, _SIDE), _EMPTY
        if min(low) >= 0 and all(map(operator.lt, low, self._box.size)):
            cells = solid_cells(self._box, low, _SIDE)
            brick = cells.tobytes() if np.count_nonzero(cells) else _EMPTY
        if len(self) >= _KEPT:
            del self[next(iter(self))]
        self[index] = brick
        return brick

    def has(self, cell: Cell) -> bool:
        i, j, k = cell
        return bool(self[i >> 4, j >> 4, k >> 4][(i & 15) << 8 | (j & 15) << 4 | k & 15])

    def cast_ray(self, start: Vec, heading: Vec, most: float) -> tuple[float, Vec] | None:
        """How many headings away the first solid cell is, and its normal. None from inside one."""
        (x, y, z), (dx, dy, dz) = start, heading
        i, j, k = math.floor(x), math.floor(y), math.floor(z)
        if self[i >> 4, j >> 4, k >> 4][(i & 15) << 8 | (j & 15) << 4 | k & 15]:
            return None
        # How many headings away the next cell is along each axis.
        next_x = (i + (dx > 0) - x) / dx if dx else math.inf
        next_y = (j + (dy > 0) - y) / dy if dy else math.inf
        next_z = (k + (dz > 0) - z) / dz if dz else math.inf
        while True:
            if next_x <= next_y and next_x <= next_z:
                gone, normal = next_x, (-1.0, 0.0, 0.0) if dx > 0 else (1.0, 0.0, 0.0)
                i += 1 if dx > 0 else -1
                next_x = (i + (dx > 0) - x) / dx
            elif next_y <= next_z:
                gone, normal = next_y, (0.0, -1.0, 0.0) if dy > 0 else (0.0, 1.0, 0.0)
                j += 1 if dy > 0 else -1
                next_y = (j + (dy > 0) - y) / dy
            else:
                gone, normal = next_z, (0.0, 0.0, -1.0) if dz > 0 else (0.0, 0.0, 1.0)
                k += 1 if dz > 0 else -1
                next_z = (k + (dz > 0) - z) / dz
            if gone > most:
                return None
            if gone == 0 and 0 in (next_x, next_y, next_z):
                continue  # it starts on an edge, and never is in the cell beside it
            if self[i >> 4, j >> 4, k >> 4][(i & 15) << 8 | (j & 15) << 4 | k & 15]:
                return gone + 0.0, normal
