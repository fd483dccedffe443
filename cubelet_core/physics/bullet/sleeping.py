"""Follows the dynamic bodies through a step.

PyBullet does not tell which bodies sleep. One whose pose stops changing is taken to be asleep, and is
looked at again only when something moves near it.
"""

from itertools import chain, repeat

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.geometry.rotations import quat_multiply, rotate
from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.world import SLEEP_THRESHOLD, BulletWorld, NativeBody
from cubelet_core.physics.engine import SLEEP_SPEED
from cubelet_core.physics.poses import ORIGIN, Vec

_IDLE_STEPS = 3  # steps without moving; a thrown body can stand still for one, at the top
_CHECK_EVERY = 0.25  # seconds
_MARGIN = 0.05  # metres around a body within which it may wake another


class SleepTracker:
    """Has a row for each body handle. Poses are a position and a rotation in seven columns."""

    def __init__(self, world: BulletWorld) -> None:
        self._world = world
        self._uid = np.zeros(0, np.int64)
        self._dynamic = np.zeros(0, np.bool_)
        self._steps_left = np.zeros(0, np.int64)  # above 0 while it is awake
        self._last = np.zeros((0, 7))  # of the native body
        self._earlier = np.zeros((0, 7))  # as of `_unchecked` seconds ago
        self._unchecked = 0.0
        self._was_asleep = np.zeros(0, np.bool_)  # before the last step
        self._offset = np.zeros(0, np.bool_)  # whether the native body's frame differs from the body's
        self._native_from_body = np.zeros((0, 7))
        self._radii = np.zeros(0)  # from the native body's origin

    @property
    def any_awake(self) -> bool:
        return bool(self._steps_left.any())

    @property
    def awake(self) -> list[int]:
        return list(self._steps_left.nonzero()[0].tolist())

    def uids(self, handles: Ints | list[int]) -> list[int]:
        return list(self._uid[handles].tolist())

    def is_awake(self, handle: int) -> bool:
        return bool(self._steps_left[handle])

    def add(self, native: NativeBody, reach: float) -> None:
        handle, native_from_body = native.body, native.body_from_native.inverse()
        if handle >= len(self._uid):
            for name, array in vars(self).items():
                if isinstance(array, np.ndarray):
                    setattr(
                        self,
                        name,
                        np.concatenate([array, np.zeros((handle + 16, *array.shape[1:]), array.dtype)]),
                    )
        self._uid[handle], self._dynamic[handle] = native.uid, True
        self._offset[handle] = native_from_body != ORIGIN
        self._native_from_body[handle] = (*native_from_body.position, *native_from_body.rotation)
        self._radii[handle] = reach
        self.placed(handle)

    def remove(self, handle: int) -> None:
        self._dynamic[handle], self._steps_left[handle] = False, 0

    def placed(self, handle: int) -> None:
        position, rotation = bullet.getBasePositionAndOrientation(self._uid[handle], self._world.client)
        self._last[handle] = position + rotation

    def wake(self, handle: int) -> None:
        self._steps_left[handle] = _IDLE_STEPS

    def follow(self, jointed: list[int]) -> tuple[Ints, Floats, Floats]:
        """The bodies that the step moved, and their native bodies' poses before it and after it."""
        self._was_asleep = self._steps_left == 0
        handles, poses = self._find_moved(jointed)
        before = self._last[handles]
        self._last[handles] = poses
        return handles, before, poses

    def creeping(self, moved: Ints, seconds: float) -> list[int]:
        """Those of the bodies just `moved` that PyBullet might put to sleep although they are on their way.

        Resting bodies tremble, above all on meshes, so only getting somewhere tells the two apart.
        """
        chosen = self._was_asleep[moved]
        self._unchecked += seconds
        if self._unchecked >= _CHECK_EVERY:
            now, earlier = self._last[moved], self._earlier[moved]
            turn = 2 * np.arccos(np.abs(np.einsum("ij,ij->i", now[:, 3:], earlier[:, 3:])).clip(0, 1))
            speed = np.linalg.norm(now[:, :3] - earlier[:, :3], axis=1) / self._unchecked
            chosen |= (speed + turn * self._radii[moved] / self._unchecked > SLEEP_SPEED) & (
                speed < 2 * SLEEP_THRESHOLD
            )
            self._earlier[:], self._unchecked = self._last, 0.0
        return list(moved[chosen].tolist())

    def to_body_poses(self, handles: Ints, poses: Floats) -> None:
        """Turn the poses of native bodies into those of their bodies, in place."""
        offset = self._offset[handles].nonzero()[0]
        if len(offset):
            native_from_body, rotations = self._native_from_body[handles[offset]], poses[offset, 3:]
            poses[offset, :3] += rotate(rotations, native_from_body[:, :3])
            poses[offset, 3:] = quat_multiply(rotations, native_from_body[:, 3:])

    def _find_moved(self, jointed: list[int]) -> tuple[Ints, Floats]:
        asleep = self._dynamic & self._was_asleep
        awake = self._steps_left.nonzero()[0]
        self._steps_left[awake] -= 1
        if np.count_nonzero(asleep) <= 4 * len(awake):  # then looking at all is cheaper than searching
            return self._read(self._dynamic.nonzero()[0])
        found = [self._read(np.union1d(awake, jointed) if jointed else awake)]
        asleep[jointed] = False
        while len(found[-1][0]):
            near = [native.body for box in self._swept_boxes(*found[-1]) for native in self._world.near(*box)]
            candidates = np.array(sorted({n for n in near if n < len(asleep) and asleep[n]}), np.int64)
            if not len(candidates):
                break
            asleep[candidates] = False
            found.append(self._read(candidates))
        return np.concatenate([handles for handles, _ in found]), np.concatenate(
            [poses for _, poses in found]
        )

    def _read(self, handles: Ints) -> tuple[Ints, Floats]:
        """Those of these bodies that have moved, and their native bodies' poses."""
        pairs = map(bullet.getBasePositionAndOrientation, self.uids(handles), repeat(self._world.client))
        flat = chain.from_iterable(chain.from_iterable(pairs))
        poses = np.fromiter(flat, np.float64, 7 * len(handles)).reshape(-1, 7)
        moved = (poses != self._last[handles]).any(axis=1)
        handles = handles[moved]
        self._steps_left[handles] = _IDLE_STEPS
        return handles, poses[moved]

    def _swept_boxes(self, handles: Ints, poses: Floats) -> list[tuple[Vec, Vec]]:
        start, end, reach = self._last[handles, :3], poses[:, :3], self._radii[handles, None] + _MARGIN
        lows, highs = np.minimum(start, end) - reach, np.maximum(start, end) + reach
        return list(zip(lows.tolist(), highs.tolist(), strict=True))
