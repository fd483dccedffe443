"""Keeps sliding bodies from sinking into the ground.

Unless both shapes are boxes, PyBullet finds one point of contact in a step, and forgets it once it has slid
by 2 cm. A flat side then rocks on single corners, and would sink by a sixth of its width.
"""

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.world import DYNAMIC_LAYERS, BulletWorld, NativeBody
from cubelet_core.physics.poses import Vec, dot, scaled
from cubelet_core.physics.shapes import Triangles

_SLOWEST = 0.002  # metres in a step; a slower body keeps its points of contact
_STEEPEST = 0.5  # the sine of the slope of its path
_LEVEL = 0.15  # the same, for a path along a level floor
_TUMBLING = 0.9996  # the cosine of half of its turn in a step, which is 3°
_SLOP = 0.002  # metres that it may stay sunk, so that it keeps its contact
_GROUND = 0.7  # the least upward part of a contact's normal
_STEADY = 4  # points of contact, on which a body does not rock


def sliding(travels: Floats, turns: Floats, up: Vec) -> list[int]:
    """The indices of those that may be sliding, from a step's travels and the cosines of half its turns."""
    squares = (travels * travels).sum(axis=1)
    found = (squares > _SLOWEST**2).nonzero()[0]
    if len(found):
        is_level = (travels[found] @ up) ** 2 < _STEEPEST**2 * squares[found]
        found = found[is_level & (turns[found] > _TUMBLING)]
    return list(found.tolist())


def skimming(travels: Floats) -> list[int]:
    """The indices of those that may be crossing a level floor, from a step's travels."""
    across = np.hypot(travels[:, 0], travels[:, 2])
    return list(((across > _SLOWEST) & (np.abs(travels[:, 1]) < _LEVEL * across)).nonzero()[0].tolist())


def lift(world: BulletWorld, native: NativeBody, up: Vec) -> Vec | None:
    """What would take a body out of the ground that it was in when the last step began."""
    points = bullet.getContactPoints(native.uid, physicsClientId=world.client)
    others, depth, normal = [point[2] for point in points], _SLOP, None
    for _, _, uid, _, _, _, _, outwards, gap, *_ in points:
        if -gap > depth and dot(outwards, up) > _GROUND and others.count(uid) < _STEADY:
            other = world.by_uid[uid]
            # Each triangle of a mesh gives a point of its own.
            if not (other.group & DYNAMIC_LAYERS or isinstance(other.colliders[0].shape, Triangles)):
                depth, normal = -gap, outwards
    return normal and scaled(normal, depth - _SLOP)
