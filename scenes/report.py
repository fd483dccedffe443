"""Collects what is wrong with a scene file, so that one reading tells all of it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cubelet_core.errors import SceneError
from cubelet_core.text import did_you_mean, printable
from systems.diagnostics import MAX_HINTS

_KINDS = {dict: "an object", list: "a list", str: "text", int: "a whole number"}


class Report:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.errors: list[str] = []
        self.forgiven: list[str] = []  # errors that only warn, though `check` fails on them
        self._places: dict[str, list[str]] = {}
        self._hints: dict[str, str] = {}

    def error(self, place: str, cause: str) -> None:
        self.errors.append(printable(f"{self.path}: {place}: {cause}"))

    @contextmanager
    def forgiving(self) -> Iterator[list[str]]:
        """Errors within only warn. The list has them afterwards."""
        errors, self.errors = self.errors, []
        try:
            yield self.errors
        finally:
            self.forgiven += [f"{error}; it is left out" for error in self.errors]
            self.errors = errors

    def warn(self, place: str, cause: str) -> None:
        self._places.setdefault(cause, []).append(place)

    def unknown(self, place: str, cause: str, word: str, known: Iterable[str]) -> None:
        """Warn, and suggest the one of `known` that is close to `word`."""
        if cause not in self._hints and len(self._hints) < MAX_HINTS:
            self._hints[cause] = did_you_mean(word, known)
        self.warn(place, cause)

    def expect(self, value: Any, kind: type, place: str) -> bool:
        """Whether `value` is of this kind. It is an error if not."""
        if type(value) is not kind:
            self.error(place, f"expected {_KINDS[kind]}, not {shown(value)}")
        return type(value) is kind

    def optional(self, value: Any, kind: type, place: str) -> Any:
        """`value` if it is of this kind, and else an empty one. Only null does so without an error."""
        return value if value is not None and self.expect(value, kind, place) else kind()

    def warnings(self) -> list[str]:
        """One line for each cause, at the first place where it was met."""
        lines = []
        for cause, (first, *others) in self._places.items():
            more = f" (and {len(others):,} more)" if others else ""
            lines.append(printable(f"{self.path}: {first}{more}: {cause}{self._hints.get(cause, '')}"))
        return lines

    def raise_errors(self) -> None:
        if self.errors:
            raise SceneError(*dict.fromkeys(self.errors))  # a prefab's faults come once for each instance


def shown(value: Any) -> str:
    """A value as JSON spells it, cut short."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else f"{text[:57]}..."
