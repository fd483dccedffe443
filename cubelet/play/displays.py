"""Opens a display by name."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib.util import find_spec
from typing import Literal, NamedTuple, get_args

from cubelet_core.browser import IN_BROWSER
from cubelet_core.display.interface import Display, NoDisplay
from cubelet_core.display.terminal.modes import Colors, Style, choose_mode, is_terminal
from cubelet_core.errors import DisplayError, InvalidValueError
from ecs.warnings import announce, diverted

DisplayName = Literal["auto", "window", "terminal", "web", "none"]

_SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")


class Listening(NamedTuple):
    """Where the web display listens, and which other sites' pages may connect."""

    host: str = "127.0.0.1"
    port: int = 0
    origins: tuple[str, ...] = ()


@contextmanager
def open_display(
    display: DisplayName | Display,
    size: tuple[int, int],
    title: str,
    style: Style | None = None,
    colors: Colors | None = None,
    listening: Listening | None = None,
) -> Iterator[Display]:
    """It is closed afterwards. "auto" is a window or, where there is no screen, the terminal.

    In a notebook, "auto" and "web" are the cell. That needs websockets; without it "auto" is a window.
    In a browser, all displays that show anything are the page's canvas.
    """
    if isinstance(display, str) and display not in get_args(DisplayName):
        raise InvalidValueError(f"a display can be {', '.join(get_args(DisplayName))}, not {display!r}")
    if IN_BROWSER and isinstance(display, str) and display != "none":
        from cubelet_core.display.canvas import CanvasDisplay

        display = CanvasDisplay(title)
    if display == "auto" and (style or colors):
        display = "terminal"
    if display == "auto" and _is_notebook() and not find_spec("websockets"):
        with suppress(DisplayError):  # without a screen, the cell says what to install
            display = _window(size, title, or_terminal=False)
    if display in ("auto", "web") and _is_notebook():
        from cubelet_core.display.stream.notebook import NotebookDisplay

        display = NotebookDisplay(size, title)
    if display == "web":
        display = _web(title, listening or Listening())
    if display in ("auto", "window"):
        display = _window(size, title, or_terminal=display == "auto" and is_terminal())
    with ExitStack() as stack:
        if display == "terminal":
            from cubelet_core.display.terminal.display import Terminal

            stack.enter_context(_warnings_put_off())
            display = Terminal(choose_mode(style, colors))
        yield stack.enter_context(closing(NoDisplay() if isinstance(display, str) else display))


def _is_notebook() -> bool:
    """Spyder's console runs the same kernel, but shows no HTML."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel") and not type(shell).__module__.startswith("spyder")


def _web(title: str, listening: Listening) -> Display:
    """It prints its address, since nobody could get in otherwise."""
    from cubelet_core.display.stream.display import WebDisplay

    display = WebDisplay(listening.host, listening.port, origins=listening.origins, title=title)
    try:
        print(display.address, flush=True)
        advise_on(display.address)
    except BaseException:
        display.close()
        raise
    return display


def advise_on(address: str) -> None:
    """Tell whoever is at the terminal how a listener's address can be reached, or that it is exposed."""
    from urllib.parse import urlsplit

    parts = urlsplit(address)
    if parts.hostname not in ("127.0.0.1", "::1"):
        print("Nothing is encrypted, the token included. See the docs on TLS.", file=sys.stderr)
    elif "SSH_CONNECTION" in os.environ:
        print(f"From your own machine, first: ssh -NL {parts.port}:{parts.netloc} HOST", file=sys.stderr)


def _window(size: tuple[int, int], title: str, *, or_terminal: bool) -> Display | Literal["terminal"]:
    if or_terminal and sys.platform == "linux" and not any(map(os.environ.get, _SCREEN_VARIABLES)):
        return "terminal"  # without the time and memory that pygame takes to find that out
    from cubelet_core.display.window import Window

    try:
        return Window(size, title)
    except DisplayError:
        if or_terminal:
            return "terminal"
        raise


@contextmanager
def _warnings_put_off() -> Iterator[None]:
    """Logged during play, they would tear the picture and vanish with it."""
    messages: list[str] = []
    try:
        with diverted(messages.append):
            yield
    finally:
        for message in messages:
            announce(message)
