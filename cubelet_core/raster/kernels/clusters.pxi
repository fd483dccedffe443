# Once per mesh. Takes a Mesh; gives its MeshData: clusters of neighbouring triangles that face the
# same way, each with its own few vertices laid out for the vector lanes.

cdef class CompiledMesh:
    cdef MeshData data
    cdef list arrays  # what `data` points into

    def __init__(self, mesh):
        cdef const float[:, ::1] positions = mesh.positions
        cdef const int[:, ::1] indices = mesh.indices
        self.arrays = []
        self.data.corner_count = indices.shape[1]
        self.data.positions = <const float*>self.keep(mesh.positions)
        self.data.normals = <const float*>self.keep(mesh.normals)
        self.data.uvs = <const float*>self.keep(mesh.uvs)
        self.data.second_uvs = <const float*>self.keep(mesh.uvs if mesh.second_uvs is None else mesh.second_uvs)
        self.data.colors = <const float*>self.keep(mesh.colors)
        if mesh.tangents is not None and mesh.normals is not None and indices.shape[1] == 3:
            self.data.tangents = <const float*>self.keep(np.ascontiguousarray(mesh.tangents[:, :3]))
            self.data.handedness = <const float*>self.keep(np.where(mesh.tangents[:, 3] < 0, -1, 1).astype(np.float32))
        if indices.shape[0]:
            self.data.box = box_around(&positions[0, 0], NULL, positions.shape[0])
            used = self.gather(positions, indices, drawing_order(positions, indices, self.data.box))
            if isinstance(mesh, DeformableMesh):
                self.gather_deformation(mesh, used)

    cdef const void* keep(self, array) except? NULL:
        if array is None or not array.size:
            return NULL
        self.arrays.append(array)
        cdef const unsigned char[::1] memory = array.reshape(-1).view(np.uint8)
        return &memory[0]

    cdef gather(self, const float[:, ::1] positions, const int[:, ::1] indices, const int64_t[::1] order):
        """Returns the mesh's row for each vertex of the clusters."""
        cdef Py_ssize_t count = order.shape[0], most = count // 64 + 8, start = 0, end, slot
        cdef int[::1] sources = np.zeros(3 * count + LANES * most, np.int32)
        cdef unsigned char[::1] corners = np.zeros(3 * (count + LANES * most), np.uint8)
        cdef int[::1] latest = np.full(positions.shape[0], -1, np.int32)  # a vertex's last place in `sources`
        cdef Cluster* clusters = <Cluster*>self.keep(np.zeros(most * sizeof(Cluster), np.uint8))
        cdef Cluster* cluster = clusters
        cdef int vertex_count = 0, triangle_count = 0, corner, source
        while start < count:
            cluster.first_vertex = vertex_count
            cluster.first_triangle = triangle_count
            end = start
            while (
                end < min(count, start + CLUSTER_TRIANGLES)
                and vertex_count - cluster.first_vertex <= CLUSTER_VERTICES - 3
                and order[end] >> 60 == order[start] >> 60
            ):
                slot = triangle_count // LANES * 3 * LANES + triangle_count % LANES
                for corner in range(3):
                    source = indices[<int>order[end], min(corner, self.data.corner_count - 1)]
                    if latest[source] < cluster.first_vertex:
                        latest[source] = vertex_count
                        sources[vertex_count] = source
                        vertex_count += 1
                    corners[slot + LANES * corner] = latest[source] - cluster.first_vertex
                triangle_count += 1
                end += 1
            cluster.vertex_count = vertex_count - cluster.first_vertex
            cluster.triangle_count = end - start
            cluster.box = box_around(&positions[0, 0], &sources[cluster.first_vertex], cluster.vertex_count)
            fit_cone(cluster, positions, indices, &order[start])
            while vertex_count % LANES:  # repeating a neighbour adds no joint to the last block
                sources[vertex_count] = sources[vertex_count - 1]
                vertex_count += 1
            triangle_count = (triangle_count + LANES - 1) // LANES * LANES
            cluster += 1
            start = end

        used = np.array(sources[:vertex_count])
        points = np.asarray(positions).take(used, axis=0).reshape(-1, LANES, 3).transpose(0, 2, 1)
        self.data.points = <const float*>self.keep(np.ascontiguousarray(points))
        self.data.sources = <const int*>self.keep(used)
        self.data.corners = <const unsigned char*>self.keep(np.array(corners[: 3 * triangle_count]))
        self.data.clusters = clusters
        self.data.cluster_count = cluster - clusters
        return used

    cdef gather_deformation(self, mesh, used):
        cdef MeshData* data = &self.data
        data.vertex_count, data.block_count = len(mesh.positions), len(used) // LANES
        data.joint_count, data.influence_count = mesh.joint_count, mesh.joints.shape[1]
        data.target_count = len(mesh.morph_positions)
        data.joints = <const int*>self.keep(mesh.joints)
        data.weights = <const float*>self.keep(mesh.weights)
        data.morph_positions = <const float*>self.keep(mesh.morph_positions)
        data.morph_normals = <const float*>self.keep(mesh.morph_normals)
        blocks = used.reshape(-1, LANES)
        data.morph_points = <const float*>self.keep(np.ascontiguousarray(mesh.morph_positions[:, blocks].swapaxes(2, 3)))

        weights = mesh.weights[blocks].swapaxes(1, 2)
        counts = weights.any(axis=2)
        weights, joints = weights[counts], mesh.joints[blocks].swapaxes(1, 2)[counts]
        # A lane without weight takes the heaviest lane's joint, so that more influences are uniform.
        joints = np.where(weights != 0, joints, np.take_along_axis(joints, np.abs(weights).argmax(axis=1)[:, None], 1))
        records = np.zeros((len(joints), sizeof(Influence) // 4), np.int32)
        records[:, :LANES], records[:, LANES : 2 * LANES] = weights.view(np.int32), 12 * joints
        records[:, 2 * LANES] = (joints == joints[:, :1]).all(axis=1)
        data.influences = <const Influence*>self.keep(records)
        data.influence_starts = <const int*>self.keep(np.append(0, counts.sum(axis=1).cumsum()).astype(np.int32))


cdef object drawing_order(const float[:, ::1] positions, const int[:, ::1] indices, Box box):
    """Sorted 64-bit keys: the side that a triangle faces, its place along a Z curve, and its number."""
    order = np.arange(indices.shape[0], dtype=np.int64)
    if indices.shape[0] <= 2 * CLUSTER_TRIANGLES or indices.shape[1] < 3:
        return order
    cdef int64_t[::1] keys = order
    cdef double normal[3]
    cdef double size = 2.0 * max(box.reach[0], box.reach[1], box.reach[2]), place
    cdef int64_t code, cell
    cdef int number, axis, bit, side
    for number in range(indices.shape[0]):
        face_normal(&positions[0, 0], &indices[number, 0], normal)
        side = 0
        code = 0
        for axis in range(3):
            if fabs(normal[axis]) > fabs(normal[side]):
                side = axis
            place = (positions[indices[number, 0], axis] - box.center[axis]) / size + 0.5
            cell = <int64_t>(place * 511) if 0 <= place <= 1 else 0
            for bit in range(9):
                code |= (cell >> bit & 1) << (3 * bit + axis)
        keys[number] |= <int64_t>(2 * side + (normal[side] < 0)) << 60 | code << 32
    order.sort()
    return order


cdef inline void face_normal(const float* positions, const int* corners, double* normal) noexcept nogil:
    """The unit normal of a counter-clockwise triangle; zero where it has none."""
    cdef double first[3]
    cdef double second[3]
    cdef int axis
    for axis in range(3):
        first[axis] = <double>positions[3 * corners[1] + axis] - positions[3 * corners[0] + axis]
        second[axis] = <double>positions[3 * corners[2] + axis] - positions[3 * corners[0] + axis]
    cross3(first, second, normal)
    normalize3(normal)


cdef Box box_around(const float* positions, const int* rows, Py_ssize_t count) noexcept nogil:
    """The box around the finite coordinates of the given rows, or of the first `count`."""
    cdef Box box
    cdef double low, high, value
    cdef Py_ssize_t index
    cdef int axis
    for axis in range(3):
        low = FLT_MAX
        high = -FLT_MAX
        for index in range(count):
            value = positions[3 * (rows[index] if rows else index) + axis]
            if fabs(value) <= FLT_MAX:
                low = min(low, value)
                high = max(high, value)
        box.center[axis] = (low + high) / 2
        box.reach[axis] = max(high - box.center[axis], box.center[axis] - low, 0.0) * 1.000001
    return box


cdef void fit_cone(
    Cluster* cluster, const float[:, ::1] positions, const int[:, ::1] indices, const int64_t* order
) noexcept:
    cdef double normals[CLUSTER_TRIANGLES][3]
    cdef double mean[3]
    cdef double least_cosine = 1
    cdef int index, axis
    cluster.spread = 2
    if indices.shape[1] < 3:
        return
    mean[:] = [0, 0, 0]
    for index in range(cluster.triangle_count):
        face_normal(&positions[0, 0], &indices[<int>order[index], 0], normals[index])
        for axis in range(3):
            mean[axis] += normals[index][axis]
    normalize3(mean)
    for index in range(cluster.triangle_count):
        if dot3(normals[index], normals[index]) > 0:
            least_cosine = min(least_cosine, dot3(normals[index], mean))
    for axis in range(3):
        cluster.axis[axis] = mean[axis]
    cluster.radius = hypot(hypot(cluster.box.reach[0], cluster.box.reach[1]), cluster.box.reach[2])
    if least_cosine > 0:
        cluster.spread = sqrt(1 - least_cosine * least_cosine) + 1e-3
