import json
import math

import numpy as np
import PIL.Image
import pytest

from cubelet import (
    App,
    Camera,
    InvalidValueError,
    MeshRenderer,
    Rect,
    RendererError,
    Shot,
    Stereo,
    Transform,
    UiNode,
    UiPanel,
)
from cubelet.cli import main

FOCAL = 100 / math.tan(math.radians(30))  # pixels, for a height of 200 and the default fov
DEPTHS = (1.5, 4, 30)


def staged(stereo, size=(400, 200), renderer="cpu", **camera):
    """A camera at the origin, and a thin plate straight ahead at each depth, one above the other."""
    app = App(size=size, renderer=renderer, threads=1)
    app.world.spawn(Camera(stereo=stereo, **camera))
    plates = [
        app.world.spawn(
            Transform((0, (row - 1) * z / 4, z), scale=(z / 8, z / 8, 1e-3)), MeshRenderer("cube")
        )
        for row, z in enumerate(DEPTHS)
    ]
    return app, plates


def middle(ids, entity):
    """In pixels from the left edge."""
    return np.nonzero(ids == entity)[1].mean() + 0.5


def assert_disparities(left, right, plates, distance, convergence):
    for plate, z in zip(plates, DEPTHS, strict=True):
        half = FOCAL * distance * (1 / z - 1 / convergence) / 2
        assert middle(left, plate) == pytest.approx(left.shape[1] / 2 + half, abs=0.5)
        assert middle(right, plate) == pytest.approx(right.shape[1] / 2 - half, abs=0.5)
        assert np.array_equal((left == plate).any(axis=1), (right == plate).any(axis=1))


@pytest.mark.parametrize(("renderer", "width"), [("cpu", 400), ("cpu", 401), ("gpu", 400)])
def test_disparity_matches_arithmetic(renderer, width):
    try:
        app, plates = staged(Stereo(eye_distance=0.5, convergence=4), (width, 200), renderer)
    except RendererError:
        pytest.skip("there is no GPU renderer")
    ids = app.render().ids
    assert ids.shape == (200, width)
    assert_disparities(ids[:, :200], ids[:, -200:], plates, 0.5, 4)


@pytest.mark.parametrize(("look_at", "convergence"), [(None, 1.92), ((0, 0, 15), 15)])
def test_the_eyes_converge_on_what_the_camera_faces(look_at, convergence):
    app, plates = staged(Stereo(), look_at=look_at)
    eyes = app.render_eyes()
    assert eyes.world_from_camera[:, 0, 3] == pytest.approx([convergence / 60, -convergence / 60])
    assert_disparities(*eyes.ids, plates, convergence / 30, convergence)
    for eye in eyes:
        assert eye.points[eye.ids == plates[0]].mean(axis=0) == pytest.approx((0, -0.375, 1.5), abs=0.01)


def test_orthographic_eyes_turn_inwards():
    stereo = Stereo(eye_distance=1, convergence=4)
    app, plates = staged(stereo, projection_type="orthographic", orthographic_size=10)
    left, right = app.render_eyes().ids
    disparity = 10 * 2 * (4 - 30) * math.sin(math.atan(0.5 / 4))  # at 10 pixels a metre
    assert middle(left, plates[2]) - middle(right, plates[2]) == pytest.approx(disparity, abs=1)


def test_an_anaglyph_has_the_left_eye_in_red_and_the_right_in_cyan():
    app, plates = staged(Stereo("anaglyph", 0.5, 4), background_color=(0.1, 0.6, 0.3))
    (left, right), frame = app.render_eyes(), app.render()
    assert_disparities(left.ids, right.ids, plates, 0.5, 4)
    assert np.abs(frame.color[..., 0] - left.color[..., :3] @ (0.299, 0.587, 0.114)).max() <= 1
    assert np.array_equal(frame.color[..., 1:], right.color[..., 1:])
    assert np.array_equal(frame.depth, left.depth)
    assert np.array_equal(frame.intrinsics, left.intrinsics)


@pytest.mark.parametrize("turn", [(0, 90, 0), (0, 1, 0, 1)])
def test_the_head_moves_in_the_cameras_axes(turn):
    app = App()
    camera = Camera(stereo=Stereo(eye_distance=0.2))
    app.world.spawn(Transform((5, 0, 0), (0, 90, 0)), camera)  # it faces +X, with -Z on its left
    app.render()
    camera.stereo.head_position, camera.stereo.head_rotation = (1, 2, 3), turn
    poses = app.render_eyes().world_from_camera
    assert poses[:, :3, 3] == pytest.approx(np.array([(7.9, 2, -1), (8.1, 2, -1)]))
    assert poses[:, :3, 2] == pytest.approx(np.array([(0, 0, -1)] * 2))


