# From the runs of a voxel brick, in Morton order, to dense cells.

cdef struct Unpacking:
    const uint16_t* starts
    const uint32_t* values
    Py_ssize_t runs, run  # how many there are, and the one that was reached
    uint8_t* cells
    Py_ssize_t side


def unpack_runs(
    uint8_t[:, :, ::1] cells, const uint16_t[::1] starts, const uint32_t[::1] values, int codes,
    Py_ssize_t x, Py_ssize_t y, Py_ssize_t z, Py_ssize_t side,
):
    if not (cells.shape[0] == cells.shape[1] == cells.shape[2] > 0 and starts.shape[0] == values.shape[0] > 0):
        raise ValueError("the cells must be a cube, and each run needs a value")
    cdef Unpacking job = Unpacking(&starts[0], &values[0], starts.shape[0], 0, &cells[0, 0, 0], cells.shape[0])
    unpack_octant(&job, 0, codes, x, y, z, side)


cdef void unpack_octant(
    Unpacking* job, int first, int codes, Py_ssize_t x, Py_ssize_t y, Py_ssize_t z, Py_ssize_t side
) noexcept nogil:
    """Octants come in the order of their codes, so the search for a run only goes forwards."""
    cdef Py_ssize_t i, j, near = max(z, 0), far = min(z + side, job.side), half = side // 2
    cdef int octant
    if max(x, y, z) >= job.side or min(x, y, z) + side <= 0:
        return
    while job.run + 1 < job.runs and job.starts[job.run + 1] <= first:
        job.run += 1
    if half and job.run + 1 < job.runs and job.starts[job.run + 1] < first + codes:
        for octant in range(8):
            unpack_octant(
                job, first + octant * (codes // 8), codes // 8,
                x + (octant & 1) * half, y + (octant >> 1 & 1) * half, z + (octant >> 2) * half, half,
            )
    elif job.values[job.run]:
        for i in range(max(x, 0), min(x + side, job.side)):
            for j in range(max(y, 0), min(y + side, job.side)):
                memset(job.cells + (i * job.side + j) * job.side + near, 1, far - near)
