# Stage 7. Takes a batch of pixels with their surface's values; gives the linear light that leaves them.
#
# The model is Three.js's standard material: Lambert plus GGX, with Smith's height-correlated masking
# and Schlick's Fresnel. It differs in one thing: metals reflect ambient light too.

cdef struct Lit:
    Triple toward_eye, diffuse, specular, total
    vf cos_eye, alpha_squared, eye_masking


cdef inline void apply_lights(const Pass* picture, bint shadowed, Pixels* batch, int count) noexcept nogil:
    cdef Lit lit[BATCH]
    cdef Triple toward[BATCH]
    cdef vf strength[BATCH]
    cdef const Light* light
    cdef int index, number
    for index in range(count):
        prepare(picture, &batch[index], &lit[index])
    if picture.environment:
        apply_environment(picture, batch, count, lit)
    for number in range(picture.settings.light_count):
        light = &picture.lights[number]
        for index in range(count):
            strength[index] = reach(light, batch[index].position, &toward[index])
        if shadowed and light.shadow_count:
            apply_shadows(picture, light, batch, toward, count, strength)
        for index in range(count):
            reflect(light, toward[index], strength[index], batch[index].normal, &lit[index])
    for index in range(count):
        batch[index].color = lit[index].total


cdef inline void prepare(const Pass* picture, Pixels* pixels, Lit* lit) noexcept nogil:
    cdef vf roughness = larger(pixels.roughness, splat(0.0525)), plain = splat(0.04)
    pixels.normal = unit(pixels.normal)
    lit.toward_eye = triple(splat(0), splat(0), splat(-1))
    if picture.perspective:
        lit.toward_eye = scaled(pixels.position, splat(-1) / root(dot(pixels.position, pixels.position)))
    lit.cos_eye = dot(pixels.normal, lit.toward_eye)
    lit.alpha_squared = (roughness * roughness) * (roughness * roughness)
    lit.eye_masking = masking(lit.alpha_squared, lit.cos_eye)
    lit.diffuse = scaled(pixels.color, splat(1) - pixels.metalness)
    lit.specular = mixed(triple(plain, plain, plain), pixels.color, pixels.metalness)
    lit.total = plus(pixels.emissive, times(pixels.color, scaled(splat_triple(picture.settings.ambient), pixels.occlusion)))


cdef inline vf masking(vf alpha_squared, vf cosine) noexcept nogil:
    return root(alpha_squared + (splat(1) - alpha_squared) * cosine * cosine)


cdef inline vf reach(const Light* light, Triple position, Triple* toward) noexcept nogil:
    """A light's attenuation, and the unit vector toward the light."""
    if light.kind == DIRECTIONAL:
        toward[0] = splat_triple(light.toward)
        return splat(1)
    cdef Triple offset = minus(splat_triple(light.position), position)
    cdef vf squared = dot(offset, offset) + splat(1e-30), inverse = splat(1) / root(squared)
    cdef vf window = squared * light.inverse_range_squared, share, cone
    toward[0] = scaled(offset, inverse)
    window = saturate(splat(1) - window * window)
    share = smaller(power(inverse, light.decay), splat(100)) * window * window
    if light.kind == SPOT:
        cone = saturate((dot(toward[0], splat_triple(light.toward)) - light.cos_outer) * light.inverse_cos_width)
        share *= cone * cone * (splat(3) - splat(2) * cone)
    return share


cdef inline vf power(vf base, float exponent) noexcept nogil:
    cdef float values[8]
    cdef int index
    if exponent == 0:
        return splat(1)
    if exponent == 1:
        return base
    if exponent == 2:
        return base * base
    for index in range(8):
        values[index] = powf(lane(base, index), exponent)
    return (<vf*>values)[0]


cdef inline void reflect(const Light* light, Triple toward, vf strength, Triple normal, Lit* lit) noexcept nogil:
    cdef vf cos_light = dot(normal, toward), one = splat(1)
    strength *= cos_light
    if not sign_bits(less(splat(0), strength)):
        return
    # The half vector is never formed: its length and cosines follow from the dot products.
    cdef vf half_squared = larger(splat(2) + splat(2) * dot(toward, lit.toward_eye), splat(1e-6))
    cdef vf cos_half = cos_light + lit.cos_eye
    cdef vf lobe = half_squared - smaller(cos_half * cos_half, half_squared) * (one - lit.alpha_squared)
    cdef vf visible = (
        cos_light * lit.eye_masking + larger(lit.cos_eye, splat(0)) * masking(lit.alpha_squared, cos_light)
    )
    cdef vf gloss = (
        splat(0.5) * lit.alpha_squared * half_squared * half_squared / (lobe * lobe * larger(visible, splat(1e-6)))
    )
    cdef vf grazing = one - splat(0.5) * root(half_squared)
    grazing *= (grazing * grazing) * (grazing * grazing)
    cdef Triple fresnel = mixed(lit.specular, triple(one, one, one), grazing)
    cdef Triple arriving = scaled(splat_triple(light.color), larger(strength, splat(0)))
    lit.total = plus(lit.total, times(arriving, plus(lit.diffuse, scaled(fresnel, gloss))))
