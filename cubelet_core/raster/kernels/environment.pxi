# Part of stage 7. Takes a batch of pixels and an environment map, as environment.py lays it out; gives the
# image-based light that they reflect.
#
# It is the split-sum approximation, with Karis's fit of the BRDF's integral and Fdez-Aguera's multiple
# scattering, as in Three.js. The roughest level serves as the irradiance.

cdef struct Spot:  # on the octahedral map, from 0 to just under 1
    vf u, v

cdef struct Cell:  # four texels, decoded. On the coarse levels, pixel after pixel falls between the same four
    int corner
    float light[3][LANES]


cdef const int* checked_environment(const int[::1] texels) except? NULL:
    cdef int64_t start, side
    cdef int level
    if texels is None:
        return NULL
    if not 2 * ENVIRONMENT_LEVELS <= texels.shape[0] < INT_MAX:
        raise ValueError("an environment map begins with a table of its levels")
    for level in range(ENVIRONMENT_LEVELS):
        start, side = texels[2 * level], texels[2 * level + 1]
        if not (start >= 0 and side >= 2 and start + side * side <= texels.shape[0]):
            raise ValueError(f"level {level} lies outside its environment map")
    return &texels[0]


cdef void apply_environment(const Pass* picture, const Material* material, Pixels* batch, int count) noexcept nogil:
    cdef Triple irradiance[BATCH]
    cdef Triple radiance[BATCH]
    cdef Spot spots[BATCH]
    cdef Triple normal, mirrored, light
    cdef vf roughness
    cdef int index
    for index in range(count):
        spots[index] = spot_toward(picture, batch[index].normal)
        irradiance[index] = radiance[index] = triple(splat(0), splat(0), splat(0))
    add_level(picture.environment, ENVIRONMENT_LEVELS - 1, 1, spots, count, irradiance)
    for index in range(count):
        normal, roughness = batch[index].normal, batch[index].roughness
        mirrored = minus(scaled(normal, splat(2) * batch[index].cos_eye), batch[index].toward_eye)
        spots[index] = spot_toward(picture, mixed(mirrored, normal, roughness * roughness))  # a rough lobe leans
    if material.roughness_map.texels:
        for index in range(count):
            radiance[index] = blurred_at(picture.environment, batch[index].roughness, spots[index])
    else:
        add_blurred(picture.environment, material.factors.roughness, spots, count, radiance)
    for index in range(count):
        if material.factors.metalness == 0:  # with one specular colour, the three channels share their work
            light = scattered(&batch[index], triple(splat(0.04), splat(0.04), splat(0.04)), radiance[index], irradiance[index])
        else:
            light = scattered(&batch[index], specular_color(&batch[index]), radiance[index], irradiance[index])
        batch[index].light = plus(batch[index].light, scaled(light, batch[index].occlusion * picture.settings.environment_intensity))


cdef inline Triple scattered(const Pixels* pixels, Triple specular, Triple radiance, Triple irradiance) noexcept nogil:
    cdef vf one = splat(1), roughness = pixels.roughness, gloss = one - roughness
    cdef vf edge = smaller(gloss * gloss, two_to(splat(-9.28) * saturate(pixels.cos_eye))) * gloss
    edge = splat(1.04) * (edge + splat(0.0425) - splat(0.0275) * roughness)
    cdef vf scale = splat(1.04) - splat(0.572) * roughness - edge, bias = splat(0.022) * roughness - splat(0.04) + edge
    cdef vf lost = one - scale - bias
    cdef Triple once = plus(scaled(specular, scale), triple(bias, bias, bias))
    cdef Triple again = times(once, triple(
        bounced(specular.x, lost), bounced(specular.y, lost), bounced(specular.z, lost)
    ))
    cdef Triple both = plus(once, again)
    cdef Triple diffuse = scaled(pixels.color, (one - pixels.metalness) * (one - larger(larger(both.x, both.y), both.z)))
    return plus(times(radiance, once), times(irradiance, plus(again, diffuse)))


cdef inline vf bounced(vf specular, vf lost) noexcept nogil:
    """The geometric series of further bounces among the microfacets, at the mean Fresnel factor."""
    cdef vf share = lost * (specular * splat(20.0 / 21) + splat(1.0 / 21))
    return share * rough_inverse(splat(1) - share)


cdef vi environment_background(const Pass* picture, Triple sight) noexcept nogil:
    cdef Triple light = level_at(picture.environment, 0, spot_toward(picture, sight))
    return packed(encoded(picture, scaled(light, splat(picture.settings.environment_intensity))), splat_int(-1))


cdef inline Spot spot_toward(const Pass* picture, Triple direction) noexcept nogil:
    """For a view-space direction of any length. It is on the map whatever comes in."""
    cdef const float* rows = &picture.settings.environment_from_view[0]
    cdef vf x = apply_row(rows, direction), y = apply_row(rows + 4, direction), z = apply_row(rows + 8, direction)
    cdef vf scale = splat(0.5) / (absolute(x) + absolute(y) + absolute(z)), fold = larger(-y, splat(0))
    cdef vi sign = as_int(splat(-1)) ^ as_int(splat(1))
    cdef Spot spot
    x += as_float(as_int(x) & sign | as_int(absolute(fold)))
    z += as_float(as_int(z) & sign | as_int(absolute(fold)))
    spot.u = smaller(larger(x * scale + splat(0.5), splat(0)), splat(0.999999))
    spot.v = smaller(larger(z * scale + splat(0.5), splat(0)), splat(0.999999))
    return spot


