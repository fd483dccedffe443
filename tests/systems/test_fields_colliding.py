"""Bodies on fields, on both engines."""

import re

import numpy as np
import pytest

from cubelet import App, Collider, ColliderSize, Fabric, FabricCube, RigidBody, SdfShape, Transform
from cubelet_core.geometry.rotations import normalized, rotate
from cubelet_core.physics.backends import installed_engines
from tests.physics.lab import DULL, G, surface
from tests.voxel.sdf_solids import ball

WIDE = ((-3, -3, -3), (3, 3, 3))


@pytest.fixture(params=installed_engines())
def app(request):
    with App(physics=request.param) as app:
        yield app


def bowl(points):
    """The lower half of a hollow of radius 2."""
    return np.maximum(-ball(points, 2), points[:, 1])


def flat(points):
    return points[:, 1]


def solid(app, function, *more, bounds=WIDE, resolution=24):
    shape = SdfShape(function, bounds, resolution)
    return app.world.spawn(shape, Collider("sdf", physics_material=DULL), *more, name="Field")


def marble(app, position, radius=0.25, **body):
    collider = Collider("sphere", ColliderSize(radius=radius))
    return app.world.spawn(Transform(position), collider, RigidBody(material=DULL, **body), name="Marble")


def trace(app, entity, steps):
    transform = app.world.get(entity, Transform)
    return np.array([(app.step(), transform.position.copy())[1] for _ in range(steps)])


@pytest.mark.parametrize("radius", [0.05, 0.5])
def test_a_ball_rests_where_the_function_says(app, radius):
    solid(app, bowl)
    end = trace(app, marble(app, (0.2, radius - 1.9, 0.1), radius, angular_damping=8), 200)[-1]
    assert bowl(end[None])[0] == pytest.approx(radius, abs=0.002)
    assert np.hypot(end[0], end[2]) < 0.15
    assert app.warnings == []


def test_a_fixed_body_collides_as_its_turned_and_scaled_field(app):
    place = Transform((5, 1, 0), (15, 40, 0), (1.5, 1.5, 1.5))
    app.world.spawn(place, SdfShape(bowl, WIDE, 24), RigidBody(body_type="fixed"))
    end = trace(app, marble(app, (5.2, -1.5, 0), angular_damping=8), 200)[-1]
    assert ball(end - (5, 1, 0), 3) == pytest.approx(-0.25, abs=0.002)
    hit = app.physics.raycast((5, 1, 0), rotate(place.rotation, (0.6, -0.8, 0)))
    assert hit.distance == pytest.approx(3, abs=1e-4)
    assert hit.normal == pytest.approx(rotate(place.rotation, (-0.6, 0.8, 0)), abs=1e-3)


def test_a_ball_rolls_off_a_fabric_without_a_hop(app):
    cube = FabricCube(6, seed=2)
    app.world.spawn(Fabric(6, seed=2, resolution=32), Collider("sdf", physics_material=DULL))
    above = np.array([0.5, 3, 0.4])
    path = trace(app, marble(app, above - cube.normal(above) * (cube.sdf(above) - 0.3), 0.3), 130)
    gaps = cube.sdf(path) - 0.3
    leaves = np.argmax(gaps > 0.004)
    assert leaves > 55
    assert gaps.min() > -0.005
    assert gaps[-1] > 1
    # It loses no energy on the way: a rolling ball has v² = 10/7 · g · drop.
    speed = np.linalg.norm(path[leaves] - path[leaves - 2]) * 30
    assert speed**2 == pytest.approx(10 / 7 * G * (path[0, 1] - path[leaves - 1, 1]), rel=0.1)


def test_a_ball_leaves_a_dome_at_the_angle_that_mechanics_gives(app):
    """Without friction, a body from the top leaves where the angle's cosine is 2/3."""
    dome = solid(app, lambda points: ball(points, 2))
    app.world.get(dome, Collider).physics_material = surface(0)
    path = trace(app, marble(app, 2.25 * normalized((0.08, 1, 0.03))), 135)
    assert ball(path[-1], 2.25) > 0.5
    level_speed = np.linalg.norm((path[-1] - path[-2])[[0, 2]]) * 60
    assert level_speed == pytest.approx(2 / 3 * np.sqrt(2 / 3 * G * 2.25), rel=0.03)


def test_a_box_slides_across_the_seams(app):
    solid(app, flat, bounds=((-8, -1, -3), (8, 1, 3)), resolution=48)
    body = RigidBody(velocity=(4, 0, 0.5), material=surface(0))
    box = app.world.spawn(Transform((-6, 0.255, 0), scale=(0.5, 0.5, 0.5)), Collider(), body)
    heights = trace(app, box, 180)[10:, 1]
    assert app.physics.velocity(box) == pytest.approx((4, 0, 0.5), abs=0.05)
    assert np.abs(heights - 0.25).max() < 0.0085  # PyBullet keeps a box 8 mm over any triangle


def test_a_fast_ball_does_not_tunnel(app):
    solid(app, lambda points: np.abs(points[:, 1]) - 0.15)
    assert trace(app, marble(app, (0.1, 6, 0.2), 0.1, velocity=(0, -50, 0)), 40)[:, 1].min() > 0.15


def test_a_buried_ball_comes_out_and_is_reported(app):
    solid(app, flat)
    assert trace(app, marble(app, (0, -1.2, 0)), 30)[-1, 1] == pytest.approx(0.25, abs=0.002)
    [warning] = app.warnings
    assert re.search("Marble.*buried in.*Field", warning)


def test_a_sleeping_ball_falls_when_the_function_changes(app):
    field, entity = solid(app, flat), marble(app, (0, 0.25, 0))
    assert trace(app, entity, 150)[-1, 1] == pytest.approx(0.25, abs=0.002)
    app.world.get(field, SdfShape).source = lambda points: flat(points) + 1
    assert trace(app, entity, 90)[-1, 1] == pytest.approx(-0.75, abs=0.002)


def test_a_kinematic_field_lifts_a_ball(app):
    solid(app, flat, RigidBody(body_type="kinematic", velocity=(0, 0.5, 0)), resolution=8)
    assert trace(app, marble(app, (0.1, 0.25, 0.2)), 60)[-1, 1] == pytest.approx(0.75, abs=0.015)


def test_queries_see_a_field_with_no_body_near(app):
    field = solid(app, bowl)
    assert app.physics.raycast((0, 9, 0), (0, -1, 0))[:2] == (field, pytest.approx(11, abs=1e-4))
    found = [app.physics.overlap_sphere((0, height, 0), 0.25) for height in (-1.74, -1.76, -2.5)]
    assert found == [[], [field], [field]]


@pytest.mark.parametrize("collider", [(), (Collider("sdf"),)])
def test_a_dynamic_field_is_its_convex_hull_and_says_so(app, collider):
    solid(app, flat)
    shape = SdfShape(ball, resolution=16)
    entity = app.world.spawn(Transform((0, 1, 0)), shape, RigidBody(material=DULL), *collider, name="Blob")
    assert trace(app, entity, 60)[-1, 1] == pytest.approx(0.8, abs=0.03)
    [warning] = app.warnings
    assert "Blob" in warning
    assert "convex hull" in warning


def test_in_the_sample_the_balls_end_on_the_voxels():
    with App.load("fabric") as app:
        app.step(270)
        ground, balls = app.find("Ground"), [app.find(f"Ball {number}") for number in range(1, 7)]
        for entity in balls:
            center = app.world.get(entity, Transform).position
            assert ground in app.physics.overlap_sphere(center, 0.5)
            assert ground not in app.physics.overlap_sphere(center, 0.25)
        assert app.warnings == []
