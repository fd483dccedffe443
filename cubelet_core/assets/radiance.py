"""Radiance `.hdr` files: pictures of linear light, as four bytes a pixel with a shared exponent."""

import re

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Bytes, Floats32
from cubelet_core.errors import AssetError

MAGIC = b"#?"
_SIZE = re.compile(rb"\r?\n\r?\n([-+])Y +(\d{1,9}) +([-+])X +(\d{1,9})\r?\n")
_LONGEST_RUN = 127


def decode_radiance(data: bytes, source: str) -> Floats32:
    """(H, W, 3) linear RGB, row 0 on top. Errors name `source`."""
    found = _SIZE.search(data)
    if not (data.startswith(MAGIC) and found):
        raise AssetError(f"{source}: not a Radiance image with rows from top to bottom or bottom to top")
    if b"FORMAT=32-bit_rle_xyze" in data[: found.start()]:
        raise AssetError(f"{source}: its colours are XYZ; save it as RGB")
    height, width = int(found[2]), int(found[4])
    limits.TEXTURE_SIDE.check(max(width, height), source)
    # Checked before any memory is taken: two bytes stand for one channel of a run, at best.
    if not 0 < 8 * width * height <= _LONGEST_RUN * (len(data) - found.end()):
        raise AssetError(f"{source}: damaged Radiance image: too few bytes for {width}x{height} pixels")
    pixels, start = np.empty((height, width, 4), np.uint8), found.end()
    for row in range(height):
        try:
            pixels[row], start = _scanline(data, start, width)
        except (IndexError, ValueError):
            raise AssetError(f"{source}: damaged Radiance image: row {row} has the wrong length") from None
    pixels = pixels[:: 1 if found[1] == b"-" else -1, :: 1 if found[3] == b"+" else -1]
    scales = 2.0 ** np.clip(np.arange(256) - 136, -100, 100)  # well within what float32 can add up
    scales[0] = 0
    light: Floats32 = pixels[..., :3] * scales.astype(np.float32)[pixels[..., 3:]]
    return light


def _scanline(data: bytes, start: int, width: int) -> tuple[Bytes, int]:
    """A row's (W, 4) bytes, and where the next begins. A run-length encoded row has a channel at a time."""
    if data[start : start + 4] != bytes((2, 2, width >> 8, width & 255)):
        return np.frombuffer(data, np.uint8, 4 * width, start).reshape(width, 4), start + 4 * width
    line, left, start = bytearray(), 4 * width, start + 4
    while left > 0:
        count = data[start]
        if count > 128:
            count -= 128
            line += data[start + 1 : start + 2] * count
            start += 2
        elif count:
            line += data[start + 1 : start + 1 + count]
            start += 1 + count
        else:
            break
        left -= count
    return np.frombuffer(line, np.uint8).reshape(4, width).T, start
