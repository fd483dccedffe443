"""TrueType and OpenType fonts, and lines of text as coverage masks."""

import io
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cubelet_core.arrays import Bytes
from cubelet_core.errors import AssetError
from cubelet_core.files import read_file

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

# Their names in pymupdf-fonts. Fira GO has the letters, Cascadia Mono the blocks, box drawing and card
# suits, and Noto Sans Symbols 2 the stars, ticks and other signs. Each is unpacked when it is first needed.
_REGULAR, _BOLD, _FALLBACKS = "figo", "figbo", ("cascadia", "symbol2")
_UNASSIGNED = "\U0010ffff"  # every font draws it with its glyph for missing characters
_MAX_OVERHANG = 8  # ems; a larger glyph comes from a damaged file


@dataclass(frozen=True, eq=False)
class Font:
    """A font's file."""

    data: bytes


class _Glyph(NamedTuple):
    advance: float
    left: int
    top: int  # below the baseline
    mask: Bytes


def load_font(path: Path) -> Font:
    font = Font(read_file(path))
    try:
        _face(font, 16)
    except OSError as error:
        raise AssetError(f"{path}: not a TrueType or OpenType font: {error}") from None
    return font


class Typeface:
    """A font at a size in pixels. Glyphs are drawn once and then copied, so changing text is cheap."""

    def __init__(self, font: Font | None, size: int, bold: bool) -> None:
        default = _BOLD if bold else _REGULAR
        self._size = size
        self._fonts: list[Font | str] = [font, default, *_FALLBACKS] if font else [default, *_FALLBACKS]
        try:
            face = _face(self._fonts[0], size)
        except OSError:  # a bitmap font has only some sizes
            face = _face(default, size)
        self._ascent, descent = (min(max(metric, 0), 2 * size) for metric in face.getmetrics())
        self.line_height = max(self._ascent + descent, 1)
        self._glyphs: dict[str, _Glyph] = {}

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

    def _glyph(self, char: str) -> _Glyph:
        if char not in self._glyphs:
            found = (self._drawn(font, char) for font in self._fonts)
            self._glyphs[char] = next(filter(None, found), None) or _draw(_face(_REGULAR, self._size), char)
        return self._glyphs[char]

    def _drawn(self, font: Font | str, char: str) -> _Glyph | None:
        """None if the font lacks the character, or its outline is damaged."""
        try:
            glyph = _draw(face := _face(font, self._size), char)
            missing = _missing_glyph(face)
        except OSError:
            return None
        is_missing = glyph.advance == missing.advance and np.array_equal(glyph.mask, missing.mask)
        return None if is_missing and char != " " else glyph


@lru_cache(maxsize=32)
def typeface(font: Font | None, size: int, bold: bool) -> Typeface:
    """Without a `font`, the default one."""
    return Typeface(font, size, bold)


@lru_cache(maxsize=32)
def _face(font: Font | str, size: int) -> "FreeTypeFont":
    from PIL.ImageFont import FreeTypeFont, Layout

    data = font.data if isinstance(font, Font) else _packaged(font)
    return FreeTypeFont(io.BytesIO(data), size, layout_engine=Layout.BASIC)


@cache
def _packaged(name: str) -> bytes:
    import pymupdf_fonts

    return bytes(pymupdf_fonts.myfont(name))


@lru_cache(maxsize=32)
def _missing_glyph(face: "FreeTypeFont") -> _Glyph:
    return _draw(face, _UNASSIGNED)


def _draw(face: "FreeTypeFont", char: str) -> _Glyph:
    from PIL import Image, ImageDraw

    left, top, right, bottom = map(int, face.getbbox(char, anchor="ls"))
    if max(map(abs, (left, top, right, bottom))) > _MAX_OVERHANG * max(face.size, 2):
        raise OSError("the glyph is too large")
    picture = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(picture).text((-left, -top), char, 255, face, anchor="ls")
    return _Glyph(face.getlength(char), left, top, np.asarray(picture))
