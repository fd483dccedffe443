"""Stops fast bodies at what they would have passed through. PyBullet's own test misses compounds.

After a step, a body that went far for its thickness is walked along its path again. If it meets
something, it is left there, just touching and at full speed, and the next step makes the collision.
"""

import math

from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.pieces import Piece
from cubelet_core.physics.poses import Pose, Vec, add, dot

_MOST_ADVANCES = 12
_SKIN = 0.002  # metres of overlap, so that the next step finds the contact


def first_touch(client: int, piece: Piece, end: Pose, travel: Vec, other: Piece, safe: float) -> float:
    """The share of its `travel`, relative to `other`, that a piece makes before they touch; at most 1.

    An overlap of up to `safe` metres at the `end` is left to the solver. The piece is left displaced.
    """
    length, skin, share = math.hypot(*travel), min(_SKIN, safe / 2), 0.0
    for _ in range(_MOST_ADVANCES):
        left = 1 - share
        bullet.resetBasePositionAndOrientation(
            piece.uid, add(end.position, travel, -left), end.rotation, client
        )
        advance, gap = math.inf, 0.0
        # There is a point for each pair of convex shapes, and neither crosses the plane between them sooner.
        for point in bullet.getClosestPoints(piece.uid, other.uid, length * left, physicsClientId=client):
            closing, distance = -dot(point[7], travel), max(point[8], 0.0)
            if closing * left > distance + safe and (distance + skin) / closing < advance:
                advance, gap = (distance + skin) / closing, distance
        if advance == math.inf:
            return 1.0
        if gap == 0:
            return share or advance
        share += advance
    return share
