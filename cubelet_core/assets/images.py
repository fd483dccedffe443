"""PNG, JPEG and WebP files to and from RGBA pixels, and KTX2, TGA, BMP and GIF files to them."""

import io
import struct
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Array, Bytes
from cubelet_core.assets import ktx2
from cubelet_core.assets.model import Image
from cubelet_core.errors import AssetError, InvalidValueError, LimitError
from cubelet_core.files import read_file, write_file

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

_JPEG = {"format": "JPEG", "quality": 92, "subsampling": 0}
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"format": "PNG", "compress_level": 3},
    "jpg": _JPEG,
    "jpeg": _JPEG,
    "webp": {"format": "WEBP", "lossless": True, "exact": True},
}
# What Pillow's readers raise for a damaged file.
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, IndexError, KeyError, TypeError, struct.error)
# Up to this size any image is believable, since one of a single colour can take a few dozen bytes.
_MODEST_TEXELS = 4096 * 4096
# Pillow allows 1 MiB for an unpacked ICC profile or text chunk, and image editors write more XMP than that.
_PNG_METADATA_BYTES = 64 << 20
_PNG_BIT_DEPTH_OFFSET = 24
# The textures of older models. They go by their file's name, since TGA has no signature.
_BY_SUFFIX = {".tga": "Tga", ".bmp": "Bmp", ".gif": "Gif"}


def load_image(path: Path) -> Image:
    """The picture in a PNG, JPEG, WebP or KTX2 file."""
    return decode_image(read_file(path), str(path))


def image_size(data: bytes, source: str) -> tuple[int, int]:
    """The width and height that `decode_image` would give, from the header alone."""
    if data.startswith(ktx2.MAGIC):
        return _checked(ktx2.ktx2_size(data, source), data, source)
    return _open(data, source).size


def decode_image(data: bytes, source: str) -> Image:
    """PNG, JPEG, WebP or KTX2 `data`, in any pixel mode, as 8-bit RGBA. Errors name `source`."""
    if data.startswith(ktx2.MAGIC):
        image_size(data, source)  # refuses what is past a limit
        pixels = ktx2.decode_ktx2(data, source)
    else:
        picture = _open(data, source)
        try:
            pixels = _rgba(picture, data, source)
        except _DAMAGE as error:
            raise AssetError(f"{source}: damaged {picture.format} image: {error}") from None
    pixels.flags.writeable = False
    return Image(pixels)


def encode_image(pixels: Bytes, format: str) -> bytes:
    """(H, W, 4) RGBA `pixels` as "png", "jpg", "jpeg" or "webp". Only JPEG is lossy, and drops alpha."""
    from PIL.Image import fromarray

    options = _SAVE_OPTIONS.get(format.lower())
    if options is None:
        raise InvalidValueError(f"the image format must be png, jpg, jpeg or webp, not {format!r}")
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 4 or not pixels.size:
        raise InvalidValueError(f"pixels must be uint8 of shape (H, W, 4), not {pixels.dtype} {pixels.shape}")
    stream = io.BytesIO()
    try:
        fromarray(pixels[..., :3] if options is _JPEG else pixels).save(stream, **options)
    except (OSError, ValueError) as error:
        raise InvalidValueError(f"pixels of shape {pixels.shape} do not fit in {format}: {error}") from None
    return stream.getvalue()


def save_image(path: Path, pixels: Bytes) -> None:
    """Write (H, W, 4) RGBA `pixels` atomically, in the format that the suffix of `path` names."""
    format = path.suffix[1:].lower()
    if format not in _SAVE_OPTIONS:
        raise AssetError(f"{path}: a picture's name must end in .png, .jpg, .jpeg or .webp")
    write_file(path, encode_image(pixels, format))


def save_png(path: Path, pixels: Array) -> None:
    """Write (H, W) grey of uint8 or uint16, or (H, W, 3) RGB, atomically."""
    from PIL.Image import fromarray

    stream = io.BytesIO()
    fromarray(pixels).save(stream, **_SAVE_OPTIONS["png"])
    write_file(path, stream.getvalue())


def resized(pixels: Bytes, size: tuple[int, int]) -> Bytes:
    """RGBA or grey `pixels` stretched to a width and a height."""
    import PIL.Image

    return np.array(PIL.Image.fromarray(pixels).resize(size, PIL.Image.Resampling.BILINEAR))


def composited(over: Bytes, under: Bytes) -> Bytes:
    """Porter and Duff's "over" for RGBA pixels of one shape, on sRGB values as browsers and SDL do it."""
    from PIL.Image import alpha_composite, fromarray

    return np.asarray(alpha_composite(fromarray(under), fromarray(over)))


def resized_light(light: Array, size: tuple[int, int]) -> Array:
    """(H, W, 3) linear light at another width and height. The filter has no negative lobes."""
    from PIL.Image import Resampling, fromarray

    if light.shape[1::-1] == size:
        return light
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
    return np.asarray(picture.convert("RGBA"))


def _open(data: bytes, source: str) -> "ImageFile":
    """Read and check the header. Pillow's own `open` would import more readers and apply its own limit."""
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
    _checked(picture.size, data, source)
    return picture


def _checked(size: tuple[int, int], data: bytes, source: str) -> tuple[int, int]:
    limits.TEXTURE_SIDE.check(max(size), source)
    limits.TEXELS_PER_BYTE.check((size[0] * size[1] - _MODEST_TEXELS) / len(data), source)
    return size
