"""The octree."""

import math
from collections.abc import Iterable, Iterator

from numpy.typing import ArrayLike

from cubelet_core.arrays import Ints
from cubelet_core.errors import InvalidValueError
from cubelet_core.voxel import building, editing, reading
from cubelet_core.voxel.arguments import as_point, as_radius, expected, flipped_axes, quarter_turns
from cubelet_core.voxel.colors import Color, Values, cell_value, cell_values, whole_numbers
from cubelet_core.voxel.coords import Cell, CellLike, CubeCoord, as_cell, as_depth, depth_for
from cubelet_core.voxel.nodes import Node, height_of, join, node_at, split
from cubelet_core.voxel.raycast import CellHit, cast_ray


class Cube:
    """An immutable cube of space: uniform, or split into eight. It compares and hashes by content.

    It stores no depth. A method's `depth` lays a grid of 2^depth cells a side over it; reading a cube
    through a grid that is coarser than its detail reads it `coarsened`.
    """

    __slots__ = ("_node",)

    def __init__(self, node: Node = 0) -> None:
        """`Cube()` is empty."""
        self._node = node

    @classmethod
    def solid(cls, value: Color) -> "Cube":
        """The cube with one value throughout."""
        return cls(cell_value(value))

    @classmethod
    def branch(cls, children: Iterable["Cube"]) -> "Cube":
        """The cube of eight children, indexed x + 2y + 4z. Eight equal uniform ones collapse into one."""
        nodes = [expected(child, Cube, "each of the 8 children").node for child in children]
        if len(nodes) != 8:
            raise InvalidValueError(f"a cube has 8 children, not {len(nodes)}")
        return cls(join(nodes))

    @classmethod
    def from_cells(cls, cells: ArrayLike, values: ArrayLike, depth: int) -> "Cube":
        """The cube of (N, 3) cells and their N values. Of equal cells the last counts."""
        depth, packed = as_depth(depth), cell_values(values)
        places = whole_numbers(cells, f"cells at depth {depth}", 0, (1 << depth) - 1)
        if (places.size or packed.size) and (packed.ndim != 1 or places.shape != (len(packed), 3)):
            raise InvalidValueError(
                f"expected (N, 3) cells and N values, not {places.shape} and {packed.shape}"
            )
        return cls(building.from_cells(places, packed, depth))

    @classmethod
    def from_dense(cls, values: ArrayLike, depth: int | None = None) -> "Cube":
        """The cube with an array of values, indexed [x, y, z], in its low corner."""
        grid = cell_values(values)
        if grid.ndim != 3:
            raise InvalidValueError(f"dense voxels are an array of 3 dimensions, not of shape {grid.shape}")
        depth = depth_for(grid.shape) if depth is None else as_depth(depth)
        if depth < depth_for(grid.shape):
            raise InvalidValueError(f"{grid.shape} cells do not fit depth {depth}")
        return cls(building.from_window(grid, depth, (0, 0, 0)))

    @property
    def node(self) -> Node:
        return self._node

    @property
    def value(self) -> int | None:
        """The value of a uniform cube, or else None."""
        return self.node if isinstance(self.node, int) else None

    @property
    def children(self) -> tuple["Cube", ...]:
        """The eight children, made on demand: key a cache by them, not by their `id`."""
        return tuple(map(Cube, split(self.node)))

    @property
    def height(self) -> int:
        """The levels down to the finest detail."""
        return height_of(self.node)

    def at(self, coord: CubeCoord) -> "Cube":
        """The node at `coord`, as a cube of its own."""
        expected(coord, CubeCoord, "a node's address")
        return Cube(node_at(self.node, coord.depth, coord.position))

    def get(self, coord: CubeCoord) -> int:
        """The value of the node at `coord`, which is read `coarsened` if it is not uniform."""
        return self.at(coord).coarsened(0).value or 0

    def count(self, depth: int) -> int:
        """The number of occupied cells."""
        return reading.count_cells(self.coarsened(depth).node, int(depth))

    def cells(self, depth: int) -> tuple[Ints, Values]:
        """The (N, 3) occupied cells and their values, in the order of a walk of the tree."""
        return reading.list_cells(self.coarsened(depth).node, int(depth))

    def occupied_box(self, depth: int) -> tuple[Cell, Cell] | None:
        """The low corner of the occupied cells and the corner just past them, or None if there are none."""
        node = self.coarsened(depth).node
        return reading.occupied_box(node, int(depth)) if node else None

    def to_dense(
        self, depth: int | None = None, low: CellLike = (0, 0, 0), high: CellLike | None = None
    ) -> Values:
        """The values from `low` up to `high`, indexed [x, y, z]. By default all, at the cube's height."""
        depth = as_depth(self.height if depth is None else depth)
        end = as_cell((1 << depth,) * 3 if high is None else high)
        return reading.read_window(self.coarsened(depth).node, depth, as_cell(low), end)

    def leaves(self) -> Iterator[tuple[CubeCoord, int]]:
        """Each largest uniform node that is not empty, with its value, depth first."""
        waiting = [(CubeCoord((0, 0, 0), 0), self.node)]
        while waiting:
            coord, node = waiting.pop()
            if not isinstance(node, int):
                waiting += [(coord.child(i), child) for i, child in enumerate(split(node)) if child][::-1]
            elif node:
                yield coord, node

    def raycast(
        self, origin: ArrayLike, direction: ArrayLike, depth: int, max_distance: float = math.inf
    ) -> CellHit | None:
        """The first occupied cell along a ray, all in cells, or None."""
        start, heading = as_point(origin, "a ray's origin"), as_point(direction, "a ray's direction")
        return cast_ray(self.coarsened(depth).node, int(depth), start, heading, max_distance)

    def set(self, coord: CubeCoord, value: "Color | Cube") -> "Cube":
        """The cube with one node replaced by a value, or by another cube."""
        expected(coord, CubeCoord, "a node's address")
        new = value.node if isinstance(value, Cube) else cell_value(value)
        return Cube(editing.replaced(self.node, coord.depth, coord.position, new))

    def fill_box(self, low: CellLike, high: CellLike, value: Color, depth: int) -> "Cube":
        """The cube with `value` in the cells from `low` up to, and not including, `high`."""
        stencil = building.box_stencil(as_depth(depth), as_cell(low), as_cell(high))
        return Cube(editing.overlay(self.node, stencil, cell_value(value)))

    def fill_sphere(self, center: ArrayLike, radius: float, value: Color, depth: int) -> "Cube":
        """The cube with `value` in the cells whose centres (cell + 0.5) are within `radius` of `center`."""
        stencil = building.sphere_stencil(as_depth(depth), as_point(center, "a centre"), as_radius(radius))
        return Cube(editing.overlay(self.node, stencil, cell_value(value)))

    def merge(self, other: "Cube") -> "Cube":
        """The cube with `other` laid over it. The empty cells of `other` carve nothing."""
        return Cube(editing.overlay(self.node, expected(other, Cube, "what is merged").node))

    def mirrored(self, axes: str | Iterable[int]) -> "Cube":
        """The mirror image along each of `axes`: letters such as "xz", or numbers from 0 to 2."""
        return Cube(editing.reoriented(self.node, (0, 1, 2), flipped_axes(axes)))

    def rotated(self, turns: int = 1, axis: str | int = "y") -> "Cube":
        """The cube after quarter turns about its centre, by the right-hand rule."""
        return Cube(editing.reoriented(self.node, *quarter_turns(turns, axis)))

    def coarsened(self, depth: int) -> "Cube":
        """The cube with no detail below `depth`.

        Level by level, eight cells become one that is occupied if any was, in their commonest colour.
        """
        return Cube(editing.coarsened(self.node, as_depth(depth)))

    def __deepcopy__(self, memo: object) -> "Cube":
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cube) and self._node == other._node

    def __hash__(self) -> int:
        return hash(self._node)

    def __repr__(self) -> str:
        return (
            f"Cube.solid({self.node:#x})" if isinstance(self.node, int) else f"<Cube of height {self.height}>"
        )
