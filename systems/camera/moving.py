"""What cameras do in a step: switch modes, trail their targets, or fly."""

import math

from components.camera import Camera, CameraMode
from components.character import CharacterController
from components.drone import Drone
from components.transform import Transform
from components.vehicle import Vehicle
from cubelet_core.physics.poses import ZERO, add
from ecs.schedule import Batchable, Rebuildable, Schedule
from ecs.world import World
from systems.camera import following
from systems.camera.cameras import Cameras
from systems.camera.collision import avoid_collisions
from systems.camera.state import CameraPose, CameraPoses, main_camera, own_mode, target_of
from systems.hud import Hud
from systems.input import Input
from systems.steering import AIM_SPEED, along_heading, facing, pitch_wanted, turn_wanted

# The free camera borrows these actions' controls under other names. So a recording holds only what
# reached the game, and replays the same under any camera.
_FLY = "fly_"
_BORROWED = {
    action: _FLY + action
    for action in (
        *("forward", "backward", "left", "right", "up", "down"),
        *("turn_left", "turn_right", "look_up", "look_down", "aim_right", "aim_up"),
    )
}
_SWITCHES: dict[str, CameraMode] = {
    "third_person": "third_person",
    "first_person": "first_person",
    "free_camera": "free",
}
CAMERA_KEYS = "C or 1 2 3"  # in the help
_MOVERS = (Camera, Drone, CharacterController, Vehicle)
_TURN_SPEED = 90.0  # degrees a second
_ASPECT = 4 / 3  # of the view that the free camera takes over; the last frame's would depend on rendering


