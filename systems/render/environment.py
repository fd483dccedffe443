"""Finds the light that a camera's `environment` names."""

import math

from components.camera import Camera, Sky
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.errors import CubeletError
from cubelet_core.geometry.color import srgb_from_hex
from cubelet_core.raster.settings import Environment, Gradient
from ecs.world import World
from systems.render.surfaces import warn_of_image


def gradient_of(sky: Sky) -> Gradient:
    return Gradient(srgb_from_hex(sky.zenith), srgb_from_hex(sky.horizon), srgb_from_hex(sky.ground))


def environment_or_warning(world: World, camera: Camera) -> Environment | None:
    """None if the camera has none, or its image cannot be read."""
    if (given := camera.environment) is None:
        return None
    from cubelet_core.raster.environment import load_environment, sky_environment, studio_environment

    if not given.texture:
        found = sky_environment(gradient_of(camera.sky)) if camera.sky else studio_environment()
    else:
        try:
            found = world.ensure_resource(AssetLibrary).load(given.texture, load_environment)
        except CubeletError as error:
            warn_of_image(world, given.texture, error)
            return None
    return Environment(found, given.intensity, math.radians(given.rotation), given.background)
