"""Joints. For these bodies PyBullet has only a sound point joint, so the others are made of several."""

import itertools
import math
from typing import NamedTuple

from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.pieces import Piece, Pieces
from cubelet_core.physics.engine import Link
from cubelet_core.physics.poses import ZERO, Vec, scaled

_POINTS: dict[str, list[Vec]] = {
    "ball": [ZERO],
    "hinge": [(1, 0, 0), (-1, 0, 0)],
    "fixed": [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)],
}
_MASS_PER_POINT = 50  # kg: a point gives at most 500 N·s in a step, so heavier bodies get it several times
_LEAST_POINTS = 8  # each copy is solved in its turn, which a small body on a long arm needs
_MOST_COPIES = 200


class _Joint(NamedTuple):
    constraints: list[int]
    muted: list[tuple[int, int]]


class Joints:
    def __init__(self, pieces: Pieces) -> None:
        self._pieces = pieces
        self._joints: dict[int, _Joint] = {}

    def add(
        self, number: int, link: Link, ends: tuple[list[Piece], list[Piece]], mass: float, size: float
    ) -> None:
        """`mass` and `size` are those of the heavier end; they set how strong and how wide the joint is."""
        first, second = ends[0][0], ends[1][0]
        first_from_joint = first.body_from_piece.inverse() @ link.body_from_joint
        second_from_joint = second.body_from_piece.inverse() @ link.other_from_joint
        constraints = []
        copies = max(_LEAST_POINTS // len(_POINTS[link.kind]), math.ceil(mass / _MASS_PER_POINT))
        for point in _POINTS[link.kind] * min(copies, _MOST_COPIES):
            anchors = [frame.apply(scaled(point, size)) for frame in (first_from_joint, second_from_joint)]
            constraints.append(
                self._pieces.call(
                    "createConstraint",
                    first.uid,
                    -1,
                    second.uid,
                    -1,
                    bullet.JOINT_POINT2POINT,
                    ZERO,
                    *anchors,
                )
            )
        muted = [] if link.collide else [(a.uid, b.uid) for a, b in itertools.product(*ends) if a.meets(b)]
        for a, b in muted:
            self._pieces.keep_apart(a, b, 1)
        self._joints[number] = _Joint(constraints, muted)

    def remove(self, number: int) -> None:
        constraints, muted = self._joints.pop(number)
        for constraint in constraints:
            self._pieces.call("removeConstraint", constraint)
        for a, b in muted:
            self._pieces.keep_apart(a, b, -1)
