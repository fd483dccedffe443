# Part of stage 6. Takes a texture and a batch of pixels; gives its filtered, linear colour at each.
#
# All of a batch's bilinear lookups are aimed before any is fetched, so that their waits for memory overlap.

cdef struct Footprint:  # of a pixel on a texture: a row of taps along its longer axis
    vf u, v, step_u, step_v, taps  # u and v are the row's middle
    vf coarse  # the next level's share
    vi level
    vm nearest
    Triple* total

cdef struct Level:
    vf width, height
    vi start, strip_step  # the second is a strip's size, less its columns


cdef inline bint sample(const Sampler* sampler, Scratch* tile, int count, Triple* out) noexcept nogil:
    """False if there is no texture."""
    if sampler.texels:
        fetch(sampler.texels, tile.taps, aim_batch(sampler, tile.pixels, count, tile.taps, out), count, out)
    return sampler.texels != NULL


cdef Tap* aim_batch(const Sampler* shared, const Pixels* batch, int count, Tap* tap, Triple* totals) noexcept nogil:
    """Returns the end of the taps. Only vectors that need more than one bilinear lookup pay for more."""
    cdef Sampler own = shared[0]  # which no store can change
    cdef const Sampler* sampler = &own
    cdef Footprint footprints[BATCH]
    cdef Footprint* footprint
    cdef Level finest = level_of(sampler, splat_int(0))
    cdef vf wide = splat(sampler.width * sampler.width), tall = splat(sampler.height * sampler.height), along_x, along_y
    cdef vm nearest = mask_of(ALL_LANES if sampler.filter & MAGNIFY_NEAREST else 0)
    cdef Uv uv
    cdef int index, minified = 0
    for index in range(count):
        totals[index] = triple(splat(0), splat(0), splat(0))
        uv = transformed(sampler, &batch[index])
        along_x = uv.u_per_x * uv.u_per_x * wide + uv.v_per_x * uv.v_per_x * tall
        along_y = uv.u_per_y * uv.u_per_y * wide + uv.v_per_y * uv.v_per_y * tall
        if bits_of(less(splat(1.001), larger(along_x, along_y))):
            measure(sampler, &uv, along_x, along_y, wide * tall, &footprints[minified])
            footprints[minified].total = &totals[index]
            minified += 1
        else:
            aim(sampler, &finest, uv.u, uv.v, nearest, splat(1), &totals[index], tap)
            tap += 1
    for index in range(minified):
        footprint = &footprints[index]
        tap = aim_row(sampler, footprint, footprint.level, footprint.taps, splat(1), splat(1) - footprint.coarse, tap)
        if bits_of(less(splat(0), footprint.coarse)):  # its texels are twice as long, so half as many taps cover the pixel
            tap = aim_row(
                sampler, footprint, smaller_int(footprint.level + splat_int(1), splat_int(sampler.last_level)),
                choose(less(splat(0), footprint.coarse), round_down(footprint.taps * splat(0.5) + splat(0.5)), splat(1)),
                splat(2), footprint.coarse, tap,
            )
    return tap


cdef inline void measure(const Sampler* sampler, const Uv* uv, vf along_x, vf along_y, vf texels_squared, Footprint* out) noexcept nogil:
    """The pixel's width on the texture chooses the level, and its length the number of taps."""
    cdef vf length_squared = larger(along_x, along_y), width_squared = length_squared, one = splat(1)
    cdef vf area, ratio, spread, level
    cdef vm is_x = less(along_y, along_x), minified
    out.u, out.v, out.taps, out.level = uv.u, uv.v, one, splat_int(0)
    out.coarse = out.step_u = out.step_v = splat(0)
    if sampler.filter & TRILINEAR:
        area = uv.u_per_x * uv.v_per_y - uv.u_per_y * uv.v_per_x
        width_squared = larger(
            area * area * texels_squared * rough_inverse(length_squared), length_squared * splat(1.0 / (MAX_ANISOTROPY * MAX_ANISOTROPY))
        )
        ratio = length_squared * rough_inverse_root(length_squared * larger(width_squared, one))
        ratio = smaller(larger(ratio, one), splat(MAX_ANISOTROPY))
        out.taps = round_down(ratio + splat(0.5))
        spread = (ratio - one) * rough_inverse(ratio * (out.taps - one))
        out.step_u = where(less(one, out.taps), choose(is_x, uv.u_per_x, uv.u_per_y) * spread)
        out.step_v = where(less(one, out.taps), choose(is_x, uv.v_per_x, uv.v_per_y) * spread)
    minified = less(splat(1.001), smaller(width_squared, length_squared))
    out.nearest = mask_of(
        (bits_of(minified) if sampler.filter & MINIFY_NEAREST else 0) | (~bits_of(minified) if sampler.filter & MAGNIFY_NEAREST else 0)
    )
    if sampler.filter & MIPMAPPED:
        # A float's bits are its logarithm, exactly at the powers of two and on a straight line between them.
        level = where(minified, to_float(as_int(width_squared) - as_int(one))) * splat(1.0 / 16777216)
        level = smaller(larger(level, splat(0)), splat(sampler.last_level))
        if sampler.filter & TRILINEAR:
            # As on GPUs, only the middle half between two levels is blended.
            out.level = truncate_to_int(level + splat(0.25))
            out.coarse = larger((level - to_float(out.level)) * splat(2) - splat(0.5), splat(0))
        else:
            out.level = truncate_to_int(level + splat(0.5))


