"""What a display is."""

from typing import NamedTuple, Protocol

from cubelet_core.frame import Frame


class Button(NamedTuple):
    """A key such as "w", "space" or "left", or "mouse_left", "mouse_middle" or "mouse_right"."""

    name: str
    down: bool


class PointerMoved(NamedTuple):
    """Place and movement as fractions of the frame, from its top left corner."""

    x: float
    y: float
    dx: float
    dy: float


class Scrolled(NamedTuple):
    notches: float  # positive away from the user


InputEvent = Button | PointerMoved | Scrolled


class Display(Protocol):
    @property
    def should_exit(self) -> bool:
        """Whether the user has asked to leave."""

    def poll(self) -> list[InputEvent]:
        """The input since the last call. It never blocks."""

    def show(self, frame: Frame, status: str) -> None:
        """Show a frame, with a line of text."""

    def close(self) -> None: ...


class NoDisplay:
    """Shows nothing, and never asks to leave."""

    should_exit = False

    def poll(self) -> list[InputEvent]:
        return []

    def show(self, frame: Frame, status: str) -> None:
        pass

    def close(self) -> None:
        pass
