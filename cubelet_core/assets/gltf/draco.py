"""Primitives compressed by Draco."""

from typing import NamedTuple

import msgspec
import numpy as np

from cubelet_core.arrays import Array
from cubelet_core.assets.gltf.document import Document

NAME = "KHR_draco_mesh_compression"

_BYTES_PER_ELEMENT = 32  # an estimate, for a face or a vertex


class PackedPrimitive(msgspec.Struct, rename="camel"):
    buffer_view: int
    attributes: dict[str, int]  # each name's id inside the Draco data


class Unpacked(NamedTuple):
    attributes: dict[int, Array]  # by id, with a row per vertex
    faces: Array | None  # (T, 3), or None for a point cloud


def decode(document: Document, view: int, data: bytes, place: str) -> Unpacked:
    """`data` is that of the buffer view of this index."""
    try:
        claimed = _Header(data).element_count()
    except ValueError as error:
        raise document.error(place, f"damaged Draco data: {error}") from None
    document.budget.spend(claimed * _BYTES_PER_ELEMENT, place)
    if stored := document.sidecar.draco.get(view):
        source = document.describe(place)
        arrays = {number: each.array(source) for number, each in stored.attributes.items()}
        return Unpacked(arrays, stored.faces.array(source) if stored.faces else None)
    try:
        import DracoPy
    except ImportError:
        raise document.error(place, "there is no decoder for its Draco data here") from None
    try:
        decoded = DracoPy.decode(data)
        attributes = {entry["unique_id"]: np.asarray(entry["data"]) for entry in decoded.attributes}
        faces = np.asarray(decoded.faces, np.int64) if isinstance(decoded, DracoPy.DracoMesh) else None
    except Exception as error:  # the binding passes on whatever its C++ throws
        raise document.error(place, "damaged Draco data") from error
    return Unpacked(attributes, faces)


class _Header:
    """Reads as far as the counts, for which the decoder allocates before it has seen any geometry."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0

    def element_count(self) -> int:
        """The vertices plus the faces that the data claims to hold."""
        magic, (major, minor, is_mesh, is_edgebreaker, _, flags) = self._take(5), self._take(6)
        if magic != b"DRACO" or (major, minor) < (2, 2):
            raise ValueError("it does not start as Draco 2.2 does")
        if flags & 0x80:
            self._skip_metadata()
        if not is_mesh:
            return int.from_bytes(self._take(4), "little")
        if is_edgebreaker:
            self._take(1)
        return self._varint() + self._varint()

    def _skip_metadata(self) -> None:
        for _ in range(self._varint()):
            self._varint()  # the attribute that it is about
            self._skip_tree()
        self._skip_tree()

    def _skip_tree(self) -> None:
        unread = 1
        while unread:
            for _ in range(self._varint()):
                self._skip_name()
                self._take(self._varint())
            unread += self._varint() - 1
            if unread:
                self._skip_name()

    def _skip_name(self) -> None:
        self._take(self._take(1)[0])

    def _varint(self) -> int:
        value = 0
        for shift in range(0, 35, 7):
            (byte,) = self._take(1)
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError("a count is too long")

    def _take(self, size: int) -> bytes:
        self._position += size
        if self._position > len(self._data):
            raise ValueError("it is cut off")
        return self._data[self._position - size : self._position]
