"""The Hud's text as elements: white letters on a dark, translucent backing."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cubelet_core.display.elements import Box, Element, Line, TextStyle
from cubelet_core.display.interface import Anchor, Texts
from cubelet_core.display.layout import lay_out
from cubelet_core.display.sprites import PixelCanvas, paint
from cubelet_core.frame import Frame, frame_of

HUD_EM = 15  # in a window's pixels, or a page's CSS pixels
_MARGIN, _PADDING = 6, 4  # pixels around a label, and inside it
_BACKING, _WHITE = (0, 0, 0, 150), (255, 255, 255, 255)


def labels(texts: Texts, size: tuple[int, int], em: int) -> list[Element]:
    """For an area of `size` pixels, in letters of `em` pixels."""
    return [element for at, text in texts.items() if text for element in _label(at, text, size, em)]


def labelled(frame: Frame, texts: Texts, elements: Sequence[Element] = ()) -> Frame:
    """A copy of the frame with an interface's elements, and then text, in its colours."""
    color = np.array(frame.color)
    paint(color, [*elements, *labels(texts, frame.size, max(frame.size[1] // 45, 10))])
    return frame_of({name: getattr(frame, name) for name in frame.outputs} | {"color": color}, frame.view)


@lru_cache(maxsize=32)
def _label(at: Anchor, text: str, size: tuple[int, int], em: int) -> list[Element]:
    canvas, style, inset = PixelCanvas(size), TextStyle(None, em, False), _MARGIN + _PADDING
    room = max(size[0] - 2 * inset, 1), max(size[1] - 2 * inset, 1)
    (left, top, width, height), pieces = lay_out(
        text, at, room, lambda piece: canvas.text_width(piece, style), canvas.line_height(style)
    )
    backing = Box(width + 2 * _PADDING, height + 2 * _PADDING, _BACKING)
    lines = [(x + inset, y + inset, Line(piece, style, _WHITE)) for x, y, piece in pieces]
    return [(left + _MARGIN, top + _MARGIN, backing), *lines]
