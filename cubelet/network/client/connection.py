"""A client's link to its server, which it makes anew when it breaks."""

import os
from collections.abc import Callable

from cubelet.network import messages
from cubelet.network.client import sockets
from cubelet.network.client.sockets import Closed, Socket
from cubelet.network.messages import Hello, Listing, Piece, Snapshot, Welcome
from cubelet_core import limits
from cubelet_core.browser import IN_BROWSER
from cubelet_core.errors import NetworkError

_RETRY_SECONDS, _PATIENCE_SECONDS = 0.5, 30.0
_SILENCE_SECONDS, _JOINING_SECONDS = 10.0, 60.0  # the first snapshot may be large
_LONGEST_PAUSE = 1.0  # seconds between two polls that count; the server is not to blame for more


class Connection:
    """`open_socket` takes the first message. `now` gives seconds."""

    def __init__(self, open_socket: Callable[[bytes], Socket], name: str, now: Callable[[], float]) -> None:
        self.farewell: str | None = None
        """The server's, once it has stopped."""
        self.is_open = False
        self._open_socket, self._now = open_socket, now
        self._hello = messages.encode(Hello(messages.VERSION, name, os.urandom(16), IN_BROWSER))
        self._socket: Socket | None = open_socket(self._hello)
        self._has_world = self._has_had_world = False
        self._polled_at = now()
        self._unheard = self._lost_for = 0.0  # seconds

    def poll(self) -> None:
        """Call this before taking messages."""
        now = self._now()
        elapsed, self._polled_at = min(now - self._polled_at, _LONGEST_PAUSE), now
        self._unheard += elapsed
        self._lost_for = 0.0 if self._has_world else self._lost_for + elapsed
        if self._socket is None and self._unheard >= _RETRY_SECONDS:
            self._socket = self._open_socket(self._hello)

    def receive(self) -> tuple[Welcome | Snapshot | Listing | Piece, int] | None:
        """The next message and its size. Raises `NetworkError` where joining again would not help."""
        if self._socket is None:
            return None
        data = self._socket.receive()
        if data is None and self._unheard > (_SILENCE_SECONDS if self._has_world else _JOINING_SECONDS):
            data = Closed(sockets.LOST, "it does not answer")
        if isinstance(data, Closed):
            self._lose(data)
        if data is None or isinstance(data, Closed):
            return None
        self._unheard = 0.0
        if not self.is_open:
            version = messages.decode(messages.GREETING, data).version
            if version != messages.VERSION:
                raise NetworkError(f"the server is {version!a:.60}, and the client is {messages.VERSION}")
        message = messages.decode(messages.FROM_SERVER, data)
        if isinstance(message, Welcome) == self.is_open:
            raise NetworkError("a welcome must come first, and once")
        if isinstance(message, Snapshot) and not self._has_world:
            if not (message.changes and message.changes.is_whole):
                raise NetworkError("the first snapshot must hold the whole world")
            self._has_world = self._has_had_world = True
        self.is_open = True
        return message, len(data)

    def send(self, message: object) -> None:
        if self._socket and self.is_open:
            self._socket.send(messages.encode(message))

    def wait(self, seconds: float) -> bool:
        return self._socket is None or self._socket.wait(seconds)

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket, self._unheard = None, 0.0
        self.is_open = self._has_world = False

    def _lose(self, closed: Closed) -> None:
        self.close()
        code, reason = closed
        if code == sockets.TOO_LARGE:
            raise NetworkError(f"a message was past the limit of {limits.SERVER_MESSAGE_BYTES.most:,} bytes")
        if code == sockets.GOING_AWAY and self._has_had_world:
            self.farewell = reason or "the server has stopped"
        elif code == sockets.REFUSED and reason not in (messages.TOO_SLOW, messages.SILENT):
            raise NetworkError(f"refused: {reason}")
        elif not self._has_had_world:
            raise NetworkError(f"cannot join: {reason or 'the connection was lost'}")
        elif self._lost_for > _PATIENCE_SECONDS:
            raise NetworkError(f"the connection was lost, and cannot be made again: {reason or 'no answer'}")
