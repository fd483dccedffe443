"""Materials, and the table in which entities find them by id."""

import os
from collections.abc import Iterator, MutableMapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta
from msgspec.structs import astuple

from components.values import FilePath, Finite, Fraction, HexColor, NonNegative
from cubelet_core.assets.model import Image
from cubelet_core.assets.pixel_arrays import hex_from_numbers, image_from_array
from ecs.component import Component, check, unwatch, watch

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    Color = str | ArrayLike
    TextureSource = str | os.PathLike[str] | Image | ArrayLike
else:
    Color = Annotated[HexColor, Meta(extra={"convert": hex_from_numbers})]
    TextureSource = Annotated[FilePath, Meta(extra={"convert": image_from_array, "image": True})]


class Material(Component):
    """How a surface looks. A field left at None is inherited, and in the end has its default.

    A colour is a code such as "#ff8800", or three sRGB numbers from 0 to 1 or a `uint8` array of three, which
    become one.

    A texture is a PNG, JPEG, WebP or KTX2 file, an `Image`, or an array of (H, W), (H, W, 3) or (H, W, 4)
    with row 0 on top: floats from 0 to 1, or integers from 0 to 255. An array is copied into an `Image`, so
    assign it again after changing it. Materials that share an `Image` share its mipmaps, and snapshots do not
    copy it.
    """

    shader: Literal["standard", "unlit"] | None = None
    color: Color | None = None
    """sRGB. With an albedo texture the standard shader ignores it, as the editor does."""
    metalness: Fraction | None = None
    """A metal needs the camera's `environment` to look like one."""
    roughness: Fraction | None = None
    emissive: Color | None = None
    emissive_intensity: NonNegative | None = None
    """It multiplies `emissive`, so give both."""

    albedo_texture: TextureSource | None = None
    """The base colour."""
    normal_texture: TextureSource | None = None
    """Green is up."""
    metallic_texture: TextureSource | None = None
    """Its blue channel multiplies `metalness`."""
    roughness_texture: TextureSource | None = None
    """Its green channel multiplies `roughness`."""
    emissive_texture: TextureSource | None = None
    """It multiplies `emissive`."""
    occlusion_texture: TextureSource | None = None
    normal_scale: Finite | None = None
    occlusion_strength: Fraction | None = None
    texture_repeat_x: Finite | None = None
    """Textures are read at uv · repeat + offset, with v = 0 at the bottom of the image."""
    texture_repeat_y: Finite | None = None
    texture_offset_x: Finite | None = None
    texture_offset_y: Finite | None = None

    opacity: Fraction | None = None
    """Below 1 the surface is blended, as it is with `transparent` or the alpha mode "blend"."""
    transparent: bool | None = None
    alpha_mode: Literal["opaque", "mask", "blend"] | None = None
    alpha_cutoff: Fraction | None = None
    """The alpha under which "mask" cuts a surface out."""
    double_sided: bool | None = None
    transmission: Fraction | None = None
    """At 1 it is thin glass, which the colour tints. Give it a low `roughness`, and the camera an
    `environment` to reflect.
    """


MaterialFields = tuple[tuple[str, Any], ...]


def given_fields(material: Material | None) -> MaterialFields:
    """The names and values of the fields that are not None, as they are now."""
    pairs = zip(material.__struct_fields__, astuple(material), strict=True) if material else ()
    return tuple([pair for pair in pairs if pair[1] is not None])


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
    transmission=0,
)


class Materials(MutableMapping[str, Material]):
    """A resource: materials by id. Replacing one, or assigning to its fields, shows in the next frame."""

    def __init__(self) -> None:
        self._by_id: dict[str, Material] = {}
        self._changes = _Changes()

    def __getitem__(self, material_id: str) -> Material:
        return self._by_id[material_id]

    def __setitem__(self, material_id: str, material: Material) -> None:
        check(material, self._changes, material_id)
        self.pop(material_id, None)
        self._changes.ids.add(material_id)
        self._by_id[material_id] = material
        watch(material, self._changes, material_id)

    def __delitem__(self, material_id: str) -> None:
        unwatch(self._by_id.pop(material_id), self._changes, material_id)
        self._changes.ids.add(material_id)

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_id)

    def __len__(self) -> int:
        return len(self._by_id)

    @property
    def changed_ids(self) -> set[str]:
        """Those that were set, changed or deleted since the draw list last cleared this."""
        return self._changes.ids


class _Changes:
    def __init__(self) -> None:
        self.ids: set[str] = set()

    def changed(self, key: str, field: str) -> None:
        self.ids.add(key)

    def describe(self, key: str) -> str:
        return f"material {key!r}"
