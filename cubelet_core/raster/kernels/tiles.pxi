# Stages 4 to 8 for one tile. Takes the binned triangles; gives the tile's part of the frame.

cdef enum:
    LOOK_AHEAD = 16  # entries; at least the eight that set_up_eight reads


cdef void draw_tile(Pass* picture, Scratch* tile, int number) noexcept nogil:
    cdef vf far_key = farthest_key(picture)
    cdef vf* keys = tile.keys
    cdef int block
    tile.left = number % picture.tiles_across * TILE_WIDTH
    tile.top = number // picture.tiles_across * TILE_HEIGHT
    if not list_triangles(picture, tile, number):
        return
    if tile.entries.count == 1:
        draw_empty_tile(picture, tile)
        return
    tile.shift_x = tile.shift_y = 0
    if not find_visible(picture, tile):
        return

    if not picture.depth_only:
        if picture.sample_reach:
            memcpy(tile.sample_entries[0], tile.visibility, sizeof(tile.visibility))
        shade_visible(picture, tile)
        if picture.sample_reach:
            memcpy(tile.opaque_colors[0], tile.colors, sizeof(tile.colors))
        if tile.transparent.count:
            keys = <vf*>memcpy(tile.shown_keys, tile.keys, sizeof(tile.keys))
            draw_transparent(picture, tile, BLEND)
        write_out(picture, tile, tile.ids, 1, picture.ids)
    for block in range(TILE_BLOCKS if picture.depth else 0):
        keys[block] = choose(less(far_key, keys[block]), depth_of(picture, keys[block]), splat(INFINITY))
    write_out(picture, tile, <vi*>keys, 1, picture.depth)
    if not picture.depth_only and (not picture.sample_reach or multisample(picture, tile)):
        write_out(picture, tile, tile.colors, 1, picture.color)


cdef inline vf farthest_key(const Pass* picture) noexcept nogil:
    return splat(1 / picture.far if picture.perspective else -picture.far)


cdef bint find_visible(Pass* picture, Scratch* tile) noexcept nogil:
    """Fills the visibility buffer with what is opaque or cut out. False if memory ran out."""
    cdef vf far_key = farthest_key(picture)
    cdef int block
    for block in range(TILE_BLOCKS):
        tile.keys[block] = far_key
        tile.visibility[block] = splat_int(0)
    if not fill_opaque(picture, tile):
        return False
    if tile.transparent.count:
        draw_transparent(picture, tile, MASK)
    return True


cdef void draw_empty_tile(const Pass* picture, Scratch* tile) noexcept nogil:
    cdef vi nothing = as_int(splat(INFINITY))
    cdef bint varies = picture.backdrop != NULL or picture.sky != NULL or picture.shows_environment
    cdef int block
    write_out(picture, tile, &nothing, 0, picture.depth)
    if not picture.depth_only:
        for block in range(TILE_BLOCKS if varies else 1):
            tile.colors[block] = background(picture, tile, block)
        write_out(picture, tile, tile.colors, varies, picture.color)
        nothing = splat_int(-1)
        write_out(picture, tile, &nothing, 0, picture.ids)


cdef inline bint list_triangles(Pass* picture, Scratch* tile, int number) noexcept nogil:
    """Gathers the tile's triangles from the jobs, in order, without reading them. False if memory ran out."""
    cdef const Job* job
    cdef const int* ends
    cdef Entry* entry
    cdef int index, place
    tile.entries.count = 1
    for index in range(picture.job_count):
        job = &picture.jobs[index]
        ends = <const int*>job.bin_ends.data + number
        entry = <Entry*>reserve(&tile.entries, ends[1] - ends[0] + LOOK_AHEAD, sizeof(Entry), picture)
        if entry == NULL:
            return False
        tile.entries.count += ends[1] - ends[0]
        for place in range(ends[0], ends[1]):
            entry.triangle = <const Triangle*>job.triangles.data + (<const int*>job.binned.data)[place]
            entry.job = job
            entry += 1
    return True


