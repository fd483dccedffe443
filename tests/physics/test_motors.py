"""Limits, motors, servos, springs and ropes."""

import math

import numpy as np
import pytest

from components.physics import Joint
from components.transform import Transform
from cubelet import App, Collider, RigidBody
from cubelet_core.errors import EntityError, PhysicsError
from tests.physics.lab import G

BAR = (0.3, 0.08, 0.08)


def bar(lab, index=0, connected=None, kind="hinge", **joint):
    """2 kg, level, and held by its left end."""
    entity = lab.box((0.15 + 0.3 * index, 0, 0), BAR, mass=2)
    axis = (0, 0, 1) if kind == "hinge" else (0, 1, 0)
    lab.world.add(entity, Joint(kind, connected, (-0.5, 0, 0), axis, **joint))
    return entity


def position(lab, entity):
    return lab.physics.joint_state(entity).position


@pytest.mark.parametrize("torque", [3.3, 1e6, None])
def test_a_motor_at_rest_holds_what_its_torque_can(lab, torque):
    entity = bar(lab, motor_speed=0, motor_torque=torque)
    lab.step(180)
    assert lab.transform(entity).euler[2] == pytest.approx(0, abs=0.3)
    lab.world.get(entity, Joint).motor_torque = 0.8 * 2 * G * 0.15
    lab.step(30)
    assert lab.transform(entity).euler[2] < -20


def test_a_slow_motor_keeps_its_body_awake(lab):
    entity = lab.box((0, 0, 0), (0.2, 0.02, 0.02), mass=0.5)
    lab.world.add(entity, Joint("hinge", motor_speed=0.02, motor_torque=10))
    lab.step(300)
    assert lab.physics.joint_state(entity) == pytest.approx((math.degrees(0.1), 0.02), rel=0.02)


@pytest.mark.parametrize(
    ("kind", "targets", "slack"), [("hinge", (10, -5), 1), ("slider", (0.2, -0.1), 0.01)]
)
def test_a_chain_of_six_servos_holds_still_until_it_is_told_more(lab, kind, targets, slack):
    chain = [None]
    for index in range(6):
        chain.append(bar(lab, index, chain[-1], kind, motor_target=targets[index % 2], motor_torque=500))
    lab.step(300)
    assert [position(lab, link) for link in chain[1:]] == pytest.approx(targets * 3, abs=slack)
    tip = lab.transform(chain[-1]).euler[2] if kind == "hinge" else lab.height(chain[-1])
    assert tip == pytest.approx(3 * sum(targets), abs=slack)
    before = lab.position(chain[-1])
    assert np.abs(lab.trace(chain[-1], 3) - before).max() < 1e-4
    lab.world.get(chain[1], Joint).motor_target = 0
    lab.step(60)
    assert position(lab, chain[1]) == pytest.approx(0, abs=slack)


def test_a_servo_goes_the_long_way_at_its_speed(lab):
    entity = bar(lab, motor_target=-500, motor_speed=math.tau)
    lab.step(60)
    assert lab.physics.joint_state(entity) == pytest.approx((-360, -math.tau), rel=0.02)
    lab.step(60)
    assert position(lab, entity) == pytest.approx(-500, abs=1)


def test_a_slider_falls_along_its_axis_to_its_limit(lab):
    entity = lab.box((0, 0, 0))
    lab.world.add(entity, Joint("slider", axis=(1, 1, 0), limits=(-2, 1)))
    lab.step(30)
    assert lab.physics.joint_state(entity).velocity == pytest.approx(-G * 0.5 / math.sqrt(2), rel=0.01)
    assert lab.trace(entity, 90)[:, 1].min() == pytest.approx(-math.sqrt(2), abs=0.01)
    assert lab.position(entity) == pytest.approx((-math.sqrt(2), -math.sqrt(2), 0), abs=0.01)


def test_an_impulse_turns_a_limited_door_as_it_does_a_free_one(lab):
    entity = lab.box((0.5, 0, 0), (1, 2, 0.1), mass=10)
    lab.world.add(entity, Joint("hinge", anchor=(-0.5, 0, 0), limits=(-170, 170)))
    lab.step(200)
    lab.physics.apply_impulse(entity, (0, 0, -10 / 3), at=(1, 0.8, 0))  # a third of m·w² gives 1 rad/s
    lab.step(60)
    assert position(lab, entity) == pytest.approx(math.degrees(1), abs=1.5)
    lab.step(150)
    assert position(lab, entity) == pytest.approx(170, abs=1)


def test_a_motor_between_free_bodies_keeps_their_angular_momentum(lab):
    lab.weightless()
    light, heavy = lab.box((0, 0, 0), mass=1), lab.box((0, 2, 0), mass=3)
    lab.world.add(heavy, Joint("hinge", light, motor_speed=4))
    lab.step(30)
    assert [lab.physics.angular_velocity(e)[1] for e in (light, heavy)] == pytest.approx((-3, 1), abs=0.03)


def test_a_servo_rides_on_a_kinematic_body(lab):
    base = lab.box((-1, 0, 0), body_type="kinematic", velocity=(0, 1, 2))
    entity = bar(lab, connected=base, motor_target=90)
    lab.step(120)
    assert lab.position(entity) == pytest.approx((0, 2.15, 4), abs=0.01)


