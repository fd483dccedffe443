"""World matrices and world boxes for whole columns.

These run several times a step. In NumPy their calls alone cost more than the physics of a small scene.
"""

from libc.math cimport fabs
from libc.stdint cimport int64_t
from libc.string cimport memcmp, memcpy


def update_matrices(
    const double[:, ::1] position, const double[:, ::1] rotation, const double[:, ::1] scale, double[:, ::1] seen,
    double[:, :, ::1] world_from_local, const int64_t[::1] parent_row, int64_t[::1] moved_at,
    const int64_t[::1] children, int64_t tick,
):
    cdef Py_ssize_t count = position.shape[0], row, parent, index
    cdef double parent_from_local[12]
    cdef bint moved = False
    if not (
        count == rotation.shape[0] == scale.shape[0] == world_from_local.shape[0] == parent_row.shape[0]
        and count == moved_at.shape[0] <= seen.shape[0] and position.shape[1] == scale.shape[1] == 3
        and rotation.shape[1] == world_from_local.shape[1] == world_from_local.shape[2] == 4 and seen.shape[1] == 10
    ):
        raise ValueError("the columns do not match")
    for row in range(count):
        # Bytes are compared, so that a NaN equals itself.
        if (
            moved_at[row] == tick or memcmp(&position[row, 0], &seen[row, 0], 24)
            or memcmp(&rotation[row, 0], &seen[row, 3], 32) or memcmp(&scale[row, 0], &seen[row, 7], 24)
        ):
            memcpy(&seen[row, 0], &position[row, 0], 24)
            memcpy(&seen[row, 3], &rotation[row, 0], 32)
            memcpy(&seen[row, 7], &scale[row, 0], 24)
            compose(&seen[row, 0], &world_from_local[row, 0, 0])
            moved_at[row] = tick
            moved = True
    for index in range(children.shape[0] if moved else 0):
        row = children[index]
        parent = parent_row[row] if 0 <= row < count else -1
        if not 0 <= parent < count:
            raise IndexError(f"row {row} has no parent row")
        if moved_at[row] == tick or moved_at[parent] == tick:
            compose(&seen[row, 0], parent_from_local)
            multiply(&world_from_local[parent, 0, 0], parent_from_local, &world_from_local[row, 0, 0])
            moved_at[row] = tick
    return moved


def update_boxes(
    const double[:, ::1] local_min, const double[:, ::1] local_max, double[:, ::1] low, double[:, ::1] high,
    const int64_t[::1] matrix_row, const double[:, :, ::1] world_from_local, const int64_t[::1] moved_at, int64_t since,
):
    cdef Py_ssize_t count = matrix_row.shape[0], row, source
    cdef double center, reach, entry
    cdef int axis, column
    if not (
        count == local_min.shape[0] == local_max.shape[0] == low.shape[0] == high.shape[0]
        and local_min.shape[1] == local_max.shape[1] == low.shape[1] == high.shape[1] == 3
        and world_from_local.shape[0] == moved_at.shape[0] and world_from_local.shape[1] == world_from_local.shape[2] == 4
    ):
        raise ValueError("the columns do not match")
    for row in range(count):
        source = matrix_row[row]
        if not 0 <= source < moved_at.shape[0]:
            raise IndexError(f"there is no matrix {source}")
        for axis in range(3 if moved_at[source] > since else 0):
            center = world_from_local[source, axis, 3]
            reach = 0
            for column in range(3):  # halving first keeps the sum of two huge bounds finite
                entry = world_from_local[source, axis, column]
                center += entry * (local_min[row, column] / 2 + local_max[row, column] / 2)
                reach += fabs(entry) * (local_max[row, column] / 2 - local_min[row, column] / 2)
            low[row, axis] = center - reach
            high[row, axis] = center + reach


cdef inline void compose(const double* pose, double* out) noexcept nogil:
    """Three rows of T·R·S, from a position, a quaternion of any length and a scale."""
    cdef double x = pose[3], y = pose[4], z = pose[5], w = pose[6]
    cdef double twice = 2 / (x * x + y * y + z * z + w * w + 1e-300)
    cdef double xx = twice * x * x, yy = twice * y * y, zz = twice * z * z
    cdef double xy = twice * x * y, xz = twice * x * z, yz = twice * y * z
    cdef double wx = twice * x * w, wy = twice * y * w, wz = twice * z * w
    set_row(out, pose, 0, 1 - yy - zz, xy - wz, xz + wy)
    set_row(out, pose, 1, xy + wz, 1 - xx - zz, yz - wx)
    set_row(out, pose, 2, xz - wy, yz + wx, 1 - xx - yy)


cdef inline void set_row(double* out, const double* pose, int row, double a, double b, double c) noexcept nogil:
    out[4 * row] = a * pose[7]
    out[4 * row + 1] = b * pose[8]
    out[4 * row + 2] = c * pose[9]
    out[4 * row + 3] = pose[row]


include "matrices.pxi"
