"""A display in a web page, for a machine whose own screen is out of reach."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from cubelet_core.display.elements import Element
from cubelet_core.display.interface import Button, InputEvent, Texts
from cubelet_core.display.labels import HUD_EM
from cubelet_core.display.sprites import PixelCanvas
from cubelet_core.display.stream.encoding import Shown
from cubelet_core.display.stream.sender import Sender
from cubelet_core.errors import DisplayError
from cubelet_core.frame import Frame
from cubelet_core.network.events import Limits
from cubelet_core.network.listener import LOOPBACK, Listener

_LARGEST_CANVAS = 4096  # pixels a side, whatever size a page claims
_LIMITS = Limits(clients=16, messages_per_second=1000, bytes_per_second=1 << 17, silence_seconds=8)
_OWN_FILES = ("index.html", "stream.js", "picture.js", "msgpack.js", "stream.css")
_SHARED_FILES = ("input.js", "touch_pad.js", "page.css")  # with the page of an exported site


class WebDisplay:
    """Streams frames to browsers, and takes their input. It listens from now until `run` or `close` ends it.

    `host` is the interface to listen on, by default loopback alone. A `port` of 0 is any that is free.
    `origins` are other sites whose pages may connect, such as "https://example.org". `token` replaces the
    random one, with 16 or more letters and digits. `title` is the page's. It needs the extra "network".
    """

    outputs = ("color",)
    reserved_keys = ("escape", "f5", "f11")  # a page cannot end the program, and the others are the browser's

    def __init__(
        self,
        host: str = LOOPBACK,
        port: int = 0,
        *,
        origins: Iterable[str] = (),
        token: str | None = None,
        title: str = "Cubelet",
    ) -> None:
        self.should_exit = False
        self._listener = Listener(host, port, files=_files(), origins=origins, limits=_LIMITS, token=token)
        self._sender = Sender(self._listener, str(title))
        self._laid_out: tuple[tuple[int, int], int] | None = None  # what `canvas` gave for the next `show`

    @property
    def address(self) -> str:
        """What to open in a browser. It holds the token, so whoever knows it can watch and play."""
        return self._listener.address

    @property
    def viewers(self) -> int:
        """How many pages are connected."""
        return self._sender.page_count

    def poll(self) -> list[InputEvent]:
        """The pages' input since the last call."""
        if failure := self._sender.failure:
            raise DisplayError(f"the stream has stopped: {failure}") from failure
        # F5 reloads a page, which must not switch an overlay for everyone.
        events = self._sender.controls.take()
        return [event for event in events if not (isinstance(event, Button) and event.name == "f5")]

    def capture_pointer(self, captured: bool) -> None:
        self._sender.captures_pointer = captured

    def canvas(self, frame_size: tuple[int, int]) -> PixelCanvas:
        self._laid_out = self._fit(frame_size)
        return PixelCanvas(self._laid_out[0])

    def show(self, frame: Frame, texts: Texts, elements: Sequence[Element] = ()) -> None:
        """Hand a frame to the thread that encodes and sends. It never waits for a page."""
        (size, em), self._laid_out = self._laid_out or self._fit(frame.size), None
        self._sender.offer(Shown(frame.color, dict(texts), elements, size, em))

    def close(self) -> None:
        """Free the port. Pages keep the last frame."""
        self.should_exit = True
        self._sender.stop()

    def _fit(self, frame_size: tuple[int, int]) -> tuple[tuple[int, int], int]:
        """The size in a page's own pixels at which it shows such a frame, and the Hud's em there."""
        if (room := self._sender.room) is None:
            return frame_size, HUD_EM
        width, height = frame_size
        wanted = min(room.width / width, room.height / height)
        scale = min(wanted, _LARGEST_CANVAS / max(frame_size))
        em = max(round(HUD_EM * room.pixel_ratio * scale / wanted), 1)
        return (max(round(width * scale), 1), max(round(height * scale), 1)), em


def _files() -> dict[str, bytes]:
    here = Path(__file__).parent
    folders = (here / "page", _OWN_FILES), (here.parents[1] / "browser" / "page", _SHARED_FILES)
    return {name: (folder / name).read_bytes() for folder, names in folders for name in names}
