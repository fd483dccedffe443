"""A shape cast by conservative advancement. PyBullet's own lets compounds through."""

import math

from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.world import BulletWorld, NativeBody
from cubelet_core.physics.poses import Pose, Vec, add, dot

_MAX_ADVANCES = 40
_MAX_REFINEMENTS = 4
_SKIN = 0.001  # metres of overlap, so that the next step finds the contact


def time_of_impact(
    world: BulletWorld, native: NativeBody, others: list[NativeBody], travel: Vec, max_penetration: float
) -> float:
    """As `ccd.TimeOfImpact`, against the native bodies of one body."""
    others = [other for other in others if world.collide(native, other)]
    if not others:
        return 1.0
    end = Pose(*bullet.getBasePositionAndOrientation(native.uid, world.client))
    velocities = bullet.getBaseVelocity(native.uid, world.client)
    fraction = min(_advance(world, native, other, end, travel, max_penetration) for other in others)
    world.put(native, end, velocities)
    return fraction


def _advance(
    world: BulletWorld, native: NativeBody, other: NativeBody, end: Pose, travel: Vec, max_penetration: float
) -> float:
    """Advance the body until it is `max_penetration` metres deep, so that grazing an edge is no hit."""
    length, skin = math.hypot(*travel), min(_SKIN, max_penetration / 2)

    def approaches(fraction: float) -> list[tuple[float, float]]:
        """For each pair of convex shapes there: their gap in metres, and how far the travel closes it."""
        world.put(native, Pose(add(end.position, travel, fraction - 1), end.rotation))
        points = bullet.getClosestPoints(
            native.uid, other.uid, length * (1 - fraction), physicsClientId=world.client
        )
        return [(point[8], -dot(point[7], travel)) for point in points]

    fraction = clear = 0.0
    found = approaches(fraction)
    sunk = -min([0.0, *(gap for gap, _ in found)])  # the solver is dealing with that much
    for _ in range(_MAX_ADVANCES):
        # Neither shape of a pair crosses the plane between them sooner.
        gaps = [(gap + sunk, closing) for gap, closing in found if closing > 0]
        if hits := [(gap + skin) / closing for gap, closing in gaps if gap < -max_penetration / 2]:
            contact = max(fraction + min(hits), clear + skin / length)
            for _ in range(_MAX_REFINEMENTS):  # against an edge, going straight back overshoots
                steps = [(gap + sunk + skin) / closing for gap, closing in approaches(contact) if closing > 0]
                if (step := min(steps, default=0)) * length < skin / 2:
                    break
                contact = min(contact + step, fraction)
            return contact
        advance = min(((gap + max_penetration) / closing for gap, closing in gaps), default=math.inf)
        if advance >= 1 - fraction:
            return 1.0
        clear, fraction = fraction, fraction + advance
        found = approaches(fraction)
    return fraction
