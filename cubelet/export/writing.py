"""Writes a site into a folder, replacing only what an earlier export wrote there."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from cubelet.export.packs import Files
from cubelet_core.errors import AssetError
from cubelet_core.files import read_file, write_file

RECORD = ".cubelet-export.json"


class _Record(msgspec.Struct):
    sha256: dict[str, list[str]]  # by path, each content that an export may have left there


def write_site(folder: Path, files: Files) -> None:
    """The files are written in their order, so that a page at their end never names a missing one."""
    if folder.exists() and not folder.is_dir():
        raise AssetError(f"{folder}: this is a file, and a site needs a folder")
    earlier = _read_record(folder / RECORD)
    digests = {name: [_digest(content)] for name, content in files.items()}
    either = {name: sorted({*earlier.get(name, ()), *digests.get(name, ())}) for name in earlier | digests}
    for name in files:
        if os.path.lexists(folder / name) and not _is_ours(folder, name, either[name]):
            raise AssetError(
                f"{folder / name}: not replaced, because export did not write it, or it was edited since; "
                "move it away, or export to another folder"
            )
    write_file(folder / RECORD, msgspec.json.encode(_Record(either)))  # in case this is interrupted
    for name, content in files.items():
        write_file(folder / name, content)
    for name in earlier.keys() - files.keys():
        if _is_ours(folder, name, earlier[name]):
            (folder / name).unlink()
            with suppress(OSError):  # it is not empty
                (folder / name).parent.rmdir()
    write_file(folder / RECORD, msgspec.json.encode(_Record(digests)))


def _read_record(path: Path) -> dict[str, list[str]]:
    if not os.path.lexists(path):
        return {}
    try:
        return msgspec.json.decode(read_file(path), type=_Record).sha256
    except msgspec.DecodeError as error:
        raise AssetError(f"{path}: not the record of an export: {error}") from None


def _is_ours(folder: Path, name: str, digests: list[str]) -> bool:
    """Nothing that a link or a `..` leads to is."""
    path = folder.resolve() / name
    is_inside = path.is_file() and path.resolve() == path and path.is_relative_to(folder.resolve())
    return is_inside and _digest(read_file(path)) in digests


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
