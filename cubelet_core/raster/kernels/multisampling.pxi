# Anti-aliasing (MSAA). Takes a tile that has been drawn at its pixels' centres; gives the mean colour of four
# samples in each pixel, weighted by alpha. Squaring stands in for the sRGB curve.
#
# Coverage and depth are found for each sample. One that shows the same triangle as the centre or an earlier
# sample takes that colour, and any other is shaded where it lies. Blended surfaces are shaded for each sample.

cdef bint multisample(Pass* picture, Scratch* tile) noexcept nogil:
    """False if memory ran out."""
    cdef int[SAMPLES] across = [-32, 96, -96, 32]  # the rotated grid that GPUs use
    cdef int[SAMPLES] down = [-96, -32, 32, 96]
    cdef int number, block
    for number in range(SAMPLES):
        tile.shift_x, tile.shift_y = across[number], down[number]
        if not find_visible(picture, tile):
            return False
        if reuse_colors(picture, tile, number + 1):
            shade_visible(picture, tile)
        memcpy(tile.opaque_colors[number + 1], tile.colors, sizeof(tile.colors))
        if tile.transparent.count:
            draw_transparent(picture, tile, BLEND)
            memcpy(tile.blended_colors[number], tile.colors, sizeof(tile.colors))
    cdef const vi* colors = &tile.blended_colors[0][0] if tile.transparent.count else &tile.opaque_colors[1][0]
    for block in range(TILE_BLOCKS):
        tile.colors[block] = mean_color(colors + block)
    return True


cdef inline bint reuse_colors(const Pass* picture, Scratch* tile, int number) noexcept nogil:
    """Leaves in the visibility buffer only what is still to be shaded. False if nothing is."""
    cdef vi entries, color, same, known, empty, remaining = splat_int(0)
    cdef int block, earlier
    for block in range(TILE_BLOCKS):
        entries = tile.sample_entries[number][block] = tile.visibility[block]
        color = tile.opaque_colors[0][block]
        known = equal_int(entries, tile.sample_entries[0][block])
        if sign_bits(known) != 255:
            for earlier in range(1, number):
                same = equal_int(entries, tile.sample_entries[earlier][block])
                color = choose_int(same, tile.opaque_colors[earlier][block], color)
                known |= same
            empty = equal_int(entries, splat_int(0)) & ~known
            if sign_bits(empty):
                color = choose_int(empty, background(picture, tile, block), color)
            remaining |= entries & ~known
        tile.colors[block] = color
        tile.visibility[block] = entries & ~known
    return sign_bits(-remaining) != 0


cdef inline vi mean_color(const vi* samples) noexcept nogil:
    """The samples lie a tile apart."""
    cdef vi same = splat_int(-1)
    cdef Triple total = triple(splat(0), splat(0), splat(0)), color
    cdef vf cover = splat(0), alpha
    cdef int index
    for index in range(1, SAMPLES):
        same &= equal_int(samples[index * TILE_BLOCKS], samples[0])
    if sign_bits(same) == 255:
        return samples[0]
    for index in range(SAMPLES):
        color = unpacked(samples[index * TILE_BLOCKS])
        alpha = alpha_of(samples[index * TILE_BLOCKS]) + splat(1e-12)
        total = plus(total, scaled(times(color, color), alpha))
        cover += alpha
    total = scaled(total, splat(1) / cover)
    return packed(triple(root(total.x), root(total.y), root(total.z)), round_to_int(cover * splat(255.0 / SAMPLES)))
