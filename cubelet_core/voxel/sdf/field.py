"""A signed distance function, checked and cut to a box."""

from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np

from cubelet_core.arrays import Bools, Floats
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import normalized
from cubelet_core.voxel.field_settings import SIDES

Function = Callable[[Floats], Any]

_BATCH = 1 << 14  # points a call, so that a function's temporary arrays stay in the cache
_NEWTON_STEPS = 16
_HALVINGS = 60
_AROUND = np.concatenate([np.zeros((1, 3)), np.eye(3), -np.eye(3)])


@runtime_checkable
class SdfCollider(Protocol):
    """A solid. Both methods take (N, 3) points in its own space."""

    def sdf(self, points: Floats) -> Floats:
        """The (N,) distances to the surface, which are negative inside."""

    def normal(self, points: Floats) -> Floats:
        """The (N, 3) unit directions in which the distance grows fastest, and so outwards."""


class Field:
    """The `SdfCollider` of all that is inside both `sdf` and `bounds`.

    The functions may take (N, 3) points or, far more slowly, a single one. They are only asked about points
    within the bounds. `sdf` need not be a true distance, so long as it is continuous and negative inside.
    """

    def __init__(self, sdf: Function, bounds: Aabb, normal: Function | None = None) -> None:
        if not (bounds.is_finite and SIDES[0] <= bounds.size.min() and bounds.size.max() <= SIDES[1]):
            raise InvalidValueError(
                f"a field's bounds must span {SIDES[0]:g} to {SIDES[1]:g} m along each axis, unlike {bounds}"
            )
        if np.abs(bounds.center).max() > SIDES[1]:
            raise InvalidValueError(
                f"a field's bounds must be within {SIDES[1]:g} m of its origin, unlike {bounds}"
            )
        self.bounds = bounds
        self.precision = float(np.clip(1e-6 * bounds.size.max(), 1e-9, 1e-4))
        """Metres within which a point counts as on the surface."""
        self._middle, self._halves = bounds.center, bounds.size / 2
        self._nudge = 1e-5 * float(bounds.size.max())  # wide enough for a function that works in 32 bits
        self._sdf = Checked(sdf, "sdf", (), bounds)
        self._normal = normal and Checked(normal, "normal", (3,), bounds)
        self._unit = self._typical_slope()

    def sdf(self, points: Floats) -> Floats:
        return np.maximum(self._sdf(points) / self._unit, self._beyond_bounds(points))

    def normal(self, points: Floats) -> Floats:
        values, gradients = self.slopes(points)
        normals = normalized(gradients)
        if self._normal:
            uncut = np.flatnonzero(values > self._beyond_bounds(points) + self._nudge)
            given = normalized(self._normal(points[uncut]))
            normals[uncut] = np.where(given.any(axis=1, keepdims=True), given, normals[uncut])
        return normals

    def slopes(self, points: Floats) -> tuple[Floats, Floats]:
        """The (N,) values of `sdf`, and its (N, 3) gradients."""
        return self._differences(self.sdf, points)

    def project(self, points: Floats, reach: Floats | float) -> tuple[Floats, Bools]:
        """Points moved onto the surface by Newton's method, and which of them got there within `reach`."""
        moved, reach = points.copy(), np.broadcast_to(reach, len(points))
        arrived, going = np.zeros(len(points), np.bool_), np.arange(len(points))
        for _ in range(_NEWTON_STEPS):
            if not len(going):
                break
            values, gradients = self.slopes(moved[going])
            gaps = values / np.maximum(np.linalg.norm(gradients, axis=1), 1e-100)
            arrived[going] = there = np.abs(gaps) <= self.precision
            moved[going] -= np.clip(gaps, -reach[going], reach[going])[:, None] * normalized(gradients)
            going = going[~there]
        return moved, arrived & (np.linalg.norm(moved - points, axis=1) <= reach)

    def crossings(self, inside: Floats, outside: Floats) -> Floats:
        """A point of the surface between each point that is inside and its partner that is not."""
        found, going = inside.copy(), np.arange(len(inside))
        ends, values = np.stack([inside, outside]), np.stack([self.sdf(inside), self.sdf(outside)])
        for _ in range(_HALVINGS):
            if not len(going):
                break
            # The secant's root is bracketed closely from both sides, and the midpoint guarantees progress.
            length = np.linalg.norm(ends[1] - ends[0], axis=1)
            root = np.clip(values[0] / np.minimum(values[0] - values[1], -1e-300), 0, 1)
            found[going] = ends[0] + root[:, None] * (ends[1] - ends[0])
            wide = length > self.precision
            going, ends, values, root = going[wide], ends[:, wide], values[:, wide], root[wide]
            shares = np.sort(np.clip([root - 0.01, root + 0.01, np.full(len(root), 0.5)], 0, 1), axis=0)
            trials = ends[0] + shares[..., None] * (ends[1] - ends[0])
            points = np.concatenate([ends[:1], trials, ends[1:]])
            tried = np.concatenate([values[:1], self.sdf(trials.reshape(-1, 3)).reshape(3, -1), values[1:]])
            first_out = 1 + (tried[1:4] < 0).cumprod(axis=0).sum(axis=0)
            pair = np.stack([first_out - 1, first_out]), np.arange(len(going))
            ends, values = points[pair], tried[pair]
        return found

    def _differences(self, function: Function, points: Floats) -> tuple[Floats, Floats]:
        values = function((points[:, None] + self._nudge * _AROUND).reshape(-1, 3)).reshape(-1, 7)
        return values[:, 0], (values[:, 1:4] - values[:, 4:]) / (2 * self._nudge)

    def _typical_slope(self) -> float:
        """What to divide the function by, so that near the surface it is comparable with metres."""
        shares = (np.indices((6, 6, 6)).reshape(3, -1).T + 0.5) / 6
        values, gradients = self._differences(self._sdf, self.bounds.min + shares * self.bounds.size)
        slopes = np.linalg.norm(gradients[np.abs(values).argsort(kind="stable")[:15]], axis=1)
        slope = float(np.median(slopes))
        return slope if slope > 1e-30 and not 0.5 < slope < 2 else 1.0  # a true distance stays exact

    def _beyond_bounds(self, points: Floats) -> Floats:
        x, y, z = (np.abs(points - self._middle) - self._halves).T
        return np.asarray(np.maximum(np.maximum(x, y), z))


