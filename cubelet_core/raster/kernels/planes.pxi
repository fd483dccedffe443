# Stage 5, for triangles. Takes those in the queue; gives each attribute over z as a function of the pixel.

cdef struct Weights:  # each corner's, over z: its value at the planes' origin, and its slopes in x and y
    vf terms[3][3]


cdef void make_planes(const Pass* picture, Scratch* tile, bint with_motions) noexcept nogil:
    cdef Queue* queue = &tile.queue
    cdef const Material* material = queue.draw.material
    cdef const Triangle* triangles[LANES]
    cdef Quad values[LANES][GROUPS][3]
    cdef int sizes[GROUPS]
    cdef Corners corners
    cdef Weights weights
    cdef int first = 0, count, lane, group, corner
    sizes[NORMALS], sizes[UVS] = 3, 2 * material.uv_sets
    sizes[COLORS] = 4 if is_colored(queue.draw) else 0
    sizes[TANGENTS] = 4 if material.normal_map.texels else 0
    sizes[MOTIONS] = 3 if with_motions else 0
    queue.is_flat = not sizes[TANGENTS]
    while first < queue.triangle_count:
        count = min(<int>LANES, queue.triangle_count - first)
        for lane in range(count):
            triangles[lane] = queue.entries[first + lane].triangle
            load_attributes(picture, queue.entries[first + lane], sizes, values[lane])
        for lane in range(count, LANES):
            triangles[lane] = triangles[0]
        gather_corners(triangles, &corners)
        weigh_corners(picture, tile, &corners, first, &weights)
        for corner in range(3):
            corners.key[corner] = splat(1) if picture.perspective else -corners.key[corner]
        fit(&weights, corners.key[0], corners.key[1], corners.key[2], &queue.depth, first)
        for group in range(GROUPS):
            if sizes[group]:
                fit_group(&weights, values[0][group], count, sizes[group], queue.planes[group], first)
        if queue.is_flat:
            find_face_normals(queue, values[0][NORMALS], count, first)
        first += LANES


cdef inline void weigh_corners(const Pass* picture, Scratch* tile, const Corners* corners, int first, Weights* out) noexcept nogil:
    """The origin is a pixel near the triangle, so that the steep planes of a small one stay precise."""
    cdef vi x = larger_int(corners.left, splat_int(tile.left)), y = larger_int(corners.top, splat_int(tile.top))
    cdef vf inverse = inverse_area(corners), scale
    cdef int corner
    store(tile.queue.origin_x + first, to_float(x - splat_int(tile.left)) + splat(0.5))
    store(tile.queue.origin_y + first, to_float(y - splat_int(tile.top)) + splat(0.5))
    for corner in range(3):
        scale = inverse * corners.key[corner] if picture.perspective else inverse
        out.terms[0][corner] = rounded(area_opposite(corners, corner, x << SUBPIXEL_BITS, y << SUBPIXEL_BITS)) * scale
        out.terms[1][corner] = to_float(area_per_x(corners, corner)) * (scale * splat(SUBPIXELS))
        out.terms[2][corner] = to_float(area_per_y(corners, corner)) * (scale * splat(SUBPIXELS))


cdef inline void fit_group(const Weights* weights, const Quad* values, int count, int size, Plane* planes, int first) noexcept nogil:
    cdef vf corners[3][4]
    cdef vm used = mask_of((1 << count) - 1)  # what the others hold might be slow to multiply
    cdef int index
    for index in range(3):
        load_quads(<const float*>(values + index), 4 * 3 * GROUPS, corners[index])
    for index in range(size):
        fit(
            weights, where(used, corners[0][index]), where(used, corners[1][index]), where(used, corners[2][index]),
            &planes[index], first,
        )


cdef inline void find_face_normals(Queue* queue, const Quad* values, int count, int first) noexcept nogil:
    """Clears `is_flat` if a triangle's corners differ by more than clipping's rounding."""
    cdef Triple normals[3]
    cdef vf corner[4]
    cdef vm used = mask_of((1 << count) - 1)
    cdef int index
    for index in range(3):
        load_quads(<const float*>(values + index), 4 * 3 * GROUPS, corner)
        normals[index] = triple(where(used, corner[0]), where(used, corner[1]), where(used, corner[2]))
    cdef Triple second = minus(normals[1], normals[0]), third = minus(normals[2], normals[0]), face = unit(normals[0])
    queue.is_flat = not bits_of(less(dot(normals[0], normals[0]) * splat(1e-12), dot(second, second) + dot(third, third)))
    store(queue.face_normals[0] + first, face.x)
    store(queue.face_normals[1] + first, face.y)
    store(queue.face_normals[2] + first, face.z)


cdef inline void fit(const Weights* weights, vf a, vf b, vf c, Plane* plane, int first) noexcept nogil:
    cdef int term
    for term in range(3):
        store(plane.terms[term] + first, a * weights.terms[term][0] + b * weights.terms[term][1] + c * weights.terms[term][2])


