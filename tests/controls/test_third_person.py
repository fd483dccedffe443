"""What a character offers a third-person game, and how the world meets its whole body."""

import math

import numpy as np
import pytest

from cubelet import (
    App,
    Camera,
    CharacterController,
    Collider,
    ColliderSize,
    InvalidValueError,
    Joint,
    MeshRenderer,
    PointerMoved,
    RigidBody,
    Transform,
    TriggerBegan,
    TriggerEnded,
    gaze,
    knock_back,
)
from systems.camera import Cameras
from tests.controls.playing import block, floor, position, press, view
from tests.controls.test_character import walker


def yaw(app, entity):
    return app.world.get(entity, Transform).euler[1]


@pytest.mark.parametrize("fields", [{}, {"acceleration": 6, "face_movement": True}])
def test_a_turntable_takes_it_round_in_a_circle(app, fields):
    block(app, (0, -0.1, 0), (10, 0.2, 10), None, RigidBody("kinematic", angular_velocity=(0, 2, 0)))
    entity = app.world.spawn(
        Transform((2, 0, 0)), RigidBody(velocity=(0, 0, -4)), CharacterController(middle_height=0.9, **fields)
    )
    app.step(180)
    assert position(app, entity) == pytest.approx((2 * math.cos(6), 0, -2 * math.sin(6)), abs=0.01)
    assert gaze(app.world, entity)[1] == pytest.approx((math.sin(6), 0, math.cos(6)), abs=0.01)


@pytest.mark.parametrize("step_offset", [0.3, 1.5])
def test_its_legs_meet_a_low_trigger_but_its_soles_pass_over_a_buried_one(app, step_offset):
    floor(app)
    size, events = ColliderSize(radius=0.145), []
    coin = app.world.spawn(Transform((0, 0.145, 2)), Collider("sphere", size, is_trigger=True))
    for place in ((0, -0.16, 2), (0.46, 0.145, 2)):
        app.world.spawn(Transform(place), Collider("sphere", size, is_trigger=True))
    entity = walker(app, max_speed=2, step_offset=step_offset)
    for kind in (TriggerBegan, TriggerEnded):
        app.world.events.subscribe(kind, lambda event: events.append((event, position(app, entity)[2])))
    press(app, "w", steps=90)
    assert events == [
        (TriggerBegan(coin, entity), pytest.approx(2 - 0.445, abs=0.04)),
        (TriggerEnded(coin, entity), pytest.approx(2 + 0.445, abs=0.04)),
    ]


def test_rays_meet_a_cylinder_from_its_soles_to_its_crown(app):
    entity = walker(app, (1, 2, 3), gravity_scale=0)
    chance = np.random.default_rng(0)
    origins = chance.uniform((0.3, 1.5, 2.3), (1.7, 4.2, 3.7), (300, 3))
    directions = chance.uniform((0.6, 1.9, 2.6), (1.4, 2.6, 3.4), (300, 3)) - origins
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    marched = np.arange(0, 3, 0.001)
    x, y, z = np.moveaxis(origins[:, None] + directions[:, None] * marched[:, None] - (1, 2, 3), 2, 0)
    depths = np.minimum(0.3 - np.hypot(x, z), 0.9 - np.abs(y - 0.9))
    clear = (np.abs(depths.max(axis=1)) > 0.02) & (np.abs(depths[:, 0]) > 0.02)  # it does not just graze
    inside = depths > 0
    expected = np.where(inside.any(axis=1) & ~inside[:, 0], marched[inside.argmax(axis=1)], np.inf)
    hits = app.physics.raycast_batch(origins, directions)
    assert hits.distances[clear] == pytest.approx(expected[clear], abs=0.01)
    shin = (0, 2.1, 3), (1, 0, 0)
    hit = app.physics.raycast(*shin)
    assert (hit.entity, hit.distance, *hit.normal) == pytest.approx((entity, 0.7, -1, 0, 0))
    for options in ({"ignore": entity}, {"layers": [1]}, {"max_distance": 0.69}):
        assert app.physics.raycast(*shin, **options) is None


def test_rays_follow_legs_that_come_move_and_go(app):
    def to_shin():
        hit = app.physics.raycast((0, 0.1, 0), (1, 0, 0))
        return hit and (hit.entity, round(hit.distance, 3))

    far = walker(app, (5, 0, 0), gravity_scale=0)
    assert to_shin() == (far, 4.7)
    near = walker(app, (2, 0, 0), gravity_scale=0)
    assert to_shin() == (near, 1.7)
    app.world.get(near, Transform).position = (3, 0, 0)
    assert to_shin() == (near, 2.7)
    app.world.despawn(near)
    assert to_shin() == (far, 4.7)


