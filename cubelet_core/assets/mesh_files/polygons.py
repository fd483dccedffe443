"""From the polygons that files hold to meshes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Array, Floats, Ints
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.rotations import normalized

_MOST_CLIPPED_CORNERS = 4096  # ear clipping can take cubic time, so a larger polygon is a fan


class Piece(NamedTuple):
    """A mesh's arrays. v = 0 is the bottom row of the image, as all these formats have it."""

    positions: Array
    indices: Array  # triangles, lines or points
    normals: Array | None = None
    uvs: Array | None = None
    colors: Array | None = None  # linear RGBA


def mesh_of(pieces: Sequence[Piece], source: str) -> Mesh:
    """One mesh of pieces of one kind. Where only some have normals, the others are shaded flat."""
    limits.TRIANGLES.check(sum(len(piece.indices) for piece in pieces), source)
    starts = np.cumsum([0, *(len(piece.positions) for piece in pieces)])

    def joined(name: str, lacking: Sequence[float]) -> Array | None:
        arrays = [getattr(piece, name) for piece in pieces]
        if all(array is None for array in arrays):
            return None
        fills = (np.broadcast_to(lacking, (count, len(lacking))) for count in np.diff(starts))
        return np.concatenate([fill if own is None else own for own, fill in zip(arrays, fills, strict=True)])

    normals, uvs = joined("normals", (0, 0, 0)), joined("uvs", (0, 0))
    return Mesh(
        np.concatenate([piece.positions for piece in pieces]),
        np.concatenate([piece.indices + start for piece, start in zip(pieces, starts, strict=False)]),
        normalized(np.nan_to_num(normals)) if normals is not None and normals.any() else None,
        None if uvs is None else uvs * (1, -1) + (0, 1),
        colors=joined("colors", (1, 1, 1, 1)),
    )


def welded(piece: Piece) -> Piece:
    """With one vertex for all that are equal in every way. Colliders need that, and drawing gains by it."""
    arrays = [array for array in (piece.positions, *piece[2:]) if array is not None]
    bits = (np.column_stack(arrays).astype(np.float32) + np.float32(0)).view(np.uint32)  # -0 becomes 0
    numbers = bits[:, 0].astype(np.int64)
    for column in bits.T[1:]:
        _, numbers = np.unique(numbers << 32 | column, return_inverse=True)
    kept = np.zeros(numbers.max(initial=-1) + 1, np.int64)
    kept[numbers] = np.arange(len(numbers))
    others = (None if array is None else array[kept] for array in piece[2:])
    return Piece(piece.positions[kept], numbers[piece.indices], *others)


def triangulated(positions: Array, polygons: Array) -> Ints:
    """The triangles of (N, K) polygons, with their winding: K - 2 for each, in order."""
    count, corners = polygons.shape
    if corners == 3:
        return polygons.astype(np.int64)
    fan = np.column_stack([np.zeros(corners - 2, np.int64), np.arange(1, corners - 1), np.arange(2, corners)])
    chosen = np.tile(fan, (count, 1, 1))
    points = positions[polygons] - positions[polygons[:, :1]]
    areas = np.cross(points[:, 1:-1], points[:, 2:])
    normals = areas.sum(axis=1)
    # A fan covers its polygon exactly, unless one of its triangles faces the other way.
    concave = np.flatnonzero((np.einsum("nki,ni->nk", areas, normals) < 0).any(axis=1))
    if corners == 4:
        chosen[concave] = (1, 2, 3), (1, 3, 0)
    elif corners <= _MOST_CLIPPED_CORNERS:
        for index in concave[np.isfinite(normals[concave]).all(axis=1)]:
            chosen[index] = _ears(points[index], normals[index])
    return np.take_along_axis(polygons, chosen.reshape(count, -1), axis=1).reshape(-1, 3).astype(np.int64)


def _ears(points: Floats, normal: Floats) -> Ints:
    from mapbox_earcut import triangulate_float64

    flat = np.ascontiguousarray(np.delete(points, np.abs(normal).argmax(), axis=1), np.float64)
    found = triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)[: len(flat) - 2]
    a, b, c = points[found.T]
    ears = np.zeros((len(flat) - 2, 3), np.int64)  # corners in a straight line leave empty triangles over
    ears[: len(found)] = np.where((np.cross(b - a, c - a) @ normal < 0)[:, None], found[:, ::-1], found)
    return ears
