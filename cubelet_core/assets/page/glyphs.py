"""Glyphs from the browser's canvas, with FreeType's metrics. browser/page/glyphs.js is the other half."""

import json
import math
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from cubelet_core import browser
from cubelet_core.assets.glyphs import BOLD, MAX_OVERHANG, REGULAR, Font, Glyph
from cubelet_core.assets.page.ahead import key_of
from cubelet_core.files import read_file

FOLDER = "/fonts"  # of the default font, in the page


def check(font: Font) -> None:
    """Raises OSError if it is not a font."""
    if not browser.page().decoders.addFont(_family(font), font.data):
        raise OSError("the browser refuses it")


class Glyphs:
    """What the fonts lack comes from the browser's own."""

    def __init__(self, font: Font | None, size: int, bold: bool) -> None:
        families = [*([_family(font)] if font else []), _default_family(BOLD if bold else REGULAR)]
        self._families = ", ".join([*(f'"{family}"' for family in families), "sans-serif"])
        self._size, self._decoders = size, browser.page().decoders
        ems = json.loads(self._decoders.fontMetrics(self._families))
        self.ascent, self.descent = (math.ceil(round(em * size, 2)) for em in ems)

    def draw(self, char: str) -> Glyph:
        measured = json.loads(self._decoders.measureGlyph(self._families, self._size, char))
        advance, left, top, width, height = measured
        if not 0 < min(width, height) <= max(width, height) <= 2 * MAX_OVERHANG * self._size:
            return Glyph(advance, 0, 0, np.zeros((0, 0), np.uint8))
        pixels = np.empty((height, width, 4), np.uint8)
        self._decoders.drawGlyph(self._families, self._size, char, pixels.reshape(-1), *measured[1:])
        return Glyph(advance, left, top, pixels[..., 3].copy())


@lru_cache(maxsize=32)
def _family(font: Font) -> str:
    return key_of(font.data)


@cache
def _default_family(name: str) -> str:
    return key_of(read_file(Path(FOLDER, f"{name}.ttf")))
