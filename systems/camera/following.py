"""Where the first and third person want to be, given their target's 4x4 `pose`."""

import math

from components.camera import Camera
from components.character import CharacterController
from components.drone import Drone
from cubelet_core.arrays import Floats
from cubelet_core.physics.poses import Vec, add
from ecs.world import World
from systems.camera.state import CameraPose
from systems.steering import MAX_PITCH, facing


def pilot_of(world: World, target: int) -> Drone | CharacterController | None:
    return world.try_get(target, Drone) or world.try_get(target, CharacterController)


def heading(world: World, target: int, pose: Floats) -> float:
    """The yaw in which it looks."""
    yaw, character = math.atan2(pose.item(0, 2), pose.item(2, 2)), world.try_get(target, CharacterController)
    return character.view_yaw(yaw) if character else yaw


def looks_freely(world: World, target: int) -> bool:
    """Whether its view turns apart from its body, so that blending its matrix does not blend the view."""
    character = world.try_get(target, CharacterController)
    return character is not None and character.face_movement


def first_person(
    world: World, camera: Camera, target: int, pilot: Drone | CharacterController, pose: Floats, lag: float
) -> CameraPose:
    """The horizon stays level, however a drone leans. `lag` is added to the target's heading."""
    x, y, z, yaw = pose.item(0, 3), pose.item(1, 3), pose.item(2, 3), heading(world, target, pose) + lag
    if isinstance(pilot, CharacterController):
        y += pilot.eye_height
    return CameraPose(add((x, y, z), _turned(camera.eye_offset, yaw)), yaw, pilot.look_pitch)


def third_person(
    world: World, camera: Camera, target: int, pose: Floats, lag: float = 0.0
) -> tuple[CameraPose, Vec]:
    """Also gives the point that it faces. `lag` is added to the target's heading."""
    x, y, z = pose[:3, 3].tolist()
    yaw = heading(world, target, pose) + lag if camera.follow_rotation else 0.0
    focus = add((x, y, z), _turned(camera.focus_offset, yaw))
    eye = add((x, y, z), _turned(camera.follow_offset, yaw))
    camera_pose = CameraPose.looking(eye, add(focus, eye, -1))
    if camera.follow_rotation and (pilot := pilot_of(world, target)) and pilot.look_pitch:
        pitch = min(max(camera_pose.pitch + pilot.look_pitch, -MAX_PITCH), MAX_PITCH)
        camera_pose = CameraPose(
            add(focus, facing(camera_pose.yaw, pitch), -math.dist(focus, eye)), camera_pose.yaw, pitch
        )
    return camera_pose, focus


def _turned(offset: Vec, yaw: float) -> Vec:
    sine, cosine = math.sin(yaw), math.cos(yaw)
    return offset[0] * cosine + offset[2] * sine, offset[1], offset[2] * cosine - offset[0] * sine
