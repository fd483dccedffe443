"""Gathers the lights, the background and the atmosphere of a frame."""

from dataclasses import replace

import numpy as np

from components.camera import SHOWS_SKY, Camera
from components.light import Light
from components.transform import Transform
from cubelet_core import limits
from cubelet_core.arrays import Floats
from cubelet_core.assets.model import Image
from cubelet_core.geometry.color import srgb_from_hex
from cubelet_core.geometry.rotations import Y_UP, world_from_upright
from cubelet_core.raster import settings
from cubelet_core.raster.settings import Gradient, RenderSettings, Triple
from ecs.world import World
from systems.camera import CameraView
from systems.interpolation import Interpolation
from systems.render.environment import environment_or_warning, gradient_of
from systems.render.surfaces import image_or_warning

_EDITOR_GREY = (64 / 255, 64 / 255, 64 / 255, 1.0)
# A key light over the fitted camera's shoulder and a weak one from behind, which show form from any side.
_DEFAULT_LIGHTS = (
    settings.Light("directional", (2.1, 2.05, 1.95), direction=(-0.25, -0.8, -0.55)),
    settings.Light("directional", (0.5, 0.55, 0.65), direction=(0.7, -0.2, 0.5)),
)
_DEFAULT_AMBIENT = (1.1, 1.1, 1.1)


class GatherLights:
    """Works out a camera's `RenderSettings` anew when a light, a light's place or any camera has changed."""

    def __init__(self, world: World) -> None:
        self._world, self._poses = world, world.ensure_resource(Interpolation, world)
        self._changed = world.track(Light, Camera, Transform, among=(Light, Camera))
        self._lights: tuple[tuple[settings.Light, ...], Triple] | None = None  # with the ambient light
        self._by_camera: dict[int | None, RenderSettings] = {}
        self._rows = np.zeros(0, np.intp)  # of the lights whose pose matters
        self._positions = b""

    def __call__(self, seen: CameraView) -> RenderSettings:
        world, matrices = self._world, self._poses.matrices()
        if self._changed:
            self._lights = None
            self._changed.peek()
            found = world.query(Light, Transform)
            rows = [
                place.row
                for _, light, place in found
                if light.light_type in ("point", "spot") or light.follow_rotation
            ]
            self._rows = np.array(rows, np.intp)
            self._changed.clear()
        positions = matrices.take(self._rows, 0).tobytes() if len(self._rows) else b""
        if self._lights is None or positions != self._positions:
            self._lights, self._by_camera, self._positions = None, {}, positions
            self._lights = _lights(world, matrices)
        if seen.entity not in self._by_camera:
            camera = seen.camera
            fog = (
                settings.Fog(srgb_from_hex(camera.fog.color), camera.fog.near, camera.fog.far)
                if camera.fog
                else None
            )
            lights, ambient = self._lights
            environment = environment_or_warning(world, camera)
            if environment and lights is _DEFAULT_LIGHTS:
                lights, ambient = (), (0, 0, 0)
            elif lights is _DEFAULT_LIGHTS and seen.view.up != Y_UP:
                turn = world_from_upright(seen.view.up)
                lights = tuple(
                    replace(one, direction=tuple((turn @ one.direction).tolist())) for one in lights
                )
            self._by_camera[seen.entity] = RenderSettings(
                lights,
                ambient,
                _background(world, camera),
                fog,
                camera.tone_mapping,
                camera.tone_mapping_exposure,
                camera.antialias,
                environment,
            )
        return self._by_camera[seen.entity]


def _lights(world: World, matrices: Floats) -> tuple[tuple[settings.Light, ...], Triple]:
    found = list(world.query(Light, Transform))
    if not found:
        return _DEFAULT_LIGHTS, _DEFAULT_AMBIENT
    lights, ambient = [], np.zeros(3)
    for _, light, transform in found:
        red, green, blue = (value * light.intensity * light.enabled for value in light.color)
        if light.light_type == "ambient":
            ambient += (red, green, blue)
        elif red or green or blue:
            x, y, z = matrices[transform.row, :3, 3].tolist()
            direction = (light.direction_x, light.direction_y, light.direction_z)
            if light.follow_rotation:
                direction = tuple((matrices[transform.row, :3, :3] @ direction).tolist())
            placed = settings.Light(
                light.light_type,
                (red, green, blue),
                (x, y, z),
                direction if any(direction) else (0, -1, 0),
                light.range,
                light.decay,
                light.angle,
                light.penumbra,
                light.shadow_map_size * light.cast_shadow,
                light.shadow_distance,
            )
            lights.append(placed)
    limits.LIGHTS.check(len(lights), "the world")
    texels = sum(light.shadow_size**2 for light in lights if light.kind != "point")
    limits.SHADOW_TEXELS.check(texels, "the lights (see castShadow and shadowMapSize)")
    red, green, blue = ambient.tolist()
    return tuple(lights), (red, green, blue)


def _background(world: World, camera: Camera) -> tuple[float, float, float, float] | Gradient | Image:
    if camera.clear_flags in SHOWS_SKY:
        if image := image_or_warning(world, camera.skybox_texture):
            return image
        if sky := camera.sky:
            return gradient_of(sky)
        if camera.clear_flags or camera.background_color is None:
            return _EDITOR_GREY
    color = camera.background_color or (0.0, 0.0, 0.0)
    return color[0], color[1], color[2], color[3] if len(color) == 4 else 1
