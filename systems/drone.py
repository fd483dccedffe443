"""Flies drones, and shows the first one's status."""

import math
from dataclasses import dataclass, field

from components.drone import Drone
from components.physics import PhysicsSettings, RigidBody
from components.transform import Transform
from cubelet_core.physics.poses import Quat, Vec, add, cross, scaled, turned
from ecs.clock import Clock
from ecs.schedule import Batchable, Schedule
from ecs.world import World
from systems.hud import Hud
from systems.input import Input
from systems.physics import Physics
from systems.physics.frames import pose_of
from systems.steering import along_heading, pitch_wanted, yaw_of

_LEVELLING = 7.0  # rad/s of turning, for each radian that it is off its lean
_SPIN_UP = 18.0  # 1/s: how fast its turning becomes what is wanted
_LOOK_SPEED = 60.0  # degrees a second
HELP = {
    "W A S D": "fly",
    "Space or R, F or X": "climb, sink",
    "Q E or left, right": "turn",
    "up, down": "look",
}


@dataclass
class Thrusts:
    """A resource: the force in newtons with which each drone steered in the last step, hovering aside."""

    newtons: dict[int, float] = field(default_factory=dict)


class Drones(Batchable):
    def __init__(self, world: World, schedule: Schedule) -> None:
        self._input, self._hud = world.ensure_resource(Input, world), world.ensure_resource(Hud)
        self._physics, self._thrusts = (
            world.ensure_resource(Physics, world, schedule),
            world.ensure_resource(Thrusts),
        )
        self._columns = world.columns(Transform)
        self._changed = world.track(Drone, RigidBody, Transform, among=(Drone,))
        self._drones: list[tuple[int, Drone, RigidBody, Transform]] = []
        self._world = world

    def fly(self, world: World, dt: float) -> None:
        for entity, drone, body, transform in self._found(world):
            flies = drone.enabled and body.enabled and body.body_type == "dynamic"
            self._thrusts.newtons[entity] = (
                self._fly(world, entity, drone, body, transform, dt) if flies else 0.0
            )

    def can_batch(self) -> bool:
        return not (self._changed or self._drones)

    def status(self) -> str:
        if not (drones := self._found(self._world)):
            return ""
        entity, _, _, transform = drones[0]
        x, y, z = self._columns.world_from_local[transform.row, :3, 3].tolist()
        thrust, time = self._thrusts.newtons.get(entity, 0.0), self._world.resource(Clock).time
        return f"X={x:z.2f}m Y={y:z.2f}m Z={z:z.2f}m | Thrust={thrust:.1f}N | t={time:.1f}s"

    def _found(self, world: World) -> list[tuple[int, Drone, RigidBody, Transform]]:
        if self._changed:
            self._changed.peek()
            had, self._drones = self._drones, list(world.query(Drone, RigidBody, Transform))
            for entity in self._thrusts.newtons.keys() - {entity for entity, *_ in self._drones}:
                del self._thrusts.newtons[entity]
            if self._drones and not had:
                self._hud.help.update(HELP)
            self._changed.clear()
        return self._drones

    def _fly(
        self, world: World, entity: int, drone: Drone, body: RigidBody, transform: Transform, dt: float
    ) -> float:
        """Returns the thrust."""
        move, turn = self._inputs(entity, drone, dt)
        mass, velocity, spin = self._physics.motion(entity)
        if world.parent(entity) is not None:
            self._physics.sync()  # the parent may have been turned
        rotation = pose_of(self._columns, transform.row).rotation
        push = along_heading(yaw_of(rotation), *move)

        # The speed closes on what is asked for by the same share in every step.
        closing = -math.expm1(-drone.acceleration / drone.max_speed * dt) / dt
        thrust = scaled(add(scaled(push, drone.max_speed), velocity, -1), closing * mass)
        force = add(thrust, world.resource(PhysicsSettings).gravity, -mass * body.gravity_scale)

        wanted = _levelling(rotation, push, drone.lean, min(_LEVELLING, 0.5 / dt))
        wanted = add(wanted, (0.0, -math.radians(turn * drone.turn_speed), 0.0))
        spin = add(spin, add(wanted, spin, -1), -math.expm1(-_SPIN_UP * dt))
        self._physics.steer(entity, velocity, spin, force)
        return drone.acceleration * mass * math.hypot(*push)

    def _inputs(self, entity: int, drone: Drone, dt: float) -> tuple[Vec, float]:
        if drone.control_mode == "manual":
            return drone.move, drone.turn
        actions = self._input.of(entity)
        if not actions.now.actions:
            return (0.0, 0.0, 0.0), 0.0
        if (pitch := pitch_wanted(actions, drone.look_pitch, _LOOK_SPEED * dt)) != drone.look_pitch:
            drone.look_pitch = pitch
        axis = actions.axis
        move = axis("left", "right"), axis("down", "up"), axis("backward", "forward")
        return move, axis("turn_left", "turn_right")


def _levelling(rotation: Quat, push: Vec, lean: float, rate: float) -> Vec:
    """The angular velocity that tips a drone's top towards where it pushes."""
    slant, top = math.tan(math.radians(lean)), turned(rotation, (0.0, 1.0, 0.0))
    axis = cross(top, (push[0] * slant, 1.0, push[2] * slant))
    if top[1] >= 0:
        return scaled(axis, rate)
    length = math.hypot(*axis)  # on its back, where any way over will do
    return scaled(axis, rate / length) if length > 1e-6 else turned(rotation, (0.0, 0.0, rate))


def install(world: World, schedule: Schedule) -> None:
    drones = world.ensure_resource(Drones, world, schedule)
    schedule.add(drones.fly, "control")
    world.resource(Hud).default_status = drones.status