def test_a_motor_drives_a_closed_loop(lab):
    cranks = [lab.box((x, -0.5, 0), (0.1, 1, 0.1), mass=1) for x in (0, 2)]
    rod = lab.box((1, -1, 0), (2, 0.1, 0.1), mass=1)
    for x, crank in zip((0, 2), cranks, strict=True):
        lab.world.add(crank, Joint("hinge", None, (0, 0.5, 0), (0, 0, 1), limits=(-80, 80)))
        lab.spawn(
            Transform((x / 2 - 0.5, 0, 0)),
            Joint("hinge", crank, axis=(0, 0, 1), limits=(-80, 80)),
            parent=rod,
        )
    lab.world.get(cranks[0], Joint).motor_target = 30
    lab.step(90)
    assert lab.position(rod) == pytest.approx((1.5, -math.sqrt(0.75), 0), abs=0.01)


def test_motors_drive_a_cart(lab):
    lab.floor()
    cart = lab.box((0, 0.5, 0), (2, 0.2, 1), mass=20)
    for x, z in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        wheel = lab.ball((x, 0.5, z), mass=2)
        lab.world.add(wheel, Joint("hinge", cart, axis=(0, 0, 1), motor_speed=-4, motor_torque=20))
    lab.step(120)
    assert lab.physics.velocity(cart) == pytest.approx((2, 0, 0), abs=0.05)


@pytest.mark.parametrize("stiffness", [100, 1e7])
def test_a_spring_stretches_by_its_load(lab, stiffness):
    entity = lab.ball((0, -1, 0), mass=2)
    lab.world.add(entity, Joint("spring", stiffness=stiffness, damping=15))
    lab.step(180)
    assert position(lab, entity) == pytest.approx(1 + 2 * G / stiffness, abs=0.005)


def test_a_spring_swings_with_its_period(lab):
    lab.weightless()
    first, second = lab.ball((0, 0, 0), mass=2), lab.ball((3, 0, 0), mass=2)
    lab.world.add(first, Joint("spring", second, length=2.5, stiffness=math.pi**2, damping=0))
    lab.step(30)
    assert position(lab, first) == pytest.approx(2.5, abs=0.02)  # a quarter of 2 s
    assert lab.physics.joint_state(first).velocity == pytest.approx(-math.pi / 2, rel=0.06)


def test_ropes_are_slack_until_they_hold(lab):
    upper, lower = lab.ball((0, -1, 0), 0.1, mass=1), lab.box((0, -2.5, 0), mass=3)
    lab.world.add(upper, Joint("rope", connected_anchor=(0, 1, 0), length=3))
    lab.world.add(lower, Joint("rope", upper, anchor=(0, 0.5, 0)))
    lab.step(20)
    assert lab.physics.velocity(upper)[1] == pytest.approx(-G / 3, rel=0.01)
    lab.step(100)
    assert (lab.height(upper), lab.height(lower)) == pytest.approx((-2, -3.5), abs=0.01)


def test_a_pendulum_on_a_rope_keeps_its_length(lab):
    entity = lab.ball((2, 0, 0), 0.1, mass=1)
    lab.world.add(entity, Joint("rope"))
    path = lab.trace(entity, 120)
    assert np.linalg.norm(path, axis=1).max() < 2.02
    assert path[:, 0].min() < -1.9


def test_turns_and_lengths_survive_saving(engine, tmp_path):
    with App(physics=engine) as app:
        winch = Joint("hinge", limits=(-400, 600), motor_speed=8, motor_torque=50)
        app.world.spawn(RigidBody(mass=1), Collider(), winch, name="Winch")
        rope = Joint("rope", connected_anchor=(5, 2, 0))
        app.world.spawn(Transform((5, 0, 0)), RigidBody(velocity=(0, 5, 0)), Collider(), rope, name="Load")
        app.step(55)
        app.save(tmp_path / "winch.json")
    with App.load(tmp_path / "winch.json", physics=engine) as app:
        winch = app.find("Winch")
        app.step(60)
        assert app.physics.joint_state(winch).position == pytest.approx(600, abs=1)
        assert app.physics.joint_state(app.find("Load")).position == pytest.approx(2, abs=0.01)
        app.world.get(winch, Joint).motor_speed = None
        app.physics.set_velocity(winch, angular=(0, -20, 0))
        app.step(90)
        assert app.physics.joint_state(winch).position == pytest.approx(-400, abs=1)


def test_what_has_no_position_or_a_wild_target_is_refused(lab):
    with pytest.raises(EntityError, match="a ball joint has no position"):
        lab.physics.joint_state(bar(lab, kind="ball"))
    with pytest.raises(EntityError, match="disabled"):
        lab.physics.joint_state(bar(lab, 2, enabled=False))
    entity = bar(lab, 4, motor_target=0)
    lab.step()
    lab.world.get(entity, Joint).motor_target = 1e20
    with pytest.raises(PhysicsError, match="motor_target must be between"):
        lab.step()


@pytest.mark.parametrize(("kind", "target"), [("hinge", 10), ("slider", 0.3)])
def test_a_loaded_servo_falls_asleep_at_its_target(lab, kind, target):
    arm = bar(lab, kind=kind, motor_target=target)
    lab.step(600)
    assert position(lab, arm) == pytest.approx(target, rel=1e-3)
    assert not lab.physics.velocity(arm).any()
