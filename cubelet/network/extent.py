"""Roughly how large an entity is, with all that hangs under it."""

import math

from components.geometry import Bounds
from components.physics import Collider
from components.transform import Transform
from ecs.world import World

_UNKNOWN = 0.9  # metres: half a person, and about what a collider with no size or mesh reaches


def extent_of(world: World, root: int) -> float:
    """The metres from its origin within which its meshes and colliders lie, as of the last update."""
    origin, reaches = world.get(root, Transform).matrix[:3, 3].tolist(), []
    for entity in (root, *world.descendants(root)):
        parts = world.table[entity]
        if bounds := parts.get(Bounds):
            sides = zip(bounds.min.tolist(), bounds.max.tolist(), origin, strict=True)
            reaches.append(math.hypot(*(max(at - low, high - at) for low, high, at in sides)))
        if (collider := parts.get(Collider)) and (size := collider.size) and Transform in parts:
            *axes, position = parts[Transform].matrix[:3].T.tolist()
            reach = {
                "sphere": size.radius,
                "cylinder": math.hypot(size.radius, size.height / 2),
                "capsule": size.capsule_height / 2,
            }.get(collider.collider_type, math.hypot(size.width, size.height, size.depth) / 2)
            scale = max(math.hypot(*axis) for axis in axes)
            reaches.append(math.dist(position, origin) + (reach + math.hypot(*collider.center)) * scale)
    return max(filter(math.isfinite, reaches), default=_UNKNOWN)
