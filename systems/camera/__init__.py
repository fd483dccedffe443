"""Works out what each camera sees. Cameras move in fixed steps, so a picture never changes the next one."""

from ecs.schedule import Schedule
from ecs.world import World
from systems.camera.aiming import AimCamera
from systems.camera.moving import MoveCameras
from systems.camera.state import Stances, Viewpoint, main_camera

__all__ = ["Stances", "Viewpoint", "install", "main_camera"]


def install(world: World, schedule: Schedule) -> None:
    aim = AimCamera(world)
    schedule.add(MoveCameras(world, schedule, aim), "react")
    schedule.add(aim, "camera")
