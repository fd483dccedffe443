"""One mesh file while it is read: its bytes, the files that it names, and what has to be said of it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

import numpy as np

from cubelet_core import limits
from cubelet_core.assets.budget import Budget
from cubelet_core.assets.images import decode_image, image_size
from cubelet_core.assets.mesh_files.surfaces import is_plain
from cubelet_core.assets.model import BareModel, Image, Model, Part
from cubelet_core.assets.side_files import RefusedError, find_side_file
from cubelet_core.assets.upright import UpAxis
from cubelet_core.errors import AssetError, CubeletError, LimitError
from cubelet_core.files import read_file
from cubelet_core.text import printable

_DRIVE = re.compile(r"(file:/+)?[a-z]:[/\\]", re.IGNORECASE)


class Document:
    """A `place` is a few words on where in the file, such as "line 7". It may be empty."""

    def __init__(self, path: Path, asset_root: Path | None) -> None:
        self.path, self.data = path, read_file(path)
        self.folder = path.parent.resolve()
        self.up: UpAxis = "y"  # what the file declares
        self.budget = Budget(str(path))
        self.budget.file_bytes += len(self.data)
        self._roots = [self.folder, *([asset_root.resolve()] if asset_root else [])]
        self._warnings: dict[str, None] = {}  # an ordered set
        self._faults: set[str] = set()  # the warnings about lost files
        self.images: dict[Path, Image | None] = {}
        if not self.data or self.data.isspace():
            raise self.error("", "the file is empty")
        if self.data.startswith(b"version https://git-lfs"):
            raise self.error("", "this is a Git LFS pointer, not the model; run `git lfs pull`")

    def model(self, parts: Iterable[Part]) -> Model:
        drawn = [part for part in parts if len(part.mesh.indices)]
        count = sum(len(part.mesh.indices) * len(part.model_from_mesh) for part in drawn)
        limits.TRIANGLES.check(count, str(self.path))
        kind = BareModel if all(is_plain(part.surface) for part in drawn) else Model
        return kind(
            tuple(drawn), Model.from_parts(drawn).bounds, tuple(self._warnings), frozenset(self._faults)
        )

    def error(self, place: str, cause: str) -> AssetError:
        return AssetError(self._message(place, cause))

    def warn(self, place: str, cause: str) -> None:
        self._warnings[self._message(place, cause)] = None

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """The libraries check little, so whatever they raise meanwhile is the file's fault."""
        try:
            with np.errstate(all="ignore"):  # non-finite numbers pass through, into the bounds
                yield
        except (CubeletError, ImportError):
            raise
        except MemoryError:
            raise LimitError(f"{self.path}: there is not enough memory to read it") from None
        except Exception as error:
            raise self.error("", f"damaged {self.path.suffix[1:].upper()} file: {error!s:.200}") from None

    def text(self, data: bytes, place: str = "") -> str:
        """Bytes that are not UTF-8 are kept, so that names in another encoding still match each other."""
        if b"\0" in (data := data.rstrip(b"\0")):
            raise self.error(place, "this is not text in UTF-8 or ASCII")
        return data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").replace("\r", "\n")

    def find(self, name: str, place: str, folder: Path | None = None) -> Path | None:
        """The file of this name from `folder`, which is the model's by default. None comes with a warning.

        Exporters write the paths of their own machine, which stand for a file of that name in the folder.
        """
        folder, name = folder or self.folder, name.strip('"')
        on_drive = _DRIVE.match(name)
        try:
            found = None
            if on_drive or name.startswith(("/", "\\", "file:")):
                with suppress(RefusedError):
                    found = find_side_file(folder, PureWindowsPath(name).name, self._roots)
            if not found and not on_drive:
                found = find_side_file(folder, name, self._roots)
        except RefusedError as error:
            raise self.error(place, str(error)) from None
        except AssetError as error:
            self._do_without(place, str(error))
            return None
        if not found:
            self._do_without(place, f"no such file: {name}")
        return found

    def read(self, path: Path, place: str) -> bytes | None:
        """None comes with a warning."""
        try:
            data = read_file(path)
        except AssetError as error:
            self._do_without(place, str(error))
            return None
        self.budget.file_bytes += len(data)
        return data

    def image(self, name: str, place: str, folder: Path | None = None) -> Image | None:
        """None comes with a warning."""
        path = self.find(name, place, folder)
        if path and path not in self.images:
            self.images[path] = None
            if (data := self.read(path, place)) is not None:
                try:
                    width, height = image_size(data, str(path))
                    self.budget.spend_texels(width * height, printable(place))
                    self.images[path] = decode_image(data, str(path))
                except AssetError as error:
                    self._do_without(place, str(error))
        return self.images[path] if path else None

    def existing(self, names: Iterable[str], folder: Path | None = None) -> Iterator[Path]:
        """The files among these names, without those that are missing or refused."""
        for name in names:
            with suppress(AssetError):
                if path := self.find(name, "", folder):
                    yield path

    def _do_without(self, place: str, cause: str) -> None:
        self._faults.add(warning := self._message(place, f"{cause}; it is left out"))
        self._warnings[warning] = None

    def _message(self, place: str, cause: str) -> str:
        return f"{self.path}: {printable(f'{place}: {cause}' if place else cause)}"
