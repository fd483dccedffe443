# Stage 4. Takes a triangle and a tile; gives the pixels where it is nearest so far.
#
# Edge functions are exact integers and follow the top-left rule, so triangles that share an edge
# cover each pixel along it exactly once.

cdef struct EdgeSetup:  # a triangle's blocks in a tile, with its edge functions and key at the first pixel
    int first_block, across, down
    float key
    int edges[3]  # negative outside
    float key_per_x
    int edge_per_x[3]
    float key_per_y
    int edge_per_y[3]
    int is_small

cdef enum:
    SMALL = 1 << 14  # subpixels; the edge functions of a triangle within this fit 32 bits unrounded


cdef inline void set_up_eight(const Pass* picture, const Scratch* tile, const Entry* entries, EdgeSetup* setups) noexcept nogil:
    """As `set_up_edges`, for eight entries at once. It is right only for those that it marks as small."""
    cdef const float* records[8]
    cdef vf fields[12]
    cdef vi x[3]
    cdef vi y[3]
    cdef vi values[3]
    cdef vi per_x[3]
    cdef vi per_y[3]
    cdef vi biased[3]
    cdef vi zero = splat_int(0), span = zero, low_half = splat_int(0xFFFF)
    cdef int index
    for index in range(8):
        records[index] = <const float*>entries[index].triangle
    for index in range(3):
        load_quads(records, 4 * index, fields + 4 * index)
    cdef vi first = as_int(fields[9]), last = as_int(fields[10])
    cdef vi left = first & low_half, top = first >> 16, right = last & low_half, bottom = last >> 16
    for index in range(3):
        x[index] = as_int(fields[index])
        y[index] = as_int(fields[3 + index])
    if picture.sample_reach:  # the triangle's own box is for all samples together
        for index in range(3):
            x[index] -= splat_int(tile.shift_x)
            y[index] -= splat_int(tile.shift_y)
        left, right = first_pixel(x, 0), last_pixel(x, 0, picture.width)
        top, bottom = first_pixel(y, 0), last_pixel(y, 0, picture.height)
        bottom |= ((right - left) | (bottom - top)) >> 31
    left = larger_int(left - splat_int(tile.left), zero) >> 2
    top = larger_int(top - splat_int(tile.top), zero) >> 1
    right = smaller_int(right - splat_int(tile.left), splat_int(TILE_WIDTH - 1)) >> 2
    bottom = smaller_int(bottom - splat_int(tile.top), splat_int(TILE_HEIGHT - 1)) >> 1
    for index in range(3):
        x[index] -= splat_int(tile.left) + (left << 2) << SUBPIXEL_BITS
        y[index] -= splat_int(tile.top) + (top << 1) << SUBPIXEL_BITS
        span |= x[index] + splat_int(SMALL) | y[index] + splat_int(SMALL)
    for index in range(3):
        per_x[index] = y[index] - y[(index + 1) % 3]
        per_y[index] = x[(index + 1) % 3] - x[index]
        values[index] = x[index] * y[(index + 1) % 3] - y[index] * x[(index + 1) % 3]
        biased[index] = values[index] + fill_rule_bias(per_x[index], per_y[index]) >> SUBPIXEL_BITS

    cdef vf inverse_area = splat(1) / to_float(values[0] + values[1] + values[2])
    cdef vf second = (fields[7] - fields[6]) * inverse_area, third = (fields[8] - fields[6]) * inverse_area
    store_quads(
        <float*>setups, 16,
        as_float(top * BLOCKS_ACROSS + left), as_float(right - left + splat_int(1)), as_float(bottom - top + splat_int(1)),
        fields[6] + to_float(values[2]) * second + to_float(values[0]) * third,
    )
    store_quads(
        <float*>setups + 4, 16, as_float(biased[0]), as_float(biased[1]), as_float(biased[2]),
        (to_float(per_x[2]) * second + to_float(per_x[0]) * third) * splat(SUBPIXELS),
    )
    store_quads(
        <float*>setups + 8, 16, as_float(per_x[0]), as_float(per_x[1]), as_float(per_x[2]),
        (to_float(per_y[2]) * second + to_float(per_y[0]) * third) * splat(SUBPIXELS),
    )
    store_quads(
        <float*>setups + 12, 16, as_float(per_y[0]), as_float(per_y[1]), as_float(per_y[2]),
        as_float(equal_int(span & splat_int(-2 * SMALL), zero)),
    )


cdef inline vi fill_rule_bias(vi per_x, vi per_y) noexcept nogil:
    """The fill rule's bias: 0 on top and left edges, which own the pixels exactly on them, and else -1."""
    return less_int(per_x + per_x - less_int(splat_int(0), per_y), splat_int(1))


