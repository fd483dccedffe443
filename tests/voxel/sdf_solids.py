"""Exact distance functions, and what a closed surface must satisfy."""

from collections import Counter

import numpy as np

from cubelet_core.geometry.aabb import Aabb
from cubelet_core.voxel.sdf.field import Field

BOUNDS = Aabb((-1, -1, -1), (1, 1, 1))


def ball(points, radius=0.8):
    return np.linalg.norm(points, axis=-1) - radius


def ring(points):
    x, y, z = points.T
    return np.hypot(np.hypot(x, z) - 0.6, y) - 0.25


def block(points):
    beyond = np.abs(points) - (0.7, 0.5, 0.6)
    return np.linalg.norm(beyond.clip(0), axis=-1) + beyond.max(axis=-1).clip(max=0)


VOLUMES = {ball: 4 / 3 * np.pi * 0.8**3, ring: 2 * np.pi**2 * 0.6 * 0.25**2, block: 1.4 * 1.0 * 1.2}


def field(function, **options):
    return Field(function, BOUNDS, **options)


def volume(corners):
    """Of (T, 3, 3) triangles; negative if they face inwards."""
    return np.linalg.det(corners).sum() / 6


def open_edges(corners):
    """Edges that no triangle runs along the other way, between the very same coordinates."""
    ends = np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2, 3).tolist()
    edges = Counter((tuple(a), tuple(b)) for a, b in ends)
    return [(a, b) for (a, b), count in edges.items() if edges[b, a] != count]
