"""Extreme values do what they say, or get a warning."""

import math

import pytest

from components.transform import Transform
from cubelet_core.physics.ccd import Ccd
from tests.physics.lab import DT, surface


@pytest.mark.parametrize("damping", [0.5, 10, 50, 200])
def test_any_damping_is_exponential(lab, damping):
    lab.weightless()
    moving = {"velocity": (9, 0, 0), "angular_velocity": (0, 9, 0)}
    ball = lab.ball((0, 0, 0), linear_damping=damping, angular_damping=damping, **moving)
    lab.step(3)
    speeds = lab.physics.velocity(ball)[0], lab.physics.angular_velocity(ball)[1]
    assert speeds == pytest.approx([9 * math.exp(-damping * 3 * DT)] * 2, rel=1e-3)


def test_a_fast_spin_turns_as_it_is_reported(lab):
    lab.weightless()
    ball = lab.ball((0, 0, 0), angular_velocity=(0, 200, 0))
    lab.step()
    _, y, _, w = lab.transform(ball).rotation
    assert lab.physics.angular_velocity(ball)[1] == pytest.approx(200)
    assert 2 * math.atan2(y, w) % math.tau == pytest.approx(200 * DT, rel=0.06)


def test_friction_past_the_cap_and_a_stretched_parent_get_warnings(lab):
    lab.box((0, 0, 0), parent=lab.spawn(Transform(scale=(2, 2, 2))), material=surface(10))
    lab.step()
    assert not lab.warnings
    lab.box((5, 0, 0), parent=lab.spawn(Transform(scale=(4, 1, 1))), material=surface(50))
    lab.step()
    assert "friction of 50 counts as 10" in lab.warnings[0]
    assert "scaled unevenly" in lab.warnings[1]


def test_bodies_inside_one_another_are_not_cast_against_one_another(lab, monkeypatch):
    pairs, original = [], Ccd._pairs
    monkeypatch.setattr(Ccd, "_pairs", lambda *arguments: pairs.extend(original(*arguments)) or ())
    for index in range(24):
        lab.box((0, 0, 0), velocity=(20 * index, 0, 0))
    lab.step()
    assert not pairs


def test_many_bodies_at_one_spot_are_spread_out_and_reported(lab):
    boxes = [lab.box((0, 0, 0)) for _ in range(40)]
    lab.step()
    places = [lab.position(box) for box in boxes]
    assert min(math.dist(a, b) for index, a in enumerate(places) for b in places[:index]) > 1.7
    assert "39 more bodies start at the same spot" in lab.warnings[0]
