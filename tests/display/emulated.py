"""Runs a program in a real pseudo-terminal, and reads it through a terminal emulator."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import pyte

ROOT = Path(__file__).parents[2]
FRAME_END = b"\x1b[?2026l"
ALTERNATE_SCREEN, MOUSE = 1049 << 5, 1003 << 5  # pyte shifts private modes
PATIENCE = 30

# Stands in for a shell: it owns the terminal and gives it to a job, or Ctrl-Z would be ignored.
SHELL = """
import fcntl, os, signal, sys, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGTTOU, signal.SIG_IGN)
if not (job := os.fork()):
    os.setpgid(0, 0)
    os.tcsetpgrp(0, os.getpid())
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
while os.WIFSTOPPED(status := os.waitpid(job, os.WUNTRACED)[1]):
    print("[stopped]", flush=True)
print(f"[status {os.waitstatus_to_exitcode(status)}]", flush=True)
signal.pause()
"""


class Emulated:
    def __init__(self, *arguments, size=(64, 24), cwd=ROOT, answers=True, **variables):
        self.screen = pyte.Screen(*size)
        self.answers = [] if answers else None  # those not sent yet
        self.hold_answers = False
        self.received = b""
        self._stream = pyte.ByteStream(self.screen)
        self._ours, self._theirs = pty.openpty()
        self.screen.write_process_input = lambda text: answers and self.answers.append(text)
        self.resize(*size)
        self.settings_before = self.settings()
        environment = {
            name: value
            for name, value in os.environ.items()
            if name not in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "NO_COLOR", "COLUMNS", "LINES")
        }
        environment |= {"TERM": "xterm-256color", "COLORTERM": "", "PYTHONUTF8": "1", "PYTHONPATH": str(ROOT)}
        self._shell = subprocess.Popen(
            [sys.executable, "-S", "-c", SHELL, *map(str, arguments)],
            **dict.fromkeys(("stdin", "stdout", "stderr"), self._theirs),
            cwd=cwd,
            env=environment | variables,
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if b"[status" not in self.received and os.tcgetpgrp(self._ours) > 0:
            self.signal(signal.SIGKILL)
        self._shell.kill()
        self._shell.wait()
        os.close(self._ours)
        os.close(self._theirs)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    @property
    def frames(self):
        return self.received.count(FRAME_END)

    @property
    def is_restored(self):
        modes = self.screen.mode
        drawn_as_before = pyte.modes.DECAWM in modes and not self.screen.cursor.hidden
        return (
            drawn_as_before
            and not {ALTERNATE_SCREEN, MOUSE} & modes
            and self.settings() == self.settings_before
        )

    def settings(self):
        return termios.tcgetattr(self._theirs), os.get_blocking(self._theirs)

    def type(self, keys):
        os.write(self._ours, keys.encode())

    def signal(self, number):
        os.killpg(os.tcgetpgrp(self._ours), number)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self._ours, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def left_for_the_shell(self):
        return struct.unpack("i", fcntl.ioctl(self._theirs, termios.FIONREAD, bytes(4)))[0]

    def read(self, seconds=0.03):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self._ours], [], [], left)[0]:
                data = os.read(self._ours, 1 << 16)
                self.received += data
                self._stream.feed(data)
            while self.answers and not self.hold_answers:
                self.type(self.answers.pop(0))

    def wait_for(self, wanted, typing=""):
        """Until text is on the screen or a function is satisfied. `typing` is held down meanwhile."""
        end = time.monotonic() + PATIENCE
        while not (wanted() if callable(wanted) else wanted in self.text):
            assert time.monotonic() < end, f"{wanted!r} never came:\n{self.text}"
            self.type(typing)
            self.read()
