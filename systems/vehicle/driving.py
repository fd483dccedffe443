"""Casts each vehicle's rays, and pushes its body for the step."""

import math
from typing import NamedTuple

import numpy as np

from components.physics import PhysicsSettings, RigidBody
from components.transform import Transform
from components.vehicle import Vehicle, Wheel
from cubelet_core.physics.engine import ALL_LAYERS
from cubelet_core.physics.poses import ZERO, Pose, Vec, add, cross, dot, scaled, turned
from cubelet_core.physics.queries import Hit
from ecs.changes import Hierarchy
from ecs.schedule import Batchable, Schedule
from ecs.table import mark_written, untracked
from ecs.world import World
from systems.diagnostics import warn_at
from systems.hud import Hud
from systems.input import Input
from systems.physics.bodies import AT_REST, BodyRecord
from systems.physics.frames import pose_of
from systems.physics.rays import cast_bundles
from systems.physics.simulation import Simulation
from systems.physics.support import Supports
from systems.vehicle import wheels
from systems.vehicle.driver import HELP, Controls, controls_of, drive_of
from systems.vehicle.solver import Chassis, Row, WheelContact, solve
from systems.vehicle.wheels import Mount

_MIN_FACING = 0.3  # the least cosine between the ground's normal and the vehicle's up; less is a wall
_LOCKED = 1e9  # a brake that is beyond any grip
_GRAVITY = 9.81  # m/s², to which brakes are tuned where there is none
_UPRIGHT = 0.75  # the cosine of the tilt from which it falls onto its wheels by itself
_RIGHTING_SPEED = 3.0  # rad/s
_AIR_DRAG = 0.5  # 1/s: how fast a wheel in the air stops turning
# A change to these alone needs no new list of vehicles and wheels.
_RUNNING_FIELDS = frozenset(("throttle", "steer", "brake", "handbrake", "velocity", "angular_velocity"))


class _Touch(NamedTuple):
    """Where a wheel's ray meets the ground."""

    tag: int
    point: Vec
    normal: Vec
    compression: float  # metres up from where the wheel rests
    velocity: Vec  # of the ground
    friction: float  # of the tyre on it


