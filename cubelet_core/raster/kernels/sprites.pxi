# Sprites, per tile. Takes the tile's sorted sprites; blends them over its colours, and gives depth and labels to
# those that have them. They are unlit, and test the depth of opaque surfaces without changing it.

cdef struct Blocks:  # those of the tile that a sprite may cover, inclusive
    int left, top, right, bottom

cdef struct SpritePlanes:  # each is linear in a pixel's place in the tile: slope in x, slope in y, offset
    float u[3]  # these two are to be divided by `w`
    float v[3]
    float w[3]
    float key[3]


cdef void blend_sprites(const Pass* picture, Scratch* tile, float depth) noexcept nogil:
    """Those not yet drawn whose centres are farther than `depth` metres."""
    cdef const SpriteEntry* entries = <const SpriteEntry*>tile.sprites.data
    cdef float nearest = -depth if not picture.perspective else 1 / depth if depth > 0 else INFINITY
    cdef const SpriteEntry* ahead
    cdef int index = tile.sprites_drawn
    while index < tile.sprites.count and entries[index].splat.key < nearest:
        ahead = &entries[min(index + SPRITES_AHEAD, tile.sprites.count - 1)]
        prefetch(ahead.splat)
        prefetch(&ahead.splat.kind)
        if entries[index].splat.kind & NOT_PLAIN:
            prefetch(picture.sprites + ahead.number)
            prefetch(&picture.sprites[ahead.number].angle)
            draw_sprite(picture, tile, &entries[index], False)
        elif picture.sample_reach:
            blend_plain_sprite(tile, entries[index].splat, True)
        else:
            blend_plain_sprite(tile, entries[index].splat, False)
        index += 1
    tile.sprites_drawn = index


cdef inline Blocks blocks_of(const Scratch* tile, const Splat* shown) noexcept nogil:
    return Blocks(
        max(shown.left - tile.left, 0) >> 2, max(shown.top - tile.top, 0) >> BLOCK_HEIGHT_BITS,
        min(shown.right - tile.left, TILE_WIDTH - 1) >> 2, min(shown.bottom - tile.top, TILE_HEIGHT - 1) >> BLOCK_HEIGHT_BITS,
    )


cdef inline float edge_slope(const Splat* shown) noexcept nogil:
    """A round sprite's alpha is this times 1 - u² - v², up to 1. A disc's edge is a pixel wide."""
    return 1 if shown.kind & SPRITE_SOFT else max(<float>0.5 / min(shown.per_x, shown.per_y), <float>1)


cdef inline void blend_plain_sprite(Scratch* tile, const Splat* shown, bint multisampled) noexcept nogil:
    """One that is round, not turned and without a texture, as most particles are."""
    cdef Blocks blocks = blocks_of(tile, shown)
    cdef Triple color = splat_triple(shown.color)
    cdef vf key = splat(shown.key), most = splat(shown.color[3]), slope = splat(shown.color[3] * edge_slope(shown))
    cdef vf covers = splat(not shown.kind & SPRITE_ADDITIVE), per_x = splat(shown.per_x), per_y = splat(shown.per_y)
    cdef vf x = to_float(block_x()) + splat(tile.left - shown.x), y = to_float(block_y()) + splat(tile.top - shown.y)
    cdef vf u, v, alpha
    cdef int across = blocks.left, down = blocks.top, block, number, _
    cdef bint wraps
    # One loop, whose end the processor mispredicts once, and not once for each row.
    for _ in range((blocks.right - blocks.left + 1) * (blocks.bottom - blocks.top + 1)):
        block = down * BLOCKS_ACROSS + across
        u = (x + splat(4 * across)) * per_x
        v = (y + splat(BLOCK_HEIGHT * down)) * per_y
        alpha = smaller(larger(splat(1) - u * u - v * v, splat(0)) * slope, most)
        if multisampled:
            for number in range(SAMPLES):
                lay_over(&tile.sample_colors[block][number], color, where(less(tile.sample_keys[block][number], key), alpha), covers)
        else:
            lay_over(&tile.colors[block], color, where(less(tile.keys[block], key), alpha), covers)
        wraps = across == blocks.right
        across += 1 - wraps * (blocks.right - blocks.left + 1)
        down += wraps


