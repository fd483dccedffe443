# Part of stage 7. Takes a batch of pixels and a light's shadow maps; gives each pixel's lit fraction,
# by percentage-closer filtering (PCF) over three by three texels.

cdef struct Lookup:
    vi starts  # the first of four by four texels
    vf across, down, depth
    vf strength  # the part of the light that this map decides on; 0 where the pixel is off it
    int index


cdef inline void apply_shadows(
    const Pass* picture, const Light* light, const Pixels* batch, const Triple* toward, int count, vf* strength
) noexcept nogil:
    cdef Lookup lookups[BATCH]
    cdef vf undecided[BATCH]
    cdef const Shadow* shadow
    cdef const float* depths
    cdef int number, index, found, line
    for index in range(count):
        undecided[index] = where(less(splat(0), dot(batch[index].normal, toward[index])), strength[index])
    for number in range(light.first_shadow, light.first_shadow + light.shadow_count):
        shadow, depths, found = &picture.shadows[number], picture.shadow_maps[number], 0
        for index in range(count):
            if locate(shadow, &batch[index], undecided[index], &lookups[found]):
                lookups[found].index = index
                undecided[index] -= lookups[found].strength
                for line in range(4):  # the map is too large for the cache
                    prefetch(depths + (<int*>&lookups[found].starts)[0] + line * shadow.size)
                    prefetch(depths + (<int*>&lookups[found].starts)[LANES - 1] + line * shadow.size)
                found += 1
        for index in range(found):
            strength[lookups[index].index] -= lookups[index].strength * (splat(1) - lit_share(shadow, depths, &lookups[index]))


cdef inline bint locate(const Shadow* shadow, const Pixels* pixels, vf undecided, Lookup* lookup) noexcept nogil:
    """False if all of the pixels are decided or off the map."""
    cdef const float* rows = &shadow.texels_from_view[0]
    cdef vf one = splat(1), texel = splat(shadow.texel_size)
    cdef vm on_map = less(splat(0), undecided)
    if shadow.perspective:
        texel *= apply_row(rows + 8, pixels.position)
        on_map &= less(splat(0), texel)
    if not bits_of(on_map):
        return False
    # Normal bias: just enough that the point's own surface shadows none of those texels. That depends on
    # the surface's slope against the map, which in perspective is not its slope against the ray.
    cdef vf level = dot(pixels.normal, splat_triple(rows + 8))
    cdef vf lift = texel * (splat(0.4) + splat(2.4) * root(saturate(one - level * level)))
    cdef Triple point = plus(pixels.position, scaled(pixels.normal, lift))
    cdef vf x = apply_row(rows, point), y = apply_row(rows + 4, point), depth = apply_row(rows + 8, point)
    if shadow.perspective:
        x /= depth
        y /= depth
    cdef vf end = splat(shadow.size - 2)
    on_map &= at_most(one, x) & less(x, end) & at_most(one, y) & less(y, end)
    if not bits_of(on_map):
        return False
    if shadow.fade:
        undecided *= saturate(smaller(smaller(x, y) - one, end - larger(x, y)) * splat(1 / shadow.fade))
    lookup.strength = where(on_map, undecided)
    x = choose(on_map, x, one)
    y = choose(on_map, y, one)
    cdef vi column = truncate_to_int(x), row = truncate_to_int(y)
    lookup.starts = (row - splat_int(1)) * shadow.size + column - splat_int(1)
    lookup.across = x - to_float(column)
    lookup.down = y - to_float(row)
    lookup.depth = depth
    return True


cdef inline vf lit_share(const Shadow* shadow, const float* depths, const Lookup* lookup) noexcept nogil:
    cdef vf casters[4]
    cdef vf sums[4]
    cdef vf one = splat(1)
    cdef int line
    for line in range(4):
        look_up_quads(depths + line * shadow.size, <const int*>&lookup.starts, casters)
        sums[line] = (
            where_lit(lookup, casters[0], one - lookup.across) + where_lit(lookup, casters[1], one)
            + where_lit(lookup, casters[2], one) + where_lit(lookup, casters[3], lookup.across)
        )
    return (sums[0] * (one - lookup.down) + sums[1] + sums[2] + sums[3] * lookup.down) * splat(1.0 / 9)


cdef inline vf where_lit(const Lookup* lookup, vf nearest_caster, vf weight) noexcept nogil:
    return where(at_most(lookup.depth, nearest_caster), weight)