class DriveVehicles(Batchable):
    """All that lasts from step to step is in the components."""

    def __init__(self, world: World, schedule: Schedule) -> None:
        self._simulation = world.ensure_resource(Simulation, world, schedule)
        self._input, self._columns = world.ensure_resource(Input, world), world.columns(Transform)
        self._supports = Supports(self._simulation, self._columns)
        self._changed = world.track(Vehicle, Wheel, RigidBody, Transform, Hierarchy, among=(Vehicle, Wheel))
        self._vehicles: list[tuple[int, Vehicle, list[Mount]]] = []
        self._add_help(world)

    def __call__(self, world: World, dt: float) -> None:
        if not (self._vehicles or self._changed) or dt <= 0:
            return
        self._simulation.sync()
        if self._changed:
            self._changed.peek()
            if not all(fields <= _RUNNING_FIELDS for fields in self._changed.values()):
                self._list(world)
        gravity = world.resource(PhysicsSettings).gravity
        poses: dict[int, tuple[float, ...]] = {}  # by Transform row
        for entity, vehicle, mounts in self._vehicles:
            record = self._simulation.bodies.by_entity.get(entity)
            if mounts and record and record.desc.kind == "dynamic":
                shown = self._drive(vehicle, mounts, record, scaled(gravity, record.desc.gravity_scale), dt)
                poses.update(zip((mount.transform.row for mount in mounts), shown, strict=True))
        if poses:
            rows, table = np.array(list(poses)), np.array(list(poses.values()))
            mark_written(self._columns, rows)
            untracked(self._columns, "position")[rows] = table[:, :3]
            untracked(self._columns, "rotation")[rows] = table[:, 3:]
        self._changed.clear()

    def can_batch(self) -> bool:
        return not (self._changed or self._vehicles)

    def _list(self, world: World) -> None:
        found = list(world.query(Vehicle, RigidBody, Transform))
        self._vehicles = [(entity, vehicle, wheels.mounts_of(world, entity)) for entity, vehicle, *_ in found]
        wheels.warn_of_strays(world)
        for entity, _, body, _ in found:
            if body.body_type != "dynamic":
                warn_at(world, entity, f"its Vehicle cannot drive a {body.body_type} body")
        self._add_help(world)

    def _add_help(self, world: World) -> None:
        if self._changed and any(vehicle.control_mode == "auto" for _, vehicle in world.query(Vehicle)):
            hud = world.ensure_resource(Hud)
            hud.help.update({keys: meaning for keys, meaning in HELP.items() if keys not in hud.help})

    def _drive(
        self, vehicle: Vehicle, mounts: list[Mount], record: BodyRecord, gravity: Vec, dt: float
    ) -> list[tuple[float, ...]]:
        """Gives each wheel's pose."""
        bodies = self._simulation.bodies
        pose = pose_of(self._columns, bodies.rows[record.handle])
        xs, ys, zs = record.members[record.entity][:, :3].tolist()  # the entity's scale, as a matrix
        hubs = [(dot(xs, m.position), dot(ys, m.position), dot(zs, m.position)) for m in mounts]
        touches = self._touches(vehicle, mounts, hubs, record, pose, dt)
        grounded = [touch for touch in touches if touch]

        linear, angular = bodies.velocities(record)
        if vehicle.self_righting and 2 * len(grounded) <= len(mounts) and (spin := _righting(pose)):
            bodies.set_velocities(record, linear, angular := spin)
        ahead, weight = turned(pose.rotation, (0.0, 0.0, 1.0)), math.hypot(*gravity)
        carried = sum(dot(touch.velocity, ahead) for touch in grounded) / max(len(grounded), 1)
        vehicle.speed = dot(linear, ahead) - carried
        axle, wheelbase = wheels.steering_geometry(mounts, hubs)
        grip = max((touch.friction for touch in grounded), default=0.0) * weight
        controls = controls_of(vehicle, self._input.of(record.entity), wheelbase, grip)
        if off := controls.steer_angle - vehicle.steer_angle:
            most = vehicle.steer_speed * dt
            vehicle.steer_angle = (
                controls.steer_angle if abs(off) <= most else vehicle.steer_angle + math.copysign(most, off)
            )
        yaws = [
            wheels.wheel_yaw(hub, axle, wheelbase, vehicle.steer_angle) if mount.wheel.steers else 0.0
            for mount, hub in zip(mounts, hubs, strict=True)
        ]

        chassis = Chassis(record.desc, pose, linear, angular)
        force, torque = self._simulation.forces.get(record.entity, AT_REST)
        chassis.accelerate(add(gravity, force, 1 / chassis.mass), torque, dt)
        contacts = [
            touch and _contact(vehicle, controls, mounts, mount, touch, chassis, pose, yaw, weight, dt)
            for mount, touch, yaw in zip(mounts, touches, yaws, strict=True)
        ]
        if grounded:
            self._supports.push(record, *solve(chassis, [contact for contact in contacts if contact], dt))

        shown, metres_up = [], ys[1]
        for mount, touch, contact, yaw in zip(mounts, touches, contacts, yaws, strict=True):
            if touch and contact and bodies.by_member[touch.tag].desc.kind == "dynamic":
                reaction = ZERO
                for row in (contact.normal, contact.forward, contact.side):
                    reaction = add(reaction, row.wrench()[0], -1 / dt)
                self._supports.press(touch.tag, touch.point, reaction, dt)
            _roll(mount, contact, controls, dt)
            lift = min(touch.compression, vehicle.suspension_travel) if touch else -vehicle.suspension_travel
            shown.append(wheels.posed(mount, yaw, lift / metres_up if metres_up else 0.0))
        return shown

    def _touches(
        self,
        vehicle: Vehicle,
        mounts: list[Mount],
        hubs: list[Vec],
        record: BodyRecord,
        pose: Pose,
        dt: float,
    ) -> list[_Touch | None]:
        """Each ray runs from the hub at the top of its travel to the tyre at the bottom of it."""
        travel, down = vehicle.suspension_travel, turned(pose.rotation, (0.0, -1.0, 0.0))
        mask = 0 if record.desc.colliders else ALL_LAYERS
        for collider in record.desc.colliders:
            mask |= collider.mask
        origins = [add(pose.apply(hub), down, -travel) for hub in hubs]
        length = 2 * travel + max(mount.radius for mount in mounts)
        [hits] = cast_bundles(self._simulation.bodies, [(origins, down, length, mask, record.entity)])

        def touch(origin: Vec, hit: Hit, radius: float) -> _Touch | None:
            compression, point = travel + radius - hit.distance, add(origin, down, hit.distance)
            if compression < -travel or -dot(hit.normal, down) < _MIN_FACING:
                return None
            velocity, _ = self._supports.motion(hit.tag, point, dt)
            friction = math.sqrt(vehicle.friction * self._supports.friction(hit.tag))
            return _Touch(hit.tag, point, hit.normal, compression, velocity, friction)

        return [
            hit and touch(origin, hit, mount.radius)
            for origin, hit, mount in zip(origins, hits, mounts, strict=True)
        ]


