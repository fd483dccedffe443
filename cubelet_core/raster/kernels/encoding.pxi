# Stage 8. Takes linear light; gives packed sRGB pixels, tone-mapped and fogged.
# As in Three.js, fog and blending work on the encoded values.

cdef void encode_batch(const Pass* picture, const Material* material, const Pixels* batch, int count, int* out) noexcept nogil:
    cdef Triple color
    cdef int index
    for index in range(count):
        color = encoded(picture, batch[index].color if material.factors.unlit else batch[index].light)
        if picture.settings.fog_rate:
            color = mixed(color, splat_triple(picture.settings.fog_color), fog_share(picture, batch[index].position.z))
        store_int(out + index * LANES, packed(color, splat_int(-1)))


cdef inline vf fog_share(const Pass* picture, vf depth) noexcept nogil:
    cdef vf along = saturate((depth - picture.settings.fog_start) * picture.settings.fog_rate)
    return along * along * (splat(3) - splat(2) * along)


cdef inline Triple encoded(const Pass* picture, Triple color) noexcept nogil:
    """From 0 to 255."""
    if picture.settings.tone_mapping != TONE_NONE:
        color = tone_mapped(picture.settings.tone_mapping, scaled(color, splat(picture.settings.exposure)))
    return srgb_triple(color)


cdef inline Triple srgb_triple(Triple color) noexcept nogil:
    return triple(srgb(color.x), srgb(color.y), srgb(color.z))


cdef inline Triple decoded(Triple color) noexcept nogil:
    """From 0 to 255, back to linear light."""
    return triple(linear_of(color.x), linear_of(color.y), linear_of(color.z))


cdef inline vf linear_of(vf level) noexcept nogil:
    """Within 0.2 of a level."""
    cdef vf x = level * splat(1.0 / 255)
    cdef vf curve = (((splat(-0.109679) * x + splat(0.511651)) * x + splat(0.569807)) * x + splat(0.026462)) * x + splat(0.001144)
    return choose(less(x, splat(0.04045)), x * splat(1 / 12.92), curve)


cdef inline vf srgb(vf linear) noexcept nogil:
    """The curve's power is a polynomial in the square root, within 0.2 of a level."""
    linear = saturate(linear)
    cdef vf s = rough_root(linear)
    cdef vf curve = (splat(-78.9535) * s + splat(214.9425)) * s + splat(-240.9644)
    curve = (curve * s + splat(369.222)) * s + splat(-9.4369)
    return choose(less(linear, splat(0.0031308)), linear * splat(12.92 * 255), curve)


cdef Triple tone_mapped(int mapping, Triple color) noexcept nogil:
    cdef vf one = splat(1)
    if mapping == TONE_REINHARD:
        return triple(color.x / (one + color.x), color.y / (one + color.y), color.z / (one + color.z))
    if mapping == TONE_CINEON:
        return triple(cineon(color.x), cineon(color.y), cineon(color.z))
    if mapping == TONE_ACES:  # Stephen Hill's fit, brightened as Three.js brightens it
        color = scaled(color, splat(1 / 0.6))
        color = triple(
            aces(blend_channels(color, 0.59719, 0.35458, 0.04823)),
            aces(blend_channels(color, 0.07600, 0.90834, 0.01566)),
            aces(blend_channels(color, 0.02840, 0.13383, 0.83777)),
        )
        return triple(
            blend_channels(color, 1.60475, -0.53108, -0.07367),
            blend_channels(color, -0.10208, 1.10813, -0.00605),
            blend_channels(color, -0.00327, -0.07276, 1.07602),
        )
    if mapping == TONE_AGX:
        return agx(color)
    if mapping == TONE_NEUTRAL:
        return neutral(color)
    return color


cdef inline Triple agx(Triple color) noexcept nogil:
    """The first matrix is Rec. 2020's primaries and AgX's inset in one; the last leads back to sRGB's."""
    color = triple(
        agx_contrast(blend_channels(color, 0.544812, 0.373797, 0.081381)),
        agx_contrast(blend_channels(color, 0.140419, 0.754108, 0.105397)),
        agx_contrast(blend_channels(color, 0.088817, 0.178860, 0.732315)),
    )
    color = triple(
        agx_linear(blend_channels(color, 1.127101, -0.110607, -0.016494)),
        agx_linear(blend_channels(color, -0.141330, 1.157824, -0.016494)),
        agx_linear(blend_channels(color, -0.141330, -0.110607, 1.251936)),
    )
    return triple(
        blend_channels(color, 1.6605, -0.5876, -0.0728),
        blend_channels(color, -0.1246, 1.1329, -0.0083),
        blend_channels(color, -0.0182, -0.1006, 1.1187),
    )


cdef inline vf agx_contrast(vf linear) noexcept nogil:
    """An S-curve over 16.5 stops."""
    cdef vf x = saturate((log_two(larger(linear, splat(1e-10))) + splat(12.47393)) * splat(1 / 16.5))
    cdef vf high = ((splat(15.5) * x - splat(40.14)) * x + splat(31.96)) * x - splat(6.868)
    return ((high * x + splat(0.4298)) * x + splat(0.1191)) * x - splat(0.00232)


cdef inline vf agx_linear(vf value) noexcept nogil:
    return two_to(splat(2.2) * log_two(larger(value, splat(1e-10))))


cdef inline Triple neutral(Triple color) noexcept nogil:
    """Khronos PBR Neutral: takes off a dielectric's 4% of reflection, and compresses from 0.76 towards white."""
    cdef vf toe = smaller(smaller(smaller(color.x, color.y), color.z), splat(0.08))
    toe -= splat(6.25) * toe * toe
    color = minus(color, triple(toe, toe, toe))
    cdef vf peak = larger(larger(larger(color.x, color.y), color.z), splat(0.76))
    cdef vf top = splat(1) - splat(0.0576) / (peak - splat(0.52))
    cdef vf kept = splat(1) / (splat(0.15) * (peak - top) + splat(1))
    return mixed(triple(top, top, top), scaled(color, top / peak), kept)


cdef inline vf blend_channels(Triple color, float red, float green, float blue) noexcept nogil:
    return color.x * red + color.y * green + color.z * blue


cdef inline vf aces(vf x) noexcept nogil:
    return (x * (x + splat(0.0245786)) - splat(0.000090537)) / (
        x * (x * splat(0.983729) + splat(0.432951)) + splat(0.238081)
    )


cdef inline vf cineon(vf x) noexcept nogil:
    x = larger(x - splat(0.004), splat(0))
    return power(x * (x * splat(6.2) + splat(0.5)) / (x * (x * splat(6.2) + splat(1.7)) + splat(0.06)), 2.2)


cdef inline vi packed(Triple color, vi alpha) noexcept nogil:
    return round_to_int(color.x) | round_to_int(color.y) << 8 | round_to_int(color.z) << 16 | alpha << 24


cdef inline Triple unpacked(vi pixel) noexcept nogil:
    cdef vi byte = splat_int(255)
    return triple(to_float(pixel & byte), to_float(pixel >> 8 & byte), to_float(pixel >> 16 & byte))


cdef inline vf alpha_of(vi pixel) noexcept nogil:
    return to_float(pixel >> 24 & splat_int(255)) * splat(1.0 / 255)


cdef inline vi blended(Triple color, vf alpha, vi under) noexcept nogil:
    """`color` over a packed pixel, which may itself be transparent."""
    cdef vf cover = alpha + alpha_of(under) * (splat(1) - alpha)
    return packed(mixed(unpacked(under), color, saturate(alpha / cover)), round_to_int(cover * splat(255)))
