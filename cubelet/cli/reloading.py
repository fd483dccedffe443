"""Loads a scene again whenever one of its files changes."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from cubelet.app import App
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.errors import CubeletError
from cubelet_core.files import Stamp, noting_reads, stamp_of
from ecs.warnings import Warnings

_PERIOD = 0.15  # seconds between looks. A change must last one, since an editor saves in several steps
_MAX_LINES = 8


class Reloader:
    """A context manager, which owns its `app`: the last that loaded well."""

    def __init__(self, load: Callable[[], App]) -> None:
        self._load = load
        self._read: dict[Path, Stamp] = {}  # each file, as it was when it was read
        self._changes: dict[Path, Stamp] = {}
        self._looked_at = 0.0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(noting_reads(self._read))  # for as long as it plays: some assets load late
            self.app = self._load()
            stack.callback(lambda: self.app.close())
            self._closing = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._closing.close()

    def poll(self) -> App | None:
        """The new App, if there is one. A faulty edit shows its error on the old one instead."""
        if time.monotonic() - self._looked_at < _PERIOD:
            return None
        self._looked_at, before = time.monotonic(), self._changes
        self._changes = self._changed()
        if not self._changes or self._changes != before:
            return None
        known, self._changes = self._read | self._changes, {}
        self._read.clear()
        try:
            fresh = self._tried()
        except CubeletError as error:
            # Folders too, for a file that is missing may yet come.
            self._read |= known | self._read | {path.parent: stamp_of(path.parent) for path in self._read}
            self._report(self.app, "Not reloaded:", str(error).split("\n"))
            return None
        self.app.close()
        self.app = fresh
        self._report(fresh, "Reloaded, but:", fresh.world.ensure_resource(Warnings).faults)
        return fresh

    def _changed(self) -> dict[Path, Stamp]:
        library = self.app.world.resource(AssetLibrary)
        arrived = [path for path in map(library.find, library.missing) if path and path not in self._read]
        stamps = {path: stamp_of(path) for path in (*self._read, *arrived)}
        return {path: stamp for path, stamp in stamps.items() if stamp != self._read.get(path)}

    def _tried(self) -> App:
        """Some faults show only once bodies are built and a picture is taken."""
        with ExitStack() as stack:
            app = stack.enter_context(self._load())
            app.physics.sync()
            app.render()
            stack.pop_all()
        return app

    @staticmethod
    def _report(app: App, heading: str, lines: list[str]) -> None:
        if lines:
            more = [f"and {len(lines) - _MAX_LINES} more"] if len(lines) > _MAX_LINES else []
            app.hud.write("reloading", "\n".join([heading, *lines[:_MAX_LINES], *more]), "top")