cdef inline bint fill_opaque(Pass* picture, Scratch* tile) noexcept nogil:
    """Sets the other triangles aside. False if memory ran out."""
    cdef Entry* entries = <Entry*>tile.entries.data
    cdef Entry* entry
    cdef Entry* aside
    cdef EdgeSetup setups[8]
    cdef EdgeSetup* setup
    cdef int number
    tile.transparent.count = 0
    for number in range(tile.entries.count, tile.entries.count + LOOK_AHEAD):
        entries[number].triangle = entries[1].triangle
    for number in range(1, tile.entries.count):
        entry = &entries[number]
        setup = &setups[(number - 1) & 7]
        if setup == setups:
            set_up_eight(picture, tile, entry, setups)
        prefetch(entry[LOOK_AHEAD].triangle)
        prefetch(&entry[LOOK_AHEAD].triangle.clip)
        entry.draw = <const Draw*>entry.job.draws.data + entry.triangle.draw
        entry.slot = -1
        entry.order = number
        if entry.triangle.opaque:
            if setup.down > 0 and (setup.is_small or set_up_edges(tile, entry.triangle, setup)):
                fill(tile, setup, number)
            continue
        aside = <Entry*>reserve(&tile.transparent, 1, sizeof(Entry), picture)
        if aside == NULL:
            return False
        aside[0] = entry[0]
        tile.transparent.count += 1
    return True


cdef inline vi background(const Pass* picture, const Scratch* tile, unsigned block) noexcept nogil:
    cdef vf x = pixel_x(tile, block), y = pixel_y(tile, block), height
    cdef Triple sight
    cdef vi column, row
    if picture.shows_environment:
        return environment_background(picture, x, y)
    if picture.backdrop:
        column = smaller_int(truncate_to_int(x), splat_int(picture.width - 1))
        row = smaller_int(truncate_to_int(y), splat_int(picture.height - 1))
        return look_up(picture.backdrop, row * picture.width + column)
    if picture.sky:
        sight = sight_line(picture, x, y) if picture.perspective else triple(splat(0), splat(0), splat(1))
        height = dot(sight, splat_triple(picture.up)) / root(dot(sight, sight))
        return look_up(picture.sky, truncate_to_int(saturate(height * splat(0.5) + splat(0.5)) * splat(SKY_STEPS - 0.5)))
    return splat_int(picture.background)


cdef inline void write_out(const Pass* picture, const Scratch* tile, const vi* blocks, int stride, int* plane) noexcept nogil:
    """Copies the tile's blocks into the rows of one of the frame's planes; with a `stride` of 0, one block."""
    cdef int width = min(TILE_WIDTH, picture.width - tile.left), height = min(TILE_HEIGHT, picture.height - tile.top)
    cdef int x, y
    cdef int* top
    cdef int* bottom
    for y in range(0, height if plane else 0, 2):
        top = plane + <Py_ssize_t>(tile.top + y) * picture.width + tile.left
        bottom = top + picture.width if y + 1 < height else <int*>tile.spare_row
        for x in range(width >> 3):
            store_block_pair(top + 8 * x, bottom + 8 * x, blocks[2 * x * stride], blocks[(2 * x + 1) * stride])
        for x in range(width & ~7, width):
            top[x] = lane_int(blocks[(x >> 2) * stride], x & 3)
            bottom[x] = lane_int(blocks[(x >> 2) * stride], 4 + (x & 3))
        blocks += BLOCKS_ACROSS * stride


cdef inline void prefetch_output(const Pass* picture, const Scratch* tile, unsigned block) noexcept nogil:
    """Called block by block while shading, so that the frame's memory has arrived when it is written."""
    cdef int x = tile.left + 16 * (block & 3), y = tile.top + 2 * (block >> 4) + (block >> 2 & 1)
    cdef Py_ssize_t pixel = <Py_ssize_t>y * picture.width + x
    cdef const int* plane = picture.color if block & 8 else picture.ids
    if plane:
        prefetch(plane + pixel)
    if block & 8 and picture.depth:
        prefetch(picture.depth + pixel)
