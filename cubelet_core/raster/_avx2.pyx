# The kernels, as compiled for processors with AVX2 and FMA.

include "kernels/pipeline.pxi"
