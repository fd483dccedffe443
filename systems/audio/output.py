"""Makes a mixer's voices agree with the world, once a frame."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from components.sound import Sound
from components.transform import Transform
from cubelet_core import limits
from cubelet_core.audio.files import SoundFile
from cubelet_core.audio.mixer import MAX_VOICES, Gains, Mixer, Voice
from cubelet_core.audio.spatial import Emitter, Listener, spatial_gains
from cubelet_core.errors import CubeletError
from cubelet_core.physics.poses import Vec
from ecs.world import World
from systems.audio.files import warn_of_silence
from systems.audio.sounds import Playback, PlaySounds
from systems.camera import Cameras

_SILENT = 0.0, 0.0
_INAUDIBLE = 1 / 255  # the least gain that a mixer can tell from none
_RATE_TOLERANCE = 0.01  # a change of speed restarts the voice, so smaller ones are let pass


@dataclass(eq=False)
class _Source:
    """Something that plays. It has a voice only while it is among the loudest, and keeps time without."""

    sound: Sound
    file: SoundFile
    time: float  # seconds into the file
    entity: int | None = None
    playback: Playback | None = None
    position: Vec = (0.0, 0.0, 0.0)  # of a one-shot
    speed: float = 0.0  # its rate since the last frame, or 0 if it was held
    gains: Gains = _SILENT
    voice: Voice | None = None
    voiced_as: tuple[float, bool, bool] = (1.0, False, False)  # the voice's rate, looping and being mono

    @property
    def rate(self) -> float:
        return self.sound.pitch * self.sound.playback_rate

    def silence(self) -> None:
        if self.voice:
            self.voice.stop()
            self.voice = None


@dataclass
class Music:
    file: SoundFile
    volume: float
    loop: bool


class Output:
    """It opens its mixer with the first thing to play."""

    def __init__(self, world: World, open_mixer: Callable[[], Mixer | None]) -> None:
        self._world, self._open_mixer = world, open_mixer
        self._mixer: Mixer | None = None
        self._has_tried = False
        self._sources: list[_Source] = []
        self._sounds: PlaySounds | None = None
        self._stream: tuple[Music, Voice] | None = None
        self._music_level = 0.0  # how far the stream has faded in

    def add_one_shot(self, sound: Sound, file: SoundFile, position: Vec) -> None:
        self._sources.append(_Source(sound, file, 0.0, position=position))

    def stop_placed_one_shots(self) -> None:
        self._keep(lambda source: source.entity is not None or not source.sound.is_3d)

    def update(self, sounds: PlaySounds | None, dt: float, volume: float, *, paused: bool) -> None:
        """`dt` is real seconds since the last call. World matrices must be up to date."""
        for source in self._sources:
            source.time += dt * source.speed
        if sounds:
            self._follow(sounds)
        self._keep(self._goes_on)
        is_placed = any(source.sound.is_3d for source in self._sources)
        listener = self._listener() if is_placed else None
        for source in self._sources:
            source.speed = source.rate if source.sound.plays_when_paused or not paused else 0.0
            source.gains = self._gains(source, listener, volume)
        audible = [source for source in self._sources if max(source.gains) >= _INAUDIBLE]
        audible.sort(key=lambda source: -math.hypot(*source.gains))
        voiced = set(audible[:MAX_VOICES])
        for source in self._sources:
            rate, *manner = source.voiced_as
            is_same = manner == [source.sound.loop, source.sound.is_3d]
            if not (source in voiced and is_same and abs(source.rate / rate - 1) < _RATE_TOLERANCE):
                source.silence()
        for source in audible[:MAX_VOICES]:
            self._voice(source)

    def update_music(self, music: Music | None, dt: float, volume: float, fade: float) -> bool:
        """Fade another piece out, and then this one in. Returns whether it is over."""
        change = dt / fade if fade else 1.0
        if self._stream and self._stream[0] is not music:
            self._music_level -= change
            if self._music_level <= 0:
                self._stream[1].stop()
                self._stream = None
        elif self._stream:
            self._music_level = min(self._music_level + change, 1.0)
        if self._stream:
            piece, voice = self._stream
            voice.set_gains((gain := piece.volume * volume * self._music_level, gain))
            return piece is music and not voice.is_playing
        if music and volume and (mixer := self._opened()):
            self._music_level = 0.0 if fade else 1.0
            gain = music.volume * volume * self._music_level
            try:
                self._stream = music, mixer.stream(music.file.path, (gain, gain), loop=music.loop)
            except CubeletError as error:
                warn_of_silence(self._world, error)
                return True
        return False

    def close(self) -> None:
        if self._mixer:
            self._mixer.close()

    def _opened(self) -> Mixer | None:
        if not self._has_tried:
            self._has_tried, self._mixer = True, self._open_mixer()
        return self._mixer

    def _follow(self, sounds: PlaySounds) -> None:
        sounds.catch_up()
        for entity, (playback, time) in sounds.unheard.items():
            if playback.file:
                self._sources.append(_Source(playback.sound, playback.file, time, entity, playback))
        self._sounds = sounds
        sounds.unheard.clear()

    def _keep(self, wanted: Callable[[_Source], bool]) -> None:
        sources, self._sources = self._sources, []
        for source in sources:
            if wanted(source):
                self._sources.append(source)
            else:
                source.silence()

    def _goes_on(self, source: _Source) -> bool:
        playbacks = self._sounds.playbacks if self._sounds else {}
        if source.entity is not None and playbacks.get(source.entity) is not source.playback:
            return False
        if source.sound.loop:
            source.time %= source.file.duration
        elif source.voice:
            return source.voice.is_playing
        return source.time < source.file.duration

    def _listener(self) -> Listener:
        view = self._world.resource(Cameras).view(None, (1, 1)).view
        return Listener(tuple(view.position.tolist()), tuple((-view.rotation[:, 0]).tolist()))  # +X is left

    def _gains(self, source: _Source, listener: Listener | None, volume: float) -> Gains:
        sound, position, forward = source.sound, source.position, (0.0, 0.0, 1.0)
        if sound.muted or not source.speed:
            return _SILENT
        volume *= sound.volume
        if not (sound.is_3d and listener):
            return volume, volume
        if source.entity is not None:
            if (transform := self._world.try_get(source.entity, Transform)) is None:
                return volume, volume
            forward, position = map(tuple, transform.world_from_local[:3, 2:].T.tolist())
        falloff = sound.min_distance, sound.max_distance, sound.rolloff_factor
        cone = sound.cone_inner_angle, sound.cone_outer_angle, sound.cone_outer_gain
        left, right = spatial_gains(Emitter(position, *falloff, forward, *cone), listener)
        return volume * left, volume * right

    def _voice(self, source: _Source) -> None:
        if source.voice:
            source.voice.set_gains(source.gains)
        elif mixer := self._opened():
            rate, loop, mono = source.voiced_as = source.rate, source.sound.loop, source.sound.is_3d
            path = source.file.path
            try:
                limits.SOUND_SECONDS.check(source.file.duration / rate, f"{path}, slowed down")
                source.voice = mixer.play(
                    path, source.gains, start=source.time, rate=rate, loop=loop, mono=mono
                )
            except CubeletError as error:
                self._sources.remove(source)
                warn_of_silence(self._world, error, source.entity)
