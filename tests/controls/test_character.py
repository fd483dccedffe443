import math
from itertools import product

import numpy as np
import pytest

from cubelet import (
    App,
    CharacterController,
    Collider,
    ContactBegan,
    CubeBox,
    CubeObject,
    InputMapping,
    MeshRenderer,
    PointerMoved,
    RigidBody,
    Transform,
    gaze,
)
from tests.controls.playing import block, floor, position, press


def walker(app, at=(0, 0, 0), **fields):
    """1.8 m tall and 0.3 m in radius, with its origin at its feet."""
    entity = app.world.spawn(Transform(at), CharacterController(middle_height=0.9, **fields))
    app.step(3)
    return entity


def heights(app, entity, steps):
    return np.array([app.step() or position(app, entity)[1] for _ in range(steps)])


def test_it_lands_from_a_height_and_stands_still(app):
    floor(app)
    entity = walker(app, (1, 8, 2))
    assert not app.world.get(entity, CharacterController).is_grounded
    assert heights(app, entity, 120).min() > -0.01
    assert position(app, entity) == pytest.approx([1, 0, 2], abs=0.005)
    assert app.world.get(entity, CharacterController).is_grounded


@pytest.mark.parametrize(("keys", "way"), [("w", (0, 1)), ("s", (0, -1)), ("a", (1, 0)), ("wd", (-1, 1))])
def test_it_walks_at_its_speed_in_any_direction_and_stops(app, keys, way):
    floor(app)
    entity = walker(app, max_speed=4)
    press(app, *keys, steps=60)
    app.step(20)
    # It loses as much in starting as it gains in stopping.
    assert position(app, entity)[[0, 2]] == pytest.approx(np.multiply(way, 4 / math.hypot(*way)), abs=0.02)


def test_keys_and_a_captured_pointer_turn_its_gaze(app):
    floor(app)
    entity = walker(app)
    press(app, "right", steps=45)
    press(app, "up", steps=20)
    eyes, direction = gaze(app.world, entity)
    assert eyes == pytest.approx((0, 1.62, 0), abs=0.005)
    assert direction == pytest.approx((-(0.75**0.5), 0.5, 0), abs=1e-4)
    app.hud.capture_pointer = True
    app.world.events.emit(PointerMoved(0.5, 0.5, -90 / 160, 30 / 160))
    app.step(2)
    assert gaze(app.world, entity)[1] == pytest.approx((0, 0, 1), abs=1e-4)


def test_a_jump_is_as_high_as_its_speed_allows_and_needs_ground(app):
    floor(app)
    entity = walker(app, jump_strength=5)
    press(app, "space")
    rising = heights(app, entity, 10)
    press(app, "space")
    flight = np.concatenate([rising, heights(app, entity, 70)])
    assert (flight.max(), flight[-1]) == pytest.approx((5**2 / 2 / 9.81, 0), abs=0.01)


def test_walking_and_jumping_leave_its_body_and_collider_alone(app):
    floor(app)
    walker(app)
    changes = app.world.watch(RigidBody, Collider)
    changes.take()
    press(app, "w", "space", "left", "up", steps=10)
    assert not changes


def test_a_ceiling_ends_a_jump(app):
    floor(app)
    block(app, (0, 2.8, 0), (4, 1, 4))
    entity = walker(app)
    press(app, "space")
    flight = heights(app, entity, 35)
    assert (flight.max(), flight[-1]) == pytest.approx((0.5, 0), abs=0.1)


@pytest.mark.parametrize("shape", ["box", "mesh"])
@pytest.mark.parametrize(("step", "climbs"), [(0.1, True), (0.28, True), (0.34, False), (0.6, False)])
def test_it_climbs_steps_up_to_its_offset(app, shape, step, climbs):
    floor(app, shape)
    block(app, (0, step / 2, 12), (20, step, 20), shape=shape)
    entity = walker(app)
    press(app, "w", steps=60)
    _, y, z = position(app, entity)
    assert y == pytest.approx(step * climbs, abs=0.015)
    assert z > 5 if climbs else z == pytest.approx(1.7, abs=0.03)


@pytest.mark.parametrize(("shape", "height"), [("box", 0.32), ("mesh", 0.32), ("mesh", 2)])
def test_it_runs_along_a_wall_without_mounting_it_or_catching_on_it(app, shape, height):
    floor(app)
    wall, touched, runners = block(app, (0, height / 2, 6), (40, height, 10), shape=shape), set(), {}
    app.world.events.subscribe(ContactBegan, lambda contact: touched.add((contact.a, contact.b)))
    for speed, degrees in product((3, 6, 9, 14), (0, 20, 45, 60, 70, 80, 86)):
        along, towards = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
        running = CharacterController(
            1.8, 0.5, 0.9, max_speed=speed, control_mode="manual", move=(along, towards)
        )
        start = Transform((18, 0, 0.47 - 0.2 * speed * towards))
        runners[app.world.spawn(start, running, Collider(layer=1, mask=[0]))] = -speed * along
    app.step(15)
    for _ in range(45):
        app.step()
        speeds = [app.physics.velocity(runner)[0] for runner in runners]
        assert speeds == pytest.approx(list(runners.values()), rel=0.1, abs=0.3)
    for runner in runners:
        assert position(app, runner)[1:] == pytest.approx((0, 0.5), abs=0.015)
    assert touched == {(wall, runner) for runner in runners}


def test_it_runs_up_and_down_stairs_without_leaving_them(app):
    floor(app)
    for number in range(8):
        block(app, (0, 0.2 * number + 0.1, 6 + 0.3 * number), (4, 0.2, 10))
    entity = walker(app, max_speed=4)
    character = app.world.get(entity, CharacterController)
    for action, steps, top in (("forward", 90, 1.6), ("backward", 110, 0)):
        app.input.set(action)
        assert all(app.step() or character.is_grounded for _ in range(steps))
        app.input.set(action, None)
        assert position(app, entity)[1] == pytest.approx(top, abs=0.01)


