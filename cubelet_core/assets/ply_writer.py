"""Triangles as a binary PLY file."""

import numpy as np

from cubelet_core.arrays import Floats32, Ints32


def encode_ply(positions: Floats32, indices: Ints32) -> bytes:
    """With a normal for each vertex, from the areas of its triangles."""
    from trimesh import Trimesh
    from trimesh.exchange.ply import export_ply

    first, second, third = positions.astype(np.float64)[indices.T]
    normals = np.zeros(positions.shape)  # trimesh's own need SciPy
    np.add.at(normals, indices, np.cross(second - first, third - first)[:, None])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    mesh = Trimesh(positions, indices, vertex_normals=normals, process=False)
    return bytes(export_ply(mesh, vertex_normal=True))
