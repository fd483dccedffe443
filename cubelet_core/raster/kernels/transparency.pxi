# Triangles whose alpha matters. Takes those of a tile; gives cut-outs to the visibility buffer, before
# shading, and blends the others over the shaded tile, from back to front.

cdef void draw_transparent(Pass* picture, Scratch* tile, int mode) noexcept nogil:
    cdef Entry* entries = <Entry*>tile.transparent.data
    cdef const Draw* batched = NULL
    cdef Fragment fragment
    cdef EdgeSetup setup
    cdef vf key
    cdef int number, across, down
    if mode == BLEND:
        qsort(entries, tile.transparent.count, sizeof(Entry), farthest_first)
    fragment.slot = 0
    for number in range(tile.transparent.count):
        if entries[number].draw.material.factors.alpha_mode != mode or not set_up_edges(tile, entries[number].triangle, &setup):
            continue
        if batched and (batched.shader_key != entries[number].draw.shader_key or fragment.slot == TILE_PIXELS - 1):
            flush(picture, tile, batched)
            fragment.slot = 0
        batched = entries[number].draw
        fragment.slot += 1
        fragment.following = entries[number].order  # here: its number among all the tile's entries
        make_planes(picture, tile, &entries[number], &tile.planes[fragment.slot])
        for down in range(setup.down):
            for across in range(setup.across):
                fragment.block = setup.first_block + down * BLOCKS_ACROSS + across
                fragment.bits = sign_bits(nearest_pixels(tile, &setup, across, down, &key))
                if fragment.bits:
                    add_to_batch(tile, &fragment, key)
                    if tile.batch_size == BATCH:
                        flush(picture, tile, batched)
    if batched:
        flush(picture, tile, batched)


cdef void flush(const Pass* picture, Scratch* tile, const Draw* draw) noexcept nogil:
    cdef const Fragment* fragment
    cdef const Pixels* pixels
    cdef vi covered, solid
    cdef int index, block
    interpolate_batch(picture, tile, draw)
    apply_alpha_map(draw.material, tile.pixels, tile.batch_size)
    if draw.material.factors.alpha_mode == BLEND and picture.color:
        shade_batch(picture, tile, draw)
    for index in range(tile.batch_size):
        fragment = &tile.batch[index]
        pixels = &tile.pixels[index]
        block = fragment.block
        covered = mask_from_bits(fragment.bits)
        if draw.material.factors.alpha_mode == MASK:
            solid = covered & at_most(splat(draw.material.factors.alpha_cutoff), pixels.alpha) & less(tile.keys[block], pixels.key)
            tile.keys[block] = choose(solid, pixels.key, tile.keys[block])
            tile.visibility[block] = choose_int(solid, splat_int(fragment.following), tile.visibility[block])
        else:
            if picture.color:
                tile.colors[block] = choose_int(
                    covered, blended(display_color(picture, pixels), saturate(pixels.alpha), tile.colors[block]),
                    tile.colors[block],
                )
            # Depth and ids show a blended surface where it hides at least half of what is behind it.
            solid = covered & at_most(splat(0.5), pixels.alpha) & less(tile.shown_keys[block], pixels.key)
            tile.shown_keys[block] = choose(solid, pixels.key, tile.shown_keys[block])
            tile.ids[block] = choose_int(solid, splat_int(tile.planes[fragment.slot].draw.entity), tile.ids[block])
    tile.batch_size = 0


cdef int farthest_first(const void* first, const void* second) noexcept nogil:
    """By item, then back faces before front faces, then by triangle."""
    cdef const Entry* a = <const Entry*>first
    cdef const Entry* b = <const Entry*>second
    cdef float difference = b.draw.depth - a.draw.depth
    if not fabs(difference) > 0:
        difference = b.triangle.from_behind - a.triangle.from_behind
    if difference == 0:
        difference = key_sum(a.triangle) - key_sum(b.triangle)
    if not fabs(difference) > 0:
        return a.order - b.order
    return 1 if difference > 0 else -1


cdef inline float key_sum(const Triangle* triangle) noexcept nogil:
    return triangle.key[0] + triangle.key[1] + triangle.key[2]
