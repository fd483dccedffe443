"""The console on Windows 10 and later, which speaks xterm's sequences when asked."""

import ctypes
import msvcrt
import os
import signal
import sys
import time

assert sys.platform == "win32"  # which tells type checkers elsewhere to skip the rest

ENDING_SIGNALS = (signal.SIGTERM, signal.SIGBREAK)
STOP_SIGNAL = None

_INPUT, _OUTPUT = 0, 1
_CTRL_C_AND_SEQUENCES_IN = 0x0001 | 0x0080 | 0x0200  # 0x80 without 0x40 leaves the mouse to the program
_SEQUENCES_OUT = 0x0001 | 0x0004
_WRAP_LINES = 0x0002


def print_sequences(data: bytes) -> None:
    """The classic console shows the sequences as text, unless it is asked to obey them."""
    device = Device()
    device.set_mode(_OUTPUT, _SEQUENCES_OUT | _WRAP_LINES)
    try:
        device.write(data, 0)
    finally:
        device.restore_mode()


class Device:
    def __init__(self) -> None:
        self.has_keys = os.isatty(_INPUT)
        self._saved: list[tuple[ctypes.c_void_p, int]] = []

    def enter_raw_mode(self) -> None:
        self.set_mode(_INPUT, _CTRL_C_AND_SEQUENCES_IN)
        self.set_mode(_OUTPUT, _SEQUENCES_OUT)

    def set_mode(self, descriptor: int, wanted: int) -> None:
        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)), ctypes.c_ulong()
        if ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode)):
            self._saved.append((handle, mode.value))
            ctypes.windll.kernel32.SetConsoleMode(handle, wanted)

    def restore_mode(self) -> None:
        while self._saved:
            ctypes.windll.kernel32.SetConsoleMode(*self._saved.pop())

    def read(self, wait: float = 0.0) -> bytes:
        time.sleep(wait)
        text = ""
        while self.has_keys and msvcrt.kbhit():
            text += msvcrt.getwch()
        return text.encode(errors="ignore")

    def write(self, data: bytes, wait: float) -> bytes:
        while data:  # under `python -u`, a console takes a part at a time
            data = data[sys.stdout.buffer.write(data) :]  # which turns UTF-8 into the console's own encoding
        sys.stdout.buffer.flush()
        return b""

    def discard_output(self) -> None:
        """A console has taken everything by the time that `write` returns."""

    def measure(self) -> tuple[int, int, int, int]:
        return 0, 0, 0, 0
