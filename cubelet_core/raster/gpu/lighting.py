"""Lights and render settings as the shaders take them, in view space."""

from functools import cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from cubelet_core.geometry.rotations import normalized
from cubelet_core.raster.gpu.device import Device, Handle
from cubelet_core.raster.gpu.pipelines import layouts
from cubelet_core.raster.gpu.shadows import ShadowMaps
from cubelet_core.raster.records import LIGHT, environment_from_view, pack_lights, pack_settings
from cubelet_core.raster.settings import EnvironmentMap, RenderSettings
from cubelet_core.raster.shadow_views import texels_from_world
from cubelet_core.raster.view import View

_environments: WeakKeyDictionary[EnvironmentMap, Handle] = WeakKeyDictionary()  # of the process's one device


class Lighting(NamedTuple):
    group: Handle
    settings: Handle
    environment: Handle | None


def bind_settings(
    device: Device, settings: RenderSettings, maps: ShadowMaps, view: View, aspect: float
) -> Lighting:
    """Brings the shadow maps up to date on the way."""
    view_from_world = view.view_from_world
    lights = pack_lights(settings.lights) if settings.lights else np.zeros(1, LIGHT)  # no buffer is empty
    for record, light in zip(lights, settings.lights, strict=False):
        record["position"] = view_from_world @ (*light.position, 1)
        record["toward"] = -view_from_world[:, :3] @ normalized(light.direction)
    for index, shadow in maps.update(settings.lights, view, aspect).items():
        record = lights[index]
        record["shadow_from_view"] = texels_from_world(shadow.view, shadow.size) @ view.world_from_view
        record["shadow_size"], record["shadow_layer"] = shadow.size, shadow.layer
        record["shadow_in_perspective"], record["shadow_depth"] = shadow.view.perspective, shadow.depth
        record["texel_size"] = 2 * shadow.view.half_height / shadow.size
    packed, texels = pack_settings(settings), None
    if environment := settings.environment:
        packed["environment_from_view"] = environment_from_view(environment, view)
        if environment.map not in _environments:
            _environments[environment.map] = device.buffer(environment.map.texels, "STORAGE", "environment")
        texels = _environments[environment.map]
    buffers = device.buffer(packed, "STORAGE", "record"), device.buffer(lights, "STORAGE", "lights")
    group = device.bind(layouts(device).settings, *buffers, maps.layers, texels or _placeholder(device))
    return Lighting(group, buffers[0], texels)


@cache
def _placeholder(device: Device) -> Handle:
    """Every binding needs a buffer, even one that is never read."""
    return device.record([0])
