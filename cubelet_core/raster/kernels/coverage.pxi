# Stage 4. Takes a triangle and a tile; gives the pixels where it is nearest so far.
#
# Edge functions are exact integers and follow the top-left rule, so triangles that share an edge
# cover each pixel along it exactly once.

cdef struct Walk:  # a triangle's blocks in a tile, with its edge functions and key at the first of them
    int first_block, across, down
    vi edges[3]  # negative outside
    int edge_per_x[3]
    int edge_per_y[3]
    vf key
    float key_per_x, key_per_y


cdef inline bint begin_walk(const Scratch* tile, const Triangle* triangle, Walk* walk) noexcept nogil:
    """False if the triangle misses the tile."""
    cdef int left = max(triangle.left - tile.left, 0) >> 2, top = max(triangle.top - tile.top, 0) >> 1
    walk.first_block = top * BLOCKS_ACROSS + left
    walk.across = (min(triangle.right - tile.left, TILE_WIDTH - 1) >> 2) - left + 1
    walk.down = (min(triangle.bottom - tile.top, TILE_HEIGHT - 1) >> 1) - top + 1
    cdef int x = (tile.left + 4 * left) << SUBPIXEL_BITS, y = (tile.top + 2 * top) << SUBPIXEL_BITS

    cdef int64_t values[3]
    cdef int64_t value
    cdef int edge, per_x, per_y
    for edge in range(3):
        per_x = triangle.y[edge] - triangle.y[(edge + 1) % 3]
        per_y = triangle.x[(edge + 1) % 3] - triangle.x[edge]
        values[edge] = <int64_t>per_x * (x - triangle.x[edge]) + <int64_t>per_y * (y - triangle.y[edge])
        value = (values[edge] - (2 * per_x + (per_y > 0) <= 0)) >> SUBPIXEL_BITS  # only top and left edges own 0
        if value + max(per_x, 0) * (4 * walk.across - 1) + max(per_y, 0) * (2 * walk.down - 1) < 0:
            return False
        walk.edges[edge] = splat_int(min(value, 1 << 30)) + block_x() * per_x + (-block_y() & per_y)
        walk.edge_per_x[edge] = per_x
        walk.edge_per_y[edge] = per_y

    # The edge opposite a corner, over the area, is that corner's weight.
    cdef double inverse_area = 1.0 / (values[0] + values[1] + values[2])
    cdef double second = (<double>triangle.key[1] - triangle.key[0]) * inverse_area
    cdef double third = (<double>triangle.key[2] - triangle.key[0]) * inverse_area
    walk.key_per_x = (walk.edge_per_x[2] * second + walk.edge_per_x[0] * third) * SUBPIXELS
    walk.key_per_y = (walk.edge_per_y[2] * second + walk.edge_per_y[0] * third) * SUBPIXELS
    walk.key = (
        splat(triangle.key[0] + values[2] * second + values[0] * third)
        + to_float(block_x()) * walk.key_per_x
        + to_float(block_y()) * walk.key_per_y
    )
    return True


cdef inline vi nearest_pixels(const Scratch* tile, const Walk* walk, int across, int down, vf* key) noexcept nogil:
    """The mask of one block's pixels that the triangle covers and is nearest in; also gives its key there."""
    cdef vi outside = splat_int(0)
    cdef int edge
    for edge in range(3):
        outside |= walk.edges[edge] + splat_int(2 * down * walk.edge_per_y[edge] + 4 * across * walk.edge_per_x[edge])
    key[0] = walk.key + splat(<float>(2 * down) * walk.key_per_y) + splat(<float>(4 * across) * walk.key_per_x)
    return less(tile.keys[walk.first_block + down * BLOCKS_ACROSS + across], key[0]) & ~(outside >> 31)


cdef inline void fill(Scratch* tile, const Triangle* triangle, int number) noexcept nogil:
    """Writes an opaque triangle into the visibility buffer."""
    cdef Walk walk
    cdef vi outside, wins, first, second, third
    cdef vf key, steps
    cdef int across, down, block, edge
    if not begin_walk(tile, triangle, &walk):
        return
    for down in range(walk.down):
        block = walk.first_block + down * BLOCKS_ACROSS
        first = walk.edges[0]
        second = walk.edges[1]
        third = walk.edges[2]
        steps = splat(0)
        for across in range(walk.across):
            key = walk.key + steps * walk.key_per_x
            wins = less(tile.keys[block], key) & ~((first | second | third) >> 31)
            tile.keys[block] = choose(wins, key, tile.keys[block])
            tile.winners[block] = choose_int(wins, splat_int(number), tile.winners[block])
            first += splat_int(4 * walk.edge_per_x[0])
            second += splat_int(4 * walk.edge_per_x[1])
            third += splat_int(4 * walk.edge_per_x[2])
            steps += splat(4)
            block += 1
        for edge in range(3):
            walk.edges[edge] += splat_int(2 * walk.edge_per_y[edge])
        walk.key += splat(2 * walk.key_per_y)
