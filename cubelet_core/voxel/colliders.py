"""Voxels as the triangles and boxes that colliders are made of. All is in cells, and knows no engine."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Bools, Ints, Ints32
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.coords import Cell, moved
from cubelet_core.voxel.faces import NORMALS
from cubelet_core.voxel.nodes import grid_of
from cubelet_core.voxel.reading import blocks, overlap
from cubelet_core.voxel.regions import WHOLE_CUBE, IntersectionRegion, traverse_faces_in_region

Order = tuple[int, ...]
LAYERS_FIRST: Order = (0, 2, 1)  # so a floor stays one box, whatever stands on it

_AT_ONCE = 1 << 18  # cells; more are taken a node at a time
_QUAD = np.array([0, 1, 2, 0, 2, 3], np.int32)


@dataclass(frozen=True)
class VoxelColliderBuilder:
    """The cells of a region, as a surface or as a solid."""

    box: CubeBox
    region: IntersectionRegion

    @classmethod
    def from_cube_region(cls, box: CubeBox, region: IntersectionRegion) -> "VoxelColliderBuilder":
        """For the cells of `box` that lie in `region`."""
        return cls(box, region)

    @classmethod
    def from_cube(cls, box: CubeBox) -> "VoxelColliderBuilder":
        """For all cells of `box`."""
        return cls(box, WHOLE_CUBE)

    def triangles(self) -> tuple[Ints, Ints32, Ints]:
        """(V, 3) points, (T, 3) faces that are counter-clockwise from outside, and each point's normal."""
        found = traverse_faces_in_region(self.box, self.region)
        if not len(found.cells):
            return np.zeros((0, 3), np.int64), np.zeros((0, 3), np.int32), np.zeros((0, 3), np.int64)
        firsts = np.arange(0, 4 * len(found.cells), 4, dtype=np.int32)
        points, normals = found.corners().reshape(-1, 3), NORMALS[found.directions.repeat(4)]
        return points.astype(np.int64), (firsts[:, None] + _QUAD).reshape(-1, 3), normals.astype(np.int64)

    def boxes(self) -> Ints:
        """(N, 2, 3) low and high corners of boxes that fill the cells exactly."""
        return solid_boxes(self.box, *self.region.cells(self.box.depth))

    def fewest_boxes(self) -> Ints:
        """As `boxes`, grown along the axes in the best of their six orders."""
        low, high = self.region.cells(self.box.depth)
        return min((solid_boxes(self.box, low, high, order) for order in permutations(range(3))), key=len)


def solid_boxes(box: CubeBox, low: Cell, high: Cell, order: Order = LAYERS_FIRST) -> Ints:
    """(N, 2, 3) boxes that fill the cells from `low` up to `high`, grown along each of `order` in turn."""
    if math.prod(moved(high, low, -1)) <= _AT_ONCE:
        return _joined(_joined(_rows(box.to_dense(low, high) != 0, order[0]), order[1]), order[2]) + low
    found, count = [np.zeros((0, 2, 3), np.int64)], 0
    for rows in rows_in(box, low, high, order[0]):
        found.append(_joined(_joined(rows, order[1]), order[2]))
        count += len(found[-1])
        limits.VOXEL_BOXES.check(count, "voxel collider")
    boxes = np.concatenate(found)
    for axis in order if len(found) > 2 else ():
        boxes = _joined(boxes, axis)
    return boxes


def rows_in(box: CubeBox, low: Cell, high: Cell, axis: int = 0) -> Iterator[Ints]:
    """The cells from `low` up to `high` as (N, 2, 3) boxes, a node at a time: whole, or in rows."""
    for block, levels, corner in blocks(box.cube.node, box.depth, low, high):
        window, _ = overlap(corner, 1 << levels, low, high)
        if isinstance(block, int):
            rows = np.array([[[part.start for part in window], [part.stop for part in window]]], np.int64)
            yield rows + corner
        elif len(rows := _rows(grid_of(block, levels, window) != 0, axis)):
            yield rows + [at + part.start for at, part in zip(corner, window, strict=True)]


def _rows(filled: Bools, axis: int) -> Ints:
    lines = filled.swapaxes(axis, 2)
    padded = np.zeros((*lines.shape[:2], lines.shape[2] + 2), np.bool_)
    padded[..., 1:-1] = lines
    # Along each line, the places where it changes are a row's start and its end in turn.
    changes = list((padded[..., 1:] != padded[..., :-1]).nonzero())
    changes[0][1::2] += 1
    changes[1][1::2] += 1
    changes[axis], changes[2] = changes[2], changes[axis]
    return np.array(changes, np.int64).T.reshape(-1, 2, 3)


def _joined(boxes: Ints, axis: int) -> Ints:
    """Boxes that meet end to end along an axis, and have the same section, as one."""
    if len(boxes) < 2:
        return boxes
    sections = boxes[:, :, [other for other in range(3) if other != axis]].reshape(-1, 4)
    order = np.lexsort((boxes[:, 0, axis], *sections.T))
    boxes, sections = boxes[order], sections[order]
    begins = np.ones(len(boxes) + 1, np.bool_)
    begins[1:-1] = (sections[1:] != sections[:-1]).any(axis=1) | (boxes[1:, 0, axis] != boxes[:-1, 1, axis])
    joined = boxes[begins[:-1]]
    joined[:, 1, axis] = boxes[begins[1:], 1, axis]
    return joined
