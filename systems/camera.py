"""Works out the view of the main camera."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from components.camera import Camera, CameraMode
from components.transform import Transform
from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import look_matrix, normalized
from cubelet_core.raster.view import View
from ecs.schedule import Schedule
from ecs.world import World
from systems.bounds import scene_bounds
from systems.interpolation import Poses
from systems.places import place_of

_FIT_DIRECTION = (-0.55, -0.45, -1.0)  # at a model's front, from its left and above
_FIT_MARGIN = 1.08


@dataclass
class Viewpoint:
    """A resource. The first three fields say what the next frame should be; this system fills in the rest."""

    size: tuple[int, int] = (320, 240)
    mode: CameraMode | None = None  # overrides the main camera's own
    wanted: int | None = None  # a camera's entity; None for the main camera
    is_main: bool = True
    camera: Camera = field(default_factory=Camera)
    view: View = field(default_factory=lambda: View(np.zeros(3), np.eye(3), 1))
    focus: Floats | None = None  # the point that the camera faces, if it was given one
    fitted: bool = False  # whether it frames everything


class AimCamera:
    def __init__(self, world: World) -> None:
        self._viewpoint = world.ensure_resource(Viewpoint)
        self._poses = world.ensure_resource(Poses, world)
        self._changed = world.watch(Camera, Transform)
        self._main: int | None = None
        self._stand_in = Camera(fov=35)

    def __call__(self, world: World, dt: float) -> None:
        if self._changed:
            self._changed.take()
            self._main = main_camera(world)
        viewpoint = self._viewpoint
        entity = self._main if viewpoint.wanted is None else viewpoint.wanted
        viewpoint.is_main = entity == self._main
        camera = viewpoint.camera = self._stand_in if entity is None else world.get(entity, Camera)
        mode = (viewpoint.mode if viewpoint.is_main else None) or camera.mode
        viewpoint.fitted = entity is None or mode == "fit"
        if entity is None or viewpoint.fitted:
            bounds = scene_bounds(world) or Aabb((-1, -1, -1), (1, 1, 1))
            viewpoint.view = fitted_view(camera, bounds, viewpoint.size[0] / viewpoint.size[1])
            viewpoint.focus = bounds.center
            return
        if camera.far <= camera.near:
            raise InvalidValueError(f"{place_of(world, entity)}: the camera's far must be beyond its near")

        matrices = self._poses.matrices()
        pose = matrices[world.get(entity, Transform).row]
        focus = None if camera.look_at is None else np.array(camera.look_at, np.float64)
        target = None if camera.follow_target is None else world.try_get(camera.follow_target, Transform)
        if target and mode == "first_person":
            pose, focus = matrices[target.row], None
        elif target and mode in ("third_person", "orbit"):
            focus = matrices[target.row, :3, 3].copy()
        elif mode == "orbit" and focus is None:
            focus = np.zeros(3)
        position = pose[:3, 3].copy()
        if target and focus is not None and mode == "third_person":
            position = focus + camera.follow_offset
        viewpoint.view = _view(
            camera, position, _rotation(pose) if focus is None else look_matrix(focus - position)
        )
        viewpoint.focus = focus


def main_camera(world: World) -> int | None:
    cameras = [(not camera.is_main, entity) for entity, camera, _ in world.query(Camera, Transform)]
    return min(cameras)[1] if cameras else None


def fitted_view(camera: Camera, bounds: Aabb, aspect: float) -> View:
    """The nearest view from a fixed three-quarter direction that shows all of `bounds`."""
    view = _view(camera, bounds.center, look_matrix(_FIT_DIRECTION))
    radius = math.hypot(*bounds.size) / 2 or 1.0
    corners = (bounds.corners() - bounds.center) @ view.rotation
    reach = np.maximum(np.abs(corners[:, 0]) / aspect, np.abs(corners[:, 1])) * _FIT_MARGIN
    distance = 2 * radius
    if view.perspective:
        distance = max((reach / view.half_height - corners[:, 2]).max(), 1.1 * radius)
    else:
        view = replace(view, half_height=reach.max() or radius)
    position = bounds.center - view.rotation[:, 2] * distance
    return replace(view, position=position, near=radius / 100, far=distance + 100 * radius)


def _view(camera: Camera, position: Floats, rotation: Floats) -> View:
    perspective = camera.projection_type == "perspective"
    half_height = math.tan(math.radians(camera.fov) / 2) if perspective else camera.orthographic_size
    return View(position, rotation, max(half_height, 1e-30), camera.near, camera.far, perspective)


def _rotation(pose: Floats) -> Floats:
    """The pose without its scale, shear or mirroring. It keeps the pose's +Z."""
    (_, yx, zx), (_, yy, zy), (_, yz, zz) = pose[:3, :3].tolist()
    xx, xy, xz = yy * zz - yz * zy, yz * zx - yx * zz, yx * zy - yy * zx
    if not 0 < math.hypot(xx, xy, xz) < math.inf:
        return np.eye(3)
    return normalized(
        [(xx, xy, xz), (zy * xz - zz * xy, zz * xx - zx * xz, zx * xy - zy * xx), (zx, zy, zz)]
    ).T


def install(world: World, schedule: Schedule) -> None:
    schedule.add(AimCamera(world), "camera")