@pytest.mark.parametrize("layout", ["side_by_side", "anaglyph"])
def test_picking_finds_what_the_ids_show_in_a_viewport(layout):
    app, plates = staged(Stereo(layout, 0.5, 4), (300, 100), viewport_rect=Rect(0.2, 0, 0.8, 1))
    ids = app.render().ids
    assert set(ids[:, :60].ravel()) == {-1}
    assert set(ids.ravel()) == {-1, *plates}
    for row in (28, 50, 72):
        for column in range(61, 300, 4):
            hit = app.pick((column + 0.5) / 300, (row + 0.5) / 100)
            assert (hit.entity if hit else -1) == ids[row, column]


def test_a_crosshair_picks_from_between_the_eyes():
    app, plates = staged(Stereo(eye_distance=0.5))
    assert app.pick(0.5, 0.5).entity == plates[1]
    assert app.pointer_ray(0.5, 0.5) == ((0, 0, 0), (0, 0, 1))


def test_a_follower_stands_where_the_left_eye_sees_its_entity():
    app, plates = staged(Stereo(eye_distance=0.5, convergence=4))
    node = UiNode(world_offset=(0, 0, 0), width=10, height=10, anchor="center")
    app.world.add(plates[0], node, UiPanel())
    app.render(ui=True)
    left, _, right, _ = app.ui.box(plates[0])
    assert (left + right) * 200 == pytest.approx(100 + FOCAL * 0.25 * (1 / 1.5 - 1 / 4), abs=1)


def test_each_eye_has_its_own_flow():
    app, plates = staged(Stereo(eye_distance=0.5, convergence=4))
    app.render(outputs=("flow",))
    app.world.get(plates[2], Transform).position[0] -= 3
    frame = app.render(outputs=("ids", "flow"))
    assert np.abs(frame.flow[frame.ids == plates[0]]).max() < 0.01
    assert np.abs(frame.flow[frame.ids == plates[2]] - (FOCAL / 10, 0)).max() < 0.01


def test_render_many_gives_what_render_does():
    app, _ = staged(Stereo(eye_distance=0.5), (64, 32))
    poses = [np.eye(4), np.diag([-1, -1, 1, 1])]
    for pose, frame in zip(poses, app.render_many(world_from_camera=poses), strict=True):
        assert np.array_equal(frame.color, app.render(world_from_camera=pose).color)


def test_a_scene_and_the_command_line_reach_it(tmp_path):
    app, plates = staged(Stereo(eye_distance=0.5, convergence=4))
    app.save(scene := tmp_path / "scene.json")
    assert '"eyeDistance": 0.5' in json.dumps(json.loads(scene.read_text()))
    command = ["render", str(scene), "--size", "400x200", "-o", str(tmp_path / "a.png")]
    for more, distance in (
        ([], 0.5),
        (["--stereo", "side_by_side", "--eye-distance=0.2", "--convergence=4"], 0.2),
    ):
        assert main([*command, "--ids", str(tmp_path / "ids.npy"), *more]) == 0
        assert_disparities(*np.hsplit(np.load(tmp_path / "ids.npy"), 2), plates, distance, 4)


def test_a_turntable_keeps_its_subject_in_the_screen(tmp_path):
    app = App()
    app.world.spawn(Transform(scale=(0.01, 0.01, 0.01)), MeshRenderer("sphere"))
    app.save(scene := tmp_path / "scene.json")
    options = ["--stereo", "side_by_side", "--views", "2", "--arrays", "ids", "--size", "200x200"]
    assert main(["render", str(scene), "-o", str(tmp_path / "a.png"), *options]) == 0
    assert PIL.Image.open(tmp_path / "a_view1.png").size == (200, 200)
    for eye in np.hsplit(np.load(tmp_path / "a_view1.ids.npy") >= 0, 2):
        assert middle(eye, True) == pytest.approx(50, abs=1)
        assert not eye[:, [0, -1]].any()


def test_bad_values_are_refused():
    app = App()
    for bad in ("anaglyph", Stereo("over_under"), Stereo(convergence=0), Stereo(eye_distance=math.nan)):
        with pytest.raises(InvalidValueError, match="Stereo"):
            app.stereo = bad
    with pytest.raises(InvalidValueError, match="one eye"):
        app.render_eyes()
    for options in ({"eye_distance": 1}, {"stereo": "anaglyph", "labels": ("coco",)}, {"stereo": "x"}):
        with pytest.raises(InvalidValueError, match=r"(?i)stereo"):
            Shot(**options)
    app.stereo = Stereo()
    assert app.render((1, 1)).size == (1, 1)
