"""What an interface asks a display to draw. Lengths are in the display's own dots: pixels, or cells."""

from typing import Literal, NamedTuple, Protocol

from cubelet_core.assets.fonts import Font
from cubelet_core.assets.model import Image

Rgba8 = tuple[int, int, int, int]
"""sRGB and straight alpha, from 0 to 255."""


class TextStyle(NamedTuple):
    font: Font | None  # None for the default one
    size: int  # the em
    bold: bool


class Box(NamedTuple):
    width: int
    height: int
    color: Rgba8
    radius: int = 0
    border: int = 0
    border_color: Rgba8 = (0, 0, 0, 0)
    role: Literal["panel", "backdrop", "button", "focused"] = "panel"  # for a display without colours


class Line(NamedTuple):
    """One line of printable text."""

    text: str
    style: TextStyle
    color: Rgba8
    shadow: Rgba8 | None = None


class Bar(NamedTuple):
    width: int
    height: int
    filled: int  # from the left
    color: Rgba8
    background: Rgba8
    radius: int


class Picture(NamedTuple):
    width: int
    height: int
    image: Image
    region: tuple[int, int, int, int]  # left, top, width and height in texels, within the image
    tint: Rgba8
    smooth: bool


Shape = Box | Line | Bar | Picture
Element = tuple[int, int, Shape]
"""A shape with its left and top. Shapes are hashable, so that a display can keep what it made of each."""


class Canvas(Protocol):
    """How a display measures the area that shows the frame. Equal canvases give equal layouts."""

    @property
    def size(self) -> tuple[int, int]: ...

    @property
    def is_coarse(self) -> bool:
        """Whether a dot is a character's cell."""

    def text_width(self, line: str, style: TextStyle) -> int: ...

    def line_height(self, style: TextStyle) -> int: ...
