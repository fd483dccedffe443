"""Materials as surfaces."""

import math
from collections.abc import Iterable
from typing import Any

import msgspec
import pygltflib

from cubelet_core.assets.gltf.document import Document
from cubelet_core.assets.gltf.textures import Textures
from cubelet_core.assets.model import AlphaMode, Surface, Texture
from cubelet_core.errors import AssetError

DEFAULT_SURFACE = Surface(metalness=1)  # as glTF defines it for a primitive without a material

_ALPHA_MODES: dict[str, AlphaMode] = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}
_MIN_METAL_SPECULAR = 0.25  # no common non-metal reflects this much head-on


class _SpecularGlossiness(msgspec.Struct, rename="camel"):
    diffuse_factor: list[float] = []
    diffuse_texture: pygltflib.TextureInfo | None = None
    glossiness_factor: float = 1
    # These two are not drawn, so a malformed one is no reason to refuse the file.
    specular_factor: Any = msgspec.field(default_factory=lambda: [1, 1, 1])
    specular_glossiness_texture: Any = None

    @property
    def is_plain_non_metal(self) -> bool:
        """Whether it looks much the same without its specular colour and texture."""
        channels = self.specular_factor if isinstance(self.specular_factor, list) else []
        is_metal = any(isinstance(each, int | float) and each > _MIN_METAL_SPECULAR for each in channels)
        return not is_metal and self.specular_glossiness_texture is None


class _EmissiveStrength(msgspec.Struct, rename="camel"):
    emissive_strength: float = 1


class _Transmission(msgspec.Struct, rename="camel"):
    transmission_factor: float = 0
    transmission_texture: pygltflib.TextureInfo | None = None


def read_surfaces(document: Document, textures: Textures, indices: Iterable[int]) -> dict[int, Surface]:
    """The surface of each of these materials. Equal materials get the same object."""
    materials = {index: _Material(document, index) for index in indices}
    textures.prepare(use for material in materials.values() for use in material.uses.values())
    distinct = {DEFAULT_SURFACE: DEFAULT_SURFACE}
    surfaces = {index: material.surface(textures) for index, material in materials.items()}
    return {index: distinct.setdefault(surface, surface) for index, surface in surfaces.items()}


class _Material:
    def __init__(self, document: Document, index: int) -> None:
        self._document = document
        self._place = f"materials[{index}]"
        self._material = material = document.gltf.materials[index]
        self._pbr = self._metallic_roughness()
        self._unlit = "KHR_materials_unlit" in material.extensions
        uses = {"baseColorTexture": self._pbr.baseColorTexture}
        if not self._unlit:
            uses["metallicRoughnessTexture"] = self._pbr.metallicRoughnessTexture
            uses |= {
                name: getattr(material, name)
                for name in ("emissiveTexture", "normalTexture", "occlusionTexture")
            }
        self.uses = {name: (use, f"{self._place}.{name}") for name, use in uses.items() if use}

    def surface(self, textures: Textures) -> Surface:
        material, pbr = self._material, self._pbr
        found = {name: textures.read(use, place) for name, (use, place) in self.uses.items()}
        red, green, blue, alpha = self._color(pbr.baseColorFactor, (1, 1, 1, 1), "baseColorFactor")
        if material.alphaMode not in _ALPHA_MODES:
            raise self._document.error(
                self._place, f"alphaMode must be OPAQUE, MASK or BLEND, not {material.alphaMode}"
            )
        cutoff = 0.5 if material.alphaCutoff is None else material.alphaCutoff
        normal, occlusion = material.normalTexture, material.occlusionTexture
        # The factor of a lost emissive texture is mostly white, and would drown the plain colour.
        is_dark = self._unlit or ("emissiveTexture" in found and found["emissiveTexture"] is None)
        transmission, transmission_texture = self._transmission(textures)
        return Surface(
            color=(red, green, blue, min(alpha, 1)),
            metalness=self._fraction(pbr.metallicFactor, "metallicFactor"),
            roughness=self._fraction(pbr.roughnessFactor, "roughnessFactor"),
            emissive=(0, 0, 0) if is_dark else self._emissive(),
            color_texture=found.get("baseColorTexture"),
            emissive_texture=found.get("emissiveTexture"),
            metalness_texture=found.get("metallicRoughnessTexture"),
            roughness_texture=found.get("metallicRoughnessTexture"),
            occlusion_texture=found.get("occlusionTexture"),
            normal_texture=found.get("normalTexture"),
            normal_scale=self._finite(normal.scale, "normalTexture.scale") if normal else 1,
            occlusion_strength=self._fraction(occlusion.strength, "occlusionTexture.strength")
            if occlusion
            else 1,
            alpha_mode=_ALPHA_MODES[material.alphaMode],
            alpha_cutoff=self._finite(cutoff, "alphaCutoff"),
            double_sided=material.doubleSided,
            unlit=self._unlit,
            transmission=transmission,
            transmission_texture=transmission_texture,
        )

    def _transmission(self, textures: Textures) -> tuple[float, Texture | None]:
        """A model can do without it, so a fault in it is only a warning."""
        try:
            glass = self._document.extension(
                self._material, "KHR_materials_transmission", _Transmission, self._place
            )
            if self._unlit or not (glass and glass.transmission_factor):
                return 0, None
            use = glass.transmission_texture
            texture = textures.read(use, f"{self._place}.transmissionTexture") if use else None
            return self._fraction(glass.transmission_factor, "transmissionFactor"), texture
        except AssetError as error:
            self._document.warnings[f"{error}; the glass is left out"] = None
            return 0, None

    def _metallic_roughness(self) -> Any:
        """A specular-glossiness material is taken as a non-metal of its diffuse colour."""
        name = "KHR_materials_pbrSpecularGlossiness"
        if glossy := self._document.extension(self._material, name, _SpecularGlossiness, self._place):
            if not glossy.is_plain_non_metal:
                self._document.warn_once(
                    self._place, f"the specular colour and texture of {name} are left out"
                )
            return pygltflib.PbrMetallicRoughness(
                baseColorFactor=glossy.diffuse_factor,
                baseColorTexture=glossy.diffuse_texture,
                metallicFactor=0,
                roughnessFactor=1 - glossy.glossiness_factor,
            )
        return self._material.pbrMetallicRoughness or pygltflib.PbrMetallicRoughness()

    def _emissive(self) -> tuple[float, float, float]:
        name = "KHR_materials_emissive_strength"
        boost = self._document.extension(self._material, name, _EmissiveStrength, self._place)
        strength = boost.emissive_strength if boost else 1
        factor = [channel * strength for channel in self._material.emissiveFactor]
        red, green, blue = self._color(factor, (0, 0, 0), "emissiveFactor")
        return red, green, blue

    def _color(self, values: list[float], default: tuple[float, ...], field: str) -> list[float]:
        channels = self._document.numbers(values, default, f"{self._place}.{field}")
        return [max(self._finite(channel, field), 0) for channel in channels]

    def _fraction(self, value: float, field: str) -> float:
        return min(max(self._finite(value, field), 0), 1)

    def _finite(self, value: float, field: str) -> float:
        if not math.isfinite(value):
            raise self._document.error(f"{self._place}.{field}", f"must be finite, not {value}")
        return value
