# Stage 5. Takes a visible triangle, and gives its Planes; then takes a fragment, and gives the
# perspective-correct position, normal, texture coordinates and colour of each of its pixels.

cdef inline void make_planes(const Pass* picture, const Scratch* tile, const Entry* entry, Planes* planes) noexcept nogil:
    cdef const Triangle* triangle = entry.triangle
    cdef const Draw* draw = entry.draw
    cdef const MeshData* mesh = draw.mesh
    cdef int sources[3]
    cdef vf corners[3]
    cdef float weights[3][3]
    cdef const float* color
    cdef int index
    for index in range(3):
        sources[index] = mesh.sources[triangle.first_vertex + triangle.corner[index]]
    planes.draw = draw
    corner_weights(picture, tile, triangle, planes, weights)

    load_attributes(draw, triangle, sources, corners)
    fit(entry, corners, weights, &planes.value)
    if is_colored(draw) or draw.material.normal_map.texels:
        for index in range(3):
            corners[index] = lanes(draw.part.tint[0], draw.part.tint[1], draw.part.tint[2], 1, 0, 0, 0, 0)
            if mesh.colors:
                color = mesh.colors + 4 * <Py_ssize_t>sources[index]
                corners[index] *= lanes(color[0], color[1], color[2], color[3], 0, 0, 0, 0)
        if mesh.tangents and draw.material.normal_map.texels:
            add_tangents(draw, triangle, sources, corners)
        fit(entry, corners, weights, &planes.color)


cdef void add_tangents(const Draw* draw, const Triangle* triangle, const int* sources, vf* corners) noexcept nogil:
    """Tangents turn with the mesh's own matrix, which the cofactors of its normal axes give back."""
    cdef float axes[3][3]
    cdef float spare[3]
    cdef float turned[3]
    cdef const float* a
    cdef const float* b
    cdef float size, side = -1 if triangle.from_behind else 1
    cdef float hand = 1 if draw.mirrored else -1  # view space is left-handed
    cdef int index, axis
    for index in range(3):
        a, b = draw.normal_axes[(index + 1) % 3], draw.normal_axes[(index + 2) % 3]
        for axis in range(3):
            axes[index][axis] = a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3]
    for index in range(3):
        a = tangent_of(draw, sources[index], spare)
        for axis in range(3):
            turned[axis] = axes[0][axis] * a[0] + axes[1][axis] * a[1] + axes[2][axis] * a[2]
        size = 1 / sqrtf(turned[0] * turned[0] + turned[1] * turned[1] + turned[2] * turned[2] + <float>1e-36)
        corners[index] += splat(side * hand) * lanes(
            0, 0, 0, 0, turned[0] * size, turned[1] * size, turned[2] * size, draw.mesh.handedness[sources[index]]
        )


cdef inline void corner_weights(
    const Pass* picture, const Scratch* tile, const Triangle* triangle, Planes* planes, float weights[3][3]
) noexcept nogil:
    """Each corner's weight over z: its value at a pixel near the triangle, and its slopes in x and y."""
    cdef int x = max(<int>triangle.left, tile.left), y = max(<int>triangle.top, tile.top), corner, after, last
    cdef double values[3]
    cdef double per_x[3]
    cdef double per_y[3]
    cdef double scale
    planes.x = x
    planes.y = y
    for corner in range(3):
        after = (corner + 1) % 3
        last = (corner + 2) % 3
        per_x[corner] = triangle.y[after] - triangle.y[last]
        per_y[corner] = triangle.x[last] - triangle.x[after]
        values[corner] = (
            per_x[corner] * (x * SUBPIXELS - triangle.x[after]) + per_y[corner] * (y * SUBPIXELS - triangle.y[after])
        )
    cdef double inverse_area = 1 / (values[0] + values[1] + values[2])
    for corner in range(3):
        scale = inverse_area * triangle.key[corner] if picture.perspective else inverse_area
        weights[0][corner] = values[corner] * scale
        weights[1][corner] = per_x[corner] * scale * SUBPIXELS
        weights[2][corner] = per_y[corner] * scale * SUBPIXELS


