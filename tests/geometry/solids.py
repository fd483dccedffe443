"""Measures of triangle meshes, for tests."""

from collections import Counter

import numpy as np


def corners(mesh):
    return mesh.positions[mesh.indices].astype(np.float64)


def area_vectors(triangles):
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2


def volume(triangles):
    """Positive for a closed surface whose faces are counter-clockwise from outside."""
    return np.linalg.det(triangles).sum() / 6


def directed_edges(triangles):
    """How often each edge is run through, by the exact positions of its ends."""
    points = [tuple(map(tuple, triangle)) for triangle in triangles.tolist()]
    return Counter(edge for a, b, c in points for edge in ((a, b), (b, c), (c, a)))


def is_closed(triangles):
    edges = directed_edges(triangles)
    return all(edges[b, a] == count for (a, b), count in edges.items())
