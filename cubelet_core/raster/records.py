"""Surfaces, lights and render settings as the records that both renderers read."""

import math
from typing import get_args

import numpy as np

from cubelet_core.arrays import Array, Floats
from cubelet_core.assets.model import MinFilter, Surface, Texture
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.rotations import Y_UP, world_from_upright
from cubelet_core.raster import layouts
from cubelet_core.raster.settings import Environment, Light, RenderSettings

PART, ITEM, FACTORS, SETTINGS, LIGHT, SHADOW, INSTANCE = (
    np.dtype(layout.numpy())
    for layout in (
        layouts.PART,
        layouts.ITEM,
        layouts.FACTORS,
        layouts.SETTINGS,
        layouts.LIGHT,
        layouts.SHADOW,
        layouts.INSTANCE,
    )
)


def pack_factors(surface: Surface) -> Array:
    mode, transmission = layouts.ALPHA_MODES.index(surface.alpha_mode), min(surface.transmission, 1)
    return _packed(
        FACTORS,
        [vars(surface) | {"alpha_mode": mode, "transmission": transmission if surface.is_glass else 0}],
    )


def filter_bits(texture: Texture) -> int:
    name = texture.min_filter
    if name not in get_args(MinFilter):
        raise InvalidValueError(
            f"a texture's min_filter is one of {', '.join(get_args(MinFilter))}, not {name!r}"
        )
    return (
        layouts.MAGNIFY_NEAREST * bool(texture.nearest)
        | layouts.MINIFY_NEAREST * name.startswith("nearest")
        | layouts.MIPMAPPED * ("mipmap" in name)
        | layouts.TRILINEAR * name.endswith("mipmap_linear")
    )


def pack_settings(settings: RenderSettings) -> Array:
    fields: dict[str, object] = {
        "ambient": [value / math.pi for value in settings.ambient],
        "light_count": len(settings.lights),
        "tone_mapping": layouts.TONE_MAPPINGS.index(settings.tone_mapping),
        "exposure": settings.exposure,
    }
    if fog := settings.fog:
        color = [255 * min(max(value, 0), 1) for value in fog.color]
        fields |= {"fog_color": color, "fog_start": fog.near, "fog_rate": 1 / max(fog.far - fog.near, 1e-6)}
    if settings.environment:
        fields["environment_intensity"] = settings.environment.intensity
    return _packed(SETTINGS, [fields])


def environment_from_world(environment: Environment, up: tuple[float, float, float]) -> Floats:
    """Three rows that turn a direction in the world into the environment map's axes."""
    cos, sin = math.cos(environment.rotation), math.sin(environment.rotation)
    turn = np.array([(cos, 0, -sin, 0), (0, 1, 0, 0), (sin, 0, cos, 0)])
    if up != Y_UP:
        turn[:, :3] @= world_from_upright(up).T
    return turn


def pack_lights(lights: tuple[Light, ...]) -> Array:
    """The fields that do not depend on the view."""
    return _packed(LIGHT, list(map(_light_fields, lights)))


def _light_fields(light: Light) -> dict[str, object]:
    cos_outer, range_squared = math.cos(light.angle), light.range * light.range
    return {
        "color": [value / math.pi for value in light.color],
        "kind": layouts.LIGHT_KINDS.index(light.kind),
        "inverse_range_squared": (1 / range_squared if range_squared else math.inf) if light.range > 0 else 0,
        "decay": light.decay,
        "cos_outer": cos_outer,
        "inverse_cos_width": 1 / max(math.cos(light.angle * (1 - light.penumbra)) - cos_outer, 1e-6),
    }


def _packed(dtype: np.dtype[np.void], rows: list[dict[str, object]]) -> Array:
    """A field that a row lacks is zero."""
    names = dtype.names or ()
    with np.errstate(over="ignore"):
        return np.array([tuple([row.get(name, 0) for name in names]) for row in rows], dtype)
