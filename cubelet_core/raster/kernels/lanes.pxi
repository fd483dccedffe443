# The vector types of lanes.h, and small helpers on them.
#
# Cython is told that vf and vi are scalars, so it passes their arithmetic through to C unchanged.
# A literal that float32 cannot hold exactly must be written splat(0.1).

cdef extern from "lanes.h" nogil:
    ctypedef float vf
    ctypedef int vi

    vf lanes(float, float, float, float, float, float, float, float)
    vf splat(float)
    vi splat_int(int)
    float lane(vf, int)
    int lane_int(vi, int)
    vi block_x()
    vi block_y()

    vf to_float(vi)
    vi truncate_to_int(vf)
    vi round_to_int(vf)
    vf as_float(vi)
    vi as_int(vf)

    vf absolute(vf)
    vf root(vf)
    vf round_down(vf)
    vf smaller(vf, vf)  # these two give their second argument where the first is NaN
    vf larger(vf, vf)
    vi smaller_int(vi, vi)
    vi larger_int(vi, vi)

    vi less(vf, vf)
    vi at_most(vf, vf)
    vi less_int(vi, vi)
    vi equal_int(vi, vi)
    vf choose(vi, vf, vf)
    vi choose_int(vi, vi, vi)
    int sign_bits(vi)
    vi mask_from_bits(int)
    int first_bit(unsigned)

    vi look_up(const int* table, vi index)
    void look_up_pairs(const int* table, const int* index, vi* out)
    void look_up_quads(const float* table, const int* index, vf* out)
    void load_quads(const float** records, int start, vf* out)
    void store_quads(float* records, int stride, vf, vf, vf, vf)
    void store_block_pair(int* top, int* bottom, vi left, vi right)
    void prefetch(const void*)

    int atomic_add(int*, int)
    int atomic_swap(int*, int)
    int atomic_read(int*)
    void yield_processor()


cdef struct Triple:  # eight vectors or colours
    vf x, y, z


cdef inline Triple triple(vf x, vf y, vf z) noexcept nogil:
    cdef Triple made
    made.x = x
    made.y = y
    made.z = z
    return made


cdef inline Triple splat_triple(const float* values) noexcept nogil:
    return triple(splat(values[0]), splat(values[1]), splat(values[2]))


cdef inline Triple scaled(Triple a, vf factor) noexcept nogil:
    return triple(a.x * factor, a.y * factor, a.z * factor)


cdef inline Triple plus(Triple a, Triple b) noexcept nogil:
    return triple(a.x + b.x, a.y + b.y, a.z + b.z)


cdef inline Triple minus(Triple a, Triple b) noexcept nogil:
    return triple(a.x - b.x, a.y - b.y, a.z - b.z)


cdef inline Triple times(Triple a, Triple b) noexcept nogil:
    return triple(a.x * b.x, a.y * b.y, a.z * b.z)


cdef inline Triple mixed(Triple a, Triple b, vf share_of_b) noexcept nogil:
    return plus(a, scaled(minus(b, a), share_of_b))


cdef inline Triple chosen(vi mask, Triple yes, Triple no) noexcept nogil:
    return triple(choose(mask, yes.x, no.x), choose(mask, yes.y, no.y), choose(mask, yes.z, no.z))


cdef inline vf dot(Triple a, Triple b) noexcept nogil:
    return a.x * b.x + a.y * b.y + a.z * b.z


cdef inline Triple cross(Triple a, Triple b) noexcept nogil:
    return triple(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


cdef inline Triple unit(Triple a) noexcept nogil:
    return scaled(a, splat(1) / root(dot(a, a) + splat(1e-36)))


cdef inline vf saturate(vf a) noexcept nogil:
    """Clamped to [0, 1], with 0 for NaN."""
    return smaller(larger(a, splat(0)), splat(1))


cdef inline vf apply_row(const float* row, Triple point) noexcept nogil:
    """One row of a matrix times a point."""
    return point.x * row[0] + (point.y * row[1] + (point.z * row[2] + row[3]))


cdef inline vf log_two(vf a) noexcept nogil:
    """Of a positive number, within 0.0003."""
    cdef vf mantissa = as_float(as_int(a) & splat_int(0x7fffff) | splat_int(127 << 23))
    cdef vf t = (mantissa - splat(1)) / (mantissa + splat(1)), squared = t * t
    return to_float((as_int(a) >> 23) - splat_int(127)) + t * (
        splat(2.88539) + squared * (splat(0.961797) + squared * splat(0.577078))
    )


cdef inline vf two_to(vf a) noexcept nogil:
    """For exponents from -126 to 127, within 0.02%."""
    cdef vf whole = round_down(a), part = a - whole
    return as_float(truncate_to_int(whole) + splat_int(127) << 23) * (
        splat(1) + part * (splat(0.695976) + part * (splat(0.22494) + part * splat(0.079083)))
    )
