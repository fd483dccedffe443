"""The container of MagicaVoxel files: chunks, and the numbers and dictionaries inside them."""

import struct
from collections.abc import Iterator

from cubelet_core.errors import AssetError

MAGIC = b"VOX "

_HEADER = struct.Struct("<4sii")
_CONTENT_CHUNKS = (b"SIZE", b"XYZI", b"RGBA", b"nTRN", b"nGRP", b"nSHP", b"LAYR")


class Chunk:
    """The content of one chunk, read from front to back."""

    def __init__(self, kind: bytes, offset: int, content: memoryview) -> None:
        self.kind = kind
        self.place = f"{ascii(kind)[2:-1]} chunk at byte {offset:,}"
        self.unread = content

    def fault(self, cause: str) -> AssetError:
        return AssetError(f"{self.place}: {cause}")

    def take(self, size: int) -> memoryview:
        if size > len(self.unread):
            raise self.fault("it ends before its last field")
        taken, self.unread = self.unread[:size], self.unread[size:]
        return taken

    def integer(self) -> int:
        return int.from_bytes(self.take(4), "little", signed=True)

    def count(self, things: str, size: int) -> int:
        """The number of `things` that follow, each of at least `size` bytes."""
        count = self.integer()
        if not 0 <= count * size <= len(self.unread):
            raise self.fault(f"it claims {count:,} {things}, but has {len(self.unread):,} bytes left")
        return count

    def dictionary(self) -> dict[bytes, bytes]:
        return {self._string(): self._string() for _ in range(self.count("dictionary entries", 8))}

    def _string(self) -> bytes:
        return bytes(self.take(self.count("bytes of text", 1)))


def read_version(data: bytes) -> int:
    if data.startswith(MAGIC) and len(data) >= 8:
        return int.from_bytes(data[4:8], "little", signed=True)
    if MAGIC.startswith(data[:4]):
        raise AssetError("the file is cut off in its header" if data else "the file is empty")
    if _is_slab6(data):
        raise AssetError("this is a Slab6 file, which shares only its suffix with MagicaVoxel's format")
    raise AssetError(f"not a MagicaVoxel file: it starts with {repr(data[:4])[1:]} instead of 'VOX '")


def read_chunks(data: bytes) -> Iterator[Chunk]:
    """The children of the MAIN chunk, in order."""
    main, offset, end = _chunk_at(data, 8)
    if main.kind != b"MAIN":
        raise main.fault("the first chunk must be MAIN")
    # Where MAIN understates its length, stopping there would drop a part of the model.
    while offset < end or data.startswith(_CONTENT_CHUNKS, offset):
        chunk, _, offset = _chunk_at(data, offset)
        yield chunk


def _chunk_at(data: bytes, offset: int) -> tuple[Chunk, int, int]:
    """A chunk, and where its children start and end."""
    start = offset + _HEADER.size
    if start > len(data):
        raise AssetError(f"the file is cut off in the header of the chunk at byte {offset:,}")
    kind, length, children = _HEADER.unpack_from(data, offset)
    chunk, left = Chunk(kind, offset, memoryview(data)[start : start + max(length, 0)]), len(data) - start
    if min(length, children) < 0:
        raise chunk.fault("its length is negative")
    if length + children > left:
        raise chunk.fault(f"the file is cut off: {length + children:,} bytes should follow, but {left:,} do")
    return chunk, start + length, start + length + children


def _is_slab6(data: bytes) -> bool:
    """That format has no magic: it is three sizes, a byte for each cell, and 256 RGB colours."""
    x, y, z = struct.unpack("<3I", data[:12].ljust(12))
    return bool(len(data) == 12 + x * y * z + 768)


def encode_chunk(kind: bytes, *fields: int | bytes | dict[bytes, bytes], children: bytes = b"") -> bytes:
    content = b"".join(map(_encode_field, fields))
    return _HEADER.pack(kind, len(content), len(children)) + content + children


def _encode_field(field: int | bytes | dict[bytes, bytes]) -> bytes:
    if isinstance(field, dict):
        strings = (_encode_field(len(text)) + text for pair in field.items() for text in pair)
        return _encode_field(len(field)) + b"".join(strings)
    return field if isinstance(field, bytes) else field.to_bytes(4, "little", signed=True)