def test_overlaps_meet_its_legs_after_a_restore_too(app):
    entity = walker(app, gravity_scale=0)
    snapshot = app.snapshot()
    app.world.despawn(entity)
    app.step()
    app.restore(snapshot)
    assert app.physics.overlap_sphere((0.35, 0.1, 0), 0.1) == [entity]
    assert app.physics.overlap_box((0, -0.04, 0), (1, 0.1, 1)) == [entity]
    assert app.physics.overlap_box((0, -0.07, 0), (1, 0.1, 1)) == []
    assert app.physics.overlap_sphere((0, 0.1, 0), 0.1, layers=[1]) == []


def test_it_starts_and_stops_at_its_acceleration(app):
    floor(app)
    entity = walker(app, acceleration=4)
    press(app, "w", steps=30)
    assert app.physics.velocity(entity)[2] == pytest.approx(2, abs=1e-3)
    app.step(15)
    assert app.physics.velocity(entity)[2] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("camera", "way"),
    [
        ({"mode": "third_person", "follow_offset": (-5, 5, -5)}, (-(0.5**0.5), 0.5**0.5)),
        ({"look_at": (1e4, 0, 0)}, (0, 1)),
        ({"mode": "third_person", "follow_rotation": True}, (-1, 0)),
    ],
)
def test_right_is_the_cameras_right_and_it_turns_to_face_that_way(app, camera, way):
    floor(app)
    app.world.spawn(Transform((0, 9, 0)), Camera(**camera))
    entity = walker(app, camera_relative=True, face_movement=True, facing_speed=360, max_speed=4)
    before = view(app).rotation
    app.input.set("right")
    app.step(5)
    assert yaw(app, entity) == pytest.approx(30 * np.sign(way[0]), abs=0.01)
    app.step(55)
    app.input.set("right", None)
    app.step(20)
    assert position(app, entity)[[0, 2]] == pytest.approx(np.multiply(way, 4), abs=0.02)
    assert app.world.get(entity, Transform).forward[[0, 2]] == pytest.approx(way, abs=1e-3)
    assert view(app).rotation == pytest.approx(before, abs=1e-3)


def test_keys_and_dragging_swing_the_camera_round_it_in_steps_that_a_save_keeps(app, tmp_path):
    floor(app)
    app.world.spawn(Camera(mode="third_person", follow_rotation=True, follow_offset=(0, 2, -4)))
    entity = walker(app, camera_relative=True, face_movement=True)
    press(app, "left", steps=15)
    app.step()
    app.world.events.emit(PointerMoved(0.5, 0.5, -60 / 160, 0))
    press(app, "mouse_left")
    app.step()
    assert (*view(app).position, yaw(app, entity)) == pytest.approx((-4, 2, 0, 0), abs=0.01)
    app.save(tmp_path / "saved.json")
    with App.load(tmp_path / "saved.json", physics=app.physics.engine) as again:
        press(again, "w", steps=20)
        [(entity, _)] = again.world.query(CharacterController)
        assert (*again.physics.velocity(entity), yaw(again, entity)) == pytest.approx((6, 0, 0, 90), abs=0.01)


def test_a_knock_back_over_a_step_mounts_it_and_is_not_launched(app):
    floor(app)
    block(app, (12, 0.125, 0), (20, 0.25, 20))
    entity = walker(app)
    knock_back(app.world, entity, (16, 0, 0), 0.5)
    heights = [app.step() or position(app, entity)[1] for _ in range(60)]
    assert (max(heights), heights[-1]) == pytest.approx((0.25, 0.25), abs=0.03)


def test_a_knock_back_carries_it_through_a_snapshot_and_a_wall_ends_it(app):
    floor(app)
    block(app, (0, 2, -5.5), (9, 4, 1))
    entity = walker(app)
    knock_back(app.world, entity, (8, 0, 0), 0.5)
    app.step(10)
    app.restore(app.snapshot())
    app.step(30)
    # The speed falls evenly in 30 steps, the first of which has already lost its share.
    assert position(app, entity) == pytest.approx((8 * 29 / 2 / 60, 0, 0), abs=0.01)
    knock_back(app.world, entity, (0, 4, -30), 1)
    flight = np.array([app.step() or position(app, entity) for _ in range(70)])
    assert flight[:, 1].max() == pytest.approx(4**2 / 2 / 9.81, abs=0.05)
    assert flight[-1] == pytest.approx((8 * 29 / 2 / 60, 0, -4.7), abs=0.03)
    with pytest.raises(InvalidValueError, match="knock-back's velocity"):
        knock_back(app.world, entity, (0, math.nan, 0))


def test_while_it_staggers_an_impulse_carries_it_off_the_ground(app):
    floor(app)
    entity = walker(app, stagger=1)
    app.physics.apply_impulse(entity, (0, 70 * 3, 0))
    app.step(18)
    assert position(app, entity)[1] == pytest.approx(3**2 / 2 / 9.81, abs=0.04)


