# Stages 5 to 8 in turn. Takes a tile's visibility buffer; gives its colours and ids.
#
# Each visible pixel is shaded once. Blocks are queued by shader key, so that a batch shares one material
# and each stage is a short loop with few branches.

cdef enum:
    FEW_TRIANGLES = 16  # making all their planes is cheaper than finding those that show


cdef void shade_visible(Pass* picture, Scratch* tile) noexcept nogil:
    cdef int* first_fragments = <int*>tile.first_fragments.data
    cdef const Fragment* fragment
    cdef const Draw* draw
    cdef int number, index, following
    make_visible_planes(picture, tile)
    for number in range(queue_fragments(picture, tile)):
        following = first_fragments[tile.shader_keys[number]]
        first_fragments[tile.shader_keys[number]] = -1
        fragment = &tile.fragments[following]
        draw = tile.planes[lane_int(tile.visibility[fragment.block], first_bit(fragment.bits))].draw
        while following >= 0 and picture.color:
            tile.batch_size = 0
            while following >= 0 and tile.batch_size < BATCH:
                fragment = &tile.fragments[following]
                following = fragment.following
                add_to_batch(tile, fragment, tile.keys[fragment.block])
            interpolate_batch(picture, tile, draw)
            shade_batch(picture, tile, draw)
            for index in range(tile.batch_size):
                fragment = &tile.batch[index]
                prefetch_output(picture, tile, fragment.block)
                tile.colors[fragment.block] = choose_int(
                    mask_from_bits(fragment.bits),
                    packed(display_color(picture, &tile.pixels[index]), splat_int(-1)),
                    tile.colors[fragment.block],
                )
    tile.batch_size = 0


cdef inline void make_visible_planes(const Pass* picture, Scratch* tile) noexcept nogil:
    """Gives each triangle that shows a slot with its planes. Entry 0 stands for the background."""
    cdef Entry* entries = <Entry*>tile.entries.data
    cdef const int* visibility = <const int*>tile.visibility
    cdef Entry* entry
    cdef int index, slot = 0
    if tile.entries.count <= FEW_TRIANGLES:
        for index in range(tile.entries.count):
            entries[index].slot = 0
    else:
        for index in range(TILE_PIXELS):
            entries[visibility[index]].slot = 0
    entries[0].slot = entries[0].shader_key = entries[0].entity = -1
    for index in range(1, tile.entries.count):
        entry = &entries[index]
        if entry.slot == 0:
            entry.slot = slot
            entry.shader_key = entry.draw.shader_key
            entry.entity = entry.draw.entity
            tile.planes[slot].draw = entry.draw
            if picture.color:
                make_planes(picture, tile, entry, &tile.planes[slot])
            slot += 1


cdef inline int queue_fragments(const Pass* picture, Scratch* tile) noexcept nogil:
    """Writes ids and background, and queues the visible fragments by shader key. Returns the number of keys."""
    cdef const Entry* entries = <const Entry*>tile.entries.data
    cdef int* first_fragments = <int*>tile.first_fragments.data
    cdef int shader_keys[8]
    cdef vf fields[4]
    cdef vi visibility, offsets, others
    cdef int fragment_count = 0, shader_key_count = 0
    cdef int block, covered, same, visible, slot, shader_key
    for block in range(TILE_BLOCKS):
        visibility = tile.visibility[block]
        covered = sign_bits(-visibility)
        if tile.shift_x:  # a further sample, whose other pixels have their colours already
            if not covered:
                continue
        elif covered != 255:
            tile.colors[block] = background(picture, tile, block)
            prefetch_output(picture, tile, block)
        visible = (<int*>&tile.visibility[block])[first_bit(covered | 128)]
        others = ~equal_int(visibility, splat_int(visible))
        if sign_bits(others) & covered:
            slot = -1
            offsets = visibility * <int>(sizeof(Entry) // sizeof(int))
            look_up_quads(<const float*>&entries[0].slot, <int*>&offsets, fields)
            tile.visibility[block] = as_int(fields[0])
            tile.ids[block] = as_int(fields[2])
        else:
            slot = entries[visible].slot
            fields[1] = as_float(splat_int(entries[visible].shader_key))
            tile.visibility[block] = splat_int(slot)
            tile.ids[block] = splat_int(entries[visible].entity) | others
        (<vf*>shader_keys)[0] = fields[1]
        while covered:
            shader_key = shader_keys[first_bit(covered)]
            same = covered & sign_bits(equal_int(as_int(fields[1]), splat_int(shader_key)))
            covered &= ~same
            tile.fragments[fragment_count] = Fragment(block, same, slot, first_fragments[shader_key])
            if first_fragments[shader_key] < 0:
                tile.shader_keys[shader_key_count] = shader_key
                shader_key_count += 1
            first_fragments[shader_key] = fragment_count
            fragment_count += 1
    return shader_key_count


cdef inline void add_to_batch(Scratch* tile, const Fragment* fragment, vf key) noexcept nogil:
    tile.batch[tile.batch_size] = fragment[0]
    tile.pixels[tile.batch_size].key = key
    tile.batch_size += 1


cdef void interpolate_batch(const Pass* picture, Scratch* tile, const Draw* draw) noexcept nogil:
    cdef int index
    for index in range(tile.batch_size):
        interpolate(picture, tile, draw, &tile.batch[index], &tile.pixels[index])


cdef void shade_batch(const Pass* picture, Scratch* tile, const Draw* draw) noexcept nogil:
    apply_textures(draw.material, tile.pixels, tile.batch_size)
    if not draw.material.factors.unlit:
        apply_normal_map(picture, draw.material, tile.pixels, tile.batch_size)
        apply_lights(picture, draw.shader_key & RECEIVES_SHADOW, tile.pixels, tile.batch_size)
