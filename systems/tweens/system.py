"""Plays tweens. Tracks that animate the same field with the same easing are worked out as arrays."""

import math
from collections import defaultdict, deque
from collections.abc import Callable
from itertools import repeat

import numpy as np
from msgspec.structs import force_setattr

from components.tween import Tween, TweenTrack, TweenValue
from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError
from ecs.schedule import Batchable, Rebuildable
from ecs.world import World
from systems.diagnostics import Notices
from systems.entity_rows import EntityRows
from systems.tweens import TweenEnded, targets
from systems.tweens.easings import eased

_SLACK = 1e-9  # seconds; a sum of steps may miss a duration by rounding
# Seconds of a tween's own time. At `wake` its next track begins.
_CLOCK = np.dtype([("time", "f8"), ("wake", "f8"), ("end", "f8")])
# The columns of a running track. Its values at the start and at the end follow.
_ENTITY, _DELAY, _DURATION, _PASSES, _YOYO, _END, _VALUES = range(7)

_Key = tuple[targets.Target, str]  # with the easing


class PlayTweens(Batchable, Rebuildable):
    """There is one for the tweens that play `while_paused`, and one for the others."""

    def __init__(self, world: World, while_paused: bool, start_system: Callable[[bool], None]) -> None:
        self._world, self._while_paused, self._start_system = world, while_paused, start_system
        self._changed = world.watch(Tween)
        self._tweens = EntityRows(_CLOCK)
        self._running: dict[_Key, Floats] = {}

    def __call__(self, world: World, dt: float) -> None:
        if self._changed:
            self._sync()
        if not self._tweens:
            return
        entities, tweens, clocks = self._tweens.entities, self._tweens.components, self._tweens.records
        before, times = clocks["time"].copy(), clocks["time"] + dt
        if woken := (times > clocks["wake"]).nonzero()[0].tolist():
            self._stop(entities[woken].tolist())
            begun: defaultdict[_Key, list[list[float]]] = defaultdict(list)
            for place in woken:
                span = float(before[place]), float(times[place])
                clocks["wake"][place] = self._begin(int(entities[place]), tweens[place], *span, begun)
            for key, rows in begun.items():
                self._running[key] = np.vstack([self._running[key], rows] if key in self._running else [rows])
        for key, tracks in list(self._running.items()):
            own = times[entities.searchsorted(tracks[:, _ENTITY].astype(np.int64))]
            self._write(key, tracks, own)
            self._keep(key, own < tracks[:, _END])
        clocks["time"] = times
        deque(map(force_setattr, tweens.tolist(), repeat("time"), times.tolist()), 0)
        if (ended := times >= clocks["end"]).any():
            self._end([*map(TweenEnded, entities[ended].tolist(), tweens[ended].tolist())])

    def can_batch(self) -> bool:
        return not (self._changed or self._tweens)

    def rebuild(self) -> None:
        self._tweens, self._running = EntityRows(_CLOCK), {}
        self._world.mark_holders(self._changed, Tween)

    def _sync(self) -> None:
        changed, present = self._changed.peek(), {}
        for entity in changed:
            if tween := self._world.try_get(entity, Tween):
                self._start_system(tween.while_paused)
                if tween.while_paused == self._while_paused:
                    present[entity] = tween
        self._stop(changed)
        self._tweens.update(changed, present)
        self._tweens.records[self._tweens.places(list(present))] = [
            (tween.time, -math.inf, max(map(_end_of, (tween, *tween.tracks)))) for tween in present.values()
        ]
        self._changed.clear()

    def _stop(self, entities: list[int]) -> None:
        for key, tracks in list(self._running.items()):
            self._keep(key, ~np.isin(tracks[:, _ENTITY].astype(np.int64), entities))

    def _keep(self, key: _Key, kept: np.ndarray) -> None:
        if not kept.any():
            del self._running[key]
        elif not kept.all():
            self._running[key] = self._running[key][kept]

    def _begin(
        self, entity: int, tween: Tween, before: float, now: float, begun: dict[_Key, list[list[float]]]
    ) -> float:
        """Add the tween's running tracks to `begun`. Returns the time after which the next begins."""
        tracks: tuple[TweenTrack, ...] = (tween, *tween.tracks)
        found: list[TweenValue | None] = [*tween.found, *[None] * len(tracks)][: len(tracks)]
        wake = math.inf
        for index, track in sorted(enumerate(tracks), key=lambda pair: pair[1].delay):
            end = _end_of(track)
            if now <= (begins := min(track.delay + _SLACK, end - _SLACK)):
                wake = min(wake, begins)
            elif end > before or found[index] is None:
                try:
                    binding = targets.bind(self._world, entity, track, found[index])
                except InvalidValueError as error:
                    _warn(self._world, entity, track, error)
                    continue
                found[index], key = binding.found, (binding.target, track.easing)
                passes = math.inf if track.repeat < 0 else track.repeat + 1
                row = [
                    entity,
                    track.delay,
                    track.duration,
                    passes,
                    track.yoyo,
                    end,
                    *binding.start,
                    *binding.end,
                ]
                if now < end:
                    begun[key].append(row)
                else:  # at once, since the next track may start from where it ends
                    self._write(key, np.array([row]), np.array([now]))
        force_setattr(tween, "found", tuple(found))
        return wake

    def _write(self, key: _Key, tracks: Floats, times: Floats) -> None:
        target, easing = key
        passes = np.maximum(times - tracks[:, _DELAY], 0) / np.maximum(tracks[:, _DURATION], _SLACK)
        passes = np.where(times < tracks[:, _END], passes, tracks[:, _PASSES])
        number = np.maximum(np.ceil(passes - _SLACK) - 1, 0)  # a pass shows its end before the next begins
        shares = np.minimum(passes - number, 1)
        shares = np.where(tracks[:, _YOYO] * (number % 2), 1 - shares, shares)
        shares = np.where(shares % 1, eased(easing, shares), shares)  # the ends are exact
        start, end = tracks[:, _VALUES : _VALUES + target.width], tracks[:, _VALUES + target.width :]
        entities = tracks[:, _ENTITY].astype(np.int64).tolist()
        targets.write(self._world, target, entities, targets.interpolate(target, start, end, shares))

    def _end(self, events: list[TweenEnded]) -> None:
        world, doomed = self._world, [event.entity for event in events if event.tween.despawn]
        for event in events:
            # A doomed entity keeps its tween, so that it ends again if this is interrupted.
            if not event.tween.despawn and world.try_get(event.entity, Tween) is event.tween:
                world.remove(event.entity, Tween)
        try:
            world.events.defer(events)
            world.events.flush()
        finally:
            world.despawn_batch(doomed)


def check_tweens(world: World) -> None:
    """Warn now of each track that could not begin."""
    for entity, tween in world.query(Tween):
        for track in (tween, *tween.tracks):
            try:
                targets.bind(world, entity, track, None)
            except InvalidValueError as error:
                _warn(world, entity, track, error)


def _warn(world: World, entity: int, track: TweenTrack, error: InvalidValueError) -> None:
    cause = f"its Tween cannot animate {track.field}: {error}"
    world.ensure_resource(Notices).warn(world, entity, cause, fault=True)


def _end_of(track: TweenTrack) -> float:
    return math.inf if track.repeat < 0 else track.delay + track.duration * (track.repeat + 1) - _SLACK
