"""Greedy meshing of a small cube of cells, held as the bits of one integer.

A region has so few rectangles that NumPy's cost per call would be most of the work.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from cubelet_core.arrays import Bools, Ints, Ints32
from cubelet_core.voxel.colliders import LAYERS_FIRST
from cubelet_core.voxel.faces import CORNERS, NORMALS, U_AXES, V_AXES

_AXES = np.eye(3, dtype=np.int64)
_FACE_AXES = list(zip(U_AXES.tolist(), V_AXES.tolist(), strict=True))  # by direction
# By direction: each corner of a face, in the face's spans along U and V, and the step to its plane.
_CORNERS = np.stack([CORNERS[:, None, :] * _AXES[[u, v]].T for u, v in _FACE_AXES])
_OUTWARDS = (NORMALS > 0)[:, None]
_QUAD = np.array([(0, 1, 2), (0, 2, 3)], np.int32)


class Bitboard:
    """The outermost layer of cells only hides faces. Coordinates count from the first cell within it."""

    def __init__(self, filled: Bools) -> None:
        self._side = side = len(filled)
        self._strides = side * side, side, 1
        self._all = _bits(filled)
        self._own = self._all & _inner(side)

    def triangles(self) -> tuple[Ints, Ints32, Ints] | None:
        """As `VoxelColliderBuilder.triangles`, or None without a face."""
        rows = []
        for direction, (u, v) in enumerate(_FACE_AXES if self._own else ()):
            stride = self._strides[direction // 2]
            hidden = self._all >> stride if direction % 2 else self._all << stride
            rows += [(direction, *block) for block in self._blocks(self._own & ~hidden, (u, v))]
        if not rows:
            return None
        table = np.array(rows, np.int64)
        directions, cells, spans = table[:, 0], table[:, None, 1:4], table[:, None, 4:, None]
        points = (_CORNERS[directions] @ spans)[..., 0] + (cells + _OUTWARDS[directions])
        faces = np.arange(0, 4 * len(rows), 4, dtype=np.int32)[:, None, None] + _QUAD
        return points.reshape(-1, 3), faces.reshape(-1, 3), NORMALS.take(directions.repeat(4), axis=0)

    def boxes(self) -> Ints:
        """As `VoxelColliderBuilder.boxes`."""
        blocks = self._blocks(self._own, LAYERS_FIRST)
        return np.array([((x, y, z), (x + a, y + c, z + b)) for x, y, z, a, b, c in blocks], np.int64)

    def _blocks(self, cells: int, axes: tuple[int, ...]) -> Iterator[list[int]]:
        """Cover the set bits. Gives each block's first cell, and then its size along each of `axes`."""
        side, strides = self._side, [self._strides[axis] for axis in axes]
        while cells:
            block = cells & -cells
            x, rest = divmod(block.bit_length() - 1, side * side)
            found = [x - 1, rest // side - 1, rest % side - 1]
            for stride in strides:
                layer, size = block << stride, 1
                while (
                    layer & cells == layer
                ):  # the outermost layer is never among `cells`, so this ends there
                    block, layer, size = block | layer, layer << stride, size + 1
                found.append(size)
            cells ^= block
            yield found


def _bits(cells: Bools) -> int:
    return int.from_bytes(np.packbits(cells, axis=None, bitorder="little"), "little")


@cache
def _inner(side: int) -> int:
    return _bits(np.pad(np.ones((side - 2,) * 3, np.bool_), 1))
