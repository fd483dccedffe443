"""Puts the engine's systems into a schedule. Their phases decide their order."""

from components.physics import PhysicsSettings
from ecs.schedule import Batchable, Schedule
from ecs.world import World
from systems import (
    animation,
    audio,
    bounds,
    camera,
    character,
    drone,
    interface,
    navigation,
    physics,
    pivot,
    regions,
    render,
    sprites,
    transform,
    tweens,
    vehicle,
)
from systems import input as inputs
from systems.fields.source import FieldSource
from systems.geometry.files import ModelSource, NodeSource, ShapeSource
from systems.geometry.meshes import CustomMeshSource, InstancedSource, PrimitiveSource, TerrainSource
from systems.geometry.system import ResolveGeometry
from systems.voxels import Voxels, VoxelSource

# An entity's geometry comes from the first of these that applies to it.
GEOMETRY_SOURCES = (
    VoxelSource,
    FieldSource,
    TerrainSource,
    ShapeSource,
    InstancedSource,
    CustomMeshSource,
    NodeSource,
    ModelSource,
    PrimitiveSource,
)


def install_systems(world: World) -> Schedule:
    """Returns the schedule, which is a resource too."""
    schedule = world.ensure_resource(Schedule, world)
    world.ensure_resource(PhysicsSettings)
    world.set_resource(Voxels(world, schedule))
    sources = [world.ensure_resource(source, world) for source in GEOMETRY_SOURCES]
    schedule.add(ResolveGeometry(world, sources), "geometry")
    schedule.add(DeliverEvents(), "prepare")
    controls = (inputs, interface, animation, drone, character, vehicle)
    for system in (*controls, pivot, transform, bounds, regions, physics, camera, render):
        system.install(world, schedule)
    audio.install(world, schedule)
    navigation.install(world, schedule)
    sprites.install(world, schedule)
    tweens.install(world, schedule)
    return schedule


class DeliverEvents(Batchable):
    """Those of the "geometry" phase, such as `VoxelsChanged`. What their handlers do is then still placed."""

    def __call__(self, world: World, dt: float) -> None:
        world.events.flush()

    def can_batch(self) -> bool:
        return True
