# Stage 7. Takes a batch of pixels with their surface's values; gives the linear light that leaves them.
#
# The model is Three.js's standard material: Lambert plus GGX, with Smith's height-correlated masking
# and Schlick's Fresnel. It differs in one thing: metals reflect ambient light too.

cdef void apply_lights(const Pass* picture, Scratch* tile, int count) noexcept nogil:
    cdef const Material* material = tile.queue.draw.material
    if material.factors.roughness == 1 and material.factors.metalness == 0 and material.roughness_map.texels == NULL:
        light_batch(picture, &tile.queue, tile.pixels, count, True)
    else:
        light_batch(picture, &tile.queue, tile.pixels, count, False)


cdef inline void light_batch(const Pass* picture, const Queue* queue, Pixels* batch, int count, bint matte) noexcept nogil:
    """A `matte` surface is a wholly rough non-metal, for which most of GGX cancels."""
    cdef bint shadowed = queue.draw.shader_key & RECEIVES_SHADOW
    cdef Triple toward[BATCH]
    cdef vf strength[BATCH]
    cdef Triple color = splat_triple(picture.settings.ambient), direction
    cdef const Light* light
    cdef int index, number
    for index in range(0 if queue.is_flat else count):
        batch[index].normal = unit(batch[index].normal)
    for index in range(count):
        prepare(picture, color, &batch[index], matte)
    if picture.environment:
        apply_environment(picture, queue.draw.material, batch, count)
    for number in range(picture.settings.light_count):
        light = &picture.lights[number]
        color = splat_triple(light.color)
        if light.kind == DIRECTIONAL and not (shadowed and light.shadow_count):
            direction = splat_triple(light.toward)
            for index in range(count):
                reflect(color, direction, splat(1), &batch[index], matte)
            continue
        for index in range(count):
            strength[index] = reach(light, batch[index].position, &toward[index])
        if shadowed and light.shadow_count:
            apply_shadows(picture, light, batch, toward, count, strength)
        for index in range(count):
            reflect(color, toward[index], strength[index], &batch[index], matte)


cdef inline void prepare(const Pass* picture, Triple ambient, Pixels* pixels, bint matte) noexcept nogil:
    cdef vf roughness = larger(pixels.roughness, splat(0.0525)), squared = dot(pixels.position, pixels.position)
    cdef Triple toward_eye = triple(splat(0), splat(0), splat(-1))
    if picture.perspective:  # only a highlight needs the exact length
        toward_eye = scaled(pixels.position, -(rough_inverse_root(squared) if matte else inverse_root(squared)))
    pixels.light = plus(pixels.emissive, times(pixels.color, scaled(ambient, pixels.occlusion)))
    pixels.toward_eye, pixels.cos_eye = toward_eye, dot(pixels.normal, toward_eye)
    if not matte:
        pixels.alpha_squared = (roughness * roughness) * (roughness * roughness)
        pixels.eye_masking = masking(pixels.alpha_squared, pixels.cos_eye)


cdef inline vf masking(vf alpha_squared, vf cosine) noexcept nogil:
    return rough_root(alpha_squared + (splat(1) - alpha_squared) * cosine * cosine)


cdef inline Triple specular_color(const Pixels* pixels) noexcept nogil:
    return mixed(triple(splat(0.04), splat(0.04), splat(0.04)), pixels.color, pixels.metalness)


cdef inline vf reach(const Light* light, Triple position, Triple* toward) noexcept nogil:
    """A light's attenuation, and the unit vector toward the light."""
    if light.kind == DIRECTIONAL:
        toward[0] = splat_triple(light.toward)
        return splat(1)
    cdef Triple offset = minus(splat_triple(light.position), position)
    cdef vf squared = dot(offset, offset) + splat(1e-30), inverse = inverse_root(squared)
    cdef vf window = squared * light.inverse_range_squared, share, cone
    toward[0] = scaled(offset, inverse)
    window = saturate(splat(1) - window * window)
    share = smaller(power(inverse, light.decay), splat(100)) * window * window
    if light.kind == SPOT:
        cone = saturate((dot(toward[0], splat_triple(light.toward)) - light.cos_outer) * light.inverse_cos_width)
        share *= cone * cone * (splat(3) - splat(2) * cone)
    return share


cdef inline vf power(vf base, float exponent) noexcept nogil:
    cdef float values[LANES]
    cdef int index
    if exponent == 0:
        return splat(1)
    if exponent == 1:
        return base
    if exponent == 2:
        return base * base
    store(values, base)
    for index in range(LANES):
        values[index] = powf(values[index], exponent)
    return load(values)


cdef inline void reflect(Triple color, Triple toward, vf strength, Pixels* pixels, bint matte) noexcept nogil:
    cdef vf cos_light = dot(pixels.normal, toward), gloss
    strength *= cos_light
    if not bits_of(less(splat(0), strength)):
        return
    strength = larger(strength, splat(0))
    # The half vector is never formed: its length and cosines follow from the dot products.
    cdef vf half_squared = larger(splat(2) + splat(2) * dot(toward, pixels.toward_eye), splat(1e-6))
    if matte:
        gloss = splat(0.5) * strength * rough_inverse(larger(cos_light + larger(pixels.cos_eye, splat(0)), splat(1e-6)))
    else:
        gloss = strength * ggx(pixels, cos_light, half_squared)
    cdef vf grazing = splat(1) - splat(0.5) * rough_root(half_squared)
    grazing *= (grazing * grazing) * (grazing * grazing) * gloss
    # What is reflected has a part in the surface's colour and a part in the light's alone.
    cdef vf facing = gloss - grazing
    if not matte:
        strength += (facing - strength) * pixels.metalness
        facing -= facing * pixels.metalness
    cdef vf white = grazing + splat(0.04) * facing
    pixels.light = plus(pixels.light, times(color, plus(scaled(pixels.color, strength), triple(white, white, white))))


cdef inline vf ggx(const Pixels* pixels, vf cos_light, vf half_squared) noexcept nogil:
    """The distribution times the visibility, times pi."""
    cdef vf cos_half = cos_light + pixels.cos_eye, alpha_squared = pixels.alpha_squared
    cdef vf lobe = half_squared - smaller(cos_half * cos_half, half_squared) * (splat(1) - alpha_squared)
    cdef vf visible = cos_light * pixels.eye_masking + larger(pixels.cos_eye, splat(0)) * masking(alpha_squared, cos_light)
    return splat(0.5) * alpha_squared * half_squared * half_squared * rough_inverse(lobe * lobe * larger(visible, splat(1e-6)))
