# Between stages 4 and 5. Takes fragments; gives their pixels, packed without gaps, and their triangles.
#
# So every lane of the later stages does useful work, however small the triangles are. The pixels stay in the
# order of their triangles, so those of one vector are within LANES places of each other, and one
# permutation fetches a number for all of them.

cdef enum:  # A pixel's code: x and y in eighths of a pixel from the tile's corner, then its triangle's place.
    CODE_Y = 9
    CODE_PLACE = 17
    BUCKETS = 64
    FEW_CHANGES = 12  # of the shader key within a tile; sorting would not pay


cdef inline const Draw* draw_of(const Entry* entry) noexcept nogil:
    return <const Draw*>entry.job.draws.data + entry.triangle.draw


cdef inline const Entry* entry_of(const Scratch* tile, const Fragment* fragment) noexcept nogil:
    return <const Entry*>tile.entries.data + fragment.entry


cdef const Fragment* by_shader_key(Scratch* tile) noexcept nogil:
    """The tile's fragments, with equal keys mostly together."""
    cdef int starts[BUCKETS + 1]
    cdef int index, bucket
    if tile.key_changes <= FEW_CHANGES:
        return tile.fragments
    memset(starts, 0, sizeof(starts))
    for index in range(tile.fragment_count):
        starts[bucket_of(tile, &tile.fragments[index]) + 1] += 1
    for bucket in range(BUCKETS):
        starts[bucket + 1] += starts[bucket]
    for index in range(tile.fragment_count):
        bucket = bucket_of(tile, &tile.fragments[index])
        tile.sorted_fragments[starts[bucket]] = tile.fragments[index]
        starts[bucket] += 1
    return tile.sorted_fragments


cdef inline int bucket_of(const Scratch* tile, const Fragment* fragment) noexcept nogil:
    return <unsigned>entry_of(tile, fragment).triangle.shader_key * 0x9E3779B1U >> 26


cdef const Fragment* enqueue(Scratch* tile, const Fragment* first, const Fragment* end, bint multisampled) noexcept nogil:
    """Fills the queue anew, with fragments of one shader key. Returns the first that it left."""
    return pack_pixels(tile, first, end, True) if multisampled else pack_pixels(tile, first, end, False)


cdef inline const Fragment* pack_pixels(Scratch* tile, const Fragment* fragment, const Fragment* end, bint multisampled) noexcept nogil:
    cdef Queue* queue = &tile.queue
    cdef const Entry* entries = <const Entry*>tile.entries.data
    cdef const Entry* last = &entries[fragment.entry]
    cdef const Entry* entry
    cdef vi in_block = (block_x() << 3) + (block_y() << 3 + CODE_Y) + splat_int(4 + (4 << CODE_Y)), codes
    cdef int shader_key = last.triangle.shader_key, count = 0, place = 0, bits
    queue.draw = draw_of(last)
    while fragment < end and count <= QUEUE_PIXELS - LANES and place < QUEUE_TRIANGLES - 1:
        entry = &entries[fragment.entry]
        if entry.triangle.shader_key != shader_key:
            break
        place += entry != last
        queue.entries[place] = last = entry
        bits = pixels_in(fragment) if multisampled else fragment.centers
        codes = in_block + splat_int(
            (place << CODE_PLACE) + (fragment.block >> 4 << BLOCK_HEIGHT_BITS + 3 + CODE_Y) + ((fragment.block & 15) << 5)
        )
        if multisampled and bits != fragment.centers:
            codes += toward_samples(fragment)
        compress(queue.codes + count, bits, codes)
        count += count_bits(bits)
        fragment += 1
    store_int(queue.codes + count, splat_int(queue.codes[count - 1]))  # the last vector's spare lanes
    queue.pixel_count, queue.triangle_count = count, place + 1
    return fragment


cdef inline int pixels_in(const Fragment* fragment) noexcept nogil:
    """Those in which it has the centre or a sample."""
    cdef uint64_t either = fragment.samples | fragment.samples >> 32
    return (either | either >> 16 | fragment.centers) & ALL_LANES


cdef inline int sample_bits(uint64_t samples, int number) noexcept nogil:
    return samples >> 16 * number & ALL_LANES


cdef inline vi toward_samples(const Fragment* fragment) noexcept nogil:
    """A pixel is shaded at its centre if the triangle has that, and else at the first sample that it has."""
    cdef vi shift = splat_int(0)
    cdef int number
    for number in range(SAMPLES - 1, -1, -1):
        shift = choose_int(
            mask_of(sample_bits(fragment.samples, number)),
            splat_int(sample_x(number) // 32 + sample_y(number) // 32 * (1 << CODE_Y)), shift,
        )
    return choose_int(mask_of(fragment.centers), splat_int(0), shift)


cdef inline int batch_size(const Queue* queue, int start) noexcept nogil:
    """How many vectors the batch has that begins at this pixel."""
    return min(<int>BATCH, (queue.pixel_count - start + LANES - 1) // LANES)
