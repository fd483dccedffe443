# Stage 6. Takes a batch of interpolated pixels; gives their surface's values, with textures applied.

cdef inline void apply_textures(const Material* material, Pixels* batch, int count) noexcept nogil:
    cdef Triple texels[BATCH]
    cdef int index
    if sample(&material.color_map, batch, count, texels):
        for index in range(count):
            batch[index].color = times(batch[index].color, texels[index])
    if material.factors.unlit:
        return
    for index in range(count):
        batch[index].metalness = splat(material.factors.metalness)
        batch[index].roughness = splat(material.factors.roughness)
        batch[index].occlusion = splat(1)
        batch[index].emissive = splat_triple(material.factors.emissive)
    if sample(&material.emissive_map, batch, count, texels):
        for index in range(count):
            batch[index].emissive = times(batch[index].emissive, texels[index])
    if sample(&material.metalness_map, batch, count, texels):
        for index in range(count):
            batch[index].metalness *= texels[index].z
    if sample(&material.roughness_map, batch, count, texels):
        for index in range(count):
            batch[index].roughness *= texels[index].y
    if sample(&material.occlusion_map, batch, count, texels):
        for index in range(count):
            batch[index].occlusion += (texels[index].x - splat(1)) * material.factors.occlusion_strength


cdef inline void apply_alpha_map(const Material* material, Pixels* batch, int count) noexcept nogil:
    cdef Triple texels[BATCH]
    cdef int index
    if sample(&material.alpha_map, batch, count, texels):
        for index in range(count):
            batch[index].alpha *= texels[index].x


cdef void apply_normal_map(const Pass* picture, const Material* material, Pixels* batch, int count) noexcept nogil:
    """Bends the normals. Where the mesh has no tangents, they come from how the texture lies on the screen."""
    cdef Triple texels[BATCH]
    cdef Triple normal, sight, right, down, across_right, across_down, tangent, bitangent
    cdef Uv uv
    cdef vf facing, size
    cdef vi given
    cdef int index
    if not sample(&material.normal_map, batch, count, texels):
        return
    for index in range(count):
        uv = transformed(&material.normal_map, &batch[index])
        normal = unit(batch[index].normal)
        sight = batch[index].position if picture.perspective else triple(splat(0), splat(0), splat(1))
        # A step of one pixel, slid along the line of sight into the surface. Its length does not matter.
        facing = dot(normal, sight)
        right = minus(triple(facing, splat(0), splat(0)), scaled(sight, normal.x))
        right = scaled(right, splat(-picture.sight[0] / picture.sight[2]))  # a pixel need not be square
        down = minus(scaled(sight, normal.y), triple(splat(0), facing, splat(0)))
        across_down = cross(down, normal)
        across_right = cross(normal, right)
        tangent = plus(scaled(across_down, uv.u_per_x), scaled(across_right, uv.u_per_y))
        bitangent = plus(scaled(across_down, uv.v_per_x), scaled(across_right, uv.v_per_y))
        size = root(larger(dot(tangent, tangent), dot(bitangent, bitangent)) + splat(1e-36))
        size = splat(material.factors.normal_scale) / choose(less(facing, splat(0)), -size, size)
        right = minus(batch[index].tangent, scaled(normal, dot(normal, batch[index].tangent)))
        given = less(splat(1e-8), dot(right, right))
        if sign_bits(given):
            right = unit(right)
            down = scaled(cross(normal, right), choose(less(batch[index].handedness, splat(0)), splat(1), splat(-1)))
            tangent = chosen(given, right, tangent)
            bitangent = chosen(given, down, bitangent)
            size = choose(given, splat(material.factors.normal_scale), size)
        batch[index].normal = plus(
            scaled(normal, texels[index].z * splat(2) - splat(1)),
            plus(
                scaled(tangent, (texels[index].x * splat(2) - splat(1)) * size),
                scaled(bitangent, (splat(1) - texels[index].y * splat(2)) * size),  # green is up, and v is down
            ),
        )


cdef struct Tap:  # a bilinear lookup
    vi upper, lower
    vf across, down


cdef struct Footprint:  # of a pixel on a texture: a row of taps along its longer axis
    vf u, v, step_u, step_v, taps
    vi level, nearest
    vf coarse  # the next level's share


