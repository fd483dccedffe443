"""Works out where a camera is in each of its modes."""

import numpy as np

from components.camera import Camera, CameraMode
from components.transform import Transform
from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import look_matrix
from cubelet_core.raster.view import View
from ecs.world import World
from systems.bounds import scene_bounds
from systems.camera import following
from systems.camera.state import CameraPose, CameraPoses, has_target, target_of
from systems.camera.views import fitted_view, rotation_of, view_from, view_in
from systems.diagnostics import place_of

Aim = tuple[View, Floats | None]  # with the point that it faces, if it was given one


class AimCamera:
    def __init__(self, world: World) -> None:
        self._world = world
        self._camera_poses = world.ensure_resource(CameraPoses)

    def aim(
        self,
        entity: int,
        camera: Camera,
        mode: CameraMode | None,
        aspect: float,
        matrices: Floats,
        blend: float,
    ) -> Aim:
        """`blend` is how far through the last step the `matrices` are."""
        world = self._world
        if mode == "fit":
            return self.fitted(camera, aspect)
        if camera.far <= camera.near:
            raise InvalidValueError(f"{place_of(world, entity)}: the camera's far must be beyond its near")
        kept = self._camera_poses.by_camera.get(entity)
        moved = kept[1].towards(kept[2], blend, blend) if kept and kept[0] == mode else None
        if mode == "free" and moved:
            return view_in(camera, moved), None

        focus = None if camera.look_at is None else np.array(camera.look_at, np.float64)
        follows = mode in ("first_person", "third_person") or (mode == "orbit" and has_target(world, camera))
        if follows and (target := target_of(world, camera)) is not None:
            pose = matrices[world.get(target, Transform).row]
            # Between steps, the view's own angles are as far behind as the matrices.
            behind = (moved.yaw - kept[2].yaw, moved.pitch - kept[2].pitch) if kept and moved else (0.0, 0.0)
            lag = behind[0] if following.looks_freely(world, target) else 0.0
            if mode == "first_person":
                return self._first_person(camera, target, pose, lag, behind[1]), None
            if mode == "third_person":
                camera_pose, faced = following.third_person(world, camera, target, pose, lag)
                return view_in(camera, moved if moved and camera.enable_smoothing else camera_pose), np.array(
                    faced
                )
            focus = pose[:3, 3].copy()
        elif mode == "orbit" and focus is None:
            focus = np.zeros(3)
        pose = matrices[world.get(entity, Transform).row]
        position = pose[:3, 3].copy()
        return view_from(
            camera, position, rotation_of(pose) if focus is None else look_matrix(focus - position)
        ), focus

    def fitted(self, camera: Camera, aspect: float) -> Aim:
        bounds = scene_bounds(self._world) or Aabb((-1, -1, -1), (1, 1, 1))
        return fitted_view(camera, bounds, aspect), bounds.center

    def _first_person(
        self, camera: Camera, target: int, pose: Floats, lag: float, pitch_behind: float
    ) -> View:
        if pilot := following.pilot_of(self._world, target):
            heading = following.heading(self._world, target, pose) + lag
            eye, yaw, pitch = following.first_person(camera, pilot, pose, heading)
            return view_in(camera, CameraPose(eye, yaw, pitch + pitch_behind))
        rotation = rotation_of(pose)
        return view_from(camera, pose[:3, 3] + rotation @ camera.eye_offset, rotation)
