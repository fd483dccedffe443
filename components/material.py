"""Materials, and the table in which entities find them by id."""

from collections.abc import Iterator, MutableMapping
from typing import Literal

from components.values import FilePath, Finite, Fraction, HexColor, NonNegative
from ecs.component import Component, check, unwatch, watch


class Material(Component):
    """How a surface looks. A field left at None is inherited, and in the end is `DEFAULT_MATERIAL`'s."""

    shader: Literal["standard", "unlit"] | None = None
    color: HexColor | None = None
    """sRGB. With an albedo texture the standard shader ignores it, as the editor does."""
    metalness: Fraction | None = None
    roughness: Fraction | None = None
    emissive: HexColor | None = None
    emissive_intensity: NonNegative | None = None

    albedo_texture: FilePath | None = None
    normal_texture: FilePath | None = None
    metallic_texture: FilePath | None = None
    roughness_texture: FilePath | None = None
    emissive_texture: FilePath | None = None
    occlusion_texture: FilePath | None = None
    normal_scale: Finite | None = None
    occlusion_strength: Fraction | None = None
    # Textures are read at uv · repeat + offset, with v = 0 at the bottom of the image.
    texture_repeat_x: Finite | None = None
    texture_repeat_y: Finite | None = None
    texture_offset_x: Finite | None = None
    texture_offset_y: Finite | None = None

    opacity: Fraction | None = None
    """Below 1 the surface is blended, as it is with `transparent` or the alpha mode "blend"."""
    transparent: bool | None = None
    alpha_mode: Literal["opaque", "mask", "blend"] | None = None
    alpha_cutoff: Fraction | None = None
    double_sided: bool | None = None


DEFAULT_MATERIAL = Material(
    shader="standard",
    color="#cccccc",
    metalness=0,
    roughness=0.7,
    emissive="#000000",
    emissive_intensity=0,
    normal_scale=1,
    occlusion_strength=1,
    texture_repeat_x=1,
    texture_repeat_y=1,
    texture_offset_x=0,
    texture_offset_y=0,
    opacity=1,
    transparent=False,
    alpha_mode="opaque",
    alpha_cutoff=0.5,
    double_sided=False,
)


class Materials(MutableMapping[str, Material]):
    """A resource: materials by id. Replacing one, or assigning to its fields, shows in the next frame."""

    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}
        self._changed: set[str] = set()

    def __getitem__(self, material_id: str) -> Material:
        return self._entries[material_id].material

    def __setitem__(self, material_id: str, material: Material) -> None:
        entry = _Entry(material_id, material, self._changed)
        check(material, entry)
        self.pop(material_id, None)
        self._entries[material_id] = entry
        self._changed.add(material_id)
        watch(material, entry)

    def __delitem__(self, material_id: str) -> None:
        entry = self._entries.pop(material_id)
        self._changed.add(material_id)
        unwatch(entry.material, entry)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def take_changed(self) -> set[str]:
        """The ids that were set, changed or deleted since the last call."""
        changed = self._changed.copy()
        self._changed.clear()
        return changed


class _Entry:
    def __init__(self, material_id: str, material: Material, changed_ids: set[str]) -> None:
        self.material_id, self.material, self._changed_ids = material_id, material, changed_ids

    def changed(self, field: str) -> None:
        self._changed_ids.add(self.material_id)

    def describe(self) -> str:
        return f"material {self.material_id!r}"
