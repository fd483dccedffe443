"""Works out which keys are held, for a terminal that reports no releases.

Such a terminal sends a key once, then after a delay again and again, until it is let go or another is
pressed.
"""

from dataclasses import dataclass

from cubelet_core.display.interface import Button

_FIRST_GUESS = 0.55  # seconds before a key repeats, until that has been seen; most systems wait 0.5
_DELAYS = (0.15, 0.9)  # the shortest and longest that are believed
_SLACK = 0.06
_REPEAT_GAP = 0.15  # the longest pause between two repeats
_PAIRS = (("w", "s"), ("a", "d"), ("q", "e"), ("r", "f"), ("up", "down"), ("left", "right"))
_OPPOSITES = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}
_MAX_HELD = 3


@dataclass
class _Held:
    seen: float
    until: float
    presses: int = 1
    carried: bool = False  # a later key silenced it, so it is taken to be held as long as that one


class HeldKeys:
    def __init__(self) -> None:
        self._held: dict[str, _Held] = {}
        self._modifiers: list[str] = []
        self._delay = _FIRST_GUESS
        self._latest = ("", 0.0, 0.0)  # the last key, when it came, and how long after its previous time

    def typed(self, name: str, modifiers: list[str], now: float) -> list[Button]:
        """The events for a key that has just come in."""
        events = self._set_modifiers(modifiers)
        latest, then, pause = self._latest
        self._latest = (name, now, now - then if name == latest else 0.0)
        key = self._held.get(name)
        # The second time may be a second tap, so only the third, hard on its heels, is surely a repeat.
        if key and name == latest and now - then < _REPEAT_GAP and (key.presses > 1 or pause):
            if _DELAYS[0] < pause < _DELAYS[1]:
                self._delay = pause + _SLACK
            key.seen, key.until = now, now + _REPEAT_GAP
        else:
            events += self._release([name, _OPPOSITES.get(name, "")])
            events += self._release(list(self._held)[: 1 - _MAX_HELD])
            for other in self._held.values():
                other.carried |= now - other.seen < _REPEAT_GAP
            self._held[name] = _Held(now, now + self._delay, key.presses + 1 if key else 1)
            events.append(Button(name, True))
        for other in self._held.values():
            if other.carried:
                other.until = self._held[name].until
        return events

    def expired(self, now: float) -> list[Button]:
        """The releases that are due."""
        events = self._release([name for name, key in self._held.items() if key.until <= now])
        return events if self._held else events + self._set_modifiers([])

    def _release(self, names: list[str]) -> list[Button]:
        return [Button(name, False) for name in names if self._held.pop(name, None)]

    def _set_modifiers(self, modifiers: list[str]) -> list[Button]:
        before, self._modifiers = self._modifiers, modifiers
        return [Button(name, name in modifiers) for name in sorted(set(before) ^ set(modifiers))]
