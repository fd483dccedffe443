"""Both engines against the textbook."""

import math

import numpy as np
import pytest

from components.physics import Collider, ColliderSize, Joint, PhysicsMaterial, RigidBody
from components.transform import Transform
from tests.physics.lab import DT, G, square, surface


def test_free_fall(lab):
    box = lab.box((0, 100, 0), velocity=(3, 0, 0))
    lab.step(120)
    assert lab.physics.velocity(box) == pytest.approx((3, -2 * G, 0), abs=1e-3)
    assert lab.position(box)[0] == pytest.approx(6, abs=1e-3)
    assert lab.height(box) == pytest.approx(100 - G * 2**2 / 2, abs=1.01 * G * 2 * DT / 2)  # Euler's error


@pytest.mark.parametrize("restitution", [0.0, 0.5, 0.8])
@pytest.mark.parametrize("drop", [1.0, 2.3, 6.0])
def test_a_bounce_rises_by_the_square_of_restitution(lab, restitution, drop):
    lab.floor(surface(restitution=restitution))
    ball = lab.ball((0, 0.25 + drop, 0), 0.25, material=surface(restitution=restitution))
    lab.step(round(math.sqrt(2 * drop / G) / DT) + 3)
    assert lab.trace(ball, 70)[:, 1].max() - 0.25 == pytest.approx(
        drop * restitution**2, abs=0.01 + 0.05 * drop
    )


@pytest.mark.parametrize(("own", "slope"), [(0.5, 0.5), (1.0, 0.25)])
@pytest.mark.parametrize("degrees", [24, 29, 40])
def test_a_box_sticks_or_slides_on_a_slope(lab, own, slope, degrees):
    angle = math.radians(degrees)
    normal = np.array([-math.sin(angle), math.cos(angle), 0])
    lab.block(-0.5 * normal, (60, 1, 10), (0, 0, degrees), physics_material=surface(slope))
    box = lab.box(0.1 * normal, (1, 0.2, 1), (0, 0, degrees), material=surface(own))
    lab.step(30)
    before = np.linalg.norm(lab.physics.velocity(box))
    lab.step(60)
    expected = max(0, G * (math.sin(angle) - 0.5 * math.cos(angle)))
    assert np.linalg.norm(lab.physics.velocity(box)) - before == pytest.approx(expected, rel=0.03, abs=0.005)
    assert expected or np.linalg.norm(lab.position(box) - 0.1 * normal) < 0.01


@pytest.mark.parametrize("can_sleep", [True, False])
def test_a_stack_of_eight_stands(lab, can_sleep):
    lab.floor(None)
    places = [(0.02 * (level % 2), 0.25 + 0.5 * level, 0) for level in range(8)]
    boxes = [lab.box(place, (0.5,) * 3, material=None, can_sleep=can_sleep) for place in places]
    lab.step(600)
    assert np.array([lab.position(box) for box in boxes]) == pytest.approx(np.array(places), abs=0.03)


@pytest.mark.parametrize("spacing", [0.55, 0.8, 1.0])
def test_boxes_dropped_in_a_column_stack_up_and_fall_asleep(lab, spacing):
    lab.floor(None)
    boxes = [lab.box((0, 0.5 + spacing * level, 0), (0.5,) * 3, material=None) for level in range(4)]
    lab.step(300)
    assert [lab.height(box) for box in boxes] == pytest.approx([0.25, 0.75, 1.25, 1.75], abs=0.01)
    assert not np.ptp(lab.trace(boxes[-1], 5), axis=0).any()


@pytest.mark.parametrize("restitution", [0.0, 1.0])
@pytest.mark.parametrize("speed", [4, 60])
def test_a_collision_keeps_momentum(lab, restitution, speed):
    lab.weightless()
    light = lab.ball((-2, 0, 0), mass=1, velocity=(speed, 0, 0), material=surface(0, restitution))
    heavy = lab.ball((0.13, 0, 0), mass=3, material=surface(0, restitution))
    lab.step(40)
    a, b = lab.physics.velocity(light), lab.physics.velocity(heavy)
    assert a + 3 * b == pytest.approx((speed, 0, 0), abs=1e-3)
    assert (b - a)[0] == pytest.approx(restitution * speed, abs=0.03 * speed)


