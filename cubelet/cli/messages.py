"""What commands say. Results go to standard output, all else to standard error."""

import sys
from contextlib import AbstractContextManager

from cubelet_core.errors import CubeletError, PhysicsError, SceneError
from cubelet_core.text import printable
from ecs.warnings import diverted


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


def warnings_on_stderr() -> AbstractContextManager[None]:
    return diverted(lambda message: remark(f"warning: {message}"))


def warnings_held_back() -> AbstractContextManager[None]:
    """For a command that sorts and prints them itself."""
    return diverted(lambda message: None)
