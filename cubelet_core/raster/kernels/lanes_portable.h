/* Part of lanes.h, for any processor: a vector is two halves of four lanes. A mask's lanes are -1 or 0. */

typedef vi vm;
typedef int32_t IntQuad __attribute__((vector_size(16), aligned(4), may_alias));
typedef union { vf f; vi i; Quad hf[2]; IntQuad hi[2]; } Halves;
#define HALF(a, i) ((Halves){.f = (vf)(a)}.hf[i])
#define BOTH_HALVES(low, high) ((Halves){.hf = {(Quad)(low), (Quad)(high)}}.f)

#include "quads.h"

#define BY_HALVES(name, type, field, half, operator)                                  \
    INLINE vm name(type a, type b) {                                                  \
        Halves x = {.field = a}, y = {.field = b}, result;                            \
        for (int i = 0; i < 2; i++) result.hi[i] = x.half[i] operator y.half[i];      \
        return result.i;                                                              \
    }
BY_HALVES(less, vf, f, hf, <)
BY_HALVES(at_most, vf, f, hf, <=)
BY_HALVES(less_int, vi, i, hi, <)
BY_HALVES(equal_int, vi, i, hi, ==)
INLINE vm less_unless_negative(vf a, vf b, vi signs) { return less(a, b) & ~(signs >> 31); }

INLINE int sign_bits(vi a) {
    Halves x = {.i = a};
    return quad_sign_bits(x.hi[0]) | quad_sign_bits(x.hi[1]) << 4;
}
INLINE int bits_of(vm mask) { return sign_bits(mask); }
INLINE vm mask_of(int bits) { return less_int(splat_int(0), splat_int(bits) & (vi){1, 2, 4, 8, 16, 32, 64, 128}); }
INLINE vf choose(vm mask, vf yes, vf no) { return (vf)((mask & (vi)yes) | (~mask & (vi)no)); }
INLINE vf where(vm mask, vf a) { return (vf)(mask & (vi)a); }

INLINE vf smaller(vf a, vf b) { return BOTH_HALVES(quad_smaller(HALF(a, 0), HALF(b, 0)), quad_smaller(HALF(a, 1), HALF(b, 1))); }
INLINE vf larger(vf a, vf b) { return BOTH_HALVES(quad_larger(HALF(a, 0), HALF(b, 0)), quad_larger(HALF(a, 1), HALF(b, 1))); }
/* All bits set make a NaN. */
INLINE vf larger_unless_negative(vf a, vf b, vi signs) { return larger((vf)((vi)a | signs >> 31), b); }
INLINE vi smaller_int(vi a, vi b) { return (vi)choose(less_int(a, b), (vf)a, (vf)b); }
INLINE vi larger_int(vi a, vi b) { return (vi)choose(less_int(b, a), (vf)a, (vf)b); }
INLINE vf root(vf a) { return BOTH_HALVES(quad_root(HALF(a, 0)), quad_root(HALF(a, 1))); }
INLINE vf rough_inverse(vf a) { return 1 / a; }
INLINE vf rough_inverse_root(vf a) { return 1 / root(a); }
INLINE vf round_down(vf a) { return BOTH_HALVES(quad_round_down(HALF(a, 0)), quad_round_down(HALF(a, 1))); }
INLINE vf fraction(vf a) { return a - round_down(a); }
INLINE vi round_to_int(vf a) { return truncate_to_int(round_down(a + 0.5f)); }

INLINE vi look_up(const int32_t *table, vi index) {
#define ENTRY(i) table[index[i]]
    return (vi)EACH(ENTRY);
}
INLINE vf pick(const float *table, vi index) { return (vf)look_up((const int32_t *)table, index); }
INLINE vi pick_of_16(const int32_t *table, vi index) { return look_up(table, index); }
INLINE void look_up_pairs(const int32_t *table, const int32_t *index, vi *out) {
#define SECOND(i) table[index[i] + 1]
    out[0] = (vi)EACH(ENTRY);
    out[1] = (vi)EACH(SECOND);
}

#if defined(HAS_BYTE_SHUFFLE)
/* For each set of four bits, the bytes that each lane takes. */
#define LANE(n) (0x03020100 + 0x04040404 * (n))
#define BELOW(bits, n) (((bits) & 1 && (n) > 0) + ((bits) & 2 && (n) > 1) + ((bits) & 4 && (n) > 2))
#define SET_BIT(bits, n) ((BELOW(bits, 1) <= (n)) + (BELOW(bits, 2) <= (n)) + (BELOW(bits, 3) <= (n)))
#define LANES_OF(f, bits) {LANE(f(bits, 0)), LANE(f(bits, 1)), LANE(f(bits, 2)), LANE(f(bits, 3))}
#define FOUR_SETS(f, n) LANES_OF(f, n), LANES_OF(f, n + 1), LANES_OF(f, n + 2), LANES_OF(f, n + 3)
#define EACH_SET(f) {FOUR_SETS(f, 0), FOUR_SETS(f, 4), FOUR_SETS(f, 8), FOUR_SETS(f, 12)}
static const IntQuad compressing[16] = EACH_SET(SET_BIT), expanding[16] = EACH_SET(BELOW);

INLINE void compress(int32_t *out, int bits, vi a) {
    *(IntQuad *)out = quad_shuffled((IntQuad)HALF(a, 0), compressing[bits & 15]);
    *(IntQuad *)(out + count_bits(bits & 15)) = quad_shuffled((IntQuad)HALF(a, 1), compressing[bits >> 4]);
}
INLINE vi expand(const int32_t *values, int bits, vi others) {
    IntQuad low = quad_shuffled(*(const IntQuad *)values, expanding[bits & 15]);
    IntQuad high = quad_shuffled(*(const IntQuad *)(values + count_bits(bits & 15)), expanding[bits >> 4]);
    return (vi)choose(mask_of(bits), BOTH_HALVES(low, high), (vf)others);
}
#else
INLINE void compress(int32_t *out, int bits, vi a) {
    if (bits == ALL_LANES) return store_int(out, a);
    for (int i = 0; i < 8; out += bits >> i++ & 1) *out = a[i];
}
INLINE vi expand(const int32_t *values, int bits, vi others) {
    if (bits == ALL_LANES) return load_int(values);
    vi spread;
    for (int i = 0; i < 8; values += bits >> i++ & 1) spread[i] = *values;
    return (vi)choose(mask_of(bits), (vf)spread, (vf)others);
}
#endif

#define JOIN(place, i) join(place(i), place(i + 4))
INLINE vf join(const float *low, const float *high) {
    Halves x = {.hf = {*(const Quad *)low, *(const Quad *)high}};
    return x.f;
}
INLINE void scatter_quads(float *first, int stride, vf a) {
    Halves x = {.f = a};
    for (int i = 0; i < 2; i++) *(Quad *)(first + i * stride) = x.hf[i];
}
INLINE void transpose_quads(vf a, vf b, vf c, vf d, vf *out) {
    Halves in[4] = {{.f = a}, {.f = b}, {.f = c}, {.f = d}}, column;
    for (int k = 0; k < 4; k++) {
        for (int i = 0; i < 2; i++)
            column.hf[i] = (Quad){in[0].hf[i][k], in[1].hf[i][k], in[2].hf[i][k], in[3].hf[i][k]};
        out[k] = column.f;
    }
}
INLINE void rows_of(const vi *blocks, vi *rows) {
    for (int i = 0; i < 2; i++) rows[i] = (vi)join((const float *)blocks + 4 * i, (const float *)(blocks + 1) + 4 * i);
}
