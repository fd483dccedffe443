# Glass, and triangles whose alpha matters. Takes those of a tile; gives fragments for cut-outs, before shading, and
# blends the others over the shaded tile, from back to front.

cdef enum Purpose:
    CUT_OUT  # masked surfaces, tested at each sample
    BLEND_COLORS
    SHOW_SOLID  # depth and labels show glass, and a blended surface where it hides at least half of what is behind it


cdef void draw_transparent(const Pass* picture, Scratch* tile, Purpose purpose) noexcept nogil:
    cdef const Entry** entries = <const Entry**>tile.transparent.data
    cdef const Triangle* triangles[LANES]
    cdef Setups setups
    cdef int count = tile.transparent.count, number, lane, across, down, touching = 0
    cdef float depth = INFINITY  # the sprites that are farther have been drawn
    if purpose == BLEND_COLORS:
        qsort(entries, count, sizeof(void*), farthest_first)
    tile.candidate_count = 0
    for number in range(count):
        if number % LANES == 0:
            for lane in range(LANES):
                triangles[lane] = entries[min(number + lane, count - 1)].triangle
            touching = set_up_edges(picture, tile, triangles, &setups)
        lane = number % LANES
        if is_see_through(draw_of(entries[number]).material) == (purpose == CUT_OUT) or not touching >> lane & 1:
            continue
        if tile.sprites.count and purpose == BLEND_COLORS and draw_of(entries[number]).depth != depth:
            depth = draw_of(entries[number]).depth
            flush(picture, tile, purpose)
            blend_sprites(picture, tile, depth)
        for down in range(setups.down[lane]):
            for across in range(setups.across[lane]):
                add_candidates(picture, tile, purpose, entries[number], &setups, lane, across, down)
                if tile.candidate_count > CANDIDATES - SAMPLES - 1:
                    flush(picture, tile, purpose)
    flush(picture, tile, purpose)


cdef inline void add_candidates(
    const Pass* picture, Scratch* tile, Purpose purpose, const Entry* entry, const Setups* setups, int lane, int across, int down
) noexcept nogil:
    """What is not hidden in one block: one fragment to blend, or one for each place at which alpha is tested."""
    cdef Cursor center = cursor_at(setups, lane, across, down), cursor
    cdef int block = setups.first_block[lane] + down * BLOCKS_ACROSS + across, number
    cdef Fragment fragment = Fragment(entry - <const Entry*>tile.entries.data, block, bits_of(is_nearest(center, tile.keys[block])), 0)
    if purpose != BLEND_COLORS:
        add_candidate(tile, fragment, center.key)
    for number in range(SAMPLES if picture.sample_reach and purpose != SHOW_SOLID else 0):
        cursor = at_sample(&center, setups, lane, number)
        if purpose == CUT_OUT:
            fragment.centers, fragment.samples = 0, 0
        fragment.samples |= <uint64_t>bits_of(is_nearest(cursor, tile.sample_keys[block][number])) << 16 * number
        if purpose == CUT_OUT:
            add_candidate(tile, fragment, cursor.key)
    if purpose == BLEND_COLORS:
        add_candidate(tile, fragment, center.key)


cdef inline void add_candidate(Scratch* tile, Fragment fragment, vf key) noexcept nogil:
    tile.candidates[tile.candidate_count] = fragment
    tile.candidate_keys[tile.candidate_count] = key
    tile.candidate_count += (fragment.centers | fragment.samples) != 0


cdef void flush(const Pass* picture, Scratch* tile, Purpose purpose) noexcept nogil:
    cdef const Fragment* fragment = tile.candidates
    cdef const Fragment* end = fragment + tile.candidate_count
    cdef const Fragment* following
    cdef const Factors* factors
    cdef float cutoff
    cdef int start
    while fragment < end:
        following = enqueue(tile, fragment, end, picture.sample_reach)
        factors = &tile.queue.draw.material.factors
        cutoff = factors.alpha_cutoff if factors.alpha_mode == MASK else 0.5 if factors.alpha_mode == BLEND else -INFINITY
        if purpose == BLEND_COLORS:
            shade_queue(picture, tile)
        else:
            find_alphas_alone(picture, tile)
        start = 0
        while fragment < following:
            if purpose == BLEND_COLORS:
                blend_fragment(picture, tile, fragment, start)
            else:
                keep_solid(picture, tile, fragment, at_most(splat(cutoff), alphas_of(tile, fragment, start)))
            start += count_bits(pixels_in(fragment))
            fragment += 1
    tile.candidate_count = 0


