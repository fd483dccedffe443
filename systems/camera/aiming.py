"""Works out where a camera is in each of its modes."""

from dataclasses import replace

import numpy as np

from components.camera import Camera, CameraMode
from components.transform import Transform
from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import level_look_matrix
from cubelet_core.raster.calibration import posed_view
from cubelet_core.raster.view import View
from ecs.world import World
from systems.bounds import scene_bounds
from systems.camera import following
from systems.camera.state import CameraPoses, has_target, target_of
from systems.camera.views import fitted_view, lens_of, view_from, view_in, world_rotation
from systems.diagnostics import place_of

Aim = tuple[View, Floats | None]  # with the point that it faces, if it was given one


class AimCamera:
    def __init__(self, world: World) -> None:
        self._world, self._transforms = world, world.columns(Transform)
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
            return self.fitted(lens_of(camera), aspect)
        kept = self._camera_poses.by_camera.get(entity)
        moved = None
        if kept and kept[0] == mode:
            moved = kept[2] if blend == 1 else kept[1].towards(kept[2], blend, blend)
        if mode == "free" and moved:
            return view_in(camera, moved), None

        focus = None if camera.look_at is None else np.array(camera.look_at, np.float64)
        follows = mode in ("first_person", "third_person") or (mode == "orbit" and has_target(world, camera))
        if follows and (target := target_of(world, camera)) is not None:
            row = world.get(target, Transform).row
            # Between steps, the view's own angles are as far behind as the matrices.
            behind = (moved.yaw - kept[2].yaw, moved.pitch - kept[2].pitch) if kept and moved else (0.0, 0.0)
            lag = behind[0] if behind[0] and following.looks_freely(world, target) else 0.0
            if mode == "first_person":
                return self._first_person(camera, target, row, matrices, lag, behind[1]), None
            pose = matrices[row]
            if mode == "third_person":
                camera_pose, faced = following.third_person(world, camera, target, pose, lag)
                return view_in(camera, moved if moved and camera.enable_smoothing else camera_pose), np.array(
                    faced
                )
            focus = pose[:3, 3].copy()
        elif mode == "orbit" and focus is None:
            focus = np.zeros(3)
        view = self._own_view(entity, camera, matrices)
        if focus is not None:
            view = replace(view, rotation=level_look_matrix(focus - view.position, view.up))
        return view, focus

    def fitted(self, lens: View, aspect: float) -> Aim:
        bounds = scene_bounds(self._world) or Aabb((-1, -1, -1), (1, 1, 1))
        return fitted_view(lens, bounds, aspect), bounds.center

    def _own_view(self, entity: int, camera: Camera, matrices: Floats) -> View:
        if camera.world_from_camera:
            try:
                return posed_view(lens_of(camera), camera.world_from_camera)
            except InvalidValueError as error:
                raise InvalidValueError(f"{place_of(self._world, entity)}: the camera's {error}") from None
        row = self._world.get(entity, Transform).row
        return view_from(camera, matrices[row, :3, 3].copy(), world_rotation(self._transforms, matrices, row))

    def _first_person(
        self, camera: Camera, target: int, row: int, matrices: Floats, lag: float, pitch_behind: float
    ) -> View:
        pose = matrices[row]
        if pilot := following.pilot_of(self._world, target):
            seen = following.first_person(self._world, camera, target, pilot, pose, lag)
            return view_in(camera, seen._replace(pitch=seen.pitch + pitch_behind) if pitch_behind else seen)
        rotation = world_rotation(self._transforms, matrices, row)
        return view_from(camera, pose[:3, 3] + rotation @ camera.eye_offset, rotation)
