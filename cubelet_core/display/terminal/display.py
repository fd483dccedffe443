"""The terminal as a display."""

import math
import signal
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cubelet_core.arrays import Ints32
from cubelet_core.display.controls import MOUSE_BUTTONS, shortcut_name
from cubelet_core.display.interface import Button, InputEvent, PointerMoved, Scrolled, Texts
from cubelet_core.display.terminal import _kernels
from cubelet_core.display.terminal.cells import blank_cells, fit, paint
from cubelet_core.display.terminal.held_keys import HeldKeys
from cubelet_core.display.terminal.keys import Key, Mouse, Typed
from cubelet_core.display.terminal.modes import Mode, has_output
from cubelet_core.display.terminal.session import Session
from cubelet_core.display.terminal.text import write_texts
from cubelet_core.errors import DisplayError
from cubelet_core.frame import Frame

if TYPE_CHECKING:
    from cubelet_core.display.elements import Canvas, Element

_MOTION, _WHEEL = 32, 64


class Terminal:
    """Shows frames on standard output, as large as fits and undistorted. Escape asks to leave."""

    is_coarse = True
    outputs = ("color",)

    def __init__(self, mode: Mode) -> None:
        if not has_output():
            raise DisplayError("cannot draw in the terminal: standard output is closed")
        self.should_exit, self.escape_quits = False, True
        self._mode, self._held_keys = mode, HeldKeys()
        self._down: dict[str, str] = {}  # the name that each key or mouse button was pressed under
        self._pointer: tuple[int, int] | None = None
        self._area = (0, 0, 1, 1)  # the picture's left, top, columns and rows
        self._blank = blank_cells(0, 0, mode)
        self._shown: Ints32 | None = None  # what is on the screen, if that is known
        self._session = Session()
        self._visit = self._session.visits

    def poll(self) -> list[InputEvent]:
        events: list[InputEvent] = []
        now = time.perf_counter()
        for token in self._session.read():
            if isinstance(token, Mouse):
                events += self._mouse(token)
            elif isinstance(token, Typed) and not self._handled_shortcut(token):
                modifiers = ["shift"] * token.shift + ["ctrl"] * token.ctrl
                events += self._held_keys.typed(token.name, modifiers, now)
            elif isinstance(token, Key) and not (token.down and self._handled_shortcut(token)):
                events += self._button(token.name, token.down, "?" if token.shifted == "?" else token.name)
            elif token == "unfocused":
                events += self._release_all()
        if self._visit != self._session.visits:
            self._visit, self._shown = self._session.visits, None
            events += self._release_all()
        return events + self._held_keys.expired(now)

    def canvas(self, frame_size: tuple[int, int]) -> "Canvas":
        from cubelet_core.display.terminal.elements import CellCanvas

        columns, rows, cell_shape = self._session.room()
        return CellCanvas(fit(frame_size, (columns, rows), cell_shape), self._mode)

    def show(self, frame: Frame, texts: Texts, elements: Sequence["Element"] = ()) -> None:
        """It sends the cells that changed, or drops the frame if the link is still busy."""
        if not self._session.has_room():
            return
        columns, rows, cell_shape = self._session.room()
        if self._blank.shape[:2] != (rows, columns):
            self._blank, self._shown = blank_cells(columns, rows, self._mode), None
        width, height = fit(frame.size, (columns, rows), cell_shape)
        left, top = (columns - width) // 2, (rows - height) // 2
        self._area = left, top, width, height
        cells = self._blank.copy()
        paint(picture := cells[top : top + height, left : left + width], frame.color, self._mode)
        if elements:
            from cubelet_core.display.terminal.elements import draw_elements

            draw_elements(picture, frame.color, elements, self._mode)
        write_texts(cells, texts, self._mode)
        if changes := _kernels.encode(cells, np.zeros_like(cells) if self._shown is None else self._shown):
            self._session.send_frame(changes)
        self._shown = cells

    def close(self) -> None:
        self._session.close()

    def _handled_shortcut(self, key: Typed | Key) -> bool:
        """Act on a key that is the terminal's own. In kitty's protocol, none of them raises a signal."""
        name = shortcut_name(key.name, key.label) if isinstance(key, Key) else key.name
        if name == "escape" and self.escape_quits:
            self.should_exit = True
        elif key.ctrl and name == "c":
            signal.raise_signal(signal.SIGINT)
        elif key.ctrl and name == "z":
            self._session.suspend()
        elif key.ctrl and name == "l":
            self._shown = None
        else:
            return False
        return True

    def _button(self, key: str, down: bool, name: str) -> list[Button]:
        if down:
            self._down[key] = name
            return [Button(name, True)]
        return [Button(self._down.pop(key), False)] if key in self._down else []

    def _release_all(self) -> list[Button]:
        names, self._down = self._down.values(), {}
        return [Button(name, False) for name in names] + self._held_keys.expired(math.inf)

    def _mouse(self, mouse: Mouse) -> list[InputEvent]:
        events: list[InputEvent] = []
        place, button = (mouse.column, mouse.row), mouse.code & 3
        if place != self._pointer:
            left, top, width, height = self._area
            (column, row), self._pointer = self._pointer or place, place
            x, y = (mouse.column + 0.5 - left) / width, (mouse.row + 0.5 - top) / height
            events.append(PointerMoved(x, y, (mouse.column - column) / width, (mouse.row - row) / height))
        if mouse.code >= _WHEEL:
            if mouse.code < 2 * _WHEEL and button < 2:  # the rest scroll sideways, or are extra buttons
                events.append(Scrolled(1 - 2 * button))
        elif not mouse.code & _MOTION and button < len(MOUSE_BUTTONS):
            events += self._button(MOUSE_BUTTONS[button], mouse.down, MOUSE_BUTTONS[button])
        return events
