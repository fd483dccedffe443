"""Borrows the terminal, and gives it back however the program ends or stops."""

import atexit
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from types import FrameType
from typing import Any

from cubelet_core.display.terminal.cells import CELL_SHAPE
from cubelet_core.display.terminal.flow_control import FlowControl
from cubelet_core.display.terminal.keys import KeyReader, Token

if sys.platform == "win32":
    from cubelet_core.display.terminal.windows import ENDING_SIGNALS, STOP_SIGNAL, Device
else:
    from cubelet_core.display.terminal.posix import ENDING_SIGNALS, STOP_SIGNAL, Device

# The alternate screen, no cursor, no wrapping.
_ENTER, _LEAVE = b"\x1b[?1049h\x1b[?25l\x1b[?7l", b"\x1b[?2026l\x1b[m\x1b[?7h\x1b[?25h\x1b[?1049l"
# Every movement of the mouse, in decimal, and loss of focus.
_LISTEN, _STOP_LISTENING = b"\x1b[?1003h\x1b[?1006h\x1b[?1004h", b"\x1b[?1004l\x1b[?1006l\x1b[?1003l"
_ASK_KITTY, _START_KITTY, _STOP_KITTY = b"\x1b[?u", b"\x1b[>15u", b"\x1b[<u"
_BEGIN_FRAME, _END_FRAME = b"\x1b[?2026h", b"\x1b[?2026l"  # the terminal shows what is between all at once
_ASK_IDENTITY = b"\x1b[c"
_CANCEL = b"\x18"  # ends a sequence that was cut short

_WRITE_WAIT = 0.02  # seconds that a frame may hold up the program
_LEAVE_WAIT, _FIRST_ANSWER_WAIT = 2.0, 0.3
_MAX_CELLS_A_SIDE = 2048


class Session:
    def __init__(self) -> None:
        self.visits = 0
        """How often it has entered the terminal. Each time, the screen is blank."""
        self._device, self._keys, self._flow = Device(), KeyReader(), FlowControl()
        self._unsent = b""
        self._entered_at: float | None = None
        self._handlers: dict[int, Any] = {}
        if threading.current_thread() is threading.main_thread():  # no other may set handlers
            for number in filter(None, (*ENDING_SIGNALS, STOP_SIGNAL)):
                if signal.getsignal(number) == signal.SIG_DFL:
                    self._handlers[number] = signal.signal(number, self._on_signal)
        atexit.register(self.close)
        self._enter()

    def room(self) -> tuple[int, int, float]:
        """Columns, rows, and a cell's width over its height."""
        columns, rows, width, height = self._device.measure()
        if not (columns and rows):
            import shutil

            columns, rows = shutil.get_terminal_size((80, 30))
        shape = width * rows / (height * columns) if height else 0
        size = min(columns, _MAX_CELLS_A_SIDE), min(rows, _MAX_CELLS_A_SIDE)
        return *size, shape if 0.3 <= shape <= 1 else CELL_SHAPE

    def read(self, wait: float = 0.0) -> list[Token]:
        tokens = self._keys.feed(self._device.read(wait), now := time.perf_counter())
        for token in tokens:
            if token == "answer":
                self._flow.answered(now)
            elif token == "kitty" and self._entered_at is not None and not self._keys.kitty:
                self._keys.kitty = True
                self._send(_START_KITTY)
        return tokens

    def has_room(self) -> bool:
        """Whether the link has caught up enough for another frame."""
        self._send(b"")
        return not self._unsent and self._flow.has_room(time.perf_counter())

    def send_frame(self, data: bytes) -> None:
        question = self._flow.ask(time.perf_counter()) if self._flow.answers else b""
        self._send(_BEGIN_FRAME + data + _END_FRAME + question)

    def suspend(self) -> None:
        """What Ctrl-Z does."""
        if STOP_SIGNAL:
            os.kill(0, STOP_SIGNAL)

    def close(self) -> None:
        self._leave()
        atexit.unregister(self.close)
        while self._handlers:
            signal.signal(*self._handlers.popitem())

    def _send(self, data: bytes) -> None:
        if data := self._unsent + data:
            visit, self._unsent = self.visits, b""
            rest = self._device.write(data, _WRITE_WAIT)
            self._unsent += rest if visit == self.visits else b""

    def _enter(self) -> None:
        sys.stdout.flush()
        self._device.enter_raw_mode()
        self._entered_at = time.perf_counter()
        self.visits += 1
        talks = self._device.has_keys and sys.stdout.isatty()
        self._send(_ENTER + (_LISTEN + _ASK_KITTY + self._flow.ask(self._entered_at) if talks else b""))

    def _leave(self) -> None:
        if self._entered_at is None:
            return
        entered_at, self._entered_at = self._entered_at, None
        try:
            with suppress(OSError):  # it has hung up
                self._restore_screen(entered_at)
        finally:
            self._unsent, self._keys.kitty = b"", False
            self._flow.forget()
            self._device.restore_mode()

    def _restore_screen(self, entered_at: float) -> None:
        if self._unsent:
            self._device.discard_output()
        goodbye = _CANCEL + (_STOP_KITTY if self._keys.kitty else b"") + _STOP_LISTENING + _LEAVE
        # Answers that are still under way would be typed into the shell.
        answered = self._flow.answers
        self._device.write(goodbye + (_ASK_IDENTITY if answered else b""), _LEAVE_WAIT)
        last = "identity" if answered else "answer"
        end = time.perf_counter() + _LEAVE_WAIT if answered else entered_at + _FIRST_ANSWER_WAIT
        while (answered or self._flow.waiting) and time.perf_counter() < end and last not in self.read(0.02):
            pass

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        """Do what the signal would have done, with the terminal put right."""
        self._leave()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)  # it returns once a stopped program is continued
        signal.signal(number, self._on_signal)
        self._enter()
