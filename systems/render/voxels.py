"""Keeps the chunks of each voxel model in the draw list.

A small model is listed whole, and costs nothing until it changes. A large one is listed, and meshed, only
around where the camera can see it or its shadow. What else is listed never shows, so a picture does not
depend on where the camera has been.
"""

import numpy as np

from components.geometry import Geometry, Pivot
from components.transform import Transform
from cubelet_core.raster.draw_list import DrawList, shadow_flags
from cubelet_core.raster.settings import RenderSettings
from cubelet_core.voxel.chunks import chunks_in_size
from ecs.world import World
from systems.bounds import scene_bounds
from systems.camera import CameraView
from systems.interpolation import Interpolation
from systems.render.chunk_culling import ChunkFrustum
from systems.render.chunks import ChunkPlacement, ListedChunks
from systems.voxels import VoxelModel

MAX_LISTED_WHOLE = 256  # chunks in a model's size


class StreamedVoxels:
    def __init__(self, world: World, draws: DrawList) -> None:
        self._world, self._draws, self._poses = world, draws, world.ensure_resource(Interpolation, world)
        self._drawn: dict[int, ListedChunks] = {}
        self._large: dict[int, ListedChunks] = {}

    @property
    def is_streaming(self) -> bool:
        return bool(self._large)

    def without(self, entities: list[int]) -> list[int]:
        """Those of the entities that have no chunks in the list."""
        return [entity for entity in entities if entity not in self._drawn] if self._drawn else entities

    def drop_others(self, entities: list[int]) -> None:
        """Unlist those of the entities that show no voxels any more."""
        for entity in self._drawn.keys() & entities if self._drawn else ():
            components = self._world.table.get(entity, {})
            geometry = components.get(Geometry) if Transform in components else None
            if not (geometry and geometry.appearance.visible and isinstance(geometry.model, VoxelModel)):
                self._large.pop(entity, None)
                self._drawn.pop(entity).unlist()

    def update(self, entity: int, model: VoxelModel) -> None:
        components = self._world.table[entity]
        appearance = components[Geometry].appearance
        flags = shadow_flags(appearance.cast_shadows, appearance.receive_shadows)
        placement = ChunkPlacement(components[Transform].row, entity, components[Pivot].offset, flags)
        self._large.pop(entity, None)
        chunks = self._drawn.get(entity)
        if not (chunks and chunks.follow(model, placement)):
            fresh = self._drawn[entity] = ListedChunks(self._draws, model, placement)
            if chunks:
                chunks.unlist()
            chunks = fresh
        if chunks_in_size(model.box) > MAX_LISTED_WHOLE:
            self._large[entity] = chunks
        else:
            chunks.show_all()

    def stream(self, seen: CameraView, settings: RenderSettings) -> None:
        if self._large and (scene := scene_bounds(self._world)):
            with np.errstate(all="ignore"):
                frustum = ChunkFrustum(seen.view, seen.aspect, settings.lights, scene)
            matrices = self._poses.matrices()
            for chunks in self._large.values():
                chunks.show_within(frustum, matrices)
