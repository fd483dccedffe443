"""A small world with the systems that lead from components to the draw list."""

from cubelet_core.assets.library import AssetLibrary
from cubelet_core.raster.draw_list import DrawList
from ecs.schedule import FRAME, Schedule
from ecs.warnings import Warnings
from ecs.world import World
from systems import bounds, draws, lod, models, pivot, transform
from systems.camera import Viewpoint


def drawing_world(folder):
    """The world, seen from the origin, and a function that brings it up to date."""
    world = World()
    schedule = Schedule(world)
    for resource in (AssetLibrary(folder), Viewpoint(), Warnings()):
        world.set_resource(resource)
    for system in (models, pivot, transform, bounds, lod, draws):
        system.install(world, schedule)
    return world, lambda: schedule.run(FRAME)


def items(world, entity):
    every = world.resource(DrawList).items
    return every[(every["entity"] == entity) & (every["mesh"] >= 0)]


def colors(world, entity):
    """The linear RGB of each of the entity's items."""
    return [
        world.resource(DrawList).surfaces.values[slot].color[:3] for slot in items(world, entity)["surface"]
    ]
