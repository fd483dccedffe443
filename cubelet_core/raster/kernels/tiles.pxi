# Stages 4 to 8 for one tile. Takes the binned triangles; gives the tile's part of the frame.

cdef void draw_tile(Pass* picture, Scratch* tile, int number) noexcept nogil:
    tile.left = number % picture.tiles_across * TILE_WIDTH
    tile.top = number // picture.tiles_across * TILE_HEIGHT
    tile.prefetched_rows = 0
    if not list_triangles(picture, tile, number):
        return
    tile.sprites.count = 0
    if picture.sprite_job_count and not list_sprites(picture, tile, number):
        return
    if tile.entries.count == 0 and tile.sprites.count == 0:
        draw_empty_tile(picture, tile)
        return
    clear_keys(picture, tile)
    if picture.sample_reach:
        fill_opaque(picture, tile, True, False)
    elif picture.color or has_labels(picture):
        fill_opaque(picture, tile, False, False)
    else:
        fill_opaque(picture, tile, False, True)
    if tile.transparent.count:
        draw_transparent(picture, tile, CUT_OUT)
    if picture.color:
        draw_colors(picture, tile)
    if tile.transparent.count and not picture.depth_only and (picture.depth or has_labels(picture)):
        draw_transparent(picture, tile, SHOW_SOLID)
    cdef bint shows_sprites = (
        tile.sprites.count and picture.labels_sprites and (picture.depth or has_labels(picture)) and find_solid_sprites(picture, tile)
    )
    if picture.depth:
        draw_depths(picture, tile)
    if has_labels(picture):
        if tile.transparent.count or not picture.color:
            keep_visible(picture, tile)
        draw_labels(picture, tile)
        if shows_sprites:
            label_sprites(picture, tile)


cdef inline bint list_triangles(Pass* picture, Scratch* tile, int number) noexcept nogil:
    """Gathers the tile's triangles from the jobs, in order, without reading them. False if memory ran out."""
    cdef const Job* job
    cdef const int* ends
    cdef const int* binned
    cdef const Triangle* triangles
    cdef Entry* entry
    cdef int index, place
    tile.entries.count = tile.transparent.count = 0
    for index in range(picture.job_count):
        job = &picture.jobs[index]
        ends = <const int*>job.bin_ends.data + number
        binned, triangles = <const int*>job.binned.data, <const Triangle*>job.triangles.data
        entry = <Entry*>reserve(&tile.entries, ends[1] - ends[0] + 2 * LANES, sizeof(Entry), picture)
        if entry == NULL:
            return False
        tile.entries.count += ends[1] - ends[0]
        for place in range(ends[0], ends[1]):
            entry[0] = Entry(triangles + binned[place], job)
            entry += 1
    return reserve(&tile.transparent, tile.entries.count, sizeof(void*), picture) != NULL


cdef inline vf farthest_key(const Pass* picture) noexcept nogil:
    return splat(1 / picture.far if picture.perspective else -picture.far)


cdef inline void clear_keys(const Pass* picture, Scratch* tile) noexcept nogil:
    cdef vf far_key = farthest_key(picture)
    cdef int block, number
    for block in range(TILE_BLOCKS):
        tile.keys[block] = far_key
    for block in range(TILE_BLOCKS if picture.sample_reach else 0):
        for number in range(SAMPLES):
            tile.sample_keys[block][number] = far_key


cdef inline void fill_opaque(const Pass* picture, Scratch* tile, bint multisampled, bint depth_only) noexcept nogil:
    """Sets the other triangles aside."""
    cdef Entry* entries = <Entry*>tile.entries.data
    cdef const Triangle* triangles[LANES]
    cdef Fragment* end = tile.fragments
    cdef Setups setups
    cdef int count = tile.entries.count, first = 0, lane, shader_key = -1, key_changes = 0, touching
    for lane in range(2 * LANES):
        entries[count + lane] = entries[0]
    while first < count:
        for lane in range(LANES):
            triangles[lane] = entries[first + lane].triangle
            prefetch(entries[first + lane + LANES].triangle)
            prefetch(&entries[first + lane + LANES].triangle.clip)
        touching = set_up_edges(picture, tile, triangles, &setups)
        touching &= (1 << min(<int>LANES, count - first)) - 1
        while touching:
            lane = first_bit(touching)
            touching &= touching - 1
            key_changes += triangles[lane].shader_key != shader_key
            shader_key = triangles[lane].shader_key
            if shader_key & NOT_OPAQUE:
                (<const Entry**>tile.transparent.data)[tile.transparent.count] = &entries[first + lane]
                tile.transparent.count += 1
            else:
                end = fill(tile, &setups, lane, first + lane, end, multisampled, depth_only)
        if end >= tile.fragments + MANY_FRAGMENTS:
            tile.fragment_count = end - tile.fragments
            keep_visible(picture, tile)
            end = tile.fragments + tile.fragment_count
        first += LANES
    tile.fragment_count, tile.key_changes = end - tile.fragments, key_changes


