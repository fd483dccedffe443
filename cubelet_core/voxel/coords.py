"""Cells and their addresses. Coordinates count from the low corner, from 0 to 2^depth - 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import index

from cubelet_core import limits
from cubelet_core.arrays import Array
from cubelet_core.errors import InvalidValueError

Cell = tuple[int, int, int]
CellLike = Sequence[int] | Array

# Where each child lies in its parent: its index is x + 2y + 4z.
OCTANTS: tuple[Cell, ...] = tuple((i & 1, i >> 1 & 1, i >> 2) for i in range(8))


def as_cell(value: CellLike, name: str = "a cell") -> Cell:
    try:
        x, y, z = value
        return index(x), index(y), index(z)
    except (TypeError, ValueError):
        raise InvalidValueError(f"{name} must be three whole numbers, not {value!r}") from None


def as_integer(value: int, name: str) -> int:
    try:
        return index(value)
    except TypeError:
        raise InvalidValueError(f"{name} must be a whole number, not {value!r}") from None


def as_depth(depth: int) -> int:
    if as_integer(depth, "a depth") < 0:
        raise InvalidValueError(f"a depth cannot be negative, as {depth} is")
    limits.VOXEL_DEPTH.check(depth, "voxel grid")
    return int(depth)


def depth_for(size: CellLike) -> int:
    """The least depth whose grid holds `size` cells."""
    return as_depth((max(*as_cell(size, "a size"), 1) - 1).bit_length())


def moved(cell: Cell, by: Cell, times: int = 1) -> Cell:
    return cell[0] + by[0] * times, cell[1] + by[1] * times, cell[2] + by[2] * times


@dataclass(frozen=True, slots=True, init=False)
class CubeCoord:
    """The node at `position` in the grid of 2^`depth` nodes a side. Depth 0 is the root."""

    position: Cell
    depth: int

    def __init__(self, position: CellLike, depth: int) -> None:
        cell, depth = as_cell(position), as_depth(depth)
        if min(cell) < 0 or max(cell) >> depth:
            raise InvalidValueError(
                f"cell {cell} is outside 0 to {(1 << depth) - 1}, the grid of depth {depth}"
            )
        object.__setattr__(self, "position", cell)
        object.__setattr__(self, "depth", depth)

    def child(self, octant: int) -> "CubeCoord":
        """The child with this index, x + 2y + 4z."""
        return CubeCoord(moved(OCTANTS[octant], self.position, 2), self.depth + 1)

    def parent(self) -> "CubeCoord":
        """The node one level up that holds this one."""
        return CubeCoord([along >> 1 for along in self.position], self.depth - 1)