cdef inline void find_alphas_alone(const Pass* picture, Scratch* tile) noexcept nogil:
    cdef int start = 0, count
    make_planes(picture, tile, False)
    while start < tile.queue.pixel_count:
        count = batch_size(&tile.queue, start)
        interpolate_batch(picture, tile, start, count)
        find_alphas(tile, start, count)
        start += BATCH * LANES


cdef inline vf alphas_of(const Scratch* tile, const Fragment* fragment, int start) noexcept nogil:
    return as_float(expand(<const int*>tile.queue.alphas + start, pixels_in(fragment), splat_int(0)))


cdef inline void keep_solid(const Pass* picture, Scratch* tile, const Fragment* candidate, vm solid) noexcept nogil:
    cdef int number = (candidate.samples >> 16 != 0) + (candidate.samples >> 32 != 0) + (candidate.samples >> 48 != 0)
    cdef vf* nearest = &tile.keys[candidate.block] if candidate.centers else &tile.sample_keys[candidate.block][number]
    cdef vf key = tile.candidate_keys[candidate - tile.candidates]
    cdef vm wins = solid & mask_of(pixels_in(candidate)) & less(nearest[0], key)
    cdef Fragment* kept = tile.fragments + max(tile.fragment_count - 1, 0)
    if not bits_of(wins):
        return
    nearest[0] = choose(wins, key, nearest[0])
    if tile.fragment_count == 0 or kept.entry != candidate.entry or kept.block != candidate.block:
        if tile.fragment_count >= MANY_FRAGMENTS:
            keep_visible(picture, tile)
        kept = &tile.fragments[tile.fragment_count]
        kept[0] = Fragment(candidate.entry, candidate.block, 0, 0)
        tile.fragment_count += 1
    if candidate.centers:
        kept.centers |= bits_of(wins)
    else:
        kept.samples |= <uint64_t>bits_of(wins) << 16 * number


cdef inline void blend_fragment(const Pass* picture, Scratch* tile, const Fragment* fragment, int start) noexcept nogil:
    cdef bint is_glass = tile.queue.draw.material.factors.transmission != 0
    cdef vi color = expand(tile.queue.colors + start, pixels_in(fragment), splat_int(0)), mixture
    cdef vi cover = expand((&tile.queue.filters[0] if is_glass else <int*>&tile.queue.alphas[0]) + start, pixels_in(fragment), splat_int(0))
    cdef vi* under = &tile.sample_colors[fragment.block][0] if picture.sample_reach else &tile.colors[fragment.block]
    cdef int number, bits
    for number in range(SAMPLES if picture.sample_reach else 1):
        bits = sample_bits(fragment.samples, number) if picture.sample_reach else fragment.centers
        if is_glass:
            mixture = through_glass(color, cover, under[number])
        else:
            mixture = blended(unpacked(color), saturate(as_float(cover)), under[number])
        under[number] = choose_int(mask_of(bits), mixture, under[number])


cdef int farthest_first(const void* first, const void* second) noexcept nogil:
    """By item, then back faces before front faces, then by triangle."""
    cdef const Entry* a = (<const Entry**>first)[0]
    cdef const Entry* b = (<const Entry**>second)[0]
    cdef float difference = draw_of(b).depth - draw_of(a).depth
    if not fabs(difference) > 0:
        difference = b.triangle.from_behind - a.triangle.from_behind
    if difference == 0:
        difference = key_sum(a.triangle) - key_sum(b.triangle)
    if not fabs(difference) > 0:
        return (a > b) - (a < b)
    return 1 if difference > 0 else -1


cdef inline float key_sum(const Triangle* triangle) noexcept nogil:
    return triangle.key[0] + triangle.key[1] + triangle.key[2]
