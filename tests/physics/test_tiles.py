"""A floor of tiles is as flat as one box."""

import math

import numpy as np
import pytest

from components.physics import Collider, ColliderSize, RigidBody
from components.transform import Transform
from tests.physics.lab import landscape, surface


def tiled(lab, material):
    places = [(x, -0.5, z) for x in range(0, 12, 2) for z in range(0, 8, 2)]
    return [lab.block(place, (2, 1, 2), physics_material=material) for place in places]


@pytest.mark.parametrize("degrees", [0, 33])
@pytest.mark.parametrize("kind", ["box", "sphere"])
def test_a_body_crosses_seams_at_10_m_s_without_a_hop(lab, kind, degrees):
    material = surface(friction=0.7 * (kind == "sphere"))
    tiled(lab, material)
    body = lab.spawn(
        Transform((0.3, 0.5, 0.37)), Collider(kind, ColliderSize()), RigidBody(material=material)
    )
    heading = np.array([math.cos(math.radians(degrees)), 0, math.sin(math.radians(degrees))])
    lab.step(20)
    lab.physics.set_velocity(body, 10 * heading, 20 * np.cross((0, 1, 0), heading) * (kind == "sphere"))
    assert lab.trace(body, 55)[:, 1].max() < 0.53
    assert lab.physics.velocity(body) @ heading > 9


def test_a_tile_that_is_raised_has_edges_again(lab):
    tiles = tiled(lab, surface(friction=0))
    box = lab.box((0, 0.5, 0), velocity=(3, 0, 0))
    lab.step()
    lab.transform(tiles[8]).position = (4, 0, 0)
    lab.step(90)
    assert lab.position(box)[0] < 2.6


@pytest.mark.parametrize("engine", ["rapier"], indirect=True)
def test_a_cylinder_rolls_over_flat_triangles_without_a_hop(lab):
    lab.spawn(Transform(), landscape(lambda x, z: 0 * x, side=30), Collider("mesh"))
    wheel = lab.spawn(
        Transform((-10.3, 0.5, 0.37), (90, 0, 0)), Collider("cylinder", ColliderSize()), RigidBody()
    )
    lab.step(20)
    rest = lab.height(wheel)
    lab.physics.set_velocity(wheel, (10, 0, 0), (0, 0, -20))
    assert lab.trace(wheel, 100)[:, 1].max() < rest + 0.03
    assert lab.physics.velocity(wheel)[0] > 9
