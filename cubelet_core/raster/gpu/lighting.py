"""A `Setting` as the shaders take it: the records of `shaders/lighting.wgsl`, in view space."""

import math
from typing import get_args

import numpy as np

from cubelet_core.geometry.rotations import normalized
from cubelet_core.raster.gpu.device import Device, Handle
from cubelet_core.raster.gpu.pipelines import layouts
from cubelet_core.raster.gpu.shadows import Shadow, ShadowMaps
from cubelet_core.raster.setting import Lamp, Setting, ToneMapping
from cubelet_core.raster.shadow_views import texels_from_world
from cubelet_core.raster.view import View

_KINDS = ("directional", "point", "spot")
_LAMP_FLOATS, _SHADOW_FLOATS = 16, 20


def bind_setting(device: Device, setting: Setting, maps: ShadowMaps, view: View, aspect: float) -> Handle:
    """Brings the shadow maps up to date on the way."""
    shadows = maps.update(setting.lamps, view, aspect)
    lamps = np.zeros((max(len(setting.lamps), 1), _LAMP_FLOATS + _SHADOW_FLOATS), np.float32)
    for index, lamp in enumerate(setting.lamps):
        lamps[index, :_LAMP_FLOATS] = _lamp(lamp, view)
        if index in shadows:
            lamps[index, _LAMP_FLOATS:] = _shadow(shadows[index], view)
    buffers = device.record(_setting(setting)), device.buffer(lamps, "STORAGE", "lamps")
    return device.bind(layouts(device).setting, *buffers, maps.layers)


def _setting(setting: Setting) -> list[float]:
    fog = setting.fog
    return [
        *np.divide(setting.ambient, math.pi),
        len(setting.lamps),
        *np.clip(fog.color if fog else (0, 0, 0), 0, 1),
        get_args(ToneMapping).index(setting.tone_mapping),
        *((fog.near, 1 / max(fog.far - fog.near, 1e-6)) if fog else (0, 0)),
        *(setting.exposure, 0),
    ]


def _lamp(lamp: Lamp, view: View) -> list[float]:
    view_from_world, cos_outer = view.view_from_world, math.cos(lamp.angle)
    return [
        *np.divide(lamp.color, math.pi),
        _KINDS.index(lamp.kind),
        *view_from_world @ (*lamp.position, 1),
        1 / lamp.range / lamp.range if lamp.range > 0 else 0,
        *-view_from_world[:, :3] @ normalized(lamp.direction),
        lamp.decay,
        *(cos_outer, 1 / max(math.cos(lamp.angle * (1 - lamp.penumbra)) - cos_outer, 1e-6), 0, 0),
    ]


def _shadow(shadow: Shadow, view: View) -> list[float]:
    return [
        *(texels_from_world(shadow.view, shadow.size) @ view.world_from_view).ravel(),
        *(shadow.layer, shadow.size, 2 * shadow.view.half_height / shadow.size, shadow.view.perspective),
        *(*shadow.depth, 0, 0),
    ]
