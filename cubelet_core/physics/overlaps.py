"""Exact tests of one shape or ray against many upright boxes at once."""

import math

import numpy as np

from cubelet_core.arrays import Array, Bools, Floats
from cubelet_core.geometry.rotations import matrix_from_quat
from cubelet_core.physics.ground import QueryShape
from cubelet_core.physics.poses import Pose, Vec, turned
from cubelet_core.physics.shapes import Box, Capsule, Sphere

_AXES = np.eye(3)


def half_extents(shape: QueryShape, pose: Pose) -> Vec:
    """Those of the upright box around a shape."""
    match shape:
        case Sphere(radius):
            return radius, radius, radius
        case Capsule(radius, half_length):
            x, y, z = turned(pose.rotation, (0.0, half_length, 0.0))
            return abs(x) + radius, abs(y) + radius, abs(z) + radius
        case Box(halves):
            x, y, z = (np.abs(matrix_from_quat(pose.rotation)) @ halves).tolist()
            return x, y, z


def cut_boxes(shape: QueryShape, pose: Pose, lows: Floats, highs: Floats) -> Bools:
    """Which of the boxes from (N, 3) `lows` to `highs` share some volume with a shape."""
    lows, highs = lows - pose.position, highs - pose.position
    match shape:
        case Sphere(radius):
            gaps = np.maximum(np.maximum(lows, -highs), 0)
        case Capsule(radius, half_length):
            gaps = _gaps_to_segment(np.array(turned(pose.rotation, (0.0, half_length, 0.0))), lows, highs)
        case Box(halves):
            return _unseparated(matrix_from_quat(pose.rotation).T, halves, lows, highs)
    return np.asarray(np.einsum("ij,ij->i", gaps, gaps) < radius * radius)


def first_hit(start: Vec, heading: Vec, most: float, lows: Array, highs: Array) -> tuple[float, Vec] | None:
    """How many headings away the first of some boxes is, and its normal. None from inside one.

    A box takes in its low sides and not its high ones, as a cell does.
    """
    within = (lows <= start) & (highs > start)
    if within.all(axis=1).any():
        return None
    moving = np.not_equal(heading, 0)
    with np.errstate(over="ignore"):
        first, second = ((ends - start) / np.where(moving, heading, 1) for ends in (lows, highs))
    entries = np.where(moving, np.minimum(first, second), np.where(within, -np.inf, np.inf))
    near, far = entries.max(axis=1), np.where(moving, np.maximum(first, second), np.inf).min(axis=1)
    near[(near > far) | (far <= 0)] = np.inf
    if near[index := near.argmin()] > most:
        return None
    axis = entries[index].argmax()
    x, y, z = (-math.copysign(1, heading[axis]) if other == axis else 0.0 for other in range(3))
    return float(near[index]), (x, y, z)


def _unseparated(edges: Floats, halves: Vec, lows: Floats, highs: Floats) -> Bools:
    """Two boxes are apart if their shadows are, on a normal of either or across an edge of each."""
    axes = np.concatenate([_AXES, edges, np.cross(_AXES[:, None], edges).reshape(9, 3)])
    axes = axes[np.abs(axes).max(axis=1) > 1e-9]
    reach = (highs - lows) / 2 @ np.abs(axes).T + np.abs(axes @ edges.T) @ halves
    return np.asarray((np.abs((highs + lows) / 2 @ axes.T) < reach).all(axis=1))


def _gaps_to_segment(end: Floats, lows: Floats, highs: Floats) -> Floats:
    """From each box to the nearest point of the segment from `-end` to `end`.

    The squared distance is convex along the segment. Its slope is straight between the places where the
    segment crosses the box's planes, so its zero is found by interpolation.
    """
    along = np.where(np.abs(end) > 1e-12, end, np.inf)
    ends = np.broadcast_to((-1.0, 1.0), (len(lows), 2))
    knots = np.sort(np.concatenate([lows / along, highs / along, ends], axis=1).clip(-1, 1), axis=1)
    points = knots[..., None] * end
    slopes = (points - np.minimum(np.maximum(points, lows[:, None]), highs[:, None])) @ end
    rows, after = np.arange(len(lows)), (slopes < 0).sum(axis=1).clip(1, 7)
    first, second = slopes[rows, after - 1], slopes[rows, after]
    fraction = np.divide(first, first - second, out=(first < 0) * 1.0, where=first < second).clip(0, 1)
    nearest = (knots[rows, after - 1] * (1 - fraction) + knots[rows, after] * fraction)[:, None] * end
    return np.asarray(nearest - np.minimum(np.maximum(nearest, lows), highs))
