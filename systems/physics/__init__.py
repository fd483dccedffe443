"""Simulates the entities that have a `RigidBody` or a `Collider`."""

from ecs.schedule import Schedule
from ecs.world import World
from systems.physics.contacts import ContactBegan, ContactEnded
from systems.physics.queries import RayHit, RayHits
from systems.physics.resource import Physics
from systems.physics.simulation import Simulate
from systems.physics.triggers import TriggerBegan, TriggerEnded

__all__ = [
    "ContactBegan",
    "ContactEnded",
    "Physics",
    "RayHit",
    "RayHits",
    "TriggerBegan",
    "TriggerEnded",
    "install",
]


def install(world: World, schedule: Schedule) -> None:
    simulation = Simulate(world, schedule)
    schedule.add(simulation, "physics")
    world.set_resource(simulation)
    world.set_resource(Physics(world, simulation))
