"""Thin glass, against its formula. `tests/gpu` runs these on the GPU too."""

import numpy as np
import pytest

from cubelet_core.assets.model import Surface, Texture
from cubelet_core.raster.settings import Fog, Light
from tests.raster.rig import encoded, flat_view, image, quad

WALL, TINT = np.array([0.8, 0.3, 0.05]), np.array([0.5, 1, 0.8])
PASSES = 0.96  # a non-metal reflects 4% head-on


def glass(alpha=1, **fields):
    return Surface((*TINT, alpha), **{"roughness": 0.1, "transmission": 1} | fields)


def wall(rig, z=-1):
    return rig.add(quad(z), Surface((*WALL, 1), unlit=True))


def assert_color(pixel, linear):
    np.testing.assert_allclose(pixel[:3], encoded(linear), atol=2)


@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize(
    ("surface", "share", "kept"),
    [
        (glass(), 1, 0),
        (glass(transmission=0.6), 0.6, 0),
        (glass(metalness=1), 0, 0),
        (glass(transmission_texture=Texture(image([[(102, 0, 0)]]))), 0.4, 0),
        (glass(0.25, alpha_mode="blend"), 1, 0.75),
        (glass(0.25, alpha_mode="mask"), 1, 1),
        (glass(0.75, alpha_mode="mask"), 1, 0),
        (glass(0.25), 1, 0),
    ],
)
def test_it_filters_what_is_behind_and_scatters_the_rest(rig, surface, share, kept, antialias):
    behind, pane = wall(rig), rig.add(quad(), surface)
    frame = rig.render(flat_view(), ambient=(0.3 * np.pi,) * 3, antialias=antialias)
    through = TINT * (share * PASSES * WALL + (1 - share) * 0.3)
    for row in (2, 24, 45):  # in different batches of pixels
        assert_color(frame.color[row, 30], kept * WALL + (1 - kept) * through)
    assert frame.ids[24, 30] == (behind if kept else pane)


def test_panes_multiply_and_keep_their_glow(rig):
    wall(rig)
    rig.add(quad(0.5), glass())
    rig.add(quad(), glass(emissive=(0.1, 0.1, 0.3)))
    once = PASSES * TINT
    assert_color(rig.render(flat_view()).color[24, 30], once * (once * WALL + (0.1, 0.1, 0.3)))


def test_it_has_a_highlight_and_no_shadow(rig):
    rig.add(quad(-1), Surface((0.5, 0.5, 0.5, 1)))
    sun = Light("directional", (2, 2, 2), direction=(0.02, 0, -1), shadow_size=64)
    bare = rig.render(flat_view(), lights=(sun,)).color[24, 30]
    pane = rig.add(quad(), Surface(roughness=0, transmission=1))
    assert rig.render(flat_view(), lights=(sun,)).color[24, 30, 0] > bare[0] - 4
    rig.draws.drop(pane)
    rig.add(quad(), Surface(roughness=0.2, transmission=1))
    assert rig.render(flat_view(), lights=(sun,)).color[24, 30, 0] == 255


def test_fog_hides_it(rig):
    wall(rig)
    rig.add(quad(), glass())
    found = rig.render(flat_view(), fog=Fog((0.2, 0.4, 0.6), 1, 2)).color[24, 30]
    np.testing.assert_allclose(found, (51, 102, 153, 255), atol=2)


def test_on_a_transparent_background_it_looks_right_over_white(rig):
    rig.add(quad(half=0.5), glass())
    color = rig.render(flat_view(), background=(0, 0, 0, 0)).color / 255
    *channels, alpha = color[24, 30]
    assert (alpha, color[0, 0, 3]) == (pytest.approx(1 - PASSES * TINT.min(), abs=0.01), 0)
    light = ((np.array(channels) + 0.055) / 1.055) ** 2.4
    assert_color(encoded(light * alpha + 1 - alpha), PASSES * TINT)
