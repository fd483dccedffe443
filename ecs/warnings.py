"""What went wrong without stopping anything."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cubelet_core.text import printable

_diversions: list[Callable[[str], object]] = []


def announce(message: str) -> None:
    """Send a warning to the logger called "cubelet", unless warnings are `diverted`."""
    if _diversions:
        _diversions[-1](printable(message))
    else:
        import logging  # half a megabyte that most runs never need

        logging.getLogger("cubelet").warning("%s", printable(message))


@contextmanager
def diverted(receiver: Callable[[str], object]) -> Iterator[None]:
    """Meanwhile, all of this process's warnings go to `receiver`."""
    _diversions.append(receiver)
    try:
        yield
    finally:
        _diversions.remove(receiver)


class Warnings:
    """A resource. Each distinct warning is kept once, and announced."""

    def __init__(self) -> None:
        self._is_fault: dict[str, bool] = {}

    def add(self, message: str, *, fault: bool = False) -> None:
        """A `fault` is a warning that `cubelet check` fails on, such as a missing model."""
        if message not in self._is_fault:
            self._is_fault[message] = fault
            announce(message)

    @property
    def messages(self) -> list[str]:
        return list(self._is_fault)

    @property
    def faults(self) -> list[str]:
        return [message for message, fault in self._is_fault.items() if fault]
