"""The first occupied cell along a ray. Empty nodes are crossed in one step, however large.

A ray hits a cell that it passes through, and not one that it only leaves or touches at an edge or a corner.
The exception is a seam: cells that meet only along edges still make a wall, and no ray slips between them.
A ray that runs along a face is in the cell on the face's high side, as a point is.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cubelet_core.errors import InvalidValueError
from cubelet_core.voxel.coords import Cell, as_cell
from cubelet_core.voxel.nodes import BRICK_DEPTH, Brick, Node, node_at, split

# A point of a face seldom stays exactly on it on its way from the world into cells. So what is within
# `_ON_PLANE` cells of a plane, plus the rounding error of its coordinates, is on it.
_ON_PLANE = 1e-9
_ROUNDING = 1e-14


class CellHit(NamedTuple):
    """Where a ray met an occupied cell, all in cells."""

    cell: Cell
    normal: Cell  # of the face that was met; (0, 0, 0) if the ray began inside the cell
    distance: float  # in cells
    value: int


def cast_ray(
    node: Node, depth: int, origin: tuple[float, ...], direction: tuple[float, ...], reach: float
) -> CellHit | None:
    length, side = math.hypot(*direction), 1 << depth
    if not length:
        raise InvalidValueError("a ray needs a direction, and (0, 0, 0) is none")
    if not reach >= 0:
        raise InvalidValueError(f"a ray cannot reach {reach}")
    heading = [part / length if abs(part / length) > _ROUNDING else 0.0 for part in direction]
    tolerance = _ON_PLANE + _ROUNDING * max(map(abs, origin))
    start = [_snapped(at, tolerance) for at in origin]
    moving = [axis for axis in range(3) if heading[axis]]

    def crossing(axis: int, plane: int) -> float:
        return (plane - start[axis]) / heading[axis]

    def point_within(low: Sequence[int], span: int, distance: float) -> list[float]:
        """Rounding must not carry the point out of the cube that it is known to touch."""
        return [
            min(max(_snapped(at + part * distance, tolerance), first), first + span)
            for at, part, first in zip(start, heading, low, strict=True)
        ]

    def uniform_around(cell: Cell) -> tuple[int, int]:
        return _uniform_around(node, depth, cell) if min(cell) >= 0 and max(cell) < side else (0, 0)

    if any(not 0 <= start[axis] < side for axis in range(3) if axis not in moving):
        return None
    distance, axis = max((crossing(axis, 0 if heading[axis] > 0 else side), axis) for axis in moving)
    if min(crossing(axis, side if heading[axis] > 0 else 0) for axis in moving) <= max(distance, 0):
        return None
    if distance > 0:
        point = point_within((0, 0, 0), side, distance)
        point[axis] = 0 if heading[axis] > 0 else side
    else:
        point, distance = start, 0.0
    behind, cell = _cells_around(point, heading)
    while distance <= reach and min(cell) >= 0 and max(cell) < side:
        if not distance:
            behind = _open_neighbour(behind, cell, uniform_around)
        elif sum(old != new for old, new in zip(behind, cell, strict=True)) > 1:
            behind, cell = _across_edge(behind, cell, uniform_around)
        value, level = _uniform_around(node, depth, cell)
        if value:
            normal = as_cell([old - new for old, new in zip(behind, cell, strict=True)])
            return CellHit(cell, normal, distance, value)
        low, span = [at >> level << level for at in cell], 1 << level
        leaving, axis = min((crossing(axis, low[axis] + span * (heading[axis] > 0)), axis) for axis in moving)
        distance = max(distance, leaving)
        point = point_within(low, span, distance)
        point[axis] = low[axis] + span * (heading[axis] > 0)
        for along in moving:  # never backwards, or two cells could hand the ray to each other for ever
            if (point[along] - cell[along] - (heading[along] < 0)) * heading[along] <= 0:
                point[along] = cell[along] + 0.5
        behind, cell = _cells_around(point, heading)
    return None


def _snapped(at: float, tolerance: float) -> float:
    off = math.remainder(at, 1.0)
    return at - off if abs(off) <= tolerance else at


def _cells_around(point: list[float], heading: list[float]) -> tuple[Cell, Cell]:
    """The cells that a ray is in just before and just after a point."""
    before, after = [math.floor(at) for at in point], [math.floor(at) for at in point]
    for axis, part in enumerate(heading):
        if part and point[axis] == after[axis]:
            (before if part > 0 else after)[axis] -= 1
    return (before[0], before[1], before[2]), (after[0], after[1], after[2])


def _open_neighbour(behind: Cell, cell: Cell, look_up: Callable[[Cell], tuple[int, int]]) -> Cell:
    """For a ray that starts on faces of `cell`, an empty cell beside one of them, or else `cell` itself."""
    neighbours = (_stepped(cell, behind, axis) for axis in range(3) if behind[axis] != cell[axis])
    return next((neighbour for neighbour in neighbours if not look_up(neighbour)[0]), cell)


def _across_edge(behind: Cell, ahead: Cell, look_up: Callable[[Cell], tuple[int, int]]) -> tuple[Cell, Cell]:
    """For a ray through an edge or a corner, an empty cell and the one that it enters from there by a face.

    That is `ahead` if empty cells lead round to it, and otherwise a cell that is in the way.
    """
    blocked = []
    for *axes, _ in itertools.permutations(axis for axis in range(3) if behind[axis] != ahead[axis]):
        empty = behind
        for axis in axes:
            if look_up(cell := _stepped(empty, ahead, axis))[0]:
                blocked.append((empty, cell))
                break
            empty = cell
        else:
            return empty, ahead
    return blocked[0]


def _stepped(cell: Cell, towards: Cell, axis: int) -> Cell:
    return as_cell([*cell[:axis], towards[axis], *cell[axis + 1 :]])


def _uniform_around(node: Node, depth: int, cell: Cell) -> tuple[int, int]:
    """A cell's value, and the levels of a uniform node that holds it."""
    x, y, z = cell
    while not isinstance(node, int):
        if isinstance(node, Brick) and depth <= BRICK_DEPTH:
            last, finest = (1 << depth) - 1, depth - node.height
            node, depth = node_at(node, depth, (x & last, y & last, z & last)), finest
        else:
            depth -= 1
            node = split(node)[(x >> depth & 1) | (y >> depth & 1) << 1 | (z >> depth & 1) << 2]
    return node, depth
