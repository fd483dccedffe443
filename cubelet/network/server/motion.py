"""Finds the poses that clients lack, for all rows at once."""

import numpy as np

from components.transform import Transform
from cubelet.network import poses
from cubelet.network.messages import PackedPoses
from cubelet_core.arrays import Bools, Floats, Ints
from ecs.world import World
from systems.transform import Motion

STILL = 1e-4
"""Metres, or parts of a quaternion. A body that cannot sleep trembles by less, and costs no traffic."""


class MotionCapture:
    """A moving pose is quantized. It is sent exactly when it is new, comes to rest or changes its scale."""

    def __init__(self, world: World) -> None:
        self._columns, self._motion = world.columns(Transform), world.ensure_resource(Motion)
        self._seen_tick = -1
        # By Transform row.
        self._owners: Ints = np.zeros(0, np.int64)  # the entity whose pose is replicated, or 0
        self._sent: Floats = np.zeros((0, 10))  # NaN where it is new
        self._is_owed: Bools = np.zeros(0, np.bool_)  # whether an exact pose is yet to be sent
        self._any_owed = False

    def start(self, entity: int, row: int) -> None:
        if row >= len(self._owners):
            more = len(self._columns) + row + 1 - len(self._owners)
            self._owners = np.concatenate([self._owners, np.zeros(more, np.int64)])
            self._sent = np.concatenate([self._sent, np.zeros((more, 10))])
            self._is_owed = np.concatenate([self._is_owed, np.zeros(more, np.bool_)])
        self._owners[row], self._sent[row], self._is_owed[row] = entity, np.nan, True
        self._any_owed = True

    def stop(self, row: int) -> None:
        self._owners[row : row + 1] = 0

    def changes(self) -> PackedPoses | None:
        """World matrices must be up to date."""
        if self._seen_tick == self._motion.tick and not self._any_owed:
            return None
        count = min(len(self._owners), len(self._columns))
        rows, now = self._read((self._columns.moved_at[:count] > self._seen_tick) | self._is_owed[:count])
        self._seen_tick = self._motion.tick
        gaps = np.abs(now - self._sent.take(rows, axis=0))
        is_moving = (gaps[:, :7] > STILL).any(axis=1)
        is_reshaped = ~(gaps[:, 7:] == 0).all(axis=1)
        is_exact = is_reshaped | (self._is_owed[rows] & ~is_moving)
        self._is_owed[:] = False
        self._is_owed[rows] = is_owed = is_moving & ~is_exact
        self._any_owed = bool(is_owed.any())
        if not (is_sent := is_moving | is_exact).all():
            rows, now, is_exact = rows[is_sent], now[is_sent], is_exact[is_sent]
        self._sent[rows] = now
        return poses.pack(self._owners[rows], now, is_exact) if len(rows) else None

    def whole(self) -> PackedPoses:
        rows, now = self._read(np.ones(min(len(self._owners), len(self._columns)), np.bool_))
        return poses.pack(self._owners[rows], now, np.ones(len(rows), np.bool_))

    def _read(self, wanted: Bools) -> tuple[Ints, Floats]:
        """A pose that is not finite is left out, so clients keep the last that was."""
        count = len(wanted)
        rows = np.flatnonzero(wanted & (self._owners[:count] == self._columns.entities[:count]))
        now = poses.read_rows(self._columns, rows)
        if len(rows) and not np.abs(now).max() <= poses.FARTHEST:
            is_finite = (np.abs(now) <= poses.FARTHEST).all(axis=1)
            rows, now = rows[is_finite], now[is_finite]
        return rows, now
