# What follows from the poses that a step gave.


def move_slow_centers(
    double[:, ::1] centers, const double[::1] limits, double most, const int64_t[::1] handles,
    const double[:, :] positions,
):
    cdef Py_ssize_t index, handle
    cdef double square, gone, limit
    cdef int axis
    if not (
        centers.shape[0] == limits.shape[0] and handles.shape[0] == positions.shape[0]
        and centers.shape[1] == positions.shape[1] == 3
    ):
        raise ValueError("the tables do not match")
    for index in range(handles.shape[0]):
        handle = handles[index]
        if not 0 <= handle < centers.shape[0]:
            raise IndexError(f"there is no body {handle}")
        square, limit = 0, fmin(limits[handle], most)
        for axis in range(3):
            gone = positions[index, axis] - centers[handle, axis]
            square += gone * gone
        if square > limit * limit:
            return False
    for index in range(handles.shape[0]):
        for axis in range(3):
            centers[handles[index], axis] = positions[index, axis]
    return True


def put_roots(
    double[:, ::1] position, double[:, ::1] rotation, const int16_t[::1] level, const int64_t[::1] rows,
    const double[:, ::1] poses,
):
    cdef Py_ssize_t index, row, children = 0
    if not (
        position.shape[0] == rotation.shape[0] == level.shape[0] and rows.shape[0] == poses.shape[0]
        and position.shape[1] == 3 and rotation.shape[1] == 4 and poses.shape[1] == 7
    ):
        raise ValueError("the columns do not match")
    for index in range(rows.shape[0]):
        row = rows[index]
        if not 0 <= row < level.shape[0]:
            raise IndexError(f"there is no row {row}")
        if level[row]:
            children += 1
        else:
            memcpy(&position[row, 0], &poses[index, 0], 3 * sizeof(double))
            memcpy(&rotation[row, 0], &poses[index, 3], 4 * sizeof(double))
    return children