@pytest.mark.parametrize("kind", ["ball", "hinge"])
def test_a_pendulum_has_its_period(lab, kind):
    length, radius, angle = 2.0, 0.1, 0.15
    start = np.array([length * math.sin(angle), -length * math.cos(angle), 0])
    bob = lab.ball(start, radius)
    lab.world.add(bob, Joint(kind, anchor=-start, axis=(0, 0, 1)))
    path = lab.trace(bob, 600)
    x = path[:, 0]
    crossings = [(i + x[i] / (x[i] - x[i + 1])) * DT for i in np.flatnonzero((x[:-1] > 0) & (x[1:] <= 0))]
    period = 2 * math.pi * math.sqrt((length**2 + 0.4 * radius**2) / (G * length)) * (1 + angle**2 / 16)
    assert np.diff(crossings) == pytest.approx([period] * 3, rel=0.005)
    assert np.linalg.norm(path, axis=1) == pytest.approx(length, abs=0.005)
    assert x[-180:].max() > 0.9 * start[0]


def test_a_ball_rolls_down_at_five_sevenths(lab):
    angle = math.radians(20)
    normal = np.array([-math.sin(angle), math.cos(angle), 0])
    lab.block(-0.5 * normal, (60, 1, 10), (0, 0, 20), physics_material=surface())
    ball = lab.ball(0.05 * normal, 0.05)
    lab.step(90)
    assert np.linalg.norm(lab.physics.velocity(ball)) == pytest.approx(
        5 / 7 * G * math.sin(angle) * 1.5, rel=0.03
    )


def dumbbell(lab, position, count=2, **body):
    owner = lab.spawn(Transform(position), RigidBody(**body))
    for z in np.linspace(-0.4, 0.4, count):
        lab.block((0, 0, z), (0.2,) * 3, parent=owner)
    return owner


@pytest.mark.parametrize("start", [-5.0, -5.4])
@pytest.mark.parametrize("projectile", ["box", "tumbling", "compound", "spinning compound", "ball"])
@pytest.mark.parametrize("wall", ["fixed", "kinematic", "dynamic", "mesh"])
def test_a_thin_wall_stops_a_fast_body(lab, wall, projectile, start):

    lab.weightless()
    if wall == "mesh":
        lab.spawn(Transform(rotation=(0, 90, 0), scale=(20, 20, 1)), square(), Collider("mesh"))
    else:
        lab.box((0, 0, 0), (0.1, 20, 20), body_type=wall, mass=1e4)
    place, fast = (start, 0.3, 0.1), {"velocity": (50, 0, 0)}
    body = {
        "box": lambda: lab.box(place, (0.2,) * 3, **fast),
        "tumbling": lambda: lab.box(place, (0.2,) * 3, (20, 30, 40), angular_velocity=(3, 9, 5), **fast),
        "compound": lambda: dumbbell(lab, place, **fast),
        "spinning compound": lambda: dumbbell(lab, place, 5, angular_velocity=(1, 6, 2), **fast),
        "ball": lambda: lab.ball(place, 0.02, **fast),
    }[projectile]()
    x = lab.trace(body, 20)[:, 0]
    assert -0.7 < x.max() < 0
    assert lab.physics.velocity(body)[0] < 0.5


def test_two_fast_bodies_meet(lab):
    lab.weightless()
    left = lab.box((-5.3, 0, 0), (0.2,) * 3, velocity=(50, 0, 0))
    right = lab.box((5.3, 0, 0), (0.2,) * 3, velocity=(-50, 0, 0))
    lab.step(12)
    assert -0.3 < lab.position(left)[0] < 0 < lab.position(right)[0] < 0.3


def test_a_fast_body_is_not_slowed_by_what_it_passes_or_slides_on(lab):
    lab.floor(surface(0))
    lab.block((5, 0.5, 0.65))
    puck = lab.box((0, 0.1, 0), (0.2,) * 3, velocity=(50, 0, 0))
    lab.step(30)
    assert lab.position(puck) == pytest.approx((25, 0.1, 0), abs=0.02)


