"""Draws each `Fabric` and `SdfShape`, and offers it to physics as a ground."""

from ecs.schedule import Schedule
from ecs.world import World
from systems.fields.resolve import ResolveFields


def install(world: World, schedule: Schedule) -> None:
    """It comes before the models system."""
    schedule.add(ResolveFields(world), "prepare")