@pytest.mark.parametrize("shape", ["box", "mesh"])
@pytest.mark.parametrize("degrees", [20, 44, 47, 70])
def test_it_walks_up_slopes_within_its_limit_and_rests_there(app, shape, degrees):
    floor(app)
    angle = math.radians(degrees)  # the top face passes through the line y = 0, z = 2
    block(
        app, (0, -0.5 * math.cos(angle), 2 + 0.5 * math.sin(angle)), (9, 1, 40), (-degrees, 0, 0), shape=shape
    )
    entity = walker(app)
    app.input.set("forward")
    climb = heights(app, entity, 70)
    app.input.set("forward", None)
    app.step(20)
    rest = position(app, entity)
    app.step(30)
    assert position(app, entity) == pytest.approx(rest, abs=0.002)
    if degrees < 45:
        assert rest[2] > 6.5
        assert rest[1] == pytest.approx((rest[2] - 2) * math.tan(angle), abs=0.03)
    else:
        assert climb.max() < 0.1


def test_it_brushes_along_a_steep_bank_without_trembling(app):
    floor(app)
    angle = math.radians(55)
    block(app, (0, -0.5 * math.cos(angle), 1 + 0.5 * math.sin(angle)), (40, 1, 9), (-55, 0, 0))
    entity = walker(app, (0, 0, 0.5), control_mode="manual", move=(-0.98, 0.2))
    app.step(50)
    path = np.array([app.step() or position(app, entity)[1:] for _ in range(20)])
    assert np.ptp(path, axis=0).max() < 0.001


def test_it_slides_along_a_wall(app):
    floor(app)
    block(app, (0, 2, 2.5), (40, 4, 1))
    entity = walker(app)
    press(app, "w", "a", steps=120)
    x, y, z = position(app, entity)
    assert (y, z) == pytest.approx((0, 1.7), abs=0.02)
    assert x > 0.85 * 2 * 6 / 2**0.5


def test_a_platform_carries_it(app):
    platform = block(app, (0, -0.5, 0), (4, 1, 4), None, RigidBody("kinematic", velocity=(1, 0.5, 0)))
    entity = walker(app)
    app.step(120)
    assert position(app, entity) == pytest.approx(np.add(position(app, platform), (0, 0.5, 0)), abs=0.03)


def test_it_pushes_a_light_crate(app):
    floor(app)
    crate = block(app, (0, 0.5, 2), (1, 1, 1), None, RigidBody(mass=5, lock_rotation=True))
    walker(app, max_speed=2)
    press(app, "w", steps=120)
    assert position(app, crate)[2] > 4


def test_it_walks_climbs_and_is_stopped_on_voxels_and_falls_when_they_are_dug_away(app):
    box = CubeBox.empty((32, 16, 32)).fill_box((0, 0, 0), (32, 4, 32), "#808080")
    box = box.fill_box((0, 4, 12), (32, 5, 32), "#808080").fill_box((0, 5, 24), (32, 12, 32), "#808080")
    voxels = CubeObject(box=box, voxel_size=0.25, origin_mode="raw")
    app.world.spawn(voxels, RigidBody("fixed"))
    entity = walker(app, (1, 1, 1))
    press(app, "w", steps=70)
    assert position(app, entity) == pytest.approx((1, 1.25, 5.7), abs=0.03)
    press(app, "w", "a", steps=60)
    app.step(10)
    assert position(app, entity)[0] > 4.5
    voxels.box = box.fill_box((0, 2, 0), (32, 5, 24), None)
    app.step(40)
    assert position(app, entity)[1] == pytest.approx(0.5, abs=0.01)


def test_manual_control_and_own_keys_leave_the_others_alone(app):
    floor(app)
    usual = walker(app)
    manual = walker(app, (3, 0, 0), control_mode="manual", move=(0, -0.5))
    second = walker(app, (6, 0, 0), input_mapping=InputMapping(forward="I"))
    press(app, "i", steps=60)
    assert [position(app, entity)[2] for entity in (usual, manual, second)] == pytest.approx(
        [0, -3.2, 5.7], abs=0.1
    )


def test_a_mesh_stands_on_its_underside_through_saving_and_without_its_controller(app, tmp_path):
    floor(app)
    app.world.spawn(
        Transform((0, 2, 0), scale=(1, 3, 1)),
        MeshRenderer(mesh_id="capsule"),
        CharacterController(),
        name="Tall",
    )
    app.step(60)
    app.save(tmp_path / "saved.json")
    with App.load(tmp_path / "saved.json", physics=app.physics.engine) as again:
        again.step(30)
        tall = again.find("Tall")
        assert position(again, tall)[1] == pytest.approx(1.5, abs=0.005)
        assert again.world.get(tall, Collider) == app.world.get(app.find("Tall"), Collider)
        again.world.remove(tall, CharacterController)
        again.world.get(tall, Transform).position[1] = 2
        again.step(120)
        assert position(again, tall)[1] == pytest.approx(1.5, abs=0.01)


def test_the_editors_character_walks_to_the_wall(corpus):
    with App.load(corpus / "scenes/scenes/converted/testcharactercontroller.json") as app:
        assert not [warning for warning in app.warnings if "Character" in warning]
        entity = app.find("Character 0")
        app.world.get(entity, Transform).position[0] = -1.5
        press(app, "w", steps=60)
        assert position(app, entity) == pytest.approx((-1.5, 0.505, 2 - 0.05 - 0.25), abs=0.02)
