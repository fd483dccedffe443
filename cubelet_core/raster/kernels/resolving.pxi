# Anti-aliasing. Takes the colours of several pictures, each shifted by a part of a pixel; gives their
# mean, weighted by alpha, in the first. Squaring stands in for the sRGB curve.

def resolve(int[::1] colors, const int[:, ::1] others):
    cdef Py_ssize_t count = colors.shape[0], start, length
    cdef vi mean
    cdef vi samples[8]
    cdef int index, sample_count = 1 + others.shape[0]
    if others.shape[1] != count or sample_count > 8:
        raise ValueError("up to eight pictures of one size can be resolved")
    memset(samples, 0, sizeof(samples))
    with nogil:
        for start in range(0, count, 8):
            length = min(count - start, 8) * sizeof(int)
            load_lanes(&samples[0], &colors[start], length)
            for index in range(1, sample_count):
                load_lanes(&samples[index], &others[index - 1, start], length)
            mean = mean_color(samples, sample_count)
            load_lanes(<vi*>&colors[start], <int*>&mean, length)


cdef inline void load_lanes(vi* target, const int* source, size_t length) noexcept nogil:
    if length == sizeof(vi):
        target[0] = (<const vi*>source)[0]
    else:
        memcpy(target, source, length)


cdef inline vi mean_color(const vi* samples, int count) noexcept nogil:
    cdef vi same = splat_int(-1)
    cdef Triple total = triple(splat(0), splat(0), splat(0)), color
    cdef vf cover = splat(0), alpha
    cdef int index
    for index in range(1, count):
        same &= equal_int(samples[index], samples[0])
    if sign_bits(same) == 255:
        return samples[0]
    for index in range(count):
        color = unpacked(samples[index])
        alpha = alpha_of(samples[index]) + splat(1e-12)
        total = plus(total, scaled(times(color, color), alpha))
        cover += alpha
    total = scaled(total, splat(1) / cover)
    return packed(triple(root(total.x), root(total.y), root(total.z)), round_to_int(cover * splat(255.0 / count)))
