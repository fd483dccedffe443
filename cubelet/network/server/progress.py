"""Sounds and emitters run on by themselves on each client, which needs to hear only of starts and stops."""

from collections.abc import Collection
from typing import Any

from components.sound import Sound
from components.sprites import ParticleEmitter
from cubelet.network.messages import Fields
from cubelet_core import limits
from ecs.schedule import Schedule
from ecs.world import World
from systems.audio import Audio

_OWN_FIELDS: dict[type, tuple[str, ...]] = {
    Sound: ("current_time", "is_playing"),
    ParticleEmitter: ("time", "pending"),
}
_JUST_BEGUN = 0.1  # seconds: a sound that has got no further is heard from its start


class Progress:
    def __init__(self, world: World) -> None:
        self._world, self._audio = world, world.resource(Audio)
        self._schedule: Schedule | None = world.resource(Schedule)
        self._playbacks: dict[int, object] = {}  # those that clients know of
        self._emitted: dict[int, int] = {}  # since the last snapshot
        self._emitters = world.watch(ParticleEmitter)
        world.on_add(ParticleEmitter, self._go_first)
        if self._emitters:
            self._go_first()

    def restart(self) -> None:
        self.catch_up()
        self._playbacks = dict(self._audio.sounds.playbacks) if self._audio.sounds else {}
        self._emitted.clear()

    def catch_up(self) -> None:
        if self._audio.sounds:
            self._audio.sounds.catch_up()

    def without_own(self, kind: type, fields: Collection[str]) -> Collection[str]:
        own = _OWN_FIELDS.get(kind)
        return [name for name in fields if name not in own] if own else fields

    def news(self, entity: int, part: Any, assigned: Collection[str] = ()) -> Fields:
        """What to send of the fields that `without_own` leaves out."""
        if type(part) is ParticleEmitter:
            emitted = min(self._emitted.pop(entity, 0), limits.PARTICLES.most)
            return ({"pending": emitted} if emitted else {}) | (
                {"time": part.time} if "time" in assigned else {}
            )
        if type(part) is not Sound or self._audio.sounds is None:
            return {}
        playback = self._audio.sounds.playbacks.get(entity)
        if playback is self._playbacks.get(entity):
            return {}
        self._playbacks[entity] = playback
        if playback is None:
            return {"isPlaying": part.is_playing, "currentTime": part.current_time}
        return {"isPlaying": True, "currentTime": part.current_time if part.current_time > _JUST_BEGUN else 0}

    def forget(self, entity: int) -> None:
        self._playbacks.pop(entity, None)
        self._emitted.pop(entity, None)

    def close(self) -> None:
        if self._schedule:
            self._schedule.remove(self._count_emitted)
            self._schedule = None

    def _go_first(self, *added: object) -> None:
        """The particles' own system, which joins with the first emitter, clears what was asked of it."""
        if self._schedule:
            self._schedule.remove(self._count_emitted)
            self._schedule.add(self._count_emitted, "react", first=True)

    def _count_emitted(self, world: World, dt: float) -> None:
        for entity in self._emitters.take() if self._emitters else ():
            if (emitter := world.try_get(entity, ParticleEmitter)) and emitter.pending:
                self._emitted[entity] = self._emitted.get(entity, 0) + emitter.pending
