"""Which of one entity's chunks have meshes, and which of those are in the draw list."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Floats
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.voxel.chunks import CHUNK, touched_chunks
from cubelet_core.voxel.coords import Cell
from cubelet_core.voxel.meshing import ChunkMeshes
from systems.render.chunk_culling import ChunkFrustum
from systems.voxels.model import VoxelModel

_MAX_PATCHED = 4096  # chunks; past this an edit counts as a new model
_MARGIN = 1  # chunks around what can be seen that are meshed ahead of need
_MESHED_AHEAD = 3  # of those, in a frame
_PATIENCE = 30  # pictures for which a distant mesh is kept, since another camera may be using it


class ChunkPlacement(NamedTuple):
    """What `DrawList.put` needs beside the parts."""

    row: int
    entity: int
    offset: tuple[float, float, float]
    flags: int


class ListedChunks:
    """One entity's chunks, by number. It holds the meshes of those that are listed, and of some near."""

    def __init__(self, draws: DrawList, model: VoxelModel, placement: ChunkPlacement) -> None:
        self._draws, self._model, self._placement = draws, model, placement
        self._chunks: list[Cell] = []
        self._numbers: dict[Cell, int] = {}
        self._centers = np.zeros((0, 3))  # in cells
        self._listed, self._held = np.zeros(0, np.bool_), np.zeros(0, np.bool_)
        self._unwanted = np.zeros(0, np.int64)  # for how many pictures in a row
        self._meshes: dict[int, ChunkMeshes] = {}
        self._triangles = 0
        self._anchored = False
        self._include(model.chunks)

    def follow(self, model: VoxelModel, placement: ChunkPlacement) -> bool:
        """Go over to an edited model, keeping the meshes that still hold. False if it is too unlike."""
        old = self._model
        if model.ambient_occlusion != old.ambient_occlusion:
            return False
        touched = touched_chunks(old.box, model.box, _MAX_PATCHED)
        if touched is None:
            return False
        if placement != self._placement or (model.voxel_size, model.box.size) != (
            old.voxel_size,
            old.box.size,
        ):
            self.unlist()
        self._model, self._placement = model, placement
        self._include(sorted(touched - self._numbers.keys()))
        for chunk in touched:
            self._unlist(self._numbers[chunk])
            self._release(self._numbers[chunk])
        return True

    def show_all(self) -> None:
        for number in np.flatnonzero(~self._listed).tolist():
            self._list(number)

    def show_within(self, frustum: ChunkFrustum, world_from_rows: Floats) -> None:
        matrix = world_from_rows[self._placement.row]
        with np.errstate(all="ignore"):
            axes = matrix[:3, :3] * self._model.voxel_size
            centers = self._centers @ axes.T + matrix[:3] @ (*self._placement.offset, 1)
            away, near = frustum.sort(centers, axes * (CHUNK / 2))
        shown, soon = away <= 0, away <= _MARGIN
        coming = np.flatnonzero(soon & ~(shown | self._held))
        for number in coming[away[coming].argsort()[:_MESHED_AHEAD]].tolist():
            self._hold(number)
        if not self._anchored:
            self._anchor()
        # The renderer goes over the whole list after any change, so it changes seldom, with a margin.
        if (shown & ~self._listed).any():
            for number in np.flatnonzero((shown | (soon & self._held)) != self._listed).tolist():
                self._unlist(number) if self._listed[number] else self._list(number)
        self._unwanted = (self._unwanted + 1) * ~(self._listed | soon | near)
        for number in np.flatnonzero(self._held & (self._unwanted > _PATIENCE)).tolist():
            self._release(number)

    def unlist(self) -> None:
        self._draws.drop(self)
        self._anchored = False
        for number in np.flatnonzero(self._listed).tolist():
            self._unlist(number)

    def _anchor(self) -> None:
        """Shadow maps are fitted to what is listed. This mesh shows nothing, and has the model's bounds."""
        corners = Mesh([(0, 0, 0), self._model.box.size], [(0, 0, 0)])
        self._draws.put(self, [self._model.part(corners)], *self._placement)
        self._anchored = True

    def _include(self, chunks: Iterable[Cell]) -> None:
        if new := list(chunks):
            self._numbers.update((chunk, len(self._chunks) + index) for index, chunk in enumerate(new))
            self._chunks += new
            self._centers = np.concatenate([self._centers, (np.array(new) + 0.5) * CHUNK])
            more = (0, len(new))
            self._listed, self._held = np.pad(self._listed, more), np.pad(self._held, more)
            self._unwanted = np.pad(self._unwanted, more)

    def _hold(self, number: int) -> ChunkMeshes:
        if not self._held[number]:
            limits.TRIANGLES.check(self._triangles, "voxel model")
            self._meshes[number], self._held[number] = self._model.meshes(self._chunks[number]), True
            self._triangles += self._meshes[number].triangle_count
        return self._meshes[number]

    def _list(self, number: int) -> None:
        if parts := self._model.parts_of(self._hold(number)):
            self._draws.put((self, number), parts, *self._placement)
        self._listed[number] = True

    def _unlist(self, number: int) -> None:
        self._draws.drop((self, number))
        self._listed[number] = False

    def _release(self, number: int) -> None:
        if self._held[number]:
            self._triangles -= self._meshes.pop(number).triangle_count
            self._held[number] = False
