"""The shaders with their fixed state. Each combination is compiled when it is first drawn with."""

from functools import cache
from typing import Any, Literal, NamedTuple

from cubelet_core.assets.model import AlphaMode
from cubelet_core.raster.gpu.device import Device, Handle
from cubelet_core.raster.layouts import wgsl_source

Stage = Literal["shadow", "depth_pass", "color_pass", "glass_pass"]

DEPTH_BUFFER, DEPTHS, IDS, SAMPLE_COLORS, COLORS = (
    "depth32float",
    "r32float",
    "r32sint",
    "rgba16float",
    "rgba8unorm",
)
# In the shader's order.
MAPS = ("color", "emissive", "metalness", "roughness", "occlusion", "normal", "transmission")

_TARGETS = {
    "shadow": [],
    "depth_pass": [DEPTHS, IDS],
    "color_pass": [SAMPLE_COLORS],
    "glass_pass": [SAMPLE_COLORS] * 3,
}
_OVER = {"src_factor": "one", "dst_factor": "one-minus-src-alpha", "operation": "add"}
_STORAGE = {"buffer": {"type": "read-only-storage"}}
_MAP = ({"texture": {"sample_type": "float"}}, {"sampler": {"type": "filtering"}})
_SHADOW_MAPS = {"texture": {"sample_type": "unfilterable-float", "view_dimension": "2d-array"}}


class PipelineKey(NamedTuple):
    """What a pipeline must know of a batch."""

    alpha_mode: AlphaMode
    textured: bool
    is_lines: bool
    mirrored: bool
    cull: Literal["none", "front", "back"]
    has_tangents: bool
    is_glass: bool


class Layouts(NamedTuple):
    """Of the bind groups, in the shaders' order."""

    scene: Handle
    surface: Handle
    settings: Handle


@cache
def layouts(device: Device) -> Layouts:
    def layout(stages: str, *kinds: dict[str, Any]) -> Handle:
        entries = [{"binding": number, "visibility": stages, **kind} for number, kind in enumerate(kinds)]
        return device.handle.create_bind_group_layout(entries=entries)

    return Layouts(
        layout("VERTEX|FRAGMENT", *[_STORAGE] * 4),
        layout("FRAGMENT", _STORAGE, *_MAP * len(MAPS)),
        layout("FRAGMENT", _STORAGE, _STORAGE, _SHADOW_MAPS, _STORAGE, _STORAGE, _SHADOW_MAPS),
    )


@cache
def mesh_pipeline(device: Device, stage: Stage, samples: int, key: PipelineKey, environment: bool) -> Handle:
    shaded = stage in ("color_pass", "glass_pass")
    blended = shaded and (key.alpha_mode == "blend" or key.is_glass)
    alpha_test = key.alpha_mode == "mask" or (key.alpha_mode == "blend" and not shaded)
    constants = {
        "TEXTURED": key.textured and (alpha_test or shaded),
        "ALPHA_TEST": alpha_test,
        "BLENDED": blended,
        "LINES": key.is_lines,
        "ENVIRONMENT": environment,
    }
    buffers = [_attributes("instance", 0, "uint32", 1), _attributes("vertex", 1, "float32", 3, 3, 4, 4)]
    if key.is_lines:
        buffers.append(_attributes("vertex", 5, "float32", 3, 3, 4, 4, 2))
    elif key.has_tangents:
        buffers.append(_attributes("vertex", 5, "float32", 4))
    blend = {"color": _OVER, "alpha": _OVER} if blended else None
    groups = layouts(device)[: 3 if shaded else 2]
    module = _mesh_shader(device)
    return device.handle.create_render_pipeline(
        layout=device.handle.create_pipeline_layout(bind_group_layouts=groups),
        vertex={
            "module": module,
            "entry_point": "line" if key.is_lines else "tangent_triangle" if key.has_tangents else "triangle",
            "buffers": buffers,
            "constants": constants,
        },
        primitive={"front_face": "cw" if key.mirrored else "ccw", "cull_mode": key.cull},
        depth_stencil={
            "format": DEPTH_BUFFER,
            "depth_write_enabled": not blended,
            "depth_compare": "greater",
        },
        multisample={"count": samples},
        fragment={
            "module": module,
            "entry_point": stage,
            "targets": [{"format": format, "blend": blend} for format in _TARGETS[stage]],
            "constants": constants,
        },
    )


@cache
def sprite_pipeline(device: Device, stage: Stage, samples: int) -> Handle:
    shaded, module = stage == "color_pass", _mesh_shader(device)
    constants = {"TEXTURED": True, "ALPHA_TEST": False, "BLENDED": True, "LINES": False, "ENVIRONMENT": False}
    records = _attributes("instance", 0, "float32", 4, 4, 2, 2)
    records["attributes"][-1]["format"] = "sint32x2"
    blend = {"color": _OVER, "alpha": _OVER} if shaded else None
    return device.handle.create_render_pipeline(
        layout=device.handle.create_pipeline_layout(bind_group_layouts=layouts(device)[: 3 if shaded else 2]),
        vertex={"module": module, "entry_point": "sprite", "buffers": [records], "constants": constants},
        primitive={"topology": "triangle-strip"},
        depth_stencil={"format": DEPTH_BUFFER, "depth_write_enabled": not shaded, "depth_compare": "greater"},
        multisample={"count": samples},
        fragment={
            "module": module,
            "entry_point": f"sprite_{stage}",
            "targets": [{"format": format, "blend": blend} for format in _TARGETS[stage]],
            "constants": constants,
        },
    )


@cache
def mipmap_pipeline(device: Device, format: str) -> Handle:
    return _fullscreen_pipeline(device, device.shader("fullscreen", "mipmaps"), format, {})


@cache
def resolve_pipeline(device: Device, samples: int, sky: bool, glass: bool) -> Handle:
    kind = "texture_2d" if samples == 1 else "texture_multisampled_2d"
    prelude = f"alias Samples = {kind}<f32>; const SAMPLES = {samples};"
    return _fullscreen_pipeline(
        device,
        device.shader("fullscreen", "view", "srgb", "resolve", prelude=prelude),
        COLORS,
        {"SKY": sky, "GLASS": glass},
    )


@cache
def skybox_pipeline(device: Device) -> Handle:
    module = device.shader(
        "fullscreen", "view", "environment", "srgb", "encoding", "skybox", prelude=wgsl_source()
    )
    return _fullscreen_pipeline(device, module, COLORS, {})


@cache
def _mesh_shader(device: Device) -> Handle:
    names = (
        "view",
        "skinning",
        "vertices",
        "sampling",
        "environment",
        "lighting",
        "srgb",
        "encoding",
        "stages",
        "sprites",
    )
    return device.shader(*names, prelude=wgsl_source())


def _fullscreen_pipeline(device: Device, module: Handle, format: str, constants: dict[str, bool]) -> Handle:
    return device.handle.create_render_pipeline(
        layout="auto",
        vertex={"module": module, "entry_point": "fullscreen", "constants": constants},
        fragment={
            "module": module,
            "entry_point": "main",
            "targets": [{"format": format}],
            "constants": constants,
        },
    )


def _attributes(step: str, first_location: int, scalar: str, *widths: int) -> dict[str, Any]:
    """A vertex buffer of tightly packed vectors of four-byte numbers."""
    attributes = [
        {
            "format": scalar if width == 1 else f"{scalar}x{width}",
            "offset": 4 * sum(widths[:index]),
            "shader_location": first_location + index,
        }
        for index, width in enumerate(widths)
    ]
    return {"array_stride": 4 * sum(widths), "step_mode": step, "attributes": attributes}
