"""Finds the files that the paths in a game's code stand for."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from cubelet import opening
from cubelet.export.game_modules import Modules
from cubelet.export.path_expressions import ANCHORED, ELSEWHERE, PathExpressions
from cubelet.export.selection import ANY, is_hidden, is_of_a_site, looks_secret, matches
from cubelet.used_files import is_asset
from cubelet_core.assets.library import nearest_asset_root, spellings_from_root
from ecs.warnings import announce
from scenes import samples
from scenes.paths import relative_path

_SUFFIX = re.compile(r"\.\w+$")
_UNKNOWN_FOLDERS = re.compile(f"^({ANY}+/+)+")
_CODE = (".py", ".pyc")
# A game reads these and does not write them, so one that is not there is a mistake.
_ONLY_READ = (*opening.MODEL_SUFFIXES, ".wav", ".ogg", ".mp3", ".flac", ".ttf", ".otf", ".hdr", ".ktx2")


class GameAssets:
    """`home` is the game's own folder. `assets` is a further place to look."""

    def __init__(self, modules: Modules, home: Path, assets: Path | None, output: Path | None) -> None:
        self.files: set[Path] = set()  # as the code reaches them, which may be through links
        self.samples: set[Path] = set()
        self._top, self._home, self._output = modules.top, home, output
        code = PathExpressions(modules.trees, modules.top)
        paths = sorted(path for path in code.paths() if not path.startswith(ELSEWHERE))
        self.named_roots = [
            folder for path in sorted(code.keywords("assets")) for folder in self._folder(path)
        ]
        """What the code gives as `assets=`."""
        self.folders = {*self.named_roots, *(folder for path in paths for folder in self._own_folder(path))}
        """Those that the code names, which a page must have even if they are empty."""
        self._roots = [*self.named_roots, *filter(None, [assets])]
        self._nearest = nearest_asset_root(modules.top)
        self._opened = code.arguments("open")
        self._left_out: dict[Path, str] = {}

        bases = {home, self._top, *self._roots, *self.folders, *filter(None, [self._nearest])}
        bases |= {file.parent for file in modules.trees}
        unmatched = [path for path in paths if not self._take(path, bases)]
        # A scene that the game loads brings a folder and an asset root of its own.
        beside = {file.parent for file in self.files if file.suffix.lower() in (".json", ".toml")}
        beside |= set(filter(None, map(nearest_asset_root, beside)))
        loaded = code.arguments("load", "change_scene", "instantiate")
        known = samples.sample_scenes()
        self.samples = {known[name].resolve() for name in known.keys() & (paths if ANY in loaded else loaded)}
        self._roots += {sample.parent for sample in self.samples}
        for path in paths if beside - bases or self.samples else ():
            if self._take(path, beside | set(self._roots)) and path in unmatched:
                unmatched.remove(path)
        self._warn(unmatched)

    @property
    def roots_in_use(self) -> set[Path]:
        """The root that an App finds by itself counts if a file lies in it, and outside the game."""
        outside = [file for file in self.files if not file.is_relative_to(self._top)]
        nearest = self._nearest
        is_used = nearest and (nearest == self._top or any(file.is_relative_to(nearest) for file in outside))
        return {*self.named_roots, *([nearest] if nearest and is_used and not self.named_roots else [])}

    def _folder(self, path: str) -> Iterator[Path]:
        if ANY not in path and not path.startswith(("/", ELSEWHERE)):
            folder = Path(os.path.normpath(self._top / path.removeprefix(ANCHORED)))
            if os.path.isdir(folder):  # noqa: PTH112 - it never raises
                yield folder

    def _own_folder(self, path: str) -> Iterator[Path]:
        for folder in self._folder(path):
            is_inside = folder.is_relative_to(self._home)
            if is_inside and not any(map(is_hidden, folder.relative_to(self._home).parts)):
                yield folder

    def _take(self, path: str, bases: set[Path]) -> bool:
        """Whether it stands for any file, taken or not."""
        is_anchored = path.startswith(ANCHORED)
        path = _UNKNOWN_FOLDERS.sub("", path.removeprefix(ANCHORED))
        if not (is_anchored or path in self._opened or re.search(r"\w/|\.\w", path)):
            return False
        if is_anchored:
            anchor = Path(path.partition(ANY)[0]).anchor
            searches = {(Path(anchor), path[len(anchor) :])}
        else:
            searches = {(base, tail) for base in bases for tail in (path, *spellings_from_root(path))}
        is_matched = False
        for base, tail in searches:
            parts = [part for part in tail.split("/") if part]
            for file in matches(base, parts):
                if not file.is_file() or file.suffix in _CODE or is_of_a_site(file, self._output):
                    continue
                is_matched = True
                if (ANY in tail or "**" in parts) and not self._is_narrow(parts, file):
                    continue
                if objection := self._objection(file, is_anchored):
                    self._left_out[file] = objection
                else:
                    self.files.add(file)
        return is_matched

    def _is_narrow(self, parts: list[str], file: Path) -> bool:
        """Whether a pattern says enough to mean this file."""
        has_suffix = bool(_SUFFIX.search(parts[-1]))
        has_stem = bool(re.search(r"\w", _SUFFIX.sub("", parts[-1])))
        has_folder = len(parts) > 1 and ANY not in parts[0] and not self._home.is_relative_to(file.parent)
        has_folder &= "**" not in parts or parts[parts.index("**") - 1] not in ("**", self._home.name)
        return (has_suffix and (has_folder or has_stem)) or ((has_suffix or has_folder) and is_asset(file))

    def _objection(self, file: Path, is_anchored: bool) -> str:
        owner = next((folder for folder in (self._home, *self._roots) if file.is_relative_to(folder)), None)
        names = Path(relative_path(file, owner or self._home)).parts
        if any(map(is_hidden, names)) or looks_secret(file) or looks_secret(file.resolve()):
            return "it is hidden, or may hold a secret"
        in_root = self._nearest and file.is_relative_to(self._nearest) and is_asset(file)
        return "" if owner or is_anchored or in_root else "it lies outside the game's folder"

    def _warn(self, unmatched: list[str]) -> None:
        for file in sorted(self._left_out.keys() - self.files):
            announce(f"{file} is left out, since {self._left_out[file]}; --include would publish it")
        for path in unmatched:
            shown = path.removeprefix(ANCHORED)
            if ANY in path or " " in Path(shown).name or Path(shown).suffix.lower() not in _ONLY_READ:
                continue
            if Path(shown).is_absolute() and os.path.isfile(shown):  # noqa: PTH113 - it never raises
                announce(f"the game names {shown}, a path that a page does not have; start it from __file__")
            elif not any(file.as_posix().lower().endswith(shown.lower()) for file in self.files):
                announce(f"the game names {shown!r}, which is not found")
