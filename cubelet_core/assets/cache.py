"""Decoded files, shared by every world of the process.

An asset stays for as long as anything uses it. Beyond that, the most recently loaded ones are kept, up to
`KEPT_BYTES` and `KEPT_COUNT`. One whose files have changed is read again.
"""

import os
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from cubelet_core.assets.model import Image, Model, Texture
from cubelet_core.files import Stamp, note_reads, noting_reads, stamp_of

KEPT_BYTES = 48 << 20  # as decoded; mipmaps and clusters come to as much again
KEPT_COUNT = 32
_BYTES_PER_FILE_BYTE = 8  # a guess, for an asset that is no model or image


class Loaded(NamedTuple):
    asset: Any
    files: dict[Path, Stamp]  # all that were read for it, as they were then


class _Entry(NamedTuple):
    asset: weakref.ref[Any]
    files: dict[Path, Stamp]
    size: int


_entries: dict[Hashable, _Entry] = {}
_kept: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()  # with their sizes, least recently used first
_lock = threading.Lock()


def _renew_lock() -> None:
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)  # a thread that held it does not exist in the child


def find(keys: Iterable[Hashable], path: Path) -> Any | None:
    """The first current asset under `keys`. One whose `path` has been deleted still serves."""
    for key in keys:
        if (entry := _entries.get(key)) and (asset := entry.asset()) is not None:
            stamps = {file: stamp_of(file) for file in entry.files}
            if stamps == entry.files or stamp_of(path) is None:
                note_reads(entry.files)
                _keep(key, asset, entry.size)
                return asset
    return None


def read(load: Callable[[], Any]) -> Loaded:
    files: dict[Path, Stamp] = {}
    try:
        with noting_reads(files):
            return Loaded(load(), files)
    finally:
        note_reads(files)


def store(key: Hashable, loaded: Loaded) -> None:
    def forget(dead: weakref.ref[Any]) -> None:
        if (entry := _entries.get(key)) and entry.asset is dead:
            _entries.pop(key, None)

    size = _size(loaded)
    _entries[key] = _Entry(weakref.ref(loaded.asset, forget), loaded.files, size)
    _keep(key, loaded.asset, size)


def _keep(key: Hashable, asset: Any, size: int) -> None:
    with _lock:
        _kept.pop(key, None)
        if size <= KEPT_BYTES:
            _kept[key] = asset, size
        while len(_kept) > KEPT_COUNT or sum(size for _, size in _kept.values()) > KEPT_BYTES:
            _kept.popitem(last=False)


def _size(loaded: Loaded) -> int:
    asset = loaded.asset
    if isinstance(asset, Image):
        return asset.pixels.nbytes
    if not isinstance(asset, Model):
        return _BYTES_PER_FILE_BYTE * sum(stamp[1] for stamp in loaded.files.values() if stamp)
    arrays: list[Any] = [part.model_from_mesh for part in asset.parts]
    for part in asset.parts:
        arrays += [value for value in vars(part.mesh).values() if hasattr(value, "nbytes")]
        arrays += [value.image.pixels for value in vars(part.surface).values() if isinstance(value, Texture)]
    return sum({id(array): array.nbytes for array in arrays}.values())
