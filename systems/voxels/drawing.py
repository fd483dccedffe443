"""Keeps the chunks of each CubeObject in the draw list.

A small model is listed whole, and costs nothing until it changes. A large one is listed, and meshed, only
where the camera can see it or its shadow. Either way a picture depends on the world as it is now alone.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from components.geometry import Geometry, Pivot
from components.transform import Transform
from components.voxels import CubeObject
from cubelet_core import limits
from cubelet_core.arrays import Floats
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.raster.draw_list import CASTS_SHADOW, RECEIVES_SHADOW, DrawList
from cubelet_core.raster.setting import Setting
from cubelet_core.voxel.chunks import CHUNK, chunks_in_size, touched_chunks
from cubelet_core.voxel.coords import Cell
from ecs.schedule import Schedule
from ecs.world import World
from systems.bounds import scene_bounds
from systems.camera import Viewpoint
from systems.interpolation import Poses
from systems.voxels.model import VoxelModel
from systems.voxels.resolve import voxel_model
from systems.voxels.sight import Sight

MOST_LISTED_WHOLE = 256  # chunks in a model's size
_MOST_PATCHED = 4096  # chunks; past this an edit counts as a new model


class _Seat(NamedTuple):
    """What `DrawList.put` needs beside the parts."""

    row: int
    entity: int
    offset: tuple[float, float, float]
    flags: int


class DrawVoxels:
    def __init__(self, world: World) -> None:
        self._changed = world.watch(CubeObject, Geometry, Pivot, Transform)
        self._draws, self._viewpoint = world.ensure_resource(DrawList), world.ensure_resource(Viewpoint)
        self._poses = world.ensure_resource(Poses, world)
        self._drawn: dict[int, _Chunks] = {}
        self._large: dict[int, _Chunks] = {}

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
        seat = _Seat(transform.row, entity, pivot.offset, flags)
        chunks = self._drawn.get(entity)
        if not (chunks and chunks.follow(model, seat)):
            fresh = self._drawn[entity] = _Chunks(self._draws, model, seat)
            if chunks:
                chunks.unlist()
            chunks = fresh
        if chunks_in_size(model.box) > MOST_LISTED_WHOLE:
            self._large[entity] = chunks
        else:
            chunks.show_all()


class _Chunks:
    """One entity's chunks, by number. It holds the meshes of those that are listed, and of some near."""

    def __init__(self, draws: DrawList, model: VoxelModel, seat: _Seat) -> None:
        self._draws, self._model, self._seat = draws, model, seat
        self._chunks: list[Cell] = []
        self._numbers: dict[Cell, int] = {}
        self._centers = np.zeros((0, 3))  # in cells
        self._listed, self._held = np.zeros(0, np.bool_), np.zeros(0, np.bool_)
        self._meshes: dict[int, Mesh] = {}
        self._triangles = 0
        self._include(model.chunks)

    def follow(self, model: VoxelModel, seat: _Seat) -> bool:
        """Go over to an edited model, keeping the meshes that still hold. False if it is too unlike."""
        old = self._model
        if model.ambient_occlusion != old.ambient_occlusion:
            return False
        touched = touched_chunks(old.box, model.box, _MOST_PATCHED)
        if touched is None:
            return False
        if seat != self._seat or model.voxel_size != old.voxel_size:
            self.unlist()
        self._model, self._seat = model, seat
        self._include(sorted(touched - self._numbers.keys()))
        for chunk in touched:
            self._unlist(self._numbers[chunk])
            self._release(self._numbers[chunk])
        return True

    def show_all(self) -> None:
        for number in np.flatnonzero(~self._listed).tolist():
            self._list(number)

    def show_within(self, sight: Sight, world_from_rows: Floats) -> None:
        matrix = world_from_rows[self._seat.row]
        with np.errstate(all="ignore"):
            axes = matrix[:3, :3] * self._model.voxel_size
            centers = self._centers @ axes.T + matrix[:3] @ (*self._seat.offset, 1)
            shown, near = sight.sort(centers, axes * (CHUNK / 2))
        for number in np.flatnonzero(shown != self._listed).tolist():
            self._list(number) if shown[number] else self._unlist(number)
        for number in np.flatnonzero(self._held & ~(shown | near)).tolist():
            self._release(number)

    def unlist(self) -> None:
        for number in np.flatnonzero(self._listed).tolist():
            self._unlist(number)

    def _include(self, chunks: Iterable[Cell]) -> None:
        if new := list(chunks):
            self._numbers.update((chunk, len(self._chunks) + index) for index, chunk in enumerate(new))
            self._chunks += new
            self._centers = np.concatenate([self._centers, (np.array(new) + 0.5) * CHUNK])
            self._listed, self._held = (
                np.append(marks, np.zeros(len(new), np.bool_)) for marks in (self._listed, self._held)
            )

    def _list(self, number: int) -> None:
        if not self._held[number]:
            limits.TRIANGLES.check(self._triangles, "voxel model")
            self._meshes[number], self._held[number] = self._model.mesh(self._chunks[number]), True
            self._triangles += self._meshes[number].triangle_count
        if (mesh := self._meshes[number]).triangle_count:
            self._draws.put((self, number), [self._model.part(mesh)], *self._seat)
        self._listed[number] = True

    def _unlist(self, number: int) -> None:
        self._draws.drop((self, number))
        self._listed[number] = False

    def _release(self, number: int) -> None:
        if self._held[number]:
            self._triangles -= self._meshes.pop(number).triangle_count
            self._held[number] = False


def install(world: World, schedule: Schedule) -> None:
    """It goes by the frame's lamps, so it comes after the lights system."""
    schedule.add(DrawVoxels(world), "draws")
