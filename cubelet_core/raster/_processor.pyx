"""A module of its own, so that choosing a build of the kernels does not load both."""

cdef extern from *:
    """
    static int processor_has_avx2(void) {
    #if defined(__x86_64__)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    #else
        return 0;
    #endif
    }
    """
    bint processor_has_avx2()

HAS_AVX2 = processor_has_avx2()
