"""World matrices and world boxes for whole columns.

These run several times a step. In NumPy their calls alone cost more than the physics of a small scene.
"""

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy


def update_matrices(
    const double[:, ::1] position, const double[:, ::1] rotation, const double[:, ::1] scale,
    double[:, :, ::1] world_from_local, const int32_t[::1] parent_row, const unsigned char[::1] is_parent,
    int64_t[::1] moved_at, const int64_t[::1] written, const int64_t[::1] children, int64_t tick,
    int64_t[::1] moved not None,
):
    cdef Py_ssize_t count = position.shape[0], row, parent, index, found = 0
    cdef Py_ssize_t written_count = count if written is None else written.shape[0]
    cdef double parent_from_local[12]
    cdef double matrix[12]
    cdef bint visit_children = False
    if not (
        count == rotation.shape[0] == scale.shape[0] == world_from_local.shape[0] == parent_row.shape[0]
        and count == moved_at.shape[0] == is_parent.shape[0] and position.shape[1] == scale.shape[1] == 3
        and rotation.shape[1] == world_from_local.shape[1] == world_from_local.shape[2] == 4
        and moved.shape[0] >= written_count + children.shape[0]
    ):
        raise ValueError("the columns do not match")
    for index in range(written_count):
        row = index if written is None else written[index]
        if not 0 <= row < count:
            raise IndexError(f"there is no row {row}")
        if parent_row[row] >= 0:
            # A child waits for its parent. A negative stamp says that it was written to.
            moved_at[row] = -abs(moved_at[row])
            visit_children = True
            continue
        compose(&position[row, 0], &rotation[row, 0], &scale[row, 0], matrix)
        if replace(&world_from_local[row, 0, 0], matrix) or moved_at[row] == 0:
            moved_at[row] = tick
            moved[found] = row
            found += 1
            visit_children |= is_parent[row]
    for index in range(children.shape[0] if visit_children else 0):
        row = children[index]
        parent = parent_row[row] if 0 <= row < count else -1
        if not 0 <= parent < count:
            raise IndexError(f"row {row} has no parent row")
        if moved_at[row] <= 0 or moved_at[parent] == tick:
            moved_at[row] = abs(moved_at[row])
            compose(&position[row, 0], &rotation[row, 0], &scale[row, 0], parent_from_local)
            multiply(&world_from_local[parent, 0, 0], parent_from_local, matrix)
            if replace(&world_from_local[row, 0, 0], matrix) or moved_at[row] == 0 or moved_at[parent] == tick:
                moved_at[row] = tick
                moved[found] = row
                found += 1
    return found


def update_boxes(
    const double[:, :, ::1] local_boxes, const int32_t[::1] local_box, double[:, ::1] low, double[:, ::1] high,
    const int32_t[::1] transform_row, const double[:, :, ::1] world_from_local, const int32_t[::1] bounds_row,
    const int64_t[::1] moved not None,
):
    cdef Py_ssize_t count = transform_row.shape[0], index, row, source, box
    cdef double center, half_extent, entry
    cdef int axis, column
    if not (
        count == local_box.shape[0] == low.shape[0] == high.shape[0]
        and local_boxes.shape[1] == 2 and local_boxes.shape[2] == low.shape[1] == high.shape[1] == 3
        and world_from_local.shape[0] == bounds_row.shape[0]
        and world_from_local.shape[1] == world_from_local.shape[2] == 4
    ):
        raise ValueError("the columns do not match")
    for index in range(moved.shape[0]):
        source = moved[index]
        if not 0 <= source < bounds_row.shape[0]:
            raise IndexError(f"there is no matrix {source}")
        row = bounds_row[source]
        if not (0 <= row < count and transform_row[row] == source):  # its box may have gone to another entity
            continue
        box = local_box[row]
        if not 0 <= box < local_boxes.shape[0]:
            raise IndexError(f"there is no box {box}")
        for axis in range(3):
            center = world_from_local[source, axis, 3]
            half_extent = 0
            for column in range(3):  # halving first keeps the sum of two huge bounds finite
                entry = world_from_local[source, axis, column]
                center += entry * (local_boxes[box, 0, column] / 2 + local_boxes[box, 1, column] / 2)
                half_extent += fabs(entry) * (local_boxes[box, 1, column] / 2 - local_boxes[box, 0, column] / 2)
            low[row, axis] = center - half_extent
            high[row, axis] = center + half_extent


cdef inline bint replace(double* old, const double* new) noexcept nogil:
    """Copies three rows, and tells whether they differ. Bits are compared, so that a NaN equals itself."""
    cdef uint64_t before, after, difference = 0
    cdef int index
    for index in range(12):  # `memcmp`'s wide loads would stall on numbers that were just stored
        memcpy(&before, old + index, 8)
        memcpy(&after, new + index, 8)
        difference |= before ^ after
        old[index] = new[index]
    return difference != 0


cdef inline void compose(const double* position, const double* quat, const double* scale, double* out) noexcept nogil:
    """Three rows of T·R·S, from a position, a quaternion of any length and a scale."""
    cdef double x = quat[0], y = quat[1], z = quat[2], w = quat[3]
    cdef double twice = 2 / (x * x + y * y + z * z + w * w + 1e-300)
    cdef double xx = twice * x * x, yy = twice * y * y, zz = twice * z * z
    cdef double xy = twice * x * y, xz = twice * x * z, yz = twice * y * z
    cdef double wx = twice * x * w, wy = twice * y * w, wz = twice * z * w
    set_row(out, position[0], scale, 1 - yy - zz, xy - wz, xz + wy)
    set_row(out + 4, position[1], scale, xy + wz, 1 - xx - zz, yz - wx)
    set_row(out + 8, position[2], scale, xz - wy, yz + wx, 1 - xx - yy)


cdef inline void set_row(double* row, double shift, const double* scale, double a, double b, double c) noexcept nogil:
    row[0] = a * scale[0]
    row[1] = b * scale[1]
    row[2] = c * scale[2]
    row[3] = shift


include "matrices.pxi"
