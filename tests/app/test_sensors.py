import numpy as np
import pytest

from cubelet import App, Camera, CubeletError, MeshRenderer, Rect, Transform
from cubelet_core.assets.images import decode_image
from cubelet_core.geometry.rotations import matrix_from_quat, quat_from_euler

TURN, CENTER, EYE = (20, 35, 10), np.array([0.5, 1.5, 0]), np.array([3.0, 5, 9])
AXES = matrix_from_quat(quat_from_euler(TURN))


@pytest.fixture(params=["perspective", "orthographic"])
def app(request):
    """A 2 m box and a floor, about 10 m from the camera."""
    with App() as app:
        camera = Camera(look_at=(0, 1, 0), projection_type=request.param, orthographic_size=4)
        app.world.spawn(camera, Transform(EYE), name="Camera")
        app.world.spawn(MeshRenderer("plane"), Transform((0, -0.5, 0), (-90, 0, 0), 8), name="Floor")
        app.world.spawn(MeshRenderer("cube"), Transform(CENTER, TURN, 2), name="Box")
        yield app


@pytest.mark.parametrize("size", [(84, 84), (320, 240), (701, 333)])
def test_depth_unprojects_onto_the_true_surfaces_within_a_millimetre(app, size):
    frame = app.render(size)
    floor, box = (frame.points[frame.ids == app.find(name)] for name in ("Floor", "Box"))
    assert min(len(floor), len(box)) > 200
    assert np.abs(floor[:, 1] + 0.5).max() < 1e-3
    assert np.abs(np.abs((box - CENTER) @ AXES).max(axis=1) - 1).max() < 1e-3
    assert np.isnan(frame.points[frame.ids < 0]).all()


def test_intrinsics_and_pose_put_a_point_on_its_pixel(app):
    marker = app.world.spawn(MeshRenderer("sphere"), Transform((-2, 2.5, 1), scale=0.5))
    frame = app.render((640, 480))
    x, y, z, _ = np.linalg.inv(frame.world_from_camera) @ (-2, 2.5, 1, 1)
    perspective = app.world.get(app.find("Camera"), Camera).projection_type == "perspective"
    pixel = frame.intrinsics @ ((x / z, y / z, 1) if perspective else (x, y, 1))
    np.testing.assert_allclose(np.argwhere(frame.ids == marker).mean(axis=0)[::-1], pixel[:2], atol=0.2)
    np.testing.assert_allclose(frame.world_from_camera[:3, 3], EYE)
    assert np.linalg.det(frame.world_from_camera) == pytest.approx(1)


def test_normals_are_the_faces_own_up_to_their_edges(app):
    frame = app.render()
    on_box = frame.ids == app.find("Box")
    local = (frame.points[on_box] - CENTER) @ AXES
    expected = (np.sign(local) * (np.abs(local) == np.abs(local).max(axis=1, keepdims=True))) @ AXES.T
    assert (np.abs(frame.normals[on_box] - expected).max(axis=1) < 0.01).mean() > 0.98
    assert (
        np.abs(frame.normals[frame.ids == app.find("Floor")] - (0, 1, 0)).max(axis=1) < 0.01
    ).mean() > 0.995
    np.testing.assert_allclose(np.linalg.norm(frame.normals[frame.ids >= 0], axis=1), 1, atol=1e-6)
    assert np.isnan(frame.normals[frame.ids < 0]).all()


def test_boxes_are_tight_around_each_visible_entity(app):
    frame, expected = app.render(), {}
    for name in ("Floor", "Box"):
        rows, columns = np.nonzero(frame.ids == app.find(name))
        expected[app.find(name)] = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    assert frame.boxes == expected


def test_an_empty_frame_of_one_pixel():
    frame = App().render((1, 1))
    assert (frame.boxes, np.isnan(frame.normals).all(), frame.points.shape) == ({}, True, (1, 1, 3))


def test_a_notebook_gets_a_png(app):
    frame = app.render()
    np.testing.assert_array_equal(decode_image(frame._repr_png_(), "frame").pixels, frame.color)


def test_a_frame_of_viewports_has_no_one_pose(app):
    app.world.spawn(Camera(viewport_rect=Rect(width=0.5)))
    with pytest.raises(CubeletError, match="camera="):
        _ = app.render().intrinsics
