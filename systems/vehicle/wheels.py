"""Sets wheels up, steers them, and poses their Transforms."""

import math
from typing import NamedTuple

import numpy as np

from components.geometry import Pivot
from components.physics import Collider, RigidBody
from components.transform import Transform
from components.vehicle import Vehicle, Wheel
from cubelet_core.geometry.rotations import IDENTITY, normalized, quat_from_euler
from cubelet_core.physics.poses import ZERO, Quat, Vec, product
from ecs.world import World
from systems.diagnostics import warn_at

_DEFAULT_RADIUS = 0.35  # metres


class Mount(NamedTuple):
    """A wheel that is set up."""

    wheel: Wheel
    transform: Transform
    position: Vec  # at rest, in the vehicle's space
    rotation: Quat
    radius: float


def mounts_of(world: World, vehicle: int) -> list[Mount]:
    """Its wheels, oldest first, with the fields that were not given filled in. The world must be settled."""
    mounts = []
    for entity in sorted(world.children(vehicle)):
        wheel, transform = world.try_get(entity, Wheel), world.try_get(entity, Transform)
        if not (wheel and transform):
            continue
        if world.has(entity, Collider) or world.has(entity, RigidBody):
            warn_at(world, entity, "a wheel is a ray, so its own Collider or RigidBody only gets in its way")
        if wheel.radius is None:
            wheel.radius = _measured(world, entity, vehicle)
        if wheel.rest_position is None:
            wheel.rest_position = tuple(transform.position.tolist())
        if wheel.rest_rotation is None:
            wheel.rest_rotation = tuple(transform.rotation.tolist())
        rest = wheel.rest_rotation
        rotation = normalized(quat_from_euler(rest) if len(rest) == 3 else rest).tolist()
        unit = tuple(rotation) if any(rotation) else IDENTITY
        mounts.append(Mount(wheel, transform, wheel.rest_position or ZERO, unit, wheel.radius))
    scale = np.linalg.norm(world.get(vehicle, Transform).matrix[:3, :3], axis=0)
    if not mounts:
        warn_at(world, vehicle, "its Vehicle has no wheels; give it children that have a Wheel")
    elif np.ptp(scale) > 1e-3 * scale.max():
        warn_at(world, vehicle, "its uneven scale distorts its wheels as they roll; scale a child instead")
    return mounts


def warn_of_strays(world: World) -> None:
    for entity, _ in world.query(Wheel):
        if (parent := world.parent(entity)) is None or not world.has(parent, Vehicle):
            warn_at(world, entity, "its Wheel does nothing, since its parent has no Vehicle")


def _measured(world: World, entity: int, vehicle: int) -> float:
    """From the hub down to the lowest point of the meshes' boxes."""
    hub = world.get(entity, Transform).world_position
    up = normalized(world.get(vehicle, Transform).matrix[:3, 1])
    family, depth = [entity], 0.0
    for member in family:
        family += world.children(member)
        if (pivot := world.try_get(member, Pivot)) and pivot.bounds:
            matrix = world.get(member, Transform).matrix
            corners = pivot.bounds.corners() @ matrix[:3, :3].T + matrix[:3, 3]
            depth = max(depth, float(((hub - corners) @ up).max()))
    return min(depth, 1e4) if depth >= 1e-3 else _DEFAULT_RADIUS


def steering_geometry(mounts: list[Mount], hubs: list[Vec]) -> tuple[float, float]:
    """The z of the axle that it turns about, and the wheelbase from there. `hubs` are in the body's space."""
    fixed = [z for mount, (_, _, z) in zip(mounts, hubs, strict=True) if not mount.wheel.steers]
    steering = [z for mount, (_, _, z) in zip(mounts, hubs, strict=True) if mount.wheel.steers]
    axle = sum(fixed or steering) / len(fixed or steering)
    return axle, max((abs(z - axle) for z in steering), default=0.0)


def wheel_yaw(hub: Vec, axle: float, wheelbase: float, steer_angle: float) -> float:
    """Radians to the left. By Ackermann's rule every wheel circles the same point, so none scrubs."""
    if wheelbase < 1e-6:
        return -math.radians(steer_angle)
    curvature = math.tan(-math.radians(steer_angle)) / wheelbase
    return math.atan2(curvature * (hub[2] - axle), 1 - curvature * hub[0])


def posed(mount: Mount, yaw: float, lift: float) -> tuple[float, ...]:
    """The position and the rotation for its Transform. `lift` is in the vehicle's space."""
    (x, y, z), half_roll = mount.position, math.radians(mount.wheel.roll_angle) / 2
    rolled = product((math.sin(half_roll), 0.0, 0.0, math.cos(half_roll)), mount.rotation)
    return x, y + lift, z, *product((0.0, math.sin(yaw / 2), 0.0, math.cos(yaw / 2)), rolled)
