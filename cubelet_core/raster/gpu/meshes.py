"""Meshes as the adapter takes them: always triangles, with every attribute."""

import numpy as np

from cubelet_core.arrays import Array, Bools, Floats, Floats32, Ints32
from cubelet_core.geometry.deformable import DeformableMesh
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.raster.gpu.device import Device, Handle
from cubelet_core.raster.view import View

# In pixels: a point is a square of two, and a line a strip one wide. Two corners belong to each end.
_STROKE_OFFSETS = {1: ((-1, 1), (-1, -1), (1, -1), (1, 1)), 2: ((0, 0.5), (0, -0.5), (0, -0.5), (0, 0.5))}
_STROKE_ENDS, _STROKE_TRIANGLES = [0, 0, -1, -1], ((0, 1, 2), (0, 2, 3))


class UploadedMesh:
    """`center` and `half_extents` bound its finite vertices. Without `triangles` it has no buffers."""

    def __init__(self, device: Device, mesh: Mesh) -> None:
        finite: Bools = np.logical_and.reduce(np.isfinite(mesh.positions), axis=1)
        points = mesh.positions[finite] if finite.any() else np.zeros((1, 3))
        low, high = points.min(axis=0).astype(float), points.max(axis=0).astype(float)
        self.center, self.half_extents = (low + high) / 2, (high - low) / 2
        # What an adapter does with a corner that is nowhere is not defined.
        primitives = mesh.indices if finite.all() else mesh.indices[finite[mesh.indices].all(axis=1)]
        self.is_lines = primitives.shape[1] < 3
        self.triangles: Ints32 = primitives
        self._positions = mesh.positions
        tables, sources = [_vertices(mesh)], np.arange(len(mesh.positions), dtype=np.int32)
        if self.is_lines:
            corners = primitives[:, _STROKE_ENDS]
            offsets = np.tile(np.array(_STROKE_OFFSETS[primitives.shape[1]], np.float32), (len(corners), 1))
            other_ends = tables[0][corners[:, ::-1].ravel()]
            tables = [tables[0][corners.ravel()], np.hstack([other_ends, offsets])]
            self._positions = mesh.positions[sources := corners.ravel()]
            self.triangles = np.arange(corners.size, dtype=np.int32).reshape(-1, 4)[:, _STROKE_TRIANGLES]
            self.triangles = self.triangles.reshape(-1, 3)
        self.has_tangents = not (self.is_lines or mesh.normals is None or mesh.tangents is None)
        if self.has_tangents:
            tables.append(np.asarray(mesh.tangents))
        self.deformation = _deformation(mesh, sources) if isinstance(mesh, DeformableMesh) else None
        if len(self.triangles):
            self.vertices: list[Handle] = [device.buffer(table, "VERTEX", "mesh") for table in tables]
            self.indices: Handle = device.buffer(self.triangles, "INDEX", "mesh")

    def farthest_first(self, depth_from_mesh: Floats, view: View) -> Ints32:
        """Its triangles in the kernels' order. `depth_from_mesh` is the last row of a 3x4 view matrix."""
        depths = self._positions @ depth_from_mesh[:3] + depth_from_mesh[3]
        nearness: Array = 1 / np.maximum(depths, view.near) if view.perspective else -depths
        return self.triangles[np.argsort(nearness[self.triangles].sum(axis=1), kind="stable")]


def _deformation(mesh: DeformableMesh, vertices: Ints32) -> Floats32:
    """The counts of influences and targets; then each vertex's joints, weights and morph deltas."""
    moves = np.concatenate([mesh.morph_positions, mesh.morph_normals], axis=2).swapaxes(0, 1)
    rows = np.hstack([mesh.joints, mesh.weights, moves.reshape(len(mesh.positions), -1)])[vertices]
    return np.append((mesh.joints.shape[1], len(mesh.morph_positions)), rows).astype(np.float32)


def _vertices(mesh: Mesh) -> Floats32:
    """A row of position, normal, both sets of uvs and colour for each. One set of uvs serves as both."""
    table = np.zeros((len(mesh.positions), 14), np.float32)
    table[:, :3] = mesh.positions
    table[:, 10:] = 1 if mesh.colors is None else mesh.colors
    if mesh.normals is not None:
        table[:, 3:6] = mesh.normals
    if sets := [uvs for uvs in (mesh.uvs, mesh.second_uvs) if uvs is not None]:
        table[:, 6:8], table[:, 8:10] = sets[0], sets[-1]
    return table
