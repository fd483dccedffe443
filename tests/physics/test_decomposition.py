import numpy as np
import pytest

from components.physics import Collider, RigidBody
from components.transform import Transform
from cubelet_core.physics.backends import installed_engines
from tests.physics.lab import DULL, cuboid, geometry


def trough():
    """A U of three bars, open at the top, whose floor is at y = 0.4."""
    bars = [((-1, 0, 0), (1, 0.4, 1)), ((-1, 0.4, 0), (-0.6, 2, 1)), ((0.6, 0.4, 0), (1, 2, 1))]
    meshes = [cuboid(*bar).model.triangles() for bar in bars]
    faces = [faces + index * len(points) for index, (points, faces) in enumerate(meshes)]
    return geometry(np.concatenate([points for points, _ in meshes]), np.concatenate(faces))


def test_a_ball_falls_into_a_concave_body(lab):
    if "rapier" not in installed_engines():
        pytest.skip("rapier is not installed")
    lab.floor()
    body = lab.spawn(Transform((0, 1.1, 0)), trough(), Collider("decomposed"), RigidBody(material=DULL))
    lab.step(60)
    assert lab.physics.mass(body) == pytest.approx(2 * 0.4 + 2 * 0.4 * 1.6, rel=0.2)
    x, _, z = lab.physics.center_of_mass(body)
    ball = lab.ball((x, 3, z), 0.2)
    lab.step(60)
    assert lab.height(ball) == pytest.approx(0.6, abs=0.1)
