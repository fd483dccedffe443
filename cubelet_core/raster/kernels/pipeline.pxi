# The rasterizer, file by file. Python makes a CompiledView of compiled items, and hands it to the ThreadPool.
# The stages, in order: culling, projection and clipping, binning; then for each tile coverage,
# interpolation, materials, lighting and encoding.

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock, PyThread_release_lock,
    PyThread_type_lock,
)
from libc.float cimport FLT_MAX
from libc.limits cimport INT_MAX
from libc.math cimport INFINITY, NAN, cosf, fabs, floor, fmax, fmin, hypot, powf, sinf, sqrt, sqrtf
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport abs, calloc, free, qsort, realloc
from libc.string cimport memcmp, memcpy, memmove, memset

import numpy as np

from cubelet_core.geometry.deformable import DeformableMesh
from cubelet_core.raster.records import filter_bits

include "lanes.pxi"
include "layouts.pxi"  # made by setup.py
include "records.pxi"
include "matrices.pxi"
include "clusters.pxi"
include "textures.pxi"
include "skinning.pxi"
include "items.pxi"
include "views.pxi"
include "casters.pxi"
include "culling.pxi"
include "projection.pxi"
include "clipping.pxi"
include "binning.pxi"
include "coverage.pxi"
include "queue.pxi"
include "planes.pxi"
include "interpolation.pxi"
include "sampling.pxi"
include "materials.pxi"
include "lighting.pxi"
include "environment.pxi"
include "shadowing.pxi"
include "encoding.pxi"
include "glass.pxi"
include "shading.pxi"
include "sprite_binning.pxi"
include "sprites.pxi"
include "transparency.pxi"
include "labels.pxi"
include "tiles.pxi"
include "multisampling.pxi"
include "output.pxi"
include "thread_pool.pxi"
