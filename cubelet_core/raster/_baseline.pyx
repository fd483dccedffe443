# The kernels, as compiled for any processor.

include "kernels/pipeline.pxi"
