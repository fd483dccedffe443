"""Plays a scene for one step in a world of its own, to find its faults before it replaces another."""

from collections.abc import Callable
from contextlib import closing

import numpy as np

from cubelet_core.assets.library import AssetLibrary
from cubelet_core.raster.renderer import open_renderer
from ecs.warnings import diverted
from ecs.world import World
from scenes import saved_state
from scenes.catalog import Catalog
from systems.camera import Cameras
from systems.physics import Physics
from systems.physics.backend import BackendChoice
from systems.plugins import install_systems
from systems.render.raster import ActiveRenderer
from systems.render.viewports import Viewports

# A picture from here lists all that is to be drawn, and meshes no voxels that are streamed.
_FAR_AWAY = np.array([(1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 1e7), (0, 0, 0, 1)], float)


def try_out(host: World, fill: Callable[[World], object], size: tuple[int, int]) -> World:
    """`fill(world)` reads the scene. The world that is returned keeps its models in the cache."""
    world = World()
    world.set_resource(host.resource(Catalog))
    world.set_resource(host.resource(AssetLibrary))
    world.set_resource(BackendChoice(world, host.resource(BackendChoice).settled))
    with diverted(lambda warning: None), closing(open_renderer("cpu", 1)) as renderer:
        world.set_resource(ActiveRenderer(renderer))
        fill(world)
        schedule = install_systems(world)
        with closing(world.resource(Physics)):
            schedule.settle()
            saved_state.resume(world)
            schedule.step()
            schedule.settle()
            world.resource(Cameras).view(None, size)
            world.resource(Viewports).render((1, 1), 0.0, None, ("ids",), world_from_camera=_FAR_AWAY)
    return world
