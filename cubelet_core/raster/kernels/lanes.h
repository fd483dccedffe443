/* Vectors of floats (vf) or 32-bit integers (vi), masks over their lanes (vm), and the few atomics that the
 * threads need. There are 16 lanes with AVX-512, and 8 with AVX2. Where registers have four, Clang is fastest with
 * two for each vector, and GCC with one: it keeps a vector that is wider than a register in memory.
 *
 * Arithmetic comes from the vector extensions of GCC and Clang. The rest is here and in one header for each
 * kind of processor; lanes.pxi says what each function does. */
#pragma once
#include <stdint.h>
#include <string.h>
#if defined(__SSE2__)
#include <immintrin.h>
#endif

/* The kernels pass constant flags to inline functions, to get a loop of its own for each case. */
#define INLINE static inline __attribute__((always_inline))
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline, unused))

#if defined(__AVX512F__)
#define LANES 16
#define EACH(f) {f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15)}
#elif defined(__AVX2__) || defined(__clang__)
#define LANES 8
#define EACH(f) {f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)}
#else
#define LANES 4
#define EACH(f) {f(0), f(1), f(2), f(3)}
#endif
#define ALL_LANES ((1 << LANES) - 1)
#define BLOCK_HEIGHT (LANES / 4)

typedef float vf __attribute__((vector_size(4 * LANES), may_alias));
typedef int32_t vi __attribute__((vector_size(4 * LANES), may_alias));
typedef int32_t unaligned_vi __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef float Quad __attribute__((vector_size(16), aligned(4), may_alias));

#define SAME(i) x
#define COLUMN(i) i % 4
#define ROW(i) i / 4
INLINE vf splat(float x) { return (vf)EACH(SAME); }
INLINE vi splat_int(int32_t x) { return (vi)EACH(SAME); }
INLINE vi block_x(void) { return (vi)EACH(COLUMN); }
INLINE vi block_y(void) { return (vi)EACH(ROW); }
INLINE Quad quad(float a, float b, float c, float d) { return (Quad){a, b, c, d}; }

INLINE vi load_int(const int32_t *values) { return *(const unaligned_vi *)values; }
INLINE vf load(const float *values) { return (vf)load_int((const int32_t *)values); }
INLINE void store_int(int32_t *values, vi a) { *(unaligned_vi *)values = a; }
INLINE void store(float *values, vf a) { store_int((int32_t *)values, (vi)a); }

INLINE vf to_float(vi a) { return __builtin_convertvector(a, vf); }
INLINE vi truncate_to_int(vf a) { return __builtin_convertvector(a, vi); }
INLINE vf as_float(vi a) { return (vf)a; }
INLINE vi as_int(vf a) { return (vi)a; }
INLINE vf absolute(vf a) { return (vf)((vi)a & 0x7fffffff); }
INLINE void prefetch(const void *address) { __builtin_prefetch(address); }
INLINE int first_bit(unsigned bits) { return __builtin_ctz(bits); }
/* A bit for each lane. For four, a hexadecimal digit holds each count, since the processor may lack an instruction. */
INLINE int count_bits(unsigned bits) { return LANES == 4 ? 0x4332322132212110 >> 4 * bits & 15 : __builtin_popcount(bits); }

#if defined(__AVX512F__)
#include "lanes_avx512.h"
#elif defined(__AVX2__)
#include "lanes_avx2.h"
#else
#include "lanes_portable.h"
#endif

INLINE vi choose_int(vm mask, vi yes, vi no) { return (vi)choose(mask, (vf)yes, (vf)no); }

/* JOIN(place, i) is the quads at place(i), place(i + 4) and so on, in one vector. */
#define TRANSPOSED(place) transpose_quads(JOIN(place, 0), JOIN(place, 1), JOIN(place, 2), JOIN(place, 3), out)
#define INDEXED(i) (table + index[i])
#define POINTED(i) (records[i] + start)
#define STRIDED(i) (records + stride * (i))
INLINE void look_up_quads(const float *table, const int32_t *index, vf *out) { TRANSPOSED(INDEXED); }
INLINE void gather_quads(const float *const *records, int start, vf *out) { TRANSPOSED(POINTED); }
INLINE void load_quads(const float *records, int stride, vf *out) { TRANSPOSED(STRIDED); }

INLINE void store_quads(float *records, int stride, vf a, vf b, vf c, vf d) {
    vf joined[4];
    transpose_quads(a, b, c, d, joined);
    for (int i = 0; i < 4; i++) scatter_quads(records + stride * i, 4 * stride, joined[i]);
}

INLINE int atomic_add(int *counter, int amount) { return __atomic_fetch_add(counter, amount, __ATOMIC_SEQ_CST); }
INLINE int atomic_swap(int *flag, int value) { return __atomic_exchange_n(flag, value, __ATOMIC_SEQ_CST); }
INLINE int atomic_read(int *counter) { return __atomic_load_n(counter, __ATOMIC_SEQ_CST); }

#if defined(_WIN32)
__declspec(dllimport) int __stdcall SwitchToThread(void);
INLINE void yield_processor(void) { SwitchToThread(); }
#else
#include <sched.h>
INLINE void yield_processor(void) { sched_yield(); }
#endif
