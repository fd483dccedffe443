"""Indexed geometry."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core import limits
from cubelet_core.arrays import Floats, Floats32, Ints32
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import normalized

_BATCH = 8192  # triangles at a time, so that a large mesh needs no large temporary arrays
_PRODUCTS = 1 << 20  # of a vertex and a matrix row at a time, for the same reason


class Mesh:
    """Immutable triangles, lines or points. Meshes compare by identity, so they can key caches.

    `positions` is (V, 3), in metres. `indices` is (N, 3) for triangles with counter-clockwise front
    faces, (N, 2) for lines or (N, 1) for points. The rest is optional, with a row per vertex:
    `normals` (without them triangles are shaded flat), `uvs` and `second_uvs` (v = 0 is the top row
    of the image, as in glTF), `colors` (linear RGBA), and `tangents` (a normal map's red axis, and 1 or -1:
    its green axis is that times normal x tangent). Tangents count only beside normals.
    """

    def __init__(
        self,
        positions: ArrayLike,
        indices: ArrayLike,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        second_uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
    ) -> None:
        self.positions = _attribute("positions", positions, None, 3)
        count = len(self.positions)
        self.indices = _indices(indices, count)
        self.normals = None if normals is None else _attribute("normals", normals, count, 3)
        self.uvs = None if uvs is None else _attribute("uvs", uvs, count, 2)
        self.second_uvs = None if second_uvs is None else _attribute("second_uvs", second_uvs, count, 2)
        self.colors = None if colors is None else _attribute("colors", colors, count, 4)
        self.tangents = None if tangents is None else _attribute("tangents", tangents, count, 4)

    @property
    def triangle_count(self) -> int:
        """The number of triangles, which is 0 for lines and points."""
        return len(self.indices) if self.indices.shape[1] == 3 else 0

    @cached_property
    def bounds(self) -> Aabb | None:
        """The box around all vertices, or None if there are none."""
        return Aabb.around(self.positions) if len(self.positions) else None


def tight_bounds(mesh: Mesh, matrices: Floats) -> Aabb:
    """The box around the vertices that a mesh's indices name, after each of (K, 4, 4) matrices.

    There must be at least one index and one matrix.
    """
    used = np.zeros(len(mesh.positions), np.bool_)
    used[mesh.indices] = True
    points = mesh.positions if used.all() else mesh.positions[used]
    box = Aabb.around(points)
    rows, shifts = matrices[:, :3, :3], matrices[:, :3, 3]
    ends = rows * box.min, rows * box.max
    lows, highs = np.minimum(*ends).sum(axis=2) + shifts, np.maximum(*ends).sum(axis=2) + shifts
    # The mesh's own box is exact for a row that takes one coordinate. Any other row needs the vertices,
    # unless its copy lies too far inside the crowd to reach a side.
    samples = rows @ points[0] + shifts
    outermost = (lows < samples.min(axis=0)) | (highs > samples.max(axis=0))
    copies, axes = np.nonzero(outermost & (np.count_nonzero(rows, axis=2) > 1))
    step = max(_PRODUCTS // len(points), 1)
    for start in range(0, len(copies), step):
        batch = copies[start : start + step], axes[start : start + step]
        along = np.einsum("ri,iv->rv", rows[batch], np.ascontiguousarray(points.T, np.float64))
        lows[batch], highs[batch] = along.min(axis=1) + shifts[batch], along.max(axis=1) + shifts[batch]
    return Aabb(lows.min(axis=0), highs.max(axis=0))


def smooth_normals(positions: ArrayLike, triangles: ArrayLike) -> Floats32:
    """A unit normal per vertex: the mean of its triangles' normals, weighted by their areas."""
    points, corners = np.asarray(positions, np.float64), np.asarray(triangles)
    sums = np.zeros((3, len(points)))
    for start in range(0, len(corners), _BATCH):
        batch = corners[start : start + _BATCH]
        a, b, c = points[batch.T]
        with np.errstate(invalid="ignore", over="ignore"):
            weighted = np.cross(b - a, c - a)
        weighted[~np.isfinite(weighted).all(axis=1)] = 0  # such a triangle must not spoil its neighbours
        for total, column in zip(sums, weighted.T, strict=True):
            np.add.at(total, batch.ravel(), column.repeat(3))
    return normalized(sums.T).astype(np.float32, order="C")


def _attribute(name: str, values: ArrayLike, count: int | None, width: int) -> Floats32:
    try:
        with np.errstate(over="ignore", invalid="ignore"):  # too much for float32 is infinite, and not drawn
            array = np.array(values, np.float32, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InvalidValueError(f"mesh {name} must be rows of {width} numbers") from None
    if array.ndim != 2 or array.shape[1] != width or count not in (None, len(array)):
        rows = "N" if count is None else count
        raise InvalidValueError(f"mesh {name} must have shape ({rows}, {width}), not {array.shape}")
    array.flags.writeable = False
    return array


def _indices(values: ArrayLike, vertex_count: int) -> Ints32:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InvalidValueError("mesh indices must be rows of one length") from None
    if array.ndim != 2 or array.shape[1] not in (1, 2, 3) or (array.size and array.dtype.kind not in "iu"):
        raise InvalidValueError(
            f"mesh indices must be integers in 1, 2 or 3 columns, not {array.dtype} of shape {array.shape}"
        )
    limits.TRIANGLES.check(len(array), "mesh")
    for index in (array.min(), array.max()) if array.size else ():
        if not 0 <= index < vertex_count:
            raise InvalidValueError(f"mesh index {index} is outside its {vertex_count} vertices")
    indices = np.array(array, np.int32, order="C")
    indices.flags.writeable = False
    return indices
