"""Draws an interface's elements into cells."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cubelet_core.arrays import Bytes, Floats32, Ints32
from cubelet_core.display.elements import Bar, Box, Element, Line, Picture, Rgba8, TextStyle
from cubelet_core.display.sprites import picture_pixels
from cubelet_core.display.terminal import _kernels
from cubelet_core.display.terminal.cells import blank_cells, paint
from cubelet_core.display.terminal.modes import Mode
from cubelet_core.display.terminal.palettes import color_codes
from cubelet_core.display.terminal.text import code_points

_SPACE = 0x20
_MARKS = {"button": "[]", "focused": "><"}  # they show the focus without colours too
_FAINT = 64  # an alpha under which a shape leaves the characters beneath it


class CellCanvas(NamedTuple):
    size: tuple[int, int]
    mode: Mode
    is_coarse: bool = True

    def text_width(self, line: str, style: TextStyle) -> int:
        return len(_codes(line, self.mode))

    def line_height(self, style: TextStyle) -> int:
        return 1


def draw_elements(cells: Ints32, color: Bytes, elements: Iterable[Element], mode: Mode) -> None:
    """Over `cells`, which show the pixels `color`."""
    painter = _Painter(cells, color, mode)
    for x, y, shape in elements:
        if isinstance(shape, Box):
            painter.box(x, y, shape)
        elif isinstance(shape, Line):
            painter.line(x, y, shape)
        elif isinstance(shape, Bar):
            painter.bar(x, y, shape)
        else:
            painter.picture(x, y, shape)
    painter.finish()


class _Painter:
    """A cell has no alpha, so it keeps each one's mean colour for shapes to blend with."""

    def __init__(self, cells: Ints32, color: Bytes, mode: Mode) -> None:
        self._cells, self._mode = cells, mode
        self._means: Floats32 = _kernels.shrink(np.ascontiguousarray(color), cells.shape[1], cells.shape[0])
        self._is_backed = np.zeros(cells.shape[:2], bool)  # by a shape, so that text needs no dark ground
        self._wide_rows: set[int] = set()
        if mode.style != "blocks":  # characters on black, which a shape must not outshine
            self._means *= 0.25

    def box(self, x: int, y: int, box: Box) -> None:
        area = _area(x, y, box.width, box.height)
        if box.role == "backdrop" and box.color[3] < 255 - _FAINT:
            return  # there are too few cells to spare the picture's detail
        self._fill(area, box.color)
        if box.role in _MARKS:
            for column, mark in zip((x, x + box.width - 1), _MARKS[box.role], strict=True):
                self._write(column, y + (box.height - 1) // 2, [ord(mark)], (255, 255, 255, 255))

    def bar(self, x: int, y: int, bar: Bar) -> None:
        self._fill(_area(x + bar.filled, y, bar.width - bar.filled, bar.height), bar.background)
        self._fill(_area(x, y, bar.filled, bar.height), bar.color)
        if self._mode.colors == "none" and bar.color[3] >= _FAINT:
            full, empty = "█░" if self._mode.unicode else "#-"
            self._cells[_area(x, y, bar.width, bar.height)][..., 0] = ord(empty)
            self._cells[_area(x, y, bar.filled, bar.height)][..., 0] = ord(full)

    def line(self, x: int, y: int, line: Line) -> None:
        if line.color[3] >= _FAINT:
            codes = _codes(line.text, self._mode)
            area = _area(x, y, len(codes), 1)
            self._means[area][~self._is_backed[area]] *= 0.3
            self._write(x, y, codes, line.color)

    def picture(self, x: int, y: int, picture: Picture) -> None:
        area = _area(x, y, picture.width, picture.height)
        rows, columns = self._means[area].shape[:2]
        if not (rows and columns):
            return
        pixels = picture_pixels(picture._replace(width=2 * picture.width, height=4 * picture.height))
        pixels = pixels[4 * max(-y, 0) :, 2 * max(-x, 0) :][: 4 * rows, : 2 * columns]
        alpha, under = pixels[..., 3:] / 255, self._means[area].repeat(4, axis=0).repeat(2, axis=1)
        blended = pixels.copy()
        blended[..., :3] = pixels[..., :3] * alpha + under * (1 - alpha)
        paint(drawn := blank_cells(columns, rows, self._mode), blended, self._mode)
        shows = pixels[..., 3].reshape(rows, 4, columns, 2).max(axis=(1, 3)) >= _FAINT
        self._cells[area][shows] = drawn[shows]
        self._means[area][shows] = _kernels.shrink(blended, columns, rows)[shows]

    def finish(self) -> None:
        """Blank what is left of wide characters that were half covered or cut off."""
        for row in self._wide_rows:
            codes = self._cells[row, :, 0]
            is_wide = np.array([len(code_points(chr(code))) == 2 for code in codes.tolist()])
            is_whole = is_wide & np.append(codes[1:] == 0, False)
            codes[(is_wide & ~is_whole) | ((codes == 0) & ~np.append(False, is_whole[:-1]))] = _SPACE

    def _fill(self, area: tuple[slice, slice], color: Rgba8) -> None:
        means, cells = self._means[area], self._cells[area]
        if color[3] >= _FAINT and means.size:
            means += (np.array(color[:3], np.float32) - means) * (color[3] / 255)
            cells[..., 0], self._is_backed[area] = _SPACE, True
            if self._mode.colors != "none":
                cells[..., 2] = color_codes(np.ascontiguousarray(means), self._mode.colors)

    def _write(self, x: int, y: int, codes: list[int], color: Rgba8) -> None:
        area = _area(x, y, len(codes), 1)
        means, cells = np.ascontiguousarray(self._means[area]), self._cells[area]
        if cells.size:
            cells[..., 0] = codes[max(-x, 0) :][: cells.shape[1]]
            if 0 in codes:
                self._wide_rows.add(y)
            if self._mode.colors != "none":
                ink = means + (np.array(color[:3], np.float32) - means) * (color[3] / 255)
                cells[..., 1] = color_codes(ink, self._mode.colors)
                cells[..., 2] = color_codes(means, self._mode.colors)


def _area(x: int, y: int, width: int, height: int) -> tuple[slice, slice]:
    return slice(max(y, 0), max(y + height, 0)), slice(max(x, 0), max(x + width, 0))


def _codes(text: str, mode: Mode) -> list[int]:
    return code_points(text if mode.unicode else text.encode("ascii", "replace").decode())
