"""Textures, and the images behind them."""

import math
import os
from collections.abc import Iterable
from typing import Any

import msgspec

from cubelet_core import browser
from cubelet_core.assets.gltf import codes
from cubelet_core.assets.gltf.buffers import Buffers
from cubelet_core.assets.gltf.document import Document
from cubelet_core.assets.gltf.extensions import UNREAD_IMAGE_FORMATS
from cubelet_core.assets.gltf.resources import Resources, UnavailableError
from cubelet_core.assets.images import decode_image, image_size
from cubelet_core.assets.model import Image, Texture
from cubelet_core.errors import AssetError

# Where a texture can name its image, best first. None is the plain `source`. KTX2 follows it, since it is
# lossy and needs an extra. The last ones cannot be decoded, and are there so that the warning says why.
_SOURCES = ("EXT_texture_webp", None, "KHR_texture_basisu", *UNREAD_IMAGE_FORMATS)


class _Source(msgspec.Struct):
    source: int | None = None


class _Transform(msgspec.Struct, rename="camel"):
    offset: tuple[float, float] = (0, 0)
    rotation: float = 0  # radians
    scale: tuple[float, float] = (1, 1)
    tex_coord: int | None = None


class Textures:
    """A `use` is a material's reference to a texture: pygltflib's `TextureInfo` or one like it."""

    def __init__(self, document: Document, resources: Resources, buffers: Buffers) -> None:
        self._document = document
        self._resources = resources
        self._buffers = buffers
        self._images: dict[int, Image | None] = {}
        self._decoded: dict[bytes, Image | None] = {}  # equal files give one image

    def prepare(self, uses: Iterable[tuple[Any, str]]) -> None:
        """Decode the first choice of image of each (use, place), side by side."""
        self._load({index for use, place in uses for index in self._sources(use, place)[:1]})

    def read(self, use: Any, place: str) -> Texture | None:
        """The texture, or None, with a warning, if it cannot be had."""
        document = self._document
        image = self._image(use, place)
        if image is None:
            return None
        transform = document.extension(use, "KHR_texture_transform", _Transform, place) or _Transform()
        uv_set = (use.texCoord or 0) if transform.tex_coord is None else transform.tex_coord
        if uv_set not in (0, 1):
            document.warn(place, f"only TEXCOORD_0 and TEXCOORD_1 are read, not {uv_set}; it is left out")
            return None
        (du, dv), angle, (su, sv) = transform.offset, transform.rotation, transform.scale
        if not all(map(math.isfinite, (du, dv, angle, su, sv))):
            raise document.error(place, "its transform must be finite")
        cos, sin = math.cos(angle), math.sin(angle)
        matrix = (su * cos, sv * sin, du, -su * sin, sv * cos, dv)
        sampler_index = document.gltf.textures[use.index].sampler
        if sampler_index is None:
            return Texture(image, uv_set=uv_set, uv_transform=matrix)
        sampler = document.item("samplers", sampler_index, f"textures[{use.index}].sampler")
        wrap_u, wrap_v = (codes.WRAPS.get(code, "repeat") for code in (sampler.wrapS, sampler.wrapT))
        min_filter = codes.MIN_FILTERS.get(sampler.minFilter, "linear_mipmap_linear")
        return Texture(image, wrap_u, wrap_v, sampler.magFilter == codes.NEAREST, uv_set, matrix, min_filter)

    def _image(self, use: Any, place: str) -> Image | None:
        sources = self._sources(use, place)
        if not sources:
            self._document.warn(f"textures[{use.index}]", "has no image; the plain colour is used")
        for index in sources:
            self._load([index])
            if image := self._images[index]:
                return image
        return None

    def _sources(self, use: Any, referrer: str) -> list[int]:
        document, place = self._document, f"textures[{use.index}]"
        texture = document.item("textures", use.index, referrer)
        owners = [document.extension(texture, name, _Source, place) if name else texture for name in _SOURCES]
        sources = [owner.source for owner in owners if owner and owner.source is not None]
        for index in sources:
            document.item("images", index, place)
        return sources

    def _load(self, indices: Iterable[int]) -> None:
        files = {index: self._file(index) for index in sorted(indices) if index not in self._images}
        new: dict[bytes, str] = {}
        for index, data in files.items():
            if data is not None and data not in self._decoded and data not in new:
                place = f"images[{index}]"
                try:
                    width, height = image_size(data, self._document.describe(place))
                except AssetError as error:
                    self._do_without(error)
                    continue
                self._document.budget.spend_texels(width * height, place)
                new[data] = self._document.describe(place)
        for data, decoded in zip(new, _decode_all(new), strict=True):
            if isinstance(decoded, AssetError):
                self._do_without(decoded)
            self._decoded[data] = decoded if isinstance(decoded, Image) else None
        self._images |= {index: self._decoded.get(data or b"") for index, data in files.items()}

    def _file(self, index: int) -> bytes | None:
        image, place = self._document.gltf.images[index], f"images[{index}]"
        if plain := self._document.sidecar.images.get(index):
            self._document.budget.file_bytes += len(plain)
            return plain
        if image.bufferView is not None:
            view = self._buffers.view(image.bufferView, place)
            self._document.budget.spend(len(view), place)
            return bytes(view)
        try:
            if not image.uri:
                raise UnavailableError(f"{self._document.describe(place)}: has neither uri nor bufferView")
            return self._resources.read(image.uri, place)
        except UnavailableError as error:
            self._do_without(error)
            return None

    def _do_without(self, error: AssetError) -> None:
        warning = f"{error}; it is left out"
        self._document.warnings[warning] = None
        self._document.faults.add(warning)


def _decode_all(sources: dict[bytes, str]) -> list[Image | AssetError]:
    def decode(data: bytes) -> Image | AssetError:
        try:
            return decode_image(data, sources[data])
        except AssetError as error:
            return error

    if len(sources) < 2 or browser.IN_BROWSER:  # which has no threads
        return list(map(decode, sources))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(len(sources), os.cpu_count() or 1)) as pool:  # Pillow releases the GIL
        return list(pool.map(decode, sources))
