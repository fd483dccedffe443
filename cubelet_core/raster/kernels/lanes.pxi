# The vector types of lanes.h, and small helpers on them.
#
# Cython is told that vf and vi are scalars, so it passes their arithmetic through to C unchanged.
# A literal that float32 cannot hold exactly must be written splat(0.1).

cdef extern from "lanes.h" nogil:
    ctypedef float vf
    ctypedef int vi
    ctypedef int vm  # it takes &, | and ~, but only with another mask
    ctypedef float Quad  # four floats

    enum:
        LANES
        ALL_LANES  # a bit for each
        BLOCK_HEIGHT  # on the screen, lanes lie as a block that is four pixels wide

    Quad quad(float, float, float, float)
    vf splat(float)
    vi splat_int(int)
    vi block_x()
    vi block_y()
    vf load(const float*)  # these four need no alignment, which a pointer to a vector does
    vi load_int(const int*)
    void store(float*, vf)
    void store_int(int*, vi)

    vf to_float(vi)
    vi truncate_to_int(vf)
    vi round_to_int(vf)
    vf as_float(vi)
    vi as_int(vf)

    vf absolute(vf)
    vf root(vf)
    vf rough_inverse(vf)  # these two are within 0.04%
    vf rough_inverse_root(vf)
    vf round_down(vf)
    vf fraction(vf)  # from 0 to 1, or NaN
    vf smaller(vf, vf)  # these two give their second argument where the first is NaN
    vf larger(vf, vf)
    vi smaller_int(vi, vi)
    vi larger_int(vi, vi)

    vm less(vf, vf)
    vm at_most(vf, vf)
    vm less_int(vi, vi)
    vm equal_int(vi, vi)
    vm less_unless_negative(vf, vf, vi signs)
    vf larger_unless_negative(vf, vf, vi signs)  # the second where the sign is set
    vf choose(vm, vf yes, vf no)
    vi choose_int(vm, vi yes, vi no)
    vf where(vm, vf)  # 0 elsewhere
    int bits_of(vm)
    vm mask_of(int bits)
    int sign_bits(vi)
    int first_bit(unsigned)
    int count_bits(unsigned)  # of a bit for each lane

    vi look_up(const int* table, vi index)
    vf pick(const float* table, vi index)  # quicker, for a table of LANES
    vi pick_of_16(const int* table, vi index)
    void look_up_pairs(const int* table, const int* index, vi* out)  # out[k] has table[index[lane] + k]
    void look_up_quads(const float* table, const int* index, vf* out)
    void gather_quads(const float** records, int start, vf* out)  # out[k] has records[lane][start + k]
    void load_quads(const float* records, int stride, vf* out)  # out[k] has records[lane * stride + k]
    void store_quads(float* records, int stride, vf, vf, vf, vf)  # the other way
    void compress(int* out, int bits, vi)  # the lanes with a bit, one after another; it may write LANES values
    vi expand(const int* values, int bits, vi others)  # the other way
    void rows_of(const vi* blocks, vi* rows)  # of BLOCK_HEIGHT blocks side by side
    void prefetch(const void*)

    int atomic_add(int*, int)
    int atomic_swap(int*, int)
    int atomic_read(int*)
    void yield_processor()


cdef struct Triple:  # a vector or a colour in each lane
    vf x, y, z


cdef inline Triple triple(vf x, vf y, vf z) noexcept nogil:
    cdef Triple made
    made.x = x
    made.y = y
    made.z = z
    return made


cdef inline Triple splat_triple(const float* values) noexcept nogil:
    return triple(splat(values[0]), splat(values[1]), splat(values[2]))


cdef inline Triple load_triple(const float* values) noexcept nogil:
    return triple(load(values), load(values + LANES), load(values + 2 * LANES))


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


cdef inline Triple chosen(vm mask, Triple yes, Triple no) noexcept nogil:
    return triple(choose(mask, yes.x, no.x), choose(mask, yes.y, no.y), choose(mask, yes.z, no.z))


cdef inline vf dot(Triple a, Triple b) noexcept nogil:
    return a.x * b.x + a.y * b.y + a.z * b.z


cdef inline Triple cross(Triple a, Triple b) noexcept nogil:
    return triple(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


cdef inline vf rough_root(vf a) noexcept nogil:
    """Of a positive number, within 0.04%."""
    return a * rough_inverse_root(a)


cdef inline vf inverse_root(vf a) noexcept nogil:
    """Of a positive number, to nearly the last bit: one step of Newton's method is quicker than the divider."""
    cdef vf rough = rough_inverse_root(a)
    return rough * splat(-0.5) * (a * rough * rough - splat(3))


cdef inline Triple unit(Triple a) noexcept nogil:
    return scaled(a, inverse_root(a.x * a.x + (a.y * a.y + (a.z * a.z + splat(1e-36)))))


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
