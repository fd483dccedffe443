"""Which octants of a cube a box meets, and the faces that lie in them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core import limits
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import IDENTITY, matrix_from_quat
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.chunks import CHUNK
from cubelet_core.voxel.coords import Cell, CubeCoord, as_cell, as_depth, moved
from cubelet_core.voxel.faces import Faces, window_faces
from cubelet_core.voxel.reading import blocks

_ONES = (1, 1, 1)


@dataclass(frozen=True, slots=True)
class IntersectionRegion:
    """One to eight octants of one depth: that at `coord`, and the next along each axis whose `size` is 2."""

    coord: CubeCoord
    size: Cell = _ONES

    def __post_init__(self) -> None:
        size = as_cell(self.size, "a region's size")
        if not {*size} <= {1, 2} or max(moved(self.coord.position, size)) > 1 << self.coord.depth:
            raise InvalidValueError(
                f"a region is 1 or 2 octants a side within its cube, not {size} at {self.coord}"
            )
        object.__setattr__(self, "size", size)

    @classmethod
    def from_aabb(
        cls,
        aabb: Aabb,
        cube_position: ArrayLike = (0, 0, 0),
        cube_scale: ArrayLike = 1.0,
        depth: int = limits.VOXEL_DEPTH.most,
        cube_rotation: ArrayLike = IDENTITY,
    ) -> "IntersectionRegion | None":
        """The region that holds all that a box cuts or touches of a cube, or None if that is nothing.

        The cube spans 0 to 1 before it is scaled, turned about its low corner and moved. `depth` is the
        finest that is wanted: the region is coarser where two octants a side would lose a part of the box.
        """
        with np.errstate(all="ignore"):
            corners = np.subtract(aabb.corners(), cube_position) @ matrix_from_quat(cube_rotation)
            corners = np.divide(corners, cube_scale)
        if not np.isfinite(corners).all():
            raise InvalidValueError("a region needs a finite box, and a cube with a place and a size")
        low, high = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        if min(high) < 0 or max(low) > 1:
            return None
        side = 1 << as_depth(depth)
        first = [max(math.ceil(max(at, 0) * side) - 1, 0) for at in low]
        last = [min(math.floor(min(at, 1) * side), side - 1) for at in high]
        return cls.around(as_cell(first), as_cell(last), depth)

    @classmethod
    def around(cls, first: Cell, last: Cell, depth: int) -> "IntersectionRegion":
        """The finest region that holds the octants of `depth` from `first` to `last`, both included."""
        up = 0
        while any((end >> up) - (start >> up) > 1 for start, end in zip(first, last, strict=True)):
            up += 1
        size = [(end >> up) - (start >> up) + 1 for start, end in zip(first, last, strict=True)]
        return cls(CubeCoord([start >> up for start in first], depth - up), as_cell(size))

    def octant_count(self) -> int:
        """From 1 to 8."""
        return math.prod(self.size)

    def iter_coords(self) -> Iterator[CubeCoord]:
        """Each of its octants."""
        for step in product(*map(range, self.size)):
            yield CubeCoord(moved(self.coord.position, as_cell(step)), self.coord.depth)

    def cells(self, depth: int) -> tuple[Cell, Cell]:
        """The first of the cells of a grid that it covers, in whole or in part, and the corner past them."""
        low, levels = self.coord.position, self.coord.depth
        return (
            as_cell([at << depth >> levels for at in low]),
            as_cell([-(-at << depth >> levels) for at in moved(low, self.size)]),
        )


WHOLE_CUBE = IntersectionRegion(CubeCoord((0, 0, 0), 0))


def traverse_faces_in_region(box: CubeBox, region: IntersectionRegion) -> Faces:
    """The exposed faces of a region's cells, as rectangles that run on from one colour to the next.

    Cells beyond the region hide faces too. Empty nodes and the inside of uniform ones are not visited.
    """
    found = []
    for low, high in _windows(box, *region.cells(box.depth)):
        filled = box.to_dense(moved(low, _ONES, -1), moved(high, _ONES)) != 0
        if filled[1:-1, 1:-1, 1:-1].any() and not filled.all():
            faces = window_faces(filled.astype(np.uint32), filled, False)
            found.append(faces._replace(cells=faces.cells + low))
    if len(found) == 1:
        return found[0]
    return Faces(*map(np.concatenate, zip(_NO_FACES, *found, strict=True)))


_NO_FACES = Faces(
    np.zeros((0, 3), np.intp),
    np.zeros(0, np.intp),
    np.zeros((0, 2), np.intp),
    np.zeros(0, np.uint32),
    np.zeros((0, 4), np.uint8),
)


def _windows(box: CubeBox, low: Cell, high: Cell) -> Iterator[tuple[Cell, Cell]]:
    """Boxes of cells, a chunk at most, that hold every face from `low` up to `high`."""
    if max(moved(high, low, -1)) <= CHUNK:
        yield low, high
        return
    for count, chunk in enumerate(rim_cubes(box, low, high, CHUNK)):
        limits.VOXEL_CHUNKS.check(count, "voxel region's surface")
        corner = moved((0, 0, 0), chunk, CHUNK)
        yield as_cell(list(map(max, corner, low))), as_cell(list(map(min, moved(corner, _ONES, CHUNK), high)))


def rim_cubes(box: CubeBox, low: Cell, high: Cell, side: int) -> Iterator[Cell]:
    """The cubes of `side` cells (a power of two up to a chunk) that meet a box and may have faces."""
    for block, levels, corner in blocks(box.cube.node, box.depth, low, high):
        own = [range(at // side, (at + (1 << levels) - 1) // side + 1) for at in corner]
        xs, ys, zs = (
            range(max(span.start, start // side), min(span.stop, -(-end // side)))
            for span, start, end in zip(own, low, high, strict=True)
        )
        if not isinstance(block, int):
            yield from product(xs, ys, zs)
            continue
        ends = [
            sorted({at for at in (a[0], a[-1]) if at in b}) for a, b in zip(own, (xs, ys, zs), strict=True)
        ]
        inner = [
            range(max(a.start + 1, b.start), min(a.stop - 1, b.stop))
            for a, b in zip(own, (xs, ys), strict=False)
        ]
        yield from ((x, y, z) for x in ends[0] for y in ys for z in zs)
        yield from ((x, y, z) for y in ends[1] for x in inner[0] for z in zs)
        yield from ((x, y, z) for z in ends[2] for x in inner[0] for y in inner[1])
