# Which regions of which grounds each body can reach within a step.

cdef double MARGIN = 0.04  # metres: more than the distance at which either engine makes a contact
cdef double MAX_REBOUND = 1.0  # metres that a body is allowed for going any other way than it heads


# The numbers in a row of `_kernels.pyi`'s tables.
cdef struct Body:
    double center[3]
    double halves[3]
    double radius, layers, mask


cdef struct Grid:
    double ground_from_world[3][4]
    double origin[3]
    double end[3]
    double side[3]
    double layers, mask, tag


def reached_spans(
    const double[:, ::1] bodies, const int64_t[::1] handles, const double[:, :, ::1] world_from_entity,
    const double[:, :, ::1] motions, const double[:, ::1] grids,
):
    cdef Py_ssize_t index, ground
    cdef const Body* body
    cdef const Grid* grid
    cdef int64_t span[6]
    cdef double length, pad
    cdef dict wanted = {}
    if not (
        handles.shape[0] == world_from_entity.shape[0] == motions.shape[0]
        and world_from_entity.shape[1] == world_from_entity.shape[2] == 4
        and motions.shape[1] == 2 and motions.shape[2] == 3
        and bodies.shape[1] * sizeof(double) == sizeof(Body) and grids.shape[1] * sizeof(double) == sizeof(Grid)
    ):
        raise ValueError("the tables do not match")
    for index in range(handles.shape[0]):
        if not 0 <= handles[index] < bodies.shape[0]:
            raise IndexError(f"there is no body {handles[index]}")
        body = <const Body*>&bodies[handles[index], 0]
        length = norm(&motions[index, 0, 0])
        pad = MARGIN + fmin(norm(&motions[index, 1, 0]), 2) * body.radius
        for ground in range(grids.shape[0]):
            grid = <const Grid*>&grids[ground, 0]
            if <int64_t>body.layers & <int64_t>grid.mask and <int64_t>body.mask & <int64_t>grid.layers and reach(
                body, &world_from_entity[index, 0, 0], &motions[index, 0, 0], fmin(length, MAX_REBOUND), pad, grid, span
            ):
                wanted.setdefault(handles[index], {})[<int64_t>grid.tag] = (
                    span[0], span[1], span[2], span[3], span[4], span[5]
                )
    return wanted


cdef inline double norm(const double* vector) noexcept nogil:
    return sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2])


cdef inline bint reach(
    const Body* body, const double* world_from_entity, const double* travel, double rebound, double pad,
    const Grid* grid, int64_t* span,
) noexcept nogil:
    """Gives the first and the last region, and whether the swept box meets the ground's bounds."""
    cdef const double* row
    cdef double center, half, along, entry, low, high, last
    cdef int axis, column
    for axis in range(3):
        row = grid.ground_from_world[axis]
        center, half = row[3], pad
        for column in range(4):
            entry = (
                row[0] * world_from_entity[column] + row[1] * world_from_entity[4 + column]
                + row[2] * world_from_entity[8 + column]
            )
            center += entry * body.center[column] if column < 3 else entry
            half += fabs(entry) * body.halves[column] if column < 3 else 0
        along = row[0] * travel[0] + row[1] * travel[1] + row[2] * travel[2]
        low, high = center - half + fmin(along, -rebound), center + half + fmax(along, rebound)
        if not (low <= grid.end[axis] and high >= grid.origin[axis]):  # also for a NaN
            return False
        last = fmax(ceil((grid.end[axis] - grid.origin[axis]) / grid.side[axis] - 1e-9) - 1, 0)
        span[axis] = <int64_t>fmin(fmax(floor((low - grid.origin[axis]) / grid.side[axis]), 0), last)
        span[3 + axis] = <int64_t>fmin(floor((high - grid.origin[axis]) / grid.side[axis]), last)
    return True
