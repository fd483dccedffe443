"""Picking is checked against the rasterizer, which shares no code with it, and against arithmetic."""

import numpy as np
import pytest

from cubelet import (
    Animator,
    App,
    Camera,
    CubeBox,
    CubeObject,
    Instance,
    Instanced,
    InvalidValueError,
    Material,
    MeshRenderer,
    PointerMoved,
    Rect,
    Terrain,
    Transform,
)
from tests.animation import rigs


@pytest.fixture
def app():
    with App(size=(40, 30), threads=1) as app:
        yield app


def assert_picks_the_picture(app, stride=3):
    frame, (width, height) = app.render(), app.size
    pixels = [(row, column) for row in range(height) for column in range(row % stride, width, stride)]
    hits = [app.pick((column + 0.5) / width, (row + 0.5) / height) for row, column in pixels]
    same = [
        (pixel, hit) for pixel, hit in zip(pixels, hits, strict=True) if frame.ids[pixel] == (hit or [-1])[0]
    ]
    assert len(same) >= len(pixels) - 1  # an edge may lie within the rasterizer's 1/256 of a pixel
    if frame.view:
        off = [np.linalg.norm(frame.points[pixel] - hit.point) for pixel, hit in same if hit]
        assert np.quantile(off, 0.95) < 0.01
    return {hit.entity for hit in hits if hit}


CAMERAS = [
    {},
    {"projection_type": "orthographic", "orthographic_size": 4},
    {"near": 7.5, "far": 9},
    {"intrinsics": ((30, 0, 12), (0, 22, 18), (0, 0, 1))},
]


@pytest.mark.parametrize("lens", CAMERAS)
def test_a_pick_finds_what_the_picture_shows(app, lens):
    world, chance = app.world, np.random.default_rng(1)
    world.spawn(Camera(look_at=(0, 0, 0), **lens), Transform((1, 3, -8)))
    world.spawn(Terrain(size=(9, 9), segments=(17, 17)), Transform((0, -3, 0)))
    world.spawn(
        CubeObject(box=CubeBox.empty((9, 9, 9)).fill_box((0, 0, 0), (9, 5, 9), "#f00")), Transform((2, 2, 0))
    )
    world.spawn(Instanced(instances=[Instance(position=(x, 2, 1)) for x in (-4, -2)]))
    for mesh in ("cube", "torus", "plane", "plane", "sphere", "cone"):
        pose = Transform(
            chance.uniform(-2.5, 2.5, 3), chance.uniform(0, 360, 3), chance.choice([-2, 1.5, 2.5], 3)
        )
        world.spawn(MeshRenderer(mesh), pose)
    world.spawn(MeshRenderer(enabled=False), Transform(scale=4))
    assert len(assert_picks_the_picture(app)) >= 4


def test_an_animated_model_is_picked_as_it_is_posed(tmp_path):
    for gltf, clip in ((rigs.crane(), "Lift"), (rigs.skinned()[0], "Bend")):
        app, model = rigs.stage(rigs.write(gltf, tmp_path, f"{clip}.glb"), Animator(clip))
        app.size = 48, 24
        app.step(40)
        assert assert_picks_the_picture(app, 2) == {model}


def test_each_viewport_has_its_own_ray(app):
    app.world.spawn(Camera(is_main=True), Transform((0, 0, -3)))
    app.world.spawn(Camera(viewport_rect=Rect(0.5, 0.2, 0.5, 0.6), depth=1), Transform((9, 0, -2)))
    crates = {app.world.spawn(MeshRenderer(), Transform((x, 0, 0))) for x in (0, 9)}
    assert assert_picks_the_picture(app) == crates


def test_a_hit_has_its_distance_point_and_normal_and_draws_nothing(app):
    app.world.spawn(Camera(fov=90), Transform((0, 0, -4)))
    wall = app.world.spawn(MeshRenderer(), Transform(scale=(20, 20, 2)))
    app.add_system(lambda world, dt: pytest.fail("a picture was taken"), "frame")
    assert app.pick(0.5, 0.5) == (wall, 3, (0, 0, -1), (0, 0, -1))
    app.world.events.emit(PointerMoved(0.5, 0, 0, 0))
    app.step()
    assert app.pick()[1:3] == (pytest.approx(18**0.5), pytest.approx((0, 3, -1)))
    assert app.pointer_ray() == ((0, 0, -4), pytest.approx((0, 0.5**0.5, 0.5**0.5)))
    assert app.pointer_ray(2, 0.5).direction == pytest.approx(np.array([-4, 0, 1]) / 17**0.5)
    assert app.pick(1.01, 0.5) is None


def test_what_is_ignored_or_faces_away_is_passed_through(app):
    app.world.spawn(Camera(), Transform((0, 0, -4)))
    group = app.world.spawn(Transform())
    crate = app.world.spawn(MeshRenderer(), parent=group)
    sheet = app.world.spawn(MeshRenderer("plane", material_id="paper"), Transform((0, 0, 2), scale=(1, 1, 0)))
    assert (app.pick(0.5, 0.5).entity, app.pick(0.5, 0.5, ignore=[group])) == (crate, None)
    app.materials["paper"] = Material(double_sided=True)
    assert app.pick(0.5, 0.5, ignore=[group]) == (sheet, 6, (0, 0, 2), (0, 0, -1))


@pytest.mark.parametrize("point", [(0.5,), (np.nan, 0), ((0.5, 0.5),), ("a", 1)])
def test_a_bad_point_is_refused(app, point):
    assert app.pick(0.5, 0.5) is None
    with pytest.raises(InvalidValueError, match="two fractions"):
        app.pick(*point)
