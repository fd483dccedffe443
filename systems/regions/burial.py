"""Finds bodies that are inside a ground, where no face would push them out, and the way out for them."""

from collections.abc import Iterator

import numpy as np

from cubelet_core.physics.engine import Body
from cubelet_core.physics.poses import ZERO, Pose, Vec, add, turned
from cubelet_core.physics.shapes import Box, Boxes, Hull, Shape
from systems.physics.grounds import PlacedGround

_MOST_POINTS = 8  # of a part
_GROWTH = 1.1  # of the strides upwards, so that any depth takes a bounded number
_HALVINGS = 10


def sunken(body: Body, pose: Pose, placed: PlacedGround) -> Iterator[bool]:
    """Whether each of some points within a body is in the ground. A ring's centre of mass would not do."""
    ground_from_body = placed.ground_from_world @ pose
    for part in body.parts:
        for point in _inner_points(part.shape):
            place = ground_from_body.apply(part.body_from_part.apply(point))
            yield bool(placed.part.ground.contains(np.array([place]))[0])


def lift_needed(body: Body, pose: Pose, placed: PlacedGround, up: Vec) -> float:
    """The metres along `up` to a place where the box around the body is clear of the ground."""
    middle, halves = body.box
    probe, start = Box(tuple(halves.tolist())), placed.ground_from_world @ pose @ Pose(middle)
    up = turned(placed.ground_from_world.rotation, up)

    def stuck(lift: float) -> bool:
        return placed.part.ground.overlaps(probe, Pose(add(start.position, up, lift), start.rotation))

    beyond = float(np.linalg.norm(placed.part.ground.bounds.size)) + 2 * probe.reach
    below, above, stride = 0.0, probe.core, probe.core
    while above < beyond and stuck(above):
        below, above, stride = above, above + stride, stride * _GROWTH
    for _ in range(_HALVINGS):
        between = (below + above) / 2
        below, above = (between, above) if stuck(between) else (below, between)
    return above


def _inner_points(shape: Shape) -> list[Vec]:
    if isinstance(shape, Boxes):
        largest = (shape.lows - shape.highs).prod(axis=1).argsort(kind="stable")[:_MOST_POINTS]
        return [shape.each[index][1] for index in largest.tolist()]
    return [tuple(shape.points.mean(axis=0).tolist()) if isinstance(shape, Hull) else ZERO]
