"""Writes text into cells."""

from functools import lru_cache

import numpy as np

from cubelet_core.arrays import Ints32
from cubelet_core.display.interface import Anchor, Texts
from cubelet_core.display.layout import lay_out
from cubelet_core.display.terminal.cells import blank_cells
from cubelet_core.display.terminal.modes import Mode


def write_texts(cells: Ints32, texts: Texts, mode: Mode) -> None:
    for at, text in texts.items():
        left, top, label = _label(text, at, (cells.shape[1], cells.shape[0]), mode)
        cells[top : top + label.shape[0], left : left + label.shape[1]] = label


@lru_cache(maxsize=32)
def _label(text: str, at: Anchor, room: tuple[int, int], mode: Mode) -> tuple[int, int, Ints32]:
    if not mode.unicode:
        text = text.encode("ascii", "replace").decode()
    (left, top, width, height), pieces = lay_out(text, at, room, lambda piece: len(code_points(piece)), 1)
    label = blank_cells(width, height, mode)
    for x, y, piece in pieces:
        codes = code_points(piece)[: left + width - x]
        label[y - top, x - left : x - left + len(codes), 0] = np.array(codes, np.int32)
    return left, top, label


def code_points(text: str) -> list[int]:
    """A code point for each column: 0 after a wide character, and nothing for a mark that takes no room."""
    if text.isascii():
        return list(text.encode())
    import unicodedata

    codes = []
    for char in unicodedata.normalize("NFC", text):
        if unicodedata.category(char) not in ("Mn", "Me"):
            codes += [ord(char), 0] if unicodedata.east_asian_width(char) in "WF" else [ord(char)]
    return codes
