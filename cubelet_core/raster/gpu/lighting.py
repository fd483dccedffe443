"""Lights and render settings as the shaders take them, in view space."""

import numpy as np

from cubelet_core.geometry.rotations import normalized
from cubelet_core.raster.gpu.device import Device, Handle
from cubelet_core.raster.gpu.pipelines import layouts
from cubelet_core.raster.gpu.shadows import ShadowMaps
from cubelet_core.raster.records import LIGHT, pack_lights, pack_settings
from cubelet_core.raster.settings import RenderSettings
from cubelet_core.raster.shadow_views import texels_from_world
from cubelet_core.raster.view import View


def bind_settings(
    device: Device, settings: RenderSettings, maps: ShadowMaps, view: View, aspect: float
) -> Handle:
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
    buffers = (
        device.buffer(pack_settings(settings), "STORAGE", "record"),
        device.buffer(lights, "STORAGE", "lights"),
    )
    return device.bind(layouts(device).settings, *buffers, maps.layers)
