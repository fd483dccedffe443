"""Makes one player's input of several pages'."""

from collections import deque

from cubelet_core.display.controls import PAD_AXES
from cubelet_core.display.interface import Axis, Button, InputEvent

_MOST_HELD = 64  # controls, by one page
_MOST_WAITING = 4096  # events; more are lost while the game takes none, but never a release


class SharedControls:
    """A button is down while any page holds it, and an axis is where it is pushed furthest.

    One thread may `take` while another calls the rest.
    """

    def __init__(self) -> None:
        self._levels: dict[int, dict[str, float]] = {}  # of what each page holds
        self._events: deque[InputEvent] = deque()

    def take(self) -> list[InputEvent]:
        return [self._events.popleft() for _ in range(len(self._events))]

    def add(self, page: int, event: InputEvent) -> None:
        if isinstance(event, Button | Axis):
            if isinstance(event, Axis) != (event.name in PAD_AXES):
                raise ValueError("a button is no axis")
            self._set(page, event.name, float(event[1]))
        elif len(self._events) < _MOST_WAITING:
            self._events.append(event)

    def release(self, page: int) -> None:
        """Let go of all that a page held."""
        for name in list(self._levels.get(page, ())):
            self._set(page, name, 0.0)
        self._levels.pop(page, None)

    def _set(self, page: int, name: str, level: float) -> None:
        held, before = self._levels.setdefault(page, {}), self._level(name)
        if not level:
            held.pop(name, None)
        elif len(self._events) < _MOST_WAITING and (name in held or len(held) < _MOST_HELD):
            held[name] = level
        if (after := self._level(name)) != before:
            self._events.append(Axis(name, after) if name in PAD_AXES else Button(name, bool(after)))

    def _level(self, name: str) -> float:
        return max((held.get(name, 0.0) for held in self._levels.values()), key=abs)
