"""Turns scene materials into the surfaces that a renderer takes."""

from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

from components.material import DEFAULT_MATERIAL, Material, MaterialFields, given_fields
from components.source_info import PathLocations
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.model import Image, Surface, Texture
from cubelet_core.errors import CubeletError
from cubelet_core.geometry.color import linear_from_hex
from ecs.warnings import Warnings
from ecs.world import World

_DEFAULTS = dict(given_fields(DEFAULT_MATERIAL))
_SAME_NAME = (
    "metalness",
    "roughness",
    "normal_scale",
    "occlusion_strength",
    "alpha_cutoff",
    "double_sided",
    "transmission",
)
_TEXTURES = {
    "albedo_texture": "color_texture",
    "normal_texture": "normal_texture",
    "metallic_texture": "metalness_texture",
    "roughness_texture": "roughness_texture",
    "emissive_texture": "emissive_texture",
    "occlusion_texture": "occlusion_texture",
}


def image_or_warning(world: World, path: str) -> Image | None:
    """A picture is still useful without one of its images, so that is no error."""
    try:
        return world.ensure_resource(AssetLibrary).image(path) if path else None
    except CubeletError as error:
        warn_of_image(world, path, error)
        return None


def warn_of_image(world: World, path: str, error: CubeletError) -> None:
    place = world.ensure_resource(PathLocations).get(path)
    world.ensure_resource(Warnings).add(f"{place}: image {error}" if place else f"image {error}", fault=True)


class Surfaces:
    def __init__(self, world: World) -> None:
        self._world = world
        # Held weakly, since a surface keeps its images alive.
        self._known: WeakValueDictionary[tuple[Surface | None, MaterialFields], Surface] = (
            WeakValueDictionary()
        )

    def from_material(self, material: Material | None, overrides: MaterialFields = ()) -> Surface:
        """The default material, under `material`, under `overrides`, field by field."""
        return self._cached(None, (*given_fields(material), *overrides))

    def overridden(self, surface: Surface, overrides: MaterialFields) -> Surface:
        """A model's own surface, with the fields that an inline material gives."""
        return self._cached(surface, overrides) if overrides else surface

    def _cached(self, base: Surface | None, fields: MaterialFields) -> Surface:
        return self._known.get((base, fields)) or self._known.setdefault(
            (base, fields), self._surface(base, fields)
        )

    def _surface(self, base: Surface | None, fields: MaterialFields) -> Surface:
        own = dict(fields)
        # A model's surface takes only what is given; any other has the defaults for the rest.
        full = _DEFAULTS | own
        given = own if base else full
        surface = base or Surface()
        changes = {name: given[name] for name in _SAME_NAME if name in given}
        changes |= {
            slot: self._texture(given[name], full) for name, slot in _TEXTURES.items() if name in given
        }
        if "shader" in given:
            changes["unlit"] = given["shader"] == "unlit"

        color = linear_from_hex(given["color"]) if "color" in given else surface.color[:3]
        if changes.get("color_texture") and not (changes.get("unlit") and "color" in own):
            color = (1, 1, 1)
        changes["color"] = (*color, given.get("opacity", surface.color[3]))
        emissive = linear_from_hex(given["emissive"]) if "emissive" in given else surface.emissive
        changes["emissive"] = tuple(value * given.get("emissive_intensity", 1) for value in emissive)

        changes["alpha_mode"] = given.get("alpha_mode", surface.alpha_mode)
        if changes["alpha_mode"] == "opaque" and (full["transparent"] or full["opacity"] < 1):
            changes["alpha_mode"] = "blend"
        return replace(surface, **changes)

    def _texture(self, source: str | Image, fields: dict[str, Any]) -> Texture | None:
        image = source if isinstance(source, Image) else image_or_warning(self._world, source)
        across, up = fields["texture_repeat_x"], fields["texture_repeat_y"]
        # A material's v runs up the image and a mesh's runs down.
        transform = (across, 0, fields["texture_offset_x"], 0, up, 1 - up - fields["texture_offset_y"])
        return Texture(image, uv_transform=transform) if image else None
