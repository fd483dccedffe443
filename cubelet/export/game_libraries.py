"""Takes the packages that a game imports from the exporting Python, where a page can run them."""

import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from cubelet.export.game_modules import Import, Modules
from cubelet.export.runtime import PACKAGES, SITE_PACKAGES
from cubelet.export.selection import matches
from cubelet_core.errors import AssetError
from ecs.warnings import announce

_IN_EVERY_PAGE = frozenset(
    {*PACKAGES, "js", "pyodide", "pyodide_js"}
    | {"numpy", "msgspec", "esper", "tinytag", "pygltflib", "dataclasses_json", "deprecated", "marshmallow"}
    | {"mypy_extensions", "packaging", "typing_extensions", "typing_inspect", "wrapt"}
)
_NOT_IN_PYODIDE = ("tkinter", "turtle", "curses", "dbm", "readline", "winreg", "winsound", "msvcrt", "venv")
_IDLE_IN_PYODIDE = {"threading": "threads", "multiprocessing": "processes", "subprocess": "processes"}
_IDLE_IN_PYODIDE |= {"socket": "sockets"}
_COMPILED = (".so", ".pyd", ".dll", ".dylib")
_LICENSE = re.compile("licen[cs]e|copying|notice", re.IGNORECASE)
_REQUIREMENT = re.compile(r"[\w.-]+")


class _UnusableError(Exception):
    """Why a page cannot have a package."""


class Libraries:
    def __init__(self) -> None:
        self.files: dict[str, Path] = {}  # by their paths in the page
        self.licenses: dict[str, str] = {}  # by distribution
        self._taken = set(_IN_EVERY_PAGE)

    def add(self, imports: Iterable[Import]) -> None:
        """One that cannot run is an error, or a warning where the game may do without it."""
        reported = set()
        for module, place, is_certain in sorted(imports, key=lambda each: not each.is_certain):
            if (name := module.partition(".")[0]) in reported:
                continue
            reported.add(name)
            if name in _IDLE_IN_PYODIDE:
                announce(f"{place}: it imports {name}, and a page has no {_IDLE_IN_PYODIDE[name]}")
            before = dict(self.files), dict(self.licenses), set(self._taken)
            try:
                self._take(name)
            except _UnusableError as error:
                self.files, self.licenses, self._taken = before
                if is_certain:
                    raise AssetError(f"{place}: a page cannot import {name}: {error}") from None
                announce(f"{place}: importing {name} will fail in the page: {error}")

    @cached_property
    def _distributions(self) -> dict[str, list[str]]:
        """By import name."""
        return dict(metadata.packages_distributions())

    def _take(self, name: str) -> None:
        if name in _NOT_IN_PYODIDE:
            raise _UnusableError(f"Python has no {name} there")
        if name in self._taken or name in sys.stdlib_module_names or name == "__main__":
            return
        self._taken.add(name)
        if not (spec := find_spec(name)):  # which imports nothing, for a name without dots
            raise _UnusableError(f"{name} is not installed")
        folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
        found = {file: folder.parent for folder in folders for file in matches(folder, ["**"])}
        if not folders:
            found[Path(str(spec.origin))] = Path(str(spec.origin)).parent
        if any(file.suffix in _COMPILED for file in found):
            raise _UnusableError(f"{name} has compiled code")
        owners = [metadata.distribution(each) for each in self._distributions.get(name, ())]
        installed = {Path(str(file.locate())) for owner in owners for file in owner.files or ()}
        if installed.isdisjoint(found):  # a working copy, where anything may lie about
            self._take_sources({file: top for file, top in found.items() if file.suffix == ".py"})
        else:
            self._note({file: top for file, top in found.items() if file in installed})
        for owner in owners:
            self._take_distribution(owner)

    def _take_sources(self, found: dict[Path, Path]) -> None:
        self._note(found)
        for top in set(found.values()):
            modules = Modules(top)
            for name in {file.relative_to(top).parts[0].removesuffix(".py") for file in found}:
                for file in modules.files_of(name):
                    modules.add(file)
            self._note(dict.fromkeys(modules.trees, top))
            for each in modules.others:
                if each.is_certain:
                    self._take(each.module.partition(".")[0])

    def _note(self, found: dict[Path, Path]) -> None:
        self.files |= {
            f"{SITE_PACKAGES}/{file.relative_to(top).as_posix()}": file for file, top in found.items()
        }

    def _take_distribution(self, owner: metadata.Distribution) -> None:
        """Its licence, the metadata from which packages read their version, and what it requires."""
        notes = [file for file in owner.files or () if file.parts[0].endswith(".dist-info")]
        self.files |= {
            f"{SITE_PACKAGES}/{file}": Path(file.locate()) for file in notes if file.name == "METADATA"
        }
        texts = [file.read_binary().decode(errors="replace") for file in notes if _LICENSE.search(file.name)]
        named = owner.metadata.get_all("License-Expression") or owner.metadata.get_all("License") or []
        self.licenses[owner.name] = "\n\n".join([f"{owner.name} {owner.version}", *(texts or named)])
        for requirement in owner.requires or ():
            wanted, _, condition = requirement.partition(";")
            if "extra" in condition or not (found := _REQUIREMENT.match(wanted)):
                continue
            with suppress(metadata.PackageNotFoundError):  # it is for another platform
                required = metadata.distribution(found[0]).name
                for name in [name for name, each in self._distributions.items() if required in each]:
                    if name.isidentifier() and name != "__pycache__":
                        self._take(name)