def test_there_is_no_damping_unless_asked_for(lab):
    lab.weightless()
    motion = {"velocity": (500, 0, 0), "angular_velocity": (0, 2, 0)}
    free = lab.box((0, 0, 0), **motion)
    damped = lab.box((0, 5, 0), linear_damping=0.5, angular_damping=1, **motion)
    lab.step(120)
    assert lab.physics.velocity(free) == pytest.approx((500, 0, 0))
    assert lab.physics.angular_velocity(free) == pytest.approx((0, 2, 0), abs=1e-4)
    assert lab.physics.velocity(damped)[0] == pytest.approx(500 * math.exp(-1), rel=0.01)
    assert lab.physics.angular_velocity(damped)[1] == pytest.approx(2 * math.exp(-2), rel=0.02)


def test_gravity_scale_and_a_change_of_gravity(lab):
    boxes = [lab.box((3 * scale, 0, 0), gravity_scale=scale) for scale in (0, 0.5, -1)]
    lab.step(60)
    assert [lab.physics.velocity(box)[1] for box in boxes] == pytest.approx([0, -G / 2, G], abs=1e-3)
    lab.settings.gravity = (0, 0, 2)
    lab.step(60)
    assert [lab.physics.velocity(box)[2] for box in boxes] == pytest.approx([0, 1, -2], abs=1e-3)


def test_mass_is_given_or_is_density_times_volume(lab):
    dense = PhysicsMaterial(density=500)
    assert lab.physics.mass(lab.box((0, 0, 0), (1, 2, 3))) == pytest.approx(6)
    assert lab.physics.mass(lab.box((5, 0, 0), (1, 2, 3), material=dense)) == pytest.approx(3000)
    assert lab.physics.mass(lab.box((10, 0, 0), (1, 2, 3), material=dense, mass=7)) == 7
    own = Collider(physics_material=PhysicsMaterial(density=2))
    assert lab.physics.mass(lab.spawn(RigidBody(material=dense), own)) == pytest.approx(2)
    assert lab.physics.mass(lab.floor()) == math.inf


def test_forces_and_torques_last_for_one_step(lab):
    lab.weightless()
    box = lab.box((0, 0, 0), (1, 2, 3), mass=6)
    for _ in range(30):
        lab.physics.apply_force(box, (8, 0, 0))
        lab.physics.apply_force(box, (4, 0, 0))
        lab.physics.apply_torque(box, (0, 5, 0))
        lab.step()
    lab.step(30)
    assert lab.physics.velocity(box) == pytest.approx((1, 0, 0), abs=1e-4)
    assert lab.physics.angular_velocity(box) == pytest.approx((0, 0.5 * 5 / (6 * (1 + 9) / 12), 0), abs=1e-4)


def test_a_force_equal_to_the_weight_hovers(lab):
    box = lab.box((0, 5, 0), mass=2)
    lab.schedule.add(lambda world, dt: lab.physics.apply_force(box, (0, 2 * G, 0)))
    lab.step(200)
    assert lab.position(box) == pytest.approx((0, 5, 0), abs=1e-3)


@pytest.mark.parametrize(("kind", "moment"), [("box", 2 * 5 / 12), ("cylinder", 2 * (3 * 0.25 + 4) / 12)])
def test_a_push_off_centre_also_turns(lab, kind, moment):
    lab.weightless()
    parts = lambda x: (Transform((x, 0, 0)), RigidBody(mass=2), Collider(kind, ColliderSize(height=2)))  # noqa: E731
    struck, pushed = lab.spawn(*parts(0)), lab.spawn(*parts(5))
    lab.physics.apply_impulse(struck, (0, 0, 1), at=(0, 1, 0))
    lab.physics.apply_force(pushed, (0, 0, 1 / DT), at=(5, 1, 0))
    assert lab.physics.velocity(struck) == pytest.approx((0, 0, 0.5))
    lab.step()
    for body in (struck, pushed):
        assert lab.physics.velocity(body) == pytest.approx((0, 0, 0.5), abs=1e-4)
        assert lab.physics.angular_velocity(body) == pytest.approx((1 / moment, 0, 0), abs=1e-3)