cdef bint sample(const Sampler* sampler, const Pixels* batch, int count, Triple* out) noexcept nogil:
    """False if there is no texture. Only blocks that need more than one bilinear lookup pay for more."""
    cdef Tap taps[BATCH]
    cdef Footprint footprints[BATCH]
    cdef Footprint* footprint
    cdef Uv uv
    cdef int index
    if sampler.texels == NULL:
        return False
    for index in range(count):
        uv = transformed(sampler, &batch[index])
        measure(sampler, &uv, batch[index].covered, &footprints[index])
    for index in range(count):
        footprint = &footprints[index]
        aim(sampler, footprint.u, footprint.v, footprint.level, footprint.nearest, &taps[index])
    for index in range(count):
        out[index] = fetch(sampler, &taps[index])
    for index in range(count):
        footprint = &footprints[index]
        if sign_bits(less(splat(1), footprint.taps)):
            out[index] = mean_of_taps(sampler, footprint, out[index])
    for index in range(count):
        if sign_bits(less(splat(0), footprints[index].coarse)):
            out[index] = mixed(out[index], from_next_level(sampler, &footprints[index]), footprints[index].coarse)
    return True


cdef inline void measure(const Sampler* sampler, const Uv* uv, vi covered, Footprint* out) noexcept nogil:
    """The pixel's width on the texture chooses the level, and its length the number of taps."""
    cdef vf wide = splat(sampler.width * sampler.width), tall = splat(sampler.height * sampler.height), one = splat(1)
    cdef vf along_x = uv.u_per_x * uv.u_per_x * wide + uv.v_per_x * uv.v_per_x * tall
    cdef vf along_y = uv.u_per_y * uv.u_per_y * wide + uv.v_per_y * uv.v_per_y * tall
    cdef vf length_squared = as_float(covered & as_int(larger(along_x, along_y))), width_squared = length_squared
    cdef vf area, ratio, spread, level
    cdef vi is_x, minified
    out.u = uv.u
    out.v = uv.v
    out.taps = one
    out.coarse = out.step_u = out.step_v = splat(0)
    out.level = splat_int(0)
    out.nearest = splat_int(-1 if sampler.filter & MAGNIFY_NEAREST else 0)
    if not sign_bits(less(splat(1.001), length_squared)):
        return
    if sampler.filter & TRILINEAR:
        area = uv.u_per_x * uv.v_per_y - uv.u_per_y * uv.v_per_x
        width_squared = larger(area * area * wide * tall / length_squared, length_squared * splat(1.0 / (MAX_ANISOTROPY * MAX_ANISOTROPY)))
        width_squared = as_float(covered & as_int(width_squared))
        ratio = smaller(larger(root(length_squared / larger(width_squared, one)), one), splat(MAX_ANISOTROPY))
        out.taps = round_down(ratio + splat(0.5))
        if sign_bits(less(one, out.taps)):
            is_x = less(along_y, along_x)
            spread = as_float(less(one, out.taps) & as_int((ratio - one) / (ratio * (out.taps - one))))
            out.step_u = choose(is_x, uv.u_per_x, uv.u_per_y) * spread
            out.step_v = choose(is_x, uv.v_per_x, uv.v_per_y) * spread
            out.u -= out.step_u * (out.taps - one) * splat(0.5)
            out.v -= out.step_v * (out.taps - one) * splat(0.5)
    minified = less(splat(1.001), width_squared) & less(splat(1.001), length_squared)
    out.nearest = choose_int(minified, splat_int(-1 if sampler.filter & MINIFY_NEAREST else 0), out.nearest)
    if sampler.filter & MIPMAPPED:
        # A float's bits are its logarithm, exactly at the powers of two and on a straight line between them.
        level = to_float(as_int(width_squared) - as_int(one) & minified) * splat(1.0 / 16777216)
        level = smaller(level, splat(sampler.last_level))
        if sampler.filter & TRILINEAR:
            # As on GPUs, only the middle half between two levels is blended.
            out.level = truncate_to_int(level + splat(0.25))
            out.coarse = larger((level - to_float(out.level)) * splat(2) - splat(0.5), splat(0))
        else:
            out.level = truncate_to_int(level + splat(0.5))


