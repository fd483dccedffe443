"""Voxels in metres: as a ground, and as the shape of a body that moves."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from operator import mul

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Bools, Floats, Ints
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.physics._kernels import exposed_faces, filling_boxes
from cubelet_core.physics.bricks import CellBricks, solid_cells
from cubelet_core.physics.ground import Ground, OneSidedSurface, QueryShape, Region
from cubelet_core.physics.overlaps import cut_boxes, first_hit, half_extents
from cubelet_core.physics.poses import ZERO, Pose, Vec, add, scaled
from cubelet_core.physics.shapes import Boxes, Triangles
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.chunks import CHUNK, changed_boxes
from cubelet_core.voxel.colliders import VoxelColliderBuilder, rows_in, solid_boxes
from cubelet_core.voxel.coords import Cell, as_cell, moved
from cubelet_core.voxel.regions import rim_cubes

_MIN_CELLS = 8  # along a region's side
_NARROWEST = 0.75  # metres: a region of smaller cells has more of them, up to a chunk
_TILE = 64  # cells along X and Z over which boxes run on from one region into the next
_TILES_KEPT = 256
_MAX_TILES = 8  # for one query
_SHORT_RAY = 96  # cells crossed, up to which stepping through them beats testing boxes in NumPy
_FAR = 1 << 40  # cells; further out, a float cannot tell where in its cell a ray starts
_ONES = (1, 1, 1)
_NO_BOXES = np.zeros((0, 2, 3), np.int64)
_OFF_GRID = 1.37e-4  # metres; no round number, so that no round motion ends a step exactly at a seam
_INNER_BOX_INSET = 0.022  # metres under the faces, from where Rapier makes no contact with what lies on them
_MOST_INSET = 0.45  # of a box's side
_OUTWARDS = np.array([[-0.5], [0.5]])  # moves a low and a high corner half a cell apart


def moving_shape(box: CubeBox, cell_size: Vec) -> Boxes | None:
    """A model's boxes around the middle of its size; None if it is empty. A negative side mirrors it."""
    cells = VoxelColliderBuilder.from_cube(box).fewest_boxes()
    limits.MOVING_BOXES.check(len(cells), "a voxel body that is not fixed")
    corners = (cells - np.divide(box.size, 2)) * cell_size
    return Boxes(corners.min(axis=1), corners.max(axis=1)) if len(cells) else None


