"""Finds the impulses of a vehicle's springs and tyres for one step, by sequential impulses.

They are solved against the velocity that the step will end with. So stiff springs stay stable, and a
braked vehicle does not creep down a slope.
"""

import math
from dataclasses import dataclass

from cubelet_core.physics.engine import RigidBodyDesc
from cubelet_core.physics.poses import ZERO, Pose, Vec, add, cross, dot, scaled

_MAX_ITERATIONS = 20
# The solver stops once a round changes the chassis's speed by less than this, in m/s, plus a share of it.
_TOLERANCE, _RELATIVE_TOLERANCE = 1e-5, 1e-3
_STOP_RECOVERY = 0.2  # the share of its excess by which a wheel beyond its travel is eased out in a step
_MAX_RECOVERY_SPEED = 1.0  # m/s, or driving onto a high kerb would throw the vehicle


class Chassis:
    """A body's velocities as impulses change them. Everything is in the world's axes."""

    def __init__(self, body: RigidBodyDesc, pose: Pose, linear: Vec, angular: Vec) -> None:
        self.mass, self.center = body.mass.total, pose.apply(body.mass.frame.position)
        self.velocities = (*linear, *angular)
        axes = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
        self.inverse_inertia = [ZERO if body.lock_rotation else body.mass.spin_from(a, pose) for a in axes]

    def accelerate(self, acceleration: Vec, torque: Vec, dt: float) -> None:
        first, second, third = (dot(row, torque) for row in self.inverse_inertia)
        linear, angular = self.velocities[:3], self.velocities[3:]
        self.velocities = (*add(linear, acceleration, dt), *add(angular, (first, second, third), dt))


class Row:
    """One direction in which the ground pushes at one point, and the impulse along it so far."""

    __slots__ = ("_chassis", "_ground_speed", "_jacobian", "_response", "impulse", "mass")

    def __init__(self, chassis: Chassis, point: Vec, direction: Vec, ground_velocity: Vec) -> None:
        moment = cross(add(point, chassis.center, -1), direction)
        first, second, third = chassis.inverse_inertia
        spin = dot(first, moment), dot(second, moment), dot(third, moment)
        self._chassis, self._ground_speed = chassis, dot(ground_velocity, direction)
        self._jacobian, self._response = (*direction, *moment), (*scaled(direction, 1 / chassis.mass), *spin)
        self.mass = 1 / (1 / chassis.mass + dot(moment, spin))  # the effective one, in kg
        self.impulse = 0.0  # N·s

    def speed(self) -> float:
        """Of the point over the ground, in m/s."""
        (a, b, c, d, e, f), (x, y, z, i, j, k) = self._jacobian, self._chassis.velocities
        return a * x + b * y + c * z + d * i + e * j + f * k - self._ground_speed

    def set(self, impulse: float) -> float:
        """Gives the size of the change."""
        more, self.impulse = impulse - self.impulse, impulse
        (a, b, c, d, e, f), (x, y, z, i, j, k) = self._response, self._chassis.velocities
        self._chassis.velocities = (
            x + a * more,
            y + b * more,
            z + c * more,
            i + d * more,
            j + e * more,
            k + f * more,
        )
        return abs(more)

    def wrench(self) -> tuple[Vec, Vec]:
        """The impulse, and its moment about the centre of mass."""
        return scaled(self._jacobian[:3], self.impulse), scaled(self._jacobian[3:], self.impulse)


@dataclass(slots=True)
class WheelContact:
    normal: Row
    forward: Row
    side: Row
    spring: float  # newtons, as it is compressed now
    damping: float  # N·s/m, with the spring's stiffening over the step
    free_travel: float  # metres before the bump stop
    friction: float
    drive: float  # newtons
    brake: float  # the most force, as a share of the load, so that a light wheel does not lock first
    skids: bool = False


def solve(chassis: Chassis, contacts: list[WheelContact], dt: float) -> tuple[Vec, Vec]:
    """The force and the torque for the step. The chassis must have had the step's other forces."""
    for contact in contacts:  # starting near the answer keeps the first wheel from taking more than its share
        contact.normal.set(max(contact.spring, 0.0) * dt)
    enough = chassis.mass * (_TOLERANCE + _RELATIVE_TOLERANCE * abs(contacts[0].forward.speed()))
    for _ in range(_MAX_ITERATIONS):
        change = sum([_suspend(contact, dt) for contact in contacts])
        change += sum([_grip(contact, dt) for contact in contacts])
        if change < enough:
            break
    force = torque = ZERO
    for contact in contacts:
        for row in (contact.normal, contact.forward, contact.side):
            impulse, moment = row.wrench()
            force, torque = add(force, impulse, 1 / dt), add(torque, moment, 1 / dt)
    return force, torque


def _suspend(contact: WheelContact, dt: float) -> float:
    row, travel = contact.normal, contact.free_travel
    unloaded = row.speed() - row.impulse / row.mass  # how fast it would extend without this wheel
    sprung = (contact.spring - contact.damping * unloaded) * dt / (1 + contact.damping * dt / row.mass)
    least = -travel / dt if travel > 0 else min(-travel * _STOP_RECOVERY / dt, _MAX_RECOVERY_SPEED)
    return row.set(max(sprung, (least - unloaded) * row.mass, 0.0))


def _grip(contact: WheelContact, dt: float) -> float:
    """Both directions share one circle of friction, so a locked wheel holds no course."""
    forward, side = contact.forward, contact.side
    mass = min(forward.mass, side.mass)  # the same for both, so that a skid is opposed along its own line
    along, across = forward.impulse - forward.speed() * mass, side.impulse - side.speed() * mass
    drive, brake = contact.drive * dt, contact.brake * contact.normal.impulse
    along = min(max(along, drive - brake), drive + brake)
    asked, grip = math.hypot(along, across), contact.friction * contact.normal.impulse
    contact.skids = asked > grip
    share = grip / asked if contact.skids else 1.0
    return forward.set(along * share) + side.set(across * share)
