"""Buffer views compressed by meshoptimizer, which is an extra."""

from typing import Annotated, Literal

import msgspec
import numpy as np

from cubelet_core.arrays import Array
from cubelet_core.errors import AssetError

EXT, KHR = "EXT_meshopt_compression", "KHR_meshopt_compression"

_FILTER_STRIDES = {"OCTAHEDRAL": (4, 8), "QUATERNION": (8,), "COLOR": (4, 8)}


class PackedView(msgspec.Struct, rename="camel"):
    buffer: int
    byte_length: int
    byte_stride: int
    count: Annotated[int, msgspec.Meta(ge=1)]
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    byte_offset: int = 0
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"

    def __post_init__(self) -> None:
        """The compiled decoder takes these on trust."""
        strides = _FILTER_STRIDES.get(self.filter, range(4, 257, 4)) if self.mode == "ATTRIBUTES" else (2, 4)
        if self.byte_stride not in strides:
            raise ValueError(f"byteStride {self.byte_stride} does not suit {self.mode}, filter {self.filter}")
        if self.mode == "TRIANGLES" and self.count % 3:
            raise ValueError(f"count {self.count} is not a whole number of triangles")


def decode(view: PackedView, data: memoryview, source: str) -> bytes:
    """What the view held before it was compressed to `data`. Errors name `source`."""
    import meshoptimizer

    try:
        if view.mode != "ATTRIBUTES":
            triangles = view.mode == "TRIANGLES"
            decoder = meshoptimizer.decode_index_buffer if triangles else meshoptimizer.decode_index_sequence
            # Asked for 2-byte indices, the binding would pack them in pairs into 4-byte ones.
            return np.asarray(decoder(view.count, 4, data), f"<u{view.byte_stride}").tobytes()
        rows = meshoptimizer.decode_vertex_buffer(view.count, view.byte_stride, data)
    except (RuntimeError, ValueError) as error:
        raise AssetError(f"{source}: damaged meshopt data: {error}") from None
    filters = {
        "OCTAHEDRAL": meshoptimizer.decode_filter_oct,
        "QUATERNION": meshoptimizer.decode_filter_quat,
        "EXPONENTIAL": meshoptimizer.decode_filter_exp,
        "COLOR": _decode_filter_color,
    }
    if view.filter in filters:
        rows = filters[view.filter](rows, view.count, view.byte_stride)
    return np.asarray(rows).tobytes()


def _decode_filter_color(rows: Array, count: int, stride: int) -> Array:
    """YCoCg and alpha as normalised RGBA. The binding has no such filter."""
    unsigned = rows.view(f"<u{stride // 4}").reshape(count, 4)
    luma, marked_alpha = unsigned[:, ::3].T.astype(np.int32)
    orange, green = unsigned.view(f"<i{stride // 4}")[:, 1:3].T
    # The highest set bit of the last component marks how many bits a colour has. Alpha lies below it.
    bits = np.frexp(np.maximum(marked_alpha, 1))[1]
    alpha = marked_alpha - (1 << bits - 1)
    rgba = np.column_stack(
        [luma - green + orange, luma + green, luma - green - orange, 2 * alpha + alpha % 2]
    )
    fractions = (rgba / ((1 << bits) - 1)[:, None]).clip(0, 1)
    return np.asarray(np.rint(fractions * np.iinfo(unsigned.dtype).max), unsigned.dtype)
