/* Part of lanes_portable.h: what compilers do not find by themselves in vectors of four lanes. */

#if defined(__clang__)
#define SHUFFLED(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLED(a, b, ...) __builtin_shuffle(a, b, (IntQuad){__VA_ARGS__})
#endif
INLINE Quad quad_zip_low(Quad a, Quad b) { return SHUFFLED(a, b, 0, 4, 1, 5); }
INLINE Quad quad_zip_high(Quad a, Quad b) { return SHUFFLED(a, b, 2, 6, 3, 7); }

#if defined(__wasm_simd128__)
#include <wasm_simd128.h>
#define HAS_BYTE_SHUFFLE
INLINE int quad_sign_bits(IntQuad a) { return wasm_i32x4_bitmask(a); }
INLINE Quad quad_root(Quad a) { return (Quad)wasm_f32x4_sqrt((v128_t)a); }
INLINE Quad quad_round_down(Quad a) { return (Quad)wasm_f32x4_floor((v128_t)a); }
/* Unlike `min` and `max`, these are one instruction on x86. */
INLINE Quad quad_smaller(Quad a, Quad b) { return (Quad)wasm_f32x4_pmin((v128_t)b, (v128_t)a); }
INLINE Quad quad_larger(Quad a, Quad b) { return (Quad)wasm_f32x4_pmax((v128_t)b, (v128_t)a); }
INLINE IntQuad quad_shuffled(IntQuad a, IntQuad bytes) { return wasm_i8x16_swizzle(a, bytes); }

#elif defined(__aarch64__) && defined(__ARM_NEON)
#include <arm_neon.h>
#define HAS_BYTE_SHUFFLE
INLINE int quad_sign_bits(IntQuad a) { return vaddvq_s32((int32x4_t)((a < 0) & (IntQuad){1, 2, 4, 8})); }
INLINE Quad quad_root(Quad a) { return (Quad)vsqrtq_f32((float32x4_t)a); }
INLINE Quad quad_round_down(Quad a) { return (Quad)vrndmq_f32((float32x4_t)a); }
/* NEON's plain `min` and `max` would pass a NaN on. These give the other argument. */
INLINE Quad quad_smaller(Quad a, Quad b) { return (Quad)vminnmq_f32((float32x4_t)a, (float32x4_t)b); }
INLINE Quad quad_larger(Quad a, Quad b) { return (Quad)vmaxnmq_f32((float32x4_t)a, (float32x4_t)b); }
INLINE IntQuad quad_shuffled(IntQuad a, IntQuad bytes) { return (IntQuad)vqtbl1q_u8((uint8x16_t)a, (uint8x16_t)bytes); }

#else
INLINE Quad quad_choose(IntQuad mask, Quad yes, Quad no) { return (Quad)((mask & (IntQuad)yes) | (~mask & (IntQuad)no)); }
INLINE Quad quad_round_down(Quad a) {
    Quad whole = __builtin_convertvector(__builtin_convertvector(a, IntQuad), Quad);
    IntQuad is_small = (Quad)((IntQuad)a & 0x7fffffff) < (float)(1 << 23);
    return quad_choose(is_small, whole + __builtin_convertvector(a < whole, Quad), a);
}
#if defined(__SSE2__)
INLINE int quad_sign_bits(IntQuad a) { return _mm_movemask_ps((__m128)a); }
INLINE Quad quad_root(Quad a) { return _mm_sqrt_ps(a); }
INLINE Quad quad_smaller(Quad a, Quad b) { return _mm_min_ps(a, b); }
INLINE Quad quad_larger(Quad a, Quad b) { return _mm_max_ps(a, b); }
#else
INLINE int quad_sign_bits(IntQuad a) { return (a[0] < 0) | (a[1] < 0) << 1 | (a[2] < 0) << 2 | (a[3] < 0) << 3; }
INLINE Quad quad_root(Quad a) {
    for (int i = 0; i < 4; i++) a[i] = __builtin_sqrtf(a[i]);
    return a;
}
INLINE Quad quad_smaller(Quad a, Quad b) { return quad_choose(a < b, a, b); }
INLINE Quad quad_larger(Quad a, Quad b) { return quad_choose(b < a, a, b); }
#endif
#endif