class MoveCameras(Batchable, Rebuildable):
    def __init__(self, world: World, schedule: Schedule, cameras: Cameras) -> None:
        self._world, self._schedule, self._cameras = world, schedule, cameras
        self._camera_poses = world.ensure_resource(CameraPoses)
        self._input, self._columns = world.ensure_resource(Input, world), world.columns(Transform)
        self._changed = world.track(*_MOVERS, Transform, among=_MOVERS)
        self._targets: list[tuple[int, bool]] = []  # each camera's, and whether it has a Transform
        self._main: int | None = None
        self._moving: list[tuple[int, Camera, CameraMode, int | None]] = []  # each with its target
        self._listed_for: CameraMode | None = None
        self._flying = False
        world.ensure_resource(Hud).help[CAMERA_KEYS] = "camera: first person, third person, free"
        self._list(world)

    def __call__(self, world: World, dt: float) -> None:
        is_stale = bool(self._changed) or self._listed_for != self._cameras.mode
        for followed, had_transform in self._targets:
            is_stale |= world.has(followed, Transform) != had_transform
        if is_stale:
            self._list(world)
        camera_poses = self._camera_poses.by_camera
        for entity, camera, mode, target in self._moving:
            kept = camera_poses.get(entity)
            old = kept[2] if kept and kept[0] == mode else None
            if target is None:
                old = old or self._taken_over(world, entity, camera, mode)
                new = _flown(old, self._input, camera.fly_speed, dt) if entity == self._main else old
            else:
                new = self._followed(world, camera, mode, target, old, dt)
            camera_poses[entity] = mode, old or new, new
        if self._input.now.actions and self._main is not None:
            self._switch(world, self._main, world.get(self._main, Camera))

    def can_batch(self) -> bool:
        is_listed = not self._changed and self._listed_for == self._cameras.mode
        return is_listed and not (self._moving or self._targets)

    def rebuild(self) -> None:
        self._list(self._world)

    def _list(self, world: World) -> None:
        self._changed.peek()
        targets = (camera.follow_target for _, camera in world.query(Camera))
        self._targets = [(target, world.has(target, Transform)) for target in targets if target is not None]
        self._main, self._listed_for, self._moving = main_camera(world), self._cameras.mode, []
        for entity, camera, _ in world.query(Camera, Transform):
            mode = (self._listed_for if entity == self._main else None) or own_mode(world, camera)
            target = target_of(world, camera) if mode in ("first_person", "third_person") else None
            if mode and _moves(world, camera, mode, target):
                self._moving.append((entity, camera, mode, target))
        for entity in self._camera_poses.by_camera.keys() - {entity for entity, *_ in self._moving}:
            del self._camera_poses.by_camera[entity]
        flying = any(entity == self._main and mode == "free" for entity, _, mode, _ in self._moving)
        if flying != self._flying:
            self._input.divert(_BORROWED if flying else {})
            self._flying = flying
        self._changed.clear()

    def _followed(
        self, world: World, camera: Camera, mode: CameraMode, target: int, old: CameraPose | None, dt: float
    ) -> CameraPose:
        pilot = following.pilot_of(world, target) if mode == "first_person" else None
        if pilot and not world.has(target, CharacterController):  # its matrix gives all but the pitch
            return CameraPose(ZERO, 0.0, pilot.look_pitch)
        pose = self._columns.world_from_local[world.get(target, Transform).row]
        if pilot:
            return following.first_person(world, camera, target, pilot, pose, 0.0)
        wanted, focus = following.third_person(world, camera, target, pose)
        if old is None or not camera.enable_smoothing:
            return wanted
        eye = add(old.eye, add(wanted.eye, old.eye, -1), min(1.0, camera.smoothing_speed * dt))
        return old.towards(
            CameraPose.looking(eye, add(focus, eye, -1)), 1.0, min(1.0, camera.rotation_smoothing * dt)
        )

    def _taken_over(self, world: World, entity: int, camera: Camera, mode: CameraMode | None) -> CameraPose:
        """Where a camera is in a mode, for the free camera to start from."""
        self._schedule.settle()
        matrices = self._columns.world_from_local
        view, _ = self._cameras.aim.aim(entity, camera, mode, _ASPECT, matrices, 1.0)
        if mode == "third_person":
            view = avoid_collisions(world, camera, view, _ASPECT, matrices)
        return CameraPose.looking(tuple(view.position.tolist()), tuple(view.rotation[:, 2].tolist()))

    def _switch(self, world: World, entity: int, camera: Camera) -> None:
        asked = [action for action in ("next_camera", *_SWITCHES) if self._input.pressed(action)]
        if not asked:
            return
        own = own_mode(world, camera)
        now = self._cameras.mode or own
        modes: list[CameraMode | None] = list(_SWITCHES.values())
        if target_of(world, camera) is None:
            modes = ["free"]
        if own not in modes:
            modes.insert(0, own)
        wanted = _SWITCHES.get(asked[0]) or modes[(modes.index(now) + 1) % len(modes) if now in modes else 0]
        wanted = wanted if wanted in modes else own
        if wanted == "free" and now != "free":
            start = self._taken_over(world, entity, camera, now)
            self._camera_poses.by_camera[entity] = "free", start, start
        self._cameras.mode = None if wanted == own else wanted
        self._list(world)


def _moves(world: World, camera: Camera, mode: CameraMode, target: int | None) -> bool:
    """Whether a camera has a pose of its own. Without smoothing, that is only for blending its angles."""
    if target is None:
        return mode == "free"
    if mode == "third_person":
        return camera.enable_smoothing or (camera.follow_rotation and following.looks_freely(world, target))
    return following.pilot_of(world, target) is not None


def _flown(camera_pose: CameraPose, actions: Input, speed: float, dt: float) -> CameraPose:
    yaw = camera_pose.yaw + turn_wanted(actions, _TURN_SPEED * dt, _FLY)
    pitch = camera_pose.pitch
    if actions.held("drag") and not (actions.value(_FLY + "aim_right") or actions.value(_FLY + "aim_up")):
        yaw -= math.radians(actions.pointer.dx * AIM_SPEED)
        pitch -= actions.pointer.dy * AIM_SPEED
    pitch = pitch_wanted(actions, pitch, _TURN_SPEED * dt, _FLY)
    right, up, forward = (
        actions.axis(_FLY + negative, _FLY + positive)
        for negative, positive in (("left", "right"), ("down", "up"), ("backward", "forward"))
    )
    way = add(along_heading(yaw, right, up, 0.0), facing(yaw, pitch), forward)
    return CameraPose(add(camera_pose.eye, way, speed * dt / max(math.hypot(*way), 1.0)), yaw, pitch)
