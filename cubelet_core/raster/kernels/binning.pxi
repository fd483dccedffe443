# Stage 3. Takes a job's triangles; gives, for each tile, those whose box touches it, in their order.
# Tiles read the jobs in order too, so the picture does not depend on which thread did what.

cdef void bin_triangles(Pass* picture, Job* job) noexcept nogil:
    cdef const Triangle* triangles = <const Triangle*>job.triangles.data
    cdef int* ends = <int*>reserve(&job.bin_ends, picture.tile_count + 1, sizeof(int), picture)
    cdef Py_ssize_t total = 0, count
    cdef int number, tile
    if ends == NULL:
        return
    memset(ends, 0, (picture.tile_count + 1) * sizeof(int))
    ends += 1  # so that a tile's triangles run from bin_ends[tile] to bin_ends[tile + 1]
    for number in range(job.triangles.count):
        visit_tiles(picture, &triangles[number], number, ends, NULL)
    for tile in range(picture.tile_count):
        count = ends[tile]
        ends[tile] = total
        total += count
    cdef int* binned = <int*>reserve(&job.binned, total, sizeof(int), picture)
    if binned != NULL:
        for number in range(job.triangles.count):
            visit_tiles(picture, &triangles[number], number, ends, binned)


cdef inline void visit_tiles(
    const Pass* picture, const Triangle* triangle, int number, int* ends, int* binned
) noexcept nogil:
    """Counts the triangle in each of its tiles and, given `binned`, files it there."""
    cdef int row, tile
    if (triangle.left ^ triangle.right) < TILE_WIDTH and (triangle.top ^ triangle.bottom) < TILE_HEIGHT:
        add_to_bin(triangle.top // TILE_HEIGHT * picture.tiles_across + triangle.left // TILE_WIDTH, number, ends, binned)
        return
    for row in range(triangle.top // TILE_HEIGHT, triangle.bottom // TILE_HEIGHT + 1):
        for tile in range(
            row * picture.tiles_across + triangle.left // TILE_WIDTH,
            row * picture.tiles_across + triangle.right // TILE_WIDTH + 1,
        ):
            add_to_bin(tile, number, ends, binned)


cdef inline void add_to_bin(int tile, int number, int* ends, int* binned) noexcept nogil:
    if binned:
        binned[ends[tile]] = number
    ends[tile] += 1
