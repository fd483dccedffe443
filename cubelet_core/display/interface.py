"""What a display is."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple, Protocol

from cubelet_core.frame import Frame


class Button(NamedTuple):
    """A key, or a button of the mouse or a gamepad. Every display uses the same lower-case names.

    Keys: "w", "1", "space", "tab", "enter", "backspace", "left", "home", "shift", "ctrl", "f1" and so on.
    A character key is named for its place on a US keyboard, wherever the display can tell that.
    The mouse: "mouse_left", "mouse_middle", "mouse_right".
    A gamepad: "pad_a", "pad_b", "pad_x", "pad_y", "pad_lb", "pad_rb", "pad_start", "pad_up" and so on.
    """

    name: str
    down: bool


class PointerMoved(NamedTuple):
    """Place and movement as fractions of the frame, from its top left corner."""

    x: float
    y: float
    dx: float
    dy: float


class Scrolled(NamedTuple):
    """A turn of the mouse wheel."""

    notches: float  # positive away from the user


class Axis(NamedTuple):
    """A gamepad's stick, from -1 to 1 and positive to the right and up, or its trigger, from 0 to 1.

    "pad_left_x", "pad_left_y", "pad_right_x", "pad_right_y", "pad_lt" or "pad_rt".
    """

    name: str
    value: float


InputEvent = Button | PointerMoved | Scrolled | Axis
Anchor = Literal[
    "top_left", "top", "top_right", "left", "center", "right", "bottom_left", "bottom", "bottom_right"
]
Texts = Mapping[Anchor, str]
"""Lines of text for each place. Tabs set columns, and any other control character may occur."""
Tick = Callable[[float], bool]
"""Plays one frame for a time in seconds, and returns whether there is to be another."""


class Display(Protocol):
    """A display may also have `capture_pointer(captured)`, and `is_coarse = True` for bolder overlays.

    With `outputs = ("color",)` its frames need have no depth or ids. It may have `set_fullscreen(on)`.
    One that leaves on Escape has `escape_quits`, which is made False while the key is the game's.
    One with `canvas(frame_size)` draws the interface itself: `show` gets the elements after `texts`.
    One with a clock of its own has `drive(tick, fps)`, which calls a `Tick` until that returns False.
    `dynamic_resolution` is the frame rate that it holds by default, `reserved_keys` are left out of the
    help, and `offer_file(path)` gets each screenshot.
    """

    @property
    def should_exit(self) -> bool:
        """Whether the user has asked to leave."""

    def poll(self) -> list[InputEvent]:
        """The input since the last call. It never blocks."""

    def show(self, frame: Frame, texts: Texts) -> None:
        """Show a frame, with text over it."""

    def close(self) -> None:
        """Give back the screen."""


class NoDisplay:
    """Shows nothing, and never asks to leave."""

    should_exit = False

    def poll(self) -> list[InputEvent]:
        return []

    def show(self, frame: Frame, texts: Texts) -> None:
        pass

    def close(self) -> None:
        pass
