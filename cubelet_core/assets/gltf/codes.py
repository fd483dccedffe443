"""The numbers by which glTF names things, most of them inherited from OpenGL."""

import struct
from typing import Any

import numpy as np

from cubelet_core.assets.model import MinFilter, Wrap

GLB_MAGIC, JSON_CHUNK, BINARY_CHUNK = b"glTF", b"JSON", b"BIN\0"
GLB_HEADER = struct.Struct("<4sII")  # magic, version, length of the file
CHUNK_HEADER = struct.Struct("<I4s")  # length of the content, kind

POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = range(7)

UNSIGNED_INT, FLOAT = 5125, 5126
COMPONENT_TYPES: dict[int, np.dtype[Any]] = {
    5120: np.dtype("i1"),
    5121: np.dtype("u1"),
    5122: np.dtype("<i2"),
    5123: np.dtype("<u2"),
    UNSIGNED_INT: np.dtype("<u4"),
    FLOAT: np.dtype("<f4"),
}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}

VERTEX_BUFFER, INDEX_BUFFER = 34962, 34963

NEAREST, LINEAR, LINEAR_MIPMAP_LINEAR = 9728, 9729, 9987
MIN_FILTERS: dict[int, MinFilter] = {
    NEAREST: "nearest",
    LINEAR: "linear",
    9984: "nearest_mipmap_nearest",
    9985: "linear_mipmap_nearest",
    9986: "nearest_mipmap_linear",
    LINEAR_MIPMAP_LINEAR: "linear_mipmap_linear",
}
WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
