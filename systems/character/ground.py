"""Feels for the ground under a character, and for what is in its way."""

import math
from typing import NamedTuple

from cubelet_core.physics.poses import Vec
from systems.character.body import Build
from systems.physics import Physics

# Where the rays that go down are, in radii: the middle, and a ring just inside the body's rim.
_LEGS = [
    (0.0, 0.0),
    *((0.95 * math.sin(n * math.pi / 4), 0.95 * math.cos(n * math.pi / 4)) for n in range(8)),
]
_FEELERS = (-0.6, 0.0, 0.6)  # radii to the side, of the rays that go ahead along the body's underside
_DOWN = (0.0, -1.0, 0.0)
_SINKING = 0.04  # of the legs' length: how far a body that rests on the ground may be in it
_CLEARANCE = 0.1  # of the legs' length: what the body's rim keeps above a slope
_NUDGE = 0.02  # of the radius: how far the body may run into a wall in a step, for the engine to take over


class Footing(NamedTuple):
    entity: int
    rise: float  # metres by which the feet must go up to stand on it
    normal: Vec


class Barrier(NamedTuple):
    """A wall or steep ground: the level unit vector away from it, and the free metres towards it."""

    x: float
    z: float
    room: float


def feel(
    physics: Physics,
    entity: int,
    feet: Vec,
    travel: Vec,
    build: Build,
    slope_limit: float,
    reach: float,
    layers: tuple[int, ...] | None,
) -> tuple[Footing | None, list[Barrier]]:
    """The highest ground to stand on, down to `reach` below the feet, and what bars this step's `travel`."""
    (x, y, z), radius, legs = feet, build.radius, build.legs
    top = legs + 0.1 * (build.height - legs)  # inside the body
    origins = [(x + across * radius, y + top, z + along * radius) for across, along in _LEGS]
    directions, length = [_DOWN] * len(_LEGS), top + reach
    # Without these, a fast body would sink into a ledge that is a little too high, and be lifted out onto it.
    if (way := math.hypot(travel[0], travel[2])) > _NUDGE * radius:
        ahead_x, ahead_z, underside = travel[0] / way, travel[2] / way, y + legs * (1 + _SINKING)
        origins += [
            (x + side * radius * ahead_z, underside, z - side * radius * ahead_x) for side in _FEELERS
        ]
        directions += [(ahead_x, 0.0, ahead_z)] * len(_FEELERS)
        length = max(length, 2 * (radius + way))
    hits = physics.raycast_batch(origins, directions, length, layers=layers, ignore=entity)

    level_enough, headroom = max(math.cos(math.radians(slope_limit)) - 1e-3, 0.01), legs * (1 - _CLEARANCE)
    best, barriers = None, []
    rows = zip(hits.entities.tolist(), hits.points.tolist(), hits.normals.tolist(), strict=True)
    for index, (found, (at_x, at_y, at_z), (out_x, up, out_z)) in enumerate(rows):
        if found < 0 or (height := at_y - y) < -reach:
            continue
        inwards = (x - at_x) * out_x + (z - at_z) * out_z
        if up >= level_enough:
            # On a slope the middle is what stands, as far as the rim allows.
            rise = height - min(max(inwards / up, 0.0), headroom)
            if (
                index < len(_LEGS)
                and height <= legs * (1 + _SINKING)
                and (not best or rise > best.rise + 1e-6)
            ):
                best = Footing(found, rise, (out_x, up, out_z))
        elif level := math.hypot(out_x, out_z):
            if index < len(_LEGS):
                barriers.append(
                    Barrier(out_x / level, out_z / level, max(headroom - height, 0.0) * up / level)
                )
            elif physics.motion(found)[0] == math.inf:  # anything else can be pushed
                room = max(inwards / level - radius, 0.0) + _NUDGE * radius
                barriers.append(Barrier(out_x / level, out_z / level, room))
    return best, barriers
