# Skins and morph targets. Takes a mesh in its bind pose and an item's pose; gives deformed vertices.
#
# Nothing deformed is stored. Positions are worked out a vector at a time just before projection, and normals
# only for the corners of triangles that show.

cdef inline const float* pose_of(const Pass* picture, const Item* item) noexcept nogil:
    return picture.placement.poses + item.pose if item.pose >= 0 else NULL


cdef inline bint is_deformed(const Part* part, const float* pose) noexcept nogil:
    return pose != NULL and part.pose_box >= 0


cdef inline const Box* box_of(const MeshData* mesh, const Part* part, const float* pose) noexcept nogil:
    return <const Box*>(pose + part.pose_box) if is_deformed(part, pose) else &mesh.box


cdef inline void place_mesh(const double* world_from_local, const Part* part, const float* pose, double* out) noexcept nogil:
    """Gives world_from_mesh."""
    cdef double world_from_model[12]
    cdef double model_from_mesh[12]
    cdef int index
    if pose == NULL or part.pose_matrix < 0:
        multiply(world_from_local, part.local_from_mesh, out)
        return
    for index in range(12):
        model_from_mesh[index] = pose[part.pose_matrix + index]
    multiply(world_from_local, part.local_from_mesh, world_from_model)
    multiply(world_from_model, model_from_mesh, out)


cdef void deform_cluster(const Draw* draw, const Cluster* cluster, Triple* points) noexcept nogil:
    cdef const MeshData* mesh = draw.mesh
    cdef Py_ssize_t first = cluster.first_vertex // LANES
    cdef int count = (cluster.vertex_count + LANES - 1) // LANES, block, target
    cdef const float* moves
    cdef float weight
    memcpy(points, mesh.points + 3 * LANES * first, count * sizeof(Triple))
    for target in range(mesh.target_count):
        weight = draw.pose[draw.part.pose_weights + target]
        if weight != 0:
            moves = mesh.morph_points + 3 * LANES * (<Py_ssize_t>target * mesh.block_count + first)
            for block in range(count):
                points[block] = plus(points[block], scaled(load_triple(moves + 3 * LANES * block), splat(weight)))
    for block in range(count if mesh.influence_count else 0):
        points[block] = skinned_block(mesh, draw.pose + draw.part.pose_joints, first + block, points[block])


cdef inline Triple skinned_block(const MeshData* mesh, const float* joints, Py_ssize_t block, Triple point) noexcept nogil:
    cdef Triple total = triple(splat(0), splat(0), splat(0)), moved
    cdef const Influence* influence
    cdef const float* matrix
    cdef int index
    for index in range(mesh.influence_starts[block], mesh.influence_starts[block + 1]):
        influence = &mesh.influences[index]
        if influence.is_uniform:
            matrix = joints + influence.offsets[0]
            moved = triple(apply_row(matrix, point), apply_row(matrix + 4, point), apply_row(matrix + 8, point))
        else:
            moved = triple(
                apply_rows(joints, influence.offsets, point),
                apply_rows(joints + 4, influence.offsets, point),
                apply_rows(joints + 8, influence.offsets, point),
            )
        total = plus(total, scaled(moved, load(influence.weights)))
    return total


cdef inline vf apply_rows(const float* table, const int* offsets, Triple point) noexcept nogil:
    """As `apply_row`, with another row for each lane."""
    cdef vf row[4]
    look_up_quads(table, offsets, row)
    return point.x * row[0] + (point.y * row[1] + (point.z * row[2] + row[3]))


cdef inline const float* position_of(const Draw* draw, Py_ssize_t vertex, float* spare) noexcept nogil:
    """`spare` has room for a deformed one."""
    if is_deformed(draw.part, draw.pose):
        return deformed(draw, draw.mesh.positions, draw.mesh.morph_positions, vertex, 1, spare)
    return draw.mesh.positions + 3 * vertex


cdef inline const float* normal_of(const Draw* draw, Py_ssize_t vertex, float* spare) noexcept nogil:
    if is_deformed(draw.part, draw.pose):
        return deformed(draw, draw.mesh.normals, draw.mesh.morph_normals, vertex, 0, spare)
    return draw.mesh.normals + 3 * vertex


cdef inline const float* tangent_of(const Draw* draw, Py_ssize_t vertex, float* spare) noexcept nogil:
    if is_deformed(draw.part, draw.pose):
        return deformed(draw, draw.mesh.tangents, NULL, vertex, 0, spare)
    return draw.mesh.tangents + 3 * vertex


cdef const float* deformed(
    const Draw* draw, const float* values, const float* moves, Py_ssize_t vertex, float w, float* out
) noexcept nogil:
    """A point if `w` is 1, and a unit vector if it is 0."""
    cdef const MeshData* mesh = draw.mesh
    cdef const float* matrix
    cdef float blended[12]
    cdef float at[3]
    cdef float weight
    cdef int index, axis
    memcpy(at, values + 3 * vertex, sizeof(at))
    for index in range(mesh.target_count if moves else 0):
        weight = draw.pose[draw.part.pose_weights + index]
        for axis in range(3 if weight != 0 else 0):
            at[axis] += weight * moves[3 * (<Py_ssize_t>index * mesh.vertex_count + vertex) + axis]
    memcpy(out, at, sizeof(at))
    if mesh.influence_count:
        memset(blended, 0, sizeof(blended))
        for index in range(mesh.influence_count):
            weight = mesh.weights[vertex * mesh.influence_count + index]
            if weight == 0:
                break
            matrix = draw.pose + draw.part.pose_joints + 12 * mesh.joints[vertex * mesh.influence_count + index]
            for axis in range(12):
                blended[axis] += weight * matrix[axis]
        for axis in range(3):
            matrix = blended + 4 * axis
            out[axis] = matrix[0] * at[0] + matrix[1] * at[1] + matrix[2] * at[2] + matrix[3] * w
    if w == 0:
        weight = 1 / sqrtf(out[0] * out[0] + out[1] * out[1] + out[2] * out[2] + <float>1e-36)
        for axis in range(3):
            out[axis] *= weight
    return out


cdef Py_ssize_t pose_size(const MeshData* mesh, const Part* part) except -1:
    """How many numbers of a pose a part reads."""
    if part.pose_box >= 0 and (mesh.influence_count and part.pose_joints < 0 or mesh.target_count and part.pose_weights < 0):
        raise IndexError("a deformed part lacks its joints or its morph weights")
    return max(
        <Py_ssize_t>POSE_HEADER,
        <Py_ssize_t>part.pose_matrix + 12 * (part.pose_matrix >= 0),
        <Py_ssize_t>part.pose_box + 6 * (part.pose_box >= 0),
        <Py_ssize_t>part.pose_joints + <Py_ssize_t>12 * mesh.joint_count,
        <Py_ssize_t>part.pose_weights + mesh.target_count,
    )
