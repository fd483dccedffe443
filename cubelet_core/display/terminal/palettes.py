"""Colours as a terminal names them."""

import itertools
from functools import cache, lru_cache

import numpy as np

from cubelet_core.arrays import Array, Floats32, Ints32
from cubelet_core.display.terminal import _kernels
from cubelet_core.display.terminal.modes import Colors

DEFAULT = -1  # the terminal's own colour
INDEXED = 1 << 24  # marks a palette's index; any other colour is 0xRRGGBB

# The first 16 vary with the user's theme, so the 256-colour mode leaves them out. These are xterm's.
_BASIC = (
    *(0x000000, 0xCD0000, 0x00CD00, 0xCDCD00, 0x0000EE, 0xCD00CD, 0x00CDCD, 0xE5E5E5),
    *(0x7F7F7F, 0xFF0000, 0x00FF00, 0xFFFF00, 0x5C5CFF, 0xFF00FF, 0x00FFFF, 0xFFFFFF),
)
_CUBE_STEPS = (0, 95, 135, 175, 215, 255)
_BAYER = ((0, 8, 2, 10), (12, 4, 14, 6), (3, 11, 1, 9), (15, 7, 13, 5))
_DITHER_SPAN = {"256": 20, "16": 140}  # of 255
_SATURATION = 1.85


def color_codes(rgb: Floats32, colors: Colors, *, dither: bool = False) -> Ints32:
    """The code of each of (H, W, 3) colours from 0 to 255.

    The dither is ordered: unlike a diffused one, it leaves alone the cells whose own colour stays.
    It is added to `rgb` in place.
    """
    if colors == "true":
        channels = (rgb + 0.5).astype(np.int32)
        return channels[..., 0] << 16 | channels[..., 1] << 8 | channels[..., 2]
    if colors == "16":  # its hues are pure, so muted ones would all turn grey
        top = brightest(rgb)[..., None]
        rgb = np.maximum(top - (top - rgb) * _SATURATION, 0)
    if dither:
        rgb += _dither(*rgb.shape[:2], colors)
    first, palette, known = _palette(colors)
    codes = _kernels.nearest(rgb, palette, known)
    codes += INDEXED + first
    return codes


def brightest(rgb: Floats32) -> Floats32:
    """Each colour's largest channel. NumPy's `max` is slow along so short an axis."""
    largest: Floats32 = np.maximum(np.maximum(rgb[..., 0], rgb[..., 1]), rgb[..., 2])
    return largest


def black_and_white(colors: Colors) -> tuple[int, int]:
    """The codes for text and margins. Without colours, both are the terminal's own."""
    return {
        "true": (0, 0xFFFFFF),
        "256": (INDEXED + 16, INDEXED + 231),
        "16": (INDEXED, INDEXED + 15),
        "none": (DEFAULT, DEFAULT),
    }[colors]


@cache
def _palette(colors: Colors) -> tuple[int, Ints32, Array]:
    """Its first index, its colours, and the kernel's memory of what is nearest."""
    known = np.full(64**3, -1, np.int16)
    if colors == "16":
        return 0, np.array([tuple(color.to_bytes(3)) for color in _BASIC], np.int32), known
    greys = [(level,) * 3 for level in range(8, 248, 10)]
    return 16, np.array([*itertools.product(_CUBE_STEPS, repeat=3), *greys], np.int32), known


@lru_cache(1)
def _dither(height: int, width: int, colors: Colors) -> Floats32:
    pattern = (np.array(_BAYER, np.float32) - 7.5) / 16 * _DITHER_SPAN[colors]
    return np.tile(pattern, (height // 4 + 1, width // 4 + 1))[:height, :width, None]
