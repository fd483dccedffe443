"""Our joints as Rapier's impulse joints."""

import rapier3d as rapier

from cubelet_core.physics.joints import JointDesc
from cubelet_core.physics.rapier.joint_table import MOTOR_DAMPING, JointTable, Stops

_LOCKED_AXES = {
    "fixed": rapier.JointAxesMask.LOCKED_FIXED_AXES,
    "hinge": rapier.JointAxesMask.LOCKED_REVOLUTE_AXES,
    "slider": rapier.JointAxesMask.LOCKED_PRISMATIC_AXES,
    "ball": rapier.JointAxesMask.LOCKED_SPHERICAL_AXES,
}


class Joints(JointTable[rapier.PhysicsWorld, rapier.ImpulseJointHandle]):
    def add(self, desc: JointDesc, body: rapier.RigidBodyHandle, other: rapier.RigidBodyHandle) -> int:
        return self._enter(self._world.impulse_joints.insert(other, body, _joint(desc)), desc)

    def _remove(self, native: rapier.ImpulseJointHandle) -> None:
        self._world.impulse_joints.remove(native)

    def _set_motor(
        self,
        native: rapier.ImpulseJointHandle,
        desc: JointDesc,
        speed: float,
        max_force: float,
        stops: Stops | None,
    ) -> None:
        joint, axis = self._world.impulse_joints[native], _free_axis(desc)
        data = joint.data
        data.set_motor_velocity(axis, speed, MOTOR_DAMPING)
        data.set_motor_max_force(axis, max_force)
        if stops:
            data.local_frame1 = rapier.Isometry3(*stops.other_from_joint)
            data.set_limits(axis, *stops.limits)
        joint.data = data

    def _set_solver_work(
        self, native: rapier.ImpulseJointHandle, body: int, substeps: int, iterations: int
    ) -> None:
        joint = self._world.impulse_joints[native]
        end = self._world.rigid_bodies[joint.body1 if joint.body1.index == body else joint.body2]
        if end.is_dynamic:
            end.additional_solver_iterations, end.additional_pgs_iterations = substeps, iterations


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