cdef inline void load_attributes(const Draw* draw, const Triangle* triangle, const int* sources, vf* corners) noexcept nogil:
    cdef const MeshData* mesh = draw.mesh
    cdef const float* values
    cdef const float* second
    cdef double exact[3]
    cdef float flat[3]
    cdef float spare[3][3]
    cdef int in_order[3]
    cdef float side = -1 if triangle.from_behind else 1
    cdef vf axes[3]
    cdef int index
    for index in range(3):
        values = draw.normal_axes[index]
        axes[index] = lanes(values[0], values[1], values[2], 0, 0, 0, 0, 0)
    if not mesh.normals:
        if is_deformed(draw.part, draw.pose):
            for index in range(3):
                position_of(draw, sources[index], spare[index])
                in_order[index] = index
            face_normal(spare[0], in_order, exact)
        else:
            face_normal(mesh.positions, sources, exact)
        side = 1 if draw.mirrored else -1  # corners are clockwise on the screen, whichever side is seen
        for index in range(3):
            flat[index] = exact[index]
    for index in range(3):
        values = normal_of(draw, sources[index], spare[0]) if mesh.normals else flat
        corners[index] = lanes(0, 0, 0, 1, 0, 0, 0, 0) + splat(side) * (
            axes[0] * values[0] + axes[1] * values[1] + axes[2] * values[2]
        )
        if draw.material.uv_sets and mesh.second_uvs:
            second = mesh.second_uvs + 2 * <Py_ssize_t>sources[index]
            values = mesh.uvs + 2 * <Py_ssize_t>sources[index] if mesh.uvs else second
            corners[index] += lanes(0, 0, 0, 0, values[0], values[1], second[0], second[1])


cdef inline void fit(const Entry* entry, vf* corners, float weights[3][3], vf* out) noexcept nogil:
    """The value and the two slopes of eight attributes, from their values at the mesh's corners."""
    cdef const Clip* clip
    cdef vf clipped[3]
    cdef int index
    if entry.triangle.clip >= 0:
        clip = <const Clip*>entry.job.clips.data + entry.triangle.clip
        for index in range(3):
            clipped[index] = weigh(corners, clip.weights[index])
        corners = clipped
    for index in range(3):
        out[index] = weigh(corners, weights[index])


cdef inline vf weigh(const vf* corners, const float* weights) noexcept nogil:
    return corners[0] * weights[0] + corners[1] * weights[1] + corners[2] * weights[2]


cdef struct Attributes:  # four of the attributes in Planes, with a pixel in each lane
    vf value[4]
    vf per_x[4]
    vf per_y[4]

cdef enum:  # where those begin, in floats from the start of Planes
    NORMALS = 0
    UVS = 4
    COLORS = 24
    TANGENTS = 28
    ORIGIN = 48


cdef inline void spread(const Scratch* tile, int slot, const int* offsets, int start, vf x, vf y, Attributes* out) noexcept nogil:
    """Evaluates them at (x, y), for the one triangle in `slot` or else for those at `offsets`."""
    cdef const float* table = <const float*>(tile.planes + max(slot, 0)) + start
    cdef int index
    if slot >= 0:
        for index in range(4):
            out.value[index] = splat(table[index])
            out.per_x[index] = splat(table[8 + index])
            out.per_y[index] = splat(table[16 + index])
    else:
        look_up_quads(table, offsets, out.value)
        look_up_quads(table + 8, offsets, out.per_x)
        look_up_quads(table + 16, offsets, out.per_y)
    for index in range(4):
        out.value[index] += out.per_x[index] * x + out.per_y[index] * y