cdef inline void lay_over(vi* pixels, Triple color, vf alpha, vf covers) noexcept nogil:
    """`covers` is 1 to blend, and 0 to add."""
    cdef vi under = pixels[0]
    cdef vf kept = splat(1) - alpha * covers, white = splat(255)
    if bits_of(equal_int(under >> 24, splat_int(-1))) == ALL_LANES:
        color = plus(scaled(unpacked(under), kept), scaled(color, alpha))
        pixels[0] = packed(triple(smaller(color.x, white), smaller(color.y, white), smaller(color.z, white)), splat_int(255))
    else:
        lay_over_transparent(pixels, &color, &alpha, &kept)


cdef void lay_over_transparent(vi* pixels, const Triple* given, const vf* alpha, const vf* kept) noexcept nogil:
    """Added light makes a pixel as opaque as it must be to hold that light."""
    cdef vf behind = alpha_of(pixels[0]) * kept[0], white = splat(255)
    cdef Triple color = plus(scaled(unpacked(pixels[0]), behind), scaled(given[0], alpha[0]))
    color = triple(smaller(color.x, white), smaller(color.y, white), smaller(color.z, white))
    cdef vf cover = larger(larger(color.x, color.y), larger(color.z, (splat(1) - kept[0] + behind) * white))
    cdef vi mixture = packed(scaled(color, white / larger(cover, splat(1e-6))), round_to_int(smaller(cover, white)))
    pixels[0] = choose_int(less(splat(0), alpha[0]), mixture, pixels[0])


cdef void find_sprite_planes(const Pass* picture, const Scratch* tile, const SpriteFrame* frame, SpritePlanes* out) noexcept nogil:
    """Where the line of sight (x, y, 1), or in an orthographic view the line through (x, y), meets the frame."""
    cdef const double* c = &frame.center[0]
    cdef const double* a = &frame.across[0]
    cdef const double* b = &frame.up[0]
    cdef double rows[4][3]  # in the order of SpritePlanes
    cdef double scale
    cdef int index, j, k
    for index in range(3):
        j, k = (index + 1) % 3, (index + 2) % 3
        rows[0][index], rows[1][index] = b[j] * c[k] - b[k] * c[j], c[j] * a[k] - c[k] * a[j]
        rows[2][index] = rows[3][index] = a[j] * b[k] - a[k] * b[j]
    scale = 1 / (dot3(rows[2], c) if picture.perspective else rows[2][2])
    if not picture.perspective:
        rows[0] = [b[1], -b[0], b[0] * c[1] - b[1] * c[0]]
        rows[1] = [-a[1], a[0], a[1] * c[0] - a[0] * c[1]]
        rows[3][2] = -dot3(rows[2], c)
        rows[2][0] = rows[2][1] = 0
    for index in range(4):
        (<float*>out)[3 * index] = scale * rows[index][0] * picture.sight[0]
        (<float*>out)[3 * index + 1] = scale * rows[index][1] * picture.sight[2]
        (<float*>out)[3 * index + 2] = scale * (
            rows[index][0] * (SUBPIXELS * tile.left - picture.center_x) / picture.focal_x
            + rows[index][1] * (SUBPIXELS * tile.top - picture.center_y) / picture.focal_y + rows[index][2]
        )


cdef inline vf plane_at(const float* plane, vf x, vf y) noexcept nogil:
    return x * plane[0] + (y * plane[1] + plane[2])


