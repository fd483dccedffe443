import numpy as np
import pytest

from cubelet_core.assets.model import Surface, Texture
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.rotations import compose, quat_from_euler
from tests.raster.rig import encoded, flat_view, image, quad, rays, view_from


def showing(texture, **fields):
    return Surface(color_texture=texture, unlit=True, **fields)


def test_every_srgb_level_comes_back_as_it_went_in(rig):
    levels = np.arange(256).reshape(16, 16)
    pixels = np.dstack([levels, levels.T, levels[::-1]])
    rig.add(quad(), showing(Texture(image(pixels))))
    np.testing.assert_array_equal(rig.render(flat_view(), (16, 16)).color[..., :3], pixels)


def test_bilinear_filtering_mixes_linear_light(rig):
    rig.add(quad(), showing(Texture(image([[0, 255]]), "clamp")))
    u = (np.arange(32) + 0.5) / 32
    np.testing.assert_allclose(
        rig.render(flat_view(), (32, 32)).color[9, :, 0], encoded(2 * u - 0.5), atol=0.75
    )


def test_nearest_magnifies_as_squares(rig):
    rig.add(quad(), showing(Texture(image([[10, 200], [90, 30]]), nearest=True)))
    expected = np.kron([[10, 200], [90, 30]], np.ones((8, 8)))
    np.testing.assert_array_equal(rig.render(flat_view(), (16, 16)).color[..., 0], expected)


@pytest.mark.parametrize("side", [256, 250])
def test_a_distant_checkerboard_is_the_grey_of_half_the_light(rig, side):
    rig.add(quad(), showing(Texture(image(np.indices((side, side)).sum(axis=0) % 2 * 255))))
    np.testing.assert_allclose(rig.render(flat_view(), (23, 23)).color[..., 0], encoded(0.5), atol=1.5)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("squeeze", [3, 4, 8])
def test_stripes_along_a_squeezed_axis_stay_sharp_and_those_across_it_average(rig, squeeze, turned):
    row, column = np.indices((32, 32)) % 2 * 255
    rows = (0, 1, 0, squeeze, 0, 0) if turned else (1, 0, 0, 0, squeeze, 0)
    rig.add(quad(), showing(Texture(image(np.dstack([column, row, row])), uv_transform=rows)))
    color = rig.render(flat_view(), (32, 32)).color
    np.testing.assert_allclose(color[..., 0], row if turned else column, atol=2)
    lit_rows = (np.arange(32 * squeeze) % 2).reshape(32, squeeze).mean(axis=1)
    np.testing.assert_allclose(color[5, :, 1] if turned else color[:, 5, 1], encoded(lit_rows), atol=2)


@pytest.mark.parametrize(
    ("min_filter", "expected"),
    [
        ("nearest", 1),
        ("linear", 0.75),
        ("nearest_mipmap_nearest", 1),
        ("linear_mipmap_nearest", 0.75),
        ("nearest_mipmap_linear", 1 - 0.5 * 0.25),
        ("linear_mipmap_linear", 0.75 - 0.25 * 0.25),
    ],
)
def test_min_filters(rig, min_filter, expected):
    """The pixel is 1/4 of the way from a white texel to a black one, and from level 0 to a grey level 1."""
    span = 1.75**0.5 / 2
    rows = (span, 0, 0.375 - span / 2, 0, span, 0)
    rig.add(quad(), showing(Texture(image([[255, 0]] * 2), uv_transform=rows, min_filter=min_filter)))
    np.testing.assert_allclose(rig.render(flat_view(), (1, 1)).color[0, 0, 0], encoded(expected), atol=3)


def test_an_unknown_min_filter_is_refused(rig):
    rig.add(quad(), showing(Texture(image([[0]]), min_filter="cubic")))
    with pytest.raises(InvalidValueError, match="min_filter"):
        rig.render(flat_view())


