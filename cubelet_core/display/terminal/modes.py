"""How a picture is turned into text, and the best way that a terminal offers."""

import os
import sys
from typing import Literal, NamedTuple, get_args

from cubelet_core.errors import InvalidValueError

Style = Literal["blocks", "ascii", "braille"]
Colors = Literal["true", "256", "16", "none"]


class Mode(NamedTuple):
    style: Style
    colors: Colors
    unicode: bool = True  # whether text may hold more than ASCII


def choose_mode(style: Style | None = None, colors: Colors | None = None) -> Mode:
    """The best mode for standard output, but for what is given."""
    for name, value, kind in (("style", style, Style), ("colors", colors, Colors)):
        if value not in (None, *get_args(kind)):
            raise InvalidValueError(f"{name} can be {', '.join(map(repr, get_args(kind)))}, not {value!r}")
    colors = colors or _colors_offered()
    unicode = has_output() and (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
    return Mode(style or ("blocks" if unicode and colors != "none" else "ascii"), colors, unicode)


def has_output() -> bool:
    """Whether standard output is open."""
    return sys.stdout is not None and not sys.stdout.closed


def is_terminal() -> bool:
    """Whether standard output is a terminal that can move its cursor."""
    return has_output() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def _colors_offered() -> Colors:
    term = os.environ.get("TERM", "")
    if os.environ.get("NO_COLOR") or not is_terminal() or term.startswith("vt") or term.endswith("-mono"):
        return "none"
    if os.environ.get("COLORTERM", "").lower() in ("truecolor", "24bit") or sys.platform == "win32":
        return "true"
    # SSH passes on TERM and not COLORTERM.
    if any(name in term for name in ("direct", "kitty", "alacritty", "foot", "wezterm", "ghostty")):
        return "true"
    return "256" if "256" in term else "16"
