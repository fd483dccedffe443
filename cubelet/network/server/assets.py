"""The files that a server hands out: those that a message has named, and no others.

A file and its side files are a bundle, in which they keep their places. Its public name is a hash of the
bundle and then that place, so it tells nothing of the server's disk.
"""

import hashlib
import os
from concurrent.futures import Future, ThreadPoolExecutor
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

Contents = dict[str, tuple[bytes, bytes]]
"""Each file's digest and bytes, by its place in a bundle."""


class _Bundle(NamedTuple):
    contents: Contents  # as they were when first used, whatever becomes of the files
    paths: dict[str, Path]
    roots: dict[Path, Path | None]


class SharedAssets:
    def __init__(self, world: World) -> None:
        self._library, self._warnings = world.resource(AssetLibrary), world.ensure_resource(Warnings)
        self._bundles: dict[str, _Bundle] = {}
        self._for_pages: dict[str, Future[Contents]] = {}
        self._unpacker = ThreadPoolExecutor(1, "cubelet-unpacker")  # its thread starts with the first page
        self._files: dict[Path, str] = {}
        self._images: WeakKeyDictionary[Image, str] = WeakKeyDictionary()
        self._named: set[str] = set()

    def __contains__(self, bundle: str) -> bool:
        return bundle in self._bundles

    def public_name(self, source: str | os.PathLike[str] | Image) -> str:
        if isinstance(source, Image):
            if source not in self._images:
                contents = _hashed({"image.png": encode_image(source.pixels, "png")})
                self._images[source] = self._add(_Bundle(contents, {}, {}))
            name = self._images[source]
        elif file := self.find(written := os.fspath(source)):
            name = self._files.get(file) or self._files.setdefault(file, self._read(file))
        else:
            name = _missing(PureWindowsPath(written).name)
        if (bundle := name.partition("/")[0]) in self._bundles:
            self._named.add(bundle)
        return name

    def find(self, written: str) -> Path | None:
        try:
            return self._library.find(written)
        except CubeletError:  # the system that wants the file says why
            return None

    def take_named(self) -> list[str]:
        """The bundles behind the names that were given out since the last call."""
        named, self._named = self._named, set()
        return sorted(named)

    def contents(self, name: str, *, for_page: bool) -> Contents | None:
        """A page gets what it has no decoder for unpacked. That takes a while, and meanwhile this is None."""
        bundle = self._bundles[name]
        if not (for_page and bundle.paths):
            return bundle.contents
        if name not in self._for_pages:
            self._for_pages[name] = self._unpacker.submit(_unpacked, bundle)
        if not (future := self._for_pages[name]).done():
            return None
        try:
            return future.result()
        except CubeletError as error:
            self._warnings.add(f"{next(iter(bundle.paths.values()))} is not sent to pages: {error}")
            return {}

    def close(self) -> None:
        self._unpacker.shutdown(wait=False, cancel_futures=True)

    def _read(self, file: Path) -> str:
        try:
            if not file.name.lower().endswith(MEDIA_SUFFIXES):
                raise AssetError("its name is not that of a model, a picture, a sound or a font")
            used = UsedFiles(self._library)
            used.add_file(file)
            files = [file, *sorted(used.files - {file})]
            top = Path(os.path.commonpath([each.parent for each in files]))
            paths = {each.relative_to(top).as_posix(): each for each in files}
            if unsafe := [name for name in paths if not is_safe_name(name)]:
                raise AssetError(f"not every system can have a file called {unsafe[0]!r}")
            contents = _hashed({name: read_file(each) for name, each in paths.items()})
            return self._add(_Bundle(contents, paths, used.roots))
        except CubeletError as error:
            self._warnings.add(f"{file} is not sent to clients: {error}")
            return _missing(file.name)

    def _add(self, bundle: _Bundle) -> str:
        """Returns the public name of its first file."""
        digests = {name: digest for name, (digest, _) in bundle.contents.items()}
        name = hashlib.sha256(repr(digests).encode()).hexdigest()[:16]
        self._bundles.setdefault(name, bundle)
        return f"{name}/{next(iter(digests))}"


def _hashed(files: dict[str, bytes]) -> Contents:
    return {name: (hashlib.sha256(content).digest(), content) for name, content in files.items()}


def _unpacked(bundle: _Bundle) -> Contents:
    from cubelet_core.assets.page.unpacking import for_page

    return _hashed(for_page(bundle.paths, bundle.roots))


def _missing(name: str) -> str:
    return f"missing/{name if is_safe_name(name) else 'file'}"
