import math

import numpy as np
import pytest

from cubelet import (
    App,
    Camera,
    Collider,
    ColliderSize,
    CubeBox,
    CubeObject,
    InvalidValueError,
    MeshRenderer,
    PhysicsMaterial,
    RigidBody,
    Transform,
    Vehicle,
    Wheel,
)
from tests.controls.playing import block, position, press, view

G = 9.81
REST = 0.6  # metres from the ground up to the chassis: a radius of 0.4, and hubs 0.2 under it
WHEELBASE, TRACK = 2.4, 1.6


def road(app, shape="box", friction=0.7):
    entity = block(app, (0, -0.5, 0), (300, 1, 300), shape=shape)
    app.world.get(entity, Collider).physics_material = PhysicsMaterial(friction=friction)


def car(app, at=(0, REST, 0), rotation=None, mass=1000, speed=0, mode="manual", **fields):
    """Gives the entity and its Vehicle. Its children are the left and right front wheel, then the rear."""
    vehicle, body = Vehicle(control_mode=mode, **fields), RigidBody(mass=mass, velocity=(0, 0, speed))
    hull = Collider(size=ColliderSize(width=1.6, height=0.5, depth=3.6))
    entity = app.world.spawn(Transform(at, rotation), hull, body, vehicle, name="Car")
    for z in (WHEELBASE / 2, -WHEELBASE / 2):
        for x in (TRACK / 2, -TRACK / 2):
            hub = Transform((x, -0.2, z), (0, 0, 90), (0.8, 0.3, 0.8))
            app.world.spawn(hub, MeshRenderer("cylinder"), Wheel(steers=z > 0), parent=entity)
    return entity, vehicle


def wheels(app, entity, kind=Wheel):
    return [app.world.get(child, kind) for child in app.world.children(entity)]


@pytest.mark.parametrize(("mass", "shape"), [(0.5, "box"), (20_000, "mesh")])
def test_dropped_it_comes_to_rest_as_it_was_built_whatever_its_mass(app, mass, shape):
    road(app, shape)
    entity, _ = car(app, (0, 1.2, 0), (4, 0, 6), mass)
    app.step(2)
    assert [wheel.is_grounded for wheel in wheels(app, entity)] == [False] * 4
    app.step(130)
    assert position(app, entity)[1] == pytest.approx(REST, abs=0.01)
    assert [(wheel.radius, wheel.is_grounded) for wheel in wheels(app, entity)] == [
        (pytest.approx(0.4, abs=1e-3), True)
    ] * 4
    assert app.warnings == []


def test_a_load_compresses_its_springs_as_their_frequency_says_until_they_bottom_out(app):
    road(app)
    entity, _ = car(app, suspension_frequency=2)
    for newtons, sinks in ((8000, 8000 / 1000 / (4 * math.pi) ** 2), (60_000, 0.15)):
        for _ in range(70):
            app.physics.apply_force(entity, (0, -newtons, 0))
            app.step()
        assert REST - position(app, entity)[1] == pytest.approx(sinks, abs=0.004)
        hubs = [hub.world_position[1] for hub in wheels(app, entity, Transform)]
        assert hubs == pytest.approx([0.4] * 4, abs=0.004)


def test_it_accelerates_to_its_top_speed_brakes_and_reverses(app):
    road(app)
    entity, vehicle = car(app, mode="auto", acceleration=5, max_speed=8, braking=8, reverse_speed=3)
    press(app, "w", steps=60)
    assert app.physics.velocity(entity)[2] == pytest.approx(5, rel=0.02)
    press(app, "w", steps=60)
    assert vehicle.speed == pytest.approx(8, rel=0.01)
    start = position(app, entity)[2]
    press(app, "s", steps=60)
    assert position(app, entity)[2] - start == pytest.approx(8**2 / 2 / 8, abs=0.15)
    press(app, "s", steps=60)
    assert (vehicle.speed, position(app, entity)[0]) == pytest.approx((-3, 0), abs=0.05)
    app.step(60)
    assert vehicle.speed == pytest.approx(-3 + 0.8, abs=0.05)


def test_on_ice_it_brakes_only_as_hard_as_its_tyres_grip(app):
    road(app, friction=0.02)
    entity, _ = car(app, speed=10, brake=1)
    app.step(60)
    assert app.physics.velocity(entity)[2] == pytest.approx(10 - math.sqrt(2 * 0.02) * G, abs=0.05)
    assert all(wheel.is_skidding for wheel in wheels(app, entity))


def test_it_circles_at_the_radius_of_its_steering_and_its_wheels_show_it(app):
    road(app)
    entity, vehicle = car(app, throttle=1, max_speed=3, steer=1, max_steer_angle=30)
    app.step(90)
    radius = WHEELBASE / math.tan(math.radians(30))  # of the middle of the rear axle
    assert app.physics.angular_velocity(entity)[1] == pytest.approx(-vehicle.speed / radius, rel=0.02)
    assert position(app, entity)[0] < -1  # its right
    body_from_world = np.linalg.inv(app.world.get(entity, Transform).matrix)
    axles = [(body_from_world @ hub.matrix)[:3, 1] for hub in wheels(app, entity, Transform)]
    outer, inner = (math.atan(WHEELBASE / (radius + side * TRACK / 2)) for side in (1, -1))
    assert [math.atan(z / x) for x, _, z in axles] == pytest.approx([outer, inner, 0, 0], abs=1e-3)


