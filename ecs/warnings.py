"""What went wrong without stopping anything."""

import logging

from cubelet_core.text import printable

_log = logging.getLogger("cubelet")


class Warnings:
    """A resource. Each distinct warning is kept once, and sent to the logger called "cubelet"."""

    def __init__(self) -> None:
        self._is_fault: dict[str, bool] = {}

    def add(self, message: str, *, fault: bool = False) -> None:
        """A `fault` is a warning that `cubelet check` fails on, such as a missing model."""
        if message not in self._is_fault:
            self._is_fault[message] = fault
            _log.warning("%s", printable(message))

    @property
    def messages(self) -> list[str]:
        return list(self._is_fault)

    @property
    def faults(self) -> list[str]:
        return [message for message, fault in self._is_fault.items() if fault]
