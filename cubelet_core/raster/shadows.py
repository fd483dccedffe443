"""The kernels' shadow maps, and when they have to be drawn again."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cubelet_core.arrays import Floats, Ints32
from cubelet_core.raster.settings import Light
from cubelet_core.raster.shadow_views import ShadowView, casting_lights, shadow_views, texels_from_world
from cubelet_core.raster.view import View


@dataclass
class Shadow:
    view: View
    size: int
    fade: float
    depths: Ints32  # the bits of size x size floats
    texels_from_world: Floats
    texels_from_view: list[float]  # a 3x4 matrix from the camera's view space


Shadows = dict[int, list[Shadow]]  # by their lights' places


class ShadowMaps:
    """Keeps the maps of each light that casts shadows. While a view stays, only changes are drawn again."""

    def __init__(self, pipeline: Any) -> None:
        self._pipeline = pipeline
        self._maps: dict[int, list[Shadow]] = {}

    def update(self, pool: Any, lights: tuple[Light, ...], view: View, aspect: float) -> Shadows:
        kept, self._maps = self._maps, {}
        if not any(light.shadow_size for light in lights):
            return {}
        with np.errstate(invalid="ignore", over="ignore"):  # what has no finite place sees nothing
            casting = casting_lights(lights, view, aspect)
            if casting and (corners := self._pipeline.update_casters()):
                world_from_view = view.world_from_view
                for index, wanted in shadow_views(casting, corners, view, aspect).items():
                    old = dict(enumerate(kept.get(index, [])[::-1]))  # from the last, which is always there
                    maps = [self._draw(pool, one, old.get(place)) for place, one in enumerate(wanted[::-1])]
                    for shadow in maps:
                        shadow.texels_from_view = (
                            (shadow.texels_from_world @ world_from_view).ravel().tolist()
                        )
                    self._maps[index] = maps[::-1]
        return self._maps

    def _draw(self, pool: Any, wanted: ShadowView, old: Shadow | None) -> Shadow:
        view, size, fade = wanted
        if old and (old.size, old.fade) == (size, fade) and old.view.same_as(view):
            shadow = old
        else:
            depths = old.depths if old and old.size == size else np.empty(size * size, np.int32)
            shadow = Shadow(view, size, fade, depths, texels_from_world(view, size), [])
        self._pipeline.draw_shadow_map(pool, shadow.view, size, shadow.depths, shadow is old)
        return shadow
