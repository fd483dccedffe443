"""The kernels' shadow maps, and when they have to be drawn again."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cubelet_core.arrays import Floats, Ints32
from cubelet_core.raster.settings import Light
from cubelet_core.raster.shadow_views import casting_lights, shadow_view, texels_from_world
from cubelet_core.raster.view import View


@dataclass
class Shadow:
    view: View
    size: int
    depths: Ints32  # the bits of size x size floats
    texels_from_world: Floats
    texels_from_view: list[float]  # a 3x4 matrix from the camera's view space


class ShadowMaps:
    """Keeps a map for each light that casts shadows. While its view stays, only changes are drawn again."""

    def __init__(self, pipeline: Any) -> None:
        self._pipeline = pipeline
        self._maps: dict[int, Shadow] = {}

    def update(self, pool: Any, lights: tuple[Light, ...], view: View, aspect: float) -> list[Shadow | None]:
        casting = casting_lights(lights)
        kept, self._maps = self._maps, {}
        if casting and (corners := self._pipeline.update_casters()):
            for index, light in casting.items():
                with np.errstate(invalid="ignore", over="ignore"):  # what has no finite place sees nothing
                    from_light = shadow_view(light, corners, view, aspect)
                    shadow = self._draw(pool, from_light, light.shadow_size, kept.get(index))
                    matrix = shadow.texels_from_world @ view.world_from_view
                shadow.texels_from_view, self._maps[index] = matrix.ravel().tolist(), shadow
        return [self._maps.get(index) for index in range(len(lights))]

    def _draw(self, pool: Any, view: View, size: int, old: Shadow | None) -> Shadow:
        if old and old.size == size and old.view.same_as(view):
            shadow = old
        else:
            depths = old.depths if old and old.size == size else np.empty(size * size, np.int32)
            shadow = Shadow(view, size, depths, texels_from_world(view, size), [])
        self._pipeline.draw_shadow_map(pool, shadow.view, size, shadow.depths, shadow is old)
        return shadow
