"""A broad-leaved tree about 4.5 m tall, with its origin at its foot."""

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.assets.model import Model, Surface
from cubelet_core.geometry.primitives.building import face_normals, grid_triangles, vectors
from cubelet_core.geometry.rotations import normalized
from scenes.samples.make_assets.bench import Bench, Paint, triangles_of

# The centre and radius of each mass of leaves.
_CROWNS = (
    ((0.05, 3.5, 0), 1.15),
    ((-0.95, 2.75, 0.3), 0.85),
    ((1.05, 2.85, 0.2), 0.8),
    ((0.1, 2.7, -0.95), 0.85),
    ((0.2, 2.6, 0.95), 0.62),
    ((-0.65, 3.5, -0.55), 0.68),
)
# Rings of the trunk from the top down: x, y, z and radius.
_TRUNK = np.array(
    [
        (0.05, 3.0, 0, 0),
        (0.02, 2.2, 0, 0.13),
        (0.1, 1.45, 0.03, 0.19),
        (0.04, 0.8, -0.02, 0.2),
        (0, 0.25, 0, 0.26),
        (0, 0, 0, 0.4),
        (0, 0, 0, 0),
    ]
)


def tree() -> Model:
    bench, surface = Bench(seed=2), Surface(roughness=0.9)
    bark, leaves = Paint(surface, "7d583c"), Paint(surface, "69a544")
    bench.solid(bark, _trunk())
    for index, (center, radius) in enumerate(_CROWNS):
        if 1 <= index <= 4:
            bench.rod(bark, (0.08, 1.2 + 0.1 * index, 0.02), center, (0.11, 0.05), 5)
        crown = _lump(bench.chance) * radius * (1, 0.85, 1) + center
        # Leaves are yellower and lighter towards the top, and cooler in the shade beneath.
        height = (crown[..., 1:2] - 2) / 2.5 + bench.chance.uniform(-0.1, 0.1)
        bench.solid(leaves, crown, (0.45, 0.58, 0.8) + height * (1.15, 0.75, 0.4))
    return bench.model()


def _trunk() -> Floats:
    angle = np.arange(9) % 8 * np.pi / 4
    radius = _TRUNK[:, 3:] * (1 + 0.25 * np.cos(4 * angle) * (_TRUNK[:, 1:2] == 0))  # four roots
    rings = _TRUNK[:, None, :3] + vectors(radius * np.sin(angle), 0, radius * np.cos(angle))
    triangles = rings.reshape(-1, 3)[grid_triangles(len(_TRUNK), len(angle))]
    return np.asarray(triangles[face_normals(triangles).any(axis=1)])


def _lump(chance: np.random.Generator) -> Floats:
    """An uneven ball of 80 triangles and a radius of about 1."""
    corners = triangles_of("icosahedron")
    points = np.concatenate([corners, (corners + np.roll(corners, -1, axis=1)) / 2], axis=1)
    ball = normalized(points[:, [0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5]]).reshape(-1, 3)
    distinct, corner = np.unique(ball.round(6) + 0.0, axis=0, return_inverse=True)
    return np.asarray((distinct + chance.uniform(-0.1, 0.1, distinct.shape))[corner.reshape(-1, 3)])
