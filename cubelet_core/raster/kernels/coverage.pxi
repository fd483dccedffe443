# Stage 4. Takes a tile's triangles; gives a fragment for each block in which one is nearest so far, and at
# last only those that still show.
#
# Edge functions are exact integers and follow the top-left rule, so triangles that share an edge
# cover each pixel along it exactly once.

cdef struct Setups:  # a triangle in each lane: its blocks in the tile, and its edge functions at their first pixel
    int first_block[LANES]
    int across[LANES]
    int down[LANES]
    int edges[3][LANES]  # negative outside
    int edge_per_x[3][LANES]
    int edge_per_y[3][LANES]
    float x[LANES]  # from the key's origin to that pixel
    float y[LANES]
    float key[LANES]
    float key_per_x[LANES]
    float key_per_y[LANES]
    int edge_to_sample[SAMPLES][3][LANES]  # from a pixel's centre
    float key_to_sample[SAMPLES][LANES]

cdef struct Corners:  # of a triangle in each lane
    vi x[3]
    vi y[3]
    vf key[3]
    vi left, top, right, bottom

cdef struct Span:  # of pixels along one axis, from an origin; both ends count
    vf first, last

cdef struct Area:  # twice a triangle's, in square subpixels. It is exactly high * 2 ** 24 + low
    vi high, low


cdef inline void gather_corners(const Triangle** triangles, Corners* out) noexcept nogil:
    cdef vf fields[12]
    cdef int index
    for index in range(3):
        gather_quads(<const float**>triangles, 4 * index, fields + 4 * index)
    for index in range(3):
        out.x[index], out.y[index], out.key[index] = as_int(fields[index]), as_int(fields[3 + index]), fields[6 + index]
    out.left = as_int(fields[9]) & splat_int(0xFFFF)
    out.top = as_int(fields[9]) >> 16
    out.right = as_int(fields[10]) & splat_int(0xFFFF)
    out.bottom = as_int(fields[10]) >> 16


cdef inline Area area_between(vi ax, vi ay, vi bx, vi by) noexcept nogil:
    """Floats give the high bits, and integers that wrap around give the low ones."""
    cdef Area area
    area.high = truncate_to_int((to_float(ax) * to_float(by) - to_float(ay) * to_float(bx)) * splat(1.0 / (1 << 24)))
    area.low = ax * by - ay * bx - (area.high << 24)
    return area


cdef inline vf rounded(Area area) noexcept nogil:
    return to_float(area.high) * splat(1 << 24) + to_float(area.low)


cdef inline Area area_opposite(const Corners* corners, int corner, vi x, vi y) noexcept nogil:
    """Between a point and the edge opposite a corner. Over the whole area, it is that corner's weight there."""
    cdef int after = (corner + 1) % 3, last = (corner + 2) % 3
    return area_between(corners.x[after] - x, corners.y[after] - y, corners.x[last] - x, corners.y[last] - y)


cdef inline vi area_per_x(const Corners* corners, int corner) noexcept nogil:
    return corners.y[(corner + 1) % 3] - corners.y[(corner + 2) % 3]


cdef inline vi area_per_y(const Corners* corners, int corner) noexcept nogil:
    return corners.x[(corner + 2) % 3] - corners.x[(corner + 1) % 3]


cdef inline vf inverse_area(const Corners* corners) noexcept nogil:
    return splat(1) / rounded(area_opposite(corners, 0, corners.x[0], corners.y[0]))


