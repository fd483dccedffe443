import numpy as np
import pytest

from cubelet import App, Camera, EntityError, MeshRenderer, Rect, Transform


@pytest.fixture
def app():
    with App(size=(90, 60)) as app:
        app.world.spawn(MeshRenderer("cube"), name="Box")
        app.world.spawn(Camera(background_color=(1, 0, 0)), Transform((0, 0, -3)), name="Front")
        yield app


def side_camera(app, **fields):
    return app.world.spawn(
        Camera(look_at=(0, 0, 0), background_color=(0, 0, 1), **fields), Transform((2, 1, 0))
    )


def test_a_second_camera_draws_only_when_asked_for(app):
    side = side_camera(app)
    assert app.render().color[0, 0].tolist() == [255, 0, 0, 255]
    assert app.render((8, 8), side).color[0, 0].tolist() == [0, 0, 255, 255]
    with pytest.raises(EntityError, match="'Box' has no Camera"):
        app.render(camera=app.find("Box"))


def test_each_viewport_is_its_cameras_own_picture(app):
    front, side = app.find("Front"), side_camera(app, viewport_rect=Rect(1 / 3, 0.5, 2 / 3, 0.5))
    app.world.get(front, Camera).viewport_rect.width = 1 / 3
    whole, left, corner = app.render(), app.render((30, 60), front), app.render((60, 30), side)
    for plane in ("color", "depth", "ids"):
        np.testing.assert_array_equal(getattr(whole, plane)[:, :30], getattr(left, plane))
        np.testing.assert_array_equal(getattr(whole, plane)[:30, 30:], getattr(corner, plane))
    assert (whole.color[30:, 30:] == (0, 0, 0, 255)).all()


@pytest.mark.parametrize(
    ("fields", "corner"),
    [({}, [0, 0, 255]), ({"depth": -1}, [255, 0, 0]), ({"clear_flags": "depthOnly"}, [255, 0, 0])],
)
def test_what_lies_on_top(app, fields, corner):
    side_camera(app, viewport_rect=Rect(0, 0, 0.3, 0.3), **fields)
    frame = app.render()
    assert frame.color[-1, 0, :3].tolist() == corner
    assert (frame.ids[51, 13] == app.find("Box")) == ("depth" not in fields)
