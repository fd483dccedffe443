"""What a character or a wheel stands on: how it moves under them, and how it gives under their weight."""

import math

from cubelet_core.physics.poses import ZERO, Pose, Vec, add, advanced, cross, dot, scaled
from ecs.table import Columns
from systems.physics.bodies import AT_REST, BodyRecord
from systems.physics.frames import pose_of
from systems.physics.simulation import Simulation

_MAX_KICK = 1.0  # m/s


class Supports:
    """The simulation must be in sync. A collider is named by its tag, and points are in the world."""

    def __init__(self, simulation: Simulation, transforms: Columns) -> None:
        self._simulation, self._bodies, self._transforms = simulation, simulation.bodies, transforms

    def motion(self, tag: int, point: Vec, dt: float) -> tuple[Vec, float]:
        """The mean velocity of a point of it over the next step, and how fast it turns about +Y.

        The velocity is along the chord of the point's arc. Whatever follows the tangent spirals outwards.
        """
        record = self._bodies.by_member[tag]
        if record.desc.kind == "fixed":
            return ZERO, 0.0
        linear, angular = self._bodies.velocities(record)
        if angular == ZERO:
            return linear, 0.0
        arm = add(point, self._center(record), -1)
        moved = advanced(Pose(), ZERO, angular, dt).apply(arm)
        return add(linear, add(moved, arm, -1), 1 / dt), angular[1]

    def friction(self, tag: int) -> float:
        if placed := self._bodies.grounds.by_tag.get(tag):
            return placed.collider.friction
        return next(one.friction for one in self._bodies.by_member[tag].desc.colliders if one.tag == tag)

    def press(self, tag: int, point: Vec, force: Vec, dt: float) -> None:
        """Push a dynamic body during the next step.

        A ray has no inertia, so a far lighter body would be shot away. It gets only so much of the force
        as changes the point's speed by `_MAX_KICK`.
        """
        record = self._bodies.by_member[tag]
        if record.desc.kind != "dynamic" or not (newtons := math.hypot(*force)):
            return
        mass, torque = record.desc.mass, cross(add(point, self._center(record), -1), force)
        acceleration = newtons / mass.total
        if not record.desc.lock_rotation:
            acceleration += dot(torque, mass.spin_from(torque, self._pose(record))) / newtons
        share = min(_MAX_KICK / (acceleration * dt), 1.0)
        self.push(record, scaled(force, share), scaled(torque, share))

    def push(self, record: BodyRecord, force: Vec, torque: Vec) -> None:
        """Act on a dynamic body's centre of mass during the next step."""
        old_force, old_torque = self._simulation.forces.get(record.entity, AT_REST)
        self._simulation.forces[record.entity] = add(old_force, force), add(old_torque, torque)

    def _center(self, record: BodyRecord) -> Vec:
        pose = self._pose(record)
        return pose.apply(record.desc.mass.frame.position) if record.desc.kind == "dynamic" else pose.position

    def _pose(self, record: BodyRecord) -> Pose:
        return pose_of(self._transforms, self._bodies.rows[record.handle])
