"""A small world whose draw list can be looked into."""

import numpy as np

from components.camera import Camera
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.rasterizer import Rasterizer
from ecs.warnings import Warnings
from ecs.world import World
from systems.plugins import install_systems
from systems.render.raster import ActiveRenderer
from systems.render.viewports import Viewports


def drawing_world(folder):
    """The world, seen from the origin, and a function that takes a tiny picture of it."""
    world = World()
    for resource in (AssetLibrary(folder), Warnings(), ActiveRenderer(Rasterizer(1))):
        world.set_resource(resource)
    install_systems(world)
    world.resource(Viewports).render((4, 4), 0)  # only a first picture warns that it shows nothing
    world.spawn(Camera())
    return world, lambda: world.resource(Viewports).render((4, 4), 0)


def items(world, entity, distance=0):
    """The parts that an entity shows at a distance."""
    draws = world.resource(DrawList)
    listed = draws.items[draws.order()]
    parts = draws.parts[listed["part"][listed["entity"] == entity]]
    start, end = np.reshape(parts["lod_distances"], (-1, 2)).T
    return parts[(start <= distance) & (distance < end)]


def colors(world, entity, distance=0):
    """The linear RGB of each of those."""
    surfaces = world.resource(DrawList).surfaces.values
    return [surfaces[slot].color[:3] for slot in items(world, entity, distance)["surface"]]
