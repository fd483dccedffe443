"""Gathers the lights, the background and the atmosphere of a frame."""

import numpy as np

from components.camera import SHOWS_SKY, Camera
from components.light import Light
from components.transform import Transform
from cubelet_core import limits
from cubelet_core.arrays import Floats
from cubelet_core.assets.model import Image
from cubelet_core.geometry.color import srgb_from_hex
from cubelet_core.raster.setting import Gradient, Haze, Lamp, Setting, Triple
from ecs.schedule import Schedule
from ecs.world import World
from systems.camera import Viewpoint
from systems.interpolation import Poses
from systems.surfaces import image_or_warning

_EDITOR_GREY = (64 / 255, 64 / 255, 64 / 255, 1.0)
# A key light over the fitted camera's shoulder and a weak one from behind, which show form from any side.
_DEFAULT_LAMPS = (
    Lamp("directional", (2.1, 2.05, 1.95), direction=(-0.25, -0.8, -0.55)),
    Lamp("directional", (0.5, 0.55, 0.65), direction=(0.7, -0.2, 0.5)),
)
_DEFAULT_AMBIENT = (1.1, 1.1, 1.1)


class GatherLights:
    """Sets the `Setting` resource anew when a light, the camera's settings or a lamp's place changed."""

    def __init__(self, world: World) -> None:
        self._changed = world.watch(Light, Camera, Transform)
        self._viewpoint = world.ensure_resource(Viewpoint)
        self._poses = world.ensure_resource(Poses, world)
        self._camera: Camera | None = None
        self._rows: list[int] = []  # of the lamps whose position matters
        self._positions = b""

    def __call__(self, world: World, dt: float) -> None:
        if self._changed or self._camera is not self._viewpoint.camera:
            self._changed.take()
            lights = world.query(Light, Transform)
            self._rows = [
                transform.row for _, light, transform in lights if light.light_type in ("point", "spot")
            ]
        elif not self._rows or self._positions == self._poses.matrices()[self._rows, :3, 3].tobytes():
            return
        matrices = self._poses.matrices()
        self._positions = matrices[self._rows, :3, 3].tobytes()
        self._camera = None  # so that the next frame tries again, if the lights are refused
        lamps, ambient = _lights(world, matrices)
        camera = self._camera = self._viewpoint.camera
        fog = Haze(srgb_from_hex(camera.fog.color), camera.fog.near, camera.fog.far) if camera.fog else None
        background = _background(world, camera)
        finish = (camera.tone_mapping, camera.tone_mapping_exposure, camera.antialias)
        world.set_resource(Setting(lamps, ambient, background, fog, *finish))


def _lights(world: World, matrices: Floats) -> tuple[tuple[Lamp, ...], Triple]:
    lights = list(world.query(Light, Transform))
    if not lights:
        return _DEFAULT_LAMPS, _DEFAULT_AMBIENT
    lamps, ambient = [], np.zeros(3)
    for _, light, transform in lights:
        red, green, blue = (value * light.intensity * light.enabled for value in light.color)
        if light.light_type == "ambient":
            ambient += (red, green, blue)
        elif red or green or blue:
            x, y, z = matrices[transform.row, :3, 3].tolist()
            direction = (light.direction_x, light.direction_y, light.direction_z)
            lamp = Lamp(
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
            lamps.append(lamp)
    limits.LIGHTS.check(len(lamps), "the world")
    texels = sum(lamp.shadow_size**2 for lamp in lamps if lamp.kind != "point")
    limits.SHADOW_TEXELS.check(texels, "the lights (see castShadow and shadowMapSize)")
    red, green, blue = ambient.tolist()
    return tuple(lamps), (red, green, blue)


def _background(world: World, camera: Camera) -> tuple[float, float, float, float] | Gradient | Image:
    if camera.clear_flags in SHOWS_SKY:
        if image := image_or_warning(world, camera.skybox_texture):
            return image
        if sky := camera.sky:
            return Gradient(srgb_from_hex(sky.zenith), srgb_from_hex(sky.horizon), srgb_from_hex(sky.ground))
        if camera.clear_flags or camera.background_color is None:
            return _EDITOR_GREY
    color = camera.background_color or (0.0, 0.0, 0.0)
    return color[0], color[1], color[2], color[3] if len(color) == 4 else 1


def install(world: World, schedule: Schedule) -> None:
    schedule.add(GatherLights(world), "draws")
