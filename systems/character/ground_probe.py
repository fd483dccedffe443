"""The rays that find the ground under a character and the obstacles ahead of it, and what their hits mean.

This runs for every character in every step, so it works in plain floats and casts no ray that it can spare.
"""

import math

from cubelet_core.physics.poses import Vec
from cubelet_core.physics.queries import Hit, RayBundle
from systems.character.body import CharacterShape
from systems.physics.bodies import Bodies

_RIM = 0.95  # radii: rays that go down from the rim start just inside the body
_RING = [(_RIM * math.sin(n * math.pi / 4), _RIM * math.cos(n * math.pi / 4)) for n in range(8)]
_SIDE = 0.6  # radii to each side, of the outer rays that go ahead along the body's underside
_LOOK_AHEAD = 1.5  # the length of those and of the sideways ones, in radii and steps of travel
_DOWN = (0.0, -1.0, 0.0)
_SINKING = 0.04  # of the ride height: how far a body that rests on the ground may be in it
_CLEARANCE = 0.1  # of the ride height: what the body's rim keeps above a slope
_EVEN = 0.01  # of the ride height: ground that differs by less is one surface
_NUDGE = 0.02  # of the radius: how far the body may run into a wall, for the engine to take over
_STILL = 1e-3  # m/s

Obstacle = tuple[float, float, float]
"""A wall or steep ground: x and z of the level unit vector away from it, and the free metres towards it."""


class GroundProbe:
    """For one character in one step. Each `cast_` method gives rays, and a `take_` method reads the hits."""

    __slots__ = (
        "_entity",
        "_mask",
        "_min_normal_y",
        "_reach",
        "_shape",
        "_top",
        "_travel",
        "feet",
        "ground",
        "obstacles",
        "rise",
    )

    def __init__(
        self, entity: int, feet: Vec, shape: CharacterShape, slope_limit: float, mask: int, reach: float
    ) -> None:
        """It looks for ground down to `reach` metres under the feet."""
        self._entity, self.feet, self._shape, self._mask, self._reach = entity, feet, shape, mask, reach
        lowest = math.cos(math.radians(slope_limit)) - 1e-3
        self._min_normal_y = lowest if lowest > 0.01 else 0.01
        self._top = 0.9 * shape[1] + 0.1 * shape[2]  # above the feet, and inside the body
        self.ground: Hit | None = None
        """The highest ground to stand on."""
        self.rise = 0.0
        """Metres by which the feet must go up to stand on it."""
        self.obstacles: list[Obstacle] = []

    def cast_middle(self, *ways: tuple[float, float]) -> RayBundle:
        """Down from the middle, and from the rim towards each of some level velocities that is not zero."""
        x, y, z = self.feet
        y += self._top
        origins = [(x, y, z)]
        for way_x, way_z in ways:
            if (speed := math.hypot(way_x, way_z)) > _STILL:
                out = _RIM * self._shape[3] / speed
                origins.append((x + way_x * out, y, z + way_z * out))
        return origins, _DOWN, self._top + self._reach, self._mask, self._entity

    def take_middle(self, origins: list[Vec], hits: list[Hit | None]) -> bool:
        """Whether that settles it: the middle stands on the ground, and nothing rises before it."""
        if (middle := hits[0]) and middle[2][1] == 1 and hits.count(middle) == len(hits):  # a level floor
            rise, even = self._top - middle[1], _EVEN * self._shape[1]
            if -even < rise < even:
                self.ground, self.rise = middle, rise
                return True
        self.take_ground(origins, hits)
        if (ground := self.ground) is None or ground is not hits[0] or self.obstacles:
            return False
        (_, ride_height, _, radius), (out_x, up, out_z) = self._shape, ground[2]
        rim_is_clear = radius * math.hypot(out_x, out_z) <= ride_height * (1 - _CLEARANCE) * up
        return rim_is_clear and self.rise > -_EVEN * ride_height

    def cast_ring(self) -> RayBundle:
        """Down from all round the rim, for edges, steps and rough ground."""
        (x, y, z), radius = self.feet, self._shape[3]
        y += self._top
        origins = [(x + across * radius, y, z + along * radius) for across, along in _RING]
        return origins, _DOWN, self._top + self._reach, self._mask, self._entity

    def take_ground(self, origins: list[Vec], hits: list[Hit | None]) -> None:
        (feet_x, _, feet_z), ride_height = self.feet, self._shape[1]
        headroom = ride_height * (1 - _CLEARANCE)
        for index, hit in enumerate(hits):
            if hit is None:
                continue
            _, distance, (out_x, up, out_z) = hit
            y = self._top - distance
            if up < self._min_normal_y:
                if level := math.hypot(out_x, out_z):
                    self.obstacles.append((out_x / level, out_z / level, max(headroom - y, 0.0) * up / level))
            elif y <= ride_height * (1 + _SINKING):
                # On a slope the middle is what stands, as far as the rim allows.
                x, _, z = origins[index]
                if (uphill := ((feet_x - x) * out_x + (feet_z - z) * out_z) / up) > 0:
                    y -= uphill if uphill < headroom else headroom
                if self.ground is None or y > self.rise + 0.1 * _EVEN * ride_height:
                    self.ground, self.rise = hit, y

    def box_ahead(self, travel_x: float, travel_z: float) -> tuple[Vec, Vec] | None:
        """A box that holds the rays of `cast_ahead`, or None if it travels too little to need them."""
        (_, ride_height, _, radius), way = self._shape, math.hypot(travel_x, travel_z)
        if way <= _NUDGE * radius:
            return None
        self._travel = travel_x, travel_z
        (x, y, z), reach = self.feet, _LOOK_AHEAD * (radius + way) + _SIDE * radius
        y += ride_height * (1 + _SINKING)
        return (x - reach, y, z - reach), (x + reach, y, z + reach)

    def cast_ahead(self) -> list[RayBundle]:
        """Ahead, and to each side for a wall that it grazes.

        Without these, a fast body would sink into a ledge that is too high, and be lifted out onto it.
        """
        (_, ride_height, _, radius), (travel_x, travel_z) = self._shape, self._travel
        way = math.hypot(travel_x, travel_z)
        (x, y, z), along_x, along_z = self.feet, travel_x / way, travel_z / way
        y += ride_height * (1 + _SINKING)
        side_x, side_z = _SIDE * radius * along_z, -_SIDE * radius * along_x
        middle, length = (x, y, z), _LOOK_AHEAD * (radius + way)
        front = [(x - side_x, y, z - side_z), middle, (x + side_x, y, z + side_z)]
        return [
            (front, (along_x, 0.0, along_z), length, self._mask, self._entity),
            ([middle], (along_z, 0.0, -along_x), length, self._mask, self._entity),
            ([middle], (-along_z, 0.0, along_x), length, self._mask, self._entity),
        ]

    def take_ahead(self, rays: RayBundle, hits: list[Hit | None], bodies: Bodies) -> None:
        (feet_x, _, feet_z), (along_x, _, along_z), radius = self.feet, rays[1], self._shape[3]
        for (x, _, z), hit in zip(rays[0], hits, strict=True):
            if hit is None or bodies.by_member[hit.tag].desc.kind == "dynamic":  # that can be pushed
                continue
            _, distance, (out_x, up, out_z) = hit
            if up < self._min_normal_y and (level := math.hypot(out_x, out_z)):
                x, z = x - feet_x + along_x * distance, z - feet_z + along_z * distance
                clearance = max(-(x * out_x + z * out_z) / level - radius * (1 - _NUDGE), 0.0)
                self.obstacles.append((out_x / level, out_z / level, clearance))
