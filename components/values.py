"""Field types with their allowed ranges. None admits NaN or infinity."""

from typing import Annotated

from msgspec import Meta

from cubelet_core.assets.color_spellings import as_code, as_linear, as_srgb

_HUGE = 1e30  # well within float32, which meshes and physics engines use

Finite = Annotated[float, Meta(ge=-_HUGE, le=_HUGE)]
Positive = Annotated[float, Meta(gt=0, le=_HUGE)]
NonNegative = Annotated[float, Meta(ge=0, le=_HUGE)]
Fraction = Annotated[float, Meta(ge=0, le=1)]

# A scene may spell these as a list, or as an object with the "keys". "keyed" ones are saved as objects.
Vec3 = Annotated[tuple[Finite, Finite, Finite], Meta(extra={"keys": "xyz"})]
KeyedVec3 = Annotated[tuple[Finite, Finite, Finite], Meta(extra={"keys": "xyz", "keyed": True})]
Rotation = Annotated[tuple[Finite, ...], Meta(min_length=3, max_length=4, extra={"keys": "xyzw"})]
"""Three Euler angles in degrees (Rx·Ry·Rz), or a quaternion x, y, z, w."""
Rgb = Annotated[
    tuple[NonNegative, NonNegative, NonNegative],
    Meta(extra={"keys": "rgb", "keyed": True, "respell": as_linear}),
]
Rgba = Annotated[
    tuple[Fraction, ...],
    Meta(min_length=3, max_length=4, extra={"keys": "rgba", "keyed": True, "respell": as_srgb}),
]
HexCode = Annotated[str, Meta(pattern="^#?([0-9a-fA-F]{3}){1,2}(?!\\n)$")]
"""For a field in which numbers mean something other than a colour."""
HexColor = Annotated[HexCode, Meta(extra={"respell": as_code})]

FilePath = Annotated[str, Meta(extra={"path": True})]
"""A file, relative to the scene or to the asset root. Empty for none."""
EntityRef = Annotated[int | None, Meta(extra={"entity": True})]
"""Another entity, or None. A scene gives its `id` or its name."""
