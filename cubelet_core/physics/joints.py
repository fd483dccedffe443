"""Joints as the engines take them, and how far one has moved."""

import math
from dataclasses import dataclass
from typing import Literal

from cubelet_core.physics.poses import Pose, add, dot, opposite, product, turned

JointKind = Literal["fixed", "hinge", "slider", "ball", "spring", "rope"]
AXIS = (1.0, 0.0, 0.0)  # of a hinge or a slider, in the joint's frame


@dataclass(frozen=True)
class JointDesc:
    """A joint between two frames. Its position is that of `body` from `other`, in radians or metres.

    A hinge turns about the frames' X axis, and a slider moves along it. A spring or a rope joins their
    origins.
    """

    kind: JointKind
    body: int
    body_from_joint: Pose
    other: int
    other_from_joint: Pose
    collide: bool = False
    limits: tuple[float, float] | None = None
    is_driven: bool = False  # it has limits or a motor, so `Engine.drive_joint` will be called for it
    length: float = 0.0  # a spring's at rest, or a rope's greatest
    stiffness: float = 0.0  # N/m
    damping: float = 0.0  # N·s/m


def joint_position(kind: JointKind, frame: Pose, other_frame: Pose, near: float = 0.0) -> float:
    """From its two frames in the world. A hinge's angle is the one that is closest to `near`."""
    if kind == "hinge":
        x, _, _, w = product(opposite(other_frame.rotation), frame.rotation)
        return near + math.remainder(2 * math.atan2(x, w) - near, math.tau)
    if kind == "slider":
        return dot(add(frame.position, other_frame.position, -1), turned(other_frame.rotation, AXIS))
    return math.dist(frame.position, other_frame.position)
