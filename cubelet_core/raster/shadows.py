"""The kernels' shadow maps, and when they have to be drawn again."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cubelet_core.arrays import Floats, Ints32
from cubelet_core.raster.setting import Lamp
from cubelet_core.raster.shadow_views import casting_lamps, shadow_view, texels_from_world
from cubelet_core.raster.view import View


@dataclass
class Shadow:
    view: View
    size: int
    depths: Ints32  # the bits of size x size floats
    texels_from_world: Floats
    texels_from_view: list[float]  # a 3x4 matrix from the camera's view space


class ShadowMaps:
    """Keeps a map for each lamp that casts shadows. While its view stays, only changes are drawn again."""

    def __init__(self, pipeline: Any) -> None:
        self._pipeline = pipeline
        self._maps: dict[int, Shadow] = {}

    def update(self, crew: Any, lamps: tuple[Lamp, ...], view: View, aspect: float) -> list[Shadow | None]:
        casting = casting_lamps(lamps)
        kept, self._maps = self._maps, {}
        if casting and (corners := self._pipeline.survey_casters()):
            for index, lamp in casting.items():
                with np.errstate(invalid="ignore", over="ignore"):  # what has no finite place sees nothing
                    from_lamp = shadow_view(lamp, corners, view, aspect)
                    shadow = self._draw(crew, from_lamp, lamp.shadow_size, kept.get(index))
                    matrix = shadow.texels_from_world @ view.world_from_view
                shadow.texels_from_view, self._maps[index] = matrix.ravel().tolist(), shadow
        return [self._maps.get(index) for index in range(len(lamps))]

    def _draw(self, crew: Any, view: View, size: int, old: Shadow | None) -> Shadow:
        if old and old.size == size and old.view.same_as(view):
            shadow = old
        else:
            depths = old.depths if old and old.size == size else np.empty(size * size, np.int32)
            shadow = Shadow(view, size, depths, texels_from_world(view, size), [])
        self._pipeline.draw_shadow_map(crew, shadow.view, size, shadow.depths, shadow is old)
        return shadow
