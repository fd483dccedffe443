"""Takes out of a glTF file what a page has no decoder for."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from cubelet_core.assets.gltf import draco
from cubelet_core.assets.gltf.buffers import Buffers
from cubelet_core.assets.gltf.document import Document
from cubelet_core.assets.gltf.materials import read_surfaces
from cubelet_core.assets.gltf.resources import Resources
from cubelet_core.assets.gltf.textures import Textures
from cubelet_core.assets.images import image_size
from cubelet_core.assets.model import Image
from cubelet_core.assets.page.sidecars import Sidecar, StoredArray, StoredDraco
from cubelet_core.errors import AssetError


class _UsedImages(Textures):
    """Notes the images that materials ask for, and decodes none."""

    def __init__(self, document: Document, resources: Resources, buffers: Buffers) -> None:
        super().__init__(document, resources, buffers)
        self.files: dict[int, bytes] = {}

    def _load(self, indices: Iterable[int]) -> None:
        for index in set(indices) - self._images.keys():
            self._images[index] = None
            with suppress(AssetError):
                image_size(data := self._file(index) or b"", "")
                self.files[index], self._images[index] = data, Image(np.zeros((1, 1, 4), np.uint8))


class GltfContents:
    """A fault in one part is left for the page to report, if it ever needs that part."""

    def __init__(self, path: Path, asset_root: Path | None) -> None:
        self._document = Document(path)
        self._resources = Resources(self._document, asset_root)
        self._buffers = Buffers(self._document, self._resources)

    def buffers(self) -> Iterator[bytes]:
        """The content of those that have a URI."""
        for buffer in self._document.gltf.buffers:
            with suppress(AssetError):
                if buffer.uri:
                    yield self._resources.read(buffer.uri, "")

    def embedded_images(self) -> dict[int, bytes]:
        """Those that its meshes' materials use and that are no files of their own, by index."""
        document = self._document
        textures = _UsedImages(document, self._resources, self._buffers)
        materials = {primitive.material for mesh in document.gltf.meshes for primitive in mesh.primitives}
        for material in materials.intersection(range(len(document.gltf.materials))):
            with suppress(AssetError):
                read_surfaces(document, textures, [material])
        return {
            index: data
            for index, data in sorted(textures.files.items())
            if (image := document.gltf.images[index]).bufferView is not None
            or image.uri[:5].lower() == "data:"
        }

    def unpack_geometry(self, sidecar: Sidecar) -> None:
        document, buffers = self._document, self._buffers
        for index, view in enumerate(document.gltf.bufferViews):
            with suppress(AssetError):
                data = buffers.view(index, "") if view.extensions else b""
                if packed := buffers.decompressed.get(index):
                    rows = np.frombuffer(data, np.uint8).reshape(packed.count, -1)
                    sidecar.views[index] = StoredArray.of(rows)
        for primitive in (primitive for mesh in document.gltf.meshes for primitive in mesh.primitives):
            with suppress(AssetError):
                found = document.extension(primitive, draco.NAME, draco.PackedPrimitive, "")
                if found and (index := found.buffer_view) not in sidecar.draco:
                    by_id, faces = draco.decode(document, index, bytes(buffers.view(index, "")), "")
                    numeric = {key: rows for key, rows in by_id.items() if rows.dtype.kind in "iuf"}
                    sidecar.draco[index] = StoredDraco(
                        {key: StoredArray.of(rows) for key, rows in numeric.items()},
                        None if faces is None else StoredArray.of(faces.astype(np.int32)),
                    )