def test_its_wheels_roll_as_far_as_it_goes_and_the_handbrake_locks_the_rear_ones(app):
    road(app)
    entity, vehicle = car(app, speed=1, rolling_resistance=0)
    app.step(30)
    angle = 0.5 / 0.4
    for hub in wheels(app, entity, Transform):  # the cylinder's X began at the top
        assert hub.matrix[:3, 0] / 0.8 == pytest.approx((0, math.cos(angle), math.sin(angle)), abs=0.01)
    vehicle.handbrake = True
    app.step()
    assert [wheel.roll_speed > 0 for wheel in wheels(app, entity)] == [True, True, False, False]


def test_its_brake_holds_it_on_a_slope_and_without_it_rolls_down(app):
    block(app, (0, -0.5 / math.cos(math.radians(15)), 0), (40, 1, 40), (-15, 0, 0))
    entity, vehicle = car(app, (0, 0.63, 0), (-15, 0, 0), brake=1, rolling_resistance=0)
    app.step(90)
    parked = position(app, entity)
    app.step(90)
    assert position(app, entity) == pytest.approx(parked, abs=0.002)
    vehicle.brake = 0
    app.step(61)
    assert vehicle.speed == pytest.approx(-G * math.sin(math.radians(15)), rel=0.03)


def test_keys_corner_at_top_speed_without_rolling_it_over(app):
    road(app)
    entity, vehicle = car(app, (0, REST, -60), speed=25, mode="auto")
    press(app, "w", "a", steps=120)
    assert app.world.get(entity, Transform).matrix[1, 1] > 0.98
    assert (position(app, entity)[0] > 10, vehicle.speed > 20) == (True, True)


def test_overturned_it_gets_back_on_its_wheels_only_if_it_is_self_righting(app):
    road(app)
    turns = [(0, 0, 180), (0, 40, 95), (170, 0, 0)]
    cars = [car(app, (9 * n, 1, 0), turn, self_righting=True)[0] for n, turn in enumerate(turns)]
    cars.append(car(app, (-9, 1, 0), turns[0])[0])
    app.step(150)
    tops = [app.world.get(entity, Transform).matrix[1, 1] for entity in cars]
    assert tops == pytest.approx([1, 1, 1, -1], abs=0.01)


def test_it_rides_a_platform_and_weighs_on_a_body(app):
    block(app, (0, -0.5, 0), (20, 1, 20), None, RigidBody("kinematic", velocity=(1, 0, 0.5)))
    entity, vehicle = car(app, brake=1)
    raft = block(app, (50, -0.5, 0), (9, 1, 9), None, RigidBody(mass=9000, gravity_scale=0))
    car(app, (50, REST, 0))
    app.step(60)
    assert (*app.physics.velocity(entity), vehicle.speed) == pytest.approx((1, 0, 0.5, 0), abs=0.02)
    assert app.physics.velocity(raft)[1] == pytest.approx(-G * 1000 / 10_000, rel=0.1)


def test_it_drives_onto_a_kerb_of_voxels(app):
    box = CubeBox.empty((32, 8, 256)).fill_box((0, 0, 0), (32, 4, 256), "#808080")
    voxels = CubeObject(
        box=box.fill_box((0, 4, 48), (32, 5, 256), "#808080"), voxel_size=0.125, origin_mode="raw"
    )
    app.world.spawn(Transform((-2, -0.5, -3)), voxels, RigidBody("fixed"))
    entity, _ = car(app, throttle=1, max_speed=5)
    app.step(130)
    assert position(app, entity)[:2] == pytest.approx((0, REST + 0.125), abs=0.02)


def test_a_snapshot_and_a_save_go_on_as_the_drive_did(app, tmp_path):
    def outcome(app):
        app.step(40)
        entity = app.find("Car")
        return [
            *position(app, entity),
            *(x for hub in wheels(app, entity, Transform) for x in hub.matrix.flat),
        ]

    road(app)
    car(app, throttle=1, steer=-0.7, steer_speed=30)
    app.step(25)
    snapshot = app.snapshot()
    app.save(tmp_path / "drive.json")
    expected = outcome(app)
    app.restore(snapshot)
    assert outcome(app) == pytest.approx(expected, abs=1e-3)
    with App.load(tmp_path / "drive.json", physics=app.physics.engine) as again:
        assert outcome(again) == pytest.approx(expected, abs=1e-3)


def test_wheels_come_and_go_while_it_drives(app):
    road(app)
    entity, _ = car(app)
    app.step(5)
    for wheel in wheels(app, entity):
        wheel.radius = 0.5
    app.step(70)
    assert position(app, entity)[1] == pytest.approx(REST + 0.1, abs=0.01)
    for child in list(app.world.children(entity)):
        app.world.despawn(child)
    app.step(60)
    assert position(app, entity)[1] == pytest.approx(0.25, abs=0.02)
    app.world.despawn(entity)
    app.step()


def test_the_chase_camera_finds_it_by_itself(app):
    road(app)
    app.world.spawn(Camera(mode="third_person", follow_offset=(0, 2, -6), follow_rotation=True))
    car(app, (5, REST, 0), (0, 90, 0))
    app.step(2)
    assert view(app).position == pytest.approx((-1, REST + 2, 0), abs=0.01)


def test_mistakes_are_named(app):
    entity, vehicle = car(app)
    app.world.get(entity, Transform).scale = 1, 2, 1
    app.world.add(next(iter(app.world.children(entity))), Collider())
    app.world.spawn(Wheel(), name="Spare")
    app.world.spawn(Vehicle(), RigidBody("fixed"), Collider(), name="Wreck")
    app.step(2)
    said = "\n".join(app.warnings)
    for words in ("uneven scale", "own Collider", "parent has no Vehicle", "has no wheels", "a fixed body"):
        assert said.count(words) == 1
    with pytest.raises(InvalidValueError, match=r"Vehicle\.throttle cannot be 2"):
        vehicle.throttle = 2
