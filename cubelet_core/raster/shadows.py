"""The kernels' shadow maps, and when they have to be drawn again."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cubelet_core.arrays import Ints32
from cubelet_core.raster.settings import Light
from cubelet_core.raster.shadow_views import ShadowView, casting_lights, shadow_views, texels_from_world
from cubelet_core.raster.view import View


class Shadow(NamedTuple):
    view: View
    size: int
    fade: float
    depths: Ints32  # the bits of size x size floats
    texels_from_world: list[float]  # a 3x4 matrix


Shadows = dict[int, list[Shadow]]  # by their lights' places


class ShadowMaps:
    """Keeps the maps of each light that casts shadows. While a view stays, only changes are drawn again."""

    def __init__(self, casters: Any) -> None:
        self._casters = casters
        self._maps: Shadows = {}

    def update(
        self, pool: Callable[[], Any], camera: Any, lights: tuple[Light, ...], view: View, aspect: float
    ) -> Shadows:
        """`pool` gives the threads. It is called before any map is drawn over."""
        kept, self._maps = self._maps, {}
        if not any(light.shadow_size for light in lights):
            return {}
        with np.errstate(invalid="ignore", over="ignore"):  # what has no finite place sees nothing
            casting = casting_lights(lights, view, aspect)
            if casting and (corners := self._casters.compare(camera)):
                for index, wanted in shadow_views(casting, corners, view, aspect).items():
                    old = dict(enumerate(kept.get(index, [])[::-1]))  # from the last, which is always there
                    maps = [self._draw(pool, camera, one, old.get(at)) for at, one in enumerate(wanted[::-1])]
                    self._maps[index] = maps[::-1]
        return self._maps

    def _draw(self, pool: Callable[[], Any], camera: Any, wanted: ShadowView, old: Shadow | None) -> Shadow:
        view, size, fade = wanted
        if old and (old.size, old.fade) == (size, fade) and old.view.same_as(view):
            shadow = old
        else:
            depths = old.depths if old and old.size == size else np.empty(size * size, np.int32)
            shadow = Shadow(view, size, fade, depths, texels_from_world(view, size).ravel().tolist())
        if shadow is not old or self._casters.have_changed:
            self._casters.draw_shadow_map(pool(), camera, shadow.view, size, shadow.depths, shadow is old)
        return shadow
