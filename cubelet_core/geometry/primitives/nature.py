"""Primitives for a landscape."""

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.geometry.mesh import Mesh, smooth_normals
from cubelet_core.geometry.primitives.building import (
    flattened,
    merged,
    parametric,
    turned,
    two_sided,
    vectors,
)
from cubelet_core.geometry.primitives.curved import sphere

_WAVES = np.array([(2.1, 1.3, -0.8), (-1.1, 2.6, 1.7), (1.5, -0.9, 2.8), (-2.7, -1.6, 1.2), (0.6, 3.4, -2.3)])


def tree() -> Mesh:
    """A trunk from y = 0 to 1.2, under a cone up to y = 3."""
    return turned([(0, 3), (0.7, 1.2), (0.15, 1.2), (0.15, 0), (0, 0)], 16)


def rock() -> Mesh:
    return flattened(_lump(0.3, 1.2, 10, 7))


def bush() -> Mesh:
    return _lump(0.15, 3, 32, 20)


def grass() -> Mesh:
    """Five blades, 0.05 wide at the ground and 0.3 tall, which bend away from each other."""

    def blade(heading: float) -> Mesh:
        outward, right = (
            vectors(np.sin(heading), 0, np.cos(heading)),
            vectors(np.cos(heading), 0, -np.sin(heading)),
        )

        def point(u: Floats, v: Floats) -> Floats:
            across, height = u[..., None] - 0.5, 1 - v[..., None]
            width = 0.05 * (1 - 0.9 * height**2)
            return across * width * right + (0.04 + 0.08 * height**2) * outward + height * (0, 0.3, 0)

        return parametric(point, 1, 4)

    return two_sided(merged(*(blade(0.4 * np.pi * index) for index in range(5))))


def _lump(strength: float, frequency: float, sides: int, rings: int) -> Mesh:
    """A ball of radius 0.5, whose radius varies by up to the fraction `strength`."""
    ball = sphere(1, sides, rings)
    # Work on distinct points, so that the seam stays closed and smooth.
    directions, vertex = np.unique(ball.positions, axis=0, return_inverse=True)
    vertex = vertex.ravel()
    noise = np.sin(frequency * directions @ _WAVES.T + np.arange(len(_WAVES))).sum(axis=1, keepdims=True)
    points = 0.5 * directions * (1 + strength * noise / np.abs(noise).max())
    return Mesh(points[vertex], ball.indices, smooth_normals(points, vertex[ball.indices])[vertex], ball.uvs)
