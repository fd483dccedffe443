"""What commands say. Results go to standard output, all else to standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from cubelet_core.errors import CubeletError, PhysicsError, SceneError
from cubelet_core.text import printable


def result(line: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding))


def remark(line: str) -> None:
    print(printable(line), file=sys.stderr)


def causes(error: CubeletError) -> list[str]:
    """A line for each fault that the error stands for."""
    if isinstance(error, SceneError):
        return list(error.faults)
    return str(error).split("\n") if isinstance(error, PhysicsError) else [str(error)]


def report_error(error: CubeletError) -> None:
    for cause in causes(error):
        remark(f"error: {cause}")


@contextmanager
def warnings_on_stderr() -> Iterator[None]:
    log, handler = logging.getLogger("cubelet"), logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("warning: %(message)s"))
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


@contextmanager
def warnings_held_back() -> Iterator[None]:
    """For a command that sorts and prints them itself."""
    log = logging.getLogger("cubelet")
    was_disabled, log.disabled = log.disabled, True
    try:
        yield
    finally:
        log.disabled = was_disabled