@pytest.mark.parametrize(
    ("wrap", "expected"),
    [
        ("repeat", [1, 2, 3, 4] * 3),
        ("clamp", [1] * 4 + [1, 2, 3, 4] + [4] * 4),
        ("mirror", [4, 3, 2, 1, 1, 2, 3, 4, 4, 3, 2, 1]),
    ],
)
def test_wrap_modes(rig, wrap, expected):
    texture = Texture(image([[50, 100, 150, 200]]), wrap, uv_transform=(3, 0, -1, 0, 1, 0))
    rig.add(quad(), showing(texture))
    assert (rig.render(flat_view(), (12, 12)).color[5, :, 0] / 50).tolist() == expected


def test_the_second_uv_set(rig):
    mesh = quad(second_uvs=[(1, 1), (0, 1), (0, 0), (1, 0)])
    rig.add(mesh, showing(Texture(image([[40, 220]]), uv_set=1)))
    assert rig.render(flat_view(), (2, 2)).color[0, :, 0].tolist() == [220, 40]


@pytest.mark.parametrize("eye", [(1, 2, 6), (1, 0.6, 2)], ids=["whole", "clipped"])
@pytest.mark.parametrize("source", ["texture", "vertex colours"])
def test_attributes_are_perspective_correct(rig, eye, source):
    """Red rises evenly along the floor's z, so each pixel's must match where its ray lands."""
    if source == "texture":
        ramp = encoded((np.arange(64)[:, None] + 0.5) / 64).round()
        mesh, surface = quad(half=4), showing(Texture(image(ramp), "clamp", "clamp"))
    else:
        mesh, surface = quad(half=4, colors=[(1, 1, 1, 1)] * 2 + [(0, 0, 0, 1)] * 2), showing(None)
    rig.add(mesh, surface, compose((0, 0, 0), quat_from_euler((-90, 0, 0))))
    view, size = view_from(eye), (160, 120)
    frame, (origins, directions) = rig.render(view, size), rays(view, size)
    z = (origins[:, 2] - origins[:, 1] / directions[:, 1] * directions[:, 2]).reshape(120, 160)
    seen = (frame.ids == 1) & (np.abs(z) < 3)
    assert seen.sum() > 2000
    np.testing.assert_allclose(frame.color[seen, 0], encoded(z[seen] / 8 + 0.5), atol=1.5)


def test_a_cut_out_shows_what_is_behind_it_in_colour_depth_and_ids(rig):
    texture = Texture(image([[(255, 0, 0, 200), (255, 0, 0, 100)]]), nearest=True)
    front, back = rig.add(quad(z=1), showing(texture, alpha_mode="mask")), rig.add(quad())
    frame = rig.render(flat_view(), (8, 8))
    assert frame.ids[3].tolist() == [front] * 4 + [back] * 4
    assert frame.depth[3].tolist() == [4] * 4 + [5] * 4
    assert frame.color[3].tolist() == [[255, 0, 0, 255]] * 4 + [[255] * 4] * 4


def test_opaque_surfaces_ignore_alpha(rig):
    rig.add(quad(), showing(Texture(image([[(0, 255, 0, 0)]]))))
    assert (rig.render(flat_view(), (4, 4)).color == (0, 255, 0, 255)).all()


@pytest.mark.parametrize("order", [1, -1])
def test_blended_surfaces_are_drawn_from_back_to_front(rig, order):
    panes = [(quad(z=1), (1, 0, 0, 0.6)), (quad(z=2), (0, 0, 1, 0.25)), (quad(z=-1), (0, 1, 0, 1))][::order]
    entities = {color: rig.add(mesh, Surface(color, alpha_mode="blend", unlit=True)) for mesh, color in panes}
    rig.add(quad())
    frame = rig.render(flat_view(), (8, 8))
    expected = (np.array([1, 0.4, 0.4]) * 0.75 + (0, 0, 0.25)) * 255
    np.testing.assert_allclose(frame.color[4, 4, :3], expected, atol=1)
    assert (frame.ids == entities[1, 0, 0, 0.6]).all()  # the nearest that hides at least half
    assert (frame.depth == 4).all()


def test_blending_over_a_transparent_background_keeps_the_colour(rig):
    rig.add(quad(), Surface((1, 0, 0, 0.4), alpha_mode="blend", unlit=True))
    assert (rig.render(flat_view(), (4, 4), background=(0, 1, 0, 0)).color == (255, 0, 0, 102)).all()
