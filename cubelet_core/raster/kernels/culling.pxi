# Stage 1. Takes a job's run of items; gives a Draw for each one in view, and passes on those of its
# clusters that are in the frustum and do not face away.

cdef void run_job(Pass* picture, Job* job, JobStart start, JobStart following) noexcept nogil:
    cdef const Item* item
    cdef const Part* part
    cdef int index, first, end
    job.draws.count = job.triangles.count = job.clips.count = 0
    for index in range(start.place, min(following.place + 1, picture.list.order_count)):
        item = &picture.list.items[picture.list.order[index]]
        part = &picture.list.parts[item.part]
        if picture.depth_only and not part.flags & CASTS_SHADOW or not is_chosen_level(picture, item, part):
            continue
        if item.pose >= 0 and picture.placement.poses[item.pose + POSE_CULLED] or is_hidden(picture, item):
            continue
        first = start.cluster if index == start.place else 0
        end = following.cluster if index == following.place else picture.list.meshes[part.mesh].cluster_count
        if first < end:
            draw_item(picture, job, item, part, first, end)
    bin_triangles(picture, job)


cdef inline bint is_hidden(const Pass* picture, const Item* item) noexcept nogil:
    cdef int index
    for index in range(picture.hidden_count):
        if picture.hidden[index] == item.entity:
            return True
    return False


cdef inline bint is_chosen_level(const Pass* picture, const Item* item, const Part* part) noexcept nogil:
    """Whether the camera is at a distance at which the part shows. Shadow maps go by the camera too."""
    if not part.flags & HAS_LOD:
        return True
    cdef const double* matrix = picture.placement.world_from_rows + 16 * <Py_ssize_t>item.row
    cdef double x = matrix[3] - picture.eye[0], y = matrix[7] - picture.eye[1], z = matrix[11] - picture.eye[2]
    cdef double distance = sqrt(x * x + y * y + z * z)
    return part.lod_distances[0] <= distance < part.lod_distances[1]


cdef inline void draw_item(
    Pass* picture, Job* job, const Item* item, const Part* part, int first, int end
) noexcept nogil:
    cdef Draw* draw = <Draw*>reserve(&job.draws, 1, sizeof(Draw), picture)
    cdef Py_ssize_t triangles_before = job.triangles.count
    cdef double world_from_mesh[12]
    cdef float screen_from_mesh[12]
    cdef double eye[4]
    cdef vf frustum[4 * FRUSTUM_VECTORS]
    cdef const Cluster* cluster
    cdef int index
    if draw == NULL:
        return
    draw.part = part
    draw.entity, draw.row = item.entity, item.row
    draw.mesh = picture.list.meshes[part.mesh]
    draw.material = picture.list.materials[part.surface]
    if picture.depth_only and is_see_through(draw.material):
        return
    draw.pose = pose_of(picture, item)
    cdef const Box* box = box_of(draw.mesh, part, draw.pose)
    cdef bint rigid = not is_deformed(part, draw.pose)  # otherwise the clusters' boxes and cones do not hold
    place_mesh(picture.placement.world_from_rows + 16 * <Py_ssize_t>item.row, part, draw.pose, world_from_mesh)
    multiply(picture.view_from_world, world_from_mesh, job.view_from_mesh)
    for index in range(FRUSTUM_VECTORS):
        move_planes(picture, index * LANES, job.view_from_mesh, frustum + 4 * index)
    if not is_in_frustum(picture, job, frustum, box):
        return

    orient(picture, job.view_from_mesh, draw, eye)
    draw.depth = apply_double_row(job.view_from_mesh + 8, box.center)
    draw.shader_key = (
        8 * part.surface + NOT_OPAQUE * (draw.material.factors.alpha_mode == MASK or is_see_through(draw.material))
        + (part.flags & RECEIVES_SHADOW) + is_colored(draw)
    )
    job.draws.count += 1
    projection(picture, job.view_from_mesh, screen_from_mesh)
    for index in range(first, end):
        cluster = &draw.mesh.clusters[index]
        if rigid and draw.mesh.cluster_count > 1 and not is_in_frustum(picture, job, frustum, &cluster.box):
            continue
        if draw.mesh.corner_count < 3:
            draw_lines(picture, job, draw, cluster)
        elif draw.material.factors.double_sided or not (rigid and faces_away(cluster, eye)):
            draw_cluster(picture, job, draw, cluster, screen_from_mesh)
    if job.triangles.count == triangles_before:  # it covers no pixel
        job.draws.count -= 1


