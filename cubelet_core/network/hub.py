"""The listener's thread: an event loop that accepts sockets, and minds their clocks."""

import asyncio
import itertools
import socket
import threading
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress

from websockets.frames import CloseCode

from cubelet_core.network.connection import Connection
from cubelet_core.network.events import Event, Limits
from cubelet_core.network.guard import Guard

_OTHER_SOCKETS = 128  # that may be open beside the clients': downloads, and requests on their way
_CLOSING_SECONDS = 0.5


class Hub:
    """Other threads may call `post` and `stop`, and use `clients`, `events` and `has_events`."""

    def __init__(
        self, bound: socket.socket, guard: Guard, files: Mapping[str, bytes], limits: Limits
    ) -> None:
        self.guard, self.files, self.limits = guard, files, limits
        self.clients: dict[int, Connection] = {}
        """Each stays until its `Left` is polled, which bounds the events that can wait."""
        self.events: deque[Event] = deque()
        self.has_events = threading.Event()
        self._connections: dict[Connection, None] = {}  # oldest first
        self._numbers = itertools.count(1)
        self._posted: deque[Callable[[], None]] = deque()
        self._is_woken = False
        self._loop = asyncio.SelectorEventLoop()
        self._farewell: asyncio.Future[str] = self._loop.create_future()
        self._thread = threading.Thread(target=self._run, args=(bound,), name="cubelet-listener", daemon=True)
        self._thread.start()

    def post(self, action: Callable[[], None]) -> None:
        """Have the thread run `action`. Many in a row cost one wake-up."""
        self._posted.append(action)
        if not self._is_woken:
            self._is_woken = True
            with suppress(RuntimeError):  # it has stopped
                self._loop.call_soon_threadsafe(self._run_posted)

    def stop(self, reason: str) -> None:
        def say_farewell() -> None:
            self._run_posted()
            if not self._farewell.done():
                self._farewell.set_result(reason)

        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(say_farewell)
        self._thread.join()

    def opened(self, connection: Connection) -> None:
        self._connections[connection] = None
        if len(self._connections) > self.limits.clients + _OTHER_SOCKETS:
            # The oldest stranger goes, so that idle sockets cannot lock out one who has the token.
            oldest = next(each for each in self._connections if not each.has_token)
            del self._connections[oldest]
            oldest.abort("there were too many connections")

    def closed(self, connection: Connection) -> None:
        self._connections.pop(connection, None)

    def admit(self, connection: Connection) -> int | None:
        if len(self.clients) >= self.limits.clients or self._farewell.done():
            return None
        self.clients[client := next(self._numbers)] = connection
        return client

    def report(self, event: Event) -> None:
        self.events.append(event)
        self.has_events.set()

    def _run_posted(self) -> None:
        self._is_woken = False
        while self._posted:
            self._posted.popleft()()

    def _run(self, bound: socket.socket) -> None:
        try:
            self._loop.run_until_complete(self._serve(bound))
        finally:
            self._loop.close()
            bound.close()

    async def _serve(self, bound: socket.socket) -> None:
        server = await self._loop.create_server(lambda: Connection(self), sock=bound, backlog=512)
        tick = min(self.limits.handshake_seconds, self.limits.silence_seconds, 4) / 8
        while not (await asyncio.wait([self._farewell], timeout=tick))[0]:
            self._run_posted()  # in case Ctrl-C cut a `post` short
            for connection in list(self._connections):
                connection.tick(tick)
        server.close()
        await asyncio.sleep(0.001)  # for sockets that were accepted just now
        for connection in list(self._connections):
            connection.drop(self._farewell.result(), CloseCode.GOING_AWAY)
        deadline = self._loop.time() + _CLOSING_SECONDS
        while self._connections:
            await asyncio.sleep(0.005)
            if self._loop.time() > deadline:
                for connection in list(self._connections):
                    connection.abort(self._farewell.result())
