"""Dynamic resolution: smaller frames while full ones would come too slowly."""

import math
from numbers import Real

from cubelet_core.display.interface import Display
from cubelet_core.errors import InvalidValueError

_STEP = 0.9  # of a side, from one level to the next
_LOWEST = 11  # levels down, where a side is 0.31 of the full one
_TOO_SLOW, _AIM = 0.9, 0.78  # of a frame's time. Nothing changes between them, which prevents hunting.
_LEAST_DRAWING = 0.2  # of a frame's work; with less, fewer pixels would not help
_FRAMES, _SECONDS = 5, 0.4  # the least that a decision goes by
_PATIENCE, _MOST_PATIENCE = 1.0, 32.0  # seconds at one level before a rise


def rate_to_hold(asked_for: float | None, fps: float, display: Display) -> float:
    """The frame rate, or 0 for none. None leaves it to the display."""
    return checked_rate(getattr(display, "dynamic_resolution", 0.0) if asked_for is None else asked_for, fps)


def checked_rate(asked_for: float, fps: float) -> float:
    """True is `fps`, and so is any higher rate."""
    if asked_for is True:
        asked_for = fps or 60
    elif not (isinstance(asked_for, float | Real) and 0 <= asked_for < math.inf):
        raise InvalidValueError(f"dynamic_resolution is a frame rate, or 0 for none, not {asked_for!r:.80}")
    return float(min(asked_for, fps or math.inf))


class DynamicResolution:
    """It goes by medians, so a single slow frame changes nothing."""

    def __init__(self, rate: float) -> None:
        self._budget = 1 / rate
        self._level = 0
        self._frames: list[tuple[float, float, float]] = []
        self._changed_at, self._has_risen = -math.inf, False
        self._patience = _PATIENCE

    def size(self, full: tuple[int, int]) -> tuple[int, int]:
        scale = _STEP**self._level
        return max(round(full[0] * scale), 1), max(round(full[1] * scale), 1)

    def note_frame(self, now: float, work: float, drawing: float) -> None:
        """All are in seconds. `work` is all that the frame took but waiting, and includes `drawing`."""
        frames = self._frames
        frames.append((now, work, drawing))
        if len(frames) < _FRAMES or now - frames[0][0] < _SECONDS:
            return
        _, work, drawing = sorted(frames, key=lambda frame: frame[1])[len(frames) // 2]
        frames.clear()
        waited = now - self._changed_at
        if work > _TOO_SLOW * self._budget:
            if drawing < _LEAST_DRAWING * work or self._level == _LOWEST:
                return
            if self._has_risen and waited < _MOST_PATIENCE / 4:  # that rise was a mistake
                self._patience = min(2 * self._patience, _MOST_PATIENCE)
            self._change(max(self._fitting(work, drawing), self._level + 1), now)
        elif waited >= self._patience and (level := self._fitting(work, drawing)) < self._level:
            if self._has_risen:
                self._patience = _PATIENCE
            self._change(level, now)

    def _fitting(self, work: float, drawing: float) -> int:
        """The highest level that meets the aim, if all drawing costs by the pixel.

        Some of it does not, so this never rises too far, and may take several falls.
        """
        room = _AIM * self._budget - (work - drawing)
        fits = (n for n in range(_LOWEST) if drawing * _STEP ** (2 * (n - self._level)) <= room)
        return next(fits, _LOWEST)

    def _change(self, level: int, now: float) -> None:
        self._has_risen, self._level, self._changed_at = level < self._level, level, now
