"""Stops fast bodies at what they would have passed through, where an engine does not.

After a step, a body that went far for its thickness is walked along its path again. If it meets
something, it is left there, just touching and at full speed, and the next step makes the collision.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.geometry.rotations import matrix_from_quat
from cubelet_core.physics.engine import Body
from cubelet_core.physics.poses import ZERO, Pose, Vec, add
from cubelet_core.physics.shapes import Triangles

FirstTouch = Callable[[int, int, Vec, float], float]
"""Given a body, another, the first's travel relative to the second and an overlap in metres that is
harmless, both standing where the step left them: the share of that travel at which they touch, or 1."""

_PAIRS_AT_ONCE = 4096
_FEW = 8  # bodies; for no more, a loop is quicker than NumPy
_ONES = np.ones(3)


def as_slice(indices: Ints) -> Ints | slice:
    """A slice if the indices are one long rising run, since NumPy writes that several times as fast."""
    if len(indices) > 64 and (indices[1:] - indices[:-1] == 1).all():
        return slice(indices[0], indices[-1] + 1)
    return indices


class Sweeps:
    """Has a row for each body number, with a world box around a point that the engine chooses."""

    def __init__(self, most_overlap: float = math.inf) -> None:
        self._most_overlap = most_overlap
        self._centers, self._halves = np.zeros((0, 3)), np.zeros((0, 3))
        # A dynamic body is swept if it goes further in a step than its own `safe` or the other's `give`.
        self._safe, self._give = np.zeros(0), np.zeros(0)
        self._least_give = math.inf

    def place(self, number: int, body: Body, pose: Pose, center: Vec = ZERO) -> None:
        """`center` is the point of a dynamic body, in its own space, that `shorten` will be told of."""
        if number >= len(self._safe):
            more = np.full((number + 16, 3), np.nan)
            self._centers, self._halves = (np.concatenate([a, more]) for a in (self._centers, self._halves))
            self._safe, self._give = (np.append(a, [math.inf] * len(more)) for a in (self._safe, self._give))
        if body.kind == "dynamic":
            cores = [part.shape.core for part in body.parts if not isinstance(part.shape, Triangles)]
            self._centers[number], self._halves[number] = pose.apply(center), body.reach(center)
            self._safe[number] = min(min(cores, default=math.inf) / 2, self._most_overlap)
        else:
            middle, halves = body.box
            self._centers[number] = pose.apply(middle)
            self._halves[number] = np.abs(matrix_from_quat(pose.rotation)) @ halves

    def limit_overlap(self, number: int, metres: float) -> None:
        """Let nothing, however thick, get further than this into a body."""
        self._give[number], self._least_give = metres, min(metres, self._least_give)

    def remove(self, number: int) -> None:
        if number < len(self._safe):
            self._centers[number], self._give[number] = np.nan, math.inf

    def shorten(
        self, numbers: Ints, positions: Floats, driven: dict[int, Vec], first_touch: FirstTouch
    ) -> list[int]:
        """Correct the `positions` that a step gave to dynamic bodies. Returns the indices that changed.

        `driven` has the travel of each kinematic body, which must have been placed at its end.
        """
        if len(numbers) <= _FEW and self._all_slow(numbers.tolist(), positions.tolist()):
            self._centers[numbers] = positions
            return []
        rows = as_slice(numbers)
        own = positions - self._centers[rows]
        self._centers[rows] = positions
        squares = (own * own) @ _ONES
        is_fast = squares > np.minimum(self._safe[rows], self._least_give) ** 2
        if not is_fast.any():
            return []
        travels, fast = np.zeros_like(self._centers), numbers[is_fast]
        travels[numbers] = own
        for number, travel in driven.items():
            travels[number] = travel
        thrown = set(numbers[squares > self._safe[numbers] ** 2].tolist())
        earliest: dict[int, tuple[float, int]] = {}
        for body, other in self._pairs(fast, travels):
            relative = add(travels[body].tolist(), travels[other].tolist(), -1)
            share = first_touch(body, other, relative, float(min(self._safe[body], self._give[other])))
            if share < earliest.get(body, (1,))[0]:
                earliest[body] = share, other
        for body, (share, other) in earliest.items():
            # Two fast bodies both go back to where they met. A slow one stays, and is met where it is now.
            back = travels[body] if other in thrown else travels[body] - travels[other]
            self._centers[body] -= back * (1 - share)
        changed = np.isin(numbers, list(earliest)).nonzero()[0] if earliest else numbers[:0]
        positions[changed] = self._centers[numbers[changed]]
        return list(changed.tolist())

    def _all_slow(self, numbers: list[int], positions: list[Vec]) -> bool:
        for number, position in zip(numbers, positions, strict=True):
            if math.dist(position, self._centers[number].tolist()) > min(
                self._safe.item(number), self._least_give
            ):
                return False
        return True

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
            least = np.minimum(self._safe[group].min(), self._give[others])
            others = others[near & ((widest**2).sum(axis=0) > least**2)]
            if len(group) > 1 and len(group) * len(others) > _PAIRS_AT_ONCE:
                order = low[np.ptp(low, axis=1).argmax()].argsort(kind="stable")
                groups += [(half, others) for half in np.array_split(group[order], 2)]
            elif len(others):
                meet = (low[:, :, None] <= highs[:, None, others]) & (
                    high[:, :, None] >= lows[:, None, others]
                )
                closing = ((own[:, :, None] - travels[:, None, others]) ** 2).sum(axis=0)
                limits = np.minimum(self._safe[group, None], self._give[others])
                first, second = (meet.all(axis=0) & (closing > limits**2)).nonzero()
                yield from zip(group[first].tolist(), others[second].tolist(), strict=True)
