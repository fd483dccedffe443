"""Reads a joint off its entities: which bodies it ties, where it sits in each, and whether it is sound."""

import numpy as np

from components.physics import Joint
from components.transform import Transform
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.rotations import look_matrix, quat_from_matrix
from cubelet_core.physics.poses import ORIGIN, Pose, Vec
from ecs.world import World
from systems.physics import checks, motors
from systems.physics.descriptions import owner_of
from systems.physics.frames import pose_of

Frames = tuple[Pose, Pose]  # of a joint in each of its bodies
Ends = tuple[int, int | None]  # the entities of its two bodies; None is the world

TETHERS = ("spring", "rope")


def find_ends(world: World, entity: int, joint: Joint) -> Ends | None:
    """None if the connected entity is gone, or if the joint or a body has no Transform to place it by."""
    connected = joint.connected_body
    if not world.has(entity, Transform) or not (connected is None or world.alive(connected)):
        return None
    owner, other = owner_of(world, entity), None
    if owner is None:
        raise InvalidValueError("a Joint needs a RigidBody on its entity or above it")
    if connected is not None:
        if (other := owner_of(world, connected)) is None:
            raise InvalidValueError(
                f"its Joint is connected to {world.describe(connected)}, which has no body"
            )
        if other == owner:
            raise InvalidValueError("its Joint connects a body to itself")
    placed = world.has(owner, Transform) and (other is None or world.has(other, Transform))
    return (owner, other) if placed else None


def find_frames(world: World, entity: int, joint: Joint, ends: Ends) -> Frames:
    matrix = world.get(entity, Transform).world_from_local
    anchor = checks.vector(matrix[:3] @ (*joint.anchor, 1), "its joint's anchor", checks.MAX_DISTANCE)
    axis = checks.vector(
        matrix[:3, :3] @ joint.axis / np.abs(joint.axis).max(), "its axis", checks.MAX_DISTANCE
    )
    along_x = np.roll(look_matrix(axis), 1, axis=1)
    world_from_joint = Pose(anchor, tuple(quat_from_matrix(along_x).tolist()))
    columns = world.columns(Transform)
    poses = [ORIGIN if e is None else pose_of(columns, world.get(e, Transform).row) for e in ends]
    far_end = Pose(_connected_anchor(world, joint)) if joint.joint_type in TETHERS else world_from_joint
    return poses[0].inverse() @ world_from_joint, poses[1].inverse() @ far_end


def _connected_anchor(world: World, joint: Joint) -> Vec:
    """In the world."""
    connected = None if joint.connected_body is None else world.try_get(joint.connected_body, Transform)
    point = connected.matrix[:3] @ (*joint.connected_anchor, 1) if connected else joint.connected_anchor
    return checks.vector(point, "its joint's connected anchor", checks.MAX_DISTANCE)


def is_driven(joint: Joint) -> bool:
    return joint.limits is not None or motors.has_motor(joint)


def check_joint(joint: Joint) -> None:
    if is_driven(joint) and joint.joint_type not in ("hinge", "slider"):
        raise InvalidValueError(
            f"only a hinge or a slider has limits or a motor, and this joint is {joint.joint_type}"
        )
    if joint.limits and joint.limits[0] > joint.limits[1]:
        raise InvalidValueError(f"Joint.limits must have the least position first, not {joint.limits}")
    if not any(joint.axis):
        raise InvalidValueError("Joint.axis cannot be zero")
    checks.vector(joint.anchor, "Joint.anchor", checks.SIZES[1])
    checks.within(joint.motor_speed or 0, "Joint.motor_speed", (-checks.MAX_SPEED, checks.MAX_SPEED))
    for name, value in (("motor_target", joint.motor_target), *(("limits", x) for x in joint.limits or ())):
        checks.within(value or 0, f"Joint.{name}", (-checks.MAX_DISTANCE, checks.MAX_DISTANCE))
    checks.within(joint.length or 0, "Joint.length", (0, checks.SIZES[1]))
    for name in ("stiffness", "damping"):
        checks.within(getattr(joint, name), f"Joint.{name}", (0, checks.MASSES[1]))
