"""From a camera as OpenCV describes it to a View.

Its axes are x to the right, y down and z ahead, and pixel centres are at whole numbers.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError
from cubelet_core.raster.view import View

_MOST_PIXELS = 1e9  # of a focal length or a principal point, which the renderers hold in float32
_EXACT = 1e-12
_LAST_ROW = 1e-6  # how far it may be from 0, 0, 0, 1
_ROUNDED = 1e-2  # how far from orthonormal a rotation may be, as one that was printed to three decimals is


def calibrated_view(
    view: View,
    size: tuple[int, int],
    intrinsics: ArrayLike | None = None,
    world_from_camera: ArrayLike | None = None,
) -> View:
    """`view` with the 3x3 matrix K of a picture of this size, and with a 4x4 pose. None changes nothing."""
    if intrinsics is not None:
        view = _with_intrinsics(view, size, intrinsics)
    return view if world_from_camera is None else posed_view(view, world_from_camera)


def _with_intrinsics(view: View, size: tuple[int, int], intrinsics: ArrayLike) -> View:
    rows = _rows(intrinsics, "intrinsics", 3)
    (fx, skew, cx), (zero, fy, cy), last = rows
    if zero or last != [0, 0, 1] or abs(skew) > 1e-9 * abs(fx):
        raise InvalidValueError(f"intrinsics are [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], not {rows}")
    if min(fx, fy) < 1 / _MOST_PIXELS or max(fx, fy, abs(cx), abs(cy)) > _MOST_PIXELS:
        raise InvalidValueError(
            f"intrinsics need positive focal lengths, and no number over {_MOST_PIXELS:,.0f}, not {rows}"
        )
    width, height = size
    shift = ((2 * cx + 1) / width - 1, 1 - (2 * cy + 1) / height)
    return replace(view, half_height=height / (2 * fy), pixel_aspect=fy / fx, shift=shift)


def posed_view(view: View, world_from_camera: ArrayLike) -> View:
    """`view` from a 4x4 pose. A rotation that was rounded becomes the nearest exact one."""
    rows = _rows(world_from_camera, "world_from_camera", 4)
    (ax, bx, cx, x), (ay, by, cy, y), (az, bz, cz, z), last = rows
    if math.dist(last, (0, 0, 0, 1)) > _LAST_ROW:
        raise InvalidValueError(f"world_from_camera must have the last row 0, 0, 0, 1, not {last}")
    # In a rotation the first two axes are unit and at right angles, and the third is their cross product.
    error = math.hypot(
        math.hypot(ax, ay, az) - 1,
        math.hypot(bx, by, bz) - 1,
        ax * bx + ay * by + az * bz,
        math.dist((ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx), (cx, cy, cz)),
    )
    if not error < _ROUNDED:
        raise InvalidValueError(f"world_from_camera must turn and move, and not scale or mirror: {rows}")
    rotation = np.array([(-ax, -bx, cx), (-ay, -by, cy), (-az, -bz, cz)])
    if error > _EXACT:
        rotation = _nearest_rotations(rotation)
    return replace(view, position=np.array([x, y, z]), rotation=rotation)


def _nearest_rotations(matrices: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrices)
    rotations: Floats = left @ right
    return rotations


class PosedViews(Sequence[View]):
    """One lens from many poses, each as `posed_view` would give it."""

    def __init__(self, lens: View, poses: Floats) -> None:
        self._lens, self._poses = lens, poses

    def __len__(self) -> int:
        return len(self._poses)

    def __getitem__(self, index: int) -> View:  # type: ignore[override]
        return posed_view(self._lens, self._poses[index])

    def matrices(self) -> Floats:
        """(N, 3, 4): each view's rotation beside its position."""
        poses = self._poses
        with np.errstate(all="ignore"):
            a, b, c = np.moveaxis(poses[:, :3, :3], 2, 0)
            lengths, last = (
                np.einsum("nij,nij->nj", poses[..., :2], poses[..., :2]),
                poses[:, 3] - (0, 0, 0, 1),
            )
            errors = np.column_stack([np.sqrt(lengths) - 1, np.einsum("ni,ni->n", a, b), np.cross(a, b) - c])
            error = np.linalg.norm(errors, axis=1)
            is_placed = (np.abs(last).sum(axis=1) < _LAST_ROW / 2) & np.isfinite(poses[:, :3, 3]).all(axis=1)
        # These errors round otherwise than `posed_view`'s, so those near a threshold are left to it.
        is_exact = is_placed & (error < _EXACT / 2)
        is_rounded = is_placed & (error > _EXACT * 2) & (error < _ROUNDED / 2)
        matrices = poses[:, :3] * (-1, -1, 1, 1)
        if is_rounded.any():
            matrices[is_rounded, :, :3] = _nearest_rotations(matrices[is_rounded, :, :3])
        for index in np.flatnonzero(~(is_exact | is_rounded)).tolist():
            with naming_view(index):
                matrices[index, :, :3] = self[index].rotation
        return matrices


def listed_views(
    camera: int | Iterable[int] | None, intrinsics: ArrayLike | None, world_from_camera: ArrayLike | None
) -> tuple[list[int | None], list[ArrayLike | None], Floats | None, int]:
    """The cameras and the intrinsics, as one for each view or one for all; the poses; and how many views."""
    cameras: list[int | None] = list(camera) if isinstance(camera, Iterable) else [camera]
    lenses, poses = [intrinsics], None
    counts = {"camera": len(cameras)} if isinstance(camera, Iterable) else {}
    if intrinsics is not None and np.ndim(np.array(intrinsics, object)) != 2:
        lenses = list(_stacked(intrinsics, "intrinsics", 3))
        counts["intrinsics"] = len(lenses)
    if world_from_camera is not None:
        poses = _stacked(world_from_camera, "world_from_camera", 4)
        counts["world_from_camera"] = len(poses)
    if not counts:
        raise InvalidValueError("give the views: (N, 4, 4) poses as world_from_camera, or a list of cameras")
    if len(set(counts.values())) > 1:
        listed = ", ".join(f"{name} has {count}" for name, count in counts.items())
        raise InvalidValueError(f"the numbers of views differ: {listed}")
    return cameras, lenses, poses, counts.popitem()[1]


def _stacked(matrices: ArrayLike, name: str, side: int) -> Floats:
    """A copy, as (N, side, side) floats."""
    try:
        values = np.array(matrices, np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        values = np.zeros(1)
    if values.shape[1:] != (side, side) and values.shape != (0,):
        raise InvalidValueError(f"{name} must be (N, {side}, {side}) numbers: {matrices!r:.200}")
    return values.reshape(-1, side, side)


@contextmanager
def naming_view(index: int) -> Iterator[None]:
    try:
        yield
    except InvalidValueError as error:
        raise InvalidValueError(f"view {index}: {error}") from None


def _rows(matrix: ArrayLike, name: str, side: int) -> list[list[float]]:
    try:
        values = np.asarray(matrix, np.float64)
    except (TypeError, ValueError, OverflowError):
        values = np.zeros(0)
    if values.shape != (side, side) or not np.isfinite(values).all():
        raise InvalidValueError(f"{name} must be a {side}x{side} matrix of finite numbers: {matrix!r:.200}")
    rows: list[list[float]] = values.tolist()
    return rows