cdef void draw_colors(const Pass* picture, Scratch* tile) noexcept nogil:
    cdef vi color
    cdef int block, number
    keep_visible(picture, tile)
    if picture.sample_reach:
        for block in range(TILE_BLOCKS):
            if tile.bare_samples[block] & ALL_LANES * 0x0001000100010001ULL:
                color = background(picture, tile, block)
                for number in range(SAMPLES):
                    tile.sample_colors[block][number] = color
    else:
        for block in range(TILE_BLOCKS):
            if tile.bare_centers[block] & ALL_LANES or not has_pictured_background(picture):
                tile.colors[block] = background(picture, tile, block)
    shade_opaque(picture, tile)
    if tile.transparent.count:
        draw_transparent(picture, tile, BLEND_COLORS)
    if tile.sprites.count:
        blend_sprites(picture, tile, -INFINITY)
    for block in range(TILE_BLOCKS if picture.sample_reach else 0):
        tile.colors[block] = mean_color(tile.sample_colors[block])
    write_out(picture, tile, tile.colors, picture.color)


cdef void draw_depths(const Pass* picture, Scratch* tile) noexcept nogil:
    cdef vf far_key = farthest_key(picture), key
    cdef int block
    for block in range(TILE_BLOCKS):
        key = tile.keys[block]
        tile.keys[block] = choose(less(far_key, key), splat(1) / key if picture.perspective else -key, splat(INFINITY))
    write_out(picture, tile, <vi*>tile.keys, picture.depth)


cdef void draw_empty_tile(const Pass* picture, Scratch* tile) noexcept nogil:
    cdef int block
    write_same(picture, tile, as_int(splat(INFINITY)), picture.depth)
    write_same(picture, tile, splat_int(-1), picture.ids)
    write_same(picture, tile, splat_int(-1), picture.part_ids)
    write_nans(picture, tile, picture.normals, 3)
    write_nans(picture, tile, picture.flow, 2)
    if picture.color and has_pictured_background(picture):
        for block in range(TILE_BLOCKS):
            tile.colors[block] = background(picture, tile, block)
        write_out(picture, tile, tile.colors, picture.color)
    else:
        write_same(picture, tile, splat_int(picture.background), picture.color)


cdef inline bint has_pictured_background(const Pass* picture) noexcept nogil:
    return picture.backdrop != NULL or picture.sky != NULL or picture.shows_environment


cdef inline vi background(const Pass* picture, const Scratch* tile, unsigned block) noexcept nogil:
    return pictured_background(picture, tile, block) if has_pictured_background(picture) else splat_int(picture.background)


cdef vi pictured_background(const Pass* picture, const Scratch* tile, unsigned block) noexcept nogil:
    cdef vi x = block_x() + splat_int(tile.left + 4 * (block % BLOCKS_ACROSS))
    cdef vi y = block_y() + splat_int(tile.top + BLOCK_HEIGHT * (block // BLOCKS_ACROSS))
    cdef Triple sight = triple(splat(0), splat(0), splat(1))
    if picture.perspective:
        sight.x = to_float(x) * picture.sight[0] + picture.sight[1]
        sight.y = to_float(y) * picture.sight[2] + picture.sight[3]
    if picture.shows_environment:
        return environment_background(picture, sight)
    if picture.backdrop:
        x = smaller_int(x, splat_int(picture.width - 1))
        y = smaller_int(y, splat_int(picture.height - 1))
        return look_up(picture.backdrop, y * picture.width + x)
    cdef vf height = dot(sight, splat_triple(picture.up)) * inverse_root(dot(sight, sight))
    return look_up(picture.sky, truncate_to_int(saturate(height * splat(0.5) + splat(0.5)) * splat(SKY_STEPS - 0.5)))
