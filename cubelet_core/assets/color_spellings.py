"""Between a colour's code and its numbers, so that a field which holds one spelling takes the other too.

Each function returns a value that is not of the other spelling as it is, for the field to check. It raises
ValueError for one that is, and is faulty.
"""

import re
from numbers import Real
from typing import Any

import numpy as np

from cubelet_core.geometry.color import bytes_from_hex, linear_from_hex


def as_linear(color: Any) -> Any:
    return linear_from_hex(_code(color, (3, 6))) if isinstance(color, str) else color


def as_srgb(color: Any) -> Any:
    if not isinstance(color, str):
        return color
    return tuple(level / 255 for level in bytes_from_hex(_code(color, (3, 4, 6, 8))))


def as_code(color: Any, lengths: tuple[int, ...] = (3,)) -> Any:
    """From sRGB numbers between 0 and 1, or a uint8 array."""
    numbers = color.tolist() if isinstance(color, np.ndarray) else color
    if not (isinstance(numbers, tuple | list) and numbers and all(isinstance(n, Real) for n in numbers)):
        return color
    full = 255 if getattr(color, "dtype", None) == np.uint8 else 1
    if len(numbers) not in lengths or not all(0 <= number <= full for number in numbers):
        raise ValueError('Expected a colour such as "#ff8800" or (1, 0.5, 0), with numbers from 0 to 1')
    return "#" + bytes(round(255 * float(number) / full) for number in numbers).hex()


def as_code_with_alpha(color: Any) -> Any:
    return as_code(color, (3, 4))


def _code(text: str, lengths: tuple[int, ...]) -> str:
    if not re.fullmatch("#?[0-9a-fA-F]+", text) or len(text.removeprefix("#")) not in lengths:
        raise ValueError('Expected a colour such as "#ff8800" or (1, 0.5, 0)')
    return text
