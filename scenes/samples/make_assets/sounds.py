"""Synthesized effects and music, as mono samples from -1 to 1."""

import io

import numpy as np
import soundfile

from cubelet_core.arrays import Floats

_RATE = 22050


def encode(samples: Floats, container: str) -> bytes:
    """`container` is "WAV" or "OGG"."""
    soundfile.write(file := io.BytesIO(), 0.8 * samples / np.abs(samples).max(), _RATE, format=container)
    return file.getvalue()


def effects() -> dict[str, Floats]:
    return {
        "swish": _noise(0.2, 6) * np.hanning(round(0.2 * _RATE)) ** 2,
        "hit": _sweep(0.16, 420, 90) + _fading(_noise(0.16, 3), 40),
        "hurt": np.tanh(4 * _sweep(0.3, 330, 110)),
        "dig": _fading(_noise(0.28, 24), 14) + 0.3 * _sweep(0.28, 110, 50),
        "growl": _sweep(0.35, 130, 240) * np.sign(np.sin(np.pi * 64 * _times(0.35))),
        "gate": _noise(1.2, 90) * np.hanning(round(1.2 * _RATE)) * (1.3 + np.sin(70 * _times(1.2))),
        "gem": _arpeggio((83, 88), 0.07),
        "heart": _arpeggio((67, 72, 76), 0.07),
        "fanfare": _arpeggio((67, 72, 76, 79, 76, 79, 84), 0.11),
        "click": _sweep(0.06, 900, 600),
    }


def music() -> dict[str, Floats]:
    """Notes are MIDI numbers, and 0 is a rest."""
    bright = [(60, 64, 67), (57, 60, 64), (53, 57, 60), (55, 59, 62)]
    tune = [76, 0, 79, 76, 72, 0, 74, 76, 72, 0, 69, 72, 76, 0, 0, 0]
    tune += [77, 0, 76, 74, 72, 0, 69, 72, 74, 0, 71, 74, 79, 0, 0, 0]
    dark = [(57, 60, 64), (53, 57, 60), (50, 53, 57), (52, 56, 59)]
    dirge = [69, 0, 0, 72, 71, 0, 69, 0, 72, 0, 0, 77, 76, 0, 72, 0]
    dirge += [74, 0, 0, 69, 65, 0, 69, 0, 68, 0, 71, 0, 76, 0, 0, 0]
    return {"ruins": _piece(bright, tune, 0.26), "deep": _piece(dark, dirge, 0.22)}


def _times(seconds: float) -> Floats:
    return np.arange(round(seconds * _RATE), dtype=np.float64) / _RATE


def _fading(samples: Floats, rate: float) -> Floats:
    """It falls by a factor of e in 1 / `rate` seconds. Both ends are ramped, so that they do not click."""
    time = np.arange(len(samples)) / _RATE
    faded: Floats = samples * np.exp(-rate * time) * np.minimum(np.minimum(time, time[::-1]) / 0.004, 1)
    return faded


def _noise(seconds: float, dullness: int) -> Floats:
    white = np.random.default_rng(dullness).uniform(-1, 1, round(seconds * _RATE))
    dull: Floats = np.convolve(white, np.hanning(dullness + 2), "same") / dullness**0.5
    return dull


def _sweep(seconds: float, start: float, end: float) -> Floats:
    hertz = np.geomspace(start, end, round(seconds * _RATE))
    return _fading(np.sin(2 * np.pi * hertz.cumsum() / _RATE), 3 / seconds)


def _pluck(note: int, seconds: float) -> Floats:
    time = _times(seconds)
    phase = 2 * np.pi * 440 * 2 ** ((note - 69) / 12) * time
    return _fading(np.sin(phase + 1.5 * np.exp(-7 * time) * np.sin(2 * phase)), 4.5 / seconds)


def _mixed(seconds: float, parts: list[tuple[float, Floats]]) -> Floats:
    """Each part from its time on. What passes the end comes in at the start, so that it loops."""
    mix = np.zeros(round(seconds * _RATE))
    for start, samples in parts:
        mix[(round(start * _RATE) + np.arange(len(samples))) % len(mix)] += samples
    return mix


def _arpeggio(notes: tuple[int, ...], pace: float) -> Floats:
    return _mixed(len(notes) * pace + 0.4, [(i * pace, _pluck(note, 0.4)) for i, note in enumerate(notes)])


def _piece(chords: list[tuple[int, int, int]], tune: list[int], beat: float) -> Floats:
    """A chord lasts eight beats. The chords play three times: alone, under the tune, and with drums too."""
    parts, drums = [], (0.7 * _sweep(0.15, 120, 45), 0.25 * _fading(_noise(0.1, 2), 45))
    for index in range(3 * len(tune)):
        verse, chord, time = index // len(tune), chords[index // 8 % len(chords)], index * beat
        parts.append((time, 0.3 * _pluck(chord[(0, 1, 2, 1)[index % 4]], 2 * beat)))
        if index % 4 == 0:
            parts.append((time, 0.55 * _pluck(chord[index % 8 // 2] - 12, 4 * beat)))
        if verse and (note := tune[index % len(tune)]):
            parts += [(time, 0.5 * (voice := _pluck(note, 4 * beat))), (time + 1.5 * beat, 0.12 * voice)]
        if verse == 2 and index % 2 == 0:
            parts.append((time, drums[index // 2 % 2]))
    return _mixed(3 * len(tune) * beat, parts)
