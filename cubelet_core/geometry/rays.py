"""Where a ray meets boxes and triangles."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.geometry.aabb import transform_boxes
from cubelet_core.geometry.mesh import Mesh

_BLOCK = 64  # consecutive triangles, which usually lie together, share a box
_SLACK = 1e-9  # so that no ray slips between two triangles, or past the side of a flat box

_block_boxes: WeakKeyDictionary[Mesh, Floats] = WeakKeyDictionary()


class Ray(NamedTuple):
    """An `origin` in the world, and a unit `direction`."""

    origin: tuple[float, float, float]
    direction: tuple[float, float, float]

    def at(self, distance: float) -> tuple[float, float, float]:
        """The point that is so many metres along it."""
        x, y, z = (float(start + way * distance) for start, way in zip(*self, strict=True))
        return x, y, z


def box_entries(ray: Ray, lows: Floats, highs: Floats, near: float, far: float) -> Floats:
    """How far along the ray it is first in each of (N, 3) boxes, from `near` to `far`; inf where never."""
    pad = _SLACK * (1 + np.abs(lows) + np.abs(highs))
    first, second = (lows - pad - ray.origin) / ray.direction, (highs + pad - ray.origin) / ray.direction
    enters = np.fmin(first, second).max(axis=1, initial=near)
    return np.where(enters <= np.fmax(first, second).min(axis=1, initial=far), enters, np.inf)


def cast_at_mesh(
    ray: Ray, mesh: Mesh, world_from_mesh: Floats, near: float, far: float, *, double_sided: bool
) -> tuple[float, Floats] | None:
    """The nearest hit on (K, 4, 4) copies of a mesh: its distance, and the unit normal that faces the ray."""
    if not mesh.triangle_count:
        return None
    boxes, nearest = _boxes_of(mesh), None
    lows, highs = boxes[:, 0], boxes[:, 1]
    entries = box_entries(
        ray, *transform_boxes(world_from_mesh, lows.min(axis=0), highs.max(axis=0)), near, far
    )
    for copy in np.argsort(entries, kind="stable")[: np.isfinite(entries).sum()].tolist():
        if entries[copy] > far:
            break
        matrix = world_from_mesh[copy]
        blocks = np.flatnonzero(
            np.isfinite(box_entries(ray, *transform_boxes(matrix, lows, highs), near, far))
        )
        chosen = (blocks[:, None] * _BLOCK + np.arange(_BLOCK)).ravel()
        corners = mesh.positions[mesh.indices[chosen[chosen < mesh.triangle_count]]] @ matrix[:3, :3].T
        facing = 0 if double_sided else -1 if np.linalg.det(matrix[:3, :3]) < 0 else 1
        if hit := _cast_at_triangles(ray, corners + matrix[:3, 3], near, far, facing):
            nearest, far = hit, hit[0]
    return nearest


def _cast_at_triangles(
    ray: Ray, corners: Floats, near: float, far: float, facing: int
) -> tuple[float, Floats] | None:
    """Möller and Trumbore's test. Front faces are counter-clockwise if `facing` is 1; 0 takes both sides."""
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    normals, offsets = np.cross(first, second), ray.origin - corners[:, 0]
    approach, swept = -(normals @ ray.direction), np.cross(offsets, ray.direction)
    u, v = (second * swept).sum(axis=1) / approach, -(first * swept).sum(axis=1) / approach
    distances = (offsets * normals).sum(axis=1) / approach
    inside = (u >= -_SLACK) & (v >= -_SLACK) & (u + v <= 1 + _SLACK)
    hits = np.flatnonzero(inside & (approach * facing >= 0) & (distances >= near) & (distances <= far))
    if not len(hits):
        return None
    best = hits[distances[hits].argmin()]
    return float(distances[best]), normals[best] * np.sign(approach[best]) / np.linalg.norm(normals[best])


def _boxes_of(mesh: Mesh) -> Floats:
    """(N, 2, 3). Vertices that are not finite are not drawn, and are left out."""
    if mesh not in _block_boxes:
        points = mesh.positions[mesh.indices.ravel()]
        points[~np.isfinite(points)] = np.nan
        starts = np.arange(0, len(points), 3 * _BLOCK)
        corners = np.fmin.reduceat(points, starts), np.fmax.reduceat(points, starts)
        _block_boxes[mesh] = np.nan_to_num(np.stack(corners, axis=1).astype(np.float64))
    return _block_boxes[mesh]
