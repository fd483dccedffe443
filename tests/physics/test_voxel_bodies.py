"""Voxel models that move."""

import numpy as np
import pytest

from components.physics import Collider, ColliderSize, RigidBody
from components.transform import Transform
from components.voxels import CubeObject
from cubelet_core.errors import PhysicsError
from cubelet_core.voxel.box import CubeBox
from systems.physics import ContactBegan, TriggerBegan
from tests.physics.lab import surface
from tests.physics.voxel_lab import GREY, block, edit, field, from_marks, ground, model

RING = block(12, 2, 12).fill_box((2, 0, 2), (10, 2, 10), None)
CUP = block(12, 8, 12).fill_box((1, 1, 1), (11, 8, 11), None)


def test_a_plank_wider_than_many_regions_rests_on_two_posts(lab):
    posts = field(128).fill_box((4, 8, 30), (8, 28, 36), GREY).fill_box((120, 8, 30), (124, 28, 36), GREY)
    ground(lab, posts)
    plank = model(lab, block(124, 2, 6), (6.4, 2.4, 3.3))
    lab.step(120)
    assert lab.position(plank) == pytest.approx((6.4, 2.1, 3.3), abs=0.01)


@pytest.mark.parametrize("peg_moves", [False, True])
def test_a_ring_drops_over_a_peg(lab, peg_moves):
    if peg_moves:
        ground(lab, field())
        model(lab, block(4, 10, 4), (3.2, 0.5, 3.2))
    else:
        ground(lab, field().fill_box((30, 8, 30), (34, 18, 34), GREY))
    ring = model(lab, RING, (3.2, 1.6, 3.2), (0, 30, 0))
    lab.step(120)
    assert lab.position(ring) == pytest.approx((3.2, 0.1, 3.2), abs=0.02)
    assert not lab.warnings


@pytest.mark.parametrize("kind", ["dynamic", "kinematic", "fixed"])
def test_a_cube_lands_inside_a_cup(lab, kind):
    ground(lab, field())
    model(lab, CUP, (3, 0.4, 3), body_type=kind)
    cube = model(lab, block(4, 4, 4), (3.1, 1.5, 3))
    lab.step(120)
    assert lab.position(cube) == pytest.approx((3.1, 0.3, 3), abs=0.03)


def test_a_kinematic_cup_carries_what_is_in_it(lab):
    cup = model(lab, CUP, (0, 0.4, 0), body_type="kinematic")
    ball = lab.ball((0, 0.3, 0), 0.2)
    lab.physics.set_velocity(cup, (1, 0.5, 0))
    lab.step(120)
    assert lab.position(ball) == pytest.approx((2, 1.3, 0), abs=0.35)


@pytest.mark.parametrize("kind", ["dynamic", "kinematic"])
def test_a_model_of_hundreds_of_boxes_keeps_them_all(lab, kind):
    lab.weightless()
    marks = np.zeros((39, 2, 39), bool)
    marks[:, 0], marks[::2, 1, ::2] = True, True
    studs = model(lab, from_marks(marks), (1.95, 0.1, 1.95), body_type=kind)
    x, z = np.indices((39, 39)).reshape(2, -1)
    hits = lab.physics.raycast_batch(np.c_[x + 0.5, 0 * x + 10, z + 0.5] * 0.1, (0, -1, 0))
    assert (hits.entities == studs).all()
    assert hits.points[:, 1] == pytest.approx(0.1 + 0.1 * marks[x, 1, z], abs=0.002)
    assert lab.physics.overlap_sphere((3.85, 0.22, 3.85), 0.04) == [studs]
    assert lab.physics.overlap_sphere((3.75, 0.22, 3.75), 0.04) == []


@pytest.mark.parametrize("scale", [(1, 1, 1), (2, 0.5, 3), (-1, 2, 1)])
def test_mass_and_inertia_are_those_of_the_voxels(lab, scale):
    lab.weightless()
    marks = np.random.default_rng(1).random((7, 5, 6)) < np.linspace(0.1, 0.9, 7)[:, None, None]
    body = lab.spawn(
        Transform((1, 2, 3), (20, 40, 60), scale),
        CubeObject(box=from_marks(marks), origin_mode="bbox_bottom_center"),
        RigidBody(material=surface()),
    )
    lab.body(body).material.density = 500
    lab.physics.sync()
    matrix = lab.transform(body).world_from_local
    edges = matrix[:3, :3] * 0.1
    centers = (np.argwhere(marks) + 0.5 - (3.5, 0, 3)) @ edges.T + matrix[:3, 3]
    each, arms = 500 * abs(np.linalg.det(edges)), centers - centers.mean(axis=0)
    spread = each * (arms.T @ arms + len(arms) * edges @ edges.T / 12)
    assert lab.physics.mass(body) == pytest.approx(each * len(arms))
    assert lab.physics.center_of_mass(body) == pytest.approx(centers.mean(axis=0))
    lab.physics.apply_angular_impulse(body, (1, 2, 3))
    spin = np.linalg.solve(np.trace(spread) * np.eye(3) - spread, (1, 2, 3))
    assert lab.physics.angular_velocity(body) == pytest.approx(spin, rel=1e-4)


