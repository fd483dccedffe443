# Conservative rasterization: a span is the part of one column of cells that something solid touches.
# Here x and z are in cells from the padded tile's corner, and y is in metres.

cdef double INSET = 1e-3  # cells by which faces are drawn in, so that one on a cell's border takes one cell
cdef double NONE = -INFINITY


cdef struct Span:
    int column
    float low, high
    float tread  # the highest part that is level enough to stand on, or NONE
    float rise  # what that part climbs across a cell's diagonal


cdef struct Polygon:
    int count
    double points[12][3]  # a triangle cut by four planes has seven, and rounding may add some


cdef int compare_spans(const void* first, const void* second) noexcept nogil:
    cdef const Span* a = <const Span*>first
    cdef const Span* b = <const Span*>second
    if a.column != b.column:
        return a.column - b.column
    return (a.low > b.low) - (a.low < b.low)


cdef inline void join(Span* into, const Span* other) noexcept:
    into.low, into.high = lesser(into.low, other.low), greater(into.high, other.high)
    if other.tread > into.tread or (other.tread == into.tread and other.rise > into.rise):
        into.tread, into.rise = other.tread, other.rise


cdef void clip(const Polygon* source, Polygon* result, int axis, double at, double side) noexcept:
    """Keep the part where side * (coordinate - at) is not negative."""
    cdef int now, k, before = source.count - 1
    cdef double a, b
    result.count = 0
    for now in range(source.count):
        if result.count > 10:
            return
        a, b = side * (source.points[before][axis] - at), side * (source.points[now][axis] - at)
        if (a >= 0) != (b >= 0):
            for k in range(3):
                result.points[result.count][k] = source.points[before][k] + (
                    (source.points[now][k] - source.points[before][k]) * a / (a - b)
                )
            result.count += 1
        if b >= 0:
            for k in range(3):
                result.points[result.count][k] = source.points[now][k]
            result.count += 1
        before = now


cdef inline void slab(const Polygon* source, Polygon* result, int axis, int cell) noexcept:
    cdef Polygon half
    clip(source, &half, axis, cell, 1)
    clip(&half, result, axis, cell + 1, -1)


cdef inline void extent(const Polygon* polygon, int axis, double* low, double* high) noexcept:
    cdef int k
    low[0], high[0] = INFINITY, -INFINITY
    for k in range(polygon.count):
        low[0], high[0] = lesser(low[0], polygon.points[k][axis]), greater(high[0], polygon.points[k][axis])


cdef inline int first_cell(double low) noexcept:
    """This and the next keep any number, NaN too, within the tile."""
    return <int>lesser(greater(low, 0), PADDED)


cdef inline int end_cell(double high) noexcept:
    return <int>lesser(greater(high + 1, 0), PADDED)


