"""All the instances of one rig, in tables with a row for each. An instance's row is its slot."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cubelet_core.animation._kernels import CompiledClip, Poser
from cubelet_core.animation.binding import Extremes, compile_clip, retarget
from cubelet_core.animation.layout import PoseLayout, PosePool
from cubelet_core.arrays import Array, Bools, Bytes, Floats, Floats32, Ints
from cubelet_core.assets.rig import Clip, Rig

# As the kernels' `Action`.
ACTION = np.dtype(
    [(name, "f8") for name in ("time", "speed", "duration", "weight", "fade", "time_step", "weight_step")]
    + [(name, "i4") for name in ("clip", "mask", "loop", "events")]
)
NO_ACTION = np.array((0, 0, 0, 0, 0, 0, 0, -1, -1, 0, 0), ACTION)

_ENVELOPE_RATE, _ENVELOPE_SAMPLES = 30, (8, 64)  # a second, and the fewest and the most


class BoundClip(NamedTuple):
    number: int
    clip: Clip
    track_count: int  # of those that found a node


class Instances:
    """`actions` has a row of them for each slot. Whoever changes a table marks the slot in `stale`."""

    def __init__(self, rig: Rig, pool: PosePool) -> None:
        self.rig, self.layout, self._pool = rig, PoseLayout(rig), pool
        self._poser = Poser(rig, self.layout)
        self.starts = np.zeros(0, np.int64)  # of their poses in the pool; -1 in a free slot
        self.actions: Array = np.zeros((0, 1), ACTION)
        self.morphs = np.zeros((0, len(rig.rest_weights)))  # NaN leaves a weight to the clips
        self.visible = np.zeros((0, len(rig.parts)), np.uint8)
        self.offset_rows = np.zeros((0, len(rig.parents)), np.int32)  # in `offsets`, or -1
        self.offsets, self.bases = np.zeros((2, 0, 12))
        self.stale = np.zeros(0, np.bool_)
        self._lags = np.zeros(0)  # at which the poses were worked out
        self._free: list[int] = []
        self._bound: dict[Clip, BoundClip] = {}
        self._clips: list[CompiledClip] = []
        self._masks: list[Bytes] = []
        self._mask_indices: dict[frozenset[int], int] = {}
        with np.errstate(all="ignore"):
            self._extremes = Extremes.at_rest(rig)
        self._radius: float | None = None
        self._envelopes: dict[tuple[int, bytes], Floats] = {}

    def __len__(self) -> int:
        return len(self.starts) - len(self._free)

    def add(self) -> int:
        start = self._pool.allocate(self.layout.size)
        if not self._free:
            count = len(self.starts)
            self._free = list(range(2 * count, count - 1, -1))
            self.starts, self.actions = _grown(self.starts, -1), _grown(self.actions, NO_ACTION)
            self.morphs, self.visible = _grown(self.morphs, np.nan), _grown(self.visible, 0)
            self.offset_rows, self.stale = _grown(self.offset_rows, -1), _grown(self.stale, False)
            self._lags = _grown(self._lags, 0)
        slot = self._free.pop()
        self.starts[slot], self.stale[slot] = start, True
        return slot

    def remove(self, slot: int) -> None:
        self._pool.release(int(self.starts[slot]), self.layout.size)
        self.starts[slot], self.actions[slot], self.morphs[slot], self.offset_rows[slot] = (
            -1,
            NO_ACTION,
            np.nan,
            -1,
        )
        self._free.append(slot)

    def set_actions(self, slot: int, actions: list[tuple[float, ...]]) -> None:
        if (more := len(actions) - self.actions.shape[1]) > 0:
            self.actions = np.hstack([self.actions, np.full((len(self.actions), more), NO_ACTION)])
        self.actions[slot], self.stale[slot] = NO_ACTION, True
        self.actions[slot, : len(actions)] = actions

    def bind(self, clip: Clip, source: Rig) -> BoundClip:
        """Make a clip of `source`, which may be this rig, playable."""
        if clip not in self._bound:
            tracks = retarget(clip, source, self.rig)
            self._clips.append(compile_clip(tracks, clip, self.rig))
            self._extremes, self._radius = self._extremes.with_tracks(tracks, clip), None
            self._bound[clip] = BoundClip(len(self._clips) - 1, clip, len(tracks))
        return self._bound[clip]

    def mask(self, roots: Iterable[int]) -> int:
        """The number by which an action is limited to these nodes and all below them."""
        if (key := frozenset(roots)) not in self._mask_indices:
            inside = np.zeros(len(self.rig.parents), np.uint8)
            for root in key:
                inside |= self.rig.subtree(root)
            self._masks.append(inside)
            self._mask_indices[key] = len(self._masks) - 1
        return self._mask_indices[key]

    @property
    def radius(self) -> float:
        """Holds any instance that has no offsets and no morph weights of its own, in any pose."""
        if self._radius is None:
            with np.errstate(all="ignore"):
                self._radius = self._extremes.radius(self.rig)
        return self._radius

    def pose(self, wanted: Bools, lag: float = 0.0) -> None:
        """Bring the wanted slots' poses to `lag` of a step before the present. Only 0 also sets `bases`."""
        steps = self.actions["time_step"], self.actions["weight_step"]
        behind = self.stale | ((self._lags != lag) & np.logical_or(*steps).any(axis=1))
        if len(slots := np.flatnonzero(wanted & behind).astype(np.int64, copy=False)):
            self._poser.evaluate(
                self._pool.numbers,
                slots,
                self.starts,
                self.actions.view(np.uint8),
                self._clips,
                self._masks,
                self.morphs,
                self.offset_rows,
                self.offsets,
                None if lag else self.bases,
                lag,
            )
            self.stale[slots], self._lags[slots] = False, lag

    def boxes(self, slots: Ints) -> Floats:
        """The (N, 2, 3) exact corners of these slots' present poses."""
        wanted = np.zeros(len(self.starts), np.bool_)
        wanted[slots] = True
        self.pose(wanted)
        return self._poser.bound(self._pool.numbers, self.starts[slots], self.visible[slots])

    def envelope(self, slot: int) -> Floats:
        """The (2, 3) corners of all that a slot's clips go through, each played alone."""
        boxes = []
        for index in set(self.actions["clip"][slot].tolist()) - {-1}:
            if (key := (index, self.visible[slot].tobytes())) not in self._envelopes:
                self._envelopes[key] = self._sample_envelope(index, self.visible[slot])
            boxes.append(self._envelopes[key])
        return _around(np.array(boxes))

    def rest_pose(self, slot: int | None) -> Floats32:
        """A pose without clips, with a slot's offsets or none."""
        rows = self.offset_rows[slot] if slot is not None else -1
        return self._pose_apart(np.full((1, 1), NO_ACTION), rows)

    def vertices(self, pose: Floats32, part: int) -> Floats:
        return self._poser.vertices(pose, 0, part)

    def _sample_envelope(self, index: int, visible: Bytes) -> Floats:
        duration = next(bound.clip.duration for bound in self._bound.values() if bound.number == index)
        actions, boxes = np.full((1, 1), NO_ACTION), []
        actions["clip"], actions["duration"], actions["weight"] = index, duration, 1
        for time in np.linspace(0, duration, int(np.clip(duration * _ENVELOPE_RATE, *_ENVELOPE_SAMPLES))):
            actions["time"] = time
            boxes.append(
                self._poser.bound(self._pose_apart(actions, -1), np.zeros(1, np.int64), visible[None])[0]
            )
        return _around(np.array(boxes))

    def _pose_apart(self, actions: Array, offset_rows: Array | int) -> Floats32:
        pose, first = np.zeros(self.layout.size, np.float32), np.zeros(1, np.int64)
        morphs = np.full((1, self.morphs.shape[1]), np.nan)
        rows = np.full((1, len(self.rig.parents)), offset_rows, np.int32)
        self._poser.evaluate(
            pose, first, first, actions.view(np.uint8), self._clips, [], morphs, rows, self.offsets, None, 0
        )
        return pose


def _grown(table: Array, fill: object) -> Array:
    return np.concatenate([table, np.full((len(table) + 1, *table.shape[1:]), fill, table.dtype)])


def _around(boxes: Floats) -> Floats:
    return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
