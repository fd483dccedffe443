"""The first occupied cell along a ray. Empty nodes are crossed in one step, however large."""

import math
from typing import NamedTuple

from cubelet_core.errors import InvalidValueError
from cubelet_core.voxel.coords import Cell, as_cell
from cubelet_core.voxel.nodes import BRICK_DEPTH, Brick, Node, node_at, split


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
    heading = [part / length for part in direction]

    def crossing(axis: int, plane: int) -> float:
        return (plane - origin[axis]) / heading[axis]

    def cell_within(low: list[int], side: int, distance: float) -> list[int]:
        """Rounding must not carry the point out of the cube that it is known to touch."""
        point = (start + part * distance for start, part in zip(origin, heading, strict=True))
        return [
            min(max(math.floor(at), first), first + side - 1) for at, first in zip(point, low, strict=True)
        ]

    moving = [axis for axis in range(3) if heading[axis]]
    if any(not 0 <= origin[axis] < side for axis in range(3) if axis not in moving):
        return None
    distance, axis = max((crossing(axis, 0 if heading[axis] > 0 else side), axis) for axis in moving)
    leaving = min(crossing(axis, side if heading[axis] > 0 else 0) for axis in moving)
    inside = all(0 <= at < side for at in origin)
    distance = max(distance, 0.0)
    if not inside and leaving <= distance:
        return None
    cell = cell_within([0, 0, 0], side, distance)
    while distance <= reach and 0 <= cell[axis] < side:
        value, level = _uniform_around(node, depth, as_cell(cell))
        if value:
            normal = [0 if inside or along != axis else -1 if heading[axis] > 0 else 1 for along in range(3)]
            return CellHit(as_cell(cell), as_cell(normal), distance, value)
        low, span, inside = [at >> level << level for at in cell], 1 << level, False
        leaving, axis = min((crossing(axis, low[axis] + span * (heading[axis] > 0)), axis) for axis in moving)
        distance = max(distance, leaving)
        reached = cell_within(low, span, distance)
        # Never backwards, or two cells could hand the ray to each other for ever.
        cell = [
            (max if part >= 0 else min)(old, new)
            for old, new, part in zip(cell, reached, heading, strict=True)
        ]
        cell[axis] = low[axis] + span if heading[axis] > 0 else low[axis] - 1
    return None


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
