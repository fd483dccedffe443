# Thin glass, as KHR_materials_transmission has it. Takes a batch of pixels; gives the light that the glass
# adds, and the filter through which what is behind it shows.
# Both are stored as sRGB bytes, as the tile's colours are, and act on linear light.

cdef void shade_glass(const Pass* picture, Scratch* tile, int start, int count) noexcept nogil:
    """Gives the queue's `colors` and `filters` from `start` on."""
    cdef Queue* queue = &tile.queue
    cdef const Material* material = queue.draw.material
    cdef Pixels* batch = tile.pixels
    cdef Triple passed[BATCH]
    cdef Triple own, tint, white = triple(splat(1), splat(1), splat(1))
    cdef bint textured = sample(&material.transmission_map, tile, count, passed)
    cdef vf share, alpha, fog
    cdef int index
    for index in range(count):
        share = (splat(1) - batch[index].metalness) * material.factors.transmission
        if textured:
            share *= passed[index].x
        passed[index] = scaled(batch[index].color, share)
        batch[index].color = scaled(batch[index].color, splat(1) - share)
    apply_normal_map(picture, material, tile, count)
    apply_lights(picture, tile, count)
    for index in range(count):
        tint = scaled(passed[index], splat(1) - fresnel(&batch[index]))
        own = decoded(encoded(picture, batch[index].light))
        if picture.settings.fog_rate:  # what is behind has all the fog before it, so give back what the filter takes
            fog = fog_share(picture, batch[index].position.z)
            own = mixed(own, times(decoded(splat_triple(picture.settings.fog_color)), minus(white, tint)), fog)
        if material.factors.alpha_mode != OPAQUE:
            alpha = load(queue.alphas + start + index * LANES)
            if material.factors.alpha_mode == MASK:
                alpha = where(at_most(splat(material.factors.alpha_cutoff), alpha), splat(1))
            own, tint = scaled(own, saturate(alpha)), mixed(white, tint, saturate(alpha))
        store_int(queue.colors + start + index * LANES, packed(srgb_triple(own), splat_int(0)))
        store_int(queue.filters + start + index * LANES, packed(srgb_triple(tint), splat_int(0)))


cdef inline vf fresnel(const Pixels* pixels) noexcept nogil:
    """Schlick's, for a non-metal. A rough one reflects less at a grazing angle."""
    cdef vf grazing = splat(1) - saturate(pixels.cos_eye)
    grazing *= (grazing * grazing) * (grazing * grazing)
    return splat(0.04) + larger(splat(0.96) - pixels.roughness, splat(0)) * grazing


cdef inline vi through_glass(vi own, vi filter, vi under) noexcept nogil:
    """Where `under` is transparent, the glass gets the least alpha with which it looks right over white."""
    cdef Triple tint = decoded(unpacked(filter))
    cdef vf clear = splat(1) - alpha_of(under), least = smaller(smaller(tint.x, tint.y), tint.z)
    cdef Triple light = plus(decoded(unpacked(own)), times(tint, scaled(decoded(unpacked(under)), splat(1) - clear)))
    light = plus(light, scaled(minus(tint, triple(least, least, least)), clear))
    cdef vf cover = saturate(larger(larger(light.x, larger(light.y, light.z)), splat(1) - clear * least))
    cdef vi mixture = packed(srgb_triple(scaled(light, splat(1) / cover)), round_to_int(cover * splat(255)))
    return choose_int(less(splat(0.002), cover), mixture, under)
