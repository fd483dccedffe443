"""The JPEG and WebP files that every browser decodes as the desktop does: opaque ones, in grey or RGB."""

import struct
from collections.abc import Iterator

_JPEG = b"\xff\xd8"
_FRAMES = (0xC0, 0xC1, 0xC2)  # baseline, extended and progressive
_SCAN, _EXIF, _PROFILE = 0xDA, 0xE1, 0xE2
_WEBP_ALPHA_EXIF_OR_ANIMATION = 0x1A


def photo_size(data: bytes) -> tuple[int, int] | None:
    """The width and height, or None if it is no such file."""
    try:
        if data.startswith(_JPEG):
            start = next(start for marker, start, _ in _segments(data) if marker in _FRAMES)
            bits, height, width, channels = struct.unpack_from(">BHHB", data, start + 4)
            return (width, height) if bits == 8 and channels in (1, 3) else None
        return _webp_size(data) if data.startswith(b"RIFF") and data[8:12] == b"WEBP" else None
    except (StopIteration, struct.error):
        return None


def without_metadata(data: bytes) -> bytes:
    """A browser would turn a JPEG by its EXIF tag, and the desktop does not."""
    kept, position = [], 0
    for marker, start, end in _segments(data) if data.startswith(_JPEG) else ():
        if marker in (_EXIF, _PROFILE):
            kept.append(data[position:start])
            position = end
    return b"".join([*kept, data[position:]])


def _segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """The marker, start and end of each one before the pixels."""
    start = len(_JPEG)
    while start + 4 <= len(data) and data[start] == 0xFF and data[start + 1] not in (_SCAN, 0xFF):
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        yield data[start + 1], start, end
        start = end


def _webp_size(data: bytes) -> tuple[int, int] | None:
    match data[12:16]:
        case b"VP8 ":
            width, height = struct.unpack_from("<HH", data, 26)
            return width & 0x3FFF, height & 0x3FFF
        case b"VP8L":
            (bits,) = struct.unpack_from("<I", data, 21)
            return None if bits >> 28 else ((bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1)
        case b"VP8X":
            flags, *sides = struct.unpack_from("<B3x3s3s", data, 20)
            width, height = (int.from_bytes(side, "little") + 1 for side in sides)
            return None if flags & _WEBP_ALPHA_EXIF_OR_ANIMATION else (width, height)
    return None
