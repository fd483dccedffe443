"""The files that a server has sent. They lie in a temporary folder, and a client writes nowhere else."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from cubelet.network.file_names import is_safe_name
from cubelet.network.messages import Piece
from cubelet_core import limits
from cubelet_core.errors import NetworkError
from cubelet_core.files import read_file, write_file


class AssetCache:
    def __init__(self) -> None:
        self._temporary = TemporaryDirectory(prefix="cubelet-", ignore_cleanup_errors=True)
        self.folder = Path(self._temporary.name).resolve()
        self._listed: dict[str, tuple[bytes, int]] = {}
        self._total = 0  # bytes of all that is listed
        self._stored: dict[bytes, str] = {}  # by digest, a name that it is written under
        self._awaited: dict[bytes, tuple[int, list[str], bytearray]] = {}  # its size, names and start

    @property
    def awaited_bytes(self) -> int:
        return sum(size - len(start) for size, _, start in self._awaited.values())

    def path(self, name: str) -> str:
        if not is_safe_name(name):
            raise NetworkError(f"a file cannot be called {name!a:.80}")
        return str(self.folder / name)

    def expect(self, files: Mapping[str, tuple[bytes, int]]) -> list[bytes]:
        """Returns the digests to fetch."""
        wanted = []
        for name, (digest, size) in files.items():
            if name in self._listed:
                if self._listed[name] != (digest, size):
                    raise NetworkError(f"the file {name!a:.80} has two contents")
                continue
            self.path(name)
            self._listed[name], self._total = (digest, size), self._total + size
            limits.SHARED_FILES.check(len(self._listed), "a server's assets")
            limits.SHARED_BYTES.check(self._total, "a server's assets")
            if digest in self._stored:
                self._store(digest, read_file(self.folder / self._stored[digest]), [name])
            else:
                wanted += [] if digest in self._awaited else [digest]
                self._awaited.setdefault(digest, (size, [], bytearray()))[1].append(name)
        return wanted

    def has(self, files: Mapping[str, tuple[bytes, int]]) -> bool:
        return not self._awaited or all(digest in self._stored for digest, _ in files.values())

    def receive(self, piece: Piece) -> None:
        if piece.digest not in self._awaited:
            raise NetworkError("a file came that was not asked for")
        size, names, content = self._awaited[piece.digest]
        content += piece.data
        if len(content) >= size:
            self._store(piece.digest, bytes(content), names)
            del self._awaited[piece.digest]

    def abandon(self) -> None:
        """Forget what was on its way over a link that has broken."""
        for _, names, _ in self._awaited.values():
            self._total -= sum(self._listed.pop(name)[1] for name in names)
        self._awaited.clear()

    def close(self) -> None:
        self._temporary.cleanup()

    def _store(self, digest: bytes, content: bytes, names: list[str]) -> None:
        is_sound = hashlib.sha256(content).digest() == digest
        for name in names:
            if not is_sound or len(content) != self._listed[name][1]:
                raise NetworkError(f"the file {name!a:.80} is not what it was said to be")
            write_file(self.folder / name, content)
            self._stored[digest] = name
