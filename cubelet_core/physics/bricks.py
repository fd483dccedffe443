"""Short rays through voxels, by Amanatides and Woo's grid traversal over small dense blocks of cells."""

import math

import numpy as np

from cubelet_core.physics.poses import Vec
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.colliders import solid_boxes
from cubelet_core.voxel.coords import Cell, as_cell

_SIDE = 16  # cells; `cast_ray` has this as shifts by 4 and masks of 15
_KEPT = 2048  # bricks, of 4 kB each
_EMPTY = bytes(_SIDE**3)


class CellBricks(dict[Cell, bytes]):
    """A byte for each cell of the bricks that rays have visited lately, by the brick's index."""

    def __init__(self, box: CubeBox) -> None:
        self._box = box

    def __missing__(self, index: Cell) -> bytes:
        low, brick = np.multiply(index, _SIDE), _EMPTY
        high = np.minimum(low + _SIDE, self._box.size)
        if (low >= 0).all() and (low < high).all():
            cells = np.zeros((_SIDE,) * 3, np.uint8)
            boxes = solid_boxes(self._box, as_cell(low.tolist()), as_cell(high.tolist())) - low
            for (a, b, c), (x, y, z) in boxes.tolist():
                cells[a:x, b:y, c:z] = 1
            brick = cells.tobytes() if len(boxes) else _EMPTY
        if len(self) >= _KEPT:
            del self[next(iter(self))]
        self[index] = brick
        return brick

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
