"""A cell's value is its sRGB colour, packed into 32 bits with red in the low byte. 0 is empty."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cubelet_core.arrays import Array, Bools, Bytes
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.color import bytes_from_hex

Values = NDArray[np.uint32]
# "#rgb", "#rrggbb", three or four bytes, a packed value, or None for empty.
Color = str | Sequence[int] | Array | int | np.integer | None

EMPTY = 0
_HEX = re.compile(r"#(?:[0-9a-fA-F]{3}){1,2}")


def pack_colors(colors: ArrayLike) -> Values:
    """The values of (..., 4) RGBA bytes, or of (..., 3) opaque RGB bytes."""
    channels = whole_numbers(colors, "colours", 0, 255)
    if channels.shape[-1:] not in ((3,), (4,)):
        raise InvalidValueError(f"a colour has 3 or 4 channels, not shape {channels.shape}")
    packed = np.full((*channels.shape[:-1], 4), 255, np.uint8)
    packed[..., : channels.shape[-1]] = channels
    return packed.view("<u4")[..., 0].astype(np.uint32, copy=False)


def unpack_colors(values: ArrayLike) -> Bytes:
    """The (..., 4) RGBA bytes of values."""
    return np.array(values, "<u4", order="C")[..., None].view(np.uint8)


def is_glass(values: Values) -> Bools:
    """Whether their alpha is from 1 to 254. A value that was written without alpha has 0, and is opaque."""
    return np.asarray(values - np.uint32(1 << 24) < np.uint32(254 << 24))


def cell_value(color: Color) -> int:
    """The value of one colour, however it is written."""
    if color is None:
        return EMPTY
    if isinstance(color, int | np.integer):
        if not 0 <= color < 1 << 32:
            raise InvalidValueError(f"a cell's value must fit 32 bits, and {color} does not")
        return int(color)
    if isinstance(color, str):
        if not _HEX.fullmatch(color):
            raise InvalidValueError(f'a colour is "#rgb" or "#rrggbb", not {color!r}')
        color = tuple(bytes_from_hex(color))
    packed = pack_colors(color)
    if packed.ndim:
        raise InvalidValueError(f"expected one colour, not {packed.size}")
    return int(packed)


def cell_values(values: ArrayLike) -> Values:
    return whole_numbers(values, "cell values", 0, (1 << 32) - 1).astype(np.uint32, copy=False)


def whole_numbers(values: ArrayLike, name: str, least: int, most: int) -> Array:
    """`values` as an array, or an error unless all are integers from `least` to `most`."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InvalidValueError(f"{name} must be rows of one length") from None
    if array.size and array.dtype.kind not in "iub":
        raise InvalidValueError(f"{name} must be whole numbers from {least} to {most}, not {array.dtype}")
    for extreme in (int(array.min()), int(array.max())) if array.size else ():
        if not least <= extreme <= most:
            raise InvalidValueError(f"{name} must be from {least} to {most}, not {extreme}")
    return array
