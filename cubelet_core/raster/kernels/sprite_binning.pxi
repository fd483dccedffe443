# Sprites, per view. Takes a run of them; gives each one's place and colour on the screen, filed under the tiles
# that it touches. A tile then gathers its own, from back to front.

cdef enum:
    SPRITES_PER_JOB = 2048  # at least
    SPRITES_AHEAD = 8  # so many are fetched before they are drawn
    FEW_SPRITES = 24  # insertion sorts these sooner than a radix sort has cleared its counts
    HAS_CORNERS = 128  # a bit of a splat's kind: it is square, or turned
    NOT_PLAIN = ~(SPRITE_ROUND | SPRITE_SOFT | SPRITE_ADDITIVE | SPRITE_LABELLED)  # bits of a kind

cdef struct Splat:  # a sprite on the screen
    float x, y, per_x, per_y  # its centre in pixels, and 1 over its half extents
    float color[4]  # sRGB from 0 to 255, fogged; and alpha
    float key  # of its centre
    unsigned short left, top, right, bottom  # the pixels that it may cover, inclusive
    int kind  # the sprite's; 0 if it is not seen

cdef struct SpriteEntry:  # a sprite that touches the tile
    const Splat* splat
    unsigned order  # rises with its key
    int number  # among the view's sprites

cdef struct SpriteFrame:  # in view space. Its points are center + u * across + v * up, for u and v from -1 to 1
    double center[3]
    double across[3]
    double up[3]


cdef class CompiledSprites:
    cdef const Sprite* sprites
    cdef const Material** materials
    cdef int count
    cdef bint has_labels
    cdef object held  # what those point into

    def __cinit__(self, const unsigned char[::1] records not None, list surfaces not None, bint has_labels):
        """Takes the bytes of Sprites, and the surfaces that their kinds number from 1."""
        cdef size_t[::1] table = np.zeros(SPRITE_TEXTURES + 1, np.uintp) if surfaces else None
        cdef int index
        if records.shape[0] % sizeof(Sprite) or records.shape[0] // sizeof(Sprite) > 1 << 24 or len(surfaces) > SPRITE_TEXTURES:
            raise ValueError("these are not the records of sprites, or too many; build the kernels again")
        self.held = records, surfaces[:], table
        self.sprites, self.count, self.has_labels = <const Sprite*>&records[0], records.shape[0] // sizeof(Sprite), has_labels
        if surfaces:  # the table has a place for every number that a kind can hold
            self.materials = <const Material**>&table[0]
            for index in range(len(surfaces)):
                self.materials[index + 1] = NULL if surfaces[index] is None else &(<CompiledSurface?>surfaces[index]).data

    def show_in(self, CompiledView view not None):
        cdef Pass* picture = &view.data.picture
        view.held.append(self)
        picture.sprites, picture.sprite_count = self.sprites, self.count
        picture.sprite_materials, picture.labels_sprites = self.materials, self.has_labels


