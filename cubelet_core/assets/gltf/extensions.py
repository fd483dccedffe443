"""Which extensions are read, which change nothing in a still picture, and which are left out."""

from collections.abc import Iterator
from typing import Any

_SUPPORTED = {
    "CESIUM_RTC",
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
}
LIGHTS = "KHR_lights_punctual"
# A texture in one of these formats either has a fallback that looks the same, or gives its own warning.
UNREAD_IMAGE_FORMATS = ("EXT_texture_avif", "MSFT_texture_dds")

# Metadata, behaviour, and alternatives to what is shown by default.
_NON_VISUAL = {
    "AGI_articulations",
    "AGI_stk_metadata",
    "EXT_feature_metadata",
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "EXT_structural_metadata",
    "FB_geometry_metadata",
    "FB_ngon_encoding",
    "KHR_implicit_shapes",
    "KHR_materials_variants",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "MSFT_lod",
    "VRMC_node_constraint",
    "VRMC_vrm",
}
_NON_VISUAL_SUBJECTS = {"animation", "audio", "collider", "interactivity", "physics", "springBone", "xmp"}
# Without an extension on one of these subjects, the shape is still right.
_COSMETIC_SUBJECTS = {"lights", "materials", "techniques", "texture"}

# Exporters write material extensions that are switched off. One has no effect while these fields keep
# their defaults.
_NEUTRAL: dict[str, dict[str, object]] = {
    "KHR_materials_anisotropy": {"anisotropyStrength": 0},
    "KHR_materials_clearcoat": {"clearcoatFactor": 0},
    "KHR_materials_diffuse_transmission": {"diffuseTransmissionFactor": 0},
    "KHR_materials_dispersion": {"dispersion": 0},
    "KHR_materials_ior": {"ior": 1.5},
    "KHR_materials_iridescence": {"iridescenceFactor": 0},
    "KHR_materials_sheen": {"sheenColorFactor": [0, 0, 0]},
    "KHR_materials_specular": {
        "specularFactor": 1,
        "specularTexture": None,
        "specularColorFactor": [1, 1, 1],
        "specularColorTexture": None,
    },
    "KHR_materials_volume": {"thicknessFactor": 0},
}


def refused(gltf: Any) -> Iterator[str]:
    """The required extensions without which the model's shape could be wrong."""
    for name in gltf.extensionsRequired:
        if _is_left_out(name) and _subject(name) not in _COSMETIC_SUBJECTS:
            yield name


def left_out(gltf: Any) -> Iterator[tuple[str, str]]:
    """The place and name of each extension that is not drawn and may change the look, once each."""
    places = dict.fromkeys(gltf.extensionsRequired, "extensionsRequired")
    for index, material in enumerate(gltf.materials):
        for name, fields in (material.extensions or {}).items():
            if not _is_neutral(name, fields):
                places.setdefault(name, f"materials[{index}]")
    for name in gltf.extensionsUsed:
        if name not in _NEUTRAL:
            places.setdefault(name, "extensionsUsed")
    return ((place, name) for name, place in places.items() if _is_left_out(name))


def _is_left_out(name: str) -> bool:
    is_non_visual = name in _NON_VISUAL or _subject(name) in _NON_VISUAL_SUBJECTS
    return not (name in _SUPPORTED or name in UNREAD_IMAGE_FORMATS or is_non_visual)


def _is_neutral(name: str, fields: object) -> bool:
    if name not in _NEUTRAL or not isinstance(fields, dict):
        return False
    return all(fields.get(field, default) == default for field, default in _NEUTRAL[name].items())


def _subject(name: str) -> str:
    """The word after the vendor's prefix."""
    return name.partition("_")[2].partition("_")[0]
