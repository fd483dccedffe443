"""From a camera's entity to its view."""

import math
from dataclasses import replace

from numpy.typing import ArrayLike

from components.camera import FRAMING_FOV, Camera, CameraMode, Stereo
from components.transform import Transform
from cubelet_core.errors import InvalidValueError
from cubelet_core.raster.calibration import calibrated_view
from cubelet_core.raster.view import View
from ecs.world import World
from systems.camera.aiming import AimCamera
from systems.camera.collision import avoid_collisions
from systems.camera.orbit import OrbitControls
from systems.camera.state import CameraView, main_camera, own_mode, target_of
from systems.camera.stereo import eye_size, from_head
from systems.camera.targets import hidden_from
from systems.camera.views import lens_of
from systems.diagnostics import place_of
from systems.interpolation import Interpolation


class Cameras:
    """A resource. Asking for a view changes nothing in the world."""

    def __init__(self, world: World) -> None:
        self.mode: CameraMode | None = None
        """What overrides the main camera's own mode."""
        self.stereo: Stereo | None = None
        """What overrides the main camera's own."""
        self.aim = AimCamera(world)
        self._world, self.orbit = world, OrbitControls(world)
        self._poses = world.ensure_resource(Interpolation, world)
        self._changed = world.track(Camera, Transform, among=(Camera,))
        self._main: int | None = None
        # Framing sets near and far anew. From a given pose it sees all: depth is as exact in any range.
        self._default_camera = Camera(fov=FRAMING_FOV, near=1e-3, far=1e6)

    @property
    def main(self) -> int | None:
        if self._changed:
            self._changed.peek()
            self._main = main_camera(self._world)
            self._changed.clear()
        return self._main

    def view(
        self,
        entity: int | None,
        size: tuple[int, int],
        intrinsics: ArrayLike | None = None,
        world_from_camera: ArrayLike | None = None,
        *,
        interpolated: bool = True,
    ) -> CameraView:
        """None is the main camera. World matrices and bounds must be up to date.

        `intrinsics` for this size, and a pose, take the place of the camera's own. Unless it is
        `interpolated`, it is as of the last step, whatever has been drawn since.
        """
        is_main = entity is None or entity == self.main
        entity = self.main if entity is None else entity
        camera = self._default_camera if entity is None else self._world.get(entity, Camera)
        stereo = self.stereo if is_main and self.stereo else camera.stereo
        area = eye_size(stereo, size) if stereo else size
        seen = self._mono_view(entity, camera, is_main, area, intrinsics, world_from_camera, interpolated)
        return from_head(seen, stereo, size) if stereo else seen

    def heading(self) -> float | None:
        """The main camera's yaw as of the last step, whatever has been drawn since; None without one."""
        if (entity := self.main) is None:
            return None
        world = self._world
        camera, matrices = world.get(entity, Camera), world.columns(Transform).world_from_local
        view, _ = self.aim.aim(entity, camera, self.mode or own_mode(world, camera), 1.0, matrices, 1.0)
        # By its side, as it may face straight down.
        return math.atan2(-view.rotation[2, 0], view.rotation[0, 0])

    def _mono_view(
        self,
        entity: int | None,
        camera: Camera,
        is_main: bool,
        size: tuple[int, int],
        intrinsics: ArrayLike | None,
        world_from_camera: ArrayLike | None,
        interpolated: bool,
    ) -> CameraView:
        world, aspect = self._world, size[0] / size[1]
        if world_from_camera is not None:
            self._check_range(entity, camera)
            lens = self._calibrated(entity, camera, lens_of(camera), size)
            view = calibrated_view(lens, size, intrinsics, world_from_camera)
            return CameraView(entity, camera, None, view, size, None)
        mode = (self.mode if is_main else None) or own_mode(world, camera)
        matrices = self._poses.matrices() if interpolated else world.columns(Transform).world_from_local
        blend = self._poses.blend if interpolated else 1.0
        if entity is None or mode == "fit":
            lens = self._calibrated(entity, camera, lens_of(camera), size)
            view, focus = self.aim.fitted(calibrated_view(lens, size, intrinsics), aspect)
        else:
            self._check_range(entity, camera)
            view, focus = self.aim.aim(entity, camera, mode, aspect, matrices, blend)
            view = calibrated_view(self._calibrated(entity, camera, view, size), size, intrinsics)
        seen = CameraView(entity, camera, mode, view, size, focus)
        if is_main:
            seen = self.orbit.apply(seen)
        if mode == "third_person":
            seen = seen._replace(view=avoid_collisions(world, camera, seen.view, aspect, matrices))
        elif (
            mode == "first_person" and entity is not None and (target := target_of(world, camera)) is not None
        ):
            hidden = hidden_from(world, camera, target, seen.view.position, matrices)
            return seen if hidden is None else seen._replace(hidden=hidden)
        return seen

    def _check_range(self, entity: int | None, camera: Camera) -> None:
        if entity is not None and camera.far <= camera.near:
            raise InvalidValueError(
                f"{place_of(self._world, entity)}: the camera's far must be beyond its near"
            )

    def _calibrated(self, entity: int | None, camera: Camera, view: View, size: tuple[int, int]) -> View:
        """The view with the camera's own intrinsics."""
        if entity is None or camera.intrinsics is None:
            return view
        width, height = camera.image_size or size
        try:
            view = calibrated_view(view, (width, height), camera.intrinsics)
        except InvalidValueError as error:
            raise InvalidValueError(f"{place_of(self._world, entity)}: the camera's {error}") from None
        return replace(view, pixel_aspect=view.pixel_aspect * (width * size[1] / (height * size[0])))
