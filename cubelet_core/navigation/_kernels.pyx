"""Rasterizes colliders into tiles of floors, and searches those."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.math cimport INFINITY, fabs, floor, sqrt
from libc.stdlib cimport abs, qsort


cdef enum:
    SHIFT = 5
    SIDE = 1 << SHIFT  # cells along a tile
    PADDED = SIDE + 2  # with a border, by which its outer cells know their neighbours
    COLUMNS = PADDED * PADDED

TILE_CELLS = SIDE


cdef inline double lesser(double a, double b) noexcept:
    return a if a < b else b


cdef inline double greater(double a, double b) noexcept:
    return a if a > b else b


cdef void* resized(void* memory, size_t size) except NULL:
    memory = PyMem_Realloc(memory, size)
    if memory == NULL:
        raise MemoryError()
    return memory


include "spans.pxi"
include "tiles.pxi"
include "search.pxi"
