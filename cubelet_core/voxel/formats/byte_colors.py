"""The colours of the byte values in BCF and CSM: 0 is empty, 1..127 are materials, 128..255 colours."""

from colorsys import hsv_to_rgb
from functools import cache

_FIRST_COLOR = 128
_GOLDEN_TURN = 0.381966  # successive hues this far apart stay distinct longest


def color_of_byte(byte: int) -> int:
    """Packed RGBA. Every byte has a colour of its own, so none is lost on the way back."""
    if byte == 0:
        return 0
    if byte < _FIRST_COLOR:  # the files do not say how materials look
        red, green, blue = hsv_to_rgb(byte * _GOLDEN_TURN % 1, 0.55, 0.9 - 0.15 * (byte % 3))
    else:
        red, green, blue = (byte >> 5 & 3) / 3, (byte >> 2 & 7) / 7, (byte & 3) / 3
    return int.from_bytes([round(255 * channel) for channel in (red, green, blue, 1)], "little")


def byte_of_color(color: int) -> int:
    """The byte that has exactly this packed colour, or else the top 2, 3 and 2 bits of its RGB."""
    red, green, blue, _ = color.to_bytes(4, "little")
    return _exact_bytes().get(color, _FIRST_COLOR + 32 * (red >> 6) + 4 * (green >> 5) + (blue >> 6))


@cache
def _exact_bytes() -> dict[int, int]:
    return {color_of_byte(byte): byte for byte in range(256)}
