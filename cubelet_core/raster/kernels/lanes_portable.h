/* Part of lanes.h, for any processor: a vector is one or two quads of four lanes. A mask's lanes are -1 or 0. */

#define QUADS (LANES / 4)
typedef vi vm;
typedef int32_t IntQuad __attribute__((vector_size(16), aligned(4), may_alias));
typedef union { vf whole; Quad quads[QUADS]; } Quads;
/* BY_QUADS makes a vector of an expression's value for each quad, in which QUAD gives that quad of a vector. */
#define BY_QUADS(expression) ({ Quads made; for (int q = 0; q < QUADS; q++) made.quads[q] = (Quad)(expression); made.whole; })
#define QUAD(a) ((Quads){.whole = (vf)(a)}.quads[q])
#define INT_QUAD(a) ((IntQuad)QUAD(a))

#include "quads.h"

INLINE vm less(vf a, vf b) { return (vm)BY_QUADS(QUAD(a) < QUAD(b)); }
INLINE vm at_most(vf a, vf b) { return (vm)BY_QUADS(QUAD(a) <= QUAD(b)); }
INLINE vm less_int(vi a, vi b) { return (vm)BY_QUADS(INT_QUAD(a) < INT_QUAD(b)); }
INLINE vm equal_int(vi a, vi b) { return (vm)BY_QUADS(INT_QUAD(a) == INT_QUAD(b)); }
INLINE vm less_unless_negative(vf a, vf b, vi signs) { return less(a, b) & ~(signs >> 31); }

INLINE int sign_bits(vi a) {
    int bits = 0;
    for (int q = 0; q < QUADS; q++) bits |= quad_sign_bits(INT_QUAD(a)) << 4 * q;
    return bits;
}
#define BIT(i) 1 << i
INLINE int bits_of(vm mask) { return sign_bits(mask); }
INLINE vm mask_of(int bits) { return less_int(splat_int(0), splat_int(bits) & (vi)EACH(BIT)); }
INLINE vf choose(vm mask, vf yes, vf no) { return (vf)((mask & (vi)yes) | (~mask & (vi)no)); }
INLINE vf where(vm mask, vf a) { return (vf)(mask & (vi)a); }

INLINE vf smaller(vf a, vf b) { return BY_QUADS(quad_smaller(QUAD(a), QUAD(b))); }
INLINE vf larger(vf a, vf b) { return BY_QUADS(quad_larger(QUAD(a), QUAD(b))); }
/* All bits set make a NaN. */
INLINE vf larger_unless_negative(vf a, vf b, vi signs) { return larger((vf)((vi)a | signs >> 31), b); }
INLINE vi smaller_int(vi a, vi b) { return (vi)choose(less_int(a, b), (vf)a, (vf)b); }
INLINE vi larger_int(vi a, vi b) { return (vi)choose(less_int(b, a), (vf)a, (vf)b); }
INLINE vf root(vf a) { return BY_QUADS(quad_root(QUAD(a))); }
INLINE vf rough_inverse(vf a) { return 1 / a; }
INLINE vf rough_inverse_root(vf a) { return 1 / root(a); }
INLINE vf round_down(vf a) { return BY_QUADS(quad_round_down(QUAD(a))); }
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

#define BITS_OF_QUAD(bits) (bits >> 4 * q & 15)
#define BEFORE_QUAD(bits) (q ? count_bits(bits & 15) : 0)
INLINE void compress(int32_t *out, int bits, vi a) {
    for (int q = 0; q < QUADS; q++)
        *(IntQuad *)(out + BEFORE_QUAD(bits)) = quad_shuffled(INT_QUAD(a), compressing[BITS_OF_QUAD(bits)]);
}
INLINE vi expand(const int32_t *values, int bits, vi others) {
    vf spread = BY_QUADS(quad_shuffled(*(const IntQuad *)(values + BEFORE_QUAD(bits)), expanding[BITS_OF_QUAD(bits)]));
    return (vi)choose(mask_of(bits), spread, (vf)others);
}
#else
INLINE void compress(int32_t *out, int bits, vi a) {
    if (bits == ALL_LANES) return store_int(out, a);
    for (int i = 0; i < LANES; out += bits >> i++ & 1) *out = a[i];
}
INLINE vi expand(const int32_t *values, int bits, vi others) {
    if (bits == ALL_LANES) return load_int(values);
    vi spread;
    for (int i = 0; i < LANES; values += bits >> i++ & 1) spread[i] = *values;
    return (vi)choose(mask_of(bits), (vf)spread, (vf)others);
}
#endif

#define JOIN(place, i) BY_QUADS(*(const Quad *)place(i + 4 * q))
INLINE void scatter_quads(float *first, int stride, vf a) {
    for (int q = 0; q < QUADS; q++) *(Quad *)(first + q * stride) = QUAD(a);
}
INLINE vf zip_low(vf a, vf b) { return BY_QUADS(quad_zip_low(QUAD(a), QUAD(b))); }
INLINE vf zip_high(vf a, vf b) { return BY_QUADS(quad_zip_high(QUAD(a), QUAD(b))); }
INLINE void transpose_quads(vf a, vf b, vf c, vf d, vf *out) {
    vf ac0 = zip_low(a, c), ac1 = zip_high(a, c), bd0 = zip_low(b, d), bd1 = zip_high(b, d);
    out[0] = zip_low(ac0, bd0);
    out[1] = zip_high(ac0, bd0);
    out[2] = zip_low(ac1, bd1);
    out[3] = zip_high(ac1, bd1);
}
INLINE void rows_of(const vi *blocks, vi *rows) {
    for (int row = 0; row < BLOCK_HEIGHT; row++) rows[row] = (vi)BY_QUADS(((const Quad *)(blocks + q))[row]);
}
