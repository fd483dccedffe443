"""Voxels as the `Model` that pivots, bounds and colliders go by."""

from collections.abc import Hashable
from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np

from cubelet_core import limits
from cubelet_core.assets.model import Model, Part, Surface
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.chunks import surface_chunks
from cubelet_core.voxel.coords import Cell
from cubelet_core.voxel.meshing import ChunkMeshes, chunk_meshes
from cubelet_core.voxel.nodes import fingerprint

_GLASS_ROUGHNESS = 0.1  # MagicaVoxel's default


class VoxelModel(Model):
    """The `Geometry.model` of a CubeObject. The low corner of cell c is at c * `voxel_size`.

    Nothing is meshed until it is asked for, so making one after an edit costs nothing.
    """

    def __init__(
        self,
        box: CubeBox,
        voxel_size: float,
        ambient_occlusion: bool,
        meshes: WeakValueDictionary[Hashable, ChunkMeshes],
    ) -> None:
        self.box, self.voxel_size, self.ambient_occlusion = box, voxel_size, ambient_occlusion
        self._meshes = meshes
        self._model_from_cells = np.diag([voxel_size, voxel_size, voxel_size, 1.0])[None]
        bounds = Aabb((0, 0, 0), np.multiply(box.size, voxel_size)) if min(box.size) else None
        object.__setattr__(self, "bounds", bounds)

    @cached_property
    def tight_bounds(self) -> Aabb | None:
        """The occupied cells. The pivot goes by the whole grid, so that an edit never moves the model."""
        cells = self.box.cube.occupied_box(self.box.depth)
        return cells and Aabb(*np.multiply(cells, self.voxel_size))

    @property
    def reported_bounds(self) -> Aabb | None:
        """The whole grid, which is the room that edits have."""
        return self.bounds

    @cached_property
    def chunks(self) -> list[Cell]:
        return surface_chunks(self.box)

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        parts, triangles = [], 0
        for chunk in self.chunks:
            meshes = self.meshes(chunk)
            parts += self.parts_of(meshes)
            triangles += meshes.triangle_count
            limits.TRIANGLES.check(triangles, "voxel model")
        return tuple(parts)

    def meshes(self, chunk: Cell) -> ChunkMeshes:
        """A chunk's, in cells. Equal boxes share them for as long as anything holds them."""
        key = (fingerprint(self.box.cube.node), self.box.depth, self.ambient_occlusion, chunk)
        meshes = self._meshes.get(key)
        if meshes is None:
            meshes = self._meshes[key] = chunk_meshes(self.box, chunk, self.ambient_occlusion)
        return meshes

    def parts_of(self, meshes: ChunkMeshes) -> list[Part]:
        parts = [self.part(meshes.opaque)] if meshes.opaque.triangle_count else []
        for alpha, mesh in meshes.glass.items():
            surface = Surface(roughness=_GLASS_ROUGHNESS, transmission=1 - alpha / 255)
            parts.append(Part(mesh, surface, self._model_from_cells))
        return parts

    def part(self, mesh: Mesh) -> Part:
        return Part(mesh, model_from_mesh=self._model_from_cells)

    def __repr__(self) -> str:
        return f"VoxelModel({self.box}, {self.voxel_size})"


class VoxelModels:
    """Gives equal requests one model."""

    def __init__(self) -> None:
        self._models: WeakValueDictionary[Hashable, VoxelModel] = WeakValueDictionary()
        self._meshes: WeakValueDictionary[Hashable, ChunkMeshes] = WeakValueDictionary()

    def get(self, box: CubeBox, voxel_size: float, ambient_occlusion: bool) -> VoxelModel:
        key = (box, voxel_size, ambient_occlusion)
        model = self._models.get(key)
        if model is None:
            model = self._models[key] = VoxelModel(*key, self._meshes)
        return model
