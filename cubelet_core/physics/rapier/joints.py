"""Our joints as Rapier's impulse joints."""

import math
from collections import Counter

import rapier3d as rapier

from cubelet_core.physics.joints import JointDesc
from cubelet_core.physics.poses import ZERO, Pose

_LOCKED_AXES = {
    "fixed": rapier.JointAxesMask.LOCKED_FIXED_AXES,
    "hinge": rapier.JointAxesMask.LOCKED_REVOLUTE_AXES,
    "slider": rapier.JointAxesMask.LOCKED_PRISMATIC_AXES,
    "ball": rapier.JointAxesMask.LOCKED_SPHERICAL_AXES,
}
_RIGID = 1e9  # 1/s: a motor's damping, at which only its greatest force makes it give way
_SAME = 1e-3  # in radians or metres, and those per second
_WIDEST = 0.98 * math.pi  # Rapier's angles wrap at half a turn, so limits must lie within that
# More solver work for the islands that have a motor or a limit, without which a chain of them sags.
_MORE_SUBSTEPS, _MORE_ITERATIONS = 12, 15


class Joints:
    def __init__(self, world: rapier.PhysicsWorld) -> None:
        self._world = world
        self._joints: dict[int, tuple[rapier.ImpulseJointHandle, JointDesc]] = {}
        self._commands: dict[int, tuple[float, float, float]] = {}  # the last that each motor was given
        self._count = 0
        self._driven: Counter[int] = Counter()  # how many driven joints each body has

    def copy_for(self, world: rapier.PhysicsWorld | None) -> "Joints":
        """The same joints in a copy of their world; in none while they are saved."""
        other = Joints(world)  # type: ignore[arg-type]
        other._joints, other._commands, other._count = dict(self._joints), dict(self._commands), self._count
        other._driven.update(self._driven)
        return other

    def add(self, desc: JointDesc, body: rapier.RigidBodyHandle, other: rapier.RigidBodyHandle) -> int:
        handle = self._count = self._count + 1
        self._joints[handle] = self._world.impulse_joints.insert(other, body, _joint(desc)), desc
        self._count_driven(handle, 1)
        return handle

    def remove(self, handle: int) -> None:
        self._count_driven(handle, -1)
        self._commands.pop(handle, None)
        self._world.impulse_joints.remove(self._joints.pop(handle)[0])

    def drive(self, handle: int, position: float, speed: float, max_force: float) -> None:
        last = self._commands.get(handle)
        if last and last[2] == max_force and math.dist(last[:2], (position, speed)) < _SAME:
            return  # any change to a joint wakes its bodies
        self._commands[handle] = position, speed, max_force
        native, desc = self._joints[handle]
        joint, axis = self._world.impulse_joints[native], _free_axis(desc)
        data = joint.data
        data.set_motor_velocity(axis, speed, _RIGID)
        data.set_motor_max_force(axis, max_force)
        if desc.kind == "hinge" and desc.limits and max(map(abs, desc.limits)) > _WIDEST / 2:
            # Measure from where it is now, so that the wrap is always half a turn away.
            turn = Pose(ZERO, (math.sin(position / 2), 0.0, 0.0, math.cos(position / 2)))
            data.local_frame1 = rapier.Isometry3(*desc.other_from_joint @ turn)
            data.set_limits(axis, *(min(max(limit - position, -_WIDEST), _WIDEST) for limit in desc.limits))
        joint.data = data

    def _count_driven(self, handle: int, change: int) -> None:
        native, desc = self._joints[handle]
        if desc.is_driven:
            joint = self._world.impulse_joints[native]
            for end in (joint.body1, joint.body2):
                self._driven[end.index] += change
                body, is_driven = self._world.rigid_bodies[end], self._driven[end.index] > 0
                if body.is_dynamic:
                    body.additional_solver_iterations = _MORE_SUBSTEPS * is_driven
                    body.additional_pgs_iterations = _MORE_ITERATIONS * is_driven


def _free_axis(desc: JointDesc) -> rapier.JointAxis:
    return rapier.JointAxis.ANG_X if desc.kind == "hinge" else rapier.JointAxis.LIN_X


def _joint(desc: JointDesc) -> rapier.GenericJoint:
    joint = rapier.GenericJoint(_LOCKED_AXES.get(desc.kind, rapier.JointAxesMask.empty()))
    joint.local_frame1 = rapier.Isometry3(*desc.other_from_joint)
    joint.local_frame2 = rapier.Isometry3(*desc.body_from_joint)
    joint.contacts_enabled = desc.collide
    axis = _free_axis(desc)
    if desc.kind in ("spring", "rope"):
        joint.coupled_axes = rapier.JointAxesMask.LIN_AXES  # so that the X axis stands for the distance
    if desc.kind == "spring":
        joint.set_motor_position(axis, desc.length, desc.stiffness, desc.damping)
        joint.set_motor_model(axis, rapier.MotorModel.FORCE_BASED)
    elif desc.kind == "rope":
        joint.set_limits(axis, 0, desc.length)
    elif desc.limits:
        joint.set_limits(axis, *desc.limits)
    return joint
