"""Where each light's shadow map looks, for either renderer."""

import heapq
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.geometry.rotations import look_matrix
from cubelet_core.raster.settings import Light, Triple
from cubelet_core.raster.view import View

POINT_SHADOWS = 4  # the most point lights that cast shadows in one view; each has six maps
_FACE_SIZES = (64, 1024)  # the least and the most texels a side
_FACES = ((0, -1, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1), (0, 1, 0))  # floors first
_CASCADES = (
    1 / 2.5,
    1 / 6.25,
)  # how far each of a sun's finer maps reaches, in shares of its shadow distance
_CASCADE_FADE = 1 / 32  # of a map's side
# Past these, the maps are already too large or too many to add to.
_LARGEST_WITH_CASCADES, _MOST_LIGHTS_WITH_CASCADES = 2048, 16
_WIDEST_SPOT = math.radians(80)  # a half-angle; one flat map cannot cover a hemisphere
_SNAP = 16  # a directional map moves in steps of this share of its side


class ShadowView(NamedTuple):
    """One of a light's maps."""

    view: View
    size: int  # texels a side
    fade: float = 0  # texels along its border, across which it gives way to the light's next map


def casting_lights(lights: tuple[Light, ...], camera: View, aspect: float) -> dict[int, Light]:
    """Those that have maps in this view, by their places in `lights`."""
    casting = {index: light for index, light in enumerate(lights) if light.shadow_size}
    if points := [index for index, light in casting.items() if light.kind == "point"]:
        places = np.array([(*casting[index].position, 1) for index in points]) @ camera.view_from_world.T
        weights = {
            index: _importance(casting[index], place, camera, aspect)
            for index, place in zip(points, places.tolist(), strict=True)
        }
        chosen = heapq.nlargest(POINT_SHADOWS, points, key=weights.__getitem__)
        for index in points:
            if not (weights[index] > 0 and index in chosen):
                del casting[index]
    return casting


def shadow_views(
    casting: dict[int, Light], casters: tuple[list[float], list[float]], camera: View, aspect: float
) -> dict[int, tuple[ShadowView, ...]]:
    """Each light's maps. `casters` are the low and high corner of all that casts a shadow."""
    views, sun = {}, _cascaded_sun(casting) if camera.perspective else None
    for index, light in casting.items():
        if light.kind == "point":
            views[index] = _cube_faces(light)
        elif light.kind == "spot":
            half_height = math.tan(min(light.angle, _WIDEST_SPOT)) * 1.05  # with room for the filter
            views[index] = (ShadowView(_view_from(light, light.direction, half_height), light.shadow_size),)
        else:
            views[index] = _sun_views(light, casters, camera, aspect, _CASCADES if index == sun else ())
    return views


def texels_from_world(view: View, size: int) -> Floats:
    """Rows: the texel's x and y (times depth, in perspective), and depth."""
    x, y, z = view.view_from_world
    focal = size / (2 * view.half_height)
    center = (size - 1) / 2 * (z if view.perspective else np.array([0, 0, 0, 1]))
    return np.array([center + focal * x, center - focal * y, z])


def _importance(light: Light, place: list[float], camera: View, aspect: float) -> float:
    """How bright a point light at this place in view space looks, or 0 if it reaches nothing in view."""
    x, y, z = place
    outside = max(-z, z - camera.far)
    for a, b, c, d in camera.side_planes(aspect):
        outside = max(outside, -(a * x + b * y + c * z + d) / math.hypot(1, c))
    if not outside < (light.range or math.inf):
        return 0
    return max(map(abs, light.color)) / (1 + x * x + y * y + z * z)


@lru_cache(maxsize=4 * POINT_SHADOWS)
def _cube_faces(light: Light) -> tuple[ShadowView, ...]:
    size = min(max(light.shadow_size // 2, _FACE_SIZES[0]), _FACE_SIZES[1])
    half_height = size / (size - 12)  # they overlap by as much as the filter and the bias need
    return tuple(ShadowView(_view_from(light, direction, half_height), size) for direction in _FACES)


def _view_from(light: Light, direction: Triple, half_height: float) -> View:
    far = light.range or 1000
    return View(np.array(light.position), look_matrix(direction), half_height, min(far / 1000, 0.05), far)


def _cascaded_sun(casting: dict[int, Light]) -> int | None:
    sizes = [light.shadow_size for light in casting.values() if light.kind != "point"]
    if len(sizes) > _MOST_LIGHTS_WITH_CASCADES or max(sizes, default=0) > _LARGEST_WITH_CASCADES:
        return None
    suns = (index for index, light in casting.items() if light.kind == "directional")
    return max(suns, key=lambda index: max(casting[index].color), default=None)


def _sun_views(
    light: Light,
    casters: tuple[list[float], list[float]],
    camera: View,
    aspect: float,
    cascades: tuple[float, ...],
) -> tuple[ShadowView, ...]:
    """The finest first. The last covers all casters or, if that is smaller, what the camera sees nearby."""
    rotation = look_matrix(light.direction)
    low, high = np.array(casters)
    center, size = ((low + high) / 2 @ rotation).tolist(), ((high - low) @ np.abs(rotation)).tolist()
    eye, axes = (camera.position @ rotation).tolist(), rotation.T @ camera.rotation
    side, nearest = max(size[0], size[1], 1e-9), center[2] - size[2] / 2
    squares = [(center[0], center[1], side)]
    distance = min(light.shadow_distance, camera.far)
    to_casters = math.dist(camera.position, camera.position.clip(low, high))
    for share in (1, *cascades):
        ahead, radius = _ball_around(camera, aspect, share * distance)
        x, y, _ = (axes @ ahead).tolist()
        square = (eye[0] + x, eye[1] + y, 2 * radius)
        if share == 1:
            squares = [square] if 2 * radius < side else squares
        # A cascade is worth its cost if it is at least twice as fine, and reaches the casters.
        elif 4 * radius < squares[-1][2] and to_casters < share * distance:
            squares.append(square)
    texels = light.shadow_size
    views = (_snapped(rotation, *square, nearest, texels) for square in squares)
    return tuple(
        ShadowView(view, texels, texels * _CASCADE_FADE if finer else 0) for finer, view in enumerate(views)
    )[::-1]


def _ball_around(camera: View, aspect: float, distance: float) -> tuple[Triple, float]:
    """The centre, along the camera's own axes, and the radius of a ball that holds the view to this depth."""
    wide, tall, (x, y) = camera.half_width(aspect), camera.half_height, camera.middle(aspect)
    if not camera.perspective:
        return (-x, y, distance / 2), math.hypot(distance / 2, wide, tall)
    ahead = min(distance, distance * (1 + wide * wide + tall * tall) / 2)
    rest = distance - ahead
    to_corner = math.hypot(rest, abs(x) * rest + wide * distance, abs(y) * rest + tall * distance)
    return (-x * ahead, y * ahead, ahead), max(to_corner, ahead * math.hypot(1, x, y))


def _snapped(rotation: Floats, x: float, y: float, side: float, nearest: float, texels: int) -> View:
    """Sizes and places come in steps of whole texels, so shadows do not shimmer as things move."""
    side = 2 ** (math.ceil(4 * math.log2(max(side, 1e-9) / (1 - 1.5 / _SNAP))) / 4)
    step = side / texels * max(texels // _SNAP, 1)
    origin = np.round([x / step, y / step, nearest / side - 1]) * (step, step, side)
    return View(rotation @ origin, rotation, side / 2, 0, 1e30, perspective=False)