cdef inline Triple from_next_level(const Sampler* sampler, const Footprint* fine) noexcept nogil:
    """Its texels are twice as long, so half as many taps cover the pixel."""
    cdef Footprint coarse
    cdef Tap tap
    coarse.level = smaller_int(fine.level + splat_int(1), splat_int(sampler.last_level))
    coarse.taps = choose(less(splat(0), fine.coarse), round_down(fine.taps * splat(0.5) + splat(0.5)), splat(1))
    cdef vf inward = fine.taps * splat(0.5) + splat(0.5) - coarse.taps
    coarse.u, coarse.v = fine.u + fine.step_u * inward, fine.v + fine.step_v * inward
    coarse.step_u, coarse.step_v = fine.step_u + fine.step_u, fine.step_v + fine.step_v
    coarse.nearest = fine.nearest
    aim(sampler, coarse.u, coarse.v, coarse.level, coarse.nearest, &tap)
    cdef Triple first = fetch(sampler, &tap)
    return mean_of_taps(sampler, &coarse, first) if sign_bits(less(splat(1), coarse.taps)) else first


cdef Triple mean_of_taps(const Sampler* sampler, const Footprint* footprint, Triple total) noexcept nogil:
    """`total` begins as the first tap's value. All are aimed before any is fetched, so that they overlap."""
    cdef Tap taps[MAX_ANISOTROPY]
    cdef int count = 1, index
    while count < MAX_ANISOTROPY and sign_bits(less(splat(count), footprint.taps)):
        aim(
            sampler, footprint.u + footprint.step_u * splat(count), footprint.v + footprint.step_v * splat(count),
            footprint.level, footprint.nearest, &taps[count],
        )
        count += 1
    for index in range(1, count):
        total = plus(total, scaled(fetch(sampler, &taps[index]), saturate(footprint.taps - splat(index))))
    return scaled(total, splat(1) / footprint.taps)


cdef inline void aim(const Sampler* sampler, vf u, vf v, vi level, vi nearest, Tap* tap) noexcept nogil:
    cdef vi width = larger_int(splat_int(sampler.width) >> level, splat_int(1))
    cdef vi height = larger_int(splat_int(sampler.height) >> level, splat_int(1))
    cdef vf x = wrapped(u, sampler.wrap_u) * to_float(width) + splat(0.5)  # less half a texel, plus the border
    cdef vf y = wrapped(v, sampler.wrap_v) * to_float(height) + splat(0.5)
    cdef vi column = truncate_to_int(x), row = truncate_to_int(y)
    tap.across = x - to_float(column)
    tap.down = y - to_float(row)
    if sign_bits(nearest):
        tap.across = choose(nearest, round_down(tap.across + splat(0.5)), tap.across)
        tap.down = choose(nearest, round_down(tap.down + splat(0.5)), tap.down)
    tap.upper = row * (width + splat_int(2)) + column
    if sign_bits(equal_int(level, splat_int(lane_int(level, 0)))) == 255:
        tap.upper += splat_int(sampler.level_starts[lane_int(level, 0)])
    else:
        tap.upper += look_up(sampler.level_starts, level)
    tap.lower = tap.upper + width + splat_int(2)


cdef inline Triple fetch(const Sampler* sampler, const Tap* tap) noexcept nogil:
    cdef vi top[2]
    cdef vi bottom[2]
    look_up_pairs(sampler.texels, <const int*>&tap.upper, top)
    look_up_pairs(sampler.texels, <const int*>&tap.lower, bottom)
    return triple(
        filtered(top, bottom, 0, tap.across, tap.down),
        filtered(top, bottom, 10, tap.across, tap.down),
        filtered(top, bottom, 20, tap.across, tap.down),
    )


cdef inline Uv transformed(const Sampler* sampler, const Pixels* pixels) noexcept nogil:
    cdef const Uv* given = &pixels.uvs[sampler.uv_set]
    cdef const float* m = &sampler.transform[0]
    cdef Uv uv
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
        coordinate -= round_down(coordinate)
    elif mode == MIRROR:
        coordinate = absolute(coordinate - splat(2) * round_down(coordinate * splat(0.5) + splat(0.5)))
    return saturate(coordinate)


cdef inline vf filtered(const vi* top, const vi* bottom, int shift, vf across, vf down) noexcept nogil:
    cdef vf upper = decoded(top[0], shift), lower = decoded(bottom[0], shift)
    upper += (decoded(top[1], shift) - upper) * across
    lower += (decoded(bottom[1], shift) - lower) * across
    return (upper + (lower - upper) * down) * splat(1.0 / (1023.0 * 1023.0 * (<int64_t>1 << 2 * shift)))


cdef inline vf decoded(vi texel, int shift) noexcept nogil:
    cdef vf value = to_float(texel & splat_int(1023 << shift))
    return value * value