cdef int set_up_edges(const Pass* picture, const Scratch* tile, const Triangle** triangles, Setups* out) noexcept nogil:
    """Returns a bit for each triangle that may touch the tile."""
    cdef Corners corners
    gather_corners(triangles, &corners)
    # The origin is the same with multisampling and without, and so the depths are, to the last bit.
    cdef vi x = larger_int(first_pixel(corners.x, 0), splat_int(tile.left)), y = larger_int(first_pixel(corners.y, 0), splat_int(tile.top))
    cdef Span columns = span_in_tile(corners.left, corners.right, tile.left, TILE_WIDTH, x)
    cdef Span rows = span_in_tile(corners.top, corners.bottom, tile.top, TILE_HEIGHT, y)
    # Measured from the least key, nothing cancels far out on a large triangle, and equal keys stay exact.
    cdef vf least = smaller(smaller(corners.key[0], corners.key[1]), corners.key[2]), scale = inverse_area(&corners)
    cdef vf key = splat(0), key_per_x = key, key_per_y = key, rise
    cdef vi per_x, per_y, low, high
    cdef vi edges[3]
    cdef Area area
    cdef int edge, number
    for edge in range(3):
        area = area_opposite(&corners, edge, x << SUBPIXEL_BITS, y << SUBPIXEL_BITS)
        per_x, per_y = area_per_x(&corners, edge), area_per_y(&corners, edge)
        low = area.low + fill_rule_bias(per_x, per_y)
        high = smaller_int(larger_int(area.high, splat_int(-FAR_EDGE)), splat_int(FAR_EDGE))
        edges[edge] = (high << 24 - SUBPIXEL_BITS) + (low >> SUBPIXEL_BITS)
        narrow(&columns, &rows, to_float(edges[edge]), to_float(per_x), to_float(per_y), 0.4 if picture.sample_reach else 0.01)
        store_int(out.edge_per_x[edge], per_x)
        store_int(out.edge_per_y[edge], per_y)
        for number in range(SAMPLES if picture.sample_reach else 0):
            store_int(out.edge_to_sample[number][edge], (
                (low & splat_int(SUBPIXELS - 1)) + per_x * splat_int(sample_x(number)) + per_y * splat_int(sample_y(number))
            ) >> SUBPIXEL_BITS)
        rise = (corners.key[edge] - least) * scale
        key += rounded(area) * rise
        key_per_x += to_float(per_x) * rise
        key_per_y += to_float(per_y) * rise
    store(out.key, least + key)
    store(out.key_per_x, key_per_x * splat(SUBPIXELS))
    store(out.key_per_y, key_per_y * splat(SUBPIXELS))
    for number in range(SAMPLES if picture.sample_reach else 0):
        store(out.key_to_sample[number], key_per_x * splat(sample_x(number)) + key_per_y * splat(sample_y(number)))

    cdef vi left = block_at(-round_down(-columns.first), x - splat_int(tile.left), 2)
    cdef vi top = block_at(-round_down(-rows.first), y - splat_int(tile.top), BLOCK_HEIGHT_BITS)
    cdef vi across = block_at(round_down(columns.last), x - splat_int(tile.left), 2) - left
    cdef vi down = block_at(round_down(rows.last), y - splat_int(tile.top), BLOCK_HEIGHT_BITS) - top
    store_int(out.first_block, top * splat_int(BLOCKS_ACROSS) + left)
    store_int(out.across, across + splat_int(1))
    store_int(out.down, down + splat_int(1))
    x = splat_int(tile.left) + (left << 2) - x
    y = splat_int(tile.top) + (top << BLOCK_HEIGHT_BITS) - y
    store(out.x, to_float(x))
    store(out.y, to_float(y))
    for edge in range(3):
        store_int(out.edges[edge], edges[edge] + area_per_x(&corners, edge) * x + area_per_y(&corners, edge) * y)
    return bits_of(at_most(columns.first, round_down(columns.last)) & at_most(rows.first, round_down(rows.last)))


cdef inline Span span_in_tile(vi first, vi last, int start, int size, vi origin) noexcept nogil:
    cdef Span span
    span.first = to_float(larger_int(first, splat_int(start)) - origin)
    span.last = to_float(smaller_int(last, splat_int(start + size - 1)) - origin)
    return span


cdef inline void narrow(Span* columns, Span* rows, vf edge, vf per_x, vf per_y, float margin) noexcept nogil:
    """Cuts off what lies over `margin` pixels outside an edge, so that a long triangle does not pay for its box."""
    cdef vf slack = edge + (absolute(per_x) + absolute(per_y)) * margin + splat(2) + (
        larger(per_x * columns.first, per_x * columns.last) + larger(per_y * rows.first, per_y * rows.last)
    )
    cut(columns, slack, per_x)
    cut(rows, slack, per_y)


cdef inline void cut(Span* span, vf slack, vf slope) noexcept nogil:
    """`slack` is the edge function at the span's innermost end."""
    cdef vf length = slack * splat(1.002) * rough_inverse(absolute(slope) + splat(1e-3))
    cdef vm rises = less(splat(0), slope)
    cdef vf first = choose(rises, larger(span.last - length, span.first), span.first)
    span.last = choose(rises, span.last, smaller(span.first + length, span.last))
    span.first = first


cdef inline vi block_at(vf pixel, vi origin, int bits) noexcept nogil:
    return truncate_to_int(pixel) + origin >> bits


cdef inline vi fill_rule_bias(vi per_x, vi per_y) noexcept nogil:
    """0 on top and left edges, which own the pixels exactly on them, and else -1."""
    return per_x + per_x - (-per_y >> 31) - splat_int(1) >> 31


cdef struct Cursor:  # a triangle at one of its blocks
    vi edges[3]
    vf key


cdef inline vi edge_at(const Setups* setups, int lane, int edge, vi x, vi y) noexcept nogil:
    return (
        splat_int(setups.edges[edge][lane])
        + x * splat_int(setups.edge_per_x[edge][lane]) + y * splat_int(setups.edge_per_y[edge][lane])
    )


