# The kernels, as compiled for processors with AVX-512.

include "kernels/pipeline.pxi"
