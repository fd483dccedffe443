"""A `Mixer` on the browser's Web Audio. browser/page/sound.js is its other half."""

from pathlib import Path
from typing import Any

from cubelet_core import browser
from cubelet_core.audio.mixer import MAX_VOICES, Gains, Mixer, Voice


def open_mixer() -> Mixer | None:
    """None where the browser has no audio."""
    mixer = browser.page().openMixer(MAX_VOICES)
    return WebMixer(mixer) if mixer else None


class WebMixer:
    """The browser decodes in the background, so it reports a faulty file in its console."""

    def __init__(self, mixer: Any) -> None:
        self._mixer = mixer

    def play(self, file: Path, gains: Gains, *, start: float, rate: float, loop: bool, mono: bool) -> Voice:
        return _Voice(self._mixer.play(str(file), start, rate, loop, mono), gains)

    def stream(self, file: Path, gains: Gains, *, loop: bool) -> Voice:
        return _Voice(self._mixer.stream(str(file), loop), gains)

    def close(self) -> None:
        self._mixer.close()


class _Voice:
    def __init__(self, voice: Any, gains: Gains) -> None:
        self._voice = voice
        self.set_gains(gains)

    @property
    def is_playing(self) -> bool:
        return bool(self._voice.isPlaying)

    def set_gains(self, gains: Gains) -> None:
        self._voice.setGains(*map(float, gains))

    def stop(self) -> None:
        self._voice.stop()
