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
    """Bends the normals. The tangents come from how the texture lies on the screen, so meshes need none."""
    cdef Triple texels[BATCH]
    cdef Triple normal, sight, right, down, across_right, across_down, tangent, bitangent
    cdef Uv uv
    cdef vf facing, size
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
        down = minus(scaled(sight, normal.y), triple(splat(0), facing, splat(0)))
        across_down = cross(down, normal)
        across_right = cross(normal, right)
        tangent = plus(scaled(across_down, uv.u_per_x), scaled(across_right, uv.u_per_y))
        bitangent = plus(scaled(across_down, uv.v_per_x), scaled(across_right, uv.v_per_y))
        size = root(larger(dot(tangent, tangent), dot(bitangent, bitangent)) + splat(1e-36))
        size = splat(material.factors.normal_scale) / choose(less(facing, splat(0)), -size, size)
        batch[index].normal = plus(
            scaled(normal, texels[index].z * splat(2) - splat(1)),
            plus(
                scaled(tangent, (texels[index].x * splat(2) - splat(1)) * size),
                scaled(bitangent, (splat(1) - texels[index].y * splat(2)) * size),  # green is up, and v is down
            ),
        )


cdef bint sample(const Sampler* sampler, const Pixels* batch, int count, Triple* out) noexcept nogil:
    """Bilinear, from the nearest mip level. False if there is no texture."""
    cdef vi upper[BATCH]
    cdef vi lower[BATCH]
    cdef vf across[BATCH]
    cdef vf down[BATCH]
    cdef vi top[2]
    cdef vi bottom[2]
    cdef vi level, width, height, column, row
    cdef vf x, y
    cdef Uv uv
    cdef int index
    if sampler.texels == NULL:
        return False
    for index in range(count):
        uv = transformed(sampler, &batch[index])
        level = mip_level(sampler, &uv)
        width = larger_int(splat_int(sampler.width) >> level, splat_int(1))
        height = larger_int(splat_int(sampler.height) >> level, splat_int(1))
        x = wrapped(uv.u, sampler.wrap_u) * to_float(width) + splat(0.5)  # less half a texel, plus the border
        y = wrapped(uv.v, sampler.wrap_v) * to_float(height) + splat(0.5)
        column = truncate_to_int(x)
        row = truncate_to_int(y)
        across[index] = x - to_float(column)
        down[index] = y - to_float(row)
        if sampler.nearest:
            across[index] = choose(equal_int(level, splat_int(0)), round_down(across[index] + splat(0.5)), across[index])
            down[index] = choose(equal_int(level, splat_int(0)), round_down(down[index] + splat(0.5)), down[index])
        upper[index] = look_up(sampler.level_starts, level) + row * (width + splat_int(2)) + column
        lower[index] = upper[index] + width + splat_int(2)
    for index in range(count):
        look_up_pairs(sampler.texels, <int*>&upper[index], top)
        look_up_pairs(sampler.texels, <int*>&lower[index], bottom)
        out[index] = triple(
            filtered(top, bottom, 0, across[index], down[index]),
            filtered(top, bottom, 10, across[index], down[index]),
            filtered(top, bottom, 20, across[index], down[index]),
        )
    return True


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


cdef inline vi mip_level(const Sampler* sampler, const Uv* uv) noexcept nogil:
    """The rounded log2 of the texels that a pixel spans, read from the exponent of its square."""
    cdef vf wide = splat(sampler.width * sampler.width), tall = splat(sampler.height * sampler.height)
    cdef vf span_squared = larger(
        uv.u_per_x * uv.u_per_x * wide + uv.v_per_x * uv.v_per_x * tall,
        uv.u_per_y * uv.u_per_y * wide + uv.v_per_y * uv.v_per_y * tall,
    )
    cdef vi level = ((as_int(span_squared) >> 23) - splat_int(126)) >> 1
    return smaller_int(larger_int(level, splat_int(0)), splat_int(sampler.last_level))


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
