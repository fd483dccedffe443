"""Surfaces and their images as the adapter takes them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from cubelet_core.assets.model import Image, Surface, Texture, Wrap
from cubelet_core.raster.gpu.device import Device, Handle
from cubelet_core.raster.gpu.pipelines import MAPS, layouts, mipmap_pipeline
from cubelet_core.raster.gpu.uploads import Uploads
from cubelet_core.raster.records import filter_bits, pack_factors

_SRGB, _LINEAR = "rgba8unorm-srgb", "rgba8unorm"
_ADDRESS_MODES = {"repeat": "repeat", "clamp": "clamp-to-edge", "mirror": "mirror-repeat"}


class UploadedSurface(NamedTuple):
    source: Surface
    group: Handle
    textured: bool


class Surfaces:
    """`by_slot` follows a draw list's surfaces. Those that share an image share its texture."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.by_slot: dict[int, UploadedSurface] = {}
        self.images: Uploads[Image, dict[str, Handle]] = Uploads(lambda _: {})  # a view for each format

    def follow(self, surfaces: list[Surface | None]) -> None:
        known = {uploaded.source: uploaded for uploaded in self.by_slot.values()}
        self.by_slot = {
            slot: known.get(surface) or self._upload(surface)
            for slot, surface in enumerate(surfaces)
            if surface
        }
        self.images.set_in_use(
            texture.image for surface in surfaces if surface for texture in _textures(surface) if texture
        )

    def _upload(self, surface: Surface) -> UploadedSurface:
        device, textures = self._device, _textures(surface)
        values: list[float] = []
        resources = []
        for name, texture in zip(MAPS, textures, strict=True):
            if texture:
                rows = texture.uv_transform
                values += [*rows[:3], 1 + filter_bits(texture), *rows[3:], texture.uv_set != 0]
                view = self._view(texture.image, _SRGB if name in ("color", "emissive") else _LINEAR)
                resources += [view, _sampler(device, texture.wrap_u, texture.wrap_v)]
            else:
                values += [0] * 8
                resources += [_placeholder(device), _sampler(device, "repeat", "repeat")]
        record = np.concatenate(
            [pack_factors(surface).view(np.uint8), np.array(values, np.float32).view(np.uint8)]
        )
        group = device.bind(layouts(device).surface, device.buffer(record, "STORAGE", "record"), *resources)
        return UploadedSurface(surface, group, any(textures))

    def _view(self, image: Image, format: str) -> Handle:
        views = self.images[image]
        if format not in views:
            views[format] = _mipmapped(self._device, image, format).create_view()
        return views[format]


def _textures(surface: Surface) -> list[Texture | None]:
    return [getattr(surface, f"{name}_texture") for name in MAPS]


def _mipmapped(device: Device, image: Image, format: str) -> Handle:
    height, width = image.pixels.shape[:2]
    count = max(width, height).bit_length()
    texture = device.upload_texture(image.pixels, format, "texture", count)
    levels = [texture.create_view(base_mip_level=level, mip_level_count=1) for level in range(count)]
    for level in range(1, count):
        size = max(width >> level, 1), max(height >> level, 1)
        device.fullscreen(mipmap_pipeline(device, format), levels[level], size, levels[level - 1])
    return texture


@cache
def _sampler(device: Device, wrap_u: Wrap, wrap_v: Wrap) -> Handle:
    return device.handle.create_sampler(
        address_mode_u=_ADDRESS_MODES[wrap_u],
        address_mode_v=_ADDRESS_MODES[wrap_v],
        mag_filter="linear",
        min_filter="linear",
    )


@cache
def _placeholder(device: Device) -> Handle:
    """Every binding needs a texture, even one that is never read."""
    return device.upload_texture(np.zeros((1, 1, 4), np.uint8), _LINEAR, "texture").create_view()
