"""Joints. For these bodies PyBullet has only a sound point joint, so the others are made of several."""

import itertools
import math
from typing import NamedTuple

from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.world import BulletWorld, NativeBody
from cubelet_core.physics.engine import JointDesc
from cubelet_core.physics.poses import ZERO, Vec, scaled

_POINTS: dict[str, list[Vec]] = {
    "ball": [ZERO],
    "hinge": [(1, 0, 0), (-1, 0, 0)],
    "fixed": [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)],
}
_MASS_PER_POINT = 50  # kg: a point gives at most 500 N·s in a step, so heavier bodies get it several times
_MIN_POINTS = 8  # each copy is solved in its turn, which a small body on a long arm needs
_MAX_COPIES = 200


class _Joint(NamedTuple):
    constraints: list[int]
    disabled_pairs: list[tuple[int, int]]


class Joints:
    def __init__(self, world: BulletWorld) -> None:
        self._world = world
        self._joints: dict[int, _Joint] = {}

    def add(
        self,
        handle: int,
        desc: JointDesc,
        ends: tuple[list[NativeBody], list[NativeBody]],
        mass: float,
        size: float,
    ) -> None:
        """`mass` and `size` are those of the heavier end; they set how strong and how wide the joint is."""
        first, second = ends[0][0], ends[1][0]
        first_from_joint = first.body_from_native.inverse() @ desc.body_from_joint
        second_from_joint = second.body_from_native.inverse() @ desc.other_from_joint
        constraints = []
        copies = max(_MIN_POINTS // len(_POINTS[desc.kind]), math.ceil(mass / _MASS_PER_POINT))
        for point in _POINTS[desc.kind] * min(copies, _MAX_COPIES):
            anchors = [frame.apply(scaled(point, size)) for frame in (first_from_joint, second_from_joint)]
            constraints.append(
                self._world.call(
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
        disabled_pairs = (
            [] if desc.collide else [(a.uid, b.uid) for a, b in itertools.product(*ends) if a.meets(b)]
        )
        for a, b in disabled_pairs:
            self._world.disable_contacts(a, b, 1)
        self._joints[handle] = _Joint(constraints, disabled_pairs)

    def remove(self, handle: int) -> None:
        constraints, disabled_pairs = self._joints.pop(handle)
        for constraint in constraints:
            self._world.call("removeConstraint", constraint)
        for a, b in disabled_pairs:
            self._world.disable_contacts(a, b, -1)
