"""Cameras with a calibration, a given pose, or another vertical."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cubelet import (
    App,
    Camera,
    CustomMesh,
    Environment,
    Image,
    InvalidValueError,
    Light,
    Mesh,
    MeshRenderer,
    Model,
    Part,
    PointerMoved,
    Rect,
    Scrolled,
    Sky,
    Surface,
    Texture,
    Transform,
    turntable,
)
from cubelet import Button as Key
from cubelet_core.geometry.rotations import compose, matrix_from_quat, quat_from_euler, world_from_upright
from cubelet_core.raster.shadow_views import _ball_around
from cubelet_core.raster.view import View

SIZE = (160, 120)
K = np.array([(190.0, 0, 51.3), (0, 140, 77.8), (0, 0, 1)])
POSE = compose((0.3, -0.2, -6), quat_from_euler((5, -8, 40)))
Z_UP = np.array([(1.0, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1)])  # turns +Y to +Z


def near(first, second, levels=2):
    """The share of pixels at which two pictures agree."""
    return (np.abs(first.astype(int) - second).max(axis=-1) <= levels).mean()


def assert_opencv_reprojects(renderer):
    cv2 = pytest.importorskip("cv2")
    random = np.random.default_rng(1)
    camera_from_world = np.linalg.inv(POSE)
    extrinsics = cv2.Rodrigues(camera_from_world[:3, :3])[0], camera_from_world[:3, 3]
    with App(renderer=renderer) as app:
        corners = random.uniform(-2.5, 2.5, (3, 3)) + random.uniform(-1, 1, (12, 1, 3))
        corners[:, :, :2] = corners[:, :1, :2] * 0.7 + random.uniform(-1, 1, (12, 3, 2))
        shapes = [Part(Mesh(triangle, [(0, 1, 2)]), Surface(double_sided=True)) for triangle in corners]
        entities = [app.world.spawn(CustomMesh(Model.from_parts([shape]))) for shape in shapes]
        frame = app.render(SIZE, intrinsics=K, world_from_camera=POSE)
    np.testing.assert_allclose(frame.intrinsics, K, atol=1e-12)
    np.testing.assert_allclose(frame.world_from_camera, POSE, atol=1e-12)

    rows, columns = np.nonzero(frame.ids >= 0)
    pixels = cv2.projectPoints(frame.points[rows, columns], *extrinsics, K, None)[0][:, 0]
    np.testing.assert_allclose(pixels, np.stack([columns, rows], axis=1), atol=1e-6)
    covered = np.zeros(SIZE[::-1], bool)
    for entity, triangle in zip(entities, corners, strict=True):
        outline = cv2.projectPoints(triangle, *extrinsics, K, None)[0][:, 0]
        # Each pixel's barycentric weights in the triangle that OpenCV projects.
        grid = np.dstack([*np.meshgrid(*map(np.arange, SIZE)), np.ones(SIZE[::-1])])
        least = (grid @ np.linalg.inv(np.c_[outline, np.ones(3)])).min(axis=-1)
        assert (least[frame.ids == entity] > -2e-3).all()
        covered |= least > 2e-3
        normal = np.cross(*(triangle[1:] - triangle[0]))
        heights = (frame.points[frame.ids == entity] - triangle[0]) @ normal / np.linalg.norm(normal)
        assert (np.abs(heights) < 1e-3).all()
    assert covered.sum() > 1000
    assert (frame.ids[covered] >= 0).all()


def assert_a_crop_is_part_of_the_whole(renderer, scene):
    """The principal point is outside each crop, so whatever culls by a centred frustum loses things."""
    whole_k = np.array([(170.0, 0, 159.5), (0, 130, 119.5), (0, 0, 1)])
    with App.load(scene, renderer=renderer) as app:
        app.overlays = ["bounds"] if scene == "cottage" else []
        whole = app.render((320, 240), intrinsics=whole_k)
    for left, top in ((0, 130), (200, 20)):
        with App.load(scene, renderer=renderer) as app:
            app.overlays = ["bounds"] if scene == "cottage" else []
            part = app.render((120, 90), intrinsics=whole_k - [(0, 0, left), (0, 0, top), (0, 0, 0)])
        area = np.s_[top : top + 90, left : left + 120]
        assert (part.ids == whole.ids[area]).mean() > 0.995
        assert np.isclose(part.depth, whole.depth[area], rtol=1e-2).mean() > 0.995
        assert near(part.color, whole.color[area], 12) > 0.95


def assert_a_z_up_world_is_a_turned_y_up_one(renderer, **camera):
    frames = []
    for turn in (np.eye(4), Z_UP):
        with App(size=SIZE, renderer=renderer) as app:
            root = app.world.spawn(Transform())
            app.world.get(root, Transform).world_from_local = turn
            app.world.spawn(MeshRenderer("cone"), Transform((0.5, 0, 0)), parent=root)
            app.world.spawn(MeshRenderer("sphere"), Transform((-0.5, 1, 0)), parent=root)
            app.world.spawn(Camera(up=3 * turn[:3, 1], **camera), Transform((1, 2, 3)), parent=root)
            frames.append([app.render(), *turntable(app, 3)])
            for event in (Key("mouse_left", True), PointerMoved(0.5, 0.5, 0.1, 0.05), Scrolled(1)):
                app.world.events.emit(event)
            frames[-1].append(app.render())
    for upright, turned in zip(*frames, strict=True):
        np.testing.assert_allclose(turned.world_from_camera, Z_UP @ upright.world_from_camera, atol=1e-5)
        assert near(upright.color, turned.color) > 0.995


def assert_narrow_pixels_keep_a_normal_map_s_axes(renderer):
    corners, uvs = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 0.5), (0.5, 1), (1, 0.5), (0.5, 0)]
    bumps = Surface(normal_texture=Texture(Image(np.full((2, 2, 4), (220, 128, 210, 255), np.uint8))))
    model = Model.from_parts([Part(Mesh(corners, [(0, 1, 2), (0, 2, 3)], uvs=uvs), bumps)])
    with App(renderer=renderer) as app:
        app.world.spawn(CustomMesh(model))
        app.world.spawn(Light("directional", direction_x=-1, direction_y=0.2, direction_z=-0.3))
        app.world.spawn(Camera(look_at=(0, 0, 0)), Transform((0, 0, 3)))
        square, narrow = (
            app.render((9, 9), intrinsics=[(fx, 0, 4), (0, 20, 4), (0, 0, 1)]).color[4, 4] for fx in (20, 80)
        )
    assert square[0] > 60
    np.testing.assert_allclose(narrow, square, atol=1)


def test_opencv_reprojects_points_and_outlines():
    assert_opencv_reprojects("cpu")


@pytest.mark.parametrize("scene", ["cottage", "hillside"])
def test_a_crop_is_part_of_the_whole(scene):
    assert_a_crop_is_part_of_the_whole("cpu", scene)


@pytest.mark.parametrize(
    "camera",
    [
        {"look_at": (0, 0, 0), "sky": Sky()},
        {"mode": "fit", "environment": Environment(background=True, rotation=30)},
    ],
)
def test_a_z_up_world_is_a_turned_y_up_one(camera):
    assert_a_z_up_world_is_a_turned_y_up_one("cpu", **camera)


def test_narrow_pixels_keep_a_normal_map_s_axes():
    assert_narrow_pixels_keep_a_normal_map_s_axes("cpu")


@given(st.tuples(*[st.sampled_from([-1, -0.3, 0, 1e-12, 0.7, 2])] * 3).filter(any))
def test_the_turn_to_any_vertical_is_a_rotation(up):
    turn = world_from_upright(up)
    np.testing.assert_allclose(turn[:, 1], up / np.linalg.norm(up), atol=1e-9)
    np.testing.assert_allclose(turn.T @ turn, np.eye(3), atol=1e-9)
    assert np.linalg.det(turn) > 0


@given(st.floats(0.1, 2), st.floats(0.3, 3), st.tuples(*[st.floats(-4, 4)] * 2), st.booleans())
def test_the_sun_s_map_covers_an_off_centre_view(half_height, pixel_aspect, shift, perspective):
    view = View(np.zeros(3), np.eye(3), half_height, 0, 10, perspective, (), pixel_aspect, shift)
    center, radius = _ball_around(view, 1.5, 10)
    for depth in (0, 10):
        for x, y in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
            scale = half_height * (depth if perspective else 1)
            corner = (-(x - shift[0]) * scale * 1.5 * pixel_aspect, (y - shift[1]) * scale, depth)
            assert np.linalg.norm(np.subtract(corner, center)) <= radius * (1 + 1e-9)


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
def test_a_frame_s_own_camera_draws_it_again(projection):
    with App(size=SIZE) as app:
        app.world.spawn(MeshRenderer("torus"))
        app.world.spawn(Camera(mode="fit", projection_type=projection))
        first = app.render()
        again = app.render(intrinsics=first.intrinsics, world_from_camera=first.world_from_camera)
    assert (first.ids >= 0).mean() > 0.05
    assert (first.ids == again.ids).all()
    assert near(first.color, again.color, 1) == 1


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
def test_framing_and_turntables_fill_an_off_centre_picture(projection):
    with App(size=SIZE) as app:
        box = app.world.spawn(MeshRenderer(), Transform((5, 6, 7), scale=(4, 1, 2)))
        calibration = K + np.array([(0, 0, 150), (0, 0, -60), (0, 0, 0)])
        app.world.spawn(Camera(mode="fit", projection_type=projection, intrinsics=calibration))
        for frame in (app.render(), *turntable(app, 5)):
            left, top, right, bottom = frame.boxes[box]
            assert 0 < left < 80 < right < 160
            assert 0 < top < 60 < bottom < 120
            assert right - left > 50
            np.testing.assert_allclose(frame.intrinsics[:, 2], calibration[:, 2])


def test_a_scene_s_calibration_is_saved_and_resized(tmp_path):
    camera = {"intrinsics": K.tolist(), "imageSize": SIZE, "worldFromCamera": POSE.tolist(), "up": [0, 0, 1]}
    entities = [{"components": {"Camera": camera}}, {"components": {"MeshRenderer": {}}}]
    (tmp_path / "a.json").write_text(json.dumps({"entities": entities}))
    with App.load(tmp_path / "a.json") as app:
        app.save(tmp_path / "b.toml")
    with App.load(tmp_path / "b.toml") as app:
        np.testing.assert_allclose(app.render(SIZE).intrinsics, K)
        frame = app.render((80, 30))
        assert app.warnings == []
    halved = [(95, 0, (51.3 + 0.5) / 2 - 0.5), (0, 35, (77.8 + 0.5) / 4 - 0.5), (0, 0, 1)]
    np.testing.assert_allclose(frame.intrinsics, halved)
    np.testing.assert_allclose(frame.world_from_camera, POSE, atol=1e-12)


def test_a_given_pose_fills_a_frame_that_viewports_would_share():
    with App(size=SIZE) as app:
        app.world.spawn(Camera(fov=90, mode="fit"))
        app.world.spawn(Camera(viewport_rect=Rect(0, 0, 0.5, 0.5)))
        frame = app.render(world_from_camera=POSE.round(3))
    assert frame.intrinsics[1, 1] == pytest.approx(60)
    np.testing.assert_allclose(frame.world_from_camera, POSE, atol=1e-3)
    rotation = frame.world_from_camera[:3, :3]
    np.testing.assert_allclose(rotation.T @ rotation, np.eye(3), atol=1e-12)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("intrinsics", K.T, "fx, 0, cx"),
        ("intrinsics", K + np.diag([0.5, 0], 1), "fx, 0, cx"),
        ("intrinsics", K * (-1, 1, 1), "positive focal"),
        ("intrinsics", K * (1e20, 1, 1), "no number over"),
        ("intrinsics", K * np.nan, "finite"),
        ("intrinsics", [1, [2]], "3x3"),
        ("world_from_camera", POSE[:3], "4x4"),
        ("world_from_camera", POSE.T, "last row"),
        ("world_from_camera", POSE * (2, 2, 2, 1), "not scale"),
        ("world_from_camera", POSE * (1, -1, 1, 1), "mirror"),
    ],
)
def test_a_bad_matrix_is_refused(name, value, words):
    with App(size=(8, 8)) as app:
        with pytest.raises(InvalidValueError, match=f"{name}.*{words}"):
            app.render(**{name: value})
        assert app.render().size == (8, 8)
        with pytest.raises(InvalidValueError, match=f"Eye.*{name}"):  # noqa: PT012
            app.world.spawn(Camera(**{name: value}), name="Eye")
            app.render()


_ANGLES = st.tuples(*[st.floats(-180, 180)] * 3)
_SCALES = st.tuples(*[st.sampled_from([0, 0.01, 1, 3, 50])] * 3)


@settings(max_examples=25)
@given(st.lists(st.tuples(_ANGLES, _SCALES), min_size=1, max_size=3), _ANGLES)
def test_a_parent_s_scale_does_not_tilt_a_camera(parents, own):
    with App(size=(4, 4), threads=1) as app:
        parent, expected = None, np.eye(3)
        for angles, scale in parents:
            parent = app.world.spawn(Transform(rotation=angles, scale=scale), parent=parent)
            expected = expected @ matrix_from_quat(quat_from_euler(angles))
        app.world.spawn(Camera(), Transform(rotation=own), parent=parent)
        found = app.render().world_from_camera[:3, :3] * (-1, -1, 1)
    np.testing.assert_allclose(found, expected @ matrix_from_quat(quat_from_euler(own)), atol=1e-6)
