"""What a game asks of the audio beside its `Sound` components."""

import os
import time
from collections.abc import Callable
from numbers import Real
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from components.sound import Sound
from cubelet_core.browser import IN_BROWSER
from cubelet_core.errors import InvalidValueError
from ecs.component import check
from ecs.snapshot import Restored
from ecs.world import World
from systems.audio.files import find_sound_file
from systems.audio.sounds import PlaySounds
from systems.physics import checks
from systems.scene_changed import SceneChanged

if TYPE_CHECKING:
    from cubelet_core.audio.mixer import Mixer
    from systems.audio.output import Music, Output

PathLike = str | os.PathLike[str]
_LONGEST_FADE = 3600  # seconds


def _within(value: float, subject: str, most: float) -> float:
    if not isinstance(value, Real):
        raise InvalidValueError(f"{subject} is a number, not {value!r:.80}")
    return checks.within(value, subject, (0, most))


def _open_mixer() -> "Mixer | None":
    if IN_BROWSER:
        from cubelet_core.audio.web_mixer import open_mixer
    else:
        from cubelet_core.audio.pygame_mixer import open_mixer

    return open_mixer()


class Audio:
    """A resource: one-shots, music and the volumes. They are heard while `App.run` plays on a display.

    They are not a part of the world, so no save or snapshot holds them.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self.sounds: PlaySounds | None = None
        self.open_mixer: Callable[[], Mixer | None] = _open_mixer
        self._volume = self._music_volume = 1.0
        self._music: Music | None = None
        self._fade = 0.0
        self._output: Output | None = None
        self._last_update: float | None = None  # None while nobody listens

    @property
    def volume(self) -> float:
        """From 0 to 1, of all that is heard. It can be assigned."""
        return self._volume

    @volume.setter
    def volume(self, volume: float) -> None:
        self._volume = _within(volume, "a volume", 1)

    @property
    def music_volume(self) -> float:
        """From 0 to 1, of what `play_music` plays. It can be assigned."""
        return self._music_volume

    @music_volume.setter
    def music_volume(self, volume: float) -> None:
        self._music_volume = _within(volume, "a volume", 1)

    def play(
        self,
        path: PathLike,
        at: ArrayLike | None = None,
        *,
        volume: float = 1,
        pitch: float = 1,
        min_distance: float = 5,
        max_distance: float = 100,
    ) -> None:
        """Play a file once, from a point in the world or else from nowhere. The rest are as a `Sound`'s.

        One without a point also plays while the game is paused, and on into the next scene.
        """
        sound = Sound(path, volume=volume, pitch=pitch, is_3d=at is not None, plays_when_paused=at is None)  # type: ignore[arg-type]
        check(sound)
        sound.min_distance, sound.max_distance = min_distance, max_distance
        position = checks.vector((0, 0, 0) if at is None else at, "a sound's place", checks.MAX_DISTANCE)
        if (file := find_sound_file(self._world, sound.audio_path)) and self._last_update is not None:
            self._started().add_one_shot(sound, file, position)

    def play_music(self, path: PathLike, *, volume: float = 1, loop: bool = True, fade: float = 0) -> None:
        """Stream a file, through pauses and changes of scene. If it is playing already, it goes on.

        Other music fades out for `fade` seconds, and then this fades in for as long.
        """
        from systems.audio.output import Music

        check(sound := Sound(path, volume=volume, loop=loop))  # type: ignore[arg-type]
        self._fade = _within(fade, "a fade", _LONGEST_FADE)
        file = find_sound_file(self._world, sound.audio_path, streamed=True)
        if self._music and (self._music.file, self._music.loop) == (file, loop):
            self._music.volume = sound.volume
        else:
            self._music = Music(file, sound.volume, loop) if file else None

    def stop_music(self, fade: float = 0) -> None:
        """Fade the music out over this many seconds."""
        self._fade, self._music = _within(fade, "a fade", _LONGEST_FADE), None

    def listen(self) -> None:
        """For a loop that plays in real time, which then calls `update` after each frame, and `close`."""
        if self._last_update is None:
            self._last_update = time.perf_counter()
            if self.sounds:
                self.sounds.join_midway()

    def update(self, *, paused: bool, dt: float | None = None) -> None:
        """`dt` is in seconds, and by default the real time since the last call."""
        if self._last_update is None:
            return
        now = time.perf_counter()
        dt, self._last_update = now - self._last_update if dt is None else dt, now
        if self._output or self.sounds or self._music:
            output = self._started()
            output.update(self.sounds, dt, self._volume, paused=paused)
            if output.update_music(self._music, dt, self._volume * self._music_volume, self._fade):
                self._music = None

    def close(self) -> None:
        """Stop all that is heard, and let go of the device."""
        output, self._output, self._last_update = self._output, None, None
        if output:
            for kind in (Restored, SceneChanged):
                self._world.events.unsubscribe(kind, self._leave_place)
            output.close()

    def _started(self) -> "Output":
        if self._output is None:
            from systems.audio.output import Output

            self._output = Output(self._world, self.open_mixer)
            for kind in (Restored, SceneChanged):
                self._world.events.subscribe(kind, self._leave_place)
        return self._output

    def _leave_place(self, event: object) -> None:
        if self._output:
            self._output.stop_placed_one_shots()
