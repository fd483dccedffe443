"""The records and constants that Python, the kernels and the shaders share, defined once.

`setup.py` turns them into Cython for the kernels, and the GPU renderer into WGSL. It runs this file before
anything is installed, so the file imports nothing but the standard library.
"""

from typing import Literal, NamedTuple

Scalar = Literal["f4", "f8", "i4", "i8"]

CASTS_SHADOW, RECEIVES_SHADOW, TINTED, HAS_LOD, MIRRORED = 1, 2, 4, 8, 16  # the last only on the GPU
FLAGS = {
    "CASTS_SHADOW": CASTS_SHADOW,
    "RECEIVES_SHADOW": RECEIVES_SHADOW,
    "TINTED": TINTED,
    "HAS_LOD": HAS_LOD,
    "MIRRORED": MIRRORED,
}
# The bits of a texture's filter.
MAGNIFY_NEAREST, MINIFY_NEAREST, MIPMAPPED, TRILINEAR = 1, 2, 4, 8
MAX_ANISOTROPY = 8
# A pose begins with these numbers: one that changes with it, and one that is 1 while it is not to be drawn.
POSE_VERSION, POSE_CULLED, POSE_HEADER = 0, 1, 2
# The bits of a sprite's kind. Above them are the number of its surface, or 0, and then its frame of a sheet.
SPRITE_ROUND, SPRITE_SOFT, SPRITE_ADDITIVE, SPRITE_UPRIGHT, SPRITE_LABELLED = 1, 2, 4, 8, 16
SPRITE_TEXTURE_SHIFT, SPRITE_TEXTURES, SPRITE_FRAME_SHIFT = 8, 4095, 20
# Records hold a choice as its place in one of these.
LIGHT_KINDS = ("directional", "point", "spot")
ALPHA_MODES = ("opaque", "mask", "blend")
TONE_MAPPINGS = ("none", "linear", "reinhard", "cineon", "aces", "agx", "neutral")
ENVIRONMENT_LEVELS = 11  # of an environment map, for even steps of roughness from 0 to 1

_CONSTANTS = FLAGS | {"POSE_VERSION": POSE_VERSION, "POSE_CULLED": POSE_CULLED, "POSE_HEADER": POSE_HEADER}
_CONSTANTS |= {
    "ENVIRONMENT_LEVELS": ENVIRONMENT_LEVELS,
    "MAGNIFY_NEAREST": MAGNIFY_NEAREST,
    "MINIFY_NEAREST": MINIFY_NEAREST,
    "MIPMAPPED": MIPMAPPED,
    "TRILINEAR": TRILINEAR,
    "MAX_ANISOTROPY": MAX_ANISOTROPY,
}
_CONSTANTS |= {name: value for name, value in globals().items() if name.startswith("SPRITE_")}
_CONSTANTS |= {
    prefix + choice.upper(): number
    for prefix, choices in (("", LIGHT_KINDS), ("", ALPHA_MODES), ("TONE_", TONE_MAPPINGS))
    for number, choice in enumerate(choices)
}
_C_TYPES = {"f4": "float", "f8": "double", "i4": "int", "i8": "int64_t"}
_WGSL_TYPES = {1: "f32", 2: "vec2f", 3: "vec3f", 4: "vec4f", 12: "mat3x4f"}


class Field(NamedTuple):
    name: str
    scalar: Scalar = "f4"
    length: int = 1


class Layout(NamedTuple):
    """Its fields lie end to end, so they are ordered and padded for C and, if shaders read it, for WGSL."""

    name: str
    fields: tuple[Field, ...]

    def numpy(self) -> list[tuple[str, str, tuple[int, ...]]]:
        """What `numpy.dtype` takes. Twelve numbers are three rows of a matrix."""
        shapes: dict[int, tuple[int, ...]] = {1: (), 12: (3, 4)}
        return [(name, scalar, shapes.get(length, (length,))) for name, scalar, length in self.fields]

    def cython(self) -> str:
        lines = (
            f"    {_C_TYPES[scalar]} {name}" + (f"[{length}]" if length > 1 else "")
            for name, scalar, length in self.fields
        )
        return "\n".join([f"cdef struct {self.name}:", *lines])

    def wgsl(self) -> str:
        lines, offset = [], 0
        for name, scalar, length in self.fields:
            assert offset % {1: 1, 2: 2}.get(length, 4) == 0, f"WGSL would pad before {self.name}.{name}"
            lines.append(f"    {name}: {'i32' if scalar == 'i4' else _WGSL_TYPES[length]},")
            offset += length
        assert offset % 4 == 0, f"WGSL would pad the end of {self.name}"
        return "\n".join([f"struct {self.name} {{", *lines, "}"])


