"""What follows from a picture's depths and ids, whichever renderer drew it."""

from typing import Protocol

import numpy as np

from cubelet_core.arrays import Floats, Floats32, Ints32


class Projection(Protocol):
    """The part of a view that these need."""

    @property
    def world_from_view(self) -> Floats: ...
    @property
    def half_height(self) -> float: ...
    @property
    def pixel_aspect(self) -> float: ...
    @property
    def shift(self) -> tuple[float, float]: ...
    @property
    def perspective(self) -> bool: ...


def intrinsics(projection: Projection, size: tuple[int, int]) -> Floats:
    width, height = size
    focal, (x, y) = height / (2 * projection.half_height), projection.shift
    center_x, center_y = (width - 1 + x * width) / 2, (height - 1 - y * height) / 2
    return np.array([(focal / projection.pixel_aspect, 0, center_x), (0, focal, center_y), (0, 0, 1)])


def world_from_camera(projection: Projection) -> Floats:
    return projection.world_from_view * (1, -1, 1, 1) + 0.0


def camera_points(projection: Projection, depth: Floats32) -> Floats:
    """(H, W, 3) in the camera's space, and NaN where nothing is."""
    height, width = depth.shape
    (focal_x, _, center_x), (_, focal_y, center_y), _ = intrinsics(projection, (width, height))
    z = np.where(np.isfinite(depth), depth, np.nan).astype(np.float64)
    row, column = np.arange(height)[:, None], np.arange(width)
    scale = z if projection.perspective else z * 0 + 1
    return np.stack([(column - center_x) / focal_x * scale, (row - center_y) / focal_y * scale, z], axis=-1)


def camera_normals(projection: Projection, depth: Floats32, ids: Ints32) -> Floats:
    """(H, W, 3) unit normals in the camera's space, and NaN where nothing is."""
    points = camera_points(projection, depth)
    # On a plane this is linear in the pixel, so a bend in it is an edge.
    level = 1 / points[..., 2] if projection.perspective else points[..., 2]
    right = _step(points, level, ids, (1, 0, 0))
    down = _step(points.swapaxes(0, 1), level.T, ids.T, (0, 1, 0)).swapaxes(0, 1)
    normals = np.cross(down, right)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    return np.where(ids[..., None] >= 0, normals, np.nan)


def _step(points: Floats, level: Floats, ids: Ints32, alone: tuple[int, int, int]) -> Floats:
    """A step along each row within the surface: towards whichever side continues it more smoothly."""
    width = ids.shape[1]
    points = np.pad(points, ((0, 0), (2, 2), (0, 0)))
    level, ids = np.pad(level, ((0, 0), (2, 2))), np.pad(ids, ((0, 0), (2, 2)), constant_values=-1)
    here = slice(2, width + 2)
    steps, bends = [], []
    for side in (-1, 1):
        near, far = (slice(2 + side * count, width + 2 + side * count) for count in (1, 2))
        steps.append(side * (points[:, near] - points[:, here]))
        bend = np.abs(level[:, here] - 2 * level[:, near] + level[:, far])
        bend = np.where(ids[:, far] == ids[:, here], bend, 1e300)
        bends.append(np.where(ids[:, near] == ids[:, here], bend, np.inf))
    step = np.where((bends[0] < bends[1])[..., None], *steps)
    return np.where(np.isinf(np.minimum(*bends))[..., None], alone, step)


def pixel_boxes(ids: Ints32) -> dict[int, tuple[int, int, int, int]]:
    rows, columns = np.nonzero(ids >= 0)
    order = np.argsort(ids[rows, columns], kind="stable")
    rows, columns = rows[order], columns[order]
    entities, starts = np.unique(ids[rows, columns], return_index=True)
    lows = [np.minimum.reduceat(values, starts).tolist() for values in (columns, rows)]
    highs = [(np.maximum.reduceat(values, starts) + 1).tolist() for values in (columns, rows)]
    return dict(zip(entities.tolist(), zip(*lows, *highs, strict=True), strict=True))
