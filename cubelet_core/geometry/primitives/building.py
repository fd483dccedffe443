"""Ways of building meshes. Each gives counter-clockwise outward faces, normals and uvs."""

from collections.abc import Callable, Sequence
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Array, Bools, Floats
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.rotations import normalized


def vectors(*parts: ArrayLike) -> Floats:
    """Parts that broadcast together, joined along a new last axis."""
    return np.stack(np.broadcast_arrays(*parts), axis=-1, dtype=np.float64)


def merged(*meshes: Mesh) -> Mesh:
    """One mesh from several that all have normals and uvs."""
    starts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes)])
    indices = np.concatenate([mesh.indices + start for mesh, start in zip(meshes, starts, strict=False)])
    positions, normals, uvs = (
        np.concatenate([getattr(mesh, name) for mesh in meshes]) for name in ("positions", "normals", "uvs")
    )
    return Mesh(positions, indices, normals, uvs)


def two_sided(mesh: Mesh) -> Mesh:
    """An open surface together with its back."""
    assert mesh.normals is not None
    return merged(mesh, Mesh(mesh.positions, mesh.indices[:, ::-1], -mesh.normals, mesh.uvs))


def grid_triangles(rows: int, columns: int) -> Array:
    """The triangles between a grid of vertices whose rows run down and columns right, seen from the front."""
    index = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    here, below, right, across = index[:-1, :-1], index[1:, :-1], index[:-1, 1:], index[1:, 1:]
    return np.stack([here, below, right, right, below, across], axis=-1).reshape(-1, 3)


def sheet(positions: Floats, normals: Floats, uvs: Floats) -> Mesh:
    """A surface through (rows, columns, 3) positions, without the triangles that collapse at a pole."""
    points = _snapped(positions).reshape(-1, 3)
    triangles = grid_triangles(*positions.shape[:2])
    corners = points[triangles]
    collapsed = (corners == corners[:, [1, 2, 0]]).all(axis=2).any(axis=1)
    return Mesh(points, triangles[~collapsed], normalized(normals).reshape(-1, 3), uvs.reshape(-1, 2))


def parametric(point: Callable[[Floats, Floats], Floats], columns: int, rows: int) -> Mesh:
    """The smooth surface `point(u, v)`, with the uvs as its parameters."""
    u, v = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    step = 1e-4
    down, right = point(u, v + step) - point(u, v - step), point(u + step, v) - point(u - step, v)
    return sheet(point(u, v), np.cross(down, right), vectors(u, v))


def revolved(profile: ArrayLike, normals: ArrayLike, vs: ArrayLike, sides: int, start: float = 0) -> Mesh:
    """A smooth surface about Y. `profile` and `normals` are (radius, y) rows, from the top down.

    u runs once around, from `start` radians past +Z towards +X.
    """
    u = np.linspace(0, 1, sides + 1)
    angle = start + 2 * np.pi * u

    def around(rows: ArrayLike) -> Floats:
        radius, y = np.asarray(rows).T[:, :, None]
        return vectors(radius * np.sin(angle), y, radius * np.cos(angle))

    return sheet(around(profile), around(normals), vectors(u, np.asarray(vs)[:, None]))


def turned(profile: Sequence[tuple[float, float]], sides: int) -> Mesh:
    """A solid about Y with a sharp edge at each (radius, y) of `profile`, which runs from the top down."""
    top, bottom = profile[0][1], profile[-1][1]
    bands = []
    for (r0, y0), (r1, y1) in pairwise(profile):
        vs = [(top - y) / (top - bottom) for y in (y0, y1)]
        band = revolved([(r0, y0), (r1, y1)], [(y0 - y1, r1 - r0)] * 2, vs, sides)
        if y0 == y1 and r0 != r1:  # a cap shows the picture flat, turned as in Three.js
            x, _, z = band.positions.T / (2 * max(r0, r1))
            band = Mesh(band.positions, band.indices, band.normals, vectors(z, x * np.sign(r0 - r1)) + 0.5)
        bands.append(band)
    return merged(*bands)


