"""Simulates the entities that have a `RigidBody` or a `Collider`."""

from ecs.schedule import Schedule
from ecs.world import World
from systems.physics.contacts import ContactBegan, ContactEnded
from systems.physics.joint_states import JointState
from systems.physics.queries import RayHit, RayHits
from systems.physics.resource import Physics
from systems.physics.simulation import Simulation
from systems.physics.triggers import TriggerBegan, TriggerEnded

__all__ = [
    "ContactBegan",
    "ContactEnded",
    "JointState",
    "Physics",
    "RayHit",
    "RayHits",
    "TriggerBegan",
    "TriggerEnded",
    "install",
]


def install(world: World, schedule: Schedule) -> None:
    schedule.add(world.ensure_resource(Simulation, world, schedule), "physics")
    world.ensure_resource(Physics, world, schedule)
