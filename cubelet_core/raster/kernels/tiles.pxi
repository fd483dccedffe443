# Stages 4 to 8 for one tile. Takes the binned triangles; gives the tile's part of the frame.

cdef void draw_tile(Pass* picture, Scratch* tile, int number) noexcept nogil:
    cdef vf far_key = splat(1 / picture.far if picture.perspective else -picture.far)
    cdef vf* keys = tile.keys
    cdef int block
    tile.left = number % picture.tiles_across * TILE_WIDTH
    tile.top = number // picture.tiles_across * TILE_HEIGHT
    for block in range(TILE_BLOCKS):
        tile.keys[block] = far_key
        tile.winners[block] = splat_int(0)
    if not fill_opaque(picture, tile, number):
        return
    if tile.see_through.count:
        draw_see_through(picture, tile, MASK)

    if not picture.depth_only:
        shade_visible(picture, tile)
        if tile.see_through.count:
            keys = <vf*>memcpy(tile.shown_keys, tile.keys, sizeof(tile.keys))
            draw_see_through(picture, tile, BLEND)
        write_out(picture, tile, tile.colors, picture.color)
        write_out(picture, tile, tile.ids, picture.ids)
    for block in range(TILE_BLOCKS):
        keys[block] = choose(less(far_key, keys[block]), depth_of(picture, keys[block]), splat(INFINITY))
    write_out(picture, tile, <vi*>keys, picture.depth)


cdef inline bint fill_opaque(Pass* picture, Scratch* tile, int number) noexcept nogil:
    """Lists the tile's triangles, and fills in the opaque ones. False if memory ran out."""
    cdef const Job* job
    cdef const int* ends
    cdef Entry* entry
    cdef Entry* aside
    cdef int index, place
    tile.entries.count = 1
    tile.see_through.count = 0
    for index in range(picture.job_count):
        job = &picture.jobs[index]
        ends = <const int*>job.bin_ends.data + number
        entry = <Entry*>reserve(&tile.entries, ends[1] - ends[0], sizeof(Entry), picture)
        if entry == NULL:
            return False
        for place in range(ends[0], ends[1]):
            entry.triangle = <const Triangle*>job.triangles.data + (<const int*>job.binned.data)[place]
            entry.draw = <const Draw*>job.draws.data + entry.triangle.draw
            entry.job = job
            entry.slot = -1
            entry.order = tile.entries.count
            if entry.draw.material.alpha_mode == OPAQUE:
                fill(tile, entry.triangle, entry.order)
            else:
                aside = <Entry*>reserve(&tile.see_through, 1, sizeof(Entry), picture)
                if aside == NULL:
                    return False
                aside[0] = entry[0]
                tile.see_through.count += 1
            tile.entries.count += 1
            entry += 1
    return True


cdef inline vi background(const Pass* picture, const Scratch* tile, unsigned block) noexcept nogil:
    cdef vf x = pixel_x(tile, block), y = pixel_y(tile, block), height
    cdef Triple sight
    cdef vi column, row
    if picture.backdrop:
        column = smaller_int(truncate_to_int(x), splat_int(picture.width - 1))
        row = smaller_int(truncate_to_int(y), splat_int(picture.height - 1))
        return look_up(picture.backdrop, row * picture.width + column)
    if picture.sky:
        sight = sight_line(picture, x, y) if picture.perspective else triple(splat(0), splat(0), splat(1))
        height = dot(sight, splat_triple(picture.up)) / root(dot(sight, sight))
        return look_up(picture.sky, truncate_to_int(saturate(height * splat(0.5) + splat(0.5)) * splat(SKY_STEPS - 0.5)))
    return splat_int(picture.background)


cdef void write_out(const Pass* picture, const Scratch* tile, const vi* blocks, int* plane) noexcept nogil:
    """Copies the tile's blocks into the rows of one of the frame's planes."""
    cdef int width = min(TILE_WIDTH, picture.width - tile.left), height = min(TILE_HEIGHT, picture.height - tile.top)
    cdef int x, y, index
    cdef int* top
    cdef int* bottom
    for y in range(0, height, 2):
        top = plane + <Py_ssize_t>(tile.top + y) * picture.width + tile.left
        bottom = top + picture.width if y + 1 < height else <int*>tile.spare_row
        for x in range(width >> 2):
            store_block(top + 4 * x, bottom + 4 * x, blocks[x])
        for x in range(width & ~3, width):
            top[x] = lane_int(blocks[x >> 2], x & 3)
            bottom[x] = lane_int(blocks[x >> 2], 4 + (x & 3))
        blocks += BLOCKS_ACROSS
