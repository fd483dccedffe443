"""The faces where an occupied cell meets an empty one, merged into rectangles."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cubelet_core.arrays import Array, Bools, Bytes
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.colors import Values
from cubelet_core.voxel.coords import CellLike, as_cell, moved

Indices = NDArray[np.intp]

# By direction: -X, +X, -Y, +Y, -Z, +Z. Seen from outside, a face's V axis is a left turn from its U axis.
NORMALS = np.array([(-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1)], np.intp)
U_AXES = np.array([2, 1, 0, 2, 1, 0], np.intp)
V_AXES = np.array([1, 2, 2, 0, 0, 1], np.intp)
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.intp)  # (u, v), counter-clockwise

_AROUND = np.array([(-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0)], np.intp)


class Faces(NamedTuple):
    """Rectangles of one value, a row for each."""

    cells: Indices  # (N, 3): the lowest of the occupied cells behind it
    directions: Indices  # rows of NORMALS
    spans: Indices  # (N, 2): cells along its U and V axes
    values: Values
    occlusion: Bytes  # (N, 4): at each of CORNERS, from 0 (open) to 3 (in a nook)

    @property
    def area(self) -> int:
        """The number of cell faces that they cover."""
        return int(self.spans.prod(axis=1).sum())

    def corners(self) -> Indices:
        """(N, 4, 3) points of the grid, counter-clockwise from outside."""
        axes = np.eye(3, dtype=np.intp)
        u, v = axes[U_AXES[self.directions]], axes[V_AXES[self.directions]]
        first = self.cells + (NORMALS[self.directions] > 0)
        second, across = first + u * self.spans[:, :1], v * self.spans[:, 1:]
        return np.stack([first, second, second + across, first + across], axis=1)


def faces_in(box: CubeBox, low: CellLike, high: CellLike, ambient_occlusion: bool = False) -> Faces:
    """The exposed faces of the cells from `low` up to `high`. Cells beyond them hide faces too."""
    start = as_cell(low)
    window = box.to_dense(moved(start, (1, 1, 1), -1), moved(as_cell(high), (1, 1, 1)))
    faces = window_faces(window, window != 0, ambient_occlusion)
    return faces._replace(cells=faces.cells + start)


def window_faces(window: Values, filled: Bools, ambient_occlusion: bool) -> Faces:
    """The faces of an array's cells but for its outermost layer, counted from the first cell within that."""
    _, height, length = window.shape
    strides = np.array([height * length, length, 1], np.intp)
    inner = np.zeros_like(filled)
    inner[1:-1, 1:-1, 1:-1] = filled[1:-1, 1:-1, 1:-1]
    inner, flat = inner.ravel(), filled.ravel()
    steps = NORMALS @ strides
    found = (
        [
            (inner[:-step] > flat[step:]).nonzero()[0]
            if step > 0
            else (inner[-step:] > flat[:step]).nonzero()[0] - step
            for step in steps.tolist()
        ]
        if inner.size
        else [np.zeros(0, np.intp)] * 6
    )
    places, directions = np.concatenate(found), np.arange(6).repeat([len(part) for part in found])
    looks = window.ravel().take(places).astype(np.int64) << 8
    if ambient_occlusion:
        around = steps[:, None] + np.stack([strides[U_AXES], strides[V_AXES]], axis=1) @ _AROUND.T
        neighbours = flat.take(around.take(directions, axis=0) + places[:, None])
        looks |= _occlusions().take(np.packbits(neighbours.ravel(), bitorder="little"))

    # Two bits for each corner. Faces join along an axis only if their shade does not change along it.
    shade = looks & 255
    kept, widths = _runs(places, directions, strides[U_AXES], looks, (shade ^ shade >> 2) & 0b110011 == 0)
    places, directions, looks, shade = places[kept], directions[kept], looks[kept], shade[kept]
    even = ((shade ^ shade >> 6) & 0b11 | (shade ^ shade >> 2) & 0b1100) == 0
    kept, heights = _runs(places, directions, strides[V_AXES], looks | widths.astype(np.int64) << 40, even)
    return Faces(
        np.stack(np.unravel_index(places[kept], window.shape), axis=1) - 1,
        directions[kept],
        np.stack([widths[kept], heights], axis=1),
        (looks[kept] >> 8).astype(np.uint32),
        (shade[kept, None] >> np.arange(0, 8, 2) & 3).astype(np.uint8),
    )


def _runs(
    places: Indices, directions: Indices, strides: Indices, looks: Array, joins: Bools
) -> tuple[Indices, Indices]:
    """The first face and the length of each row of like faces, one stride of their direction apart."""
    along, line = np.divmod(places, strides.take(directions))
    # The window's outer layer has no faces, so a row cannot run on into the next.
    keys = (directions.astype(np.int64) << 58) + (line.astype(np.int64) << 29) + along
    order = keys.argsort()
    keys, looks = keys[order], looks[order]
    begins = np.ones(len(order) + 1, np.bool_)
    begins[1:-1] = (keys[1:] - keys[:-1] != 1) | (looks[1:] != looks[:-1]) | ~joins[order[1:]]
    firsts = begins.nonzero()[0]
    return order[firsts[:-1]], firsts[1:] - firsts[:-1]


@cache
def _occlusions() -> NDArray[np.int64]:
    """For each set of the eight cells around the one in front of a face, how enclosed its corners are."""
    filled = np.arange(256, dtype=np.int64)[:, None] >> np.arange(8) & 1
    diagonal, after, before = filled[:, 0::2], filled[:, 1::2], np.roll(filled[:, 1::2], 1, axis=1)
    levels = np.where(after & before, 3, diagonal + after + before)
    return np.asarray((levels << np.arange(0, 8, 2)).sum(axis=1))