def _contact(
    vehicle: Vehicle,
    controls: Controls,
    mounts: list[Mount],
    mount: Mount,
    touch: _Touch,
    chassis: Chassis,
    pose: Pose,
    yaw: float,
    gravity: float,
    dt: float,
) -> WheelContact:
    """Each spring carries an equal share of the mass, and is preloaded with that share's weight."""
    _, point, normal, compression, velocity, friction = touch
    share, rate = chassis.mass / len(mounts), math.tau * vehicle.suspension_frequency
    side = cross(normal, turned(pose.rotation, (math.sin(yaw), 0.0, math.cos(yaw))))
    side = scaled(side, 1 / math.hypot(*side))
    height = dot(add(chassis.center, point, -1), normal)
    drive = 0.0
    if mount.wheel.driven and controls.throttle:
        driven = sum(other.wheel.driven for other in mounts)
        drive = chassis.mass / driven * drive_of(vehicle, controls.throttle, dt)
    braking = max(controls.brake * vehicle.braking, 0 if controls.throttle else vehicle.rolling_resistance)
    return WheelContact(
        Row(chassis, point, normal, velocity),
        Row(chassis, point, cross(side, normal), velocity),
        Row(chassis, add(point, normal, height * (1 - vehicle.roll_influence)), side, velocity),
        spring=share * (gravity + rate * rate * compression),
        damping=share * rate * (2 * vehicle.suspension_damping + rate * dt),
        free_travel=vehicle.suspension_travel - compression,
        friction=friction,
        drive=drive,
        brake=_LOCKED if controls.handbrake and not mount.wheel.steers else braking / (gravity or _GRAVITY),
    )


def _righting(pose: Pose) -> Vec | None:
    """The angular velocity that turns an overturned vehicle's top upwards."""
    top = turned(pose.rotation, (0.0, 1.0, 0.0))
    if top[1] > _UPRIGHT:
        return None
    if top[1] > -_UPRIGHT:
        return scaled((-top[2], 0.0, top[0]), _RIGHTING_SPEED / math.hypot(top[0], top[2]))
    # On its roof, over the lower side is the shorter way; end over end is longer.
    left = turned(pose.rotation, (1.0, 0.0, 0.0))
    return turned(pose.rotation, (0.0, 0.0, -math.copysign(_RIGHTING_SPEED, left[1])))


def _roll(mount: Mount, contact: WheelContact | None, controls: Controls, dt: float) -> None:
    wheel = mount.wheel
    if (controls.handbrake and not wheel.steers) or (controls.brake and not contact):
        speed = 0.0
    elif contact:
        speed = contact.forward.speed() / mount.radius
    else:
        speed = wheel.roll_speed * math.exp(-_AIR_DRAG * dt)
    if speed or wheel.roll_speed:
        wheel.roll_speed = speed
        wheel.roll_angle = math.remainder(wheel.roll_angle + math.degrees(speed * dt), 360)
    loaded = contact is not None and contact.normal.impulse > 0
    if loaded != wheel.is_grounded:
        wheel.is_grounded = loaded
    if (skids := contact is not None and loaded and contact.skids) != wheel.is_skidding:
        wheel.is_skidding = skids