@pytest.mark.parametrize(("weighs", "counterweight", "tips"), [(False, 0, 0), (True, 60, -1), (True, 80, 1)])
def test_its_weight_tips_a_seesaw_against_a_lighter_load(app, weighs, counterweight, tips):
    plank = block(app, (0, -0.1, 0), (6, 0.2, 1), None, RigidBody(mass=60), Joint("hinge", axis=(0, 0, 1)))
    entity = walker(app, (2, 0, 0), applies_weight=weighs)
    app.physics.set_velocity(plank, angular=(0, 0, 0))
    for _ in range(20):
        app.physics.apply_force(plank, (0, -9.81 * counterweight, 0), at=(-2, 0, 0))
        app.step()
    torque, inertia = tips * 10 * 9.81 * 2, 60 * (6**2 + 0.2**2) / 12
    assert app.physics.angular_velocity(plank)[2] == pytest.approx(torque / inertia / 3, abs=0.06)
    assert app.world.get(entity, CharacterController).is_grounded


def test_its_weight_does_not_shoot_a_light_crate_away(app):
    floor(app)
    crate = block(app, (0, 0.25, 0), (1, 0.5, 1), None, RigidBody(mass=0.05))
    entity = walker(app, (0.3, 0.5, 0), applies_weight=True)
    app.step(90)
    assert (*position(app, crate), position(app, entity)[1]) == pytest.approx((0, 0.25, 0, 0.5), abs=0.02)


def test_a_crowd_on_several_layers_walks_as_each_would_alone(app):
    floor(app)
    app.world.get(block(app, (0, 0.1, 7), (40, 0.2, 10)), Collider).layer = 1
    crowd = [
        app.world.spawn(
            Transform((x, 0, 0)),
            Collider(mask=(0,) if x % 2 else None),
            CharacterController(1.8, 0.3, 0.9, max_speed=3 + x / 4, control_mode="manual", move=(0, 1)),
        )
        for x in range(8)
    ]
    app.step(60)
    expected = [(x, 0 if x % 2 else 0.2, (3 + x / 4) * (1 - 2.5 / 60)) for x in range(8)]
    assert np.array([position(app, entity) for entity in crowd]) == pytest.approx(
        np.array(expected), abs=0.02
    )


@pytest.mark.parametrize("body", ["own mesh", "child's mesh", "none"])
def test_the_chase_camera_stays_out_when_its_targets_origin_is_under_a_mesh_floor(app, body):
    floor(app, "mesh")
    target = app.world.spawn(Transform((0, -0.01, 0)))
    if body == "own mesh":
        app.world.add(target, MeshRenderer(origin_mode="bbox_bottom_center"))
    elif body == "child's mesh":
        app.world.spawn(Transform((0, 0.5, 0)), MeshRenderer(), parent=target)
    app.world.spawn(Camera(mode="third_person", follow_target=target, follow_offset=(0, 3, -6)))
    assert view(app).position == pytest.approx((0, 2.99, -6))


def test_the_first_person_sees_out_of_a_model_with_two_sided_faces(app, corpus):
    wall = block(app, (0, 0, 5), (40, 40, 1))
    app.world.spawn(Camera(mode="first_person"))
    model = MeshRenderer(model_path=corpus / "gltf/kenney-platformer/character.glb")
    app.world.spawn(model, CharacterController(gravity_scale=0))
    app.step()
    assert np.unique(app.render().ids).tolist() == [wall]


def test_a_primitive_that_holds_something_shows_that_and_not_itself(app):
    app.world.spawn(Camera(mode="first_person"))
    entity = app.world.spawn(MeshRenderer("capsule"), CharacterController(gravity_scale=0))
    held = app.world.spawn(Transform((0, 0.4, 1), scale=0.2), MeshRenderer(), parent=entity)
    app.step()
    assert (held in (ids := app.render().ids), entity in ids) == (True, False)


def test_the_first_person_hides_the_head_and_not_what_is_held(app):
    def hidden():
        app.render()
        return app.world.resource(Cameras).view(None, app.size).hidden

    camera = Camera(mode="first_person")
    app.world.spawn(camera)
    entity = app.world.spawn(Transform(), CharacterController(1.8, 0.3, 0.9))
    head = app.world.spawn(Transform((0, 1.6, 0), scale=0.4), MeshRenderer("torusKnot"), parent=entity)
    app.world.spawn(Transform((0, 1.4, 0.6), scale=0.2), MeshRenderer(), parent=entity)
    assert hidden() == head
    for camera.hide_target, expected in ((True, entity), (False, None)):
        assert hidden() == expected
    camera.hide_target, camera.mode = True, "third_person"
    assert hidden() is None