cdef inline void plan_sprite_jobs(Pass* picture, SpriteJob* jobs, int most) noexcept nogil:
    picture.sprite_jobs, picture.sprite_job_count = jobs, 0
    if picture.sprite_count and not picture.depth_only and (picture.color or picture.labels_sprites):
        picture.sprite_job_count = min(picture.sprite_count // SPRITES_PER_JOB + 1, most)


cdef void run_sprite_job(Pass* picture, int number) noexcept nogil:
    cdef SpriteJob* job = &picture.sprite_jobs[number]
    cdef Sprite last[LANES]
    cdef Py_ssize_t total = 0, in_tile
    cdef int index, tile
    # Whole vectors, so that a sprite has the same lane for any number of jobs.
    cdef int share = (picture.sprite_count // (picture.sprite_job_count * LANES) + 1) * LANES
    cdef int first = min(number * share, picture.sprite_count)
    cdef int count = min(share, picture.sprite_count - first)
    cdef const Sprite* sprites = picture.sprites + first
    cdef Splat* splats = <Splat*>reserve(&job.splats, count + LANES, sizeof(Splat), picture)
    cdef int* ends = <int*>reserve(&job.bin_ends, picture.tile_count + 1, sizeof(int), picture)
    if splats == NULL or ends == NULL:
        return
    for index from 0 <= index < count by LANES:
        if index + LANES > count:
            memset(last, 0, sizeof(last))
            memcpy(last, sprites + index, (count - index) * sizeof(Sprite))
        project_sprites(picture, sprites + index if index + LANES <= count else last, splats + index)
    memset(ends, 0, (picture.tile_count + 1) * sizeof(int))
    ends += 1  # as for triangles
    for index in range(count):
        if splats[index].kind & NOT_PLAIN:
            fit_corners(picture, &sprites[index], &splats[index])
        if picture.hidden_count and hides_entity(picture, sprites[index].entity):
            splats[index].kind = 0
        visit_sprite_tiles(picture, &splats[index], index, ends, NULL)
    for tile in range(picture.tile_count):
        in_tile = ends[tile]
        ends[tile] = total
        total += in_tile
    cdef SpriteEntry* binned = <SpriteEntry*>reserve(&job.binned, total, sizeof(SpriteEntry), picture)
    for index in range(count if binned else 0):
        visit_sprite_tiles(picture, &splats[index], first + index, ends, binned)


cdef inline bint hides_entity(const Pass* picture, int entity) noexcept nogil:
    cdef Item item
    item.entity = entity
    return is_hidden(picture, &item)


cdef inline void project_sprites(const Pass* picture, const Sprite* sprites, Splat* splats) noexcept nogil:
    """LANES of them. One that would fall between pixels' centres is widened, and made fainter to match."""
    cdef const double* axes = &picture.view_from_world[0]
    cdef vf place[4]
    cdef vf paint[4]
    cdef vf rest[4]
    cdef vf view[3]
    cdef int axis
    load_quads(<const float*>sprites, 12, place)
    load_quads(<const float*>sprites + 4, 12, paint)
    load_quads(<const float*>sprites + 8, 12, rest)
    for axis in range(3):  # the eye goes in two steps, so that it keeps its precision
        place[axis] = place[axis] - splat(picture.eye[axis]) - splat(picture.eye[axis] - <float>picture.eye[axis])
    for axis in range(3):
        view[axis] = place[0] * splat(axes[4 * axis]) + place[1] * splat(axes[4 * axis + 1]) + place[2] * splat(axes[4 * axis + 2])
    cdef vi kind = as_int(rest[2])
    cdef vf scale = splat(1), key = -view[2]
    if picture.perspective:
        scale = splat(1) / larger(view[2], splat(picture.near))
        key = scale
    cdef vf x = view[0] * scale * splat(picture.focal_x / SUBPIXELS) + splat(picture.center_x / SUBPIXELS)
    cdef vf y = view[1] * scale * splat(picture.focal_y / SUBPIXELS) + splat(picture.center_y / SUBPIXELS)
    cdef vf true_width = place[3] * scale * splat(picture.focal_x / SUBPIXELS)
    cdef vf true_height = rest[0] * scale * splat(-picture.focal_y / SUBPIXELS)
    cdef vf least = choose(equal_int(kind & splat_int(SPRITE_ROUND), splat_int(0)), splat(0.5), splat(1))
    cdef vf width = larger(true_width, least), height = larger(true_height, least)
    cdef vf per_x = splat(1) / width, per_y = splat(1) / height
    cdef vf alpha = saturate(paint[3]) * saturate(true_width * per_x) * saturate(true_height * per_y)

    cdef Triple color = encoded(picture, triple(paint[0], paint[1], paint[2]))
    cdef vm covers = equal_int(kind & splat_int(SPRITE_ADDITIVE), splat_int(0))
    cdef vf fog
    if picture.settings.fog_rate:  # what adds light fades to nothing
        fog = fog_share(picture, view[2])
        color = mixed(color, splat_triple(picture.settings.fog_color), where(covers, fog))
        alpha = choose(covers, alpha, alpha - alpha * fog)

    cdef vf left = larger(-round_down(width - x), splat(0)), right = smaller(round_down(x + width), splat(picture.width - 1))
    cdef vf top = larger(-round_down(height - y), splat(0)), bottom = smaller(round_down(y + height), splat(picture.height - 1))
    kind |= choose_int(equal_int(as_int(absolute(rest[1])), splat_int(0)), splat_int(0), splat_int(HAS_CORNERS))
    kind |= choose_int(equal_int(kind & splat_int(SPRITE_ROUND), splat_int(0)), splat_int(HAS_CORNERS), splat_int(0))
    cdef vm is_seen = at_most(splat(picture.near), view[2]) & at_most(view[2], splat(picture.far))
    is_seen = is_seen | ~equal_int(kind & splat_int(SPRITE_UPRIGHT), splat_int(0))
    is_seen = is_seen & (at_most(left, right) & at_most(top, bottom) | ~equal_int(kind & splat_int(NOT_PLAIN), splat_int(0)))
    is_seen = is_seen & less(splat(0.001), alpha) & less(absolute(x) + absolute(y) + width + height, splat(1e30))
    store_quads(<float*>splats, 12, x, y, per_x, per_y)
    store_quads(<float*>splats + 4, 12, color.x, color.y, color.z, alpha)
    store_quads(
        <float*>splats + 8, 12, key, as_float(truncate_to_int(left) | truncate_to_int(top) << 16),
        as_float(truncate_to_int(right) | truncate_to_int(bottom) << 16), as_float(choose_int(is_seen, kind, splat_int(0))),
    )


cdef void find_frame(const Pass* picture, const Sprite* sprite, const Splat* shown, SpriteFrame* out) noexcept nogil:
    cdef double depth = 1 / <double>shown.key if picture.perspective else 1
    cdef double half_width = depth * picture.sight[0] / shown.per_x, half_height = -depth * picture.sight[2] / shown.per_y
    cdef double cosine = cosf(sprite.angle) if sprite.angle else 1, sine = sinf(sprite.angle) if sprite.angle else 0, level
    cdef double across[3]
    cdef double up[3]
    cdef const double* row
    cdef int axis
    across, up = [1, 0, 0], [0, 1, 0]
    if shown.kind & SPRITE_UPRIGHT:
        up, level = [picture.up[0], picture.up[1], picture.up[2]], hypot(picture.up[0], picture.up[1])
        if level > 1e-6:
            across = [up[1] / level, -up[0] / level, 0]
    for axis in range(3):
        row = picture.view_from_world + 4 * axis
        out.center[axis] = row[0] * sprite.position[0] + row[1] * sprite.position[1] + row[2] * sprite.position[2] + row[3]
        out.across[axis] = half_width * (cosine * across[axis] + sine * up[axis])
        out.up[axis] = half_height * (cosine * up[axis] - sine * across[axis])


cdef void fit_corners(const Pass* picture, const Sprite* sprite, Splat* shown) noexcept nogil:
    """Gives it the box of its corners, or the whole picture if it reaches past the near plane."""
    cdef SpriteFrame frame
    cdef double corner[3]
    cdef double left = INFINITY, top = INFINITY, right = -INFINITY, bottom = -INFINITY, scale, x, y
    cdef double reach = picture.sample_reach / <double>SUBPIXELS + 0.01
    cdef int index, axis, behind = 0
    find_frame(picture, sprite, shown, &frame)
    for index in range(4):
        for axis in range(3):
            corner[axis] = frame.center[axis] + (2 * (index & 1) - 1) * frame.across[axis] + ((index & 2) - 1) * frame.up[axis]
        behind += corner[2] < picture.near
        scale = (1 / corner[2] if picture.perspective else 1) / SUBPIXELS
        x = picture.center_x / SUBPIXELS + picture.focal_x * corner[0] * scale
        y = picture.center_y / SUBPIXELS + picture.focal_y * corner[1] * scale
        left, top, right, bottom = min(x, left), min(y, top), max(x, right), max(y, bottom)
    if behind:
        left, top, right, bottom = 0, 0, picture.width, picture.height
    left, right = max(-floor(reach - left), 0.0), min(floor(right + reach), picture.width - 1.0)
    top, bottom = max(-floor(reach - top), 0.0), min(floor(bottom + reach), picture.height - 1.0)
    if behind < 4 and left <= right and top <= bottom:
        shown.left, shown.top, shown.right, shown.bottom = <int>left, <int>top, <int>right, <int>bottom
    else:
        shown.kind = 0


cdef inline void visit_sprite_tiles(const Pass* picture, const Splat* shown, int number, int* ends, SpriteEntry* binned) noexcept nogil:
    """Counts the sprite in each of its tiles and, given `binned`, files it there."""
    cdef unsigned bits = (<const unsigned*>&shown.key)[0]
    cdef SpriteEntry entry = SpriteEntry(shown, bits ^ (<unsigned>(<int>bits >> 31) | 0x80000000u), number)
    cdef int left = shown.left // TILE_WIDTH, right = shown.right // TILE_WIDTH, row, tile
    if not shown.kind:
        return
    if left == right and (shown.top ^ shown.bottom) < TILE_HEIGHT:
        file_sprite(shown.top // TILE_HEIGHT * picture.tiles_across + left, entry, ends, binned)
        return
    for row in range(shown.top // TILE_HEIGHT, shown.bottom // TILE_HEIGHT + 1):
        for tile in range(row * picture.tiles_across + left, row * picture.tiles_across + right + 1):
            file_sprite(tile, entry, ends, binned)


cdef inline void file_sprite(int tile, SpriteEntry entry, int* ends, SpriteEntry* binned) noexcept nogil:
    if binned:
        binned[ends[tile]] = entry
    ends[tile] += 1


cdef bint list_sprites(Pass* picture, Scratch* tile, int number) noexcept nogil:
    """Gathers the tile's sprites, and sorts them. False if memory ran out."""
    cdef const SpriteJob* job
    cdef const int* ends
    cdef SpriteEntry* entry
    cdef int index, place = 0, count = 0
    for index in range(picture.sprite_job_count):
        ends = <const int*>picture.sprite_jobs[index].bin_ends.data + number
        count += ends[1] - ends[0]
    entry = <SpriteEntry*>reserve(&tile.sprites, 2 * <Py_ssize_t>count, sizeof(SpriteEntry), picture)
    if entry == NULL:
        return False
    for index in range(picture.sprite_job_count if count else 0):
        job = &picture.sprite_jobs[index]
        ends = <const int*>job.bin_ends.data + number
        memcpy(entry + place, <const SpriteEntry*>job.binned.data + ends[0], (ends[1] - ends[0]) * sizeof(SpriteEntry))
        place += ends[1] - ends[0]
    tile.sprites.count, tile.sprites_drawn = count, 0
    sort_sprites(entry, count)
    for index in range(min(count, <int>SPRITES_AHEAD)):
        prefetch(entry[index].splat)
    return True


cdef inline void sort_sprites(SpriteEntry* entries, int count) noexcept nogil:
    """By `order`, and stably. There is room for as many again after them."""
    cdef SpriteEntry* source = entries
    cdef SpriteEntry* target = entries + count
    cdef SpriteEntry moved
    cdef int starts[256]
    cdef unsigned low = 0xffffffffu, high = 0
    cdef int index, place, shift = 0, total
    if count > FEW_SPRITES:
        for index in range(count):
            low, high = min(low, entries[index].order), max(high, entries[index].order)
        # Only the highest bits that differ go through the radix sort. They leave little to the insertion sort.
        while count < 2000 and (high - low) >> shift >> (8 if count < 200 else 16):
            shift += 1
        while shift < 32 and (high - low) >> shift:
            memset(starts, 0, sizeof(starts))
            for index in range(count):
                starts[(source[index].order - low) >> shift & 255] += 1
            total = 0
            for index in range(256):
                starts[index], total = total, total + starts[index]
            for index in range(count):
                place = (source[index].order - low) >> shift & 255
                target[starts[place]] = source[index]
                starts[place] += 1
            source, target = target, source
            shift += 8
    for index in range(count):
        moved, place = source[index], index
        while place and entries[place - 1].order > moved.order:
            entries[place] = entries[place - 1]
            place -= 1
        entries[place] = moved
