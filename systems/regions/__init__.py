"""Gives the physics engine the patches of ground that bodies are near."""

from cubelet_core.arrays import Floats
from ecs.schedule import Schedule
from ecs.world import World
from systems.physics.simulation import Simulation
from systems.regions.system import Regions

__all__ = ["Regions", "install", "live_regions"]


def install(world: World, schedule: Schedule) -> None:
    regions = Regions(world, world.ensure_resource(Simulation, world, schedule))
    world.set_resource(regions)
    schedule.add(regions, "regions")


def live_regions(world: World) -> Floats:
    """The (N, 8, 3) world corners of the regions that have a patch. Bits 0 to 2 choose the high x, y, z."""
    return world.resource(Regions).corners()
