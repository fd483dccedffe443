# Part of stage 7. Takes a batch of pixels and a light's shadow map; gives each pixel's lit fraction,
# by percentage-closer filtering (PCF) over three by three texels.

cdef struct Lookup:
    vi starts  # the first of four by four texels
    vf across, down
    vf depth  # -inf where the pixel is off the map, and so lit
    int index


cdef inline void apply_shadow(
    const Light* light, const float* shadow_map, const Pixels* batch, const Triple* toward, int count, vf* strength
) noexcept nogil:
    cdef Lookup lookups[BATCH]
    cdef int index, found = 0, line
    for index in range(count):
        if locate(light, &batch[index], toward[index], &lookups[found]):
            lookups[found].index = index
            for line in range(4):  # the map is too large for the cache
                prefetch(shadow_map + lane_int(lookups[found].starts, 0) + line * light.shadow_size)
                prefetch(shadow_map + lane_int(lookups[found].starts, 7) + line * light.shadow_size)
            found += 1
    for index in range(found):
        strength[lookups[index].index] *= lit_share(light, shadow_map, &lookups[index])


cdef inline bint locate(const Light* light, const Pixels* pixels, Triple toward, Lookup* lookup) noexcept nogil:
    """False if all of the pixels face away or are off the map."""
    cdef vf cosine = dot(pixels.normal, toward), one = splat(1), texel = splat(light.texel_size)
    if light.shadow_in_perspective:
        texel *= apply_row(light.shadow_from_view + 8, pixels.position)
    # Normal bias: just enough that the point's own surface shadows none of those texels. That depends on
    # the surface's slope against the map, which for a spot is not its slope against the ray.
    cdef vf level = dot(pixels.normal, splat_triple(light.toward))
    cdef vf lift = texel * (splat(0.4) + splat(2.4) * root(saturate(one - level * level)))
    cdef Triple point = plus(pixels.position, scaled(pixels.normal, lift))
    cdef vf x = apply_row(light.shadow_from_view, point), y = apply_row(light.shadow_from_view + 4, point)
    cdef vf depth = apply_row(light.shadow_from_view + 8, point)
    if light.shadow_in_perspective:
        x /= depth
        y /= depth
    cdef vf end = splat(light.shadow_size - 2)
    cdef vi on_map = at_most(one, x) & less(x, end) & at_most(one, y) & less(y, end) & less(splat(0), cosine)
    if not sign_bits(on_map):
        return False
    x = choose(on_map, x, one)
    y = choose(on_map, y, one)
    cdef vi column = truncate_to_int(x), row = truncate_to_int(y)
    lookup.starts = (row - splat_int(1)) * light.shadow_size + column - splat_int(1)
    lookup.across = x - to_float(column)
    lookup.down = y - to_float(row)
    lookup.depth = choose(on_map, depth, splat(-INFINITY))
    return True


cdef inline vf lit_share(const Light* light, const float* shadow_map, const Lookup* lookup) noexcept nogil:
    cdef vf casters[4]
    cdef vf sums[4]
    cdef vf one = splat(1)
    cdef int line
    for line in range(4):
        look_up_quads(shadow_map + line * light.shadow_size, <const int*>&lookup.starts, casters)
        sums[line] = (
            where_lit(lookup, casters[0], one - lookup.across) + where_lit(lookup, casters[1], one)
            + where_lit(lookup, casters[2], one) + where_lit(lookup, casters[3], lookup.across)
        )
    return (sums[0] * (one - lookup.down) + sums[1] + sums[2] + sums[3] * lookup.down) * splat(1.0 / 9)


cdef inline vf where_lit(const Lookup* lookup, vf nearest_caster, vf weight) noexcept nogil:
    return as_float(at_most(lookup.depth, nearest_caster) & as_int(weight))
