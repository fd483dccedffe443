# Stages 5 to 8 in turn. Takes a tile's visible fragments; gives its colours.
#
# Each triangle is shaded once in each pixel where it shows. A batch shares one material, and each stage is a
# short loop over it with few branches, so that the processor overlaps several vectors.

cdef void shade_opaque(const Pass* picture, Scratch* tile) noexcept nogil:
    cdef const Fragment* fragment = by_shader_key(tile)
    cdef const Fragment* end = fragment + tile.fragment_count
    cdef const Fragment* following
    cdef const int* colors
    cdef bint multisampled = picture.sample_reach != 0
    while fragment < end:
        following = enqueue(tile, fragment, end, multisampled)
        shade_queue(picture, tile)
        colors = tile.queue.colors
        while fragment < following:
            if multisampled:
                colors += color_samples(tile, fragment, colors)
            else:
                tile.colors[fragment.block] = expand(colors, fragment.centers, tile.colors[fragment.block])
                colors += count_bits(fragment.centers)
            fragment += 1


cdef void shade_queue(const Pass* picture, Scratch* tile) noexcept nogil:
    """Gives the queue's `colors` and, if its material is see-through, its `alphas` or `filters`."""
    cdef Queue* queue = &tile.queue
    cdef const Material* material = queue.draw.material
    cdef int start = 0, count
    make_planes(picture, tile, False)
    apply_factors(material, tile.pixels, batch_size(queue, 0))
    while start < queue.pixel_count:
        count = batch_size(queue, start)
        interpolate_batch(picture, tile, start, count)
        prefetch_output(picture, tile)
        apply_textures(material, is_colored(queue.draw), tile, count)
        if material.factors.alpha_mode != OPAQUE and is_see_through(material):
            find_alphas(tile, start, count)
        if material.factors.transmission:
            shade_glass(picture, tile, start, count)
            apply_factors(material, tile.pixels, count)  # it has changed the colours
        else:
            if not material.factors.unlit:
                apply_normal_map(picture, material, tile, count)
                apply_lights(picture, tile, count)
            encode_batch(picture, material, tile.pixels, count, queue.colors + start)
        start += BATCH * LANES
