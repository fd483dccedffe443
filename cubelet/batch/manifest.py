"""The output folder's list of what was made. It grows a line at a time, so a kill loses one at most."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from cubelet.batch.folder_lock import lock_folder
from cubelet.batch.records import RenderRecord
from cubelet_core.errors import AssetError
from cubelet_core.files import write_file

NAME = "manifest.jsonl"

_PARTIAL = re.compile(r"\.([0-9a-f]{8}-)?[0-9a-f]{12}\.part")  # as write_file and writing_mp4 name them


class Manifest:
    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / NAME

    def read(self) -> list[RenderRecord]:
        """The records whose outputs are still as they were written."""
        records = []
        with _naming(self._path), suppress(FileNotFoundError), self._path.open("rb") as lines:
            for line in lines:
                # What was cut off, or is not a record, is made again.
                with suppress(ValueError, RecursionError, msgspec.ValidationError):
                    records.append(msgspec.convert(json.loads(line), RenderRecord, str_keys=True))
        return [record for record in records if record.is_intact(self._folder)]

    def replace(self, records: Iterable[RenderRecord]) -> None:
        write_file(self._path, b"".join(map(_line, records)))

    def append(self, record: RenderRecord) -> None:
        with _naming(self._path), self._path.open("ab") as file:
            file.write(_line(record))


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Make the folder, and wait until no other batch writes to it."""
    with _naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        unlock = lock_folder(folder)
    try:
        yield
    finally:
        unlock()


def remove_partial_files(folders: Iterable[Path]) -> None:
    """Those that a killed writer left."""
    for folder in folders:
        with suppress(OSError):
            for file in folder.iterdir():
                if _PARTIAL.fullmatch(file.name):
                    file.unlink(missing_ok=True)


def _line(record: RenderRecord) -> bytes:
    fields = msgspec.to_builtins(record)
    del fields["skipped"]
    # Unlike msgspec, json can write a file name that is not valid Unicode.
    return json.dumps(fields, separators=(",", ":")).encode() + b"\n"


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except FileExistsError:
        raise AssetError(f"{path}: this is a file, not a folder") from None
    except OSError as error:
        raise AssetError(f"{path}: cannot write: {error.strerror}") from None
    except ValueError as error:  # a character that no file name can hold
        raise AssetError(f"{str(path)!r}: cannot write: {error}") from None
