"""Plain PNG: 8 bits a sample, with no interlacing and no colour key.

A browser's own decoder cannot be waited for within a frame, and its canvas rounds translucent colours.
"""

import struct
import zlib
from collections.abc import Iterator

import numpy as np

from cubelet_core import browser
from cubelet_core.arrays import Array, Bytes
from cubelet_core.errors import AssetError

MAGIC = b"\x89PNG\r\n\x1a\n"

_HEADER = struct.Struct(">IIBBBBB")  # width, height, bits, colour type, compression, filter, interlacing
_HEADER_START = 16
_GREY, _RGB, _PALETTE, _GREY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_CHANNELS = {_GREY: 1, _RGB: 3, _PALETTE: 1, _GREY_ALPHA: 2, _RGBA: 4}
_FILTER_SUB, _LAST_FILTER = 1, 4


def png_size(data: bytes) -> tuple[int, int]:
    width, height = _HEADER.unpack_from(data, _HEADER_START)[:2]
    return width, height


def is_plain(data: bytes) -> bool:
    if not data.startswith(MAGIC) or len(data) < _HEADER_START + _HEADER.size:
        return False
    _, _, bits, kind, _, _, is_interlaced = _HEADER.unpack_from(data, _HEADER_START)
    has_key = kind != _PALETTE and any(name == b"tRNS" for name, _ in _chunks(data))
    return bits == 8 and kind in _CHANNELS and not is_interlaced and not has_key


def decode_png(data: bytes, source: str) -> Bytes:
    """RGBA, from `data` that `is_plain` and whose size has been checked."""
    width, height, _, kind, *_ = _HEADER.unpack_from(data, _HEADER_START)
    channels = _CHANNELS[kind]
    stride = 1 + width * channels
    packed = b"".join(content for name, content in _chunks(data) if name == b"IDAT")
    try:
        filtered = zlib.decompressobj().decompress(packed, height * stride)
        rows = np.frombuffer(filtered, np.uint8).reshape(height, stride).copy()
    except (zlib.error, ValueError):
        raise AssetError(f"{source}: damaged PNG image: its pixels cannot be unpacked") from None
    if rows[:, 0].max() > _LAST_FILTER:
        raise AssetError(f"{source}: damaged PNG image: a row has an unknown filter")
    browser.page().decoders.unfilter(rows.reshape(-1), stride, channels)
    samples = rows[:, 1:].reshape(height, width, channels)
    if kind == _PALETTE:
        return _palette(dict(_chunks(data))).take(samples[..., 0])[..., None].view(np.uint8)
    if kind == _RGBA:
        return samples.copy()
    pixels = np.full((height, width, 4), 255, np.uint8)
    for channel in range(3):  # NumPy is slow at copying runs of three bytes
        pixels[..., channel] = samples[..., channel if kind == _RGB else 0]
    if kind == _GREY_ALPHA:
        pixels[..., 3] = samples[..., 1]
    return pixels


def encode_png(pixels: Bytes) -> bytes:
    """From (H, W, 4) RGBA."""
    height, width = pixels.shape[:2]
    steps = np.diff(pixels, axis=1, prepend=np.uint8(0)).reshape(height, -1)
    rows = np.hstack([np.full((height, 1), _FILTER_SUB, np.uint8), steps])
    header = _HEADER.pack(width, height, 8, _RGBA, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes(), 3), b"IEND")
    framed = ((len(each) - 4).to_bytes(4) + each + zlib.crc32(each).to_bytes(4) for each in chunks)
    return MAGIC + b"".join(framed)


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    start, view = len(MAGIC), memoryview(data)
    while start + 8 <= len(data):
        length, name = struct.unpack_from(">I4s", data, start)
        if name == b"IEND":
            return
        yield name, view[start + 8 : start + 8 + length]
        start += 12 + length


def _palette(chunks: dict[bytes, memoryview]) -> Array:
    """256 packed pixels."""
    colors = bytes(chunks.get(b"PLTE", b"")[:768]).ljust(768, b"\0")
    alphas = bytes(chunks.get(b"tRNS", b"")[:256]).ljust(256, b"\xff")
    table = np.column_stack([np.frombuffer(colors, np.uint8).reshape(-1, 3), np.frombuffer(alphas, np.uint8)])
    return table.view(np.uint32).ravel()
