"""Buffer views compressed by meshoptimizer, which is an extra."""

from typing import Annotated, Literal

import msgspec
import numpy as np

from cubelet_core.errors import AssetError

NAME = "EXT_meshopt_compression"

_FILTER_STRIDES = {"OCTAHEDRAL": (4, 8), "QUATERNION": (8,)}


class PackedView(msgspec.Struct, rename="camel"):
    buffer: int
    byte_length: int
    byte_stride: int
    count: Annotated[int, msgspec.Meta(ge=1)]
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    byte_offset: int = 0
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL"] = "NONE"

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
    }
    if view.filter in filters:
        rows = filters[view.filter](rows, view.count, view.byte_stride)
    return np.asarray(rows).tobytes()
