"""From a camera's settings and a place to a View."""

import math
from dataclasses import replace

import numpy as np

from components.camera import Camera
from cubelet_core.arrays import Floats
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import (
    Y_UP,
    look_matrix,
    matrix_from_quat,
    normalized,
    unit,
    world_from_upright,
)
from cubelet_core.raster.view import View
from ecs.table import Columns
from systems.camera.state import CameraPose
from systems.steering import facing

_FIT_DIRECTION = (-0.55, -0.45, -1.0)  # at a model's front, from its left and above
_FIT_MARGIN = 1.08


def fitted_view(view: View, bounds: Aabb, aspect: float) -> View:
    """The nearest view with that lens, from a fixed three-quarter direction, that shows all of `bounds`."""
    view = replace(view, rotation=world_from_upright(view.up) @ look_matrix(_FIT_DIRECTION))
    return framing(view, bounds, bounds.corners() - bounds.center, aspect, _FIT_MARGIN)


def framing(view: View, bounds: Aabb, offsets: Floats, aspect: float, margin: float) -> View:
    """The view, moved until `bounds` is in its middle and these (..., 3) offsets from there all show."""
    radius = math.hypot(*bounds.size) / 2 or 1.0
    left, up, ahead = np.moveaxis(offsets @ view.rotation, -1, 0)
    x, y = view.middle(aspect) if view.perspective else (0, 0)
    reach = (
        np.maximum(np.abs(left + x * ahead) / (aspect * view.pixel_aspect), np.abs(up - y * ahead)) * margin
    )
    if view.perspective:
        distance = max(float((reach / view.half_height - ahead).max()), 1.1 * radius)
        to_center = (-x * distance, y * distance, distance)
    else:
        view, distance = replace(view, half_height=float(reach.max()) or radius), 2 * radius
        x, y = view.middle(aspect)
        to_center = (-x, y, distance)
    position = bounds.center - view.rotation @ to_center
    return replace(view, position=position, near=radius / 100, far=distance + 100 * radius)


def view_from(camera: Camera, position: Floats, rotation: Floats) -> View:
    perspective = camera.projection_type == "perspective"
    half_height = math.tan(math.radians(camera.fov) / 2) if perspective else camera.orthographic_size
    half_height = max(half_height, 1e-30)
    return View(position, rotation, half_height, camera.near, camera.far, perspective, up=up_of(camera))


def lens_of(camera: Camera) -> View:
    """Its view from the origin, for whoever gives it a pose."""
    return view_from(camera, np.zeros(3), np.eye(3))


def up_of(camera: Camera) -> tuple[float, float, float]:
    """Its unit vertical. Zero is no direction, so it counts as the default."""
    (x, y, z), length = camera.up, math.hypot(*camera.up)
    return (x / length, y / length, z / length) if length else Y_UP


def world_rotation(transforms: Columns, matrices: Floats, row: int) -> Floats:
    """How a Transform's row is turned in the world. A parent's scale would tilt its matrix's axes."""
    parent = int(transforms.parent_row[row])
    if parent < 0 or _keeps_angles(matrices[parent, :3, :3]):
        return rotation_of(matrices[row])
    rotation = np.eye(3)
    while row >= 0:
        parent = int(transforms.parent_row[row])
        outer = matrices[parent, :3, :3] if parent >= 0 else np.eye(3)
        if np.isfinite(outer).all() and np.linalg.cond(outer) < 1e9 and transforms.scale[row].all():
            # From the matrices where they tell it, as they are blended between steps.
            local = normalized(np.linalg.solve(outer, matrices[row, :3, :3]).T).T
        else:
            local = matrix_from_quat(transforms.rotation[row])
        rotation, row = local @ rotation, parent
    return rotation_of(rotation)


def _keeps_angles(linear: Floats) -> bool:
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = (linear.T @ linear).tolist()
    return bool(math.hypot(xx - yy, xx - zz, xy, xz, yz) < 1e-9 * xx)


def rotation_of(pose: Floats) -> Floats:
    """The pose without its scale, shear or mirroring. It keeps the pose's +Z."""
    (_, yx, zx), (_, yy, zy), (_, yz, zz) = pose[:3, :3].tolist()
    xx, xy, xz = yy * zz - yz * zy, yz * zx - yx * zz, yx * zy - yy * zx
    if not 0 < math.hypot(xx, xy, xz) < math.inf:
        return np.eye(3)
    up = unit(zy * xz - zz * xy, zz * xx - zx * xz, zx * xy - zy * xx)
    return np.array([unit(xx, xy, xz), up, unit(zx, zy, zz)]).T


def view_in(camera: Camera, camera_pose: CameraPose) -> View:
    sine, cosine = math.sin(camera_pose.yaw), math.cos(camera_pose.yaw)
    x, y, z = facing(camera_pose.yaw, camera_pose.pitch)
    rotation = np.array([(cosine, -y * sine, x), (0, math.hypot(x, z), y), (-sine, -y * cosine, z)])
    return view_from(camera, np.array(camera_pose.eye), rotation)
