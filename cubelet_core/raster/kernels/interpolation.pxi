# Stage 5, for pixels. Takes a batch of the queue's; gives the perspective-correct position, normal, texture
# coordinates and colour of each.

cdef struct Places:  # a vector of pixels among the queue's triangles
    int first  # the first one's triangle
    vi offsets  # from there to each one's
    vf x, y  # from the origin of its planes
    vf code_x, code_y  # those bits of the codes
    bint are_equal


cdef void interpolate_batch(const Pass* picture, Scratch* tile, int start, int count) noexcept nogil:
    cdef const int* codes = tile.queue.codes + start
    if (codes[0] ^ codes[count * LANES - 1]) >> CODE_PLACE:
        interpolate(picture, tile, codes, count, False)
    else:
        interpolate(picture, tile, codes, count, True)


cdef inline void interpolate(const Pass* picture, Scratch* tile, const int* codes, int count, bint one_triangle) noexcept nogil:
    cdef const Queue* queue = &tile.queue
    cdef const Material* material = queue.draw.material
    cdef bint colored = is_colored(queue.draw), bumpy = material.normal_map.texels != NULL, perspective = picture.perspective
    cdef bint is_flat = queue.is_flat
    cdef int uv_sets = material.uv_sets, index
    cdef float left = (tile.left - 0.5) * picture.sight[0] + picture.sight[1], per_x = picture.sight[0] / 8
    cdef float top = (tile.top - 0.5) * picture.sight[2] + picture.sight[3], per_y = picture.sight[2] / (8 << CODE_Y)
    cdef Pixels* pixels
    cdef Places places
    cdef vf z, depth, depth_per_x, depth_per_y
    for index in range(count):
        pixels, places = &tile.pixels[index], places_of(queue, codes + index * LANES, one_triangle)
        depth_per_x, depth_per_y = fetched(&places, queue.depth.terms[1]), fetched(&places, queue.depth.terms[2])
        depth = depth_per_x * places.x + (depth_per_y * places.y + fetched(&places, queue.depth.terms[0]))
        if perspective:
            z = depth = splat(1) / depth
        else:
            z, depth_per_x, depth_per_y = splat(1), splat(0), splat(0)
        pixels.position = triple((places.code_x * per_x + left) * z, (places.code_y * per_y + top) * z, depth)
        if is_flat:
            pixels.normal = triple(
                fetched(&places, queue.face_normals[0]), fetched(&places, queue.face_normals[1]), fetched(&places, queue.face_normals[2])
            )
        else:
            pixels.normal = scaled(triple_at(&places, queue.planes[NORMALS]), z)
        if uv_sets:
            uv_at(&places, queue.planes[UVS], z, depth_per_x, depth_per_y, &pixels.uvs[0])
            if uv_sets > 1:
                uv_at(&places, queue.planes[UVS] + 2, z, depth_per_x, depth_per_y, &pixels.uvs[1])
        if bumpy:
            pixels.tangent = scaled(triple_at(&places, queue.planes[TANGENTS]), z)
            pixels.handedness = value_at(&places, &queue.planes[TANGENTS][3])
        if colored:
            pixels.color = scaled(triple_at(&places, queue.planes[COLORS]), z)
            if material.factors.alpha_mode != OPAQUE:
                pixels.alpha = value_at(&places, &queue.planes[COLORS][3]) * z


cdef inline Places places_of(const Queue* queue, const int* codes, bint one_triangle) noexcept nogil:
    cdef vi code = load_int(codes)
    cdef Places places
    places.are_equal, places.first = one_triangle, codes[0] >> CODE_PLACE
    places.offsets = (code >> CODE_PLACE) - splat_int(places.first)
    places.code_x = to_float(code & splat_int((1 << CODE_Y) - 1))
    places.code_y = to_float(code & splat_int((1 << CODE_PLACE) - (1 << CODE_Y)))
    places.x = places.code_x * splat(1.0 / 8) - fetched(&places, queue.origin_x)
    places.y = places.code_y * splat(1.0 / (8 << CODE_Y)) - fetched(&places, queue.origin_y)
    return places


cdef inline vf fetched(const Places* places, const float* by_triangle) noexcept nogil:
    return splat(by_triangle[places.first]) if places.are_equal else pick(by_triangle + places.first, places.offsets)


cdef inline vf value_at(const Places* places, const Plane* plane) noexcept nogil:
    return fetched(places, plane.terms[1]) * places.x + (fetched(places, plane.terms[2]) * places.y + fetched(places, plane.terms[0]))


cdef inline Triple triple_at(const Places* places, const Plane* planes) noexcept nogil:
    return triple(value_at(places, planes), value_at(places, planes + 1), value_at(places, planes + 2))


cdef inline void uv_at(const Places* places, const Plane* planes, vf z, vf key_per_x, vf key_per_y, Uv* out) noexcept nogil:
    cdef Uv uv
    uv.u, uv.v = value_at(places, planes) * z, value_at(places, planes + 1) * z
    uv.u_per_x = (fetched(places, planes[0].terms[1]) - uv.u * key_per_x) * z
    uv.u_per_y = (fetched(places, planes[0].terms[2]) - uv.u * key_per_y) * z
    uv.v_per_x = (fetched(places, planes[1].terms[1]) - uv.v * key_per_x) * z
    uv.v_per_y = (fetched(places, planes[1].terms[2]) - uv.v * key_per_y) * z
    out[0] = uv
