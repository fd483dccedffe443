"""PyBullet itself, imported without the banner that its C code prints."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any


def _import_quietly() -> Any:
    with ExitStack() as stack:
        with suppress(OSError):  # standard error is closed, so the banner goes nowhere as it is
            kept = os.dup(2)
            stack.callback(os.close, kept)
            stack.callback(os.dup2, kept, 2, os.get_inheritable(2))
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), 2)
        import pybullet
    return pybullet


bullet = _import_quietly()
