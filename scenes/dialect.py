"""The editor's habits: older spellings, and the keys that it writes and we have no use for."""

from typing import Any

from components.camera import Camera
from components.character import CharacterController
from components.light import Light
from components.material import Material
from components.meshes import GeometryAsset, GeometryOptions, Instance, Instanced
from components.physics import RigidBody
from components.sound import Sound
from components.voxels import CubeObject

# These are kept for saving, and not warned about.
DOCUMENT_KEYS = (
    *("$schema", "formatVersion", "metadata", "name", "version", "prefabs"),
    *("timestamp", "totalEntities", "inputAssets", "lockedEntityIds", "meshes", "assetReferences"),
    "imageData",  # read by embedded_images.py
)
ENTITY_KEYS = ("tags", "persistentId")
BOOKKEEPING_COMPONENTS = ("PersistentId", "PrefabInstance")
UNUSED_KEYS: dict[type, tuple[str, ...]] = {
    Camera: (
        *("hdr", "enablePostProcessing", "postProcessingPreset"),
        *("skyboxScale", "skyboxRotation", "skyboxRepeat", "skyboxOffset", "skyboxIntensity", "skyboxBlur"),
    ),
    CharacterController: (
        "skinWidth",
        "snapMaxSpeed",
        "maxDepenetrationPerFrame",
        "pushStrength",
        "maxPushMass",
    ),
    CubeObject: ("voxelData",),  # read by edited_voxels.py
    Light: ("shadowBias", "shadowRadius"),
    Material: ("id", "name", "materialType", "type"),
    GeometryAsset: ("geometryId",),
    GeometryOptions: ("recomputeTangents", "computeBounds"),
    Instanced: ("capacity", "frustumCulled"),
    Instance: ("userData",),
    Sound: ("format",),
}

# These are kept too, and reported once, since the scene will not behave as it does in the editor.
COMPONENTS_NOT_RUN = ("Script", "LuaScript", "Animation", "CustomShape")

_OLD_KEYS: dict[type, dict[str, str]] = {
    Light: {"type": "lightType", "castShadows": "castShadow"},
    RigidBody: {"type": "bodyType"},
    Material: {
        "albedoColor": "color",
        "albedo": "color",
        "emissiveColor": "emissive",
        "metallic": "metalness",
    },
}
OLD_VALUES: dict[type, dict[str, dict[object, object]]] = {
    RigidBody: {"bodyType": {"static": "fixed"}},
    Camera: {"clearFlags": {"color": "solidColor"}, "followTarget": {0: None}},
}


def modernized(kind: type, given: dict[str, Any]) -> dict[str, Any]:
    """A component's keys and values under today's spellings. Where both are given, today's wins."""
    if kind not in _OLD_KEYS and kind not in OLD_VALUES:
        return given
    modern = dict(given)
    for old, new in _OLD_KEYS.get(kind, {}).items():
        if old in modern:
            modern.setdefault(new, modern.pop(old))
    for key, values in OLD_VALUES.get(kind, {}).items():
        value: Any = modern.get(key)
        if type(value) in (str, int, float):
            modern[key] = values.get(value.lower() if isinstance(value, str) else value, value)
    if kind is Material:
        modern |= {key: _hex(modern[key]) for key in ("color", "emissive") if key in modern}
        if "emissiveColor" in given:  # that spelling has no separate intensity
            modern.setdefault("emissiveIntensity", 1)
    return modern


def _hex(color: Any) -> Any:
    """A list or an object of sRGB values from 0 to 1 as a hex code. Anything else is left to be refused."""
    values = [color.get(key) for key in "rgb"] if isinstance(color, dict) else color
    if not isinstance(values, list) or len(values) not in (3, 4):
        return color
    if not all(type(value) in (int, float) and 0 <= value <= 1 for value in values):
        return color
    return "#" + bytes(round(255 * value) for value in values[:3]).hex()
