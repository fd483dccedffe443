HAS_AVX2: bool
HAS_AVX512: bool
