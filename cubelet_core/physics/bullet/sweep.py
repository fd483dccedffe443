"""A swept test for any two pieces. PyBullet's own lets compounds through."""

import math

from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.pieces import Piece, Pieces
from cubelet_core.physics.poses import Pose, Vec, add, dot

_MOST_ADVANCES = 40
_MOST_REFINEMENTS = 4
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

    def approaches(share: float) -> list[tuple[float, float]]:
        """For each pair of convex shapes there: their gap in metres, and how far the travel closes it."""
        pieces.put(piece, Pose(add(end.position, travel, share - 1), end.rotation))
        points = bullet.getClosestPoints(
            piece.uid, other.uid, length * (1 - share), physicsClientId=pieces.client
        )
        return [(point[8], -dot(point[7], travel)) for point in points]

    share = clear = 0.0
    found = approaches(share)
    sunk = -min([0.0, *(gap for gap, _ in found)])  # the solver is dealing with that much
    for _ in range(_MOST_ADVANCES):
        # Neither shape of a pair crosses the plane between them sooner.
        gaps = [(gap + sunk, closing) for gap, closing in found if closing > 0]
        if hits := [(gap + skin) / closing for gap, closing in gaps if gap < -safe / 2]:
            touch = max(share + min(hits), clear + skin / length)
            for _ in range(_MOST_REFINEMENTS):  # against an edge, going straight back overshoots
                steps = [(gap + sunk + skin) / closing for gap, closing in approaches(touch) if closing > 0]
                if (step := min(steps, default=0)) * length < skin / 2:
                    break
                touch = min(touch + step, share)
            return touch
        advance = min(((gap + safe) / closing for gap, closing in gaps), default=math.inf)
        if advance >= 1 - share:
            return 1.0
        clear, share = share, share + advance
        found = approaches(share)
    return share
