"""Gives a character its RigidBody and Collider."""

import math
from typing import NamedTuple

from components.character import DEFAULT_HEIGHT, DEFAULT_RADIUS, CharacterController
from components.geometry import Pivot
from components.physics import Collider, ColliderSize, PhysicsMaterial, RigidBody
from components.transform import Transform
from cubelet_core.physics.poses import Vec
from ecs.world import World
from systems.physics.descriptions import errors_at
from systems.physics.frames import check_transform

SHAPING_FIELDS = ("height", "radius", "middle_height", "step_offset")
_DEFAULT_MASS = 70.0  # kg
_MIN_RIDE_HEIGHT = 0.02  # of the height


class CharacterShape(NamedTuple):
    """In metres. `feet` is the height of the soles above the entity's origin."""

    feet: float
    ride_height: float
    height: float
    radius: float


def fit_body(world: World, entity: int, character: CharacterController) -> CharacterShape:
    """World matrices must be up to date. Doing it again, as after saving and loading, changes nothing."""
    transform = world.get(entity, Transform)
    with errors_at(world, entity):
        check_transform(transform)
    x, y, z = (math.hypot(*axis) for axis in transform.world_from_local[:3, :3].T.tolist())
    height, radius, middle = _measured(world, entity, (x, y, z))
    if character.middle_height is not None:
        middle = character.middle_height
    elif character.height is not None and world.has(entity, Pivot):
        middle += (character.height - height) / 2  # it still stands where its mesh does
    height, radius = character.height or height, character.radius or radius
    character.height, character.radius, character.middle_height = height, radius, middle
    ride_height = min(max(character.step_offset, _MIN_RIDE_HEIGHT * height), 0.9 * height)

    if not world.has(entity, RigidBody):
        world.add(entity, RigidBody())
    body = world.get(entity, RigidBody)
    body.body_type, body.mass, body.gravity_scale = "dynamic", body.mass or _DEFAULT_MASS, 0
    body.lock_rotation, body.can_sleep = True, False
    if not world.has(entity, Collider):
        world.add(entity, Collider())
    collider = world.get(entity, Collider)
    collider.collider_type, collider.is_trigger = "cylinder", False
    collider.size = ColliderSize(radius=radius / max(x, z), height=(height - ride_height) / y)
    collider.center = (0, (middle + ride_height / 2) / y, 0)
    collider.physics_material = PhysicsMaterial(friction=0, restitution=0)
    return CharacterShape(middle - height / 2, ride_height, height, radius)


def release_body(world: World, entity: int, shape: CharacterShape) -> None:
    """Without its controller, it is an upright cylinder of its full height, which falls and grips."""
    body, collider = world.try_get(entity, RigidBody), world.try_get(entity, Collider)
    if body and collider and collider.size:
        per_metre = collider.size.height / (shape.height - shape.ride_height)
        collider.size.height = shape.height * per_metre
        collider.center = (0, (shape.feet + shape.height / 2) * per_metre, 0)
        body.gravity_scale, collider.physics_material = 1, None


def _measured(world: World, entity: int, scale: Vec) -> Vec:
    """The height, radius and middle height. The mesh gives the height, so that it looks to stand."""
    height, radius, middle = DEFAULT_HEIGHT, DEFAULT_RADIUS, 0.0
    across, up = max(scale[0], scale[2]), scale[1]
    collider, pivot = world.try_get(entity, Collider), world.try_get(entity, Pivot)
    if collider and (size := collider.size):
        height, radius = {
            "capsule": (size.capsule_height, size.capsule_radius),
            "sphere": (2 * size.radius, size.radius),
            "cylinder": (size.height, size.radius),
        }.get(collider.collider_type or "box", (size.height, min(size.width, size.depth) / 2))
        height, radius, middle = height * up, radius * across, collider.center[1] * up
    if pivot and pivot.bounds and min(extents := pivot.bounds.size.tolist()) > 0:
        height, middle = extents[1] * up, float(pivot.bounds.center[1]) * up
        if not (collider and collider.size):
            radius = min(extents[0] * scale[0], extents[2] * scale[2]) / 2
    return height, radius, middle
