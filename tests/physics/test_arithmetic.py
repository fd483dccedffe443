"""Hulls, masses and the search for pairs, against brute force. No engine is involved."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cubelet_core.geometry.rotations import matrix_from_quat, normalized, quat_from_euler
from cubelet_core.physics.ccd import Ccd
from cubelet_core.physics.engine import ColliderDesc, RigidBodyDesc
from cubelet_core.physics.hull import MAX_CORNERS, convex_hull, flat_directions
from cubelet_core.physics.mass import combined, mass_of
from cubelet_core.physics.poses import Pose, advanced, velocities_between
from cubelet_core.physics.shapes import Box, Capsule, Cylinder, Sphere

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def tensor(mass):
    axes = matrix_from_quat(mass.frame.rotation)
    return axes @ np.diag(mass.inertia) @ axes.T


def random_pose(random):
    return Pose(tuple(random.normal(size=3)), tuple(normalized(random.normal(size=4))))


@given(seeds, st.integers(4, 200), st.booleans())
def test_a_hull_is_closed_and_holds_every_point(random, count, on_a_grid):
    points = random.integers(0, 4, (count, 3)).astype(float) if on_a_grid else random.normal(size=(count, 3))
    points = (points * random.choice([0.01, 1, 30], 3)) @ matrix_from_quat(random.normal(size=4)) + 100
    if len(flat_directions(points)):
        return
    hull = convex_hull(points)
    edges = [(face[i - 1], face[i]) for face in hull.faces.tolist() for i in range(3)]
    assert sorted(edges) == sorted({(b, a) for a, b in edges})
    assert max(hull.distance(point) for point in points) < 1e-4 * np.ptp(points, axis=0).max()


def test_a_dense_ball_keeps_its_shape_with_few_corners():
    points = normalized(np.random.default_rng(0).normal(size=(5000, 3)))
    hull = convex_hull(points)
    assert len(hull.points) == MAX_CORNERS
    assert max(hull.distance(point) for point in points[::10]) < 0.02


def test_a_hull_of_a_box_weighs_as_the_box():
    pose, halves = Pose((1, 2, 3), tuple(quat_from_euler((10, 20, 30)))), (0.5, 1, 2)
    corners = [pose.apply(np.multiply(signs, halves)) for signs in itertools.product((-1, 0, 1), repeat=3)]
    found, axes = mass_of(convex_hull(np.array(corners)), density=3), matrix_from_quat(pose.rotation)
    assert (found.total, found.frame.position) == (pytest.approx(24), pytest.approx((1, 2, 3)))
    assert tensor(found) == pytest.approx(axes @ np.diag([40, 34, 10]) @ axes.T)


@pytest.mark.parametrize("shape", [Box((0.3, 0.9, 0.6)), Sphere(0.8), Capsule(0.4, 0.5), Cylinder(0.6, 0.8)])
def test_masses_agree_with_counting_cells(shape):
    grid = np.array(list(itertools.product(np.linspace(-0.975, 0.975, 40), repeat=3)))
    inside = grid[[shape.distance(point) < 0 for point in grid.tolist()]]
    random = np.random.default_rng(2)
    poses, densities = [random_pose(random), random_pose(random)], (1, 5)
    points = np.concatenate(
        [inside @ matrix_from_quat(rotation).T + position for position, rotation in poses]
    )
    weights = np.repeat(densities, len(inside)) * 0.05**3
    arms = points - np.average(points, axis=0, weights=weights)
    spread = (arms.T * weights) @ arms
    found = combined([mass_of(shape, pose, density) for pose, density in zip(poses, densities, strict=True)])
    assert found.total == pytest.approx(weights.sum(), rel=0.03)
    assert found.frame.position == pytest.approx(np.average(points, axis=0, weights=weights))
    expected = (np.trace(spread) * np.eye(3) - spread) / weights.sum()
    assert tensor(found) / found.total == pytest.approx(expected, abs=0.005)


@given(seeds)
def test_velocities_lead_from_one_pose_to_another(random):
    start, end, point = random_pose(random), random_pose(random), (1, 2, 3)
    linear, angular = velocities_between(start, end, 0.5)
    assert np.linalg.norm(angular) * 0.5 <= np.pi
    assert advanced(start, linear, angular, 0.5).apply(point) == pytest.approx(end.apply(point))
    expected = matrix_from_quat(start.rotation).T @ np.subtract(end.apply(point), start.position)
    assert (start.inverse() @ end).apply(point) == pytest.approx(expected)


@given(seeds, st.integers(2, 150))
def test_the_sweep_asks_about_every_pair_that_could_pass_through(random, count):
    starts = random.uniform(0, 8, (count, 3))
    travels = random.normal(size=(count, 3)) * random.choice([0.01, 1], (count, 1)) + random.choice([0, 2])
    ccd, asked = Ccd(), set()
    for number, start in enumerate(starts):
        ccd.place(number, RigidBodyDesc("dynamic", (ColliderDesc(Sphere(0.3), 0),)), Pose(tuple(start)))
    handles = np.arange(count, dtype=np.int64)
    ccd.clamp_motion(handles, starts + travels, {}, lambda a, b, *_: asked.add((a, b)) or 1.0)
    lows, highs = np.minimum(starts, starts + travels) - 0.3, np.maximum(starts, starts + travels) + 0.3
    meet = (lows[:, None] <= highs).all(axis=2) & (highs[:, None] >= lows).all(axis=2)
    fast = np.linalg.norm(travels, axis=1)[:, None] > 0.15
    closing = np.linalg.norm(travels[:, None] - travels, axis=2) > 0.15
    assert asked == set(zip(*(meet & fast & closing).nonzero(), strict=True))
