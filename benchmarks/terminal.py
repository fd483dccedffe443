"""Flies the drone in a pseudo-terminal, through the command line, and counts the frames that arrive."""

import fcntl
import itertools
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import print_table
from cubelet_core.physics.backends import installed_engines

SMALL, LARGE = (80, 30), (200, 50)  # columns and rows
ROUNDS, SECONDS = 3, 2.0
KEYS, KEY_REPEAT, KEY_SECONDS = (b"q", b"w", b"e", b"s"), 0.03, 0.5
FRAME_END, QUESTION, ANSWER = b"\x1b[?2026l", b"\x1b[5n", b"\x1b[0n"
MODES = [("blocks", "true"), ("blocks", "256"), ("ascii", "none"), ("braille", "true")]


class Flight(NamedTuple):
    frames_a_second: float
    kilobytes_a_frame: float
    peak_megabytes: float
    seconds_to_first_frame: float


def fly(cells: tuple[int, int], options: str) -> Flight:
    """This end answers as a terminal does, and holds keys down so that the picture keeps changing."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", cells[1], cells[0], 0, 0))
    command = f"run drone --display terminal {options}"
    launched = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "cubelet", *command.split()], stdin=theirs, stdout=theirs
    ) as game:
        os.close(theirs)
        try:
            while not _receive(ours)[0]:
                pass
            first, frames, size = time.perf_counter(), 0, 0
            key_times = itertools.count(first, KEY_REPEAT)
            key_due = next(key_times)
            while (now := time.perf_counter()) < first + SECONDS:
                if now >= key_due:
                    os.write(ours, KEYS[int((now - first) / KEY_SECONDS) % len(KEYS)])
                    key_due = next(key_times)
                ended, data = _receive(ours)
                frames, size = frames + ended, size + data
            # Unlike getrusage's, this peak does not include the process that it was forked from.
            peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{game.pid}/status").read_text())[1])
        finally:
            game.kill()
            os.close(ours)
    return Flight(frames / (now - first), size / frames / 1000, peak * 1024 / 1e6, first - launched)


def _receive(terminal: int) -> tuple[int, int]:
    """How many frames ended in what has come, and its bytes."""
    data = os.read(terminal, 1 << 16) if select.select([terminal], [], [], KEY_REPEAT)[0] else b""
    while re.search(rb"\x1b(\[[?\d]*)?\Z", data[-len(FRAME_END) :]):  # cut inside a sequence
        data += os.read(terminal, 1 << 16)
    os.write(terminal, ANSWER * data.count(QUESTION))
    return data.count(FRAME_END), len(data)


def row(cells: tuple[int, int], options: str) -> list[object]:
    flights = [fly(cells, options) for _ in range(ROUNDS)]
    rate, *rest = (statistics.median(values) for values in zip(*flights, strict=True))
    return ["{}x{}".format(*cells), f"`{options}`" if options else "none", round(rate), *rest]


def main() -> None:
    uncapped = [f"--fps 0 --style {style} --colors {colors}" for style, colors in MODES]
    uncapped += [f"{uncapped[0]} --physics bullet"] * ("bullet" in installed_engines())
    cases = [(SMALL, ""), (LARGE, ""), *((SMALL, options) for options in uncapped)]
    with tempfile.TemporaryDirectory() as bytecode:  # an installed package has its bytecode
        os.environ.update(PYTHONPYCACHEPREFIX=bytecode, PYTHONDONTWRITEBYTECODE="")
        os.environ.update(TERM="xterm-256color", COLORTERM="")  # they give the bare command its colours
        fly(*cases[0])
        fly(*cases[-1])
        print_table(
            "`cubelet run drone --display terminal` in flight, with frames of 320x240",
            ["Cells", "Further options", "Frames a second", "kB a frame", "Peak MB", "First frame, s"],
            (row(*case) for case in cases),
        )


if __name__ == "__main__":
    main()
