# A* over the nodes, and then string pulling. Lengths are in cells, and heights in metres.

cdef enum:
    SNAP = 3  # cells: how far from a point its node may be
    RECENT = 8  # tiles a side, of the table that spares the search a call to Python for each column

cdef double DIAGONAL = sqrt(2)
cdef double LEDGE_COST = 2  # cells more for each one along a ledge, so that paths keep off them
cdef double DROP_COST = 2  # metres of walking that are as bad as a metre of falling
cdef double GREED = 1.001  # of equally short paths, the one that is nearest to its goal is tried first


cdef struct Entry:
    double estimate
    Node* node


cdef inline double octile(double x, double z) noexcept:
    x, z = fabs(x), fabs(z)
    return greater(x, z) + (DIAGONAL - 1) * lesser(x, z)


cdef long long searches = 0


@cython.final
cdef class Search:
    """One search. `tile_at(x, z)` gives a `Tile`, the same one each time."""

    cdef object tile_at
    cdef list held  # nodes are pointed to, so their tiles must outlive the search
    cdef void* recent[RECENT * RECENT]
    cdef int recent_x[RECENT * RECENT]
    cdef int recent_z[RECENT * RECENT]
    cdef Body body
    cdef double cell
    cdef Entry* heap
    cdef Py_ssize_t count, room
    cdef Node** trail

    def __cinit__(self, tile_at, double cell, double height, double step, double drop):
        self.tile_at, self.held, self.cell, self.body = tile_at, [], cell, Body(height, step, drop)

    def __dealloc__(self):
        PyMem_Free(self.heap)
        PyMem_Free(self.trail)

    def run(self, start, goal, double max_detour, Py_ssize_t max_nodes):
        """The corners of a path from the start's node on, and whether it ends at the goal's node.

        There are none if the start is on no floor. Points must be within 2^30 cells of the origin.
        """
        cdef double x, y, z
        x, y, z = start
        cdef Node* first = self.node_near(x / self.cell, y, z / self.cell)
        if first == NULL:
            return [], False
        x, y, z = goal
        x, z = x / self.cell, z / self.cell
        cdef Node* wanted = self.node_near(x, y, z)
        if wanted != NULL:
            x, y, z = wanted.x + 0.5, wanted.floor, wanted.z + 0.5
        cdef Node* last = self.explore(first, wanted, x - 0.5, y, z - 0.5, max_detour / self.cell, max_nodes)
        return self.corners(last), last == wanted

    cdef inline int column(self, int x, int z, Column* found) except -1:
        cdef int tile_x = x >> SHIFT, tile_z = z >> SHIFT
        cdef int slot = (tile_z & (RECENT - 1)) * RECENT + (tile_x & (RECENT - 1))
        if self.recent[slot] == NULL or self.recent_x[slot] != tile_x or self.recent_z[slot] != tile_z:
            self.fetch(slot, tile_x, tile_z)
        found[0] = (<Tile>self.recent[slot]).column((x & (SIDE - 1)) + 1, (z & (SIDE - 1)) + 1)
        return 0

    cdef int fetch(self, int slot, int tile_x, int tile_z) except -1:
        tile = self.tile_at(tile_x, tile_z)
        if not isinstance(tile, Tile):
            raise TypeError("tile_at must give a Tile")
        self.held.append(tile)
        self.recent[slot], self.recent_x[slot], self.recent_z[slot] = <void*>tile, tile_x, tile_z
        return 0

    cdef inline Node* beside(self, Node* node, int x, int z) except? NULL:
        cdef Column column
        self.column(node.x + x, node.z + z, &column)
        cdef Node* other = floor_reached(&self.body, node, column)
        return other if other != NULL and has_headroom(&self.body, node, other) else NULL

    cdef Node* node_near(self, double x, double y, double z) except? NULL:
        """The nearest where the body fits, among those with nothing between them and the point's height."""
        cdef Node* best = NULL
        cdef Node* node
        cdef Column column
        cdef int i, j, k
        cdef double score, least = INFINITY
        if not (fabs(x) < 1 << 30 and fabs(z) < 1 << 30):
            raise ValueError("a point is too far from the origin")
        # The floor beside a pillar does not stand for a point on top of it.
        cdef double lowest = y - self.body.height
        self.column(<int>floor(x), <int>floor(z), &column)
        for k in range(column.count):
            node = &column.nodes[k]
            if node.floor - self.body.step <= y < node.ceiling:
                lowest = lesser(lowest, node.floor - self.body.step - SNAP * node.rise)
        for j in range(<int>floor(z) - SNAP, <int>floor(z) + SNAP + 1):
            for i in range(<int>floor(x) - SNAP, <int>floor(x) + SNAP + 1):
                self.column(i, j, &column)
                for k in range(column.count):
                    node = &column.nodes[k]
                    if node.kind == TIGHT or node.floor < lowest:
                        continue
                    if node.floor - self.body.step - node.rise <= y < node.ceiling:
                        # Height counts for little, as the point may be a body's middle, or in a jump.
                        score = (i + 0.5 - x) ** 2 + (j + 0.5 - z) ** 2
                        score += 0.1 * ((y - node.floor) / self.cell) ** 2
                        if score < least:
                            best, least = node, score
        return best

    cdef Node* explore(
        self, Node* first, Node* wanted, double x, double y, double z, double max_detour, Py_ssize_t max_nodes
    ) except NULL:
        """`wanted`, or else the node that comes nearest to the point."""
        global searches
        cdef Node* nearest = first
        cdef Node* node
        cdef Node* other
        cdef bint is_level[4]
        cdef bint drops
        cdef int way
        cdef double cost, gap, ahead, least = INFINITY
        cdef double longest = octile(first.x - x, first.z - z) + max_detour + 1e-2
        searches += 1
        cdef long long visit = searches
        first.visit, first.cost, first.parent, first.is_closed = visit, 0, NULL, False
        self.count = 0
        self.push(first, 0)
        while self.count and max_nodes:
            node = self.pop()
            if node == wanted:
                return node
            if node.is_closed:
                continue
            node.is_closed = True
            max_nodes -= 1
            gap = (node.x - x) ** 2 + (node.z - z) ** 2 + ((node.floor - y) / self.cell) ** 2
            if gap < least and node.kind != TIGHT:
                nearest, least = node, gap
            for way in range(8):
                if way >= 4 and not (is_level[way - 4] and is_level[(way - 3) & 3]):
                    continue  # no corner is cut
                other = self.beside(node, WAY_X[way], WAY_Z[way])
                drops = other != NULL and is_drop(&self.body, node, other)
                if way < 4:
                    is_level[way] = other != NULL and other.kind != TIGHT and not drops
                # The foot of a ledge is tight, but a body that falls there is carried past it.
                if other == NULL or (other.kind == TIGHT and not drops):
                    continue
                if node.kind == TIGHT and not has_headroom(&self.body, node.parent, other):
                    continue  # its rim is still on the ledge
                cost = node.cost + (1 if way < 4 else DIAGONAL) + LEDGE_COST * (other.kind == LEDGE)
                if drops:
                    cost += DROP_COST * (node.floor - other.floor) / self.cell
                if other.visit == visit and (other.is_closed or <float>cost >= other.cost):
                    continue
                ahead = octile(other.x - x, other.z - z)
                if cost + ahead <= longest:
                    other.visit, other.cost, other.parent, other.is_closed = visit, cost, node, False
                    self.push(other, cost + GREED * ahead)
        return nearest

    cdef list corners(self, Node* last):
        cdef Py_ssize_t count = 0, index, anchor = 0
        cdef Node* node = last
        while node != NULL:
            count, node = count + 1, node.parent
        self.trail = <Node**>resized(self.trail, count * sizeof(Node*))
        for index in range(count - 1, -1, -1):
            self.trail[index], last = last, last.parent
        cdef list points = [self.point(self.trail[0])]
        while anchor < count - 1:
            anchor = self.farthest_seen(anchor, count)
            if self.trail[anchor].kind != TIGHT:
                points.append(self.point(self.trail[anchor]))
        return points

    cdef Py_ssize_t farthest_seen(self, Py_ssize_t anchor, Py_ssize_t count) except -1:
        """The stride doubles and then halves, so that a long straight takes few tests."""
        cdef Py_ssize_t seen = anchor + 1, stride = 1
        cdef bint is_growing = True
        if self.sees(self.trail[anchor], self.trail[count - 1]):
            return count - 1
        while stride:
            if seen + stride < count and self.sees(self.trail[anchor], self.trail[seen + stride]):
                seen += stride
                stride = 2 * stride if is_growing else stride
            else:
                stride, is_growing = stride // 2, False
        return seen

    cdef bint sees(self, Node* node, Node* end) except -1:
        """Whether all the cells that the line between two nodes crosses are clear, and joined by steps."""
        cdef long long across = abs(end.x - node.x), along = abs(end.z - node.z), i = 0, j = 0
        cdef int way_x = 1 if end.x > node.x else -1, way_z = 1 if end.z > node.z else -1
        cdef Node* other
        while i < across or j < along:
            if (2 * i + 1) * along < (2 * j + 1) * across:
                other, i = self.beside(node, way_x, 0), i + 1
            else:
                other, j = self.beside(node, 0, way_z), j + 1
            if other == NULL or is_drop(&self.body, node, other) or (other.kind != CLEAR and other != end):
                return False
            node = other
        return node == end

    cdef tuple point(self, Node* node):
        return (node.x + 0.5) * self.cell, <double>node.floor, (node.z + 0.5) * self.cell

    cdef int push(self, Node* node, double estimate) except -1:
        cdef Py_ssize_t at = self.count
        if at == self.room:
            self.heap = <Entry*>resized(self.heap, (2 * self.room + 256) * sizeof(Entry))
            self.room = 2 * self.room + 256
        while at and self.heap[(at - 1) >> 1].estimate > estimate:
            self.heap[at] = self.heap[(at - 1) >> 1]
            at = (at - 1) >> 1
        self.heap[at] = Entry(estimate, node)
        self.count += 1
        return 0

    cdef Node* pop(self) noexcept:
        cdef Node* top = self.heap[0].node
        cdef Py_ssize_t at = 0, child = 1
        self.count -= 1
        cdef Entry moved = self.heap[self.count]
        while child < self.count:
            child += child + 1 < self.count and self.heap[child + 1].estimate < self.heap[child].estimate
            if self.heap[child].estimate >= moved.estimate:
                break
            self.heap[at] = self.heap[child]
            at, child = child, 2 * child + 1
        self.heap[at] = moved
        return top
