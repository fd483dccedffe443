"""The terminal device on Linux and macOS."""

import fcntl
import os
import select
import signal
import struct
import termios
import time
from contextlib import suppress
from typing import Any

ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
STOP_SIGNAL: signal.Signals | None = signal.SIGTSTP

_INPUT, _OUTPUT = 0, 1


class Device:
    """Standard input and output. Either may be a file or a pipe instead."""

    def __init__(self) -> None:
        self._is_screen = os.isatty(_OUTPUT)
        self._was_blocking = os.get_blocking(_OUTPUT)
        self.has_keys = os.isatty(_INPUT)
        self._saved: list[Any] | None = None

    def enter_raw_mode(self) -> None:
        """Get keys at once, without echo. Ctrl-C and Ctrl-Z still signal, also to a busy program."""
        if self.has_keys:
            self._saved, settings = termios.tcgetattr(_INPUT), termios.tcgetattr(_INPUT)
            settings[0] &= ~(termios.IXON | termios.ICRNL)
            settings[1] &= ~termios.OPOST  # frames have no line ends, and looking for them is slow
            settings[3] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN)
            settings[6][termios.VMIN], settings[6][termios.VTIME] = 1, 0
            termios.tcsetattr(_INPUT, termios.TCSANOW, settings)

    def restore_mode(self) -> None:
        if self._saved:
            with suppress(termios.error):  # it has hung up
                termios.tcflush(_INPUT, termios.TCIFLUSH)  # or the shell would get the last keys
                termios.tcsetattr(_INPUT, termios.TCSANOW, self._saved)

    def read(self, wait: float = 0.0) -> bytes:
        if self.has_keys and select.select([_INPUT], [], [], wait)[0]:
            return os.read(_INPUT, 1 << 16)
        return b""

    def write(self, data: bytes, wait: float) -> bytes:
        """Returns what a terminal has not taken after `wait` seconds. A file or a pipe gets it all."""
        deadline, rest = time.monotonic() + wait, memoryview(data)
        try:
            os.set_blocking(_OUTPUT, not self._is_screen)  # only for now: the shell shares this setting
            while rest:
                try:
                    rest = rest[os.write(_OUTPUT, rest) :]
                except BlockingIOError:
                    left = deadline - time.monotonic()
                    if left <= 0 or not select.select([], [_OUTPUT], [], left)[1]:
                        break
        finally:
            os.set_blocking(_OUTPUT, self._was_blocking)
        return bytes(rest)

    def discard_output(self) -> None:
        """Drop what the terminal has not read yet."""
        with suppress(termios.error):
            termios.tcflush(_OUTPUT, termios.TCOFLUSH)

    def measure(self) -> tuple[int, int, int, int]:
        """Columns, rows, and width and height in pixels. Each is 0 if unknown."""
        if not self._is_screen:
            return 0, 0, 0, 0
        rows, columns, width, height = struct.unpack("4H", fcntl.ioctl(_OUTPUT, termios.TIOCGWINSZ, bytes(8)))
        return columns, rows, width, height
