from dataclasses import replace

import numpy as np
import pytest

from cubelet_core.assets.model import Surface
from cubelet_core.raster import layouts
from cubelet_core.raster.sprites import sprite_surface
from tests.raster.rig import image, quad, view_from
from tests.raster.sprite_model import KINDS, LABELLED, scattered


@pytest.mark.parametrize(("perspective", "antialias"), [(True, False), (False, True)])
def test_sprites_are_as_on_the_cpu(rig, perspective, antialias):
    rig.add(quad(-1, 1.5), Surface((0.1, 0.2, 0.1, 1), unlit=True))
    rig.add(quad(0.5), Surface((1, 0, 0, 0.7), alpha_mode="blend", unlit=True))
    sheet = sprite_surface(image(np.random.default_rng(0).integers(256, size=(8, 8, 4))), False, (2, 2))
    textured = 2 << layouts.SPRITE_TEXTURE_SHIFT | 3 << layouts.SPRITE_FRAME_SHIFT | LABELLED
    rig.draws.sprites = replace(scattered(150, (*KINDS, textured), (0.005, 0.4)), surfaces=(None, sheet))
    view = view_from((2, 3, 5))
    view = view if perspective else replace(view, perspective=False, half_height=3)
    frame = rig.assert_as_on_the_cpu(view, (150, 90), antialias=antialias)
    assert len(np.unique(frame.ids)) > 10
