# Double-precision vectors and 3x4 row-major matrices, for what is worked out once per item.

from libc.math cimport INFINITY, sqrt


cdef inline double dot3(const double* a, const double* b) noexcept nogil:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


cdef inline void cross3(const double* a, const double* b, double* out) noexcept nogil:
    out[0] = a[1] * b[2] - a[2] * b[1]
    out[1] = a[2] * b[0] - a[0] * b[2]
    out[2] = a[0] * b[1] - a[1] * b[0]


cdef inline void normalize3(double* a) noexcept nogil:
    """To unit length, or to zero if it has no finite length."""
    cdef double length = sqrt(dot3(a, a))
    cdef int axis
    for axis in range(3):
        a[axis] = a[axis] / length if 0 < length < INFINITY else 0


cdef inline void multiply(const double* a, const double* b, double* out) noexcept nogil:
    cdef int row, column
    for row in range(0, 12, 4):
        for column in range(4):
            out[row + column] = a[row] * b[column] + a[row + 1] * b[4 + column] + a[row + 2] * b[8 + column]
        out[row + 3] += a[row + 3]


cdef inline void multiply_to_floats(const double* a, const double* b, float* out) noexcept nogil:
    cdef double exact[12]
    cdef int index
    multiply(a, b, exact)
    for index in range(12):
        out[index] = exact[index]


cdef inline double apply_double_row(const double* row, const float* point) noexcept nogil:
    return row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3]
