"""Finds the files that a scene names, and reads them through the process's cache."""

import os
import re
from collections.abc import Callable, Hashable
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from cubelet_core import browser
from cubelet_core.assets import cache, gltf
from cubelet_core.assets.mesh_files import is_mesh_file, load_mesh_file
from cubelet_core.assets.model import Image, Model
from cubelet_core.assets.upright import UpAxis, stood_up
from cubelet_core.errors import AssetError, CubeletError, MissingAssetError
from cubelet_core.files import find_file

T = TypeVar("T")

# The editor and its runtime reach the asset root by these prefixes. A leading slash is their web root.
_ROOT_PREFIX = re.compile(r"^/?(?:(?:\.\.|rust|src)/game/)?", re.IGNORECASE)
_REMOTE = re.compile(r"([a-z][a-z0-9+.-]+:)?[/\\]{2}", re.IGNORECASE)  # a URL, or a Windows share
# What ends the message about a missing file.
IF_NOT_EXPORTED = "; if export left it out, name it with --include" if browser.IN_BROWSER else ""


def spellings_from_root(written: str) -> tuple[str, str]:
    """What a path with forward slashes means from an asset root, and from one that is `assets/` itself."""
    rooted = _ROOT_PREFIX.sub("", written)
    return rooted, rooted.removeprefix("assets/")


def nearest_asset_root(folder: Path) -> Path | None:
    """The nearest folder upwards that holds `assets/`."""
    return next((above for above in (folder, *folder.parents) if (above / "assets").is_dir()), None)


def _load_upright_gltf(path: Path, asset_root: Path | None, up: UpAxis | None) -> Model:
    return stood_up(gltf.load_gltf(path, asset_root), up or "y")


class AssetLibrary:
    """A resource. Paths are relative to `folder`, which is the scene's, or else to the asset `root`."""

    def __init__(self, folder: Path | None = None, root: Path | None = None) -> None:
        if root is not None and not root.is_dir():
            raise AssetError(f"{root}: the asset root is not a folder")
        self.folder = (folder or Path()).resolve()
        self.root = root.resolve() if root else nearest_asset_root(self.folder)
        self._root_was_given = root is not None
        self._other_roots: list[Path] = []
        self._guest_roots: list[Path] = []  # of other scenes; they bound their models' side files only
        self.missing: set[str] = set()  # paths, as written, that were wanted and not found
        self._found: dict[str, Path] = {}
        self._loaded: dict[Hashable, Any] = {}  # since the last `release`
        self._token = object()
        self._failed: dict[Hashable, CubeletError] = {}

    @property
    def roots(self) -> list[Path]:
        """All that are searched, in their order."""
        return list(filter(None, (self.root, *self._other_roots)))

    def add_root(self, written: str) -> None:
        """Take note of a scene's own `assetRoot`. A root that the user gave is searched first."""
        root = self.folder / written.replace("\\", "/")
        if _REMOTE.match(written) or not os.path.isdir(root):  # noqa: PTH112 - it never raises
            return
        if self._root_was_given:
            self._other_roots.append(root.resolve())
        else:
            self.root = root.resolve()

    def for_scene(self, folder: Path, asset_root: str = "") -> "AssetLibrary":
        """The library that another scene would have by itself. Its models can then be read from this one."""
        other = AssetLibrary(folder, self.root if self._root_was_given else None)
        if asset_root:
            other.add_root(asset_root)
        if other.root and other.root not in (self.root, *self._guest_roots):
            self._guest_roots.append(other.root)
        return other

    def find(self, written: str) -> Path | None:
        if written not in self._found and (path := self._search(written.replace("\\", "/"))):
            self._found[written] = path.resolve()
        return self._found.get(written)

    def load(self, written: str, read: Callable[..., T], **options: Hashable) -> T:
        """`read(path, **options)`, once for each state of a file, however its name is spelled.

        The result must allow weak references, and is shared with other worlds.
        """
        path = self.find(written)
        if path is None:
            if _REMOTE.match(written):
                raise MissingAssetError(f"{written!r} names a host, and a scene opens only local files")
            self.missing.add(written)
            folders = dict.fromkeys(str(folder) for folder in (self.folder, self.root) if folder)
            raise MissingAssetError(f"{written!r} is not found in {' or '.join(folders)}{IF_NOT_EXPORTED}")
        key = (path, read, *(item for item in options.items() if item[0] != "asset_root"))
        if key not in self._loaded:
            self._loaded[key] = self._shared(
                key, path, partial(read, path, **options), options.get("asset_root", self.root)
            )
        loaded: T = self._loaded[key]
        return loaded

    def release(self) -> None:
        """Let go of what was loaded. Until then it is kept, and its files are not looked at again."""
        self._loaded.clear()

    def model(self, written: str, up: UpAxis | None = None) -> Model:
        """`up` is the file's vertical. A file is glTF unless its suffix names another format."""
        read = load_mesh_file if is_mesh_file(Path(written)) else _load_upright_gltf
        path, roots = self.find(written), filter(None, (self.root, *self._guest_roots))
        root = next((root for root in roots if path and path.is_relative_to(root)), self.root)
        return self.load(written, read, asset_root=root, up=up)

    def image(self, written: str) -> Image:
        from cubelet_core.assets.images import load_image

        return self.load(written, load_image)

    def _shared(self, key: Hashable, path: Path, read: Callable[[], object], root: Hashable) -> Any:
        """A model that names other files depends on the root. One that lacks any is not shared."""
        anywhere, under_root, own = ((key, scope) for scope in ("anywhere", root, self._token))
        if (asset := cache.find((anywhere, under_root, own), path)) is not None:
            return asset
        loaded = cache.read(partial(self._read, key, path, read))
        is_whole = not (isinstance(loaded.asset, Model) and loaded.asset.faults)
        cache.store(own if not is_whole else under_root if len(loaded.files) > 1 else anywhere, loaded)
        return loaded.asset

    def _read(self, key: Hashable, path: Path, read: Callable[[], T]) -> T:
        """A faulty file is read again only once it has changed, however many entities name it."""
        try:
            status = path.stat()
        except OSError:
            return read()  # which says what has become of it
        version = (key, status.st_mtime_ns, status.st_size)
        if version not in self._failed:
            try:
                return read()
            except CubeletError as error:
                self._failed[version] = type(error)(*error.args)  # without the frames, and their data
        raise copy(self._failed[version])

    def _search(self, written: str) -> Path | None:
        if not written or "\0" in written or _REMOTE.match(written):
            return None
        places = [] if Path(written).anchor else [(self.folder, written)]
        for root in self.roots:
            places += [(root, rooted) for rooted in spellings_from_root(written)]
        if (path := Path(written)).is_absolute():
            places.append((Path(path.anchor), "/".join(path.parts[1:])))
        return next(filter(None, (find_file(folder, relative) for folder, relative in places)), None)
