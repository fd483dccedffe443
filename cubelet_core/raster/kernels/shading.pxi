# Stages 5 to 8 in turn. Takes a tile's visibility buffer; gives its colours and ids.
#
# Each visible pixel is shaded once. Blocks are queued by paint, so that a batch shares one material
# and each stage is a short loop with few branches.

cdef void shade_visible(Pass* picture, Scratch* tile) noexcept nogil:
    cdef int* first_of_paint = <int*>tile.first_of_paint.data
    cdef const Fragment* fragment
    cdef const Draw* draw
    cdef int paint_count = queue_fragments(picture, tile), number, index, following
    for number in range(paint_count):
        following = first_of_paint[tile.paints[number]]
        first_of_paint[tile.paints[number]] = -1
        fragment = &tile.fragments[following]
        draw = tile.planes[lane_int(tile.winners[fragment.block], first_bit(fragment.bits))].draw
        while following >= 0:
            tile.batch_size = 0
            while following >= 0 and tile.batch_size < BATCH:
                fragment = &tile.fragments[following]
                following = fragment.following
                add_to_batch(tile, fragment, tile.keys[fragment.block])
            interpolate_batch(picture, tile, draw)
            shade_batch(picture, tile, draw)
            for index in range(tile.batch_size):
                fragment = &tile.batch[index]
                tile.colors[fragment.block] = choose_int(
                    mask_from_bits(fragment.bits),
                    packed(display_color(picture, &tile.pixels[index]), splat_int(-1)),
                    tile.colors[fragment.block],
                )
    tile.batch_size = 0


cdef inline int queue_fragments(const Pass* picture, Scratch* tile) noexcept nogil:
    """Makes the planes of visible triangles, writes ids, and links fragments by paint. Returns how many paints."""
    cdef Entry* entries = <Entry*>tile.entries.data
    cdef int* first_of_paint = <int*>tile.first_of_paint.data
    cdef int paints[8]
    cdef int* winners
    cdef vf fields[4]
    cdef int slot_count = 0, fragment_count = 0, paint_count = 0
    cdef int block, covered, same, index, slot, paint
    cdef Fragment* fragment
    cdef vi others

    # Entry 0 stands for the background, so that these loops need no test for it.
    for block in range(TILE_BLOCKS):
        winners = <int*>&tile.winners[block]
        entries[winners[0]].slot = 0
        if sign_bits(equal_int(tile.winners[block], splat_int(winners[0]))) != 255:
            for index in range(1, 8):
                entries[winners[index]].slot = 0
    entries[0].slot = entries[0].paint = entries[0].entity = -1
    for index in range(1, tile.entries.count):
        if entries[index].slot == 0:
            entries[index].slot = slot_count
            make_planes(picture, tile, &entries[index], &tile.planes[slot_count])
            entries[index].paint = entries[index].draw.paint
            entries[index].entity = entries[index].draw.item.entity
            slot_count += 1

    for block in range(TILE_BLOCKS):
        winners = <int*>&tile.winners[block]
        covered = sign_bits(less_int(splat_int(0), tile.winners[block]))
        if covered != 255:
            tile.colors[block] = background(picture, tile, block)
        index = winners[first_bit(covered | 128)]
        others = ~equal_int(tile.winners[block], splat_int(index))
        if sign_bits(others) & covered:
            slot = -1
            others = tile.winners[block] * <int>(sizeof(Entry) // sizeof(int))
            look_up_quads(<const float*>&entries[0].slot, <int*>&others, fields)
            tile.winners[block] = as_int(fields[0])
            (<vi*>paints)[0] = as_int(fields[1])
            tile.ids[block] = as_int(fields[2])
        else:
            slot = entries[index].slot
            tile.winners[block] = splat_int(slot)
            (<vi*>paints)[0] = splat_int(entries[index].paint)
            tile.ids[block] = splat_int(entries[index].entity) | others
        while covered:
            paint = paints[first_bit(covered)]
            same = covered & sign_bits(equal_int((<vi*>paints)[0], splat_int(paint)))
            covered &= ~same
            fragment = &tile.fragments[fragment_count]
            fragment.block = block
            fragment.bits = same
            fragment.slot = slot
            fragment.following = first_of_paint[paint]
            first_of_paint[paint] = fragment_count
            fragment_count += 1
            if fragment.following < 0:
                tile.paints[paint_count] = paint
                paint_count += 1
    return paint_count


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
    if not draw.material.unlit:
        apply_normal_map(picture, draw.material, tile.pixels, tile.batch_size)
        light(picture, draw.paint & RECEIVES_SHADOW, tile.pixels, tile.batch_size)