def faceted(triangles: ArrayLike, uvs: ArrayLike | None = None) -> Mesh:
    """Flat faces from (T, 3, 3) corners. Without (T, 3, 2) `uvs`, a picture spans the shape upright."""
    corners = _snapped(np.asarray(triangles, np.float64))
    normals = face_normals(corners)
    if uvs is None:
        axes = picture_axes(normals)
        span = axes @ corners.reshape(-1, 3).T
        uvs = (corners @ axes.mT - span.min(axis=2)[:, None]) / np.ptp(span, axis=2)[:, None]
    rows = np.concatenate([corners, normals[:, None].repeat(3, axis=1), uvs], axis=2).reshape(-1, 8)
    _, kept, indices = np.unique(rows.round(6) + 0.0, axis=0, return_index=True, return_inverse=True)
    return Mesh(rows[kept, :3], indices.reshape(-1, 3), rows[kept, 3:6], rows[kept, 6:])


def flattened(mesh: Mesh) -> Mesh:
    """The same triangles and uvs, each with a normal of its own."""
    assert mesh.uvs is not None
    return faceted(mesh.positions[mesh.indices], mesh.uvs[mesh.indices])


def face_normals(triangles: Floats) -> Floats:
    return normalized(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))


def picture_axes(normals: Floats) -> Floats:
    """(N, 2, 3): right and down on faces seen from outside. On a level face, right is +X."""
    right = np.cross((0, 1, 0), normals)
    right = normalized(np.where(np.abs(right).max(axis=1, keepdims=True) < 1e-6, (1, 0, 0), right))
    return np.stack([right, np.cross(right, normals)], axis=1)


def hull(points: ArrayLike) -> Floats:
    """The (T, 3, 3) triangles of a convex solid, from its few corners."""
    corners = np.asarray(points, np.float64)
    triples = corners[list(combinations(range(len(corners)), 3))]
    normals = face_normals(triples)
    normals = np.concatenate([normals, -normals])
    heights = normals @ corners.T - (normals * np.tile(triples[:, 0], (2, 1))).sum(axis=1, keepdims=True)
    outer = (heights < 1e-7).all(axis=1) & normals.any(axis=1)
    faces, first = np.unique(heights[outer] > -1e-7, axis=0, return_index=True)
    triangles = []
    for on_face, axes in zip(faces, picture_axes(normals[outer][first]), strict=True):
        face = corners[on_face]
        right, down = axes @ (face - face.mean(axis=0)).T
        ring = face[np.argsort(np.arctan2(-down, right))]
        triangles += [(ring[0], a, b) for a, b in pairwise(ring[1:])]
    return np.array(triangles)


def cell_faces(lattice: Floats, filled: Bools) -> Floats:
    """The (T, 3, 3) outer triangles of the `filled` cells between a right-handed lattice of corners."""
    solid, steps = np.pad(filled, 1), np.eye(3, dtype=int)
    quads = []
    for axis in range(3):
        along, first, second = np.roll(steps, -axis, axis=0)
        ring = np.array([0 * first, first, first + second, second])
        for side, offsets in ((1, ring + along), (-1, ring[::-1])):
            cells = np.argwhere(solid & ~np.roll(solid, -side, axis)) - 1
            quads.append(lattice[*np.moveaxis(cells[:, None] + offsets, -1, 0)])
    return np.concatenate(quads)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3)


def extruded(outline: Floats, thickness: float) -> Floats:
    """The (T, 3, 3) triangles of a slab along Z. Its counter-clockwise `outline` is all seen from (0, 0)."""
    front, back = (vectors(*outline.T, z) for z in (thickness / 2, -thickness / 2))
    next_front, next_back = np.roll(front, -1, axis=0), np.roll(back, -1, axis=0)
    triangles = [
        (front * (0, 0, 1), front, next_front),
        (back * (0, 0, 1), next_back, back),
        (front, back, next_back),
        (front, next_back, next_front),
    ]
    return np.concatenate([np.stack(corners, axis=1) for corners in triangles])


def _snapped(points: Floats) -> Floats:
    """Rounding makes the two sides of a seam equal, though sin(2π) is not quite sin(0)."""
    return points.round(9) + 0.0
