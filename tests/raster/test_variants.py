from numpy._core._multiarray_umath import __cpu_features__ as features

from cubelet_core.raster import compiled


def test_the_kernels_use_the_instructions_that_numpy_finds():
    """A build that finds none still draws the right pictures, in three times as long."""
    has_avx2 = features.get("AVX2") and features.get("FMA3")
    assert ("avx2" in compiled.variants()) == bool(has_avx2)
    assert ("avx512" in compiled.variants()) == bool(has_avx2 and features.get("AVX512_SKX"))
