"""From a camera's settings and a place to a View."""

import math
from dataclasses import replace

import numpy as np

from components.camera import Camera
from cubelet_core.arrays import Floats
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import look_matrix, normalized
from cubelet_core.raster.view import View
from systems.camera.state import CameraPose
from systems.steering import facing

_FIT_DIRECTION = (-0.55, -0.45, -1.0)  # at a model's front, from its left and above
_FIT_MARGIN = 1.08


def fitted_view(camera: Camera, bounds: Aabb, aspect: float) -> View:
    """The nearest view from a fixed three-quarter direction that shows all of `bounds`."""
    view = view_from(camera, bounds.center, look_matrix(_FIT_DIRECTION))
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


def view_from(camera: Camera, position: Floats, rotation: Floats) -> View:
    perspective = camera.projection_type == "perspective"
    half_height = math.tan(math.radians(camera.fov) / 2) if perspective else camera.orthographic_size
    return View(position, rotation, max(half_height, 1e-30), camera.near, camera.far, perspective)


def rotation_of(pose: Floats) -> Floats:
    """The pose without its scale, shear or mirroring. It keeps the pose's +Z."""
    (_, yx, zx), (_, yy, zy), (_, yz, zz) = pose[:3, :3].tolist()
    xx, xy, xz = yy * zz - yz * zy, yz * zx - yx * zz, yx * zy - yy * zx
    if not 0 < math.hypot(xx, xy, xz) < math.inf:
        return np.eye(3)
    return normalized(
        [(xx, xy, xz), (zy * xz - zz * xy, zz * xx - zx * xz, zx * xy - zy * xx), (zx, zy, zz)]
    ).T


def view_in(camera: Camera, camera_pose: CameraPose) -> View:
    sine, cosine = math.sin(camera_pose.yaw), math.cos(camera_pose.yaw)
    x, y, z = facing(camera_pose.yaw, camera_pose.pitch)
    rotation = np.array([(cosine, -y * sine, x), (0, math.hypot(x, z), y), (-sine, -y * cosine, z)])
    return view_from(camera, np.array(camera_pose.eye), rotation)
