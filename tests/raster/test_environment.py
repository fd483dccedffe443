import math
from functools import cache

import numpy as np
import pytest

from cubelet_core.assets.model import Surface, Texture
from cubelet_core.geometry.primitives import primitive
from cubelet_core.geometry.rotations import normalized
from cubelet_core.raster.environment import prefilter
from cubelet_core.raster.settings import Environment
from tests.raster.rig import encoded, flat_view, image, quad, rays, view_from


def light_from(directions):
    """Red rises along +X, green along +Y and blue along +Z."""
    return 0.5 + 0.4 * normalized(directions)


@cache
def ramps():
    row, column = np.indices((64, 128)) + 0.5
    polar, around = row / 64 * math.pi, (column / 128 - 0.5) * math.tau
    level = np.sin(polar)
    return prefilter(light_from(np.dstack([level * np.cos(around), np.cos(polar), level * np.sin(around)])))


@cache
def furnace():
    return prefilter(np.ones((1, 1, 3)))


@pytest.mark.parametrize("target", [(1, 0.2, 0), (-1, -3, 0.5), (0, 2, -1)])
def test_the_background_turns_with_the_view_and_by_its_rotation(rig, target):
    view = view_from((0, 0, 0), target, fov=120)
    frame = rig.render(view, environment=Environment(ramps(), 0.5, math.pi / 2, True))
    x, y, z = rays(view, (64, 48))[1].T  # a quarter turn about +Y takes +X to -Z
    expected = encoded(0.5 * light_from(np.stack([-z, y, x], axis=1)))
    np.testing.assert_allclose(frame.color[..., :3].reshape(-1, 3), expected, atol=2)


def test_a_mirror_shows_what_its_reflected_rays_meet(rig):
    rig.add(quad(half=50), Surface(metalness=1, roughness=0))
    view = view_from((1, -2, 4))
    frame = rig.render(view, environment=Environment(ramps()))
    expected = encoded(light_from(rays(view, (64, 48))[1] * (1, 1, -1)))
    np.testing.assert_allclose(frame.color[..., :3].reshape(-1, 3), expected, atol=2)


def test_a_matt_surface_gets_the_cosine_weighted_mean(rig):
    """That of a direction's component along the normal is 2/3."""
    rig.add(quad(), Surface())
    frame = rig.render(flat_view(), (2, 2), environment=Environment(ramps()))
    np.testing.assert_allclose(
        frame.color[0, 0, :3], encoded(np.array([0.5, 0.5, 0.5 + 0.4 * 2 / 3])), atol=4
    )


@pytest.mark.parametrize(("metalness", "roughness"), [(0, 1), (0, 0.25), (1, 0.1), (1, 0.65), (1, 1)])
def test_a_white_ball_vanishes_in_an_even_light(rig, metalness, roughness):
    rig.add(primitive("sphere"), Surface(metalness=metalness, roughness=roughness))
    frame = rig.render(view_from((0, 0, 1.5)), environment=Environment(furnace(), 0.5, background=True))
    np.testing.assert_allclose(frame.color[..., :3], encoded(0.5), atol=1)


def test_an_occlusion_map_darkens_it_and_the_background_stays_unless_asked(rig):
    rig.add(quad(half=0.5), Surface(occlusion_texture=Texture(image([[51]]))))
    color = rig.render(flat_view(), (8, 8), environment=Environment(furnace())).color[..., 0]
    np.testing.assert_allclose([color[4, 4], color[0, 0]], [encoded(0.2), 0], atol=1)
