"""A voxel model that knows its true size."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core import limits
from cubelet_core.arrays import Bytes, Ints
from cubelet_core.errors import InvalidValueError
from cubelet_core.voxel import building, editing
from cubelet_core.voxel.arguments import expected, flipped_axes, quarter_turns
from cubelet_core.voxel.colors import Color, Values, cell_value, pack_colors, unpack_colors, whole_numbers
from cubelet_core.voxel.coords import Cell, CellLike, as_cell, as_depth, as_integer, depth_for, moved
from cubelet_core.voxel.cube import Cube
from cubelet_core.voxel.nodes import Node, node_at
from cubelet_core.voxel.raycast import CellHit


@dataclass(frozen=True, slots=True, init=False)
class CubeBox:
    """An immutable model of `size` cells, in the low corner of a `cube` of 2^`depth` cells a side.

    Edits return a new box of the same size, and what they would put outside it is left out.
    """

    cube: Cube
    size: Cell
    depth: int

    def __init__(self, cube: Cube, size: CellLike, depth: int | None = None) -> None:
        cells = as_cell(size, "a size")
        depth = depth_for(cells) if depth is None else as_depth(depth)
        if min(cells) < 0 or max(cells) > 1 << depth:
            raise InvalidValueError(f"at depth {depth} a size is from 0 to {1 << depth} a side, not {cells}")
        cube = expected(cube, Cube, "a box's cube").coarsened(depth)
        occupied = cube.occupied_box(depth) if min(cells) < 1 << depth else None
        if occupied and any(end > side for end, side in zip(occupied[1], cells, strict=True)):
            raise InvalidValueError(f"the occupied cells reach to {occupied[1]}, past the size {cells}")
        self._become(cube, cells, depth)

    @classmethod
    def empty(cls, size: CellLike = (0, 0, 0)) -> "CubeBox":
        """A model of `size` cells, none of them occupied."""
        return cls(Cube(), size)

    @classmethod
    def from_voxels(cls, cells: ArrayLike, colors: ArrayLike, size: CellLike | None = None) -> "CubeBox":
        """The model of (N, 3) cells and their (N, 4) RGBA or (N, 3) RGB bytes, or one colour for all.

        Of equal cells the last counts. `size` by default reaches from 0 to the farthest cell.
        """
        places = whole_numbers(cells, "cells", 0, (1 << limits.VOXEL_DEPTH.most) - 1)
        if not places.size:
            return cls.empty((0, 0, 0) if size is None else size)
        if places.shape[1:] != (3,):
            raise InvalidValueError(f"cells must have shape (N, 3), not {places.shape}")
        reach = as_cell([int(along.max()) + 1 for along in places.T])
        size = reach if size is None else as_cell(size, "a size")
        if any(end > side for end, side in zip(reach, size, strict=True)):
            raise InvalidValueError(f"the cells reach to {reach}, past the size {size}")
        values = np.asarray(cell_value(colors), np.uint32) if isinstance(colors, str) else pack_colors(colors)
        cube = Cube.from_cells(
            places, values if values.ndim else np.full(len(places), values), depth_for(size)
        )
        return cls.trusted(cube.node, size, depth_for(size))

    @classmethod
    def from_dense(cls, values: ArrayLike) -> "CubeBox":
        """The model of an array, indexed [x, y, z], of values or of RGBA bytes."""
        grid = whole_numbers(values, "cell values", 0, (1 << 32) - 1)
        node = Cube.from_dense(pack_colors(grid) if grid.ndim == 4 else grid).node
        return cls.trusted(node, as_cell(grid.shape[:3]), depth_for(grid.shape[:3]))

    @classmethod
    def trusted(cls, node: Node, size: Cell, depth: int) -> "CubeBox":
        """A box of a node that is known to fit, which saves looking through it."""
        box = cls.__new__(cls)
        box._become(Cube(node), size, depth)
        return box

    @property
    def count(self) -> int:
        """The number of occupied cells."""
        return self.cube.count(self.depth)

    def voxels(self) -> tuple[Ints, Bytes]:
        """Each occupied cell once: (N, 3) cells and their (N, 4) RGBA colours."""
        cells, values = self.cube.cells(self.depth)
        return cells, unpack_colors(values)

    def to_dense(self, low: CellLike = (0, 0, 0), high: CellLike | None = None) -> Values:
        """The values from `low` up to `high` (default: `size`), indexed [x, y, z]. Outside, all is empty."""
        return self.cube.to_dense(self.depth, low, self.size if high is None else high)

    def get(self, cell: CellLike) -> int:
        """A cell's value: 0 if it is empty, or outside."""
        return Cube(node_at(self.cube.node, self.depth, as_cell(cell))).value or 0

    def raycast(
        self, origin: ArrayLike, direction: ArrayLike, max_distance: float = math.inf
    ) -> CellHit | None:
        """The first occupied cell along a ray, all in cells, or None."""
        return self.cube.raycast(origin, direction, self.depth, max_distance)

    def height_at(self, x: int, z: int) -> int:
        """The y just above a column's highest occupied cell, or 0 if it has none."""
        x, top, z = as_cell((x, self.size[1], z))
        hit = self.raycast((x + 0.5, top + 0.5, z + 0.5), (0, -1, 0))
        return hit.cell[1] + 1 if hit else 0

    def set(self, cell: CellLike, color: Color) -> "CubeBox":
        """`color` in one cell. None empties it."""
        return self.fill_box(cell, moved(as_cell(cell), (1, 1, 1)), color)

    def fill_box(self, low: CellLike, high: CellLike, color: Color) -> "CubeBox":
        """`color` in the cells from `low` up to, and not including, `high`. None empties them."""
        inside = list(map(min, as_cell(high), self.size))
        return self._holding(self.cube.fill_box(low, inside, color, self.depth).node)

    def fill_sphere(self, center: ArrayLike, radius: float, color: Color) -> "CubeBox":
        """`color` in the cells whose centres (cell + 0.5) are within `radius` of `center`."""
        stencil = self._clipped(Cube().fill_sphere(center, radius, 1, self.depth).node)
        return self._holding(editing.overlay(self.cube.node, stencil, cell_value(color)))

    def place(self, model: "CubeBox", position: CellLike, scale: int = 0, turns: int = 0) -> "CubeBox":
        """This box with `model` in it, as `place_in` puts it."""
        placed = expected(model, CubeBox, "a model").place_in(Cube(), self.depth, position, scale, turns)
        return self._holding(editing.overlay(self.cube.node, self._clipped(placed.node)))

    def place_in(
        self, target: Cube, target_depth: int, position: CellLike, scale: int = 0, turns: int = 0
    ) -> Cube:
        """`target` with this model's low corner at the cell `position`. Empty cells carve nothing.

        The model is first given quarter `turns` about +Y. Each of its cells then covers 2^`scale` of the
        target's a side; at a negative scale it is `coarsened`. What falls outside the target is left out.
        """
        expected(target, Cube, "a target")
        depth = as_depth(max(self.depth + as_integer(scale, "a scale"), 0))
        node = self.rotated(turns).cube.coarsened(depth).node
        return target.merge(Cube(editing.shifted(node, depth, as_cell(position), as_depth(target_depth))))

    def rotated(self, turns: int = 1, axis: str | int = "y") -> "CubeBox":
        """The model after quarter turns by the right-hand rule, again in the low corner."""
        return self._reoriented(*quarter_turns(turns, axis))

    def mirrored(self, axes: str | Iterable[int]) -> "CubeBox":
        """The mirror image within `size`, along axes such as "xz"."""
        return self._reoriented((0, 1, 2), flipped_axes(axes))

    def cropped(self, low: CellLike, high: CellLike) -> "CubeBox":
        """The cells from `low` up to `high` as a model. Reaching past this one's size adds empty room."""
        room = CubeBox.empty(moved(as_cell(high), as_cell(low), -1))
        return room.place(self, moved((0, 0, 0), as_cell(low), -1))

    def compact(self) -> "CubeBox":
        """The model cropped to its occupied cells."""
        occupied = self.cube.occupied_box(self.depth)
        return self.cropped(*occupied) if occupied else CubeBox.empty()

    def _reoriented(self, axes: Cell, flips: tuple[int, ...]) -> "CubeBox":
        if axes == (0, 1, 2) and not flips:
            return self
        size = as_cell([self.size[axis] for axis in axes])
        back = as_cell([size[axis] - (1 << self.depth) if axis in flips else 0 for axis in range(3)])
        node = editing.reoriented(self.cube.node, axes, flips)
        return CubeBox.trusted(editing.shifted(node, self.depth, back, self.depth), size, self.depth)

    def _clipped(self, node: Node) -> Node:
        return editing.overlay(node, building.outside_stencil(self.depth, self.size), 0)

    def _holding(self, node: Node) -> "CubeBox":
        return CubeBox.trusted(node, self.size, self.depth)

    def _become(self, cube: Cube, size: Cell, depth: int) -> None:
        for name, value in (("cube", cube), ("size", size), ("depth", depth)):
            object.__setattr__(self, name, value)
