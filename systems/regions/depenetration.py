"""Depenetration of bodies that are inside a ground, where no face would push them out."""

from collections.abc import Iterator

import numpy as np

from cubelet_core.physics.engine import RigidBodyDesc
from cubelet_core.physics.poses import ZERO, Pose, Vec, add, turned
from cubelet_core.physics.shapes import Box, Boxes, Hull, Shape
from systems.physics.grounds import PlacedGround

_MAX_POINTS = 8  # for each collider
_GROWTH = 1.1  # of the strides upwards, so that any depth takes a bounded number
_HALVINGS = 10


def points_inside(body: RigidBodyDesc, pose: Pose, placed: PlacedGround) -> Iterator[bool]:
    """Whether each of some points within a body is in the ground. A ring's centre of mass would not do."""
    ground_from_body = placed.ground_from_world @ pose
    for collider in body.colliders:
        for point in _inner_points(collider.shape):
            place = ground_from_body.apply(collider.body_from_collider.apply(point))
            yield bool(placed.collider.ground.contains(np.array([place]))[0])


def separation_distance(body: RigidBodyDesc, pose: Pose, placed: PlacedGround, up: Vec) -> float:
    """The metres along `up` to a place where the box around the body is clear of the ground."""
    middle, halves = body.box
    probe, start = Box(tuple(halves.tolist())), placed.ground_from_world @ pose @ Pose(middle)
    up = turned(placed.ground_from_world.rotation, up)

    def stuck(lift: float) -> bool:
        return placed.collider.ground.overlaps(probe, Pose(add(start.position, up, lift), start.rotation))

    beyond = float(np.linalg.norm(placed.collider.ground.bounds.size)) + 2 * probe.bounding_radius
    below, above, stride = 0.0, probe.ccd_thickness, probe.ccd_thickness
    while above < beyond and stuck(above):
        below, above, stride = above, above + stride, stride * _GROWTH
    for _ in range(_HALVINGS):
        between = (below + above) / 2
        below, above = (between, above) if stuck(between) else (below, between)
    return above


def _inner_points(shape: Shape) -> list[Vec]:
    if isinstance(shape, Boxes):
        return shape.centers_by_volume[:_MAX_POINTS]
    return [tuple(shape.points.mean(axis=0).tolist()) if isinstance(shape, Hull) else ZERO]