cdef bint set_up_edges(const Scratch* tile, const Triangle* triangle, EdgeSetup* setup) noexcept nogil:
    """False if the triangle misses the tile."""
    cdef const int* xs = &triangle.x[0]
    cdef const int* ys = &triangle.y[0]
    cdef int left = min(xs[0], xs[1], xs[2]) - tile.shift_x + SUBPIXELS - 1 >> SUBPIXEL_BITS
    cdef int top = min(ys[0], ys[1], ys[2]) - tile.shift_y + SUBPIXELS - 1 >> SUBPIXEL_BITS
    left, top = max(left - tile.left, 0) >> 2, max(top - tile.top, 0) >> 1
    setup.first_block = top * BLOCKS_ACROSS + left
    setup.across = (min(triangle.right - tile.left, TILE_WIDTH - 1) >> 2) - left + 1
    setup.down = (min(triangle.bottom - tile.top, TILE_HEIGHT - 1) >> 1) - top + 1
    if setup.across <= 0 or setup.down <= 0:
        return False
    cdef int x = (tile.left + 4 * left << SUBPIXEL_BITS) + tile.shift_x
    cdef int y = (tile.top + 2 * top << SUBPIXEL_BITS) + tile.shift_y

    cdef int64_t values[3]
    cdef int64_t value
    cdef int edge, per_x, per_y
    for edge in range(3):
        per_x = triangle.y[edge] - triangle.y[(edge + 1) % 3]
        per_y = triangle.x[(edge + 1) % 3] - triangle.x[edge]
        values[edge] = <int64_t>per_x * (x - triangle.x[edge]) + <int64_t>per_y * (y - triangle.y[edge])
        value = (values[edge] - (2 * per_x + (per_y > 0) <= 0)) >> SUBPIXEL_BITS
        if value + max(per_x, 0) * (4 * setup.across - 1) + max(per_y, 0) * (2 * setup.down - 1) < 0:
            return False
        setup.edges[edge] = min(value, 1 << 30)
        setup.edge_per_x[edge] = per_x
        setup.edge_per_y[edge] = per_y

    # The edge opposite a corner, over the area, is that corner's weight.
    cdef double inverse_area = 1.0 / (values[0] + values[1] + values[2])
    cdef double second = (<double>triangle.key[1] - triangle.key[0]) * inverse_area
    cdef double third = (<double>triangle.key[2] - triangle.key[0]) * inverse_area
    setup.key = triangle.key[0] + values[2] * second + values[0] * third
    setup.key_per_x = (setup.edge_per_x[2] * second + setup.edge_per_x[0] * third) * SUBPIXELS
    setup.key_per_y = (setup.edge_per_y[2] * second + setup.edge_per_y[0] * third) * SUBPIXELS
    return True


cdef inline vi edge_at(const EdgeSetup* setup, int edge, vi x, vi y) noexcept nogil:
    return splat_int(setup.edges[edge]) + x * setup.edge_per_x[edge] + y * setup.edge_per_y[edge]


cdef inline vf key_at(const EdgeSetup* setup, vf x, vf y) noexcept nogil:
    return x * setup.key_per_x + (y * setup.key_per_y + setup.key)


cdef inline vi nearest_pixels(const Scratch* tile, const EdgeSetup* setup, int across, int down, vf* key) noexcept nogil:
    """The mask of one block's pixels that the triangle covers and is nearest in; also gives its key there."""
    cdef vi x = block_x() + splat_int(4 * across), y = block_y() + splat_int(2 * down)
    cdef vi outside = edge_at(setup, 0, x, y) | edge_at(setup, 1, x, y) | edge_at(setup, 2, x, y)
    key[0] = key_at(setup, to_float(x), to_float(y))
    return less(tile.keys[setup.first_block + down * BLOCKS_ACROSS + across], key[0]) & ~(outside >> 31)


cdef inline void fill(Scratch* tile, const EdgeSetup* setup, int number) noexcept nogil:
    """Writes an opaque triangle into the visibility buffer."""
    cdef vi starts[3]
    cdef vi edges[3]
    cdef vi wins
    cdef vf key, x, y = to_float(block_y())
    cdef int row, block, edge
    for edge in range(3):
        starts[edge] = edge_at(setup, edge, block_x(), block_y())
    for row in range(setup.first_block, setup.first_block + setup.down * BLOCKS_ACROSS, 16):
        x = to_float(block_x())
        for edge in range(3):
            edges[edge] = starts[edge]
            starts[edge] += splat_int(2 * setup.edge_per_y[edge])
        for block in range(row, row + setup.across):
            key = key_at(setup, x, y)
            wins = less(tile.keys[block], key) & ~((edges[0] | edges[1] | edges[2]) >> 31)
            tile.keys[block] = choose(wins, key, tile.keys[block])
            tile.visibility[block] = choose_int(wins, splat_int(number), tile.visibility[block])
            for edge in range(3):
                edges[edge] += splat_int(4 * setup.edge_per_x[edge])
            x += splat(4)
        y += splat(2)
