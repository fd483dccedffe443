"""Works out the view for a frame. It changes nothing but the Viewpoint."""

import numpy as np

from components.camera import FRAMING_FOV, Camera, CameraMode
from components.transform import Transform
from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import look_matrix
from cubelet_core.raster.view import View
from ecs.world import World
from systems.bounds import scene_bounds
from systems.camera import following
from systems.camera.state import Stance, Stances, Viewpoint, has_target, main_camera, own_mode, target_of
from systems.camera.views import fitted_view, rotation_of, view_from, view_in
from systems.interpolation import Poses
from systems.places import place_of

Aim = tuple[View, Floats | None]  # with the point that it faces, if it was given one


class AimCamera:
    def __init__(self, world: World) -> None:
        self._world = world
        self._viewpoint, self._stances = world.ensure_resource(Viewpoint), world.ensure_resource(Stances)
        self._poses = world.ensure_resource(Poses, world)
        self._changed = world.watch(Camera, Transform)
        self._main: int | None = None
        self._stand_in = Camera(fov=FRAMING_FOV)

    def __call__(self, world: World, dt: float) -> None:
        if self._changed:
            self._changed.take()
            self._main = main_camera(world)
        viewpoint = self._viewpoint
        entity = self._main if viewpoint.wanted is None else viewpoint.wanted
        viewpoint.is_main = entity == self._main
        camera = viewpoint.camera = self._stand_in if entity is None else world.get(entity, Camera)
        mode = viewpoint.mode_in_use = (viewpoint.mode if viewpoint.is_main else None) or own_mode(
            world, camera
        )
        viewpoint.fitted = entity is None or mode == "fit"
        aspect = viewpoint.size[0] / viewpoint.size[1]
        if entity is None:
            viewpoint.view, viewpoint.focus = self._fitted(camera, aspect)
        else:
            matrices, blend = self._poses.matrices(), self._poses.blend
            viewpoint.view, viewpoint.focus = self.aim(entity, camera, mode, aspect, matrices, blend)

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
            return self._fitted(camera, aspect)
        if camera.far <= camera.near:
            raise InvalidValueError(f"{place_of(world, entity)}: the camera's far must be beyond its near")
        kept = self._stances.by_camera.get(entity)
        moved = kept[1].towards(kept[2], blend, blend) if kept and kept[0] == mode else None
        if mode == "free" and moved:
            return view_in(camera, moved), None

        focus = None if camera.look_at is None else np.array(camera.look_at, np.float64)
        follows = mode in ("first_person", "third_person") or (mode == "orbit" and has_target(world, camera))
        if follows and (target := target_of(world, camera)) is not None:
            pose = matrices[world.get(target, Transform).row]
            if mode == "first_person":
                return self._first_person(
                    camera, target, pose, moved.pitch - kept[2].pitch if kept and moved else 0
                ), None
            if mode == "third_person":
                stance, faced = following.third_person(world, camera, target, pose)
                return view_in(camera, moved if moved and camera.enable_smoothing else stance), np.array(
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

    def _fitted(self, camera: Camera, aspect: float) -> Aim:
        bounds = scene_bounds(self._world) or Aabb((-1, -1, -1), (1, 1, 1))
        return fitted_view(camera, bounds, aspect), bounds.center

    def _first_person(self, camera: Camera, target: int, pose: Floats, pitch_behind: float) -> View:
        if pilot := following.pilot_of(self._world, target):
            eye, yaw, pitch = following.first_person(camera, pilot, pose)
            return view_in(camera, Stance(eye, yaw, pitch + pitch_behind))
        rotation = rotation_of(pose)
        return view_from(camera, pose[:3, 3] + rotation @ camera.eye_offset, rotation)
