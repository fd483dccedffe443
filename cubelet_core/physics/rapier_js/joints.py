"""Our joints as Rapier's impulse joints."""

from cubelet_core.physics.joints import JointDesc
from cubelet_core.physics.rapier.joint_table import MOTOR_DAMPING, JointTable, Stops
from cubelet_core.physics.rapier_js.bridge import Remote


class Joints(JointTable[Remote, int]):
    def add(self, desc: JointDesc) -> int:
        spring = desc.length, desc.stiffness, desc.damping
        frames = (number for part in (*desc.other_from_joint, *desc.body_from_joint) for number in part)
        native = self._world.add(desc.kind, desc.other, desc.body, desc.collide, *spring, *frames)
        if desc.limits and desc.kind not in ("spring", "rope"):
            self._world.setLimits(native, desc.kind, *desc.limits)
        return self._enter(native, desc)

    def _remove(self, native: int) -> None:
        self._world.remove(native)

    def _set_motor(
        self, native: int, desc: JointDesc, speed: float, max_force: float, stops: Stops | None
    ) -> None:
        self._world.setMotor(native, desc.kind, speed, MOTOR_DAMPING, max_force)
        if stops:
            position, rotation = stops.other_from_joint
            self._world.setFirstFrame(native, *position, *rotation)
            self._world.setLimits(native, desc.kind, *stops.limits)

    def _set_solver_work(self, native: int, body: int, substeps: int, iterations: int) -> None:
        self._world.setSolverWork(body, substeps, iterations)
