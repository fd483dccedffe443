"""PNG, JPEG and WebP files to and from RGBA pixels, and KTX2, TGA, BMP and GIF files to them."""

from pathlib import Path

import numpy as np

from cubelet_core import browser, limits
from cubelet_core.arrays import Array, Bytes
from cubelet_core.assets import ktx2
from cubelet_core.assets.model import Image
from cubelet_core.errors import AssetError, InvalidValueError
from cubelet_core.files import read_file, write_file

if browser.IN_BROWSER:
    from cubelet_core.assets.page import images as _library
else:
    from cubelet_core.assets import pillow_images as _library  # type: ignore[no-redef]

_FORMATS = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "webp": "webp"}
# Up to this size any image is believable, since one of a single colour can take a few dozen bytes.
_MODEST_TEXELS = 4096 * 4096


def load_image(path: Path) -> Image:
    """The picture in a PNG, JPEG, WebP or KTX2 file."""
    return decode_image(read_file(path), str(path))


def image_size(data: bytes, source: str) -> tuple[int, int]:
    """The width and height that `decode_image` would give, from the header alone."""
    size_of = ktx2.ktx2_size if data.startswith(ktx2.MAGIC) else _library.size_of
    return _checked(size_of(data, source), data, source)


def decode_image(data: bytes, source: str) -> Image:
    """PNG, JPEG, WebP or KTX2 `data`, in any pixel mode, as 8-bit RGBA. Errors name `source`."""
    if data.startswith(ktx2.MAGIC):
        image_size(data, source)  # refuses what is past a limit
        pixels = ktx2.decode_ktx2(data, source)
    else:
        pixels = _library.decode(data, source, lambda size: _checked(size, data, source))
    pixels.flags.writeable = False
    return Image(pixels)


def encode_image(pixels: Bytes, format: str) -> bytes:
    """(H, W, 4) RGBA `pixels` as "png", "jpg", "jpeg" or "webp". Only JPEG is lossy, and drops alpha."""
    if format.lower() not in _FORMATS:
        raise InvalidValueError(f"the image format must be png, jpg, jpeg or webp, not {format!r}")
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 4 or not pixels.size:
        raise InvalidValueError(f"pixels must be uint8 of shape (H, W, 4), not {pixels.dtype} {pixels.shape}")
    return _library.encode(pixels, _FORMATS[format.lower()])


def save_image(path: Path, pixels: Bytes) -> None:
    """Write (H, W, 4) RGBA `pixels` atomically, in the format that the suffix of `path` names."""
    format = path.suffix[1:].lower()
    if format not in _FORMATS:
        raise AssetError(f"{path}: a picture's name must end in .png, .jpg, .jpeg or .webp")
    write_file(path, encode_image(pixels, format))


def save_png(path: Path, pixels: Array) -> None:
    """Write (H, W) grey of uint8 or uint16, or (H, W, 3) RGB, atomically."""
    write_file(path, _library.encode(pixels, "png"))


def resized(pixels: Bytes, size: tuple[int, int]) -> Bytes:
    """RGBA or grey `pixels` stretched to a width and a height."""
    return _library.resized(pixels, size)


def composited(over: Bytes, under: Bytes) -> Bytes:
    """Porter and Duff's "over" for RGBA pixels of one shape, on sRGB values as browsers and SDL do it."""
    return _library.composited(over, under)


def resized_light(light: Array, size: tuple[int, int]) -> Array:
    """(H, W, 3) linear light at another width and height. The filter has no negative lobes."""
    return light if light.shape[1::-1] == size else _library.resized_light(light, size)


def _checked(size: tuple[int, int], data: bytes, source: str) -> tuple[int, int]:
    limits.TEXTURE_SIDE.check(max(size), source)
    limits.TEXELS_PER_BYTE.check((size[0] * size[1] - _MODEST_TEXELS) / len(data), source)
    return size
