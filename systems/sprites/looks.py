"""From the fields that billboards and emitters have in common to a sprite's kind and colour."""

from collections.abc import Callable
from itertools import count

import numpy as np

from components.sprites import Billboard, ParticleEmitter
from cubelet_core import limits
from cubelet_core.arrays import Array
from cubelet_core.assets.model import Image, Surface
from cubelet_core.raster import layouts
from cubelet_core.raster.sprites import sprite_surface
from ecs.world import World
from systems.render.surfaces import image_or_warning
from systems.scene_changed import SceneChanged

_SHAPES = {"soft": layouts.SPRITE_ROUND | layouts.SPRITE_SOFT, "disc": layouts.SPRITE_ROUND, "square": 0}
_FEW_TEXTURES = 16  # so many are kept whether they are in use or not


class Looks:
    """Numbers the textures. `kinds_in_use` gives the kinds that have been handed out and are still held."""

    def __init__(self, world: World, kinds_in_use: Callable[[], Array]) -> None:
        self.surfaces: dict[int, Surface] = {}
        self._world, self._kinds_in_use = world, kinds_in_use
        self._numbers: dict[tuple[object, bool, tuple[int, int]], int] = {}
        self._sweep_at = _FEW_TEXTURES
        # In the next scene's folder, a path may name another file.
        world.events.subscribe(SceneChanged, lambda _: self._numbers.clear())

    def kind(self, look: Billboard | ParticleEmitter) -> int:
        number = self._number(look)
        bits = number << layouts.SPRITE_TEXTURE_SHIFT if number else _SHAPES[look.shape]
        return bits | layouts.SPRITE_ADDITIVE * (look.blend == "additive")

    def aspect(self, look: Billboard) -> float:
        """The width of a frame of its texture, over the height."""
        surface = self.surfaces.get(self._number(look))
        if not (surface and surface.color_texture):
            return 1
        height, width = surface.color_texture.image.pixels.shape[:2]
        return float(width * look.sheet[1] / (height * look.sheet[0]))

    def sweep(self) -> None:
        """Let go of textures that nothing shows, once they could be as many as the others."""
        if max(len(self._numbers), len(self.surfaces)) > self._sweep_at:
            kinds = self._kinds_in_use() >> layouts.SPRITE_TEXTURE_SHIFT & layouts.SPRITE_TEXTURES
            used = set(np.unique(kinds).tolist())
            self._numbers = {key: number for key, number in self._numbers.items() if number in used}
            self.surfaces = {number: each for number, each in self.surfaces.items() if number in used}
            room = layouts.SPRITE_TEXTURES - len(used)
            self._sweep_at = len(used) + min(len(used) + _FEW_TEXTURES, room // 2)

    def _number(self, look: Billboard | ParticleEmitter) -> int:
        """0 without a texture, or for one that cannot be read."""
        source = look.texture
        if not isinstance(source, str | Image):
            return 0
        key = source, look.nearest, look.sheet
        if key not in self._numbers:
            image, number = source if isinstance(source, Image) else image_or_warning(self._world, source), 0
            if image:
                limits.SPRITE_TEXTURES.check(len(self.surfaces) + 1, "the world")
                number = next(free for free in count(1) if free not in self.surfaces)
                self.surfaces[number] = sprite_surface(image, look.nearest, look.sheet)
            self._numbers[key] = number
        return self._numbers[key]