cdef inline void load_attributes(const Pass* picture, const Entry* entry, const int* sizes, Quad out[GROUPS][3]) noexcept nogil:
    """At the triangle's three corners."""
    cdef const Triangle* triangle = entry.triangle
    cdef const Draw* draw = draw_of(entry)
    cdef const MeshData* mesh = draw.mesh
    cdef const float* first
    cdef const float* second
    cdef int sources[3]
    cdef int index
    for index in range(3):
        sources[index] = mesh.sources[triangle.first_vertex + triangle.corner[index]]
    load_normals(draw, triangle, sources, out[NORMALS])
    for index in range(3 if sizes[UVS] else 0):
        out[UVS][index] = quad(0, 0, 0, 0)
        if mesh.second_uvs:
            second = mesh.second_uvs + 2 * <Py_ssize_t>sources[index]
            first = mesh.uvs + 2 * <Py_ssize_t>sources[index] if mesh.uvs else second
            out[UVS][index] = quad(first[0], first[1], second[0], second[1])
    for index in range(3 if sizes[COLORS] else 0):
        out[COLORS][index] = quad(draw.part.tint[0], draw.part.tint[1], draw.part.tint[2], 1) * (<const Quad*>draw.material.factors.color)[0]
        if mesh.colors:
            out[COLORS][index] *= (<const Quad*>mesh.colors)[sources[index]]
    if sizes[TANGENTS]:
        load_tangents(draw, triangle, sources, out[TANGENTS])
    if sizes[MOTIONS]:
        load_motions(picture, draw, sources, out[MOTIONS])
    if triangle.clip >= 0:
        for index in range(GROUPS):
            if sizes[index]:
                clip_attributes(<const Clip*>entry.job.clips.data + triangle.clip, out[index])


cdef inline void load_normals(const Draw* draw, const Triangle* triangle, const int* sources, Quad* out) noexcept nogil:
    cdef float spare[3][3]
    cdef double exact[3]
    cdef int in_order[3]
    cdef float side = -1 if triangle.from_behind else 1
    cdef int index
    if draw.mesh.normals:
        for index in range(3):
            out[index] = turned(draw, normal_of(draw, sources[index], spare[0])) * side
        return
    if is_deformed(draw.part, draw.pose):
        for index in range(3):
            position_of(draw, sources[index], spare[index])
            in_order[index] = index
        face_normal(spare[0], in_order, exact)
    else:
        face_normal(draw.mesh.positions, sources, exact)
    for index in range(3):  # corners are clockwise on the screen, whichever side is seen
        spare[0][index] = exact[index] if draw.mirrored else -exact[index]
    for index in range(3):
        out[index] = turned(draw, spare[0])


cdef inline Quad turned(const Draw* draw, const float* normal) noexcept nogil:
    cdef const Quad* axes = <const Quad*>draw.normal_axes
    return axes[0] * normal[0] + axes[1] * normal[1] + axes[2] * normal[2]


cdef void load_tangents(const Draw* draw, const Triangle* triangle, const int* sources, Quad* out) noexcept nogil:
    """Tangents turn with the mesh's own matrix, which the cofactors of its normal axes give back."""
    cdef float axes[3][3]
    cdef float spare[3]
    cdef float tangent[3]
    cdef const float* a
    cdef const float* b
    cdef float size, side = -1 if triangle.from_behind else 1
    cdef float hand = 1 if draw.mirrored else -1  # view space is left-handed
    cdef int index, axis
    if draw.mesh.tangents == NULL:
        memset(out, 0, 3 * sizeof(Quad))
        return
    for index in range(3):
        a = &draw.normal_axes[(index + 1) % 3][0]
        b = &draw.normal_axes[(index + 2) % 3][0]
        for axis in range(3):
            axes[index][axis] = a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3]
    for index in range(3):
        a = tangent_of(draw, sources[index], spare)
        for axis in range(3):
            tangent[axis] = axes[0][axis] * a[0] + axes[1][axis] * a[1] + axes[2][axis] * a[2]
        size = 1 / sqrtf(tangent[0] * tangent[0] + tangent[1] * tangent[1] + tangent[2] * tangent[2] + <float>1e-36)
        out[index] = quad(
            tangent[0] * size, tangent[1] * size, tangent[2] * size, draw.mesh.handedness[sources[index]]
        ) * (side * hand)


cdef void clip_attributes(const Clip* clip, Quad* corners) noexcept nogil:
    """From the mesh's corners to those of the clipped triangle."""
    cdef Quad a = corners[0], b = corners[1], c = corners[2]
    cdef int index
    for index in range(3):
        corners[index] = a * clip.weights[index][0] + b * clip.weights[index][1] + c * clip.weights[index][2]
