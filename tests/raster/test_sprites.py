from dataclasses import replace

import numpy as np
import pytest

from cubelet_core.assets.model import Surface
from cubelet_core.raster import layouts
from cubelet_core.raster.sprites import Sprites, sprite_surface
from tests.pyodide import needs_threads
from tests.raster.rig import encoded, flat_view, image, quad, view_from
from tests.raster.sprite_model import ADDITIVE, LABELLED, ROUND, SOFT, UPRIGHT, painted, scattered, sprite

SIZE = (150, 90)
BLACK = {"background": (0, 0, 0, 1)}
FIRST_TEXTURE = 1 << layouts.SPRITE_TEXTURE_SHIFT


@pytest.mark.parametrize(
    "view", [view_from((2, 3, 5)), replace(view_from((2, 3, 5)), perspective=False, half_height=3)]
)
def test_sprites_of_every_kind_match_a_ray_caster(rig, view):
    rig.add(quad(half=1.5), Surface((0.1, 0.2, 0.1, 1), unlit=True))
    under = rig.render(view, SIZE, **BLACK)
    rig.draws.sprites = scattered(60)
    frame = rig.render(view, SIZE, **BLACK)
    color, depth, ids = painted(rig.draws.sprites, view, SIZE, under)
    assert (np.abs(frame.color[..., :3] - color).max(axis=2) > 3).sum() <= 4  # centres on an edge
    assert (frame.ids != ids).sum() <= 4 < len(np.unique(ids))
    assert frame.depth[frame.ids == ids] == pytest.approx(depth[frame.ids == ids], rel=1e-4)


def test_an_upright_sprite_may_reach_behind_the_camera(rig):
    view = view_from((0, 1, 0.5))
    under = rig.render(view, SIZE, **BLACK)
    rig.draws.sprites = Sprites(sprite(half=(0.3, 5), kind=UPRIGHT | LABELLED), has_labels=True)
    ids = painted(rig.draws.sprites, view, SIZE, under)[2]
    assert (rig.render(view, SIZE).ids != ids).sum() <= 2 < (ids == 7).sum()


@pytest.mark.parametrize("count", [20, 150, 1500, 5000])
def test_the_order_in_a_tile_is_that_of_depth_whatever_the_order_given(rig, count):
    records = scattered(count, (ROUND | SOFT,), (0.5, 1)).records
    records["position"][:, 2], records["angle"] = np.random.default_rng(1).permutation(count) / count, 0
    rig.draws.sprites = Sprites(records)
    shuffled = rig.render(flat_view(3), (24, 24)).color
    rig.draws.sprites = Sprites(records[records["position"][:, 2].argsort()])
    assert np.array_equal(rig.render(flat_view(3), (24, 24)).color, shuffled)


@needs_threads
@pytest.mark.parametrize("antialias", [False, True])
def test_the_pixels_are_the_same_for_any_number_of_threads(rig, antialias):
    rig.draws.sprites = scattered(7000, halves=(0.01, 0.05))
    rig.draws.sprites.records["position"][::2, 2] = 0  # ties
    one, three = (rig.render(flat_view(2), (300, 200), threads, antialias=antialias) for threads in (1, 3))
    assert np.array_equal(one.color, three.color)
    assert np.array_equal(one.ids, three.ids)


def test_sprites_are_sorted_among_blended_surfaces(rig):
    rig.add(quad(), Surface((1, 0, 0, 0.5), alpha_mode="blend", unlit=True))
    green = {"half": (0.4, 0.4), "color": (0, 1, 0, 1)}
    rig.draws.sprites = Sprites(
        np.concatenate([sprite((-0.5, 0, 1), **green), sprite((0.5, 0, -1), **green)])
    )
    color = rig.render(flat_view(), (16, 16), **BLACK).color
    assert color[8, [4, 12], :3] == pytest.approx(np.array([(0, 255, 0), (127.5, 127.5, 0)]), abs=1)


def test_a_sprite_below_a_pixel_keeps_its_light_wherever_it_falls(rig):
    for x in np.linspace(0, 0.125, 5):
        rig.draws.sprites = Sprites(sprite((x, 0.01, 0), (1 / 32, 1 / 32)))  # a quarter of a pixel's area
        assert rig.render(flat_view(), (16, 16), **BLACK).color[..., 0].sum() == pytest.approx(255 / 4, abs=1)


def test_a_frame_of_a_sheet_stands_upright_and_is_tinted(rig):
    pixels = np.zeros((4, 6, 4), np.uint8)
    pixels[2:, 2:4] = [[(255, 0, 0, 255), (0, 255, 0, 255)], [(0, 0, 255, 255), (255, 255, 255, 0)]]
    record = sprite(color=(1, 0.5, 1, 1), kind=FIRST_TEXTURE | 4 << layouts.SPRITE_FRAME_SHIFT | LABELLED)
    rig.draws.sprites = Sprites(record, (sprite_surface(image(pixels), True, (3, 2)),), True)
    frame = rig.render(flat_view(), (16, 16), **BLACK)
    expected = [[(255, 0, 0), (0, encoded(0.5), 0)], [(0, 0, 255), (0, 0, 0)]]
    assert frame.color[4::8, 4::8, :3] == pytest.approx(np.array(expected), abs=1)
    assert frame.ids[4::8, 4::8].tolist() == [[7, 7], [7, -1]]


@pytest.mark.parametrize("kind", [0, ADDITIVE])
def test_over_a_transparent_background(rig, kind):
    rig.draws.sprites = Sprites(sprite(half=(0.5, 0.5), color=(1, 0, 0, 0.25), kind=kind))
    color = rig.render(flat_view(), (16, 16), background=(0, 0, 0, 0)).color
    assert (color[8, 8].tolist(), color[0, 0, 3]) == ([255, 0, 0, 64], 0)


def test_any_bits_as_sprites_do_no_harm(rig):
    random, records = np.random.default_rng(2), scattered(3000, halves=(0.01, 0.1)).records
    words = records.view(np.uint32)
    odd = np.array([np.nan, np.inf, -np.inf, 1e38, -1, 0, 1e-42], np.float32).view(np.uint32)
    words[random.integers(len(words), size=1500)] = random.choice(odd, 1500)
    words[random.integers(len(words), size=1500)] = random.integers(2**32, size=1500)
    records["kind"][::3] |= FIRST_TEXTURE
    rig.draws.sprites = Sprites(records, (sprite_surface(image([[0, 255]]), False, (1, 1)),), True)
    for view in (view_from((1, 2, 3)), flat_view()):
        assert np.array_equal(rig.render(view, (70, 40)).ids, rig.render(view, (70, 40), 2).ids)
