"""The files that a server has sent. They lie in a temporary folder, and a client writes nowhere else."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from cubelet.network.file_names import is_safe_name
from cubelet.network.messages import Listing, Piece
from cubelet_core import browser, limits
from cubelet_core.errors import NetworkError
from cubelet_core.files import read_file, write_file


class _Download(NamedTuple):
    size: int
    places: list[tuple[str, str]]  # each a bundle, and a name in it
    start: bytearray


class AssetCache:
    def __init__(self) -> None:
        self._temporary = TemporaryDirectory(prefix="cubelet-", ignore_cleanup_errors=True)
        self.folder = Path(self._temporary.name).resolve()
        self._lacking: dict[str, set[str] | None] = {}  # by bundle, its files; None until they are listed
        self._complete: dict[str, Any] = {}  # by bundle; in a page, the future of decoding its pictures
        self._stored: dict[bytes, Path] = {}  # by digest
        self._downloads: dict[bytes, _Download] = {}
        self._count = self._bytes = 0  # of the files that were listed

    @property
    def awaited_bytes(self) -> int:
        return sum(each.size - len(each.start) for each in self._downloads.values())

    def path(self, name: str) -> str:
        """For a bundle's name, a slash, and a name in it."""
        if not all(map(is_safe_name, name.partition("/")[::2])):
            raise NetworkError(f"a file cannot be called {name!a:.80}")
        return str(self.folder / name)

    def expect(self, bundles: Iterable[str]) -> list[str]:
        """Returns those to fetch."""
        new = [
            each for each in dict.fromkeys(bundles) if not (each in self._lacking or each in self._complete)
        ]
        self._lacking |= dict.fromkeys(new)
        limits.SHARED_FILES.check(len(self._lacking) + len(self._complete), "its assets")
        return new

    def has(self, bundles: Iterable[str]) -> bool:
        complete = self._complete
        return all(each in complete and (complete[each] is None or complete[each].done()) for each in bundles)

    def receive_listing(self, listing: Listing) -> None:
        bundle, files = listing.bundle, listing.files
        if self._lacking.get(bundle, ()) is not None:
            raise NetworkError("files were listed that were not asked for")
        count, total = len(files), sum(size for _, size in files.values())
        limits.SHARED_FILES.check(self._count + count, "its assets")
        limits.SHARED_BYTES.check(self._bytes + total, "its assets")
        self._count, self._bytes = self._count + count, self._bytes + total
        self._lacking[bundle] = set(files)
        for name, (digest, size) in files.items():
            self.path(f"{bundle}/{name}")
            if digest in self._stored:
                self._store(
                    digest, read_file(self._stored[digest]), _Download(size, [(bundle, name)], bytearray())
                )
            elif (
                download := self._downloads.setdefault(digest, _Download(size, [], bytearray()))
            ).size == size:
                download.places.append((bundle, name))
            else:
                raise NetworkError("a file was listed with two sizes")
        self._note_if_complete(bundle)

    def receive_piece(self, piece: Piece) -> None:
        if download := self._downloads.get(piece.digest):
            download.start.extend(piece.data)
            if len(download.start) >= download.size:
                self._store(piece.digest, bytes(download.start), self._downloads.pop(piece.digest))
        elif piece.digest not in self._stored:  # one that is came over an earlier link
            raise NetworkError("a file came that was not listed")

    def abandon(self) -> None:
        """Forget what was on its way over a link that has broken. What was written of it still counts."""
        for download in self._downloads.values():
            self._count -= len(download.places)
            self._bytes -= len(download.places) * download.size
        self._lacking, self._downloads = {}, {}

    def close(self) -> None:
        self._temporary.cleanup()

    def _store(self, digest: bytes, content: bytes, download: _Download) -> None:
        if len(content) != download.size or hashlib.sha256(content).digest() != digest:
            raise NetworkError(f"the file {download.places[0][1]!a:.80} is not what it was said to be")
        for bundle, name in download.places:
            # Where letter case does not count, a later name may replace this file. Its hash is checked again.
            write_file(path := self.folder / bundle / name, content)
            self._stored[digest] = path
            (self._lacking[bundle] or set()).discard(name)
            self._note_if_complete(bundle)

    def _note_if_complete(self, bundle: str) -> None:
        if self._lacking.get(bundle) == set():
            del self._lacking[bundle]
            folder = str(self.folder / bundle)
            self._complete[bundle] = browser.page().decoders.prepare(folder) if browser.IN_BROWSER else None
