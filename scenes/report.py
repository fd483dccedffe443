"""Collects what is wrong with a scene file, so that one reading tells all of it."""

from pathlib import Path

from cubelet_core.errors import SceneError


class Report:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.errors: list[str] = []
        self._places: dict[str, list[str]] = {}

    def error(self, place: str, cause: str) -> None:
        self.errors.append(f"{self.path}: {place}: {cause}")

    def warn(self, place: str, cause: str) -> None:
        self._places.setdefault(cause, []).append(place)

    def warnings(self) -> list[str]:
        """One line for each cause, at the first place where it was met."""
        return [
            f"{self.path}: {places[0]}{f' (and {len(places) - 1} more)' if places[1:] else ''}: {cause}"
            for cause, places in self._places.items()
        ]

    def raise_errors(self) -> None:
        if self.errors:
            raise SceneError(*self.errors)
