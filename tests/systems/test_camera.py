import math

import numpy as np
import pytest

from components.camera import Camera
from components.geometry import Geometry
from components.transform import Transform
from cubelet_core.assets.model import Model, Part
from cubelet_core.display.interface import Button, PointerMoved, Scrolled
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.primitives import primitive
from ecs.world import World
from systems.camera import Cameras
from systems.plugins import install_systems


class Stage:
    def __init__(self):
        self.world = World()
        self.schedule, self.size = install_systems(self.world), (320, 240)

    def view(self, *events):
        for event in events:
            self.world.events.emit(event)
        self.schedule.settle()
        return self.world.resource(Cameras).view(None, self.size).view

    def box(self, position, scale):
        model = Model.from_parts([Part(primitive("cube"))])
        return self.world.spawn(Transform(position, scale=scale), Geometry(model))


@pytest.fixture
def stage():
    return Stage()


def test_a_camera_faces_its_plus_z_with_plus_x_on_the_left(stage):
    stage.world.spawn(Camera(), Transform((0, 1, -10)))
    view = stage.view()
    np.testing.assert_allclose(view.view_from_world @ (2, 4, 0, 1), (-2, 3, 10))
    assert view.half_height == pytest.approx(math.tan(math.radians(30)))


def test_it_goes_with_its_parent_but_takes_no_scale(stage):
    parent = stage.world.spawn(Transform((1, 0, 0), (0, 90, 0), (2, 3, 2)))
    stage.world.spawn(Camera(), Transform((0, 1, 1), (90, 0, 0)), parent=parent)
    view = stage.view()
    np.testing.assert_allclose(view.position, (3, 3, 0), atol=1e-12)
    np.testing.assert_allclose(view.rotation.T, [(0, 0, -1), (1, 0, 0), (0, -1, 0)], atol=1e-12)


def test_look_at_beats_the_rotation(stage):
    stage.world.spawn(Camera(look_at=(3, 0, 4)), Transform(rotation=(10, 20, 30)))
    np.testing.assert_allclose(stage.view().rotation.T[1:], [(0, 1, 0), (0.6, 0, 0.8)], atol=1e-12)


def test_the_oldest_main_camera_is_used_else_the_oldest(stage):
    first, second, third = (stage.world.spawn(Camera(), Transform((x, 0, 0))) for x in (1, 2, 3))
    assert stage.view().position[0] == 1
    stage.world.get(second, Camera).is_main = stage.world.get(third, Camera).is_main = True
    assert stage.view().position[0] == 2
    stage.world.despawn(second)
    stage.world.remove(third, Camera)
    assert stage.view().position[0] == 1
    assert stage.world.alive(first)


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
@pytest.mark.parametrize("size", [(320, 240), (100, 400)])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e7])
def test_fit_shows_everything_and_wastes_little(stage, projection, size, scale):
    stage.box(np.multiply((5, 6, 7), scale), np.multiply((4, 1, 2), scale))
    stage.world.spawn(Camera(mode="fit", projection_type=projection))
    stage.size = size
    view = stage.view()
    corners = ((np.indices((2, 2, 2)).reshape(3, 8).T - 0.5) * (4, 1, 2) + (5, 6, 7)) * scale
    x, y, z = view.view_from_world @ np.vstack([corners.T, np.ones(8)])
    reach = (
        np.maximum(np.abs(x) * size[1] / size[0], np.abs(y))
        / (z if view.perspective else 1)
        / view.half_height
    )
    assert 0.7 < reach.max() < 1
    assert view.near < z.min() < z.max() < view.far


def test_far_before_near_is_refused_by_name(stage):
    stage.world.spawn(Camera(near=5, far=1), name="Eye")
    with pytest.raises(InvalidValueError, match=r"'Eye'.*far"):
        stage.view()


def test_dragging_turns_about_the_focus_scrolling_zooms_and_home_goes_back(stage):
    stage.world.spawn(Camera(look_at=(1, 1, 1)), Transform((1, 1, 11)))
    np.testing.assert_allclose(stage.view(PointerMoved(0, 0, 0.3, 0.3)).position, (1, 1, 11))
    view = stage.view(Button("mouse_left", True), PointerMoved(0, 0, math.pi / 8, 0))
    np.testing.assert_allclose(view.position, (-9, 1, 1), atol=1e-9)  # the world follows the hand
    view = stage.view(PointerMoved(0, 0, 0, 9), Button("mouse_left", False), Scrolled(2))
    assert np.linalg.norm(view.position - 1) == pytest.approx(10 * 0.88**2)
    np.testing.assert_allclose(view.rotation[:, 2], (0, -1, 0), atol=0.02)
    np.testing.assert_allclose(stage.view(Button("home", True)).position, (1, 1, 11))


def test_sliding_keeps_the_focus_under_the_pointer(stage):
    stage.world.spawn(Camera(fov=90, look_at=(0, 0, 0)), Transform((0, 0, 10)))
    view = stage.view(Button("mouse_right", True), PointerMoved(0, 0, 0.25, 0.25))
    (
        x,
        y,
        z,
    ) = view.view_from_world[:, 3]
    assert (x / z * 240 / 320, y / z) == pytest.approx((0.5, -0.5))
