"""Glyphs from FreeType, through Pillow. `page/glyphs.py` draws them in a browser."""

import io
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from cubelet_core.assets.glyphs import BOLD, MAX_OVERHANG, REGULAR, Font, Glyph, packaged_font

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

# Their names in pymupdf-fonts. Cascadia Mono has the blocks, box drawing and card suits, and Noto Sans
# Symbols 2 the stars, ticks and other signs. Each is unpacked when it is first needed.
_FALLBACKS = ("cascadia", "symbol2")
_UNASSIGNED = "\U0010ffff"  # every font draws it with its glyph for missing characters


def check(font: Font) -> None:
    """Raises OSError if it is not a font."""
    _face(font, 16)


class Glyphs:
    def __init__(self, font: Font | None, size: int, bold: bool) -> None:
        default = BOLD if bold else REGULAR
        self._size = size
        self._fonts: list[Font | str] = [font, default, *_FALLBACKS] if font else [default, *_FALLBACKS]
        try:
            face = _face(self._fonts[0], size)
        except OSError:  # a bitmap font has only some sizes
            face = _face(default, size)
        self.ascent, self.descent = face.getmetrics()

    def draw(self, char: str) -> Glyph:
        found = (self._drawn(font, char) for font in self._fonts)
        return next(filter(None, found), None) or _draw(_face(REGULAR, self._size), char)

    def _drawn(self, font: Font | str, char: str) -> Glyph | None:
        """None if the font lacks the character, or its outline is damaged."""
        try:
            glyph = _draw(face := _face(font, self._size), char)
            missing = _missing_glyph(face)
        except OSError:
            return None
        is_missing = glyph.advance == missing.advance and np.array_equal(glyph.mask, missing.mask)
        return None if is_missing and char != " " else glyph


@lru_cache(maxsize=32)
def _face(font: Font | str, size: int) -> "FreeTypeFont":
    from PIL.ImageFont import FreeTypeFont, Layout

    data = font.data if isinstance(font, Font) else packaged_font(font)
    return FreeTypeFont(io.BytesIO(data), size, layout_engine=Layout.BASIC)


@lru_cache(maxsize=32)
def _missing_glyph(face: "FreeTypeFont") -> Glyph:
    return _draw(face, _UNASSIGNED)


def _draw(face: "FreeTypeFont", char: str) -> Glyph:
    from PIL import Image, ImageDraw

    left, top, right, bottom = map(int, face.getbbox(char, anchor="ls"))
    if max(map(abs, (left, top, right, bottom))) > MAX_OVERHANG * max(face.size, 2):
        raise OSError("the glyph is too large")
    picture = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(picture).text((-left, -top), char, 255, face, anchor="ls")
    return Glyph(face.getlength(char), left, top, np.asarray(picture))
