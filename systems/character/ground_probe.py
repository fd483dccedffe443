"""Casts rays for the ground under a character, and for obstacles ahead of it."""

import math
from typing import NamedTuple

from cubelet_core.physics.poses import Vec, add
from cubelet_core.physics.queries import Hit
from systems.character.body import CharacterShape
from systems.physics import Physics
from systems.physics.queries import Layers

# Where the rays that go down are, in radii: the middle, and a ring just inside the body's rim.
_GROUND_RAYS = [
    (0.0, 0.0),
    *((0.95 * math.sin(n * math.pi / 4), 0.95 * math.cos(n * math.pi / 4)) for n in range(8)),
]
_WALL_RAYS = (-0.6, 0.0, 0.6)  # radii to the side, of the rays that go ahead along the body's underside
_DOWN = (0.0, -1.0, 0.0)
_SINKING = 0.04  # of the ride height: how far a body that rests on the ground may be in it
_CLEARANCE = 0.1  # of the ride height: what the body's rim keeps above a slope
_NUDGE = 0.02  # of the radius: how far the body may run into a wall in a step, for the engine to take over


class GroundHit(NamedTuple):
    entity: int
    rise: float  # metres by which the feet must go up to stand on it
    normal: Vec


class Obstacle(NamedTuple):
    """A wall or steep ground: the level unit vector away from it, and the free metres towards it."""

    x: float
    z: float
    clearance: float


class GroundProbe:
    """For one character in one step."""

    def __init__(
        self,
        physics: Physics,
        entity: int,
        feet: Vec,
        shape: CharacterShape,
        slope_limit: float,
        layers: Layers,
    ) -> None:
        self._physics, self._entity, self._feet, self._shape, self._layers = (
            physics,
            entity,
            feet,
            shape,
            layers,
        )
        self._min_normal_y = max(math.cos(math.radians(slope_limit)) - 1e-3, 0.01)  # a normal's y

    def below(self, reach: float) -> tuple[GroundHit | None, list[Obstacle]]:
        """The highest ground to stand on, down to `reach` under the feet, and what is too steep."""
        (_, ride_height, height, radius), best, obstacles = self._shape, None, []
        top, headroom = (
            ride_height + 0.1 * (height - ride_height),
            ride_height * (1 - _CLEARANCE),
        )  # the top is inside the body
        starts = [(x * radius, top, z * radius) for x, z in _GROUND_RAYS]
        for (x, y, z), hit in self._cast(starts, _DOWN, top + reach):
            out_x, up, out_z = hit.normal
            if up < self._min_normal_y:
                if level := math.hypot(out_x, out_z):
                    obstacles.append(
                        Obstacle(out_x / level, out_z / level, max(headroom - y, 0.0) * up / level)
                    )
            elif y <= ride_height * (1 + _SINKING):
                # On a slope the middle is what stands, as far as the rim allows.
                rise = y - min(max(-(x * out_x + z * out_z) / up, 0.0), headroom)
                if best is None or rise > best.rise + 1e-6:
                    best = GroundHit(hit.tag, rise, hit.normal)
        return best, obstacles

    def ahead(self, travel: Vec) -> list[Obstacle]:
        """Without these, a fast body would sink into a ledge that is too high, and be lifted out onto it."""
        (_, ride_height, _, radius), way = self._shape, math.hypot(travel[0], travel[2])
        if way <= _NUDGE * radius:
            return []
        along_x, along_z = travel[0] / way, travel[2] / way
        starts = [
            (side * radius * along_z, ride_height * (1 + _SINKING), -side * radius * along_x)
            for side in _WALL_RAYS
        ]
        obstacles = []
        for (x, _, z), hit in self._cast(starts, (along_x, 0.0, along_z), 1.5 * (radius + way)):
            out_x, up, out_z = hit.normal
            fixed = self._physics.motion(hit.tag)[0] == math.inf  # anything else can be pushed
            if fixed and up < self._min_normal_y and (level := math.hypot(out_x, out_z)):
                clearance = max(-(x * out_x + z * out_z) / level - radius, 0.0) + _NUDGE * radius
                obstacles.append(Obstacle(out_x / level, out_z / level, clearance))
        return obstacles

    def _cast(self, starts: list[Vec], direction: Vec, length: float) -> list[tuple[Vec, Hit]]:
        """Each hit with its point. Starts and points are from the feet."""
        origins = [add(self._feet, start) for start in starts]
        hits = self._physics.probe(origins, [direction] * len(starts), length, self._layers, self._entity)
        return [
            (add(start, direction, hit.distance), hit) for start, hit in zip(starts, hits, strict=True) if hit
        ]