cdef inline bint is_see_through(const Material* material) noexcept nogil:
    return material.factors.alpha_mode == BLEND or material.factors.transmission != 0


cdef inline bint is_colored(const Draw* draw) noexcept nogil:
    return draw.mesh.colors != NULL or draw.part.flags & TINTED != 0


cdef inline void move_planes(const Pass* picture, int first, const double* view_from_mesh, vf* out) noexcept nogil:
    """A vector of the frustum's planes, in the mesh's space."""
    cdef int index
    for index in range(4):
        out[index] = (
            load(picture.frustum[0] + first) * splat(view_from_mesh[index])
            + load(picture.frustum[1] + first) * splat(view_from_mesh[4 + index])
            + load(picture.frustum[2] + first) * splat(view_from_mesh[8 + index])
        )
    out[3] += load(picture.frustum[3] + first)


cdef inline bint is_in_frustum(const Pass* picture, const Job* job, const vf* frustum, const Box* box) noexcept nogil:
    cdef vf farthest_in
    cdef int axis, _
    for _ in range(FRUSTUM_VECTORS):
        farthest_in = frustum[3]
        for axis in range(3):
            farthest_in += frustum[axis] * box.center[axis] + absolute(frustum[axis]) * box.reach[axis]
        if bits_of(less(farthest_in, splat(0))):
            return False
        frustum += 4
    return picture.stale == NULL or touches_stale_tile(picture, job.view_from_mesh, box)


cdef inline void orient(const Pass* picture, const double* rows, Draw* draw, double* eye) noexcept nogil:
    """Finds how normals turn, and the eye in the mesh's space as a homogeneous point with w >= 0."""
    cdef double cofactors[3][3]
    cdef int axis
    cross3(rows + 4, rows + 8, cofactors[0])
    cross3(rows + 8, rows, cofactors[1])
    cross3(rows, rows + 4, cofactors[2])
    cdef double determinant = dot3(rows, cofactors[0])
    draw.mirrored = determinant > 0  # view space is itself a mirror image of the world
    cdef double factor = (1 if draw.mirrored else -1) / sqrt(
        dot3(cofactors[0], cofactors[0]) + dot3(cofactors[1], cofactors[1]) + dot3(cofactors[2], cofactors[2])
    )
    cdef double x, y, z
    for axis in range(3):
        x = cofactors[0][axis] * factor
        y = cofactors[1][axis] * factor
        z = cofactors[2][axis] * factor
        draw.normal_axes[axis][0] = x
        draw.normal_axes[axis][1] = y
        draw.normal_axes[axis][2] = z
        draw.normal_axes[axis][3] = 0
        eye[axis] = -(x * rows[3] + y * rows[7] + z * rows[11]) if picture.perspective else -z
    eye[3] = determinant * factor if picture.perspective else 0


cdef inline bint faces_away(const Cluster* cluster, const double* eye) noexcept nogil:
    cdef double sight[3]
    cdef double along = -cluster.radius * eye[3]
    cdef int axis
    for axis in range(3):
        sight[axis] = cluster.box.center[axis] * eye[3] - eye[axis]
        along += sight[axis] * cluster.axis[axis]
    return along > 0 and along * along > cluster.spread * cluster.spread * dot3(sight, sight)


cdef inline void projection(const Pass* picture, const double* view_from_mesh, float* rows) noexcept nogil:
    """Three rows: screen x and y from the screen's centre (times z, in perspective), and z."""
    cdef int index
    for index in range(4):
        rows[index] = picture.focal_x * view_from_mesh[index]
        rows[4 + index] = picture.focal_y * view_from_mesh[4 + index]
        rows[8 + index] = view_from_mesh[8 + index]
