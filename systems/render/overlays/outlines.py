"""Shapes as (N, 2, 3) line segments."""

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.physics.shapes import Box, Boxes, Capsule, Cylinder, Hull, Shape, Sphere, Triangles

# Bits 0, 1 and 2 of a corner's index choose its high x, y and z.
_BOX_EDGES = np.array(
    [(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit]
)

_SIDES = 24  # of a circle
_MAX_FACES = 5000  # a finer mesh shows an even sample of its triangles


def box_edges(corners: Floats) -> Floats:
    """Of boxes given by their (N, 8, 3) corners."""
    return corners[:, _BOX_EDGES].reshape(-1, 2, 3)


def outline(shape: Shape) -> Floats:
    match shape:
        case Box(half):
            return box_edges(Aabb(np.negative(half), half).corners()[None])
        case Boxes(lows, highs):
            corners = np.where(Aabb.unit().corners() > 0, highs[:, None], lows[:, None])
            return box_edges(corners)
        case Sphere(radius):
            return np.concatenate([_circle(radius, *plane) for plane in ((0, 1), (2, 1), (0, 2))])
        case Cylinder(radius, half_length):
            return _tube(radius, half_length)
        case Capsule(radius, half_length):
            caps = np.concatenate([_circle(radius, 0, 1), _circle(radius, 2, 1)])
            caps[..., 1] += np.sign(caps[..., 1].sum(axis=1, keepdims=True)) * half_length
            return np.concatenate([_tube(radius, half_length), caps])
        case Hull(points, faces) | Triangles(points, faces):
            faces = faces[:: len(faces) // _MAX_FACES + 1]
            edges = np.sort(faces[:, [(0, 1), (1, 2), (2, 0)]].reshape(-1, 2), axis=1)
            return points[np.unique(edges, axis=0)]


def _circle(radius: float, first_axis: int, second_axis: int) -> Floats:
    angles = (np.arange(_SIDES)[:, None] + np.arange(2)) * (2 * np.pi / _SIDES)
    segments = np.zeros((_SIDES, 2, 3))
    segments[..., first_axis], segments[..., second_axis] = radius * np.cos(angles), radius * np.sin(angles)
    return segments


def _tube(radius: float, half_length: float) -> Floats:
    rim, up = _circle(radius, 0, 2), np.array([0, half_length, 0])
    quarters = rim[:: _SIDES // 4, 0]
    return np.concatenate([rim - up, rim + up, np.stack([quarters - up, quarters + up], axis=1)])