@cython.final
cdef class Spans:
    cdef Span* items
    cdef Py_ssize_t count, room
    cdef Py_ssize_t latest[COLUMNS]  # one past the index of each column's newest span
    cdef double cell, x, z, steepest

    def __cinit__(self, double cell, int tile_x, int tile_z, double steepest):
        """`steepest` is the tangent of the steepest slope to stand on."""
        self.cell, self.x, self.z, self.steepest = cell, tile_x * SIDE - 1, tile_z * SIDE - 1, steepest

    def __dealloc__(self):
        PyMem_Free(self.items)

    def add_boxes(self, const double[:, :, ::1] boxes):
        """(N, 2, 3) low and high corners in the world."""
        cdef Py_ssize_t n
        cdef int x, z
        cdef Span span
        if boxes.shape[1] != 2 or boxes.shape[2] != 3:
            raise ValueError("boxes must be (N, 2, 3)")
        for n in range(boxes.shape[0]):
            span.low, span.high, span.tread, span.rise = boxes[n, 0, 1], boxes[n, 1, 1], boxes[n, 1, 1], 0
            for z in range(
                first_cell(boxes[n, 0, 2] / self.cell - self.z + INSET),
                end_cell(boxes[n, 1, 2] / self.cell - self.z - INSET),
            ):
                for x in range(
                    first_cell(boxes[n, 0, 0] / self.cell - self.x + INSET),
                    end_cell(boxes[n, 1, 0] / self.cell - self.x - INSET),
                ):
                    span.column = z * PADDED + x
                    self.add(&span, -1)

    def add_triangles(self, const double[:, :, ::1] corners, Py_ssize_t per_solid):
        """(T, 3, 3) in the world. Each run of `per_solid` is a convex solid, so 1 is for a surface."""
        cdef Py_ssize_t n, solid_start = -1
        if corners.shape[1] != 3 or corners.shape[2] != 3 or per_solid < 1:
            raise ValueError("triangles must be (T, 3, 3), with at least one for each solid")
        for n in range(corners.shape[0]):
            if per_solid > 1 and n % per_solid == 0:
                solid_start = self.count
            self.add_triangle(&corners[n, 0, 0], solid_start)

    cdef int add_triangle(self, const double* p, Py_ssize_t solid_start) except -1:
        cdef Polygon whole, row, piece
        cdef Span span
        cdef int k, x, z
        cdef double low, high, out_x = 0, out_z = 0
        cdef double nx = (p[4] - p[1]) * (p[8] - p[2]) - (p[5] - p[2]) * (p[7] - p[1])
        cdef double ny = (p[5] - p[2]) * (p[6] - p[0]) - (p[3] - p[0]) * (p[8] - p[2])
        cdef double nz = (p[3] - p[0]) * (p[7] - p[1]) - (p[4] - p[1]) * (p[6] - p[0])
        cdef double level = sqrt(nx * nx + nz * nz)
        cdef double middle_x = (p[0] + p[3] + p[6]) / 3, middle_z = (p[2] + p[5] + p[8]) / 3
        cdef bint is_tread = ny != 0 and level <= self.steepest * fabs(ny)
        if level > 0 and not is_tread:
            out_x, out_z = INSET * nx / level, INSET * nz / level
        whole.count = 3
        for k in range(3):  # it shrinks a little too, or its corners would touch the next cells
            whole.points[k][0] = (p[3 * k] + 1e-5 * (middle_x - p[3 * k])) / self.cell - self.x - out_x
            whole.points[k][1] = p[3 * k + 1]
            whole.points[k][2] = (p[3 * k + 2] + 1e-5 * (middle_z - p[3 * k + 2])) / self.cell - self.z - out_z
        span.rise = 1.42 * self.cell * level / fabs(ny) if is_tread else 0
        extent(&whole, 2, &low, &high)
        for z in range(first_cell(low), end_cell(high)):
            slab(&whole, &row, 2, z)
            extent(&row, 0, &low, &high)
            for x in range(first_cell(low), end_cell(high)):
                slab(&row, &piece, 0, x)
                extent(&piece, 1, &low, &high)
                if low <= high:
                    span.column, span.low, span.high = z * PADDED + x, low, high
                    span.tread = high if is_tread else NONE
                    self.add(&span, solid_start)
        return 0

    cdef inline int add(self, const Span* span, Py_ssize_t solid_start) except -1:
        """A convex solid's spans, from `solid_start` on, are joined in each column, which fills it.

        For anything else that is -1. Such a span joins the last if they overlap, which leaves fewer to sort.
        """
        cdef Py_ssize_t latest = self.latest[span.column] - 1
        if latest >= 0 and (
            latest >= solid_start
            if solid_start >= 0
            else span.low <= self.items[latest].high and span.high >= self.items[latest].low
        ):
            join(&self.items[latest], span)
            return 0
        if self.count == self.room:
            self.items = <Span*>resized(self.items, (2 * self.room + COLUMNS) * sizeof(Span))
            self.room = 2 * self.room + COLUMNS
        self.items[self.count] = span[0]
        self.count += 1
        self.latest[span.column] = self.count
        return 0
