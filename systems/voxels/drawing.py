"""Keeps the chunks of each CubeObject in the draw list.

A small model is listed whole, and costs nothing until it changes. A large one is listed, and meshed, only
around where the camera can see it or its shadow. What else is listed never shows, so a picture does not
depend on where the camera has been.
"""

import numpy as np

from components.geometry import Geometry, Pivot
from components.transform import Transform
from components.voxels import CubeObject
from cubelet_core.raster.draw_list import CASTS_SHADOW, RECEIVES_SHADOW, DrawList
from cubelet_core.raster.setting import Setting
from cubelet_core.voxel.chunks import chunks_in_size
from ecs.schedule import Schedule
from ecs.world import World
from systems.bounds import scene_bounds
from systems.camera import Viewpoint
from systems.interpolation import Poses
from systems.voxels.listing import ListedChunks, Seat
from systems.voxels.resolve import voxel_model
from systems.voxels.sight import Sight

MOST_LISTED_WHOLE = 256  # chunks in a model's size


class DrawVoxels:
    def __init__(self, world: World) -> None:
        self._changed = world.watch(CubeObject, Geometry, Pivot, Transform)
        self._draws, self._viewpoint = world.ensure_resource(DrawList), world.ensure_resource(Viewpoint)
        self._poses = world.ensure_resource(Poses, world)
        self._drawn: dict[int, ListedChunks] = {}
        self._large: dict[int, ListedChunks] = {}

    def __call__(self, world: World, dt: float) -> None:
        if self._changed:
            for entity in self._changed.take():
                if entity in self._drawn or world.has(entity, CubeObject):
                    self._update(world, entity)
        if self._large and (scene := scene_bounds(world)):
            width, height = self._viewpoint.size
            with np.errstate(all="ignore"):
                sight = Sight(
                    self._viewpoint.view, width / height, world.ensure_resource(Setting).lamps, scene
                )
            matrices = self._poses.matrices()
            for chunks in self._large.values():
                chunks.show_within(sight, matrices)

    def _update(self, world: World, entity: int) -> None:
        voxels, model = world.try_get(entity, CubeObject), voxel_model(world, entity)
        pivot, transform = world.try_get(entity, Pivot), world.try_get(entity, Transform)
        self._large.pop(entity, None)
        if not (voxels and model and pivot and transform and voxels.enabled):
            if entity in self._drawn:
                self._drawn.pop(entity).unlist()
            return
        flags = CASTS_SHADOW * voxels.cast_shadows | RECEIVES_SHADOW * voxels.receive_shadows
        seat = Seat(transform.row, entity, pivot.offset, flags)
        chunks = self._drawn.get(entity)
        if not (chunks and chunks.follow(model, seat)):
            fresh = self._drawn[entity] = ListedChunks(self._draws, model, seat)
            if chunks:
                chunks.unlist()
            chunks = fresh
        if chunks_in_size(model.box) > MOST_LISTED_WHOLE:
            self._large[entity] = chunks
        else:
            chunks.show_all()


def install(world: World, schedule: Schedule) -> None:
    """It goes by the frame's lamps, so it comes after the lights system."""
    schedule.add(DrawVoxels(world), "draws")
