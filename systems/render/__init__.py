"""From geometry to pixels. `viewports.py` runs the stages of a frame."""

from ecs.schedule import Schedule
from ecs.world import World
from systems.render.viewports import Viewports


def install(world: World, schedule: Schedule) -> None:
    world.set_resource(Viewports(world, schedule))