cdef inline Cursor cursor_at(const Setups* setups, int lane, int across, int down) noexcept nogil:
    cdef vi x = block_x() + splat_int(4 * across), y = block_y() + splat_int(BLOCK_HEIGHT * down)
    cdef Cursor cursor
    cdef int edge
    for edge in range(3):
        cursor.edges[edge] = edge_at(setups, lane, edge, x, y)
    cursor.key = (to_float(x) + setups.x[lane]) * setups.key_per_x[lane] + (
        (to_float(y) + setups.y[lane]) * setups.key_per_y[lane] + setups.key[lane]
    )
    return cursor


cdef inline Cursor at_sample(const Cursor* center, const Setups* setups, int lane, int number) noexcept nogil:
    cdef Cursor cursor
    cdef int edge
    for edge in range(3):
        cursor.edges[edge] = center.edges[edge] + splat_int(setups.edge_to_sample[number][edge][lane])
    cursor.key = center.key + setups.key_to_sample[number][lane]
    return cursor


cdef inline vm is_nearest(Cursor cursor, vf nearest_key) noexcept nogil:
    return less_unless_negative(nearest_key, cursor.key, cursor.edges[0] | cursor.edges[1] | cursor.edges[2])


cdef inline int claim(Cursor cursor, vf* nearest_key) noexcept nogil:
    """The depth test. Gives a bit for each pixel that passes."""
    cdef vf before = nearest_key[0]
    nearest_key[0] = larger_unless_negative(cursor.key, before, cursor.edges[0] | cursor.edges[1] | cursor.edges[2])
    return bits_of(is_nearest(cursor, before))


cdef inline Fragment* fill(
    Scratch* tile, const Setups* setups, int lane, int entry, Fragment* out, bint multisampled, bint depth_only
) noexcept nogil:
    """Draws an opaque triangle's keys, and writes its fragments from `out` on. Returns their end."""
    cdef vi starts[3]
    cdef vi steps[3]
    cdef Cursor cursor
    cdef vf x, y = to_float(block_y()) + setups.y[lane], row_key, key_per_x = splat(setups.key_per_x[lane])
    cdef int row = setups.first_block[lane], end = row + BLOCKS_ACROSS * setups.down[lane], across = setups.across[lane]
    cdef int block, edge, number, center
    cdef uint64_t samples
    for edge in range(3):
        starts[edge] = edge_at(setups, lane, edge, block_x(), block_y())
        steps[edge] = splat_int(setups.edge_per_x[edge][lane]) << 2
    while True:
        x, row_key, block = to_float(block_x()) + setups.x[lane], y * setups.key_per_y[lane] + setups.key[lane], row
        for edge in range(3):
            cursor.edges[edge] = starts[edge]
        while True:
            cursor.key = x * key_per_x + row_key
            center, samples = claim(cursor, &tile.keys[block]), 0
            for number in range(SAMPLES if multisampled else 0):
                samples |= <uint64_t>claim(at_sample(&cursor, setups, lane, number), &tile.sample_keys[block][number]) << 16 * number
            if not depth_only:
                out[0] = Fragment(entry, block, center, samples)
                out += (center | samples) != 0
            block += 1
            if block == row + across:
                break
            for edge in range(3):
                cursor.edges[edge] += steps[edge]
            x += splat(4)
        row += BLOCKS_ACROSS
        if row == end:
            return out
        for edge in range(3):
            starts[edge] += splat_int(setups.edge_per_y[edge][lane]) << BLOCK_HEIGHT_BITS
        y += splat(BLOCK_HEIGHT)


cdef void keep_visible(const Pass* picture, Scratch* tile) noexcept nogil:
    """Takes from each fragment what later ones hide, drops those with nothing left, and notes what stays bare."""
    cdef Fragment* end = tile.fragments + tile.fragment_count
    memset(tile.bare_centers, -1, sizeof(tile.bare_centers))
    memset(tile.bare_samples, -1, sizeof(tile.bare_samples) if picture.sample_reach else 0)
    cdef Fragment* first = gather_at_end(tile, end, True) if picture.sample_reach else gather_at_end(tile, end, False)
    tile.fragment_count = end - first
    memmove(tile.fragments, first, tile.fragment_count * sizeof(Fragment))


cdef inline Fragment* gather_at_end(Scratch* tile, Fragment* end, bint multisampled) noexcept nogil:
    cdef Fragment* first = end
    cdef Fragment fragment
    while end > tile.fragments:
        end -= 1
        fragment = end[0]
        fragment.centers &= tile.bare_centers[fragment.block]
        tile.bare_centers[fragment.block] ^= fragment.centers
        if multisampled:
            fragment.samples &= tile.bare_samples[fragment.block]
            tile.bare_samples[fragment.block] ^= fragment.samples
        (first - 1)[0] = fragment
        first -= (fragment.centers | fragment.samples) != 0
    return first
