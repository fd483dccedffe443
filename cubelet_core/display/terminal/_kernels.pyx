"""The loops over pixels and cells that NumPy cannot vectorise."""

import numpy as np

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.string cimport memset

cdef enum:
    DEFAULT = -1  # the terminal's own colour
    INDEXED = 1 << 24  # marks a palette's index; any other colour is 0xRRGGBB
    MAX_BYTES = 72  # for a cell: a move, two colours, a character and the end of a line


def shrink(const unsigned char[:, :, ::1] rgba, int width, int height):
    """(height, width, 3) float32, from 0 to 255: the mean of the pixels that each covers, or the nearest."""
    cdef Py_ssize_t rows = rgba.shape[0], columns = rgba.shape[1], x, y, i, j, top, bottom, left, right
    if rgba.shape[2] != 4 or min(rows, columns, width, height) < 1:
        raise ValueError("expected RGBA pixels and a positive size")
    result = np.empty((height, width, 3), np.float32)
    cdef float[:, :, ::1] means = result
    cdef int[::1] column_sums = np.empty(4 * columns, np.int32)
    cdef Py_ssize_t[::1] edges = np.arange(width + 1, dtype=np.intp) * columns // width
    cdef int* sums = &column_sums[0]
    cdef const unsigned char* row
    cdef long long red, green, blue
    cdef float count
    for y in range(height):
        top = y * rows // height
        bottom = max((y + 1) * rows // height, top + 1)
        memset(sums, 0, 4 * columns * sizeof(int))
        for j in range(top, bottom):
            row = &rgba[j, 0, 0]
            for i in range(4 * columns):
                sums[i] += row[i]
        for x in range(width):
            left, right = edges[x], max(edges[x + 1], edges[x] + 1)
            red = green = blue = 0
            for i in range(left, right):
                red += sums[4 * i]
                green += sums[4 * i + 1]
                blue += sums[4 * i + 2]
            count = (bottom - top) * (right - left)
            means[y, x, 0], means[y, x, 1], means[y, x, 2] = red / count, green / count, blue / count
    return result


def diffuse(const float[:, ::1] values, int levels):
    """Values from 0 to 1 as uint8 from 0 to `levels` - 1, by Floyd-Steinberg error diffusion."""
    cdef Py_ssize_t height = values.shape[0], width = values.shape[1], x, y
    result = np.empty((height, width), np.uint8)
    cdef unsigned char[:, ::1] chosen = result
    cdef float[:, ::1] owed = np.zeros((height + 1, width + 2), np.float32)  # a margin takes the overflow
    cdef float wanted, error, ahead, highest = levels - 1, half = 0.5, sixteenth = 0.0625
    for y in range(height):
        ahead = 0
        for x in range(width):
            wanted = values[y, x] * highest + owed[y, x + 1] + ahead
            chosen[y, x] = <int>min(max(wanted + half, 0), highest)
            error = (wanted - chosen[y, x]) * sixteenth
            ahead = 7 * error
            owed[y + 1, x] += 3 * error
            owed[y + 1, x + 1] += 5 * error
            owed[y + 1, x + 2] += error
    return result


def nearest(const float[:, :, ::1] colors, const int[:, ::1] palette, short[::1] known):
    """The int32 row of an (N, 3) palette that is closest to each colour, judged at six bits a channel.

    `known` has 64³ entries that start at -1, and keeps the answers from call to call.
    """
    if colors.shape[2] != 3 or palette.shape[1] != 3 or known.shape[0] != 1 << 18:
        raise ValueError("expected RGB colours, an RGB palette and a table of 64³ entries")
    result = np.empty((colors.shape[0], colors.shape[1]), np.int32)
    cdef int[:, ::1] found = result
    cdef Py_ssize_t x, y, row
    cdef int red, green, blue, key, distance, least
    for y in range(colors.shape[0]):
        for x in range(colors.shape[1]):
            red, green, blue = coarse(colors[y, x, 0]), coarse(colors[y, x, 1]), coarse(colors[y, x, 2])
            key = red << 12 | green << 6 | blue
            if known[key] < 0:
                least = 1 << 30
                for row in range(palette.shape[0]):
                    distance = difference(
                        4 * red + 2 - palette[row, 0],
                        4 * green + 2 - palette[row, 1],
                        4 * blue + 2 - palette[row, 2],
                    )
                    if distance < least:
                        least, known[key] = distance, row
            found[y, x] = known[key]
    return result


cdef inline int coarse(float channel) noexcept:
    return min(max(<int>channel, 0), 255) >> 2


cdef inline int difference(int red, int green, int blue) noexcept:
    """Of brightness and of two opposed hues, which is nearer to what the eye sees than of channels."""
    cdef int light = red + 2 * green + blue, warm = red - blue, leafy = 2 * green - red - blue
    return light * light + 6 * warm * warm + 3 * leafy * leafy


def encode(const int[:, :, ::1] cells, const int[:, :, ::1] shown=None):
    """UTF-8 that turns a screen of `shown` cells into `cells`; without `shown`, lines to print.

    A cell is a code point, a foreground and a background. Code point 0 is the right half of a wide
    character. The terminal is taken to have its own colours set, and is left so.
    """
    cdef Py_ssize_t height = cells.shape[0], width = cells.shape[1], x, y, cursor
    cdef bint lines = shown is None
    if cells.shape[2] != 3 or not (lines or (shown.shape[0], shown.shape[1], shown.shape[2]) == (height, width, 3)):
        raise ValueError("expected grids of cells of one size")
    cdef unsigned char[::1] buffer = np.empty((height + 1) * (width + 1) * MAX_BYTES, np.uint8)
    cdef char* start = <char*>&buffer[0]
    cdef char* out = start
    cdef int code, fore, back, pen = DEFAULT, paper = DEFAULT
    for y in range(height):
        cursor = -1
        for x in range(width):
            code, fore, back = cells[y, x, 0], cells[y, x, 1], cells[y, x, 2]
            if code == 0:
                continue
            if not lines:
                if code == shown[y, x, 0] and back == shown[y, x, 2] and (code == 32 or fore == shown[y, x, 1]):
                    continue
                if cursor != x:
                    out = put(number(put(number(put(out, b"\x1b["), y + 1), b";"), x + 1), b"H")
                cursor = x + 1
            if code == 32:
                fore = pen
            if fore != pen or back != paper:
                out = put(out, b"\x1b[")
                if fore != pen:
                    out = put(color(out, fore, 30), b";")
                if back != paper:
                    out = put(color(out, back, 40), b";")
                out = put(out - 1, b"m")
                pen, paper = fore, back
            out = character(out, code)
        if (lines or y == height - 1) and (pen != DEFAULT or paper != DEFAULT):
            out = put(out, b"\x1b[m")
            pen = paper = DEFAULT
        if lines:
            out = put(out, b"\n")
    return PyBytes_FromStringAndSize(start, out - start)


cdef inline char* put(char* out, const char* text) noexcept:
    while text[0]:
        out[0] = text[0]
        out, text = out + 1, text + 1
    return out


cdef inline char* number(char* out, unsigned int value) noexcept:
    if value >= 1000:
        out = number(out, value // 1000)
    if value >= 100:
        out[0] = 48 + value // 100 % 10
        out += 1
    if value >= 10:
        out[0] = 48 + value // 10 % 10
        out += 1
    out[0] = 48 + value % 10
    return out + 1


cdef inline char* color(char* out, int value, int base) noexcept:
    """The parameters that select a colour. `base` is 30 for the foreground and 40 for the background."""
    cdef int index = value & 255
    if value == DEFAULT:
        return number(out, base + 9)
    if not value & INDEXED:
        out = number(put(number(out, base + 8), b";2;"), value >> 16 & 255)
        return number(put(number(put(out, b";"), value >> 8 & 255), b";"), value & 255)
    if index < 16:
        return number(out, base + index if index < 8 else base + 52 + index)
    return number(put(number(out, base + 8), b";5;"), index)


cdef inline char* character(char* out, int code) noexcept:
    if code < 0x80:
        out[0] = code
        return out + 1
    cdef int index, more = 1 if code < 0x800 else 2 if code < 0x10000 else 3
    out[0] = <char>(0xFF80 >> more | code >> 6 * more)
    for index in range(1, more + 1):
        out[index] = <char>(0x80 | code >> 6 * (more - index) & 63)
    return out + more + 1
