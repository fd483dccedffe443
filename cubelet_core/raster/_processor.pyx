"""A module of its own, so that choosing a build of the kernels does not load them all."""

# It asks the processor itself: with Zig's runtime library, `__builtin_cpu_supports` finds no feature.
cdef extern from *:
    """
    #if defined(__x86_64__)
    #include <cpuid.h>
    /* `registers` has a bit for each set of them that the operating system must save. */
    static int processor_has(unsigned features, unsigned registers) {
        const unsigned basics = bit_OSXSAVE | bit_AVX | bit_FMA;
        unsigned eax, ebx, ecx, edx;
        if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || (ecx & basics) != basics) return 0;
        __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
        if ((eax & registers) != registers) return 0;
        return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & features) == features;
    }
    #else
    #define processor_has(features, registers) 0
    #endif
    #define processor_has_avx2() processor_has(bit_AVX2 | bit_BMI | bit_BMI2, 0x06)
    #define processor_has_avx512() processor_has(bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL, 0xe6)
    """
    bint processor_has_avx2()
    bint processor_has_avx512()

HAS_AVX2 = processor_has_avx2()
HAS_AVX512 = HAS_AVX2 and processor_has_avx512()
