"""The rasterizer's tests against formulas and a ray caster, run here with the GPU renderer in the rig."""

import numpy as np

from cubelet_core.geometry.rotations import compose, quat_from_euler
from tests.raster import (
    test_antialiasing,
    test_environment,
    test_glass,
    test_lighting,
    test_textures,
    test_visibility,
)
from tests.raster.rig import flat_view, quad, view_from

NOT_HERE = {
    "test_any_number_of_threads_gives_the_same_pixels",
    "test_attributes_are_perspective_correct",  # finer than an adapter need decode sRGB
    "test_a_floor_a_thousand_kilometres_wide_has_the_right_depth",  # an adapter clips in 32-bit floats,
    "test_any_size",  # and the square in this one is 200 km wide
}
for module in (
    test_antialiasing,
    test_environment,
    test_glass,
    test_lighting,
    test_textures,
    test_visibility,
):
    globals().update(
        (name, test)
        for name, test in vars(module).items()
        if name.startswith("test_") and name not in NOT_HERE
    )


def test_vertex_colours_are_perspective_correct_where_they_are_clipped(rig):
    test_textures.test_attributes_are_perspective_correct(rig, (1, 0.6, 2), "vertex colours")


def test_a_floor_ten_kilometres_wide_has_the_right_depth(rig):
    rig.add(quad(half=5e3), matrix=compose((0, 0, 0), quat_from_euler((-90, 0, 0))))
    test_visibility.assert_matches_ray_caster(rig, view_from((3, 1.7, 5), (0, 1, 0), far=50), (64, 48))


def test_one_renderer_draws_any_size_after_any_other(rig):
    rig.add(quad(half=5000))
    for width, height in [(1, 1), (2, 1), (65, 33), (63, 31), (5, 3), (8192, 8), (3, 4099), (1, 7)]:
        frame = rig.render(flat_view(), (width, height))
        assert frame.color.shape == (height, width, 4)
        assert (frame.color == 255).all()
        assert (frame.ids == 1).all()
        np.testing.assert_allclose(frame.depth, 5, rtol=1e-5)
