"""Colours as people write them."""

import re

from cubelet_core.errors import InvalidValueError


def parse_color(text: str) -> tuple[float, float, float, float]:
    """sRGB and alpha from 0 to 1, for a CSS name, "transparent", or 3, 4, 6 or 8 hexadecimal digits."""
    from PIL.ImageColor import getrgb

    spelled = text.strip().lower()
    if spelled == "transparent":
        return 0, 0, 0, 0
    try:
        # A shell takes an unquoted # for a comment, so it may be left off.
        levels = getrgb(f"#{spelled}" if re.fullmatch("[0-9a-f]+", spelled) else spelled)
    except ValueError:
        raise InvalidValueError(
            f"expected a colour such as white, #336699 or transparent, not {text!r}"
        ) from None
    red, green, blue, alpha, *_ = (min(level / 255, 1) for level in (*levels, 255))
    return red, green, blue, alpha
