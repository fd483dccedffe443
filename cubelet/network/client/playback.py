"""Snapshot interpolation: a client shows the world a little in the past, between two snapshots."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from components.transform import Transform
from cubelet.network import poses
from cubelet.network.lateness import Lateness
from cubelet.network.messages import Changes, Snapshot
from cubelet.network.poses import Poses
from cubelet_core import limits
from cubelet_core.arrays import Floats, Ints
from cubelet_core.errors import NetworkError
from cubelet_core.physics.poses import Pose
from ecs.world import World

_MEMORY = 2.0  # seconds for which a late snapshot keeps the delay long
_MAX_DELAY = 0.5  # seconds behind the newest snapshot
_MAX_DRIFT = 1.0  # seconds; from further off, playback jumps
_SLEW, _SLOWEST, _FASTEST = 0.05, 0.75, 1.5  # the share of the drift that a step makes up, and the speeds
_SNAPSHOT_BYTES = 1024  # about what one takes beside its data


class Received(NamedTuple):
    tick: int
    span: int
    time: float
    poses: Poses | None
    changes: Changes | None
    size: int


class _Segment(NamedTuple):
    """The way to the next snapshot."""

    entities: Ints
    rows: Ints
    start: Floats
    end: Floats


class Playback:
    """Times are in the server's ticks, of which each of the client's steps is about one."""

    def __init__(self, world: World) -> None:
        self._world, self._columns = world, world.columns(Transform)
        # By Transform row: as of the last snapshot that was played, and of now.
        self._settled, self._shown = np.zeros((0, 10)), np.zeros((0, 10))
        self._steps = 0
        self.restart()

    def restart(self) -> None:
        self._queue: deque[Received] = deque()
        self._bytes, self._newest, self.span = 0, -1, 1
        self._lateness, self._cursor = Lateness(), 0.0
        self._is_moving = False
        self._segment: _Segment | None = None

    def receive(self, snapshot: Snapshot, size: int, rate: float) -> None:
        """`rate` is steps a second."""
        if snapshot.changes and snapshot.changes.is_whole:
            self.restart()
            self._cursor = snapshot.tick
        elif snapshot.tick <= self._newest:
            raise NetworkError("a snapshot was out of order")
        self._newest, self.span = snapshot.tick, snapshot.span
        self._is_moving = bool(snapshot.poses and snapshot.poses.gaps)
        self._lateness.note(self._steps, snapshot.tick, int(_MEMORY * rate))
        self._bytes += size + _SNAPSHOT_BYTES
        limits.SERVER_BACKLOG_BYTES.check(self._bytes, "snapshots")
        moved = poses.unpack(snapshot.poses) if snapshot.poses else None
        self._queue.append(
            Received(snapshot.tick, snapshot.span, snapshot.time, moved, snapshot.changes, size)
        )

    def advance(self, rate: float) -> None:
        """Move on by a step: faster or slower, to stay just behind the snapshots that come latest."""
        self._steps += 1
        if self._newest < 0:
            return
        oldest = self._newest - _MAX_DELAY * rate - self.span  # a client that is too slow skips on to here
        wanted = max(self._steps - self._lateness.most - 1 - self.span, oldest)
        drift = wanted - self._cursor - 1
        if abs(drift) > _MAX_DRIFT * rate + self.span:
            self._cursor = wanted
        else:
            self._cursor = max(self._cursor + min(max(1 + _SLEW * drift, _SLOWEST), _FASTEST), oldest)
        if self._is_moving:  # going on without the next snapshot would make a jump when it comes
            self._cursor = min(self._cursor, self._newest)

    def take_due(self, is_ready: Callable[[Changes], bool]) -> Received | None:
        """The next snapshot, if its time has come. Apply its changes, and then `settle` it."""
        queue = self._queue
        if not queue or queue[0].tick > self._cursor or (queue[0].changes and not is_ready(queue[0].changes)):
            return None
        self._bytes -= queue[0].size + _SNAPSHOT_BYTES
        self._segment = None
        return queue.popleft()

    def settle(self, received: Received) -> None:
        if received.poses:
            _, rows, _, end = self._segment_to(received.poses)
            self._settled[rows] = self._shown[rows] = end
            poses.write_rows(self._columns, rows, end)

    def interpolate(self) -> None:
        """Put what moves part of the way to the next snapshot."""
        if not self._queue or (coming := self._queue[0]).poses is None:
            return
        if not 0 < (share := 1 - (coming.tick - self._cursor) / coming.span) <= 1:
            return
        if (
            self._segment is None
            or (self._columns.entities[self._segment.rows] != self._segment.entities).any()
        ):
            self._segment = self._segment_to(coming.poses)
        _, rows, start, end = self._segment
        between = end.copy()
        between[np.einsum("ij,ij->i", start[:, 3:7], end[:, 3:7]) < 0, 3:7] *= -1  # the short way round
        between = start + (between - start) * share
        between[:, 3:7] = poses.unit(between[:, 3:7])
        self._shown[rows] = between
        poses.write_rows(self._columns, rows, between)

    def shown(self, entity: int) -> Pose:
        """Where interpolation has an entity now."""
        self._make_room()
        return as_pose(self._shown[self._world.get(entity, Transform).row])

    def newest(self, entity: int) -> tuple[Pose, Pose]:
        """Where it was in the newest snapshot, and a span before that."""
        self._make_room()
        found: list[Floats] = []
        for received in reversed(self._queue):
            if received.poses and (pose := received.poses.find(entity)) is not None:
                found += [pose] if received.tick == self._newest or found else [pose, pose]
                if len(found) >= 2:
                    break
        found += [self._settled[self._world.get(entity, Transform).row]] * 2
        return as_pose(found[0]), as_pose(found[1])

    def _segment_to(self, given: Poses) -> _Segment:
        self._make_room()
        rows = poses.rows_of(self._world, given.entities.tolist())
        is_there = rows >= 0
        rows, end = rows[is_there], given.values[is_there]
        start = self._settled[rows]
        return _Segment(given.entities[is_there], rows, start, np.where(np.isnan(end), start, end))

    def _make_room(self) -> None:
        if len(self._settled) < (count := len(self._columns)):
            more = np.tile([0.0, 0, 0, 0, 0, 0, 1, 1, 1, 1], (2 * count - len(self._settled), 1))
            self._settled, self._shown = (
                np.concatenate([each, more]) for each in (self._settled, self._shown)
            )


def as_pose(values: Floats) -> Pose:
    x, y, z, *rotation = values[:7].tolist()
    length = math.hypot(*rotation)
    return Pose((x, y, z), tuple(part / length for part in rotation)) if length > 1e-30 else Pose((x, y, z))
