import math

import numpy as np
import pytest

from cubelet import (
    App,
    Button,
    Camera,
    CharacterController,
    Drone,
    MeshRenderer,
    NavigationAgent,
    PointerMoved,
    Transform,
)
from ecs.schedule import Schedule
from systems.interpolation import Interpolation
from tests.controls.playing import block, floor, position, press, view


def follow(app, at=(0, 0, 0), rotation=None, **fields):
    target = app.world.spawn(Transform(at, rotation), MeshRenderer())
    app.world.spawn(Transform((9, 9, 9)), Camera(follow_target=target, **fields))
    return app.world.get(target, Transform)


def test_the_third_person_offset_is_in_world_axes_unless_it_follows_rotation(app):
    follow(app, (1, 2, 3), (0, 90, 0), mode="third_person", follow_offset=(0, 3, -4))
    seen = view(app)
    assert (*seen.position, *seen.rotation[:, 2]) == pytest.approx((1, 5, -1, 0, -0.6, 0.8))
    next(app.world.query(Camera))[1].follow_rotation = True
    seen = view(app)
    assert (*seen.position, *seen.rotation[:, 2]) == pytest.approx((-3, 5, 3, 0.8, -0.6, 0))


def test_the_editors_locked_camera_closes_on_its_target_by_steps_and_not_by_frames(app):
    target = follow(app, control_mode="locked", enable_smoothing=True, smoothing_speed=3)
    app.step()
    target.position = 10, 0, 0
    for _ in range(20):
        app.step()
        app.render()
    assert view(app).position == pytest.approx((10 * (1 - 0.95**20), 5, -10))
    app.cut_camera()
    assert view(app).position == pytest.approx((10, 5, -10))


def test_the_editors_other_cameras_stay_where_they_are(app):
    follow(app, (9, 9, 0))
    seen = view(app)
    assert (*seen.position, *seen.rotation[:, 2]) == pytest.approx((9, 9, 9, 0, 0, -1))
    next(app.world.query(Camera))[1].control_mode = "locked"
    app.world.events.emit(Button("mouse_left", True))
    app.world.events.emit(PointerMoved(0, 0, 0.3, 0))
    seen = view(app)
    assert (*seen.position, *seen.rotation[:, 2]) == pytest.approx((9, 9, 9, 0, 0, 1))


@pytest.mark.parametrize("shape", ["box", "mesh"])
def test_neither_the_third_persons_eye_nor_its_near_plane_leaves_a_room(app, shape):
    for axis in np.vstack([np.eye(3), -np.eye(3)]):
        block(app, 2.05 * axis, 5 - 4.9 * np.abs(axis), shape=shape)
    target = follow(app, mode="third_person", follow_offset=(0, 1.5, -3), follow_rotation=True, near=0.2)
    chance, distances = np.random.default_rng(0), []
    for _ in range(60):
        target.position = np.clip(chance.uniform(-3, 3, 3), -1.95, 1.95)
        target.rotation = 0, chance.uniform(0, 360), 0
        if distances and len(distances) % 10 == 0:  # the user drags the view somewhere else
            app.world.events.emit(Button("mouse_left", True))
            app.world.events.emit(PointerMoved(0, 0, *chance.uniform(-0.4, 0.4, 2)))
        seen = view(app)
        corners = [(x * seen.half_height * 4 / 3, y * seen.half_height, 1) for x in (-1, 1) for y in (-1, 1)]
        assert np.abs(seen.position + seen.near * np.array([(0, 0, 0), *corners]) @ seen.rotation.T).max() < 2
        distances.append(math.dist(seen.position, target.position))
    assert max(distances) > 3


def test_under_a_ceiling_it_ducks_instead_of_closing_in(app):
    block(app, (0, 0.6, 0), (20, 1, 20))
    follow(app, mode="third_person", follow_offset=(0, 1, -3))
    seen = view(app)
    assert seen.position[2] == pytest.approx(-3)
    x, y, z = seen.view_from_world[:, 3]
    assert (x / z, y / z) == pytest.approx((0, 0))


def test_the_first_person_has_a_characters_eyes_and_a_level_horizon_on_a_drone(app):
    app.world.spawn(Camera(mode="first_person", eye_offset=(0, 0, 0.5)))
    walker = app.world.spawn(Transform((1, 0, 0), (0, 90, 0)), CharacterController(height=2, look_pitch=-30))
    seen = view(app)
    assert (*seen.position, *seen.rotation[:, 2]) == pytest.approx((1.5, 0.8, 0, 0.75**0.5, -0.5, 0))
    app.world.despawn(walker)
    app.world.spawn(Transform((0, 3, 0), (15, 0, 20)), Drone())
    seen = view(app)
    assert (*seen.position, *seen.rotation[:, 1]) == pytest.approx((0, 3, 0.5, 0, 1, 0))


def test_keys_go_round_the_cameras_and_the_free_one_takes_over_view_and_controls(app):
    floor(app)
    walker = app.world.spawn(Transform((0, 0.9, 0)), CharacterController())
    app.world.spawn(Camera(mode="third_person", follow_offset=(0, 3, -4), fly_speed=5))
    modes = []
    for key in "ccc1232":
        press(app, key)
        app.step()
        modes.append(app.camera_mode)
    assert modes == ["first_person", "free", None, "first_person", None, "free", None]
    press(app, "3")
    assert view(app).position == pytest.approx((0, 3.9, -4), abs=0.01)
    press(app, "w", steps=30)
    press(app, "space", steps=12)
    assert view(app).position == pytest.approx((0, 3.9 - 1.5 + 1, -4 + 2), abs=0.01)
    assert position(app, walker) == pytest.approx((0, 0.9, 0), abs=0.01)


def test_a_camera_without_a_target_follows_the_player_and_not_an_older_agent(app):
    app.world.spawn(Transform((9, 0, 0)), CharacterController(), NavigationAgent())
    app.world.spawn(Transform((2, 0, 0)), CharacterController())
    app.world.spawn(Camera(mode="third_person"))
    assert view(app).position[0] == pytest.approx(2)


def test_a_scene_without_a_target_has_its_own_camera_and_a_free_one_that_dragging_turns(app):
    block(app, (0, 0, 5), (1, 1, 1))
    app.world.spawn(Transform((0, 0, 1)), Camera())
    press(app, "c")
    app.world.events.emit(PointerMoved(0, 0, 90 / 160, 0))
    press(app, "mouse_left")
    assert view(app).rotation[:, 2] == pytest.approx((-1, 0, 0))
    app.step()
    press(app, "c")
    assert (app.camera_mode, *view(app).rotation[:, 2]) == (None, 0, 0, 1)


def test_a_display_shows_the_free_camera_between_steps():
    with App(camera="free", size=(8, 8)) as app:
        app.world.spawn(Camera(fly_speed=6))
        app.step()
        app.world.events.emit(Button("w", True))
        app.world.resource(Interpolation).advance(app.world.resource(Schedule), 2.25 / 60)
        assert view(app).position == pytest.approx((0, 0, 0.125))
