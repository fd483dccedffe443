"""A module of its own, so that choosing a build of the kernels does not load them all."""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    static int processor_has_avx2(void) { return HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2"); }
    static int processor_has_avx512(void) {
        return HAS("avx512f") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512vl");
    }
    """
    bint processor_has_avx2()
    bint processor_has_avx512()

HAS_AVX2 = processor_has_avx2()
HAS_AVX512 = HAS_AVX2 and processor_has_avx512()
