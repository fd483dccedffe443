"""The two renderers draw the same picture."""

from dataclasses import replace

import numpy as np
import pytest

from cubelet import App
from cubelet_core.assets.model import Part, Surface, Texture
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.primitives import primitive
from cubelet_core.geometry.rotations import compose, quat_from_euler
from cubelet_core.raster.settings import Gradient, Light
from scenes.samples import sample_scenes
from tests.app.test_many_views import assert_many_worlds_equal_single_renders
from tests.gpu.rig import assert_agree, differences
from tests.pictures.scenes import SCENES
from tests.pictures.test_three_js import MOST_LEVELS, assert_near_three_js
from tests.raster.rig import flat_view, image, quad, view_from
from tests.scenes.making import write_box
from tests.systems.test_labels import assert_labels_do_not_depend_on_the_other_planes
from tests.systems.test_lod import shown_levels
from tests.systems.test_outputs import assert_planes_are_a_whole_frame_s

SUN = Light("directional", (2, 2, 2), direction=(1, -2, -1), shadow_size=256)


@pytest.mark.parametrize("name", [*sample_scenes(), *SCENES])
def test_scenes(device, name):
    frames = []
    for renderer in ("cpu", "gpu"):
        with App(renderer=renderer) if name in SCENES else App.load(name, renderer=renderer) as app:
            if name in SCENES:
                SCENES[name](app)
            frames.append(app.render())
    print(name, "ids {:.3%}, with depth {:.3%}, colour {:.2f}".format(*differences(*frames)))
    assert_agree(*frames, levels=1 if name in SCENES else 4)


@pytest.mark.parametrize("name", MOST_LEVELS)
def test_the_picture_is_three_js_s(device, corpus, name):
    assert_near_three_js(corpus, name, "gpu")


def test_labels_and_many_views(device, tmp_path):
    assert_labels_do_not_depend_on_the_other_planes("gpu")
    assert_many_worlds_equal_single_renders(tmp_path, "gpu")


def test_the_planes_are_those_of_a_whole_frame(device):
    assert_planes_are_a_whole_frame_s("gpu", inset=False)


def test_mirrored_tinted_and_plain_copies_of_one_mesh(rig):
    random = np.random.default_rng(0)
    matrices = compose(
        random.uniform(-3, 3, (40, 3)), random.normal(size=(40, 4)), random.choice([-1, 1], (40, 3))
    )
    rig.draws.put("many", [Part(primitive("stairs"), Surface(), matrices, random.random((40, 3)))], 0, 0)
    rig.add(primitive("stairs"), Surface())
    frame = rig.assert_as_on_the_cpu(view_from((0, 3, 8)), (160, 120), lights=(SUN,), ambient=(1, 1, 1))
    assert (frame.ids == 0).mean() > 0.1


@pytest.mark.parametrize("perspective", [True, False])
def test_the_triangles_of_one_blended_mesh_are_sorted(rig, perspective):
    random = np.random.default_rng(0)
    corners = np.concatenate([quad(z).positions for z in random.permutation(8) / 4])
    indices = np.concatenate([quad().indices[:, :: (-1) ** pane] + 4 * pane for pane in range(8)])
    mesh = Mesh(corners, indices, colors=random.random((8, 4)).repeat(4, axis=0))
    rig.add(mesh, Surface(alpha_mode="blend", unlit=True, double_sided=True))
    for z in (4, -3):
        view = replace(view_from((0.2, 0.1, z)), perspective=perspective)
        assert (rig.assert_as_on_the_cpu(view, levels=1).ids == 1).any()


def test_shadow_maps_of_several_sizes_beside_a_light_without_one(rig):
    rig.add(quad(half=6), Surface(), compose((0, -1, 0), quat_from_euler((-90, 0, 0))))
    rig.add(primitive("torus"), Surface())
    lights = (
        Light("point", (0, 3, 0), (2, 1, 2), shadow_size=64),
        Light("spot", (20, 0, 0), (1, 3, 0), angle=0.9, range=20, shadow_size=100),
        SUN,
    )
    for count in (3, 2, 1, 3):
        rig.assert_as_on_the_cpu(view_from((0, 3, 4)), (160, 120), lights=lights[:count])


def test_lines_that_pass_beside_and_behind_the_camera(rig):
    ends = np.random.default_rng(0).uniform(-3, 3, (60, 3))
    rig.add(Mesh(ends, np.arange(60).reshape(-1, 2), colors=np.abs(ends[:, [0, 1, 2, 2]]) / 3))
    assert (rig.assert_as_on_the_cpu(view_from((0, 0, 1)), (160, 120), levels=0.15).ids == 1).mean() > 0.02


def test_a_picture_a_hundred_thousand_kilometres_from_the_origin(rig):
    place = np.array([1e8, 3e7, -5e7]) + 0.37
    rig.add(primitive("torus"), Surface(), compose(place))
    frame = rig.assert_as_on_the_cpu(view_from(place + np.array((0, 1, 2)), place), lights=(SUN,))
    assert (frame.ids == 1).mean() > 0.05


@pytest.mark.parametrize("side", [4, 9, 20, 70])
def test_every_mip_level_of_an_image_with_odd_sides(rig, side):
    texture = Texture(image(np.random.default_rng(0).integers(0, 256, (37, 51, 3))))
    rig.add(quad(), Surface(color_texture=texture, unlit=True))
    rig.assert_as_on_the_cpu(flat_view(), (side, side), levels=1.5)


@pytest.mark.parametrize("perspective", [True, False])
@pytest.mark.parametrize(("near", "far"), [(3, 3), (3.2, 2.8), (2.8, 3.2), (1e-9, 1e300)])
def test_near_and_far_planes_in_any_order(rig, perspective, near, far):
    rig.add(quad(), matrix=compose((0, 0, 0), quat_from_euler((50, 0, 0))))
    frame = rig.assert_as_on_the_cpu(
        replace(view_from((0, 0, 3), near=near, far=far), perspective=perspective)
    )
    assert (frame.ids == 1).any() == (near < far)


def test_one_background_after_another(rig):
    sky, backdrop = Gradient((0, 0, 1), (1, 1, 1), (0, 1, 0)), image([[(9, 99, 199, 128), (200, 0, 0, 255)]])
    rig.add(quad(), Surface((1, 0, 0, 0.4), alpha_mode="blend", unlit=True))
    for background in (sky, backdrop, (0, 1, 0, 0.5)):
        for view in (view_from((1, 2, 3)), flat_view(2)):
            rig.assert_as_on_the_cpu(view, background=background, levels=1)


def test_each_camera_sees_its_own_level_of_detail(device, tmp_path):
    write_box(tmp_path / "a/glb/a.glb", (0, 0, 0), (2, 4, 6), (1, 0, 0, 1))
    assert shown_levels(tmp_path, "gpu") == ([0, 1, 2] * 2, 0)
