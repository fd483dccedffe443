"""TrueType and OpenType fonts, and lines of text as coverage masks."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from cubelet_core import browser
from cubelet_core.arrays import Bytes
from cubelet_core.assets.glyphs import Font, Glyph
from cubelet_core.errors import AssetError
from cubelet_core.files import read_file

if browser.IN_BROWSER:
    from cubelet_core.assets.page import glyphs as _library
else:
    from cubelet_core.assets import freetype_glyphs as _library  # type: ignore[no-redef]

__all__ = ["Font", "Typeface", "load_font", "typeface"]


def load_font(path: Path) -> Font:
    font = Font(read_file(path))
    try:
        _library.check(font)
    except OSError as error:
        raise AssetError(f"{path}: not a TrueType or OpenType font: {error}") from None
    return font


class Typeface:
    """A font at a size in pixels. Glyphs are drawn once and then copied, so changing text is cheap."""

    def __init__(self, font: Font | None, size: int, bold: bool) -> None:
        self._face = face = _library.Glyphs(font, size, bold)
        self._ascent, descent = (min(max(metric, 0), 2 * size) for metric in (face.ascent, face.descent))
        self.line_height = max(self._ascent + descent, 1)
        self._glyphs: dict[str, Glyph] = {}

    def width(self, line: str) -> int:
        return round(sum(self._glyph(char).advance for char in line))

    def mask(self, line: str) -> tuple[int, int, Bytes]:
        """The line's coverage, with its left and top from the top left of the line's box."""
        pen, placed = 0.0, []
        for char in line:
            if (glyph := self._glyph(char)).mask.size:
                placed.append((round(pen) + glyph.left, self._ascent + glyph.top, glyph.mask))
            pen += glyph.advance
        if not placed:
            return 0, 0, np.zeros((1, 1), np.uint8)
        left, top = min(x for x, _, _ in placed), min(y for _, y, _ in placed)
        right = max(x + mask.shape[1] for x, _, mask in placed)
        bottom = max(y + mask.shape[0] for _, y, mask in placed)
        whole = np.zeros((bottom - top, right - left), np.uint8)
        for x, y, mask in placed:
            part = whole[y - top : y - top + mask.shape[0], x - left : x - left + mask.shape[1]]
            np.maximum(part, mask, out=part)
        return left, top, whole

    def _glyph(self, char: str) -> Glyph:
        if char not in self._glyphs:
            self._glyphs[char] = self._face.draw(char)
        return self._glyphs[char]


@lru_cache(maxsize=32)
def typeface(font: Font | None, size: int, bold: bool) -> Typeface:
    """Without a `font`, the default one."""
    return Typeface(font, size, bold)