PART = Layout(  # one instance of a mesh within a model, which any number of items share
    "Part",
    (
        Field("local_from_mesh", "f8", 12),
        Field("lod_distances", "f8", 2),  # metres from the camera: it shows from the first, up to the second
        Field("serial", "i8"),  # never used again in the process
        Field("tint", "f4", 3),
        Field("mesh", "i4"),  # a slot of `DrawList.meshes`, or -1 in an unused part
        Field("surface", "i4"),
        Field("flags", "i4"),
        Field("index", "i4"),  # among its model's parts
        Field("padding"),
        # Where these begin within its item's pose, or -1 for what it does not have.
        Field("pose_matrix", "i4"),  # 3x4; it comes between `local_from_mesh` and the mesh
        Field("pose_joints", "i4"),  # a 3x4 matrix for each joint of the mesh's skin
        Field("pose_weights", "i4"),  # of the mesh's morph targets
        Field("pose_box", "i4"),  # the centre and half extents of the deformed mesh
    ),
)
ITEM = Layout(  # a part of one entity
    "Item",
    (
        Field("row", "i4"),  # of the world matrix, in the array given with each render
        Field("entity", "i4"),
        Field("part", "i4"),  # -1 in an unused item
        Field("pose", "i4"),  # where its pose begins in `DrawList.poses`, or -1
    ),
)
FACTORS = Layout(  # a surface without its textures
    "Factors",
    (
        Field("color", "f4", 4),
        Field("emissive", "f4", 3),
        Field("unlit", "i4"),
        Field("metalness"),
        Field("roughness"),
        Field("normal_scale"),
        Field("occlusion_strength"),
        Field("alpha_cutoff"),
        Field("alpha_mode", "i4"),
        Field("double_sided", "i4"),
        Field("transmission"),  # 0 unless it is glass
    ),
)
SETTINGS = Layout(
    "Settings",
    (
        Field("ambient", "f4", 3),  # linear, over pi
        Field("light_count", "i4"),
        Field("fog_color", "f4", 3),  # sRGB, from 0 to 255
        Field("tone_mapping", "i4"),
        Field("fog_start"),  # metres
        Field("fog_rate"),  # per metre; 0 for no fog
        Field("exposure"),
        Field("environment_intensity"),  # 0 for no environment
        Field("environment_from_view", "f4", 12),  # a rotation, which a renderer fills in for each view
    ),
)
LIGHT = Layout(  # a renderer fills in `position`, `toward` and the shadows for each view
    "Light",
    (
        Field("color", "f4", 3),  # linear, times the intensity, over pi
        Field("kind", "i4"),
        Field("position", "f4", 3),  # in view space
        Field("inverse_range_squared"),
        Field("toward", "f4", 3),  # against the way that the light travels, in view space
        Field("decay"),
        Field("cos_outer"),
        Field("inverse_cos_width"),
        Field("first_shadow", "i4"),
        Field("shadow_count", "i4"),
    ),
)
SHADOW = Layout(  # one of a light's shadow maps. A point is looked up in the first that holds it
    "Shadow",
    (
        Field("texels_from_view", "f4", 12),  # rows: texel x and y (times depth, in perspective), and depth
        Field("clip_depth", "f4", 2),  # on the GPU: the scale and offset from metres to the map's clip space
        Field("texel_size"),  # metres, at a depth of 1 m in perspective
        Field("size", "i4"),  # texels a side
        Field("perspective", "i4"),
        Field("fade"),  # texels along its border, across which it gives way to the next map
        Field("layer", "i4"),  # on the GPU
        Field("padding"),
    ),
)
SPRITE = Layout(  # a quad that faces the camera
    "Sprite",
    (
        Field("position", "f4", 3),  # of its centre, in the world
        Field("half_width"),  # metres
        Field("color", "f4", 4),  # linear, and alpha
        Field("half_height"),
        Field("angle"),  # radians, anticlockwise on the screen
        Field("kind", "i4"),
        Field("entity", "i4"),
    ),
)
INSTANCE = Layout(  # an item as the shaders take it
    "Instance",
    (
        Field("world_from_mesh", "f4", 12),  # its three rows
        Field("position_rest", "f4", 3),  # what rounding took from the translation
        Field("entity", "i4"),  # plus 1, so that a target cleared to zero shows nothing
        Field("tint", "f4", 3),
        Field("flags", "i4"),
        Field("deformation", "i4"),  # where its mesh's skin and morph targets begin, or -1
        Field("joints", "i4"),  # these two begin there in the poses
        Field("weights", "i4"),
        Field("padding"),
    ),
)


def cython_source() -> str:
    constants = "\n".join(["cdef enum:", *(f"    {name} = {value}" for name, value in _CONSTANTS.items())])
    structs = (layout.cython() for layout in (PART, ITEM, FACTORS, SETTINGS, LIGHT, SHADOW, SPRITE))
    return "\n\n".join([constants, *structs]) + "\n"


def wgsl_source() -> str:
    constants = (f"const {name} = {value};" for name, value in _CONSTANTS.items())
    return "\n".join(
        [*constants, *(layout.wgsl() for layout in (FACTORS, SETTINGS, LIGHT, SHADOW, SPRITE, INSTANCE))]
    )
