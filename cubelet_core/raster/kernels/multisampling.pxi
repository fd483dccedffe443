# Anti-aliasing (MSAA). Takes the colours of four samples in each pixel; gives their mean, weighted by alpha.
# Squaring stands in for the sRGB curve.
#
# Coverage and depth are found for each sample, and for the centre, which the depth and ids show.

cdef inline int sample_x(int number) noexcept nogil:
    """Subpixels from the pixel's centre, on the rotated grid that GPUs use."""
    return -32 if number == 0 else 96 if number == 1 else -96 if number == 2 else 32


cdef inline int sample_y(int number) noexcept nogil:
    return 64 * number - 96


cdef inline int color_samples(Scratch* tile, const Fragment* fragment, const int* colors) noexcept nogil:
    """Gives each of the fragment's samples its pixel's colour. Returns how many colours that took."""
    cdef int bits = pixels_in(fragment), number
    cdef vi color = expand(colors, bits, splat_int(0))
    cdef vi* samples = tile.sample_colors[fragment.block]
    cdef uint64_t covered = fragment.samples
    for number in range(SAMPLES):
        samples[number] = choose_int(mask_of(sample_bits(covered, number)), color, samples[number])
    return count_bits(bits)


cdef inline vi mean_color(const vi* samples) noexcept nogil:
    cdef vi differences = (samples[0] ^ samples[1]) | (samples[0] ^ samples[2]) | (samples[0] ^ samples[3])
    cdef Triple total = triple(splat(0), splat(0), splat(0)), color
    cdef vf cover = splat(0), alpha
    cdef int index
    if bits_of(equal_int(differences, splat_int(0))) == ALL_LANES:
        return samples[0]
    if bits_of(equal_int((samples[0] & samples[1] & samples[2] & samples[3]) >> 24, splat_int(-1))) == ALL_LANES:
        for index in range(SAMPLES):
            color = unpacked(samples[index])
            total = plus(total, times(color, color))
        return packed(rough_roots(scaled(total, splat(1.0 / SAMPLES))), splat_int(-1))
    for index in range(SAMPLES):
        color = unpacked(samples[index])
        alpha = alpha_of(samples[index]) + splat(1e-12)
        total = plus(total, scaled(times(color, color), alpha))
        cover += alpha
    return packed(rough_roots(scaled(total, splat(1) / cover)), round_to_int(cover * splat(255.0 / SAMPLES)))


cdef inline Triple rough_roots(Triple a) noexcept nogil:
    cdef vf tiny = splat(1e-6)
    return triple(rough_root(a.x + tiny), rough_root(a.y + tiny), rough_root(a.z + tiny))
