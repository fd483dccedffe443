/* Part of lanes.h, for AVX-512 (F, DQ, BW and VL). A mask is a bit for each lane. */

typedef __mmask16 vm;

INLINE vm less(vf a, vf b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
INLINE vm at_most(vf a, vf b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
INLINE vm less_int(vi a, vi b) { return _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b); }
INLINE vm equal_int(vi a, vi b) { return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b); }
INLINE vm less_unless_negative(vf a, vf b, vi signs) {
    return _mm512_mask_cmp_ps_mask(_mm512_cmpge_epi32_mask((__m512i)signs, _mm512_setzero_si512()), a, b, _CMP_LT_OQ);
}
INLINE int bits_of(vm mask) { return mask; }
INLINE vm mask_of(int bits) { return (vm)bits; }
INLINE int sign_bits(vi a) { return _mm512_movepi32_mask((__m512i)a); }
INLINE vf choose(vm mask, vf yes, vf no) { return _mm512_mask_mov_ps(no, mask, yes); }
INLINE vf where(vm mask, vf a) { return _mm512_maskz_mov_ps(mask, a); }

INLINE vf smaller(vf a, vf b) { return _mm512_min_ps(a, b); }
INLINE vf larger(vf a, vf b) { return _mm512_max_ps(a, b); }
INLINE vf larger_unless_negative(vf a, vf b, vi signs) {
    return _mm512_mask_max_ps(b, _mm512_cmpge_epi32_mask((__m512i)signs, _mm512_setzero_si512()), a, b);
}
INLINE vi smaller_int(vi a, vi b) { return (vi)_mm512_min_epi32((__m512i)a, (__m512i)b); }
INLINE vi larger_int(vi a, vi b) { return (vi)_mm512_max_epi32((__m512i)a, (__m512i)b); }
INLINE vf root(vf a) { return _mm512_sqrt_ps(a); }
INLINE vf rough_inverse(vf a) { return _mm512_rcp14_ps(a); }
INLINE vf rough_inverse_root(vf a) { return _mm512_rsqrt14_ps(a); }
INLINE vf round_down(vf a) { return _mm512_roundscale_ps(a, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC); }
INLINE vf fraction(vf a) { return _mm512_reduce_ps(a, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC); }
INLINE vi round_to_int(vf a) { return (vi)_mm512_cvtps_epi32(a); }

INLINE vf pick(const float *table, vi index) { return _mm512_permutexvar_ps((__m512i)index, load(table)); }
INLINE vi pick_of_16(const int32_t *table, vi index) { return (vi)pick((const float *)table, index); }
INLINE vi look_up(const int32_t *table, vi index) { return (vi)_mm512_i32gather_epi32((__m512i)index, table, 4); }

/* Gathers are many times slower than this where microcode guards against gather data sampling. */
INLINE vf eight_pairs(const int32_t *table, const int32_t *index) {
#define PAIR(i) _mm_load_sd((const double *)(table + index[i]))
#define WITH(pairs, i) _mm512_mask_broadcastsd_pd(pairs, 1 << i, PAIR(i))
    return (vf)WITH(WITH(WITH(WITH(WITH(WITH(WITH(_mm512_broadcastsd_pd(PAIR(0)), 1), 2), 3), 4), 5), 6), 7);
}
INLINE void look_up_pairs(const int32_t *table, const int32_t *index, vi *out) {
#define EVEN(i) 2 * i
    vf some = eight_pairs(table, index), others = eight_pairs(table, index + 8);
    out[0] = (vi)_mm512_permutex2var_ps(some, (__m512i)(vi)EACH(EVEN), others);
    out[1] = (vi)_mm512_permutex2var_ps(some, (__m512i)((vi)EACH(EVEN) + 1), others);
}

/* The forms of these two that go to memory by themselves are slow on AMD's processors. */
INLINE void compress(int32_t *out, int bits, vi a) { store_int(out, (vi)_mm512_mask_compress_ps((vf)a, bits, (vf)a)); }
INLINE vi expand(const int32_t *values, int bits, vi others) {
    return (vi)_mm512_mask_expand_ps((vf)others, bits, (vf)load_int(values));
}

#define JOIN(place, i) join(place(i), place(i + 4), place(i + 8), place(i + 12))
INLINE vf join(const float *a, const float *b, const float *c, const float *d) {
    vf joined = _mm512_insertf32x4(_mm512_castps128_ps512(*(const Quad *)a), *(const Quad *)b, 1);
    return _mm512_insertf32x4(_mm512_insertf32x4(joined, *(const Quad *)c, 2), *(const Quad *)d, 3);
}
INLINE void scatter_quads(float *first, int stride, vf a) {
    *(Quad *)first = _mm512_castps512_ps128(a);
    *(Quad *)(first + stride) = _mm512_extractf32x4_ps(a, 1);
    *(Quad *)(first + 2 * stride) = _mm512_extractf32x4_ps(a, 2);
    *(Quad *)(first + 3 * stride) = _mm512_extractf32x4_ps(a, 3);
}
INLINE void transpose_quads(vf a, vf b, vf c, vf d, vf *out) {
    vf ab0 = _mm512_unpacklo_ps(a, b), ab1 = _mm512_unpackhi_ps(a, b);
    vf cd0 = _mm512_unpacklo_ps(c, d), cd1 = _mm512_unpackhi_ps(c, d);
    out[0] = _mm512_shuffle_ps(ab0, cd0, 0x44);
    out[1] = _mm512_shuffle_ps(ab0, cd0, 0xee);
    out[2] = _mm512_shuffle_ps(ab1, cd1, 0x44);
    out[3] = _mm512_shuffle_ps(ab1, cd1, 0xee);
}
INLINE void rows_of(const vi *blocks, vi *rows) {
#define SHUFFLED(a, b, order) (vi)_mm512_shuffle_f32x4((vf)a, (vf)b, order)
    vi upper[2] = {SHUFFLED(blocks[0], blocks[1], 0x44), SHUFFLED(blocks[2], blocks[3], 0x44)};
    vi lower[2] = {SHUFFLED(blocks[0], blocks[1], 0xee), SHUFFLED(blocks[2], blocks[3], 0xee)};
    rows[0] = SHUFFLED(upper[0], upper[1], 0x88);
    rows[1] = SHUFFLED(upper[0], upper[1], 0xdd);
    rows[2] = SHUFFLED(lower[0], lower[1], 0x88);
    rows[3] = SHUFFLED(lower[0], lower[1], 0xdd);
}