class VoxelGround:
    """A `Ground` whose cell c has its low corner at `origin` + c * `cell_size`.

    Its patches are the exposed faces with a lining or, if it is `solid`, the boxes that reach into the
    region. Those are joined over many regions, so that flat ground has few seams.
    """

    def __init__(self, box: CubeBox, cell_size: Vec, origin: Vec, *, solid: bool = False) -> None:
        mirrors = [axis for axis in range(3) if cell_size[axis] < 0]
        self._box, self._solid = box.mirrored(mirrors), solid
        self._cell: Vec = abs(cell_size[0]), abs(cell_size[1]), abs(cell_size[2])
        x, y, z = (
            at + min(side * cells, 0) for at, side, cells in zip(origin, cell_size, box.size, strict=True)
        )
        self._origin: Vec = x, y, z
        self._side = _MIN_CELLS
        while self._side < CHUNK and self._side * max(self._cell) < _NARROWEST:
            self._side *= 2
        self._side = min(self._side, 1 << box.depth)
        self._tiles: dict[Cell, Ints] = {}
        self._bricks = CellBricks(self._box)

    def __getstate__(self) -> dict[str, object]:
        """Without the caches, which can take megabytes."""
        return vars(self) | {"_tiles": {}, "_bricks": CellBricks(self._box)}

    @cached_property
    def bounds(self) -> Aabb:
        return Aabb(self._origin, self._metres(np.array(self._box.size, np.int64)))

    @property
    def region_size(self) -> Vec:
        return scaled(self._cell, self._side)

    def patch(self, region: Region) -> Triangles | Boxes | OneSidedSurface | None:
        low = moved((0, 0, 0), region, self._side)
        if not self._solid:
            return self._faces(low)
        boxes = self._boxes_near(low, moved(low, _ONES, self._side))
        return self._shrunk(boxes, _OFF_GRID) if boxes is not None and len(boxes) else None

    def surface_regions(self, first: Region, last: Region) -> Iterator[Region]:
        low, high = moved((0, 0, 0), first, self._side), moved((self._side,) * 3, last, self._side)
        return rim_cubes(self._box, low, high, self._side)

    def cast_ray(self, origin: Vec, direction: Vec, distance: float) -> tuple[float, Vec] | None:
        (x, y, z), (width, height, depth) = self._origin, self._cell
        start = (origin[0] - x) / width, (origin[1] - y) / height, (origin[2] - z) / depth
        heading = direction[0] / width, direction[1] / height, direction[2] / depth
        x, y, z = heading
        if (abs(x) + abs(y) + abs(z)) * distance <= _SHORT_RAY and max(map(abs, start)) < _FAR:
            return self._bricks.cast_ray(start, heading, distance)
        end = [at + along * distance for at, along in zip(start, heading, strict=True)]
        if (boxes := self._boxes_near(*self._around([*start], end))) is not None:
            return first_hit(start, heading, distance, boxes[:, 0], boxes[:, 1]) if len(boxes) else None
        cells_per_metre = math.hypot(*heading)
        hit = self._box.raycast(start, heading, distance * cells_per_metre)
        if hit is None or not any(hit.normal):
            return None
        return hit.distance / cells_per_metre, add(ZERO, hit.normal)

    def overlaps(self, shape: QueryShape, pose: Pose) -> bool:
        halves = half_extents(shape, pose)
        low, high = self._around(*(self._cells(add(pose.position, halves, side)) for side in (-1, 1)))
        boxes = self._boxes_near(low, high)
        for some in rows_in(self._box, low, high) if boxes is None else [boxes]:
            corners = self._metres(some)
            if len(some) and cut_boxes(shape, pose, corners[:, 0], corners[:, 1]).any():
                return True
        return False

    def contains(self, points: Floats) -> Bools:
        cells = map(self._cells, points.tolist())
        return np.array([self._bricks.has(as_cell(list(map(math.floor, cell)))) for cell in cells], np.bool_)

    def changes_since(self, older: Ground) -> Iterator[Aabb] | None:
        if not isinstance(older, VoxelGround) or older._layout != self._layout:
            return None
        return (self._changed_by(*cells) for cells in changed_boxes(older._box, self._box))

    def edits_since(self, older: Ground) -> Iterator[Aabb] | None:
        """As `changes_since`, but tight around the cells themselves and not their patches."""
        if not isinstance(older, VoxelGround) or older._layout != self._layout:
            return None
        return (Aabb(*self._metres(np.array(cells))) for cells in changed_boxes(older._box, self._box))

    def boxes_in(self, window: Aabb) -> Floats:
        """The (N, 2, 3) corners of boxes that fill the cells that meet a window."""
        low, high = self._around(self._cells(window.min.tolist()), self._cells(window.max.tolist()))
        is_empty = any(a >= b for a, b in zip(low, high, strict=True))
        return self._metres(_NO_BOXES if is_empty else solid_boxes(self._box, low, high))

    def _changed_by(self, low: Cell, high: Cell) -> Aabb:
        """A cell hides the faces of its neighbours, and may be a part of any box of its tile."""
        if not self._solid:
            return Aabb(*self._metres(np.array([low, high]) + _OUTWARDS))
        tile = (_TILE, 1, _TILE)
        corners = np.array([np.floor_divide(low, tile), -np.floor_divide(np.negative(high), tile)]) * tile
        return Aabb(*self._metres(corners - _OUTWARDS))

    @property
    def _layout(self) -> object:
        return self._cell, self._origin, self._box.depth, self._box.size, self._solid

    def _faces(self, low: Cell) -> Triangles | OneSidedSurface | None:
        filled = solid_cells(self._box, moved(low, _ONES, -1), self._side + 2)
        corner = add(self._origin, tuple(map(mul, low, self._cell)))
        # Faces at an angle must share no corner, or Rapier would blend their normals along the edge.
        points, faces, has_edges = exposed_faces(filled, corner, self._cell, _OFF_GRID)
        if not has_edges:
            return Triangles(points, faces) if len(faces) else None
        lining = self._shrunk(filling_boxes(filled) + low, _INNER_BOX_INSET)
        return OneSidedSurface(Triangles(points, faces), lining)

    def _shrunk(self, boxes: Ints, metres: float) -> Boxes:
        corners = self._metres(boxes)
        inset = np.minimum(metres, _MOST_INSET * (corners[:, 1] - corners[:, 0]))
        return Boxes(corners[:, 0] + inset, corners[:, 1] - inset)

    def _around(self, a: list[float], b: list[float]) -> tuple[Cell, Cell]:
        """The first of the cells that the box between two points meets, and the corner past them."""
        low = [max(math.ceil(at) - 1, 0) for at in map(min, a, b)]
        high = [
            min(math.floor(at) + 1, size) for at, size in zip(map(max, a, b), self._box.size, strict=True)
        ]
        return as_cell(low), as_cell(high)

    def _boxes_near(self, low: Cell, high: Cell) -> Ints | None:
        """The tiles' boxes that meet some cells; None if walking the octree would be quicker."""
        sides = (_TILE, self._side, _TILE)
        spans = [
            range(a - a % side, b if a < b else 0, side) for a, b, side in zip(low, high, sides, strict=True)
        ]
        if math.prod(map(len, spans)) > _MAX_TILES:
            return None
        boxes = np.concatenate([_NO_BOXES, *map(self._tile, product(*spans))])
        return boxes[((boxes[:, 0] < high) & (boxes[:, 1] > low)).all(axis=1)]

    def _tile(self, corner: tuple[int, ...]) -> Ints:
        low = as_cell(corner)
        if low not in self._tiles:
            if len(self._tiles) >= _TILES_KEPT:
                del self._tiles[next(iter(self._tiles))]
            self._tiles[low] = solid_boxes(self._box, low, moved(low, (_TILE, self._side, _TILE)))
        return self._tiles[low]

    def _metres(self, cells: Ints | Floats) -> Floats:
        return np.asarray(cells * np.array(self._cell) + self._origin, np.float64)

    def _cells(self, point: Vec) -> list[float]:
        return [(at - low) / side for at, low, side in zip(point, self._origin, self._cell, strict=True)]
