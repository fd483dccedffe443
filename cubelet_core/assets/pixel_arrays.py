"""Colours and images from numbers that a user gives in Python."""

from typing import Any

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Array, Bytes
from cubelet_core.assets.model import Image

_INDIRECT_MODES = ("P", "PA", "LA", "CMYK", "YCbCr", "HSV")  # Pillow's whose arrays are neither grey nor RGB


def hex_from_numbers(color: Any) -> str:
    """The code of three sRGB values from 0 to 1, or of a uint8 array's. Raises ValueError for all else."""
    values = np.asarray(color)
    if values.shape != (3,) or values.dtype.kind not in "iuf":
        raise ValueError('Expected a colour such as "#ff8800" or (1, 0.5, 0)')
    return "#" + _bytes(values, 255 if values.dtype == np.uint8 else 1).tobytes().hex()


def image_from_array(pixels: Any) -> Image:
    """A read-only copy of grey (H, W), RGB (H, W, 3) or RGBA (H, W, 4) pixels. An `Image` stays as it is.

    Integers go from 0 to 255, and floats from 0 to 1. Raises ValueError for all else.
    """
    if getattr(pixels, "mode", None) in _INDIRECT_MODES:
        pixels = pixels.convert("RGBA")
    given = pixels.pixels if isinstance(pixels, Image) else np.asarray(pixels)
    shape = np.shape(given)
    if len(shape) < 2 or shape[2:] not in ((), (1,), (3,), (4,)) or 0 in shape:
        raise ValueError(f"Expected a file, or pixels of shape (H, W), (H, W, 3) or (H, W, 4), not {shape}")
    limits.TEXTURE_SIDE.check(max(shape[:2]), "a texture")
    if isinstance(pixels, Image):
        if getattr(given, "dtype", None) != np.uint8 or shape[2:] != (4,):
            raise ValueError("Expected an Image of uint8 pixels, of shape (H, W, 4)")
        return pixels
    if given.dtype.kind not in "biuf":
        raise ValueError(f"Expected pixels that are numbers, not {given.dtype}")
    channels = np.atleast_3d(_bytes(given, 255 if given.dtype.kind in "iu" else 1))
    rgba = np.full((*shape[:2], 4), 255, np.uint8)
    for channel in range(max(channels.shape[2], 3)):  # NumPy is slow at copying runs of three bytes
        rgba[..., channel] = channels[..., channel % channels.shape[2]]
    rgba.flags.writeable = False
    return Image(rgba)


def _bytes(values: Array, white: int) -> Bytes:
    if values.dtype == np.uint8:
        return values
    if not 0 <= values.min() <= values.max() <= white:
        raise ValueError(f"Expected values from 0 to {white}, or a uint8 array")
    return np.asarray(np.rint(values * (255 / white)), np.uint8)
