/* Part of lanes.h, for any processor: a vector is two halves of four lanes. A mask's lanes are -1 or 0. */

typedef vi vm;
typedef int32_t IntQuad __attribute__((vector_size(16), aligned(4), may_alias));
typedef union { vf f; vi i; Quad hf[2]; IntQuad hi[2]; } Halves;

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
#if defined(__SSE2__)
    Halves x = {.i = a};
    return _mm_movemask_ps(x.hf[0]) | _mm_movemask_ps(x.hf[1]) << 4;
#else
    int bits = 0;
    for (int i = 0; i < 8; i++) bits |= (a[i] < 0) << i;
    return bits;
#endif
}
INLINE int bits_of(vm mask) { return sign_bits(mask); }
INLINE vm mask_of(int bits) { return less_int(splat_int(0), splat_int(bits) & (vi){1, 2, 4, 8, 16, 32, 64, 128}); }
INLINE vf choose(vm mask, vf yes, vf no) { return (vf)((mask & (vi)yes) | (~mask & (vi)no)); }
INLINE vf where(vm mask, vf a) { return (vf)(mask & (vi)a); }

INLINE vf smaller(vf a, vf b) { return choose(less(a, b), a, b); }
INLINE vf larger(vf a, vf b) { return choose(less(b, a), a, b); }
/* All bits set make a NaN. */
INLINE vf larger_unless_negative(vf a, vf b, vi signs) { return larger((vf)((vi)a | signs >> 31), b); }
INLINE vi smaller_int(vi a, vi b) { return (vi)choose(less_int(a, b), (vf)a, (vf)b); }
INLINE vi larger_int(vi a, vi b) { return (vi)choose(less_int(b, a), (vf)a, (vf)b); }
INLINE vf root(vf a) {
    Halves x = {.f = a};
#if defined(__SSE2__)
    for (int i = 0; i < 2; i++) x.hf[i] = _mm_sqrt_ps(x.hf[i]);
#else
    for (int i = 0; i < 8; i++) x.f[i] = __builtin_sqrtf(x.f[i]);
#endif
    return x.f;
}
INLINE vf rough_inverse(vf a) { return 1 / a; }
INLINE vf rough_inverse_root(vf a) { return 1 / root(a); }
INLINE vf round_down(vf a) {
    vf whole = to_float(truncate_to_int(a));
    return choose(less(absolute(a), splat(1 << 23)), whole + to_float(less(a, whole)), a);
}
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
