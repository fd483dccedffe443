"""The stream's thread: it reads what pages send, and gives each the newest frame when it can take one."""

import threading
import time
from dataclasses import dataclass, field
from urllib.parse import parse_qs

from cubelet_core.display.page_events import decode_events
from cubelet_core.display.stream.congestion import CongestionWindow
from cubelet_core.display.stream.controls import SharedControls
from cubelet_core.display.stream.encoding import STILL_SECONDS, FrameEncoder, InterfaceEncoder, Shown
from cubelet_core.display.stream.messages import VERSION, Ack, Room, Update, decode_from_page, encode_update
from cubelet_core.network.events import Event, Joined, Left
from cubelet_core.network.listener import Listener
from cubelet_core.text import printable

_REST_SECONDS = 0.004  # after sending, or an uncapped game would make pages acknowledge past their limit
_HEARTBEAT_SECONDS = 3  # a page cannot see pings, and must tell a still picture from a dead link


@dataclass
class _Page:
    """What a page has been sent."""

    window: CongestionWindow = field(default_factory=CongestionWindow)
    room: Room | None = None
    state: dict[str, object] = field(default_factory=dict)  # by the fields of `Update`
    sprites: frozenset[int] = frozenset()
    last_sent: float = 0.0


class Sender:
    """It alone uses the listener. The game's thread assigns and reads the public attributes."""

    def __init__(self, listener: Listener, title: str) -> None:
        self.shown: Shown | None = None
        self.captures_pointer = False
        self.room: Room | None = None
        """That of the page that last came, changed its size or gave input."""
        self.controls = SharedControls()
        self.failure: Exception | None = None
        self._listener, self._title = listener, printable(title)
        self._pages: dict[int, _Page] = {}
        self._frames, self._interface = FrameEncoder(), InterfaceEncoder()
        self._is_stopping = False
        self._thread = threading.Thread(target=self._run, name="cubelet-stream", daemon=True)
        self._thread.start()

    @property
    def page_count(self) -> int:
        return len(self._pages)

    def offer(self, shown: Shown) -> None:
        """It takes the place of the last, whether or not that was sent."""
        self.shown = shown
        if self._pages:
            self._listener.wake()

    def stop(self) -> None:
        self._is_stopping = True
        self._listener.wake()
        self._thread.join()

    def _run(self) -> None:
        try:
            while True:
                for event in self._listener.poll():
                    self._handle(event)
                if self._is_stopping:  # looked at after the poll, which would have cleared its wake-up
                    self._send(list(self._pages))  # the last frame stays in every page
                    return
                if self._send([client for client, page in self._pages.items() if page.window.is_open]):
                    time.sleep(_REST_SECONDS)
                self._listener.wait(STILL_SECONDS if self._pages else None)
        except Exception as error:
            self.failure = error
        finally:
            self._listener.close("it has ended")

    def _handle(self, event: Event) -> None:
        if isinstance(event, Joined):
            version = parse_qs(event.query).get("stream", ["none"])[0]
            if version == str(VERSION):
                self._pages[event.client] = _Page()
            else:
                reason = f"this server speaks version {VERSION} of Cubelet's stream, not {version!a:.20}"
                self._listener.drop(event.client, reason)
        elif isinstance(event, Left):
            self._forget(event.client)
        elif page := self._pages.get(event.client):
            try:
                self._receive(event.client, page, event.data)
            except (ValueError, RecursionError):  # msgspec's errors are ValueErrors
                self._listener.drop(event.client, "it sent a message that makes no sense")
                self._forget(event.client)

    def _receive(self, client: int, page: _Page, data: bytes | str) -> None:
        message = decode_from_page(data)
        if isinstance(message, Ack):
            page.window.note_acknowledged(time.perf_counter())
            return
        if isinstance(message, Room):
            page.room = message
        else:
            for event in decode_events(message.events):
                self.controls.add(client, event)
        self.room = page.room or self.room

    def _forget(self, client: int) -> None:
        self.controls.release(client)
        if (gone := self._pages.pop(client, None)) and gone.room is self.room:
            self.room = next((page.room for page in self._pages.values() if page.room), self.room)

    def _send(self, clients: list[int]) -> bool:
        """Whether there was anything new for any of them."""
        if not clients:
            return False
        state: dict[str, object] = {"title": self._title, "captures_pointer": self.captures_pointer}
        if shown := self.shown:
            self._interface.update(shown)
            image = self._frames.image(shown.color, time.perf_counter())
            state |= {"image": image, "canvas": shown.canvas, "placed": self._interface.placed}
        pngs, now, has_sent = self._interface.pngs, time.perf_counter(), False
        for client in clients:
            page = self._pages[client]
            changed = {name: value for name, value in state.items() if value != page.state.get(name)}
            if changed or now - page.last_sent > _HEARTBEAT_SECONDS:
                sprites = [(number, png) for number, png in pngs.items() if number not in page.sprites]
                self._listener.send(client, encode_update(Update(sprites=sprites, **changed)))  # type: ignore[arg-type]
                page.window.note_sent(now)
                page.state, page.sprites, page.last_sent = state, frozenset(pngs), now
                has_sent = True
        return has_sent