cdef inline void interpolate(
    const Pass* picture, const Scratch* tile, const Draw* draw, const Fragment* fragment, Pixels* pixels
) noexcept nogil:
    cdef const Material* material = draw.material
    cdef vf x = pixel_x(tile, fragment.block), y = pixel_y(tile, fragment.block)
    cdef int slot = fragment.slot, index
    cdef vi offsets = splat_int(0)
    cdef vf origin[4]
    cdef Attributes normals, others
    cdef Uv* uv
    if tile.shift_x:
        x += splat(tile.shift_x * (1.0 / SUBPIXELS))
        y += splat(tile.shift_y * (1.0 / SUBPIXELS))
    pixels.position = view_point(picture, x, y, pixels.key)
    if slot >= 0:
        origin[0] = splat(tile.planes[slot].x)
        origin[1] = splat(tile.planes[slot].y)
    else:
        offsets = larger_int(tile.visibility[fragment.block], offsets) * <int>(sizeof(Planes) // sizeof(float))
        look_up_quads(<const float*>tile.planes + ORIGIN, <int*>&offsets, origin)
    x -= origin[0]
    y -= origin[1]

    spread(tile, slot, <int*>&offsets, NORMALS, x, y, &normals)
    cdef vf z = pixels.position.z if picture.perspective else splat(1)
    pixels.normal = triple(normals.value[0] * z, normals.value[1] * z, normals.value[2] * z)
    if material.uv_sets:
        pixels.covered = mask_from_bits(fragment.bits)
        spread(tile, slot, <int*>&offsets, UVS, x, y, &others)
        for index in range(2):
            if index < material.uv_sets:
                uv = &pixels.uvs[index]
                uv.u = others.value[2 * index] * z
                uv.v = others.value[2 * index + 1] * z
                uv.u_per_x = (others.per_x[2 * index] - uv.u * normals.per_x[3]) * z
                uv.u_per_y = (others.per_y[2 * index] - uv.u * normals.per_y[3]) * z
                uv.v_per_x = (others.per_x[2 * index + 1] - uv.v * normals.per_x[3]) * z
                uv.v_per_y = (others.per_y[2 * index + 1] - uv.v * normals.per_y[3]) * z
    if material.normal_map.texels:
        spread(tile, slot, <int*>&offsets, TANGENTS, x, y, &others)
        pixels.tangent = scaled(triple(others.value[0], others.value[1], others.value[2]), z)
        pixels.handedness = others.value[3]

    pixels.color = splat_triple(material.factors.color)
    pixels.alpha = splat(material.factors.color[3])
    if draw.shader_key & 1:
        spread(tile, slot, <int*>&offsets, COLORS, x, y, &others)
        pixels.color = times(pixels.color, scaled(triple(others.value[0], others.value[1], others.value[2]), z))
        pixels.alpha *= others.value[3] * z


cdef inline vf pixel_x(const Scratch* tile, unsigned block) noexcept nogil:
    return to_float(block_x() + splat_int(tile.left + 4 * (block % BLOCKS_ACROSS)))


cdef inline vf pixel_y(const Scratch* tile, unsigned block) noexcept nogil:
    return to_float(block_y() + splat_int(tile.top + 2 * (block // BLOCKS_ACROSS)))


cdef inline vf depth_of(const Pass* picture, vf key) noexcept nogil:
    return splat(1) / key if picture.perspective else -key


cdef inline Triple sight_line(const Pass* picture, vf x, vf y) noexcept nogil:
    """The view-space point of a pixel at z = 1."""
    return triple(x * picture.sight[0] + picture.sight[1], y * picture.sight[2] + picture.sight[3], splat(1))


cdef inline Triple view_point(const Pass* picture, vf x, vf y, vf key) noexcept nogil:
    cdef Triple point = sight_line(picture, x, y)
    point.z = depth_of(picture, key)
    if picture.perspective:
        point.x *= point.z
        point.y *= point.z
    return point
