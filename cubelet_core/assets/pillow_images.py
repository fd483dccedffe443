"""What `images` does through Pillow. `page/images.py` does the same in a browser."""

import io
import struct
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from cubelet_core.arrays import Array, Bytes
from cubelet_core.errors import AssetError, InvalidValueError, LimitError

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

_JPEG = {"format": "JPEG", "quality": 92, "subsampling": 0}
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"format": "PNG", "compress_level": 3},
    "jpeg": _JPEG,
    "webp": {"format": "WEBP", "lossless": True, "exact": True},
}
# What Pillow's readers raise for a damaged file.
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, IndexError, KeyError, TypeError, struct.error)
# Pillow allows 1 MiB for an unpacked ICC profile or text chunk, and image editors write more XMP than that.
_PNG_METADATA_BYTES = 64 << 20
_PNG_BIT_DEPTH_OFFSET = 24
# The textures of older models. They go by their file's name, since TGA has no signature.
_BY_SUFFIX = {".tga": "Tga", ".bmp": "Bmp", ".gif": "Gif"}


def size_of(data: bytes, source: str) -> tuple[int, int]:
    return _open(data, source).size


def decode(data: bytes, source: str, check: Callable[[tuple[int, int]], object]) -> Bytes:
    picture = _open(data, source)
    check(picture.size)
    try:
        return _rgba(picture, data, source)
    except _DAMAGE as error:
        raise AssetError(f"{source}: damaged {picture.format} image: {error}") from None


def encode(pixels: Array, format: str) -> bytes:
    from PIL.Image import fromarray

    stream = io.BytesIO()
    try:
        fromarray(pixels[..., :3] if format == "jpeg" else pixels).save(stream, **_SAVE_OPTIONS[format])
    except (OSError, ValueError) as error:
        raise InvalidValueError(f"pixels of shape {pixels.shape} do not fit in {format}: {error}") from None
    return stream.getvalue()


def resized(pixels: Bytes, size: tuple[int, int]) -> Bytes:
    import PIL.Image

    return np.array(PIL.Image.fromarray(pixels).resize(size, PIL.Image.Resampling.BILINEAR))


def composited(over: Bytes, under: Bytes) -> Bytes:
    from PIL.Image import alpha_composite, fromarray

    return np.asarray(alpha_composite(fromarray(under), fromarray(over)))


def resized_light(light: Array, size: tuple[int, int]) -> Array:
    from PIL.Image import Resampling, fromarray

    planes = (fromarray(light[..., channel].astype(np.float32)) for channel in range(3))
    return np.dstack([np.asarray(plane.resize(size, Resampling.HAMMING)) for plane in planes])


def _rgba(picture: "ImageFile", data: bytes, source: str) -> Bytes:
    """Pillow brings a PNG's samples to 8 bits but not its colour key, so other depths need help."""
    key = picture.info.get("transparency")
    bits = data[_PNG_BIT_DEPTH_OFFSET] if picture.format == "PNG" else 8
    if picture.mode.startswith("I"):  # 16-bit grey, which Pillow's conversion clips instead of scaling
        grey = np.asarray(picture)
        pixels = np.repeat((grey >> 8).astype(np.uint8)[..., None], 4, axis=2)
        pixels[..., 3] = np.where(grey == key, 0, 255)
        return pixels
    if key is not None and picture.mode == "RGB" and bits == 16:
        # Pillow keeps the high byte of each sample. Told that they are little-endian, it keeps the low one.
        again = _open(data, source)
        again.tile = [tile._replace(args="RGB;16L") for tile in again.tile]
        high, low = np.asarray(picture), np.asarray(again)
        is_key = ((high.astype(np.uint16) << 8 | low) == key).all(axis=2)
        return np.dstack([high, ~is_key * np.uint8(255)])
    if key is not None and picture.mode == "L" and bits in (2, 4) and key < 1 << bits:
        picture.info["transparency"] = key * 255 // ((1 << bits) - 1)
    if key and picture.mode == "1":  # Pillow does this itself from 12.1
        picture.info["transparency"] = 255
    return np.asarray(picture.convert("RGBA"))


def _open(data: bytes, source: str) -> "ImageFile":
    """Read the header. Pillow's own `open` would import more readers and apply its own limit."""
    from PIL.Image import DecompressionBombError

    reader: type[ImageFile]
    if data.startswith(b"\x89PNG"):
        from PIL import PngImagePlugin

        PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, _PNG_METADATA_BYTES)
        reader = PngImagePlugin.PngImageFile
    elif data.startswith(b"\xff\xd8"):
        from PIL.JpegImagePlugin import JpegImageFile

        reader = JpegImageFile
    elif data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        from PIL.WebPImagePlugin import WebPImageFile

        reader = WebPImageFile
    elif kind := _BY_SUFFIX.get(source[-4:].lower()):
        reader = getattr(import_module(f"PIL.{kind}ImagePlugin"), f"{kind}ImageFile")
    else:
        raise AssetError(f"{source}: not a PNG, JPEG, WebP or KTX2 image")
    try:
        picture = reader(io.BytesIO(data))
    except DecompressionBombError as error:  # the WebP reader has a limit of its own
        raise LimitError(f"{source}: {error}") from None
    except _DAMAGE as error:
        raise AssetError(f"{source}: damaged {reader.format} image: {error}") from None
    return picture
