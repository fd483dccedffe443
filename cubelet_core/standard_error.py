"""Keeps what C libraries print off the terminal."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def standard_error_silenced() -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(OSError):  # standard error is closed, so it is silent as it is
            kept = os.dup(2)
            stack.callback(os.close, kept)
            stack.callback(os.dup2, kept, 2, os.get_inheritable(2))
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), 2)
        yield
