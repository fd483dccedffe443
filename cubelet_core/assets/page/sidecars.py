"""Sidecars: what was unpacked of a file for a page, as MessagePack in a file beside it."""

from pathlib import Path
from typing import Annotated, Literal, Self, cast

import msgspec
import numpy as np

from cubelet_core.arrays import Array
from cubelet_core.errors import AssetError
from cubelet_core.files import read_file

SUFFIX = ".unpacked"

_Count = Annotated[int, msgspec.Meta(ge=0)]
_Type = Literal["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


class StoredArray(msgspec.Struct):
    """`data` has the first byte of every row, then the second, and so on, which compresses far better."""

    type: _Type
    shape: Annotated[tuple[_Count, ...], msgspec.Meta(min_length=1, max_length=3)]
    data: bytes

    @classmethod
    def of(cls, array: Array) -> Self:
        kind = array.dtype.str[1:]
        flat = np.ascontiguousarray(array, f"<{kind}").ravel().view(np.uint8)
        return cls(cast(_Type, kind), array.shape, flat.reshape(len(array) or 1, -1).T.tobytes())

    def array(self, source: str) -> Array:
        try:
            rows = np.frombuffer(self.data, np.uint8).reshape(-1, self.shape[0] or 1).T
            return rows.ravel().view(f"<{self.type}").reshape(self.shape)
        except (ValueError, OverflowError):
            raise AssetError(f"{source}: its unpacked data does not have the shape {self.shape}") from None


class StoredDraco(msgspec.Struct):
    attributes: dict[int, StoredArray]
    faces: StoredArray | None


class Sidecar(msgspec.Struct, omit_defaults=True):
    is_font: bool = False
    # Those that the browser decodes ahead: each one's start and end in the file, or else its own bytes.
    pictures: list[tuple[_Count, _Count] | bytes] = []
    # For glTF, by the index of an image or a buffer view.
    images: dict[int, bytes] = {}  # as plain PNG
    views: dict[int, StoredArray] = {}  # from meshopt
    draco: dict[int, StoredDraco] = {}


def read_sidecar(file: Path) -> Sidecar:
    """An empty one for a file that has none."""
    path = file.with_name(file.name + SUFFIX)
    try:
        return msgspec.msgpack.decode(read_file(path), type=Sidecar) if path.exists() else Sidecar()
    except msgspec.DecodeError as error:
        raise AssetError(f"{path}: damaged: {error}") from None
