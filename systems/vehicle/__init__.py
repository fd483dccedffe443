"""Drives the entities that have a `Vehicle`.

The chassis is an ordinary dynamic body, and each wheel is a ray. Springs and tyres reach the engine as one
force and one torque for the step, so a vehicle handles alike on every engine.
"""

from ecs.schedule import Schedule
from ecs.world import World
from systems.vehicle.driving import DriveVehicles

__all__ = ["DriveVehicles", "install"]


def install(world: World, schedule: Schedule) -> None:
    schedule.add(world.ensure_resource(DriveVehicles, world, schedule), "control")
