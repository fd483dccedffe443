"""Where each light's shadow map looks, for either renderer."""

import math

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.geometry.rotations import look_matrix
from cubelet_core.raster.settings import Light
from cubelet_core.raster.view import View

_WIDEST_SPOT = math.radians(80)  # a half-angle; one flat map cannot cover a hemisphere
_SNAP = 16  # a directional map moves in steps of this share of its side


def casting_lights(lights: tuple[Light, ...]) -> dict[int, Light]:
    """Those that have a map, by their places in `lights`."""
    return {index: light for index, light in enumerate(lights) if light.shadow_size and light.kind != "point"}


def shadow_view(light: Light, casters: tuple[list[float], list[float]], camera: View, aspect: float) -> View:
    """`casters` are the low and high corner of all that casts a shadow."""
    return _spot_view(light) if light.kind == "spot" else _sun_view(light, casters, camera, aspect)


def texels_from_world(view: View, size: int) -> Floats:
    """Rows: the texel's x and y (times depth, in perspective), and depth."""
    x, y, z = view.view_from_world
    focal = size / (2 * view.half_height)
    center = (size - 1) / 2 * (z if view.perspective else np.array([0, 0, 0, 1]))
    return np.array([center + focal * x, center - focal * y, z])


def _spot_view(light: Light) -> View:
    far = light.range or 1000
    half_height = math.tan(min(light.angle, _WIDEST_SPOT)) * 1.05  # with room for the filter
    return View(
        np.array(light.position), look_matrix(light.direction), half_height, min(far / 1000, 0.05), far
    )


def _sun_view(light: Light, casters: tuple[list[float], list[float]], camera: View, aspect: float) -> View:
    """Covers all casters or, if that is smaller, a ball around what the camera sees nearby.

    Sizes and places come in steps of whole texels, so shadows do not shimmer as things move.
    """
    rotation = look_matrix(light.direction)
    low, high = np.array(casters)
    center, size = (low + high) / 2 @ rotation, (high - low) @ np.abs(rotation)
    side, nearest = max(size[0], size[1], 1e-9), center[2] - size[2] / 2

    distance = min(light.shadow_distance, camera.far)
    spread = camera.half_height * math.hypot(1, aspect)
    if camera.perspective:
        ahead = min(distance, distance * (1 + spread * spread) / 2)
        radius = math.hypot(distance - ahead, distance * spread)
    else:
        ahead, radius = distance / 2, math.hypot(distance / 2, spread)
    if 2 * radius < side:
        center, side = (camera.position + ahead * camera.rotation[:, 2]) @ rotation, 2 * radius

    side = 2 ** (math.ceil(4 * math.log2(side / (1 - 1.5 / _SNAP))) / 4)
    step = side / light.shadow_size * max(light.shadow_size // _SNAP, 1)
    origin = np.round([center[0] / step, center[1] / step, nearest / side - 1]) * (step, step, side)
    return View(rotation @ origin, rotation, side / 2, 0, 1e30, perspective=False)