class Checked:
    """A user's function of points, which gives finite numbers of one `shape` for each or else an error."""

    def __init__(self, function: Function, name: str, shape: tuple[int, ...], bounds: Aabb) -> None:
        self._function, self._name, self._shape, self._bounds = function, name, shape, bounds
        self._at_once = True
        # Five, because three points could pass for the coordinates of one.
        probe = bounds.min + bounds.size * (np.arange(1, 16).reshape(5, 3) * 0.618 % 1)
        try:
            self._call(probe.copy())
        except InvalidValueError as fault:
            self._at_once = False
            try:
                self._call(probe)
            except InvalidValueError as single_fault:
                raise InvalidValueError(f"{fault}; and {single_fault}") from fault.__cause__

    def __call__(self, points: Floats) -> Floats:
        values = np.empty((len(points), *self._shape))
        for start in range(0, len(points), _BATCH):
            batch = slice(start, start + _BATCH)
            values[batch] = self._call(np.clip(points[batch], self._bounds.min, self._bounds.max))
        if not np.isfinite(values).all():
            first = np.argwhere(~np.isfinite(values))[0, 0]
            where = np.clip(points[first], self._bounds.min, self._bounds.max).round(4).tolist()
            raise InvalidValueError(
                f"the field's {self._name} is {values[first]} at {where}, and must be finite"
            )
        return np.clip(values, -1e100, 1e100, out=values)

    def _call(self, points: Floats) -> Floats:
        with np.errstate(all="ignore"):
            if self._at_once:
                return self._result(points, (len(points), *self._shape))
            return np.array([self._result(point, self._shape) for point in points])

    def _result(self, points: Floats, shape: tuple[int, ...]) -> Floats:
        try:
            result = np.asarray(self._function(points))
        except Exception as error:
            raise self._fault(points, f"raised {type(error).__name__}: {error}") from error
        if result.dtype.kind not in "iuf":
            raise self._fault(points, f"gave {result.ravel()[:1].tolist()!r:.60} where a number belongs")
        if result.shape not in (shape, (*shape, 1)):
            raise self._fault(points, f"gave shape {result.shape} and not {shape}")
        return result.reshape(shape)

    def _fault(self, points: Floats, cause: str) -> InvalidValueError:
        given = "a single point" if points.ndim == 1 else f"points of shape {points.shape}"
        return InvalidValueError(f"for {given}, the field's {self._name} {cause}")
