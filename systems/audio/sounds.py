"""Starts `Sound`s, moves their time on and ends them. It knows no device."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from components.sound import Sound
from ecs.changes import WHOLE
from ecs.schedule import Batchable
from ecs.world import World
from systems.audio.files import find_sound_file

if TYPE_CHECKING:
    from cubelet_core.audio.files import SoundFile

_RESTARTING = frozenset((WHOLE, "audio_path", "current_time", "is_playing", "enabled"))


@dataclass(frozen=True)
class SoundEnded:
    """An event: an entity's `Sound` that does not loop has reached its end."""

    entity: int


@dataclass(frozen=True, eq=False)
class Playback:
    """One unbroken playing of a `Sound`. A seek or a restart makes a new one."""

    sound: Sound
    file: "SoundFile | None"


class PlaySounds(Batchable):
    def __init__(self, world: World) -> None:
        self._world, self._changed = world, world.watch(Sound)
        self._files: dict[int, SoundFile | None] = {}
        self.playing: dict[int, Playback] = {}
        self.playbacks: dict[int, Playback] = {}
        """Those too that have come to their end, which a device may not have reached yet."""
        self.unheard: dict[int, tuple[Playback, float]] = {}
        """Those that have begun since a device last looked, and at how many seconds into their files."""

    def __call__(self, world: World, dt: float) -> None:
        self.catch_up()
        ended = []
        for entity, playback in sorted(self.playing.items()):
            sound = playback.sound
            time = sound.current_time + dt * sound.pitch * sound.playback_rate
            if sound.loop:
                sound.current_time = time % sound.duration if sound.duration else time
            elif time < sound.duration - 1e-9:
                sound.current_time = time
            else:  # one without a length keeps the step's time, or `autoplay` would start it again
                sound.current_time, sound.is_playing = sound.duration or time, False
                del self.playing[entity]
                ended.append(SoundEnded(entity))
            self._changed.pop(entity, None)
        world.events.defer(ended)

    def can_batch(self) -> bool:
        return not (self._changed or self.playing)

    def join_midway(self) -> None:
        """For a device that was not there for the steps so far."""
        self.unheard = {entity: (each, each.sound.current_time) for entity, each in self.playing.items()}

    def catch_up(self) -> None:
        for entity in self._changed.peek():
            self._update(entity, self._changed[entity])
            del self._changed[entity]

    def _update(self, entity: int, fields: frozenset[str]) -> None:
        sound = self._world.try_get(entity, Sound) if self._world.alive(entity) else None
        if sound is None:
            self._files.pop(entity, None)
            self._stop(entity)
            return
        if WHOLE in fields or "audio_path" in fields:
            self._files[entity] = find_sound_file(self._world, sound.audio_path, entity)
        if (file := self._files[entity]) and sound.duration != file.duration:
            sound.duration = file.duration
        if sound.autoplay and sound.enabled and not (sound.is_playing or sound.current_time):
            sound.is_playing, fields = True, _RESTARTING
        if fields.isdisjoint(_RESTARTING):
            return
        if not (sound.is_playing and sound.enabled):
            self._stop(entity)
        # A game may set `is_playing` in every step, to what it is already.
        elif entity not in self.playing or fields & _RESTARTING - {"is_playing", "enabled"}:
            if sound.current_time >= sound.duration > 0:
                sound.current_time = 0
            self.playing[entity] = self.playbacks[entity] = playback = Playback(sound, file)
            self.unheard[entity] = playback, sound.current_time

    def _stop(self, entity: int) -> None:
        for table in (self.playing, self.playbacks, self.unheard):
            table.pop(entity, None)
