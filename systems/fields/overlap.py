"""Whether triangles cut a box, ball or capsule. Triangles are (T, 3, 3) corners, in the shape's space."""

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.geometry.rotations import normalized
from cubelet_core.physics.ground import QueryShape
from cubelet_core.physics.shapes import Box, Capsule

_QUARTERS = [(0, 3, 5), (3, 1, 4), (5, 4, 2), (3, 4, 5)]  # of the corners, and then the edges' middles


def any_cuts(shape: QueryShape, corners: Floats, tolerance: float) -> bool:
    """Triangles that could cut it are quartered, until one surely does or all are within `tolerance`."""
    while len(corners):
        gaps, least = least_gaps(shape, corners)
        if (gaps <= 0).any():
            return True
        corners = corners[(least <= 0) & (gaps - least > tolerance)]
        six = np.concatenate([corners, (corners + np.roll(corners, -1, axis=1)) / 2], axis=1)
        corners = six[:, _QUARTERS].reshape(-1, 3, 3)
    return False


def least_gaps(shape: QueryShape, corners: Floats) -> tuple[Floats, Floats]:
    """How far outside the shape each triangle's middle is, and a lower bound for all of the triangle.

    The gap to a convex shape is a convex function, so it never falls below its tangent plane.
    """
    middles = corners.mean(axis=1)
    if isinstance(shape, Box):
        beyond = np.abs(middles) - shape.half_extents
        gaps, slopes = beyond.max(axis=1), np.eye(3)[beyond.argmax(axis=1)] * np.sign(middles)
    else:
        spine = np.array([0, shape.half_length if isinstance(shape, Capsule) else 0, 0])
        offsets = middles - middles.clip(-spine, spine)
        gaps, slopes = np.linalg.norm(offsets, axis=1) - shape.radius, normalized(offsets)
    return gaps, gaps + np.einsum("tij,tj->ti", corners - middles[:, None], slopes).min(axis=1)
