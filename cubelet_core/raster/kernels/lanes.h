/* Eight lanes of floats (vf) or 32-bit integers (vi), and the few atomics that the threads need.
 *
 * Arithmetic comes from the vector extensions of GCC and Clang. The functions here are the rest: one
 * AVX2 instruction each, or two four-lane halves on any other processor. A mask is a vi whose lanes
 * are -1 or 0. */
#pragma once
#include <stdint.h>
#include <string.h>
#if defined(__SSE2__)
#include <immintrin.h>
#endif

typedef float vf __attribute__((vector_size(32), aligned(4), may_alias));
typedef int32_t vi __attribute__((vector_size(32), aligned(4), may_alias));
typedef float half_f __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t half_i __attribute__((vector_size(16), aligned(4), may_alias));

#define LANES static inline __attribute__((always_inline))
#define EACH(f) {f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)}

LANES vf lanes(float a, float b, float c, float d, float e, float f, float g, float h) {
    return (vf){a, b, c, d, e, f, g, h};
}
LANES vi splat_int(int32_t x) { return (vi){x, x, x, x, x, x, x, x}; }
LANES vf splat(float x) { return (vf){x, x, x, x, x, x, x, x}; }
LANES vf to_float(vi a) { return __builtin_convertvector(a, vf); }
LANES vi truncate_to_int(vf a) { return __builtin_convertvector(a, vi); }
LANES vf as_float(vi a) { return (vf)a; }
LANES vi as_int(vf a) { return (vi)a; }
LANES vf absolute(vf a) { return (vf)((vi)a & 0x7fffffff); }
LANES float lane(vf a, int i) { return a[i]; }
LANES int32_t lane_int(vi a, int i) { return a[i]; }
LANES void prefetch(const void *address) { __builtin_prefetch(address); }
LANES int first_bit(unsigned bits) { return __builtin_ctz(bits); }

/* Lanes lie on the screen as a block of 4 x 2 pixels. */
LANES vi block_x(void) { return (vi){0, 1, 2, 3, 0, 1, 2, 3}; }
LANES vi block_y(void) { return (vi){0, 0, 0, 0, 1, 1, 1, 1}; }

typedef union { vf f; vi i; half_f hf[2]; half_i hi[2]; } Halves;

LANES void store_block(int32_t *top, int32_t *bottom, vi a) {
    *(half_i *)top = (half_i){a[0], a[1], a[2], a[3]};
    *(half_i *)bottom = (half_i){a[4], a[5], a[6], a[7]};
}

#if defined(__AVX2__)

LANES vi less(vf a, vf b) { return a < b; }
LANES vi at_most(vf a, vf b) { return a <= b; }
LANES vi less_int(vi a, vi b) { return a < b; }
LANES vi equal_int(vi a, vi b) { return a == b; }
LANES int sign_bits(vi a) { return _mm256_movemask_ps((vf)a); }
LANES vf choose(vi mask, vf yes, vf no) { return _mm256_blendv_ps(no, yes, (vf)mask); }
LANES vf smaller(vf a, vf b) { return _mm256_min_ps(a, b); }
LANES vf larger(vf a, vf b) { return _mm256_max_ps(a, b); }
LANES vi smaller_int(vi a, vi b) { return (vi)_mm256_min_epi32((__m256i)a, (__m256i)b); }
LANES vi larger_int(vi a, vi b) { return (vi)_mm256_max_epi32((__m256i)a, (__m256i)b); }
LANES vf root(vf a) { return _mm256_sqrt_ps(a); }
LANES vf round_down(vf a) { return _mm256_floor_ps(a); }
LANES vi round_to_int(vf a) { return (vi)_mm256_cvtps_epi32(a); }
LANES vi look_up(const int32_t *table, vi index) {
    return (vi)_mm256_i32gather_epi32(table, (__m256i)index, 4);
}

LANES void store_block_pair(int32_t *top, int32_t *bottom, vi a, vi b) {
    *(vi *)top = (vi)_mm256_permute2f128_ps((vf)a, (vf)b, 0x20);
    *(vi *)bottom = (vi)_mm256_permute2f128_ps((vf)a, (vf)b, 0x31);
}

LANES vf join(const void *low, const void *high) {
    return _mm256_insertf128_ps(_mm256_castps128_ps256(*(const half_f *)low), *(const half_f *)high, 1);
}
LANES void transpose_halves(vf a, vf b, vf c, vf d, vf *out) {
    vf ab0 = _mm256_unpacklo_ps(a, b), ab1 = _mm256_unpackhi_ps(a, b);
    vf cd0 = _mm256_unpacklo_ps(c, d), cd1 = _mm256_unpackhi_ps(c, d);
    out[0] = _mm256_shuffle_ps(ab0, cd0, 0x44);
    out[1] = _mm256_shuffle_ps(ab0, cd0, 0xee);
    out[2] = _mm256_shuffle_ps(ab1, cd1, 0x44);
    out[3] = _mm256_shuffle_ps(ab1, cd1, 0xee);
}
LANES void look_up_pairs(const int32_t *table, const int32_t *index, vi *out) {
#define PAIR(i) _mm256_castpd_ps(_mm256_broadcast_sd((const double *)(table + index[i])))
#define PAIRS(a, b, c, d) \
    _mm256_blend_ps(_mm256_blend_ps(PAIR(a), PAIR(b), 0x0c), _mm256_blend_ps(PAIR(c), PAIR(d), 0xc0), 0xf0)
    vf some = PAIRS(0, 1, 4, 5), others = PAIRS(2, 3, 6, 7);
    out[0] = (vi)_mm256_shuffle_ps(some, others, 0x88);
    out[1] = (vi)_mm256_shuffle_ps(some, others, 0xdd);
}

