"""Buffers and their views, each read when first needed."""

from importlib.util import find_spec

from cubelet_core.assets.gltf import meshopt
from cubelet_core.assets.gltf.document import Document
from cubelet_core.assets.gltf.resources import Resources, UnavailableError
from cubelet_core.errors import AssetError


class Buffers:
    def __init__(self, document: Document, resources: Resources) -> None:
        self._document = document
        self._resources = resources
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}
        self.decompressed: dict[int, meshopt.PackedView] = {}  # the views that were, so far

    def view(self, index: int, place: str) -> memoryview:
        """The bytes of the buffer view that `place` refers to, decompressed."""
        if index not in self._views:
            self._views[index] = self._read_view(index, place)
        return self._views[index]

    def _read_view(self, index: int, referrer: str) -> memoryview:
        document, place = self._document, f"bufferViews[{index}]"
        view = document.item("bufferViews", index, referrer)
        # A file that does not require the KHR extension is whole without it, so nothing need be decoded.
        needs_khr = meshopt.KHR in view.extensions and (
            meshopt.KHR in document.gltf.extensionsRequired or not self._has_data(view.buffer, place)
        )
        name = meshopt.KHR if needs_khr else meshopt.EXT
        packed = document.extension(view, name, meshopt.PackedView, place)
        if packed and (stored := document.sidecar.views.get(index)):
            document.budget.spend(len(stored.data), place)
            return memoryview(stored.array(document.describe(place)).tobytes())
        if packed and find_spec("meshoptimizer"):
            document.budget.spend(packed.count * packed.byte_stride, place)
            self.decompressed[index] = packed
            data = self._slice(packed.buffer, packed.byte_offset, packed.byte_length, place)
            return memoryview(meshopt.decode(packed, data, document.describe(place)))
        if packed and not self._has_data(view.buffer, place):
            raise document.error(place, f'{name} needs an extra: pip install ".[meshopt]"')
        return self._slice(view.buffer, view.byteOffset, view.byteLength, place)

    def _has_data(self, index: int, place: str) -> bool:
        """The buffer that compressed views fall back on is often only declared."""
        uri = self._document.item("buffers", index, place).uri
        return bool(uri) or (index == 0 and self._document.binary_chunk is not None)

    def _slice(self, buffer: int, start: int, length: int | None, place: str) -> memoryview:
        if buffer not in self._buffers:
            self._buffers[buffer] = self._read_buffer(buffer, place)
        data = self._buffers[buffer]
        if length is None:
            raise self._document.error(place, "byteLength is missing")
        if not 0 <= start <= start + length <= len(data):
            cause = f"bytes {start} to {start + length} are outside the {len(data)} of buffers[{buffer}]"
            if len(data) < (self._document.gltf.buffers[buffer].byteLength or 0):
                cause += ", which is cut off"
            raise self._document.error(place, cause)
        return data[start : start + length]

    def _read_buffer(self, index: int, referrer: str) -> memoryview:
        document, place = self._document, f"buffers[{index}]"
        if uri := document.item("buffers", index, referrer).uri:
            try:
                return memoryview(self._resources.read(uri, place))
            except UnavailableError as error:
                raise AssetError(*error.args) from None
        if index != 0 or document.binary_chunk is None:
            raise document.error(place, "has no uri, and is not the binary chunk of a GLB file")
        return document.binary_chunk
