# Stage 2. Takes a cluster; gives its triangles on the screen, a vector at a time, less those that face
# away or fall between samples. Those that cross the near plane or the guard band go to clipping.

cdef struct Vertex:
    int x, y
    float key
    int needs_clipping  # 0; or the sign bit, and the bit below it if the vertex is before the near plane


cdef void draw_cluster(
    Pass* picture, Job* job, const Draw* draw, const Cluster* cluster, const float* screen_from_mesh
) noexcept nogil:
    cdef Vertex vertices[CLUSTER_VERTICES]
    cdef const unsigned char* corners = draw.mesh.corners + 3 * <Py_ssize_t>cluster.first_triangle
    cdef int start, kept, to_clip, index
    cdef Triple deformed_points[CLUSTER_BLOCKS]
    cdef const float* points = draw.mesh.points + 3 * <Py_ssize_t>cluster.first_vertex
    if is_deformed(draw.part, draw.pose):
        deform_cluster(draw, cluster, deformed_points)
        points = <const float*>deformed_points
    for start from 0 <= start < cluster.vertex_count by LANES:
        project(picture, screen_from_mesh, load_triple(points + 3 * start), vertices + start)
    for start from 0 <= start < cluster.triangle_count by LANES:
        kept = cull_triangles(picture, draw, vertices, corners, &to_clip)
        if cluster.triangle_count - start < LANES:
            kept &= (1 << cluster.triangle_count - start) - 1
        if kept and reserve(&job.triangles, LANES, sizeof(Triangle), picture) == NULL:
            return
        to_clip &= kept
        kept &= ~to_clip
        while kept:
            index = first_bit(kept)
            kept &= kept - 1
            emit(
                picture, job, draw, cluster, corners + index,
                &vertices[corners[index]], &vertices[corners[index + LANES]], &vertices[corners[index + 2 * LANES]], -1,
            )
        while to_clip:
            clip_triangle(picture, job, draw, cluster, corners + first_bit(to_clip), vertices)
            to_clip &= to_clip - 1
        corners += 3 * LANES


cdef inline void project(const Pass* picture, const float* rows, Triple points, Vertex* out) noexcept nogil:
    cdef vf x = apply_row(rows, points), y = apply_row(rows + 4, points), z = apply_row(rows + 8, points)
    cdef vf key = -z
    if picture.perspective:
        key = splat(1) / z
        x *= key
        y *= key
    x += splat(picture.center_x)
    y += splat(picture.center_y)
    # Every test fails on NaN, which so goes to clipping, and is dropped there.
    cdef vm safe = (
        at_most(splat(picture.near), z) & less(z, splat(FLT_MAX))
        & at_most(absolute(x), splat(GUARD)) & at_most(absolute(y), splat(GUARD))
    )
    cdef vi flags = choose_int(less(z, splat(picture.near)), splat_int(-1 << 30), splat_int(-1 << 31))
    store_quads(
        <float*>out, 4, as_float(round_to_int(where(safe, x))), as_float(round_to_int(where(safe, y))), key,
        where(~safe, as_float(flags)),
    )


