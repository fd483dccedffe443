"""What a mixer must do. Time, distance, pausing and fading are worked out above it."""

from pathlib import Path
from typing import Protocol

Gains = tuple[float, float]
"""Left and right, each from 0 to 1."""

MAX_VOICES = 64


class Voice(Protocol):
    """One playing of a file. Once it has ended, its methods do nothing."""

    @property
    def is_playing(self) -> bool: ...

    def set_gains(self, gains: Gains) -> None: ...

    def stop(self) -> None: ...


class Mixer(Protocol):
    """An open audio device. A file that it cannot decode raises `AssetError`."""

    def play(self, file: Path, gains: Gains, *, start: float, rate: float, loop: bool, mono: bool) -> Voice:
        """Play from `start` seconds into a file, `rate` times as fast. `MAX_VOICES` play at most.

        With `mono`, both sides get the mean of the file's channels.
        """

    def stream(self, file: Path, gains: Gains, *, loop: bool) -> Voice:
        """Play a long file as it is decoded. There is one stream at a time, and its gains are equal."""

    def close(self) -> None: ...
