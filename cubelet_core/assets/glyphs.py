"""What text is made of, whichever library draws it."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from cubelet_core.arrays import Bytes

REGULAR, BOLD = "figo", "figbo"  # Fira GO, the default font, by its names in pymupdf-fonts
MAX_OVERHANG = 8  # ems; a larger glyph comes from a damaged file


@dataclass(frozen=True, eq=False)
class Font:
    """A font's file."""

    data: bytes


class Glyph(NamedTuple):
    advance: float
    left: int
    top: int  # below the baseline
    mask: Bytes


@cache
def packaged_font(name: str) -> bytes:
    import pymupdf_fonts

    return bytes(pymupdf_fonts.myfont(name))
