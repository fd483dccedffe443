"""Hides corrections. What is drawn keeps its distance from a pose that has jumped, and closes it quickly."""

import math
from collections.abc import Callable, Collection

import numpy as np

from components.transform import Transform
from cubelet.network import poses
from cubelet_core.physics.poses import ORIGIN, Pose, add, opposite, product, scaled
from ecs.world import World

_SECONDS = 0.1  # in which the distance falls by a factor of e
_TELEPORT = 4.0  # metres: a longer way is not smoothed
_GONE = 1e-5  # metres, or parts of a quaternion


class Smoothing:
    """It draws the entities that are predicted, and those that were until their distance has gone."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._drawn: dict[int, Pose] = {}
        self._offsets: dict[int, Pose] = {}  # a shift and a turn, both in the parent's axes
        self._predicted: Collection[int] = ()  # in the last step

    def clear(self) -> None:
        self._drawn.clear()
        self._offsets.clear()

    def note_jump(self, entity: int, new: Pose, interpolated: Callable[[int], Pose]) -> None:
        """`new` is where the entity should have been drawn in the last step."""
        old = self._drawn.get(entity) or interpolated(entity)
        shift = add(old.position, new.position, -1)
        turn = product(old.rotation, opposite(new.rotation))
        is_near = math.hypot(*shift) < _TELEPORT
        self._offsets[entity] = Pose(shift, turn) if is_near else ORIGIN

    def draw(self, predicted: dict[int, Pose], interpolated: Callable[[int], Pose], dt: float) -> None:
        world, share = self._world, math.exp(-dt / _SECONDS)
        drawn, offsets = {}, {}
        for entity in predicted.keys() | self._drawn.keys():
            if not world.has(entity, Transform):
                continue
            pose = predicted.get(entity) or interpolated(entity)
            if entity not in predicted and entity in self._predicted:
                self.note_jump(entity, pose, interpolated)
            shift, (*axis, w) = self._offsets.get(entity, ORIGIN)
            shift, (x, y, z) = scaled(shift, share), (part * math.copysign(share, w) for part in axis)
            if math.hypot(*shift, x, y, z) > _GONE:
                turn = x, y, z, math.sqrt(max(1 - x * x - y * y - z * z, 0.0))
                offsets[entity] = Pose(shift, turn)
                pose = Pose(add(pose.position, shift), product(turn, pose.rotation))
            drawn[entity] = pose
        if drawn:
            values = np.array([(*position, *rotation) for position, rotation in drawn.values()])
            poses.write_rows(world.columns(Transform), poses.rows_of(world, list(drawn)), values)
        self._drawn = {
            entity: pose for entity, pose in drawn.items() if entity in predicted or entity in offsets
        }
        self._offsets, self._predicted = offsets, predicted.keys()
