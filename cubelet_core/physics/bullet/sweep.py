"""A swept test for any two pieces. PyBullet's own lets compounds through."""

import math

from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.pieces import Piece, Pieces
from cubelet_core.physics.poses import Pose, Vec, add, dot

_MOST_ADVANCES = 40
_SKIN = 0.001  # metres of overlap, so that the next step finds the contact


def first_touch(pieces: Pieces, piece: Piece, others: list[Piece], travel: Vec, safe: float) -> float:
    """As `sweeps.FirstTouch`, against the pieces of one body."""
    others = [other for other in others if pieces.collide(piece, other)]
    if not others:
        return 1.0
    end = Pose(*bullet.getBasePositionAndOrientation(piece.uid, pieces.client))
    velocities = bullet.getBaseVelocity(piece.uid, pieces.client)
    share = min(_advance(pieces, piece, other, end, travel, safe) for other in others)
    pieces.put(piece, end, velocities)
    return share


def _advance(pieces: Pieces, piece: Piece, other: Piece, end: Pose, travel: Vec, safe: float) -> float:
    """Walk the piece on until it sinks `safe` metres in. Merely grazing an edge does not stop it."""
    length, skin = math.hypot(*travel), min(_SKIN, safe / 2)
    share = clear = sunk = 0.0
    for _ in range(_MOST_ADVANCES):
        left = 1 - share
        pieces.put(piece, Pose(add(end.position, travel, -left), end.rotation))
        points = bullet.getClosestPoints(piece.uid, other.uid, length * left, physicsClientId=pieces.client)
        if not share:
            sunk = -min([0.0, *(point[8] for point in points)])  # the solver is dealing with that much
        # There is a point for each pair of convex shapes, and neither crosses the plane between them sooner.
        gaps = [(point[8] + sunk, closing) for point in points if (closing := -dot(point[7], travel)) > 0]
        if hits := [(gap + skin) / closing for gap, closing in gaps if gap < -safe / 2]:
            return max(share + min(hits), clear + skin / length)
        advance = min(((gap + safe) / closing for gap, closing in gaps), default=math.inf)
        if advance >= left:
            return 1.0
        clear, share = share, share + advance
    return share
