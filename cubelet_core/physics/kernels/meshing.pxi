# Greedy meshing of a small cube of cells. Its outermost layer only hides faces.

cdef enum:
    MAX_SIDE = 34  # cells: a region of 32, with that layer


def exposed_faces(const uint8_t[:, :, ::1] filled, origin, cell_size, double offset):
    cdef Py_ssize_t side = checked_side(filled), count, index
    cdef Py_ssize_t strides[3]
    cdef uint8_t left[MAX_SIDE * MAX_SIDE * MAX_SIDE]
    cdef const uint8_t* cells = &filled[0, 0, 0]
    cdef double start[3]
    cdef double size[3]
    cdef int order[3]
    cdef int block[6]
    cdef int axis, outwards, corner, each, axes_used = 0
    cdef list found = []
    start, size = origin, cell_size
    strides[0], strides[1], strides[2] = side * side, side, 1
    for axis in range(3):
        for outwards in range(-1, 2, 2):
            keep_inner(cells, side, outwards * strides[axis], left)
            # Seen from outside, the first of these turns counter-clockwise into the second.
            order[0], order[1] = (axis + 1) % 3, (axis + 2) % 3
            if outwards < 0:
                order[0], order[1] = order[1], order[0]
            index = 0
            while (index := take_block(left, side, index, order, 2, block)) >= 0:
                axes_used |= 1 << axis
                block[axis] += outwards > 0
                found.append((order[0], order[1], axis, outwards, block))
    count = len(found)
    points, faces = np.empty((4 * count, 3)), np.empty((2 * count, 3), np.int32)
    cdef double[:, ::1] places = points
    cdef int32_t[:, ::1] corners = faces
    cdef int u, v, at
    for index in range(count):
        u, v, axis, outwards, numbers = found[index]
        block = numbers
        for corner in range(4):
            for each in range(3):
                at = block[each] + block[3 + each] * (each == u and 0 < corner < 3 or each == v and corner > 1)
                places[4 * index + corner, each] = start[each] + at * size[each]
            places[4 * index + corner, axis] += outwards * offset
        for each in range(2):
            corners[2 * index + each, 0] = 4 * index
            corners[2 * index + each, 1] = 4 * index + each + 1
            corners[2 * index + each, 2] = 4 * index + each + 2
    return points, faces, axes_used & (axes_used - 1) != 0


def filling_boxes(const uint8_t[:, :, ::1] filled):
    cdef Py_ssize_t side = checked_side(filled), index = 0
    cdef uint8_t left[MAX_SIDE * MAX_SIDE * MAX_SIDE]
    cdef int order[3]
    cdef int block[6]
    cdef list found = []
    order[0], order[1], order[2] = 0, 2, 1  # layers first, so that a level floor is one box
    keep_inner(&filled[0, 0, 0], side, 0, left)
    while (index := take_block(left, side, index, order, 3, block)) >= 0:
        found += block[0], block[1], block[2], block[0] + block[3], block[1] + block[4], block[2] + block[5]
    return np.array(found, np.int64).reshape(-1, 2, 3)


cdef Py_ssize_t checked_side(const uint8_t[:, :, ::1] filled) except -1:
    if not 3 <= filled.shape[0] == filled.shape[1] == filled.shape[2] <= MAX_SIDE:
        raise ValueError(f"the cells must be a cube with a side of 3 to {MAX_SIDE}")
    return filled.shape[0]


cdef void keep_inner(const uint8_t* cells, Py_ssize_t side, Py_ssize_t cover, uint8_t* left) noexcept nogil:
    """Marks the solid cells within the outermost layer, except those with a solid one `cover` further on."""
    cdef Py_ssize_t x, y, index, row
    memset(left, 0, side * side * side)
    for x in range(1, side - 1):
        for y in range(1, side - 1):
            row = (x * side + y) * side
            for index in range(row + 1, row + side - 1):
                left[index] = (cells[index] != 0) & (cover == 0 or cells[index + cover] == 0)


cdef Py_ssize_t take_block(
    uint8_t* left, Py_ssize_t side, Py_ssize_t index, const int* order, int axes, int* block
) noexcept nogil:
    """Grows a block along the first `axes` of `order` from the next marked cell, and clears its marks.

    Gives that cell's index, or -1. `block` gets its place within the outermost layer, and then its size.
    """
    cdef Py_ssize_t strides[3]
    cdef int size[3]
    cdef int step, axis, length
    while index < side * side * side and not left[index]:
        index += 1
    if index == side * side * side:
        return -1
    strides[0], strides[1], strides[2] = side * side, side, 1
    size[0] = size[1] = size[2] = 1
    for step in range(axes):
        axis, length = order[step], 1
        while visit(left + index + length * strides[axis], side, size, False):  # no outermost cell is marked
            length += 1
        size[axis] = length
    visit(left + index, side, size, True)
    for axis in range(3):
        block[axis], block[3 + axis] = index // strides[axis] % side - 1, size[axis]
    return index


cdef inline bint visit(uint8_t* first, Py_ssize_t side, const int* size, bint clears) noexcept nogil:
    """Whether all cells of a block are marked."""
    cdef Py_ssize_t x, y, z
    for x in range(size[0]):
        for y in range(size[1]):
            for z in range(size[2]):
                if not first[(x * side + y) * side + z]:
                    return False
                if clears:
                    first[(x * side + y) * side + z] = 0
    return True
