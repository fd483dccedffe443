"""Quaternions (x, y, z, w), Euler angles and 4x4 matrices for column vectors.

Every function takes one value or a batch along leading axes, unless it says otherwise.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Floats

IDENTITY = (0.0, 0.0, 0.0, 1.0)
Y_UP = (0.0, 1.0, 0.0)


def normalized(vectors: ArrayLike) -> Floats:
    """Unit vectors along the last axis. A zero vector stays zero."""
    values = np.asarray(vectors, np.float64)
    length = np.sqrt(np.einsum("...i,...i->...", values, values))[..., None]
    return np.asarray(values / np.where(length > 0, length, 1))


def unit(x: float, y: float, z: float) -> tuple[float, float, float]:
    """`normalized` for one vector, at a tenth of the cost."""
    length = math.sqrt(x * x + y * y + z * z) or 1
    return x / length, y / length, z / length


def quat_multiply(second: ArrayLike, first: ArrayLike) -> Floats:
    """The rotation that applies `first` and then `second`."""
    ax, ay, az, aw = np.moveaxis(np.asarray(second, np.float64), -1, 0)
    bx, by, bz, bw = np.moveaxis(np.asarray(first, np.float64), -1, 0)
    x = aw * bx + ax * bw + ay * bz - az * by
    y = aw * by - ax * bz + ay * bw + az * bx
    z = aw * bz + ax * by - ay * bx + az * bw
    w = aw * bw - ax * bx - ay * by - az * bz
    return np.stack([x, y, z, w], axis=-1)


def quat_from_axis_angle(axis: ArrayLike, degrees: ArrayLike) -> Floats:
    """A turn about `axis` by the right-hand rule."""
    half = np.radians(np.asarray(degrees, np.float64))[..., None] / 2
    vector = normalized(axis) * np.sin(half)
    return np.concatenate([vector, np.broadcast_to(np.cos(half), (*vector.shape[:-1], 1))], axis=-1)


def quat_from_euler(degrees: ArrayLike) -> Floats:
    """The rotation Rx·Ry·Rz (intrinsic XYZ), which is what a scene's three angles mean."""
    half = np.radians(np.asarray(degrees, np.float64)).T / 2
    (sx, sy, sz), (cx, cy, cz) = np.sin(half), np.cos(half)
    x = sx * cy * cz + cx * sy * sz
    y = cx * sy * cz - sx * cy * sz
    z = cx * cy * sz + sx * sy * cz
    w = cx * cy * cz - sx * sy * sz
    return np.array([x, y, z, w]).T


def euler_from_quat(quat: ArrayLike) -> Floats:
    """The inverse of `quat_from_euler`. Where y is ±90°, x takes the whole turn and z is 0."""
    m = matrix_from_quat(quat)
    cos_y = np.hypot(m[..., 0, 0], m[..., 0, 1])
    locked = cos_y < 1e-8
    x = np.where(locked, np.arctan2(m[..., 2, 1], m[..., 1, 1]), np.arctan2(-m[..., 1, 2], m[..., 2, 2]))
    z = np.where(locked, 0, np.arctan2(-m[..., 0, 1], m[..., 0, 0]))
    return np.asarray(np.degrees(np.stack([x, np.arctan2(m[..., 0, 2], cos_y), z], axis=-1)))


def matrix_from_quat(quat: ArrayLike) -> Floats:
    """The 3x3 rotation matrix. The quaternion need not have unit length; zero gives the identity."""
    values = np.asarray(quat, np.float64)
    # Plain floats are ten times as fast as NumPy scalars, and a single rotation is the common case.
    x, y, z, w = values.ravel().tolist() if values.size == 4 else np.ascontiguousarray(values.T)
    scale = 2 / (x * x + y * y + z * z + w * w + 1e-300)
    sx, sy, sz = scale * x, scale * y, scale * z
    xx, yy, zz = sx * x, sy * y, sz * z
    xy, xz, yz = sx * y, sx * z, sy * z
    wx, wy, wz = sx * w, sy * w, sz * w
    rows = [1 - yy - zz, xy - wz, xz + wy, xy + wz, 1 - xx - zz, yz - wx, xz - wy, yz + wx, 1 - xx - yy]
    return np.array(rows).T.reshape(*values.shape[:-1], 3, 3)


