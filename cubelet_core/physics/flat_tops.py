"""Gives the flat top of a fixed mesh or hull to a box, its cap, which has no inner edges and is a tile."""

from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.geometry.rotations import normalized
from cubelet_core.physics.engine import ColliderDesc, RigidBodyDesc
from cubelet_core.physics.poses import Pose
from cubelet_core.physics.shapes import Box, Hull, Triangles
from cubelet_core.physics.tiles import up_axis

CAP = 0.05  # metres: the thickness of a cap that has as much beneath it
_THINNEST = 0.02  # metres: that of a cap that has nothing beneath it
_NARROWEST = 0.05  # metres across a top
_LEVEL = 1e-4  # metres by which the corners of a top may differ in height
_RIM = 1e-5  # metres along its rim that a top may lack; with more, the cap could close a hole
_FOOTPRINT = 0.5  # the least share of a mesh's footprint that its top covers
_WHOLE = 0.999  # the same for a hull
_STEEP = 0.7  # the upward part of a normal, under which the face is a wall


class _Split(NamedTuple):
    cap: Box
    shape_from_cap: Pose
    replaced: Triangles | None  # the faces that only queries still meet; None for all of the shape
    rest: Hull | Triangles | None


_splits: WeakKeyDictionary[Hull | Triangles, dict[tuple[int, int], _Split | None]] = WeakKeyDictionary()


def with_caps(body: RigidBodyDesc, pose: Pose) -> RigidBodyDesc:
    """The same solid, with the tops of a fixed body as colliders of their own. Queries see no change."""
    if body.kind != "fixed" or not any(isinstance(one.shape, Hull | Triangles) for one in body.colliders):
        return body
    return replace(body, colliders=tuple(part for one in body.colliders for part in _parts(one, pose)))


def _parts(collider: ColliderDesc, world_from_body: Pose) -> list[ColliderDesc]:
    shape, frame = collider.shape, collider.body_from_collider
    if not isinstance(shape, Hull | Triangles):
        return [collider]
    known, up = _splits.setdefault(shape, {}), up_axis((world_from_body @ frame).rotation)
    if up not in known:
        known[up] = _split(shape, *up)
    if (split := known[up]) is None:
        return [collider]
    parts = [
        replace(collider, shape=split.cap, body_from_collider=frame @ split.shape_from_cap, is_queried=False),
        replace(collider, shape=split.replaced or shape, mask=0),
    ]
    if split.rest:
        parts.append(replace(collider, shape=split.rest, is_queried=split.replaced is not None))
    return parts


def _split(shape: Hull | Triangles, axis: int, sign: int) -> _Split | None:
    """None unless the largest level surface is a rectangle from which no slope leads on."""
    corners, across = shape.points[shape.faces], [(axis + 1) % 3, (axis + 2) % 3]
    heights = sign * corners[..., axis]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    top, area = _largest_level(heights, sign * normals[:, axis] / 2)
    if not len(top):
        return None
    low, high = corners[top].min(axis=(0, 1)), corners[top].max(axis=(0, 1))
    sides, footprint = (high - low)[across], np.ptp(shape.points[:, across], axis=0).prod()
    if abs(area - sides.prod()) > 2 * _RIM * sides.sum() or sides.min() < _NARROWEST:
        return None
    if area < footprint * (_WHOLE if isinstance(shape, Hull) else _FOOTPRINT):
        return None
    height = float(heights[top].max())
    thickness = min(max(height - heights.min(), _THINNEST), CAP)
    middle, halves = (low + high) / 2, (high - low) / 2
    middle[axis], halves[axis] = sign * (height - thickness / 2), thickness / 2
    cap, shape_from_cap = Box(tuple(halves.tolist())), Pose(tuple(middle.tolist()))

    is_in_cap = (np.abs(corners - middle) < halves + _LEVEL).all(axis=2)
    if is_in_cap.all():
        return _Split(cap, shape_from_cap, None, None)
    if isinstance(shape, Hull):
        points = shape.points.copy()
        # Not to the underside of the cap, which would leave a thin hull with no volume.
        points[:, axis] = sign * np.minimum(sign * points[:, axis], height - 0.9 * thickness)
        return _Split(cap, shape_from_cap, None, Hull(points, shape.faces))
    rises = sign * normalized(normals)[:, axis]
    is_over_cap = (np.abs(corners - middle) < halves + _LEVEL)[..., across].all(axis=(1, 2))
    if (is_in_cap.any(axis=1) & ~is_over_cap & (rises > _STEEP)).any():
        return None  # the slope would have an open edge, on which bodies catch
    # A wall that reached the top now ends under the cap, out of reach of what slides there.
    sinks = (
        is_in_cap
        & ((np.abs(rises) < 1e-3) | (is_over_cap & (heights.max(axis=1) < height + _LEVEL)))[:, None]
    )
    sunk = corners.copy()
    sunk[sinks, axis] = sign * (height - thickness)
    has_area = np.cross(sunk[:, 1] - sunk[:, 0], sunk[:, 2] - sunk[:, 0]).any(axis=1)
    kept = has_area & ~is_in_cap.all(axis=1)
    if not kept.any():
        return _Split(cap, shape_from_cap, None, None)
    return _Split(cap, shape_from_cap, _welded(corners[sinks.any(axis=1) | ~kept]), _welded(sunk[kept]))


def _largest_level(heights: Floats, areas: Floats) -> tuple[Ints, float]:
    """The triangles that face up in the level plane where they have most area, and that area."""
    level = ((np.ptp(heights, axis=1) < _LEVEL) & (areas > 0)).nonzero()[0]
    if not len(level):
        return level, 0.0
    # Rounded at odd places, so that no round height lies between two.
    _, planes = np.unique(np.rint(heights[level, 0] / (2 * _LEVEL) + 0.137), return_inverse=True)
    totals = np.bincount(planes, areas[level])
    return level[planes == totals.argmax()], float(totals.max())


def _welded(corners: Floats) -> Triangles:
    points, faces = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
    return Triangles(points, faces.reshape(-1, 3).astype(np.int32))
