"""Remembers where everything was when optical flow was last drawn."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from components.geometry import Geometry, Posed
from components.transform import Transform
from cubelet_core.arrays import Floats, Floats32, Ints
from cubelet_core.assets.model import Model
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.view import Previous, View
from ecs.world import World
from systems.interpolation import Interpolation


class Moment(NamedTuple):
    entities: Ints  # by Transform row
    matrices: Floats
    poses: Floats32
    posed: dict[int, tuple[Model, slice]]  # by entity: its model, and its part of `poses`


class FlowHistory:
    """A resource. Each camera has its own previous moment, and so has each place among its many views."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._last: dict[tuple[int | None, Hashable], tuple[Moment, View]] = {}
        self._now: Moment | None = None
        self._aligned: dict[int, tuple[Moment, Floats, Floats32]] = {}  # by the earlier moment's id

    def begin(self) -> None:
        """The world may have changed since the last view."""
        self._now, self._aligned = None, {}
        gone = [key for key in self._last if key[0] is not None and not self._world.alive(key[0])]
        for key in gone:
            del self._last[key]

    def previous(self, camera: int | None, place: Hashable, view: View) -> Previous:
        """The present takes its place. What is new since then counts as having stood still."""
        now = self._now = self._now or self.moment()
        before, earlier_view = self._last.get((camera, place), (now, view))
        self._last[camera, place] = now, view
        if id(before) not in self._aligned:
            self._aligned[id(before)] = before, _matrices_of(before, now), _poses_of(before, now)
        return Previous(*self._aligned[id(before)][1:], earlier_view)

    def backdate(self, moment: Moment) -> None:
        """Have every camera's last view count as taken at that moment."""
        self._last = {key: (moment, view) for key, (_, view) in self._last.items()}

    def moment(self) -> Moment:
        """The world as the last frame with flow has left it."""
        world = self._world
        poses = world.resource(DrawList).poses.copy()
        posed = {
            entity: (geometry.model, slice(pose.start, pose.start + pose.size))
            for entity, pose, geometry in world.query(Posed, Geometry)
        }
        matrices = world.resource(Interpolation).matrices().copy()
        return Moment(world.columns(Transform).entities.copy(), matrices, poses, posed)


def _matrices_of(before: Moment, now: Moment) -> Floats:
    if np.array_equal(before.entities, now.entities):
        return before.matrices
    _, then, rows = np.intersect1d(before.entities, now.entities, return_indices=True)
    matrices = now.matrices.copy()
    matrices[rows] = before.matrices[then]
    return matrices


def _poses_of(before: Moment, now: Moment) -> Floats32:
    poses = now.poses.copy()
    for entity, (model, numbers) in now.posed.items():
        earlier_model, earlier = before.posed.get(entity, (None, numbers))
        if earlier_model and earlier_model.rig is model.rig:
            poses[numbers] = before.poses[earlier]
    return poses