def quat_from_matrix(matrix: ArrayLike) -> Floats:
    """The unit quaternion of a 3x3 rotation matrix, with w >= 0."""
    (a, b, c), (d, e, f), (g, h, i) = np.moveaxis(np.asarray(matrix, np.float64), (-2, -1), (0, 1))
    # Each row is the quaternion times one of its own parts; the largest part loses the least precision.
    rows = [
        [1 + a - e - i, b + d, c + g, h - f],
        [b + d, 1 - a + e - i, f + h, c - g],
        [c + g, f + h, 1 - a - e + i, d - b],
        [h - f, c - g, d - b, 1 + a + e + i],
    ]
    table = np.moveaxis(np.array(rows), (0, 1), (-2, -1))
    best = np.einsum("...ii->...i", table).argmax(axis=-1)
    quat = normalized(np.take_along_axis(table, best[..., None, None], axis=-2)[..., 0, :])
    return np.where(quat[..., 3:] < 0, -quat, quat)


def rotate(quat: ArrayLike, vectors: ArrayLike) -> Floats:
    """`vectors` turned by `quat`."""
    return np.asarray((matrix_from_quat(quat) @ np.asarray(vectors, np.float64)[..., None])[..., 0])


def look_matrix(direction: ArrayLike) -> Floats:
    """The one 3x3 rotation that points +Z along `direction` and keeps +X level."""
    x, y, z = unit(*np.asarray(direction, np.float64).tolist())
    level = (x * x + z * z) ** 0.5
    if level < 1e-9:
        # Straight up or down, or no direction: as if tilted there from facing +Z.
        sine, cosine, level = 0.0, 1.0, float(y == 0)
    else:
        sine, cosine = x / level, z / level
    return np.array([[cosine, -y * sine, level * sine], [0, level, y], [-sine, -y * cosine, level * cosine]])


def world_from_upright(up: ArrayLike) -> Floats:
    """The one 3x3 rotation that takes +Y to `up` the shortest way. For +Z, it takes +Z to -Y."""
    x, y, z = normalized(up).tolist()
    level = (x * x + z * z) ** 0.5
    sine, cosine = (x / level, z / level) if level > 1e-9 else (0.0, 1.0)
    dip = 1 - y
    return np.array(
        [
            [1 - dip * sine * sine, x, -dip * sine * cosine],
            [-x, y, -z],
            [-dip * sine * cosine, z, 1 - dip * cosine * cosine],
        ]
    )


def level_look_matrix(direction: ArrayLike, up: tuple[float, float, float]) -> Floats:
    """`look_matrix` in a world whose vertical is `up`."""
    if up == Y_UP:
        return look_matrix(direction)
    turn = world_from_upright(up)
    return turn @ look_matrix(np.asarray(direction) @ turn)


def compose(position: ArrayLike, rotation: ArrayLike = IDENTITY, scale: ArrayLike = 1.0) -> Floats:
    """The 4x4 matrix T·R·S."""
    origin = np.asarray(position, np.float64)
    linear = matrix_from_quat(rotation) * np.atleast_1d(np.asarray(scale, np.float64))[..., None, :]
    matrix = np.zeros((*np.broadcast_shapes(origin.shape[:-1], linear.shape[:-2]), 4, 4))
    matrix[..., :3, :3] = linear
    matrix[..., :3, 3] = origin
    matrix[..., 3, 3] = 1
    return matrix


def decompose(matrix: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """Position, rotation and scale of a 4x4 matrix. A mirror goes into the x scale; shear is lost."""
    values = np.asarray(matrix, np.float64)
    linear = values[..., :3, :3]
    with np.errstate(invalid="ignore", over="ignore"):  # a matrix that is not finite gives NaN
        scale = np.linalg.norm(linear, axis=-2)
        scale[..., 0] *= np.where(np.linalg.det(linear) < 0, -1, 1)
        rotation = linear / np.where(scale == 0, 1, scale)[..., None, :]
        if not scale.all():
            flat = (scale == 0).any(axis=-1) & np.isfinite(scale).all(axis=-1)
            rotation[flat] = _nearest_rotations(rotation[flat])
        return values[..., :3, 3].copy(), quat_from_matrix(rotation), scale


def _nearest_rotations(matrices: Floats) -> Floats:
    """Fills in the axes that a scale of zero has wiped from (N, 3, 3) rotations."""
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.linalg.det(left @ right)[:, None]
    return np.asarray(left @ right)


def transform_points(matrix: Floats, points: ArrayLike) -> Floats:
    """(..., 3) `points` through one 4x4 `matrix`."""
    return np.asarray(np.asarray(points, np.float64) @ matrix[:3, :3].T + matrix[:3, 3])
