# Takes a tile's fragments at the pixels' centres; gives what each pixel shows: the entity and its part, the
# shading normal, and the optical flow.

cdef inline bint has_labels(const Pass* picture) noexcept nogil:
    return picture.ids != NULL or picture.part_ids != NULL or picture.normals != NULL or picture.flow != NULL


cdef void draw_labels(const Pass* picture, Scratch* tile) noexcept nogil:
    if picture.ids:
        draw_ids(picture, tile, False)
    if picture.part_ids:
        draw_ids(picture, tile, True)
    if picture.normals or picture.flow:
        draw_normals_and_flow(picture, tile)


cdef inline void draw_ids(const Pass* picture, Scratch* tile, bint of_parts) noexcept nogil:
    cdef const Fragment* fragment
    cdef const Draw* draw
    cdef vi* ids = tile.colors
    cdef int index
    memset(ids, -1, sizeof(tile.colors))
    for index in range(tile.fragment_count):
        fragment = &tile.fragments[index]
        draw = draw_of(entry_of(tile, fragment))
        ids[fragment.block] = choose_int(
            mask_of(fragment.centers), splat_int(draw.part.index if of_parts else draw.entity), ids[fragment.block]
        )
    write_out(picture, tile, ids, picture.part_ids if of_parts else picture.ids)


cdef void draw_normals_and_flow(const Pass* picture, Scratch* tile) noexcept nogil:
    cdef Queue* queue = &tile.queue
    cdef int index, start, count
    for index in range(tile.fragment_count):
        tile.fragments[index].samples = 0
    keep_visible(picture, tile)
    cdef const Fragment* fragment = by_shader_key(tile)
    cdef const Fragment* end = fragment + tile.fragment_count
    write_nans(picture, tile, picture.normals, 3)
    write_nans(picture, tile, picture.flow, 2)
    while fragment < end:
        fragment = enqueue(tile, fragment, end, False)
        make_planes(picture, tile, picture.flow != NULL)
        for start from 0 <= start < queue.pixel_count by BATCH * LANES:
            count = batch_size(queue, start)
            interpolate_batch(picture, tile, start, count)
            if picture.normals:
                apply_normal_map(picture, queue.draw.material, tile, count)
            for index in range(count):
                label_pixels(picture, tile, queue.codes + start + index * LANES, &tile.pixels[index])


cdef inline void label_pixels(const Pass* picture, const Scratch* tile, const int* codes, const Pixels* pixels) noexcept nogil:
    cdef const double* axes = &picture.view_from_world[0]
    cdef Places places = places_of(&tile.queue, codes, False)
    cdef Triple normal, motion
    cdef vf values[3]
    cdef int axis
    if picture.normals:
        normal = unit(pixels.normal)
        for axis in range(3):
            values[axis] = dot(normal, triple(splat(axes[axis]), splat(axes[4 + axis]), splat(axes[8 + axis])))
        write_pixels(picture, tile, codes, values, picture.normals, 3)
    if picture.flow:
        motion = triple_at(&places, tile.queue.planes[MOTIONS])
        find_flow(picture, pixels.position, scaled(motion, pixels.position.z) if picture.perspective else motion, values)
        write_pixels(picture, tile, codes, values, picture.flow, 2)


cdef inline void find_flow(const Pass* picture, Triple position, Triple motion, vf* out) noexcept nogil:
    """Both moments go through the same steps, so that what stood still has a flow of exactly zero."""
    cdef const Previous* previous = &picture.previous
    cdef Triple before = minus(position, motion)
    cdef vf z = position.z if picture.perspective else splat(1)
    cdef vf z_before = choose(less(splat(0), before.z), before.z, splat(NAN)) if previous.perspective else splat(1)
    out[0] = pixel_at(position.x / z, picture.sight) - pixel_at(before.x / z_before, previous.sight)
    out[1] = pixel_at(position.y / z, picture.sight + 2) - pixel_at(before.y / z_before, previous.sight + 2)


cdef inline vf pixel_at(vf along, const float* sight) noexcept nogil:
    return (along - sight[1]) / splat(sight[0])


cdef void load_motions(const Pass* picture, const Draw* draw, const int* sources, Quad* out) noexcept nogil:
    """Each corner's place in this view's space, less its previous place in the previous view's."""
    cdef Draw earlier = draw[0]
    cdef double corners[2][3][3]
    cdef int index
    if draw.pose:
        earlier.pose = picture.previous.placement.poses + (draw.pose - picture.placement.poses)
    place_corners(picture.view_from_world, &picture.placement, draw, sources, corners[0])
    place_corners(picture.previous.view_from_world, &picture.previous.placement, &earlier, sources, corners[1])
    for index in range(3):
        out[index] = quad(
            corners[0][index][0] - corners[1][index][0], corners[0][index][1] - corners[1][index][1],
            corners[0][index][2] - corners[1][index][2], 0,
        )


cdef void place_corners(
    const double* view_from_world, const Placement* placement, const Draw* draw, const int* sources, double out[3][3]
) noexcept nogil:
    cdef double world_from_mesh[12]
    cdef double view_from_mesh[12]
    cdef float spare[3]
    cdef const float* position
    cdef int index, axis
    place_mesh(placement.world_from_rows + 16 * <Py_ssize_t>draw.row, draw.part, draw.pose, world_from_mesh)
    multiply(view_from_world, world_from_mesh, view_from_mesh)
    for index in range(3):
        position = position_of(draw, sources[index], spare)
        for axis in range(3):
            out[index][axis] = apply_double_row(view_from_mesh + 4 * axis, position)
