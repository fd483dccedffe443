"""Finding, reading and writing files, with errors that name the file."""

import os
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from cubelet_core import limits
from cubelet_core.errors import AssetError, MissingAssetError

Stamp = tuple[int, int, int] | None
_reads: ContextVar[dict[Path, Stamp] | None] = ContextVar("reads", default=None)
_Result = TypeVar("_Result")

# Windows refuses to replace a file that any program has open, such as a viewer or a virus scanner, and to
# open one that is being replaced. That mostly passes at once. These are the pauses, in seconds.
_PAUSES = (0.001, 0.004, 0.015, *[0.05] * 20) if os.name == "nt" else ()


def stamp_of(path: Path) -> Stamp:
    """Something that changes when a file does. None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


@contextmanager
def noting_reads(stamps: dict[Path, Stamp]) -> Iterator[None]:
    """Meanwhile, each file that `read_file` is asked for goes into `stamps`, as it was just before."""
    token = _reads.set(stamps)
    try:
        yield
    finally:
        _reads.reset(token)


def note_reads(stamps: dict[Path, Stamp]) -> None:
    """Count these files as read now, for what comes out of a cache."""
    if (noted := _reads.get()) is not None:
        for path, stamp in stamps.items():
            noted.setdefault(path, stamp)


def read_file(path: Path) -> bytes:
    """The content of a regular file of at most `limits.FILE_BYTES`."""
    if (stamps := _reads.get()) is not None:
        stamps.setdefault(path, stamp_of(path))
    try:
        if not path.exists():
            raise MissingAssetError(f"{path}: no such file")
        if not path.is_file():
            raise AssetError(f"{path}: not a regular file")
        limits.FILE_BYTES.check(path.stat().st_size, str(path))
        return _retried(path.read_bytes)
    except OSError as error:
        raise AssetError(f"{path}: {error.strerror}") from None


def write_file(path: Path, content: bytes, *, durable: bool = False) -> None:
    """Replace `path` atomically: a reader sees the old content or the new, never a part.

    A `durable` write, for a save, also holds if the power fails, and clears away the temporary files that
    killed writers of the same path left behind.
    """
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)  # a pipe or a device must not be renamed over
            return
        target = Path(os.path.realpath(path))
        if not target.parent.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
        prefix = f".{zlib.crc32(os.fsencode(target.name)):08x}-"  # the name itself may be too long
        while not _replace(target, target.with_name(f"{prefix}{os.urandom(6).hex()}.part"), content, durable):
            pass
        for abandoned in target.parent.glob(f"{prefix}*.part") if durable else ():
            with suppress(OSError):
                abandoned.unlink()
    except ValueError as error:  # a character that no file name can hold
        raise AssetError(f"{str(path)!r}: cannot write: {error}") from None
    except OSError as error:
        raise AssetError(f"{path}: cannot write: {error.strerror}") from None


def _replace(target: Path, partial: Path, content: bytes, durable: bool) -> bool:
    """False if another writer of `target` finished first, and took `partial` for abandoned."""
    try:
        partial.write_bytes(content)
        try:
            if durable:
                with partial.open("r+b") as file:
                    os.fsync(file.fileno())
            if os.name != "nt" and target.exists():  # there, a read-only `partial` could not be removed
                partial.chmod(target.stat().st_mode)
            _retried(lambda: partial.replace(target))
        except FileNotFoundError:
            return False
        return True
    finally:
        partial.unlink(missing_ok=True)


def _retried(action: Callable[[], _Result]) -> _Result:
    for pause in _PAUSES:
        with suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


def find_file(folder: Path, relative: str) -> Path | None:
    """The file at `relative`, with either slash, in any letter case and however its accents are encoded.

    An exact spelling wins. Several files that differ only in case are an error.
    """
    path = folder
    try:
        for part in relative.replace("\\", "/").split("/"):
            if (path / part).exists():
                path /= part
                continue
            matches = sorted(each for each in path.iterdir() if folded_name(each.name) == folded_name(part))
            if len(matches) > 1:
                raise AssetError(f"{relative}: could be {matches[0].name} or {matches[1].name} in {path}")
            if not matches:
                return None
            path = matches[0]
        return path if path.is_file() else None
    except OSError:
        return None


def folded_name(name: str) -> str:
    """Equal for file names that differ only in letter case, or in how accents are encoded."""
    if name.isascii():
        return name.lower()
    import unicodedata  # its tables take most of a megabyte

    return unicodedata.normalize("NFD", name.casefold())
