"""Where the exporting machine's files lie in the page, whose paths must tell nothing of that machine."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from cubelet.export.runtime import SITE_PACKAGES
from scenes.paths import relative_path
from scenes.samples import SAMPLE_ASSETS

ROOT = "/game"
OUTSIDE = f"{ROOT}/_outside"
SAMPLES = SAMPLE_ASSETS.parent.resolve()


class Layout:
    """`home` becomes `ROOT`. Each of the `wholes` is a folder whose files must keep their relative places.

    So one that holds `home` takes its part, and one elsewhere gets a folder below `OUTSIDE`.
    """

    def __init__(self, home: Path, wholes: Iterable[Path] = ()) -> None:
        outermost_first = sorted(wholes)
        self.home = next((folder for folder in outermost_first if home.is_relative_to(folder)), home)
        self._places = {} if home.is_relative_to(SAMPLES) else {SAMPLES: f"{SITE_PACKAGES}/scenes/samples"}
        self._places[self.home] = ROOT
        self.keep_whole(outermost_first)

    def keep_whole(self, folders: Iterable[Path]) -> None:
        for folder in sorted(folders):  # so the outermost comes first
            self.put(folder, self._outside(folder))

    def has(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._places))

    def put(self, path: Path, place: str) -> None:
        """Unless it has a place already."""
        if not self.has(path):
            self._places[path] = place

    def follow_links(self, path: Path) -> None:
        """Puts what the links on the way to `path` lead to where those links are."""
        for step in (*reversed(path.parents), path):
            if self.has(step) and step.is_symlink():
                self.put(step.resolve(), self.place(step))

    def place(self, path: Path) -> str:
        for folder, place in self._places.items():
            if path.is_relative_to(folder):
                return "/".join((place, *path.relative_to(folder).parts))
        return f"{self._outside(path.parent)}/{path.name}"

    def _outside(self, folder: Path) -> str:
        """It is the same in the next export, so that players' saves still find their files."""
        return f"{OUTSIDE}/{hashlib.sha256(os.fsencode(relative_path(folder, self.home))).hexdigest()[:8]}"


def common_folder(paths: Iterable[Path]) -> Path:
    """Of those on the first one's drive, since no folder holds two drives."""
    first, *others = paths
    return Path(
        os.path.commonpath([first, *(path for path in others if Path(path.anchor) == Path(first.anchor))])
    )
