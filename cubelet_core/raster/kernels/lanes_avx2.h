/* Part of lanes.h, for AVX2 and FMA. A mask's lanes are -1 or 0. */

typedef vi vm;

INLINE vm less(vf a, vf b) { return a < b; }
INLINE vm at_most(vf a, vf b) { return a <= b; }
INLINE vm less_int(vi a, vi b) { return a < b; }
INLINE vm equal_int(vi a, vi b) { return a == b; }
INLINE vm less_unless_negative(vf a, vf b, vi signs) { return (a < b) & ~(signs >> 31); }
INLINE int sign_bits(vi a) { return _mm256_movemask_ps((vf)a); }
INLINE int bits_of(vm mask) { return sign_bits(mask); }
INLINE vm mask_of(int bits) {
    vi each = {1, 2, 4, 8, 16, 32, 64, 128};
    return (each & bits) == each;
}
INLINE vf choose(vm mask, vf yes, vf no) { return _mm256_blendv_ps(no, yes, (vf)mask); }
INLINE vf where(vm mask, vf a) { return (vf)(mask & (vi)a); }

INLINE vf smaller(vf a, vf b) { return _mm256_min_ps(a, b); }
INLINE vf larger(vf a, vf b) { return _mm256_max_ps(a, b); }
/* All bits set make a NaN. */
INLINE vf larger_unless_negative(vf a, vf b, vi signs) { return larger((vf)((vi)a | signs >> 31), b); }
INLINE vi smaller_int(vi a, vi b) { return (vi)_mm256_min_epi32((__m256i)a, (__m256i)b); }
INLINE vi larger_int(vi a, vi b) { return (vi)_mm256_max_epi32((__m256i)a, (__m256i)b); }
INLINE vf root(vf a) { return _mm256_sqrt_ps(a); }
INLINE vf rough_inverse(vf a) { return _mm256_rcp_ps(a); }
INLINE vf rough_inverse_root(vf a) { return _mm256_rsqrt_ps(a); }
INLINE vf round_down(vf a) { return _mm256_floor_ps(a); }
INLINE vf fraction(vf a) { return a - round_down(a); }
INLINE vi round_to_int(vf a) { return (vi)_mm256_cvtps_epi32(a); }

INLINE vf pick(const float *table, vi index) { return _mm256_permutevar8x32_ps(load(table), (__m256i)index); }
INLINE vi pick_of_16(const int32_t *table, vi index) {
    return (vi)choose(index << 28, pick((const float *)table + 8, index), pick((const float *)table, index));
}
INLINE vi look_up(const int32_t *table, vi index) { return (vi)_mm256_i32gather_epi32(table, (__m256i)index, 4); }
INLINE void look_up_pairs(const int32_t *table, const int32_t *index, vi *out) {
#define PAIR(i) _mm256_castpd_ps(_mm256_broadcast_sd((const double *)(table + index[i])))
#define PAIRS(a, b, c, d) \
    _mm256_blend_ps(_mm256_blend_ps(PAIR(a), PAIR(b), 0x0c), _mm256_blend_ps(PAIR(c), PAIR(d), 0xc0), 0xf0)
    vf some = PAIRS(0, 1, 4, 5), others = PAIRS(2, 3, 6, 7);
    out[0] = (vi)_mm256_shuffle_ps(some, others, 0x88);
    out[1] = (vi)_mm256_shuffle_ps(some, others, 0xdd);
}

/* For each set of bits, the lane that each lane takes its value from; -1 for none. */
static int8_t compressing[256][8], expanding[256][8];
__attribute__((constructor)) static void fill_lane_tables(void) {
    for (int bits = 0; bits < 256; bits++)
        for (int lane = 0, count = 0; lane < 8; lane++) {
            expanding[bits][lane] = bits >> lane & 1 ? count : -1;
            if (bits >> lane & 1) compressing[bits][count++] = lane;
        }
}
INLINE vi widened(const int8_t *bytes) { return (vi)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)bytes)); }
INLINE void compress(int32_t *out, int bits, vi a) {
    store_int(out, (vi)_mm256_permutevar8x32_ps((vf)a, (__m256i)widened(compressing[bits])));
}
INLINE vi expand(const int32_t *values, int bits, vi others) {
    vi sources = widened(expanding[bits]);
    return (vi)choose(sources, (vf)others, pick((const float *)values, sources));
}

#define JOIN(place, i) _mm256_loadu2_m128(place(i + 4), place(i))
INLINE void scatter_quads(float *first, int stride, vf a) { _mm256_storeu2_m128(first + stride, first, a); }
INLINE void transpose_quads(vf a, vf b, vf c, vf d, vf *out) {
    vf ab0 = _mm256_unpacklo_ps(a, b), ab1 = _mm256_unpackhi_ps(a, b);
    vf cd0 = _mm256_unpacklo_ps(c, d), cd1 = _mm256_unpackhi_ps(c, d);
    out[0] = _mm256_shuffle_ps(ab0, cd0, 0x44);
    out[1] = _mm256_shuffle_ps(ab0, cd0, 0xee);
    out[2] = _mm256_shuffle_ps(ab1, cd1, 0x44);
    out[3] = _mm256_shuffle_ps(ab1, cd1, 0xee);
}
INLINE void rows_of(const vi *blocks, vi *rows) {
    rows[0] = (vi)_mm256_permute2f128_ps((vf)blocks[0], (vf)blocks[1], 0x20);
    rows[1] = (vi)_mm256_permute2f128_ps((vf)blocks[0], (vf)blocks[1], 0x31);
}
