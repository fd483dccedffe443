"""Backgrounds as the renderers take them: packed RGBA pixels."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Floats, Ints32
from cubelet_core.assets.model import Image
from cubelet_core.raster.settings import Gradient

_SKY_STEPS = 1024


def pack(colors: ArrayLike) -> Ints32:
    """(..., 4) values from 0 to 1 as (N,) pixels."""
    pixels: Ints32 = np.rint(np.clip(colors, 0, 1) * 255).astype(np.uint8).view(np.int32).ravel()
    return pixels


@lru_cache(maxsize=8)
def solid_pixel(color: tuple[float, float, float, float]) -> int:
    return int(pack(color)[0])


def backdrop_pixels(image: Image, size: tuple[int, int]) -> Ints32:
    """The image stretched over a frame of this width and height."""
    from cubelet_core.assets.images import resized

    return resized(image.pixels, size).view(np.int32).ravel()


@lru_cache(maxsize=8)
def sky_pixels(sky: Gradient) -> Ints32:
    """The colours from straight down to straight up, in even steps of the elevation's sine."""
    return pack(sky_colors(sky, (np.arange(_SKY_STEPS, dtype=np.float64) + 0.5) / _SKY_STEPS * 2 - 1))


def sky_colors(sky: Gradient, heights: Floats) -> Floats:
    """(N, 4) sRGB colours, at these sines of the elevation."""
    height = heights[:, None]
    horizon, pole = np.array([*sky.horizon, 1]), np.where(height > 0, [*sky.zenith, 1], [*sky.ground, 1])
    return np.asarray(pole + (horizon - pole) * (1 - np.abs(height)) ** 4)