def test_an_angular_impulse_meets_the_turned_inertia(lab):
    box = lab.box((0, 0, 0), (1, 2, 3), (0, 0, 90), mass=12)
    lab.physics.apply_angular_impulse(box, (10, 13, 5))
    assert lab.physics.angular_velocity(box) == pytest.approx((1, 1, 1), abs=1e-5)


def test_a_body_turns_about_its_centre_of_mass(lab):
    lab.weightless()
    box = lab.box((0, 0, 0), (2, 2, 2), center_of_mass=(0.5, 0, 0), angular_velocity=(0, math.pi, 0))
    lab.step(60)
    assert lab.position(box) == pytest.approx((2, 0, 0), abs=0.01)
    assert lab.physics.center_of_mass(box) == pytest.approx((1, 0, 0), abs=1e-3)


def test_a_box_tips_when_its_centre_of_mass_overhangs(lab):
    lab.block((-5, -0.05, 0), (10, 0.1, 10))
    even = lab.box((-0.3, 0.1, -2), (2, 0.2, 1))
    loaded = lab.box((-0.3, 0.1, 2), (2, 0.2, 1), center_of_mass=(0.4, 0, 0))
    lab.step(120)
    assert lab.height(even) == pytest.approx(0.1, abs=0.01)
    assert lab.height(loaded) < -1


def test_locked_rotation(lab):
    lab.floor()
    pole = lab.box((0, 2, 0), (0.2, 2, 0.2), (0, 0, 30), lock_rotation=True, angular_velocity=(1, 1, 1))
    lab.physics.apply_impulse(pole, (0.05, 0, 0), at=(0, 3, 0))
    lab.physics.apply_torque(pole, (1, 0, 0))
    lab.step(120)
    assert lab.transform(pole).euler == pytest.approx((0, 0, 30), abs=1e-3)
    assert lab.height(pole) == pytest.approx(math.cos(math.pi / 6) + 0.05, abs=0.01)


@pytest.mark.parametrize("by", ["transform", "velocity"])
def test_a_kinematic_platform_carries(lab, by):
    platform = lab.box((0, -0.25, 0), (6, 0.5, 6), body_type="kinematic")
    rider = lab.box((0, 0.5, 0))
    lab.step(200)  # long enough to fall asleep
    if by == "velocity":
        lab.body(platform).velocity = (1, 0.5, 0)
    for _ in range(180):
        if by == "transform":
            lab.transform(platform).position += (DT, DT / 2, 0)
        lab.step()
    assert lab.position(platform) == pytest.approx((3, 1.25, 0), abs=1e-6)
    assert lab.physics.velocity(platform) == pytest.approx((1, 0.5, 0))
    assert lab.physics.velocity(rider) == pytest.approx((1, 0.5, 0), abs=0.01)
    assert lab.position(rider) == pytest.approx((3, 2, 0), abs=0.08)
    lab.body(platform).velocity = (0, 0, 0)
    lab.step(60)
    assert lab.physics.velocity(rider) == pytest.approx((0, 0, 0), abs=0.01)
    assert lab.physics.velocity(platform) == pytest.approx((0, 0, 0))


def test_a_turntable_carries_a_box_round(lab):
    lab.box((0, -0.25, 0), (6, 0.5, 6), body_type="kinematic", angular_velocity=(0, math.pi / 6, 0))
    rider = lab.box((2, 0.25, 0), (0.5,) * 3)
    lab.step(180)
    assert lab.position(rider) == pytest.approx((0, 0.25, -2), abs=0.12)


def test_a_kinematic_body_pushes_and_passes_through_fixed_ones(lab):
    lab.floor()
    crate = lab.box((2, 0.5, 0), mass=100)
    lab.step(200)
    blade = lab.box((0, 0.5, 0), (1, 3, 3), body_type="kinematic", velocity=(1, 0, 0))
    lab.step(240)
    assert lab.position(blade) == pytest.approx((4, 0.5, 0))
    assert lab.position(crate) == pytest.approx((5, 0.5, 0), abs=0.03)
