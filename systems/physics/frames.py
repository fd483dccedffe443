"""Between Transforms, which have parents and scale, and bodies, which have only a pose in the world."""

import math
from collections.abc import Callable

import numpy as np

from components.transform import Transform
from cubelet_core.arrays import Floats, Ints
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.rotations import IDENTITY, matrix_from_quat, quat_from_matrix, quat_multiply
from cubelet_core.physics._kernels import put_roots
from cubelet_core.physics.poses import Pose
from ecs.table import Columns, mark_written, untracked
from systems.physics.checks import MAX_DISTANCE


def check_transform(transform: Transform) -> None:
    (a, b, c, x), (d, e, f, y), (g, h, i, z), _ = transform.matrix.tolist()
    if not math.hypot(a, b, c, d, e, f, g, h, i, x, y, z) <= MAX_DISTANCE:
        raise InvalidValueError(
            f"its place in the world must be finite and within ±{MAX_DISTANCE:g}; it has {transform!r}"
        )
    if a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) == 0:
        raise InvalidValueError("it cannot collide while its scale, or a parent's, is zero along an axis")


def pose_of(columns: Columns, row: int) -> Pose:
    """The pose of a body, as of the last "transforms" phase."""
    rotation, parent = untracked(columns, "rotation")[row], columns.parent_row[row]
    if parent >= 0:
        rotation = quat_multiply(_rotations(columns.world_from_local[parent]), rotation)
    x, y, z, w = rotation.tolist()
    length = math.hypot(x, y, z, w)
    unit = (x / length, y / length, z / length, w / length) if length else IDENTITY
    return Pose(tuple(columns.world_from_local[row, :3, 3].tolist()), unit)


def has_stretched_parent(columns: Columns, row: int) -> bool:
    """Whether the space that a row turns in is scaled more along one direction than another."""
    if (parent := columns.parent_row[row]) < 0:
        return False
    most, _, least = np.linalg.svd(columns.world_from_local[parent, :3, :3], compute_uv=False)
    return bool(most > 1.01 * least)


def body_from_entity(world_from_body: Pose, transform: Transform) -> Floats:
    """A 3x4 matrix, rounded so that the same shape gives the same numbers however the body is turned."""
    matrix = transform.matrix[:3].copy()
    matrix[:, 3] -= world_from_body.position
    return np.asarray((matrix_from_quat(world_from_body.rotation).T @ matrix).round(9) + 0.0)


def write_poses(columns: Columns, rows: Ints, poses: Floats, propagate: Callable[[], None]) -> None:
    """Put rows at (N, 7) world poses. `propagate` brings the world matrices up to date."""
    position, rotation = untracked(columns, "position"), untracked(columns, "rotation")
    mark_written(columns, rows)
    if put_roots(position, rotation, columns.level, rows, poses):
        levels = columns.level[rows]
        for level in np.unique(levels[levels > 0]):
            here, wanted = rows[levels == level], poses[levels == level]
            propagate()  # the parents may be among the rows
            parents = columns.world_from_local[columns.parent_row[here]]
            offsets = wanted[:, :3] - parents[:, :3, 3]
            positions = np.linalg.solve(parents[:, :3, :3], offsets[..., None])[..., 0]
            rotations = quat_multiply(_rotations(parents) * (-1, -1, -1, 1), wanted[:, 3:])
            mark_written(columns, here)
            position[here], rotation[here] = positions, rotations
    propagate()


def _rotations(matrices: Floats) -> Floats:
    """A mirror is taken to flip all three axes, since that alone commutes with a child's rotation."""
    linear = matrices[..., :3, :3]
    signs = np.sign(np.linalg.det(linear))[..., None, None]
    return quat_from_matrix(signs * linear / np.linalg.norm(linear, axis=-2, keepdims=True))