#else

#define BY_HALVES(name, type, field, half, operator)                                  \
    LANES vi name(type a, type b) {                                                   \
        Halves x = {.field = a}, y = {.field = b}, result;                            \
        for (int i = 0; i < 2; i++) result.hi[i] = x.half[i] operator y.half[i];      \
        return result.i;                                                              \
    }
BY_HALVES(less, vf, f, hf, <)
BY_HALVES(at_most, vf, f, hf, <=)
BY_HALVES(less_int, vi, i, hi, <)
BY_HALVES(equal_int, vi, i, hi, ==)

LANES int sign_bits(vi a) {
#if defined(__SSE2__)
    Halves x = {.i = a};
    return _mm_movemask_ps(x.hf[0]) | _mm_movemask_ps(x.hf[1]) << 4;
#else
    int bits = 0;
    for (int i = 0; i < 8; i++) bits |= (a[i] < 0) << i;
    return bits;
#endif
}
LANES vf choose(vi mask, vf yes, vf no) { return (vf)((mask & (vi)yes) | (~mask & (vi)no)); }
LANES vf smaller(vf a, vf b) { return choose(less(a, b), a, b); }
LANES vf larger(vf a, vf b) { return choose(less(b, a), a, b); }
LANES vi smaller_int(vi a, vi b) { return (vi)choose(less_int(a, b), (vf)a, (vf)b); }
LANES vi larger_int(vi a, vi b) { return (vi)choose(less_int(b, a), (vf)a, (vf)b); }
LANES vf root(vf a) {
    Halves x = {.f = a};
#if defined(__SSE2__)
    for (int i = 0; i < 2; i++) x.hf[i] = _mm_sqrt_ps(x.hf[i]);
#else
    for (int i = 0; i < 8; i++) x.f[i] = __builtin_sqrtf(x.f[i]);
#endif
    return x.f;
}
LANES vf round_down(vf a) {
    vf whole = to_float(truncate_to_int(a));
    return choose(less(absolute(a), splat(1 << 23)), whole + to_float(less(a, whole)), a);
}
LANES vi round_to_int(vf a) { return truncate_to_int(round_down(a + 0.5f)); }
LANES vi look_up(const int32_t *table, vi index) {
#define ENTRY(i) table[index[i]]
    return (vi)EACH(ENTRY);
}

LANES void store_block_pair(int32_t *top, int32_t *bottom, vi a, vi b) {
    store_block(top, bottom, a);
    store_block(top + 4, bottom + 4, b);
}

LANES vf join(const void *low, const void *high) {
    Halves x = {.hf = {*(const half_f *)low, *(const half_f *)high}};
    return x.f;
}
LANES void transpose_halves(vf a, vf b, vf c, vf d, vf *out) {
    Halves in[4] = {{.f = a}, {.f = b}, {.f = c}, {.f = d}}, column;
    for (int k = 0; k < 4; k++) {
        for (int i = 0; i < 2; i++)
            column.hf[i] = (half_f){in[0].hf[i][k], in[1].hf[i][k], in[2].hf[i][k], in[3].hf[i][k]};
        out[k] = column.f;
    }
}
LANES void look_up_pairs(const int32_t *table, const int32_t *index, vi *out) {
#define FIRST(i) table[index[i]]
#define SECOND(i) table[index[i] + 1]
    out[0] = (vi)EACH(FIRST);
    out[1] = (vi)EACH(SECOND);
}

#endif

/* out[k] gets table[index[lane] + k] in each lane, for k from 0 to 3. */
LANES void look_up_quads(const float *table, const int32_t *index, vf *out) {
#define QUADS(i) join(table + index[i], table + index[i + 4])
    transpose_halves(QUADS(0), QUADS(1), QUADS(2), QUADS(3), out);
}

/* The same, from eight places: records[lane][start + k]. */
LANES void load_quads(const float *const *records, int start, vf *out) {
#define RECORDS(i) join(records[i] + start, records[i + 4] + start)
    transpose_halves(RECORDS(0), RECORDS(1), RECORDS(2), RECORDS(3), out);
}

/* Writes eight records of four values, one per lane, `stride` floats apart. */
LANES void store_quads(float *records, int stride, vf a, vf b, vf c, vf d) {
    vf pairs[4];
    transpose_halves(a, b, c, d, pairs);
    for (int i = 0; i < 4; i++)
        store_block((int32_t *)records + stride * i, (int32_t *)records + stride * (i + 4), (vi)pairs[i]);
}

LANES vi choose_int(vi mask, vi yes, vi no) { return (vi)choose(mask, (vf)yes, (vf)no); }
LANES vi mask_from_bits(int bits) {
    return less_int(splat_int(0), splat_int(bits) & (vi){1, 2, 4, 8, 16, 32, 64, 128});
}

LANES int atomic_add(int *counter, int amount) { return __atomic_fetch_add(counter, amount, __ATOMIC_SEQ_CST); }
LANES int atomic_swap(int *flag, int value) { return __atomic_exchange_n(flag, value, __ATOMIC_SEQ_CST); }
LANES int atomic_read(int *counter) { return __atomic_load_n(counter, __ATOMIC_SEQ_CST); }

#if defined(_WIN32)
__declspec(dllimport) int __stdcall SwitchToThread(void);
LANES void yield_processor(void) { SwitchToThread(); }
#else
#include <sched.h>
LANES void yield_processor(void) { sched_yield(); }
#endif
