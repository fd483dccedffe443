import math

import numpy as np
import pytest

from components.physics import Collider, Joint
from components.transform import Transform
from cubelet_core.errors import PhysicsError


def relative(lab, a, b):
    return np.linalg.inv(lab.transform(a).world_from_local) @ lab.transform(b).world_from_local


def door(lab, **joint):
    entity = lab.box((0.5, 0, 0), (1, 2, 0.1), name="Door", mass=10)
    lab.world.add(entity, Joint("hinge", anchor=(-0.5, 0, 0), **joint))
    return entity


def test_a_fixed_joint_holds_two_bodies_as_they_stood(lab):
    lab.floor()
    first = lab.box((0, 3, 0), rotation=(10, 20, 30), angular_velocity=(1, 2, 3))
    second = lab.box((0.7, 3.5, 0), rotation=(0, 70, 5))
    lab.world.add(second, Joint(connected_body=first))
    lab.physics.sync()
    before = relative(lab, first, second)
    lab.step(60)
    lab.body(first).mass = 2
    lab.step(120)
    assert lab.height(first) < 1.5
    assert relative(lab, first, second) == pytest.approx(before, abs=0.01)


@pytest.mark.parametrize("mass", [0.01, 5000, 1e6, 1e9])
@pytest.mark.parametrize("kind", ["fixed", "hinge", "ball"])
def test_a_joint_to_the_world_holds_any_weight_until_it_goes(lab, kind, mass):
    box = lab.box((0, 5, 0), mass=mass)
    lab.world.add(box, Joint(kind, anchor=(0, 0.5, 0) if kind == "ball" else (-0.5, 0, 0)))
    lab.step(200)
    assert lab.position(box) == pytest.approx((0, 5, 0), abs=0.01)
    lab.world.remove(box, Joint)
    lab.step(30)
    assert lab.height(box) < 4


def test_a_hinge_turns_only_about_its_axis(lab):
    entity = door(lab)
    lab.physics.apply_impulse(entity, (0, 0, -10 / 3), at=(1, 0.8, 0))  # a third of m·w² turns it at 1 rad/s
    lab.step(60)
    assert lab.transform(entity).euler == pytest.approx((0, math.degrees(1), 0), abs=1.5)
    assert lab.position(entity) == pytest.approx((0.5 * math.cos(1), 0, -0.5 * math.sin(1)), abs=0.015)


def test_a_chain_hangs_from_a_kinematic_body_and_follows_it(lab):
    links = [lab.box((0, 10, 0), (0.2,) * 3, body_type="kinematic")]
    for index in range(5):
        links.append(lab.box((0, 9.5 - index, 0), (0.2, 1, 0.2), linear_damping=3))
        lab.spawn(Transform((0, 0.5, 0)), Joint("ball", links[-2]), parent=links[-1])
    lab.step(200)
    lab.body(links[0]).velocity = (1, 0, 0)
    lab.step(60)
    lab.body(links[0]).velocity = (0, 0, 0)
    lab.step(400)
    assert lab.position(links[-1]) == pytest.approx((1, 5.5, 0), abs=0.1)
    lab.world.despawn(links[3])
    lab.step(90)
    assert lab.height(links[2]) == pytest.approx(8.5, abs=0.02)
    assert lab.height(links[-1]) < 3


def test_joined_bodies_collide_only_if_asked_or_once_parted(lab):
    def flap(z, collide):
        wall, entity = lab.block((0, -1, z), (9, 1, 1)), lab.box((1, 0, z), (2, 0.2, 0.5))
        lab.world.add(entity, Joint("hinge", wall, (-0.5, 0, 0), (0, 0, 1), collide_connected=collide))
        return entity

    through, stopped = flap(0, False), flap(3, True)
    assert lab.trace(through, 60)[:, 1].min() < -0.95
    assert lab.height(stopped) > -0.3
    lab.world.get(through, Joint).enabled = False
    lab.transform(through).position, lab.transform(through).rotation = (0, 0, 0), (0, 0, 0)
    lab.physics.set_velocity(through, (0, 0, 0), (0, 0, 0))
    lab.step(60)
    assert lab.height(through) == pytest.approx(-0.4, abs=0.01)
    lab.world.get(through, Collider).mask = ()
    lab.step(60)
    assert lab.height(through) < -2


def test_hinge_limits_and_motors(lab):
    entity = door(lab, limits=(-20, 45), motor_speed=1)
    lab.step(30)
    assert lab.physics.angular_velocity(entity) == pytest.approx((0, 1, 0), abs=0.01)
    lab.step(60)
    assert lab.transform(entity).euler[1] == pytest.approx(45, abs=1)
    joint = lab.world.get(entity, Joint)
    joint.motor_speed = -2
    lab.step(60)
    assert lab.transform(entity).euler[1] == pytest.approx(-20, abs=1)
    joint.motor_speed, joint.motor_torque = 50, 10 / 3
    lab.step(60)
    assert lab.physics.angular_velocity(entity)[1] == pytest.approx(1, abs=0.03)


def test_faulty_joints_are_all_named(lab):
    scenery = lab.spawn(Transform(), name="Scenery")
    lab.spawn(Joint(), name="Loose")
    for name, joint in {
        "Axis": lambda own: Joint("hinge", axis=(0, 0, 0)),
        "Self": lambda own: Joint(connected_body=own),
        "Nobody": lambda own: Joint(connected_body=scenery),
        "Ball": lambda own: Joint("ball", motor_speed=1),
    }.items():
        entity = lab.box((0, 0, 0), name=name)
        lab.world.add(entity, joint(entity))
    with pytest.raises(PhysicsError) as error:
        lab.physics.sync()
    assert str(error.value).splitlines() == [
        "'Loose': a Joint needs a RigidBody on its entity or above it",
        "'Axis': Joint.axis cannot be zero",
        "'Self': its Joint connects a body to itself",
        "'Nobody': its Joint is connected to 'Scenery', which has no body",
        "'Ball': only a hinge or a slider has limits or a motor, and this joint is ball",
    ]