cdef inline int cull_triangles(
    const Pass* picture, const Draw* draw, const Vertex* vertices, const unsigned char* corners, int* to_clip
) noexcept nogil:
    """A bit for each of LANES triangles that may show. It may keep too many, never too few."""
    cdef vf fields[3][4]
    cdef int offsets[LANES]
    cdef vi x[3]
    cdef vi y[3]
    cdef int corner, index, reach = picture.sample_reach
    for corner in range(3):
        for index in range(LANES):
            offsets[index] = 4 * corners[LANES * corner + index]
        look_up_quads(<const float*>vertices, offsets, fields[corner])
        x[corner] = as_int(fields[corner][0])
        y[corner] = as_int(fields[corner][1])
    cdef int unsafe = sign_bits(as_int(fields[0][3]) | as_int(fields[1][3]) | as_int(fields[2][3]))
    to_clip[0] = unsafe & ~sign_bits((as_int(fields[0][3]) & as_int(fields[1][3]) & as_int(fields[2][3])) << 1)

    cdef vi left = first_pixel(x, -reach), right = last_pixel(x, reach, picture.width)
    cdef vi top = first_pixel(y, -reach), bottom = last_pixel(y, reach, picture.height)
    cdef int kept = ~(sign_bits((right - left) | (bottom - top)) | unsafe) & ALL_LANES
    if not kept:
        return to_clip[0]

    # Comparing rounded products, and not subtracting them, can only err towards "equal".
    cdef vf ahead = to_float(x[1] - x[0]) * to_float(y[2] - y[0])
    cdef vf behind = to_float(x[2] - x[0]) * to_float(y[1] - y[0])
    if not draw.material.factors.double_sided:
        kept &= bits_of(at_most(behind, ahead) if draw.mirrored else at_most(ahead, behind))

    # Most small triangles have one pixel centre in their box, and most of those miss it.
    cdef int single = kept & bits_of(equal_int(left, right) & equal_int(top, bottom))
    cdef vm some_below = mask_of(0), some_above = mask_of(0)
    if single and not reach:
        for corner in range(3):
            x[corner] -= left << SUBPIXEL_BITS
            y[corner] -= top << SUBPIXEL_BITS
        for corner in range(3):
            ahead = to_float(x[corner]) * to_float(y[(corner + 1) % 3])
            behind = to_float(y[corner]) * to_float(x[(corner + 1) % 3])
            some_below |= less(ahead, behind)
            some_above |= less(behind, ahead)
        kept &= ~(single & bits_of(some_below & some_above))
    return kept | to_clip[0]


cdef inline vi first_pixel(const vi* corners, int shift) noexcept nogil:
    cdef vi least = smaller_int(corners[0], smaller_int(corners[1], corners[2]))
    return larger_int((least + splat_int(shift + SUBPIXELS - 1)) >> SUBPIXEL_BITS, splat_int(0))


cdef inline vi last_pixel(const vi* corners, int shift, int size) noexcept nogil:
    cdef vi most = larger_int(corners[0], larger_int(corners[1], corners[2]))
    return smaller_int(most + splat_int(shift) >> SUBPIXEL_BITS, splat_int(size - 1))


cdef inline void emit(
    const Pass* picture, Job* job, const Draw* draw, const Cluster* cluster, const unsigned char* corners,
    const Vertex* a, const Vertex* b, const Vertex* c, int clip,
) noexcept nogil:
    """Appends a triangle, for which there must be room, if by exact arithmetic it may show."""
    cdef int64_t area = <int64_t>(b.x - a.x) * (c.y - a.y) - <int64_t>(c.x - a.x) * (b.y - a.y)
    cdef bint from_behind = (area > 0) != draw.mirrored and draw.mesh.corner_count == 3
    cdef int reach = picture.sample_reach
    cdef int left = max((min(a.x, b.x, c.x) - reach + SUBPIXELS - 1) >> SUBPIXEL_BITS, 0)
    cdef int top = max((min(a.y, b.y, c.y) - reach + SUBPIXELS - 1) >> SUBPIXEL_BITS, 0)
    cdef int right = min(max(a.x, b.x, c.x) + reach >> SUBPIXEL_BITS, picture.width - 1)
    cdef int bottom = min(max(a.y, b.y, c.y) + reach >> SUBPIXEL_BITS, picture.height - 1)
    if area == 0 or from_behind and not draw.material.factors.double_sided or left > right or top > bottom:
        return
    cdef Triangle* triangle = <Triangle*>job.triangles.data + job.triangles.count
    cdef int second = 1 if area > 0 else 2
    job.triangles.count += 1
    set_corner(triangle, 0, a, corners[0])
    set_corner(triangle, second, b, corners[LANES])
    set_corner(triangle, 3 - second, c, corners[2 * LANES])
    triangle.left = left
    triangle.top = top
    triangle.right = right
    triangle.bottom = bottom
    triangle.draw = job.draws.count - 1
    triangle.first_vertex = cluster.first_vertex
    triangle.from_behind = from_behind
    triangle.shader_key = draw.shader_key
    triangle.clip = clip
    if clip >= 0 and second == 2:
        swap_last_corners(<Clip*>job.clips.data + clip)


cdef inline void set_corner(Triangle* triangle, int index, const Vertex* vertex, unsigned char corner) noexcept nogil:
    triangle.x[index] = vertex.x
    triangle.y[index] = vertex.y
    triangle.key[index] = vertex.key
    triangle.corner[index] = corner
