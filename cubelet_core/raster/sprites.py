"""Sprites: unlit quads that each view turns towards its own camera. Particles and billboards are these."""

from dataclasses import dataclass

import numpy as np

from cubelet_core.arrays import Array
from cubelet_core.assets.model import Image, Surface, Texture
from cubelet_core.raster import layouts

SPRITE = np.dtype(layouts.SPRITE.numpy())


@dataclass(frozen=True, eq=False)
class Sprites:
    """`records` of SPRITE, which no one writes to again. Their kinds number the `surfaces` from 1."""

    records: Array
    surfaces: tuple[Surface | None, ...] = ()
    has_labels: bool = False  # whether any has SPRITE_LABELLED


def sprite_surface(image: Image, nearest: bool, sheet: tuple[int, int]) -> Surface:
    """`sheet` has the columns and rows of the image's frames."""
    texture = Texture(image, "clamp", "clamp", nearest, uv_transform=(1 / sheet[0], 0, 0, 0, 1 / sheet[1], 0))
    return Surface(color_texture=texture, alpha_mode="blend", unlit=True)
