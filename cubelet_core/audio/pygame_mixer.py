"""A `Mixer` on pygame's, which is SDL_mixer. Importing this module imports pygame."""

import os
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # its greeting would go to standard output

import pygame

from cubelet_core.audio.mixer import MAX_VOICES, Gains, Mixer, Voice
from cubelet_core.errors import AssetError
from cubelet_core.standard_error import standard_error_silenced

SAMPLE_RATE = 44_100
_BUFFER = 512  # frames, which is 12 ms
_FILES_KEPT = 128

Samples = NDArray[np.int16]
"""(frames, 2)"""


def open_mixer() -> Mixer | None:
    """None where there is no audio device."""
    pygame.mixer.quit()  # a program's own `pygame.init` may have opened it in another format
    try:
        with standard_error_silenced():  # ALSA prints a line for each card that it does not find
            pygame.mixer.init(SAMPLE_RATE, -16, 2, _BUFFER, allowedchanges=0)
    except pygame.error:
        return None
    return PygameMixer()


class PygameMixer:
    def __init__(self) -> None:
        pygame.mixer.set_num_channels(MAX_VOICES)
        self._decoded = lru_cache(_FILES_KEPT)(_decode)

    def play(self, file: Path, gains: Gains, *, start: float, rate: float, loop: bool, mono: bool) -> Voice:
        samples = self._decoded(file, mono)
        first = min(round(start * SAMPLE_RATE), len(samples) - 1)
        # SDL_mixer can neither seek nor change speed, so each voice has samples of its own.
        samples = _resampled(np.roll(samples, -first, axis=0) if loop else samples[first:], rate)
        sound, channel = pygame.mixer.Sound(buffer=samples), pygame.mixer.find_channel(True)
        channel.set_volume(*gains)  # first, or the audio thread could mix a buffer at full volume
        channel.play(sound, -1 if loop else 0)
        return _Channel(channel, sound)

    def stream(self, file: Path, gains: Gains, *, loop: bool) -> Voice:
        try:
            pygame.mixer.music.load(file)
            pygame.mixer.music.set_volume(gains[0])
            pygame.mixer.music.play(-1 if loop else 0)
        except (pygame.error, OSError) as error:
            raise AssetError(f"{file}: cannot be decoded: {error}") from None
        return _Stream()

    def close(self) -> None:
        pygame.mixer.quit()


class _Channel:
    def __init__(self, channel: pygame.mixer.Channel, sound: pygame.mixer.Sound) -> None:
        self._channel, self._sound = channel, sound

    @property
    def is_playing(self) -> bool:
        return self._channel.get_sound() is self._sound  # the channel may have gone to another voice

    def set_gains(self, gains: Gains) -> None:
        if self.is_playing:
            self._channel.set_volume(*gains)

    def stop(self) -> None:
        self._sound.stop()


class _Stream:
    @property
    def is_playing(self) -> bool:
        return pygame.mixer.music.get_busy()

    def set_gains(self, gains: Gains) -> None:
        pygame.mixer.music.set_volume(gains[0])

    def stop(self) -> None:
        pygame.mixer.music.stop()


def _decode(file: Path, mono: bool) -> Samples:
    try:
        samples = np.frombuffer(pygame.mixer.Sound(file).get_raw(), np.int16).reshape(-1, 2)
    except (pygame.error, OSError) as error:
        raise AssetError(f"{file}: cannot be decoded: {error}") from None
    if not len(samples):
        raise AssetError(f"{file}: there is no sound in it")
    if mono:
        return ((samples[:, :1].astype(np.int32) + samples[:, 1:]) >> 1).astype(np.int16).repeat(2, axis=1)
    return samples


def _resampled(samples: Samples, rate: float) -> Samples:
    if rate == 1:
        return samples
    places = np.arange(max(round(len(samples) / rate), 1)) * rate
    before = np.minimum(places.astype(np.intp), len(samples) - 1)
    share = (places - before).astype(np.float32)[:, None]
    mixed = samples.take(before, axis=0) * (1 - share) + samples.take(before + 1, 0, mode="clip") * share
    return np.asarray(mixed, np.int16)
