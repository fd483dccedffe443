"""Continuous collision detection (CCD) by motion clamping, for the cases that an engine does not cover.

After a step, a body that moved far for its thickness is cast along its path. If it hits something, it is
moved back to the time of impact at full speed, and the next step resolves the contact.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from cubelet_core.arrays import Bools, Floats, Ints
from cubelet_core.geometry.rotations import matrix_from_quat
from cubelet_core.physics._kernels import move_slow_centers
from cubelet_core.physics.engine import RigidBodyDesc
from cubelet_core.physics.poses import ZERO, Pose, Vec, add
from cubelet_core.physics.shapes import Triangles

TimeOfImpact = Callable[[int, int, Vec, float], float]
"""(body, other, travel relative to the other, allowed penetration in metres) -> the fraction of the travel
at which they first touch, or 1. Both bodies stand where the step left them."""

_PAIRS_AT_ONCE = 4096
_CROWD = 16  # bodies whose centres lie within the reach of one; past that it is in a pile-up
_ONES = np.ones(3)


class Ccd:
    """Has a row for each body handle, with a world box around a point that the engine chooses."""

    def __init__(self, max_penetration: float = math.inf) -> None:
        self._penetration_cap = max_penetration
        self._centers, self._halves = np.zeros((0, 3)), np.zeros((0, 3))
        # In metres: how far a body may sink into others, and how far others may sink into it. A pair
        # that closes by more than either in one step is cast.
        self._max_penetration, self._max_intrusion = np.zeros(0), np.zeros(0)
        self._least_intrusion = math.inf

    def __copy__(self) -> "Ccd":
        other = object.__new__(Ccd)
        for name, value in vars(self).items():
            setattr(other, name, value.copy() if isinstance(value, np.ndarray) else value)
        return other

    def place(self, handle: int, body: RigidBodyDesc, pose: Pose, center: Vec = ZERO) -> None:
        """`center` is the point of a dynamic body, in its own space, that `clamp_motion` will be told of."""
        if handle >= len(self._max_penetration):
            more = np.full((handle + 16, 3), np.nan)
            self._centers, self._halves = (np.concatenate([a, more]) for a in (self._centers, self._halves))
            self._max_penetration, self._max_intrusion = (
                np.append(a, [math.inf] * len(more)) for a in (self._max_penetration, self._max_intrusion)
            )
        if body.kind == "dynamic":
            thicknesses = [
                collider.shape.ccd_thickness
                for collider in body.colliders
                if not isinstance(collider.shape, Triangles)
            ]
            self._centers[handle], self._halves[handle] = pose.apply(center), body.bounding_radius(center)
            self._max_penetration[handle] = min(min(thicknesses, default=math.inf) / 2, self._penetration_cap)
        else:
            middle, halves = body.box
            self._centers[handle] = pose.apply(middle)
            self._halves[handle] = np.abs(matrix_from_quat(pose.rotation)) @ halves

    def limit_overlap(self, handle: int, metres: float) -> None:
        """Let nothing, however thick, get further than this into a body."""
        self._max_intrusion[handle], self._least_intrusion = metres, min(metres, self._least_intrusion)

    def remove(self, handle: int) -> None:
        if handle < len(self._max_penetration):
            self._centers[handle], self._max_intrusion[handle] = np.nan, math.inf

    def clamp_motion(
        self, handles: Ints, positions: Floats, driven: dict[int, Vec], time_of_impact: TimeOfImpact
    ) -> list[int]:
        """Correct the `positions` that a step gave to dynamic bodies. Returns the indices that changed.

        `driven` has the travel of each kinematic body, which must have been placed at its end.
        """
        if move_slow_centers(self._centers, self._max_penetration, self._least_intrusion, handles, positions):
            return []
        own = positions - self._centers.take(handles, axis=0)
        self._centers[handles] = positions
        squares = (own * own) @ _ONES
        is_fast = squares > np.minimum(self._max_penetration[handles], self._least_intrusion) ** 2
        if not np.count_nonzero(is_fast):  # NumPy's sum may round otherwise
            return []
        travels, fast = np.zeros_like(self._centers), handles[is_fast]
        travels[handles] = own
        for handle, travel in driven.items():
            travels[handle] = travel
        thrown = set(handles[squares > self._max_penetration[handles] ** 2].tolist())
        earliest: dict[int, tuple[float, int]] = {}
        for body, other in self._pairs(fast, travels):
            relative = add(travels[body].tolist(), travels[other].tolist(), -1)
            fraction = time_of_impact(
                body, other, relative, float(min(self._max_penetration[body], self._max_intrusion[other]))
            )
            if fraction < earliest.get(body, (1,))[0]:
                earliest[body] = fraction, other
        for body, (fraction, other) in earliest.items():
            # Two fast bodies both go back to where they met. A slow one stays, and is met where it is now.
            back = travels[body] if other in thrown else travels[body] - travels[other]
            self._centers[body] -= back * (1 - fraction)
        changed = np.isin(handles, list(earliest)).nonzero()[0] if earliest else handles[:0]
        positions[changed] = self._centers[handles[changed]]
        return list(changed.tolist())

    def _skip_pile_ups(self, wanted: Bools, group: Ints, others: Ints, travels: Floats) -> None:
        """Bodies that began inside one another are cast only at walls, or the work would be quadratic."""
        starts, theirs = self._centers[group] - travels[group], self._centers[others] - travels[others]
        is_dynamic = np.isfinite(self._max_penetration[others])
        close = (np.abs(starts[:, None] - theirs) < self._halves[group, None]).all(axis=2) & is_dynamic
        wanted[np.ix_(close.sum(axis=1) > _CROWD, is_dynamic)] = False

    def _pairs(self, fast: Ints, travels: Floats) -> Iterator[tuple[int, int]]:
        """Each fast body with each other whose swept box it meets, unless the two move together."""
        middles, halves = self._centers - travels / 2, self._halves + np.abs(travels) / 2
        lows, highs, travels = (
            np.ascontiguousarray(a.T) for a in (middles - halves, middles + halves, travels)
        )
        groups = [(fast, np.arange(len(middles)))]
        while groups:
            group, others = groups.pop()
            low, high, own = lows.take(group, axis=1), highs.take(group, axis=1), travels.take(group, axis=1)
            near = (lows.take(others, axis=1) <= high.max(axis=1)[:, None]).all(axis=0)
            near &= (highs.take(others, axis=1) >= low.min(axis=1)[:, None]).all(axis=0)
            theirs = travels.take(others, axis=1)
            widest = np.maximum(own.max(axis=1)[:, None] - theirs, theirs - own.min(axis=1)[:, None])
            least = np.minimum(self._max_penetration[group].min(), self._max_intrusion[others])
            others = others[near & ((widest**2).sum(axis=0) > least**2)]
            if len(group) > 1 and len(group) * len(others) > _PAIRS_AT_ONCE:
                order = low[np.ptp(low, axis=1).argmax()].argsort(kind="stable")
                groups += [(half, others) for half in np.array_split(group[order], 2)]
            elif len(others):
                meet = (low[:, :, None] <= highs[:, None, others]) & (
                    high[:, :, None] >= lows[:, None, others]
                )
                closing = ((own[:, :, None] - travels[:, None, others]) ** 2).sum(axis=0)
                limits = np.minimum(self._max_penetration[group, None], self._max_intrusion[others])
                wanted = meet.all(axis=0) & (closing > limits**2)
                if len(others) > _CROWD:
                    self._skip_pile_ups(wanted, group, others, travels.T)
                first, second = wanted.nonzero()
                yield from zip(group[first].tolist(), others[second].tolist(), strict=True)
