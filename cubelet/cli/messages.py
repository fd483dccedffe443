"""What commands say. Results go to standard output, all else to standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from cubelet_core.errors import CubeletError, SceneError
from cubelet_core.text import printable


def result(line: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding))


def remark(line: str) -> None:
    print(printable(line), file=sys.stderr)


def causes(error: CubeletError) -> tuple[str, ...]:
    return error.faults if isinstance(error, SceneError) else (str(error),)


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
