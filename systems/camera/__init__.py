"""Works out what each camera sees. Cameras move in fixed steps, so a picture never changes the next one."""

from ecs.schedule import Schedule
from ecs.world import World
from systems.camera.cameras import Cameras
from systems.camera.moving import MoveCameras
from systems.camera.state import CameraPoses, CameraView

__all__ = ["CameraPoses", "CameraView", "Cameras", "install"]


def install(world: World, schedule: Schedule) -> None:
    schedule.add(MoveCameras(world, schedule, world.ensure_resource(Cameras, world)), "react")
