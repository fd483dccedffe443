"""Between PyBullet's matrices and depths, which are OpenGL's, and Cubelet's, which are OpenCV's."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cubelet.pybullet_camera.client import Client
from cubelet_core.arrays import Floats, Floats32
from cubelet_core.errors import InvalidValueError
from cubelet_core.physics.poses import Vec, cross

_FARTHEST = 1e6  # metres, for a projection without a far plane
_RIGID = 1e-2  # how far from orthonormal a view's rotation may be


class Lens(NamedTuple):
    """`setback` is the metres by which an orthographic camera is moved back, so that `near` is positive."""

    intrinsics: Floats
    near: float
    far: float
    perspective: bool
    setback: float
    # The depth buffer holds offset + scale / depth in perspective, and offset + scale * depth otherwise.
    depth_offset: float
    depth_scale: float

    def depth_buffer(self, depth: Floats32) -> Floats32:
        """From metres to 0 at the near plane, and 1 at the far plane or where nothing is."""
        scale = np.float32(self.depth_scale)
        buffer: Floats32 = scale / depth if self.perspective else scale * depth
        buffer += np.float32(self.depth_offset)
        return buffer.clip(0, 1, out=buffer)


def lens_of(projection_matrix: ArrayLike, size: tuple[int, int]) -> Lens:
    numbers = _numbers(projection_matrix, "projectionMatrix")
    (sx, a, b, c), (skew, sy, d, e), (zx, zy, zz, zw), (tx, ty, tz, tw) = numbers.reshape(4, 4).tolist()
    perspective, setback = (zw, tw) == (-1, 0), 0.0
    if perspective and zz < 0 and tz < 0:
        near, far = tz / (zz - 1), min(tz / (zz + 1), _FARTHEST) if zz < -1 else _FARTHEST
        (x, y), stray, offset, scale = (-zx, -zy), (tx, ty), (1 - zz) / 2, tz / 2
    elif (zw, tw) == (0, 1) and zz < 0:
        near, far = (tz + 1) / zz, (tz - 1) / zz
        setback = 0.0 if near > 0 else (far - near) / 1000 - near
        near, far = near + setback, far + setback
        (x, y), stray, offset, scale = (tx, ty), (zx, zy), -near / (far - near), 1 / (far - near)
    else:
        raise InvalidValueError(
            f"projectionMatrix must be OpenGL's, in columns and with near before far, not {numbers.tolist()}"
        )
    if min(sx, sy) <= 0 or any((a, b, c, d, e, skew, *stray)):
        raise InvalidValueError(f"projectionMatrix must not mirror or skew the picture: {numbers.tolist()}")
    width, height = size
    # TinyRenderer samples each pixel at its bottom left corner, where OpenGL samples the centre.
    center_x, center_y = (1 + x) * width / 2, (1 - y) * height / 2 - 1
    intrinsics = np.array([(sx * width / 2, 0, center_x), (0, sy * height / 2, center_y), (0, 0, 1)])
    return Lens(intrinsics, near, far, perspective, setback, offset, scale)


def world_from_camera(view_matrix: ArrayLike, setback: float) -> Floats:
    numbers = _numbers(view_matrix, "viewMatrix")
    (ax, bx, cx, aw), (ay, by, cy, bw), (az, bz, cz, cw), (x, y, z, w) = numbers.reshape(4, 4).tolist()
    # PyBullet's axes are rounded to float32. Making them exact here spares the renderer a slow SVD.
    given_right, given_down, given_ahead = (ax, ay, az), (-bx, -by, -bz), (-cx, -cy, -cz)
    ahead = _unit(given_ahead)
    right = _unit(cross(given_down, ahead))
    down = cross(ahead, right)
    error = math.dist(right + down + ahead, given_right + given_down + given_ahead)
    if not error < _RIGID or math.dist((aw, bw, cw, w), (0, 0, 0, 1)) > 1e-6:
        raise InvalidValueError(
            "viewMatrix must only turn and move, and be in columns; computeViewMatrix gives such a one "
            f"unless the camera looks along its up vector: {numbers.tolist()}"
        )
    rows = [(a, b, c, b * y + c * (z - setback) - a * x) for a, b, c in zip(right, down, ahead, strict=True)]
    return np.array([*rows, (0, 0, 0, 1)])


def default_matrices(client: Client) -> tuple[ArrayLike, ArrayLike]:
    """The view and projection that PyBullet takes when it is given none: its window's, or a fixed one."""
    width, _, view, projection, *_ = client.getDebugVisualizerCamera()
    if width:
        return view, projection
    return (
        client.computeViewMatrixFromYawPitchRoll((0, 0, 0), 1.5, -80, -10, 0, 2),
        client.computeProjectionMatrixFOV(90, 4 / 3, 0.01, 1000),
    )


def _numbers(matrix: ArrayLike, name: str) -> Floats:
    try:
        numbers = np.asarray(matrix, np.float64)
    except (TypeError, ValueError, OverflowError):
        numbers = np.zeros(0)
    if numbers.shape != (16,) or not np.isfinite(numbers).all():
        raise InvalidValueError(f"{name} must be 16 finite numbers, column by column, not {matrix!r:.200}")
    return numbers


def _unit(vector: Vec) -> Vec:
    """Not a number for a zero vector."""
    length = math.hypot(*vector) or math.nan
    return vector[0] / length, vector[1] / length, vector[2] / length