cdef inline Tap* aim_row(const Sampler* sampler, const Footprint* footprint, vi number, vf taps, vf steps, vf share, Tap* tap) noexcept nogil:
    """The taps lie `steps` of the footprint's apart, and together weigh `share`. Returns their end."""
    cdef Level level = level_of(sampler, number)
    cdef vf step_u = footprint.step_u * steps, step_v = footprint.step_v * steps
    cdef vf place = splat(0.5) - splat(0.5) * taps, weight = share / taps
    cdef vm remaining
    while True:
        aim(sampler, &level, footprint.u + step_u * place, footprint.v + step_v * place, footprint.nearest, weight, footprint.total, tap)
        tap += 1
        remaining = less(splat(1), taps)
        if not bits_of(remaining):
            return tap
        weight = where(remaining, weight)
        taps -= splat(1)
        place += where(remaining, splat(1))  # a lane that is done asks for no new memory


cdef inline Level level_of(const Sampler* sampler, vi number) noexcept nogil:
    cdef vi height = larger_int(splat_int(sampler.height) >> number, splat_int(1))
    cdef Level level
    level.width, level.height = to_float(larger_int(splat_int(sampler.width) >> number, splat_int(1))), to_float(height)
    level.start = pick_of_16(sampler.level_starts, number)
    level.strip_step = height * splat_int(STRIP_ROW) + splat_int(2 * STRIP_ROW - STRIP_COLUMNS)
    return level


cdef inline void aim(const Sampler* sampler, const Level* level, vf u, vf v, vm nearest, vf weight, Triple* total, Tap* tap) noexcept nogil:
    cdef vf x = wrapped(u, sampler.wrap_u) * level.width + splat(0.5)  # less half a texel, plus the border
    cdef vf y = wrapped(v, sampler.wrap_v) * level.height + splat(0.5)
    cdef vf across = fraction(x), down = fraction(y)
    cdef vi strip = truncate_to_int((x - across + splat(0.5)) * splat(1.0 / STRIP_COLUMNS))
    cdef int lane
    tap.corner = strip * level.strip_step + (truncate_to_int(y) * splat_int(STRIP_ROW) + truncate_to_int(x) + level.start)
    if sampler.filter & (MAGNIFY_NEAREST | MINIFY_NEAREST):
        across = choose(nearest, round_down(across + splat(0.5)), across)
        down = choose(nearest, round_down(down + splat(0.5)), down)
    tap.across, tap.down, tap.weight, tap.total = across, down, weight, total
    if sampler.width * sampler.height > CACHED_TEXELS:
        for lane in range(0, LANES, 2):
            prefetch(sampler.texels + (<const int*>&tap.corner)[lane])
            prefetch(sampler.texels + (<const int*>&tap.corner)[lane + 1] + STRIP_ROW)


cdef void fetch(const int* texels, const Tap* tap, const Tap* end, int count, Triple* totals) noexcept nogil:
    cdef vi top[2]
    cdef vi bottom[2]
    cdef vf upper, lower, upper_right, lower_right, unit = splat(1.0 / (1023 * 1023))
    cdef Triple total
    cdef int index
    while tap < end:
        look_up_pairs(texels, <const int*>&tap.corner, top)
        look_up_pairs(texels + STRIP_ROW, <const int*>&tap.corner, bottom)
        lower = tap.weight * tap.down
        upper = tap.weight - lower
        upper_right, lower_right = upper * tap.across, lower * tap.across
        total = with_texel(with_texel(tap.total[0], top[0], upper - upper_right), top[1], upper_right)
        tap.total[0] = with_texel(with_texel(total, bottom[0], lower - lower_right), bottom[1], lower_right)
        tap += 1
    for index in range(count):
        totals[index] = times(totals[index], triple(unit, unit * splat(1.0 / (1 << 20)), unit * splat(1.0 / (<int64_t>1 << 40))))


cdef inline Triple with_texel(Triple total, vi texel, vf weight) noexcept nogil:
    """Green and blue are still shifted up."""
    cdef Triple roots = triple(
        to_float(texel & splat_int(1023)), to_float(texel & splat_int(1023 << 10)), to_float(texel & splat_int(1023 << 20))
    )
    return plus(total, times(scaled(roots, weight), roots))


cdef inline Uv transformed(const Sampler* sampler, const Pixels* pixels) noexcept nogil:
    cdef const Uv* given = &pixels.uvs[sampler.uv_set]
    cdef const float* m = &sampler.transform[0]
    cdef Uv uv
    if not sampler.is_transformed:
        return given[0]
    uv.u = given.u * m[0] + (given.v * m[1] + m[2])
    uv.v = given.u * m[3] + (given.v * m[4] + m[5])
    uv.u_per_x = given.u_per_x * m[0] + given.v_per_x * m[1]
    uv.v_per_x = given.u_per_x * m[3] + given.v_per_x * m[4]
    uv.u_per_y = given.u_per_y * m[0] + given.v_per_y * m[1]
    uv.v_per_y = given.u_per_y * m[3] + given.v_per_y * m[4]
    return uv


cdef inline vf wrapped(vf coordinate, Wrap mode) noexcept nogil:
    """Always within [0, 1], whatever comes in."""
    if mode == REPEAT:
        return larger(fraction(coordinate), splat(0))
    if mode == MIRROR:
        coordinate = absolute(coordinate - splat(2) * round_down(coordinate * splat(0.5) + splat(0.5)))
    return saturate(coordinate)
