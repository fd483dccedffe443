"""Walks the entities that have a `CharacterController`.

A character is a dynamic, frictionless cylinder. It floats a step's height above its feet, its ride height,
held up by rays. So the engine handles walls, ceilings and what it pushes, and the rays handle the ground.
"""

from ecs.schedule import Schedule
from ecs.world import World
from systems.character.walking import WalkCharacters, gaze, knock_back

__all__ = ["WalkCharacters", "gaze", "install", "knock_back"]


def install(world: World, schedule: Schedule) -> None:
    schedule.add(world.ensure_resource(WalkCharacters, world, schedule), "control")
