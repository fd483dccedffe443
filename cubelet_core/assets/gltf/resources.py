"""The bytes behind a URI."""

from base64 import b64decode
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from cubelet_core.assets.gltf.document import Document
from cubelet_core.assets.side_files import RefusedError, find_side_file
from cubelet_core.errors import AssetError
from cubelet_core.files import read_file


class UnavailableError(AssetError):
    """A URI is allowed, but what it names is missing or unreadable. A model can do without a texture."""


class Resources:
    def __init__(self, document: Document, asset_root: Path | None) -> None:
        self._document = document
        self._folder = document.path.parent.resolve()
        self._roots = [self._folder, *([asset_root.resolve()] if asset_root else [])]
        self._files: dict[Path, bytes] = {}

    def read(self, uri: str, place: str) -> bytes:
        if uri[:5].lower() == "data:":
            return self._decode(uri, place)
        # Not every writer escapes its file names, so "100%25" can be meant as it stands.
        path = self._find(unquote(uri), place) or self._find(uri, place)
        if path is None:
            raise self._unavailable(place, f"no such file: {unquote(uri)}")
        if path not in self._files:
            try:
                self._files[path] = read_file(path)
            except AssetError as error:
                raise self._unavailable(place, str(error)) from None
            self._document.budget.file_bytes += len(self._files[path])
        return self._files[path]

    def _decode(self, uri: str, place: str) -> bytes:
        header, _, payload = uri.partition(",")
        try:
            data = unquote_to_bytes(payload)
            # Padding is often left off, and too much of it does no harm.
            return b64decode(data + b"==") if header.lower().endswith(";base64") else data
        except ValueError as error:
            raise self._unavailable(place, f"damaged data URI: {error}") from None

    def _find(self, name: str, place: str) -> Path | None:
        try:
            return find_side_file(self._folder, name, self._roots)
        except RefusedError as error:
            raise self._document.error(place, str(error)) from None
        except AssetError as error:
            raise self._unavailable(place, str(error)) from None

    def _unavailable(self, place: str, cause: str) -> UnavailableError:
        return UnavailableError(*self._document.error(place, cause).args)
