"""The files that a server hands out: those that a message has named, and no others.

A file's public name is a hash of its content and then its own name, so it tells nothing of the server's disk.
A model keeps its place among its side files.
"""

import hashlib
import os
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from weakref import WeakKeyDictionary

from cubelet.network.file_names import is_safe_name
from cubelet.used_files import MEDIA_SUFFIXES, UsedFiles
from cubelet_core.assets.images import encode_image
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.model import Image
from cubelet_core.errors import AssetError, CubeletError
from cubelet_core.files import read_file
from ecs.warnings import Warnings
from ecs.world import World

Listing = dict[str, tuple[bytes, int]]
"""Each file's digest and size, by its public name."""


class _Bundle(NamedTuple):
    name: str  # of the file itself
    files: Listing


class SharedAssets:
    def __init__(self, world: World) -> None:
        self.contents: dict[bytes, bytes] = {}
        """By digest. They are as they were when first used, whatever becomes of the files."""
        self._library, self._warnings = world.resource(AssetLibrary), world.ensure_resource(Warnings)
        self._files: dict[Path, _Bundle] = {}
        self._images: WeakKeyDictionary[Image, _Bundle] = WeakKeyDictionary()
        self._named: Listing = {}

    def public_name(self, source: str | os.PathLike[str] | Image) -> str:
        if isinstance(source, Image):
            if source not in self._images:
                self._images[source] = self._bundle({"image.png": encode_image(source.pixels, "png")})
            bundle = self._images[source]
        elif file := self.find(written := os.fspath(source)):
            bundle = self._files.get(file) or self._files.setdefault(file, self._read(file))
        else:
            bundle = _missing(PureWindowsPath(written).name)
        self._named |= bundle.files
        return bundle.name

    def find(self, written: str) -> Path | None:
        try:
            return self._library.find(written)
        except CubeletError:  # the system that wants the file says why
            return None

    def take_named(self) -> Listing:
        """The files behind the names that were given out since the last call."""
        named, self._named = self._named, {}
        return named

    def _read(self, file: Path) -> _Bundle:
        try:
            if not file.name.lower().endswith(MEDIA_SUFFIXES):
                raise AssetError("its name is not that of a model, a picture, a sound or a font")
            used = UsedFiles(self._library)
            used.add_file(file)
            files = [file, *sorted(used.files - {file})]
            top = Path(os.path.commonpath([each.parent for each in files]))
            named = {each.relative_to(top).as_posix(): each for each in files}
            if unsafe := [name for name in named if not is_safe_name(f"{'0' * 16}/{name}")]:
                raise AssetError(f"not every system can have a file called {unsafe[0]!r}")
            return self._bundle({name: read_file(each) for name, each in named.items()})
        except CubeletError as error:
            self._warnings.add(f"{file} is not sent to clients: {error}")
            return _missing(file.name)

    def _bundle(self, contents: dict[str, bytes]) -> _Bundle:
        """The first is the file itself."""
        digests = {name: hashlib.sha256(content).digest() for name, content in contents.items()}
        folder = hashlib.sha256(repr(digests).encode()).hexdigest()[:16]
        self.contents |= {digests[name]: content for name, content in contents.items()}
        files = {f"{folder}/{name}": (digests[name], len(content)) for name, content in contents.items()}
        return _Bundle(next(iter(files)), files)


def _missing(name: str) -> _Bundle:
    return _Bundle(f"missing/{name}" if is_safe_name(f"missing/{name}") else "missing/file", {})
