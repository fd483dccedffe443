"""Where a joint stands and how fast it moves, from its two bodies."""

import math
from typing import NamedTuple

from components.physics import Joint
from components.transform import Transform
from cubelet_core.physics.joints import AXIS, joint_position
from cubelet_core.physics.poses import ZERO, Pose, Vec, add, cross, dot, scaled, turned
from ecs.world import World
from systems.physics.bodies import Bodies
from systems.physics.frames import pose_of
from systems.physics.joint_descriptions import TETHERS, Ends, Frames


class JointState(NamedTuple):
    """A hinge's degrees and rad/s, a slider's metres and m/s, or a spring's or a rope's length and its rate.

    A hinge that has limits or a motor counts whole turns. Any other is within ±180°.
    """

    position: float
    velocity: float


def measure(
    world: World, bodies: Bodies, joint: Joint, ends: Ends, frames: Frames, near: float
) -> JointState:
    """Of a hinge's angles, which differ by whole turns, it gives the one nearest to `near` radians."""
    frame, linear, angular = _motion_of(world, bodies, ends[0], frames[0])
    other_frame, other_linear, other_angular = _motion_of(world, bodies, ends[1], frames[1])
    position = joint_position(joint.joint_type, frame, other_frame, near)
    axis, apart = turned(other_frame.rotation, AXIS), add(frame.position, other_frame.position, -1)
    if joint.joint_type == "hinge":
        return JointState(math.degrees(position), dot(add(angular, other_angular, -1), axis))
    if joint.joint_type in TETHERS:
        axis = scaled(apart, 1 / position) if position else ZERO
    return JointState(position, dot(add(linear, add(other_linear, cross(other_angular, apart)), -1), axis))


def _motion_of(world: World, bodies: Bodies, end: int | None, body_from_joint: Pose) -> tuple[Pose, Vec, Vec]:
    """One of a joint's frames in the world, with its velocities."""
    if end is None:
        return body_from_joint, ZERO, ZERO
    pose = pose_of(world.columns(Transform), world.get(end, Transform).row)
    frame = pose @ body_from_joint
    if not (record := bodies.by_entity.get(end)):
        return frame, ZERO, ZERO
    linear, angular = bodies.velocities(record)
    arm = add(frame.position, pose.apply(record.desc.mass.frame.position), -1)
    return frame, add(linear, cross(angular, arm)), angular
