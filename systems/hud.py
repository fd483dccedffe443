"""Text on screen."""

from collections.abc import Callable
from typing import get_args

from cubelet_core.display.interface import Anchor
from cubelet_core.errors import InvalidValueError

OVERLAYS = ("bounds", "pivots", "colliders", "regions", "times")


class Hud:
    """The text that a display draws over each frame. It is no part of the frame's pixels."""

    def __init__(self) -> None:
        self.default_status: Callable[[], str] = str
        """Gives the status line while none is assigned, so that one that is never read costs nothing."""
        self.help: dict[str, str] = {}
        """Keys and their meanings, such as {"W A S D": "walk"}, for the help overlay."""
        self.capture_pointer = False
        """Whether a window hides the pointer and keeps it inside, so that the mouse can turn without end."""
        self.overlays: frozenset[str] = frozenset()
        """Those that are on. Assign `App.overlays` to change them."""
        self.is_coarse = False
        """Whether the display shows far fewer dots than a frame has, as a terminal does. Playing sets it."""
        self._written: dict[str, tuple[str, Anchor]] = {}
        self._status = ""

    @property
    def status(self) -> str:
        """One line, shown with the frame rate."""
        return self.default_status() if self._status == "" else self._status

    @status.setter
    def status(self, line: str) -> None:
        self._status = line

    def write(self, key: str, text: str, at: Anchor = "top_left") -> None:
        """Show one or more lines until `clear(key)`, in place of what was written under `key` before."""
        if at not in get_args(Anchor):
            raise InvalidValueError(f"text can be at {', '.join(get_args(Anchor))}, not {at!r}")
        self._written[key] = str(text), at

    def clear(self, key: str) -> None:
        """Remove what was written under `key`, if anything was."""
        self._written.pop(key, None)

    def texts(self) -> dict[Anchor, str]:
        """What stands at each place. Texts that share a place are stacked, the oldest on top."""
        places: dict[Anchor, str] = {}
        for text, at in self._written.values():
            places[at] = f"{places[at]}\n{text}" if at in places else text
        return places
