"""Turns pixels into cells: (rows, columns, 3) int32 of code point, foreground and background."""

import numpy as np

from cubelet_core.arrays import Bytes, Floats32, Ints32
from cubelet_core.display.terminal import _kernels
from cubelet_core.display.terminal.modes import Mode
from cubelet_core.display.terminal.palettes import black_and_white, brightest, color_codes

RAMP = " .:-=+*#%@"
CELL_SHAPE = 0.5  # a cell's width over its height, where the terminal does not tell

_SPACE, _UPPER_HALF, _BLANK_BRAILLE = 0x20, 0x2580, 0x2800
_HALVES = " \u2580\u2584\u2588"
_BRAILLE_BITS = ((1, 8), (2, 16), (4, 32), (64, 128))
_WANTED_SPREAD, _MAX_GAIN = 0.25, 2.5  # of brightness, as a standard deviation
_LUMA = (0.2126 / 255, 0.7152 / 255, 0.0722 / 255)


def fit(size: tuple[int, int], room: tuple[int, int], cell_shape: float = CELL_SHAPE) -> tuple[int, int]:
    """The most columns and rows within `room` that show a picture of `size` pixels undistorted."""
    columns_per_row = size[0] / size[1] / cell_shape
    rows = min(room[1], room[0] / columns_per_row)
    return max(round(rows * columns_per_row), 1), max(round(rows), 1)


def blank_cells(columns: int, rows: int, mode: Mode) -> Ints32:
    black, white = black_and_white(mode.colors)
    return np.tile(np.array((_SPACE, white, black), np.int32), (rows, columns, 1))


def paint(cells: Ints32, color: Bytes, mode: Mode) -> None:
    """Fill blank `cells` with (H, W, 4) pixels, stretched to fit."""
    rows, columns = cells.shape[:2]
    color = np.ascontiguousarray(color)
    if mode.style == "blocks" and mode.colors != "none":
        halves = color_codes(_kernels.shrink(color, columns, 2 * rows), mode.colors, dither=True)
        upper, lower = halves[0::2], halves[1::2]
        cells[..., 0] = np.where(upper == lower, _SPACE, _UPPER_HALF)  # a space needs one colour, not two
        cells[..., 1], cells[..., 2] = upper, lower
    elif mode.style == "blocks":
        dots = _kernels.diffuse(_ink(_kernels.shrink(color, columns, 2 * rows), mode), 2)
        cells[..., 0] = _code_points(_HALVES)[dots[0::2] + 2 * dots[1::2]]
    elif mode.style == "ascii":
        levels = _kernels.diffuse(_ink(_kernels.shrink(color, columns, rows), mode), len(RAMP))
        cells[..., 0] = _code_points(RAMP)[levels]
    else:
        dots = _kernels.diffuse(_ink(_kernels.shrink(color, 2 * columns, 4 * rows), mode), 2)
        cells[..., 0] = _BLANK_BRAILLE
        for (row, column), bit in np.ndenumerate(np.array(_BRAILLE_BITS, np.int32)):
            cells[..., 0] += dots[row::4, column::2] * bit
    if mode.style != "blocks" and mode.colors != "none":
        cells[..., 1] = color_codes(_tint(_kernels.shrink(color, columns, rows)), mode.colors)


def _ink(rgb: Floats32, mode: Mode) -> Floats32:
    """How much of each place its character should cover, from 0 to 1.

    A character has few shades, so a flat picture gets more contrast. Its mean stays.
    """
    ink = _luma(rgb) if mode.colors == "none" else brightest(rgb) / 255
    mean, gain = ink.mean(), max(_WANTED_SPREAD / max(ink.std(), _WANTED_SPREAD / _MAX_GAIN), 1)
    return np.asarray((mean + (ink - mean) * gain).clip(0, 1), np.float32)


def _luma(rgb: Floats32) -> Floats32:
    luma: Floats32 = rgb[..., 0] * _LUMA[0] + rgb[..., 1] * _LUMA[1] + rgb[..., 2] * _LUMA[2]
    return luma


def _tint(rgb: Floats32) -> Floats32:
    """Brighter than the picture, since a character's coverage already darkens it."""
    tint: Floats32 = rgb * np.sqrt(255 / np.maximum(brightest(rgb), 1))[..., None]
    return tint


def _code_points(text: str) -> Ints32:
    return np.frombuffer(text.encode("utf-32-le"), "<i4")
