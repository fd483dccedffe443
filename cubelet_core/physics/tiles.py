"""Floors that are made of several fixed colliders, whose seams an engine would take for edges."""

import math
from dataclasses import dataclass

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.physics.poses import Pose, Quat, Vec, add, dot, opposite, scaled, turned
from cubelet_core.physics.shapes import Box, Shape

_FLUSH = 0.002  # metres: tops that are closer in height are one floor
GAP = 0.01  # metres: the widest crack that counts as a seam
_DEPTH = 0.03  # metres under the top, within which a contact is with its edge
_UPRIGHT = 0.99999  # the cosine up to which a contact's normal is the floor's
_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))

Plane = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Tile:
    """The rectangular top of a box, in the world."""

    center: Vec
    normal: Vec
    sides: tuple[tuple[Vec, float], ...]  # two directions, each with its half extent
    radius: float
    depth: float

    @property
    def plane(self) -> Plane:
        """Rounded at odd places, so that no round height lies between two."""
        height = dot(self.center, self.normal) / _FLUSH
        return tuple(round(value + 0.137) for value in (*scaled(self.normal, 1000), height))

    def is_along(self, normal: Vec) -> bool:
        return dot(normal, self.normal) > _UPRIGHT

    def covers(self, point: Vec) -> bool:
        offset = add(point, self.center, -1)
        return all(abs(dot(offset, side)) <= half + GAP / 4 for side, half in self.sides)


def up_axis(world_from_local: Quat) -> tuple[int, int]:
    """The local axis that points most nearly up or down, and 1 or -1 for which."""
    up = turned(opposite(world_from_local), (0.0, 1.0, 0.0))
    axis = max(range(3), key=lambda axis: abs(up[axis]))
    return axis, 1 if up[axis] > 0 else -1


def tile_of(shape: Shape, world_from_collider: Pose) -> Tile | None:
    """The side of a box that faces most nearly up."""
    if not isinstance(shape, Box):
        return None
    (position, rotation), halves = world_from_collider, shape.half_extents
    axes, (up, sign) = [turned(rotation, axis) for axis in _AXES], up_axis(rotation)
    normal = scaled(axes[up], sign)
    sides = tuple((axes[axis], halves[axis]) for axis in range(3) if axis != up)
    radius = math.hypot(sides[0][1], sides[1][1])
    return Tile(add(position, normal, halves[up]), normal, sides, radius, 2 * halves[up])


class Floors:
    """Tiles by their planes."""

    def __init__(self) -> None:
        self._planes: dict[Plane, dict[Tile, None]] = {}
        self._balls: dict[Plane, Floats] = {}  # the centre and the radius of each of a plane's tiles
        self._neighbours: dict[Tile, list[Tile]] = {}

    def __copy__(self) -> "Floors":
        other = Floors()
        other._planes = {plane: dict(floor) for plane, floor in self._planes.items()}
        return other

    @property
    def has_seams(self) -> bool:
        return any(len(floor) > 1 for floor in self._planes.values())

    def add(self, tile: Tile) -> list[Tile]:
        """Returns the tiles that now share their plane with another, and did not before."""
        floor = self._planes.setdefault(tile.plane, {})
        floor[tile] = None
        self._forget(tile.plane)
        return [] if len(floor) == 1 else list(floor) if len(floor) == 2 else [tile]

    def remove(self, tile: Tile) -> None:
        del self._planes[tile.plane][tile]
        if not self._planes[tile.plane]:
            del self._planes[tile.plane]
        self._forget(tile.plane)

    def is_ghost(self, tile: Tile, point: Vec, normal: Vec) -> bool:
        """Whether a contact is with an edge that another tile hides. `normal` points out of the tile."""
        rise = dot(normal, tile.normal)
        if abs(rise) > _UPRIGHT or dot(add(point, tile.center, -1), tile.normal) < -_DEPTH:
            return False
        sideways = add(normal, tile.normal, -rise)
        # A mesh has two sides, so its normal may point either way across the seam.
        across = [add(point, sideways, gap / math.hypot(*sideways)) for gap in (GAP, -GAP)]
        return any(other.covers(place) for place in across for other in self.neighbours(tile))

    def neighbours(self, tile: Tile) -> list[Tile]:
        """At least those that it touches."""
        if tile not in self._neighbours:
            floor = list(self._planes[tile.plane])
            if tile.plane not in self._balls:
                self._balls[tile.plane] = np.array([(*each.center, each.radius) for each in floor])
            balls = self._balls[tile.plane]
            near = np.linalg.norm(balls[:, :3] - tile.center, axis=1) <= balls[:, 3] + tile.radius + GAP
            self._neighbours[tile] = [floor[index] for index in near.nonzero()[0] if floor[index] is not tile]
        return self._neighbours[tile]

    def _forget(self, plane: Plane) -> None:
        self._balls.pop(plane, None)
        self._neighbours.clear()
