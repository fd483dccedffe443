# A tile holds a node for each floor with headroom in each of its columns, lowest first.

cdef enum Kind:
    CLEAR  # there is level floor all round it
    LEDGE  # beside a drop that may be taken
    TIGHT  # beside a wall, steep ground or a deeper drop, so that the body does not fit


cdef struct Node:
    float floor, ceiling, rise
    float soles, roof  # the highest floor under a body that stands here, and the lowest ceiling over it
    Kind kind
    int x, z  # in cells, in the world
    # The rest belongs to the search whose number is in `visit`.
    float cost
    bint is_closed
    long long visit
    Node* parent


cdef struct Body:
    double height, step, drop  # metres


cdef struct Column:
    Node* nodes
    int count


cdef int WAY_X[8]
cdef int WAY_Z[8]
WAY_X[:] = [1, 0, -1, 0, 1, -1, -1, 1]  # the diagonal 4 + k lies between k and the next
WAY_Z[:] = [0, 1, 0, -1, 1, 1, -1, -1]


cdef inline double climb(const Body* body, const Node* a, const Node* b) noexcept:
    return greater(body.step, greater(a.rise, b.rise))


cdef inline bint is_drop(const Body* body, const Node* a, const Node* b) noexcept:
    return a.floor - b.floor > climb(body, a, b)


cdef inline bint has_headroom(const Body* body, const Node* a, const Node* b) noexcept:
    """On the way between two nodes, where a body is over the floors of both and under both roofs."""
    return lesser(a.roof, b.roof) - greater(a.soles, b.soles) >= body.height


cdef inline Node* floor_reached(const Body* body, const Node* node, Column beside) noexcept:
    """The node of a neighbouring column that one steps or drops onto, or NULL."""
    cdef Node* other
    cdef int k
    for k in range(beside.count - 1, -1, -1):
        other = &beside.nodes[k]
        if other.floor - node.floor <= climb(body, node, other):
            if lesser(node.ceiling, other.ceiling) - greater(node.floor, other.floor) < body.height:
                return NULL
            return other if node.floor - other.floor <= greater(body.drop, climb(body, node, other)) else NULL
    return NULL


@cython.final
cdef class Tile:
    cdef Node* nodes
    cdef int starts[COLUMNS + 1]

    def __cinit__(self, Spans spans not None, double height, double step, double drop):
        """This uses the spans up."""
        cdef Body body = Body(height, step, drop)
        self.nodes = <Node*>resized(NULL, (spans.count + 1) * sizeof(Node))
        self.find_floors(spans, &body)
        self.nodes = <Node*>resized(self.nodes, (self.starts[<int>COLUMNS] + 1) * sizeof(Node))
        self.classify(&body)

    def __dealloc__(self):
        PyMem_Free(self.nodes)

    cdef inline Column column(self, int x, int z) noexcept:
        cdef int index = z * PADDED + x
        return Column(self.nodes + self.starts[index], self.starts[index + 1] - self.starts[index])

    cdef void find_floors(self, Spans spans, const Body* body) noexcept:
        cdef Span* items = spans.items
        cdef Span solid
        cdef Py_ssize_t n = 0, end = spans.count
        cdef int column, count = 0
        cdef double ceiling
        if end:
            qsort(items, end, sizeof(Span), compare_spans)
        for column in range(COLUMNS):
            self.starts[column] = count
            while n < end and items[n].column == column:
                solid = items[n]
                n += 1
                while n < end and items[n].column == column and items[n].low <= solid.high:
                    join(&solid, &items[n])
                    n += 1
                ceiling = items[n].low if n < end and items[n].column == column else INFINITY
                # What is steep but lower than a step, such as a pebble, is walked over.
                if solid.high - solid.tread <= body.step and ceiling - solid.high >= body.height:
                    self.nodes[count] = Node(
                        solid.high, ceiling, solid.rise, solid.high, ceiling, TIGHT,
                        <int>spans.x + column % PADDED, <int>spans.z + column // PADDED, 0, False, 0, NULL,
                    )
                    count += 1
        self.starts[<int>COLUMNS] = count

    cdef void classify(self, const Body* body) noexcept:
        """A body's radius is a cell and a half, so it fits where the eight cells around let it."""
        cdef int x, z, k, way
        cdef Column column
        cdef Node* node
        cdef Node* other
        for z in range(1, SIDE + 1):
            for x in range(1, SIDE + 1):
                column = self.column(x, z)
                for k in range(column.count):
                    node = &column.nodes[k]
                    node.kind = CLEAR
                    for way in range(8):
                        other = floor_reached(body, node, self.column(x + WAY_X[way], z + WAY_Z[way]))
                        if other == NULL:
                            node.kind = TIGHT
                            break
                        if is_drop(body, node, other):
                            node.kind = LEDGE
                        node.soles, node.roof = greater(node.soles, other.floor), lesser(node.roof, other.ceiling)
                    if not has_headroom(body, node, node):
                        node.kind = TIGHT
