"""What `images` does in a browser. `pillow_images.py` does the same on the desktop."""

import struct
from base64 import b64decode
from collections.abc import Callable

import numpy as np

from cubelet_core import browser
from cubelet_core.arrays import Array, Bytes
from cubelet_core.assets.page import photos, png
from cubelet_core.assets.page.pixels import composited, resized, resized_light
from cubelet_core.errors import AssetError, InvalidValueError

__all__ = ["composited", "decode", "encode", "resized", "resized_light", "size_of"]


def size_of(data: bytes, source: str) -> tuple[int, int]:
    try:
        size = png.png_size(data) if data.startswith(png.MAGIC) else photos.photo_size(data)
    except struct.error:
        size = None
    if size is None or 0 in size:
        raise _not_prepared(source)
    return size


def decode(data: bytes, source: str, check: Callable[[tuple[int, int]], object]) -> Bytes:
    from cubelet_core.assets.page.ahead import key_of

    width, height = size = size_of(data, source)
    check(size)
    if png.is_plain(data):
        return png.decode_png(data, source)
    pixels = np.empty((height, width, 4), np.uint8)
    if not browser.page().decoders.copyPicture(key_of(data), pixels.reshape(-1), width, height):
        raise _not_prepared(source)
    return pixels


def encode(pixels: Array, format: str) -> bytes:
    if format == "webp" or pixels.shape[2:] != (4,):
        raise InvalidValueError("a page writes only RGBA pixels, as png or jpg")
    if format == "png":
        return png.encode_png(pixels)
    opaque = pixels.copy()
    opaque[..., 3] = 255
    return b64decode(browser.page().decoders.encodeJpeg(opaque.reshape(-1), *pixels.shape[1::-1]))


def _not_prepared(source: str) -> AssetError:
    return AssetError(f"{source}: a damaged image, or one that export has not unpacked for the page")
