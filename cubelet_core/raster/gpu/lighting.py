"""Lights and render settings as the shaders take them, in view space."""

from functools import cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from cubelet_core.arrays import Array
from cubelet_core.geometry.rotations import normalized
from cubelet_core.raster.gpu.device import Device, Handle
from cubelet_core.raster.gpu.pipelines import layouts
from cubelet_core.raster.gpu.shadows import Shadow, ShadowMaps
from cubelet_core.raster.records import LIGHT, SHADOW, environment_from_world, pack_lights, pack_settings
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
    shadows: list[Shadow] = []
    for index, own in maps.update(settings.lights, view, aspect).items():
        lights[index]["first_shadow"], lights[index]["shadow_count"] = len(shadows), len(own)
        shadows += own
    packed, texels = pack_settings(settings), None
    if environment := settings.environment:
        turn = environment_from_world(environment, view.up)
        packed["environment_from_view"] = turn @ view.world_from_view * (1, 1, 1, 0)
        if environment.map not in _environments:
            _environments[environment.map] = device.buffer(environment.map.texels, "STORAGE", "environment")
        texels = _environments[environment.map]
    buffers = device.buffer(packed, "STORAGE", "record"), device.buffer(lights, "STORAGE", "lights")
    group = device.bind(
        layouts(device).settings,
        *buffers,
        maps.flat.layers,
        texels or _placeholder(device),
        device.buffer(_pack_shadows(shadows, view), "STORAGE", "shadows")
        if shadows
        else _placeholder(device),
        maps.cube_faces.layers,
    )
    return Lighting(group, buffers[0], texels)


def _pack_shadows(shadows: list[Shadow], view: View) -> Array:
    records = np.zeros(len(shadows), SHADOW)
    for record, shadow in zip(records, shadows, strict=True):
        record["texels_from_view"] = texels_from_world(shadow.view, shadow.size) @ view.world_from_view
        record["size"], record["fade"], record["layer"] = shadow.size, shadow.fade, shadow.layer
        record["perspective"], record["clip_depth"] = shadow.view.perspective, shadow.depth
        record["texel_size"] = 2 * shadow.view.half_height / shadow.size
    return records


@cache
def _placeholder(device: Device) -> Handle:
    """Every binding needs a buffer, even one that is never read."""
    return device.buffer(np.zeros(1, SHADOW), "STORAGE", "record")