cdef inline vf key_inside(const Pass* picture, const SpritePlanes* planes, vf x, vf y) noexcept nogil:
    """The key at these places in the tile; where the sprite is not, one that is behind everything."""
    cdef vf w = plane_at(planes.w, x, y), u = plane_at(planes.u, x, y), v = plane_at(planes.v, x, y), key = plane_at(planes.key, x, y)
    cdef vf near = splat(1 / picture.near if picture.perspective else -picture.near)
    return choose(at_most(-w, u) & less(u, w) & less(-w, v) & at_most(v, w) & at_most(key, near), key, splat(-INFINITY))


cdef inline vf x_in_tile(int block) noexcept nogil:
    return to_float(block_x() + splat_int(4 * (block & BLOCKS_ACROSS - 1)))


cdef inline vf y_in_tile(int block) noexcept nogil:
    return to_float(block_y() + splat_int(BLOCK_HEIGHT * (<unsigned>block // BLOCKS_ACROSS)))


cdef void draw_sprite(const Pass* picture, Scratch* tile, const SpriteEntry* entry, bint for_labels) noexcept nogil:
    """Any sprite. The blocks in which it shows are shaded a batch at a time."""
    cdef Blocks blocks = blocks_of(tile, entry.splat)
    cdef SpriteFrame frame
    cdef SpritePlanes planes
    cdef int batch[BATCH]
    cdef int across, down, block, count = 0
    find_frame(picture, &picture.sprites[entry.number], entry.splat, &frame)
    find_sprite_planes(picture, tile, &frame, &planes)
    for down in range(blocks.top, blocks.bottom + 1):
        for across in range(blocks.left, blocks.right + 1):
            batch[count] = block = down * BLOCKS_ACROSS + across
            if picture.sample_reach or bits_of(less(tile.keys[block], key_inside(picture, &planes, x_in_tile(block), y_in_tile(block)))):
                count += 1
            if count == BATCH:
                shade_sprite(picture, tile, entry, &planes, batch, count, for_labels)
                count = 0
    if count:
        shade_sprite(picture, tile, entry, &planes, batch, count, for_labels)


cdef void shade_sprite(
    const Pass* picture, Scratch* tile, const SpriteEntry* entry, const SpritePlanes* planes, const int* batch, int count, bint for_labels
) noexcept nogil:
    cdef const Sprite* sprite = &picture.sprites[entry.number]
    cdef const Splat* shown = entry.splat
    cdef const Material* material = picture.sprite_materials[shown.kind >> SPRITE_TEXTURE_SHIFT & SPRITE_TEXTURES] if picture.sprite_materials else NULL
    cdef Triple texels[BATCH]
    cdef Triple alphas[BATCH]
    cdef Triple color = splat_triple(shown.color)
    cdef vf x, y, u, v, inverse, key, alpha, covers = splat(not shown.kind & SPRITE_ADDITIVE), half = splat(0.5)
    cdef Uv* uv
    cdef vm wins
    cdef int index, block, number, cell = <unsigned>shown.kind >> SPRITE_FRAME_SHIFT, columns = 1
    if material and cell:  # the texture's transform shrinks the coordinates to one cell of the sheet
        columns = max(<int>(1 / material.color_map.transform[0] + 0.5), 1)
    for index in range(count):
        x = x_in_tile(batch[index])
        y = y_in_tile(batch[index])
        inverse = splat(1) / plane_at(planes.w, x, y)
        u = plane_at(planes.u, x, y) * inverse
        v = plane_at(planes.v, x, y) * inverse
        alphas[index].x = splat(1)
        if shown.kind & SPRITE_ROUND:
            alphas[index].x = saturate((splat(1) - u * u - v * v) * edge_slope(shown))
        if material:
            uv = &tile.pixels[index].uvs[0]
            uv.u = splat(0.5 + cell % columns) + half * u
            uv.v = splat(0.5 + cell // columns) - half * v
            uv.u_per_x = (splat(planes.u[0]) - u * planes.w[0]) * inverse * half
            uv.u_per_y = (splat(planes.u[1]) - u * planes.w[1]) * inverse * half
            uv.v_per_x = (v * planes.w[0] - splat(planes.v[0])) * inverse * half
            uv.v_per_y = (v * planes.w[1] - splat(planes.v[1])) * inverse * half
    if material:
        sample(&material.alpha_map, tile, count, alphas)
    cdef bint is_textured = material != NULL and not for_labels and sample(&material.color_map, tile, count, texels)
    for index in range(count):
        block = batch[index]
        x = x_in_tile(block)
        y = y_in_tile(block)
        alpha = saturate(alphas[index].x) * shown.color[3]
        if is_textured:
            color = encoded(picture, times(texels[index], splat_triple(sprite.color)))
            if picture.settings.fog_rate and not shown.kind & SPRITE_ADDITIVE:
                key = fog_share(picture, splat(1 / shown.key if picture.perspective else -shown.key))
                color = mixed(color, splat_triple(picture.settings.fog_color), key)
        if for_labels:
            key = key_inside(picture, planes, x, y)
            wins = less(tile.keys[block], key) & at_most(half, alpha)
            tile.keys[block] = choose(wins, key, tile.keys[block])
            tile.sprite_numbers[block] = choose_int(wins, splat_int(entry.number), tile.sprite_numbers[block])
        elif picture.sample_reach:
            for number in range(SAMPLES):
                key = key_inside(picture, planes, x + splat(sample_x(number) / 256.0), y + splat(sample_y(number) / 256.0))
                lay_over(&tile.sample_colors[block][number], color, where(less(tile.sample_keys[block][number], key), alpha), covers)
        else:
            lay_over(&tile.colors[block], color, where(less(tile.keys[block], key_inside(picture, planes, x, y)), alpha), covers)


cdef bint find_solid_sprites(const Pass* picture, Scratch* tile) noexcept nogil:
    """Gives the keys, and `sprite_numbers`, to labelled sprites that hide at least half of what is behind them."""
    cdef const SpriteEntry* entries = <const SpriteEntry*>tile.sprites.data
    cdef bint found = False
    cdef int index
    for index in range(tile.sprites.count):
        if entries[index].splat.kind & SPRITE_LABELLED:
            if not found:
                memset(tile.sprite_numbers, -1, sizeof(tile.sprite_numbers))
            found = True
            draw_sprite(picture, tile, &entries[index], True)
    return found


cdef void label_sprites(const Pass* picture, const Scratch* tile) noexcept nogil:
    """Writes over the labels that the triangles gave. A sprite has no optical flow."""
    cdef const Sprite* sprite
    cdef double normal[3]
    cdef double level = hypot(picture.up[0], picture.up[1])
    cdef Py_ssize_t pixel
    cdef int block, bits, lane, x, y, axis
    for block in range(TILE_BLOCKS):
        bits = ALL_LANES & ~sign_bits(tile.sprite_numbers[block])
        while bits:
            lane = first_bit(bits)
            bits &= bits - 1
            x, y = tile.left + 4 * (block % BLOCKS_ACROSS) + lane % 4, tile.top + BLOCK_HEIGHT * (block // BLOCKS_ACROSS) + lane // 4
            if x >= picture.width or y >= picture.height:
                continue
            sprite, pixel = &picture.sprites[(<const int*>&tile.sprite_numbers[block])[lane]], <Py_ssize_t>y * picture.width + x
            if picture.ids:
                picture.ids[pixel] = sprite.entity
            if picture.part_ids:
                picture.part_ids[pixel] = 0
            if picture.flow:
                picture.flow[2 * pixel] = picture.flow[2 * pixel + 1] = NAN
            if picture.normals:
                normal = [0, 0, -1]
                if sprite.kind & SPRITE_UPRIGHT and level > 1e-6:
                    normal = [picture.up[0] * picture.up[2] / level, picture.up[1] * picture.up[2] / level, -level]
                for axis in range(3):
                    picture.normals[3 * pixel + axis] = (
                        normal[0] * picture.view_from_world[axis] + normal[1] * picture.view_from_world[4 + axis]
                        + normal[2] * picture.view_from_world[8 + axis]
                    )