def test_a_turned_and_scaled_model_stands_on_its_true_shape(lab):
    ground(lab, field())
    cup = model(lab, CUP, (3, 1.5, 3), (180, 0, 0), (2, 1.5, 2))
    ball = lab.ball((3, 0.3, 3), 0.3)
    lab.step(120)
    assert lab.height(cup) == pytest.approx(0.6, abs=0.01)
    assert lab.position(ball) == pytest.approx((3, 0.3, 3), abs=0.01)


def test_an_edit_changes_a_moving_models_shape_and_keeps_its_motion(lab):
    lab.weightless()
    body = model(lab, block(4, 4, 4), (0, 0, 0), velocity=(1, 0, 0))
    lab.step()
    edit(lab, body, (0, 2, 0), (4, 4, 4))
    assert lab.physics.mass(body) == pytest.approx(0.032)
    assert lab.physics.velocity(body) == pytest.approx((1, 0, 0))
    assert lab.physics.raycast((0, 1, 0), (0, -1, 0)).distance == pytest.approx(1, abs=0.002)
    edit(lab, body, (0, 0, 0), (4, 4, 4))
    lab.step()
    assert lab.physics.raycast((0, 1, 0), (0, -1, 0)) is None


def test_a_fast_model_does_not_pass_through_another(lab):
    lab.weightless()
    wall = model(lab, CUP, (0, 0, 0), (0, 0, -90), mass=1000)
    shot = model(lab, block(3, 3, 3), (5.3, 0, 0), velocity=(-50, 0, 0), mass=1)
    assert lab.trace(shot, 10)[:, 0].min() == pytest.approx(-0.15, abs=0.1)
    assert lab.physics.velocity(wall)[0] == pytest.approx(-0.05, abs=0.01)


def test_a_contact_is_told_where_it_is(lab):
    lab.weightless()
    events = lab.listen(ContactBegan)
    ball = lab.ball((0.5, 0.5, 0), 0.05, velocity=(0, -1, 0))
    ring = model(lab, RING, (0, 0, 0))
    other = lab.ball((-0.5, 0.5, 0), 0.05, velocity=(0, -1, 0))
    lab.step(30)
    points = {(event.a, event.b): event.point for event in events}
    assert points[ball, ring] == pytest.approx((0.5, 0.1, 0), abs=0.02)
    assert points[ring, other] == pytest.approx((-0.5, 0.1, 0), abs=0.02)


def test_a_trigger_in_a_rings_hole_is_not_entered(lab):
    inner, outer = (lab.block((x, 0, 0), (0.3, 0.3, 0.3), is_trigger=True) for x in (0, 0.5))
    events = lab.listen(TriggerBegan)
    ring = model(lab, RING, (0, 1, 0))
    lab.step(60)
    assert events == [TriggerBegan(outer, ring)]
    assert inner != outer


@pytest.mark.parametrize(
    ("collider", "is_hollow"),
    [
        (Collider(), True),
        (Collider("voxels"), True),
        (Collider("mesh"), True),
        (Collider("box"), False),
        (Collider("convex"), False),
        (Collider(size=ColliderSize()), False),
    ],
)
def test_another_type_of_collider_can_be_asked_for(lab, collider, is_hollow):
    copy = Collider(collider.collider_type, collider.size)
    lab.spawn(Transform(), CubeObject(box=RING), RigidBody(), copy)
    assert (lab.physics.raycast((0, 2, 0), (0, -1, 0)) is None) == is_hollow


def test_a_voxel_collider_without_voxels_is_a_box_with_a_warning(lab):
    lab.block((0, 0, 0), collider_type="voxels")
    assert lab.physics.raycast((0, 2, 0), (0, -1, 0)).distance == pytest.approx(1.5, abs=0.002)
    assert "no CubeObject" in lab.warnings[0]


def test_a_model_of_too_many_boxes_is_refused_by_name(lab):
    model(lab, from_marks(np.indices((34, 34, 34)).sum(axis=0) % 2), (0, 0, 0))
    with pytest.raises(PhysicsError, match=r"Model.*19,652 boxes"):
        lab.step()


def test_a_huge_plain_model_costs_no_more_than_its_nodes(lab):
    side = 1024
    body = model(
        lab, CubeBox.empty((side,) * 3).fill_box((0, 0, 0), (side, side // 2, side), GREY), (0, 0, 0)
    )
    assert lab.physics.mass(body) == pytest.approx(102.4**3 / 2)
