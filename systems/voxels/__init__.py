"""Loads, edits and draws `CubeObject`s."""

from ecs.schedule import Schedule
from ecs.world import World
from systems.voxels.model import VoxelModel
from systems.voxels.resolve import ResolveVoxels, VoxelsChanged
from systems.voxels.resource import VoxelHit, Voxels

__all__ = ["VoxelHit", "VoxelModel", "Voxels", "VoxelsChanged", "install"]


def install(world: World, schedule: Schedule) -> None:
    """It comes between the models system and the pivot system. `drawing` is installed by itself."""
    schedule.add(world.ensure_resource(ResolveVoxels, world), "prepare")
    world.set_resource(Voxels(world, schedule))