cdef inline void add_blurred(const int* texels, float roughness, const Spot* spots, int count, Triple* totals) noexcept nogil:
    cdef float place = <float>fmin(fmax(roughness, 0), 1) * (ENVIRONMENT_LEVELS - 1)
    cdef int level = <int>place
    add_level(texels, level, 1 - (place - level), spots, count, totals)
    if place > level:
        add_level(texels, level + 1, place - level, spots, count, totals)


cdef void add_level(const int* texels, int level, float share, const Spot* spots, int count, Triple* totals) noexcept nogil:
    cdef int side = texels[2 * level + 1], index
    cdef int corners[LANES]
    cdef vf x, y, across, down
    cdef vi corner
    cdef Triple light
    cdef Cell cell
    cell.corner = -1
    texels += texels[2 * level]
    for index in range(count):
        x, y = spots[index].u * splat(side - 1), spots[index].v * splat(side - 1)
        corner = truncate_to_int(round_down(y) * splat(side) + round_down(x))
        if bits_of(equal_int(corner, splat_int(cell.corner))) != ALL_LANES:
            store_int(corners, corner)
            if bits_of(equal_int(corner, splat_int(corners[0]))) != ALL_LANES:
                light = bilinear_light(texels, splat_int(0), splat_int(side), spots[index])
                totals[index] = plus(totals[index], scaled(light, splat(share)))
                continue
            decode_cell(texels, side, corners[0], share, &cell)
        across, down = fraction(x), fraction(y)
        totals[index] = plus(totals[index], triple(
            within_cell(cell.light[0], across, down), within_cell(cell.light[1], across, down), within_cell(cell.light[2], across, down)
        ))


cdef inline void decode_cell(const int* texels, int side, int corner, float share, Cell* cell) noexcept nogil:
    cdef vi upper = choose_int(mask_of(1), splat_int(texels[corner]), splat_int(texels[corner + 1]))
    cdef vi lower = choose_int(mask_of(4), splat_int(texels[corner + side]), splat_int(texels[corner + side + 1]))
    cdef Triple light = unshifted(weighted_light(choose_int(mask_of(3), upper, lower), splat(share)))
    cell.corner = corner
    store(cell.light[0], light.x)
    store(cell.light[1], light.y)
    store(cell.light[2], light.z)


cdef inline vf within_cell(const float* corners, vf across, vf down) noexcept nogil:
    cdef vf both = across * down
    return (splat(1) - across - down + both) * corners[0] + (across - both) * corners[1] + (down - both) * corners[2] + both * corners[3]


cdef inline Triple blurred_at(const int* texels, vf roughness, Spot spot) noexcept nogil:
    cdef vf place = saturate(roughness) * splat(ENVIRONMENT_LEVELS - 1)
    cdef vi level = truncate_to_int(place), index = level + level
    cdef vf share = place - to_float(level)
    cdef vi table[2]
    look_up_pairs(texels, <int*>&index, table)
    cdef Triple light = bilinear_light(texels, table[0], table[1], spot)
    if bits_of(less(splat(0), share)):
        index = smaller_int(index + splat_int(2), splat_int(2 * ENVIRONMENT_LEVELS - 2))
        look_up_pairs(texels, <int*>&index, table)
        light = mixed(light, bilinear_light(texels, table[0], table[1], spot), share)
    return light


cdef inline Triple level_at(const int* texels, int level, Spot spot) noexcept nogil:
    return bilinear_light(texels, splat_int(texels[2 * level]), splat_int(texels[2 * level + 1]), spot)


cdef inline Triple bilinear_light(const int* texels, vi start, vi side, Spot spot) noexcept nogil:
    cdef vf last = to_float(side) - splat(1), x = spot.u * last, y = spot.v * last
    cdef vi column = truncate_to_int(x), row = truncate_to_int(y)
    cdef vi upper = start + row * side + column, lower = upper + side
    cdef vf across = x - to_float(column), down = y - to_float(row), corner = across * down
    cdef vi top[2]
    cdef vi bottom[2]
    look_up_pairs(texels, <int*>&upper, top)
    look_up_pairs(texels, <int*>&lower, bottom)
    return unshifted(plus(
        plus(weighted_light(top[0], splat(1) - across - down + corner), weighted_light(top[1], across - corner)),
        plus(weighted_light(bottom[0], down - corner), weighted_light(bottom[1], corner)),
    ))


cdef inline Triple unshifted(Triple light) noexcept nogil:
    return triple(light.x, light.y * splat(1.0 / 512), light.z * splat(1.0 / 262144))


cdef inline Triple weighted_light(vi texel, vf weight) noexcept nogil:
    """Green and blue are still shifted up by 9 and 18 bits."""
    weight *= as_float((texel >> 4 & splat_int(31 << 23)) + splat_int(127 - 24 << 23))
    return scaled(triple(
        to_float(texel & splat_int(511)), to_float(texel & splat_int(511 << 9)), to_float(texel & splat_int(511 << 18))
    ), weight)
