"""The sRGB transfer curve, on values from 0 to 1, and hexadecimal colours."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Floats


def linear_from_srgb(values: ArrayLike) -> Floats:
    encoded = np.asarray(values, np.float64)
    return np.where(encoded <= 0.04045, encoded / 12.92, ((np.abs(encoded) + 0.055) / 1.055) ** 2.4)


def srgb_from_linear(values: ArrayLike) -> Floats:
    linear = np.clip(np.asarray(values, np.float64), 0, 1)
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def bytes_from_hex(code: str) -> bytes:
    """The red, green and blue of "#rgb" or "#rrggbb", and the alpha of "#rgba" or "#rrggbbaa"."""
    digits = code.removeprefix("#")
    return bytes.fromhex(digits if len(digits) > 4 else "".join(2 * digit for digit in digits))


def srgb_from_hex(code: str) -> tuple[float, float, float]:
    red, green, blue = bytes_from_hex(code)
    return red / 255, green / 255, blue / 255


_LINEAR_LEVELS = linear_from_srgb(np.arange(256) / 255).tolist()


@lru_cache(maxsize=1024)
def linear_from_hex(code: str) -> tuple[float, ...]:
    red, green, blue = bytes_from_hex(code)
    return _LINEAR_LEVELS[red], _LINEAR_LEVELS[green], _LINEAR_LEVELS[blue]
