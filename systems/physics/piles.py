"""Bodies that start at one spot. Each would touch all the others, which takes an engine gigabytes."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from components.physics import RigidBody
from components.transform import Transform
from cubelet_core.errors import PhysicsError
from cubelet_core.physics.poses import Pose, Vec, add
from ecs.world import World
from systems.physics.descriptions import BodyDescription

PILE = 32  # dynamic bodies at one spot, past which that is taken for a mistake

Pile = dict[int, BodyDescription]  # by entity


def find_piles(
    world: World, entities: Iterable[int], describe: Callable[[int], BodyDescription]
) -> list[Pile]:
    """Parts of one model may share an origin, so it is the centres of mass that count."""
    matrices = world.columns(Transform).world_from_local
    origins: dict[bytes, list[int]] = {}
    for entity in entities:
        body, transform = world.try_get(entity, RigidBody), world.try_get(entity, Transform)
        if body and transform and body.enabled and body.body_type == "dynamic":
            origins.setdefault(matrices[transform.row, :3, 3].tobytes(), []).append(entity)
    spots: dict[Vec, Pile] = {}
    for entity in (entity for group in origins.values() if len(group) > PILE for entity in group):
        with suppress(PhysicsError):  # building it reports that
            found = describe(entity)
            if any(collider.mask >> collider.layer & 1 for collider in found.desc.colliders):
                spots.setdefault(found.pose.apply(found.desc.mass.frame.position), {})[entity] = found
    return [pile for pile in spots.values() if len(pile) > PILE]


def spread_out(pile: Pile) -> Iterator[Pose]:
    """A pose for each in a cubic grid that stands on their spot."""
    side = math.ceil(len(pile) ** (1 / 3))
    pitch = 2 * max(body.desc.bounding_radius(body.desc.mass.frame.position) for body in pile.values())
    for index, body in enumerate(pile.values()):
        cell = index % side - side // 2, index // side**2, index // side % side - side // 2
        yield Pose(add(body.pose.position, cell, pitch), body.pose.rotation)
