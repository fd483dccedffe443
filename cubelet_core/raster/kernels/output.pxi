# The last step. Takes a tile's blocks; gives the rows of one of the frame's planes.

cdef void write_out(const Pass* picture, const Scratch* tile, const vi* blocks, int* plane) noexcept nogil:
    cdef int width = min(TILE_WIDTH, picture.width - tile.left), height = min(TILE_HEIGHT, picture.height - tile.top)
    cdef Py_ssize_t stride = picture.width
    cdef vi rows[BLOCK_HEIGHT]
    cdef int x, y = 0, row
    plane += tile.top * stride + tile.left
    while y < height:
        x = 0
        while x < width:
            rows_of(blocks + (x >> 2), rows)
            if x + LANES <= width and y + BLOCK_HEIGHT <= height:
                for row in range(BLOCK_HEIGHT):
                    store_int(plane + (y + row) * stride + x, rows[row])
            else:
                for row in range(min(<int>BLOCK_HEIGHT, height - y)):
                    store_some(plane + (y + row) * stride + x, rows[row], width - x)
            x += LANES
        blocks += BLOCKS_ACROSS
        y += BLOCK_HEIGHT


cdef void write_same(const Pass* picture, const Scratch* tile, vi value, int* plane) noexcept nogil:
    """The plane may be NULL."""
    cdef int width = min(TILE_WIDTH, picture.width - tile.left), height = min(TILE_HEIGHT, picture.height - tile.top)
    cdef Py_ssize_t stride = picture.width, start = tile.top * stride + tile.left
    cdef int x, y
    for y in range(height if plane else 0):
        x = 0
        while x < width:
            store_some(plane + start + y * stride + x, value, width - x)
            x += LANES


cdef void write_nans(const Pass* picture, const Scratch* tile, float* plane, int channels) noexcept nogil:
    """The plane may be NULL."""
    cdef int width = min(TILE_WIDTH, picture.width - tile.left), y, index
    cdef float* row
    for y in range(tile.top, min(tile.top + TILE_HEIGHT, picture.height) if plane else 0):
        row = plane + channels * (<Py_ssize_t>y * picture.width + tile.left)
        for index in range(channels * width):
            row[index] = NAN


cdef inline void write_pixels(
    const Pass* picture, const Scratch* tile, const int* codes, const vf* values, float* plane, int channels
) noexcept nogil:
    """A vector of the queue's pixels, with a value for each channel. A block may reach past the frame's edge."""
    cdef int lane, channel, x, y
    for lane in range(LANES):
        x = tile.left + (codes[lane] >> 3 & TILE_WIDTH - 1)
        y = tile.top + (codes[lane] >> CODE_Y + 3 & TILE_HEIGHT - 1)
        for channel in range(channels if x < picture.width and y < picture.height else 0):
            plane[channels * (<Py_ssize_t>y * picture.width + x) + channel] = (<const float*>&values[channel])[lane]


cdef inline void store_some(int* pixels, vi values, int room) noexcept nogil:
    cdef int spare[LANES]
    if room >= LANES:
        store_int(pixels, values)
    else:
        store_int(spare, values)
        memcpy(pixels, spare, room * sizeof(int))


cdef inline void prefetch_output(const Pass* picture, Scratch* tile) noexcept nogil:
    """Called batch by batch while shading, so that the frame's memory has arrived when it is written."""
    cdef Py_ssize_t pixel
    cdef int row, x, first = tile.prefetched_rows
    tile.prefetched_rows = min(first + BATCH * LANES // TILE_WIDTH, TILE_HEIGHT)
    for row in range(first, tile.prefetched_rows):
        pixel = <Py_ssize_t>(tile.top + row) * picture.width + tile.left
        for x in range(0, TILE_WIDTH, 16):
            prefetch(picture.color + pixel + x)
            if picture.depth:
                prefetch(picture.depth + pixel + x)
            if picture.ids:
                prefetch(picture.ids + pixel + x)
