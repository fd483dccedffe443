"""The loops of every physics step. In NumPy their calls alone cost as much as the engine's own work."""

import numpy as np

from libc.math cimport ceil, fabs, floor, fmax, fmin, sqrt
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

include "kernels/poses.pxi"
include "kernels/reach.pxi"
include "kernels/runs.pxi"
include "kernels/meshing.pxi"
