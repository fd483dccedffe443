"""Listens for WebSockets on a thread of its own, for a game loop that must never wait."""

import errno
import ipaddress
import socket
from collections.abc import Iterable, Mapping
from functools import partial
from numbers import Integral
from typing import Self

from cubelet_core.errors import InvalidValueError, NetworkError
from cubelet_core.network.events import Event, Left, Limits, Received
from cubelet_core.network.guard import Guard

LOOPBACK = "127.0.0.1"


class Listener:
    """Lets in those who know `address`, which holds a token. Only `wait` and `close` ever block.

    A WebSocket connects to that same address, with "ws" for "http". `files` are served under it by name, such
    as "index.html" or "a/b.js"; nothing is read from disk. `origins` are those of other sites whose pages may
    connect. `token` replaces the random one. A `port` of 0 is any that is free.

    One thread at a time may use it. Whatever is asked for a client that has left is ignored.
    """

    def __init__(
        self,
        host: str = LOOPBACK,
        port: int = 0,
        *,
        files: Mapping[str, bytes] | None = None,
        origins: Iterable[str] = (),
        limits: Limits | None = None,
        token: str | None = None,
    ) -> None:
        try:
            import websockets.server  # noqa: F401
        except ImportError:
            raise NetworkError("listening needs websockets; run: pip install 'cubelet[network]'") from None
        from cubelet_core.network import connection
        from cubelet_core.network.hub import Hub

        self._framed, self._weight = connection.framed, connection.weight
        self._limits = limits or Limits()
        bound = _bind(host, port)
        try:
            ip = ipaddress.ip_address(bound.getsockname()[0])
            guard = Guard(token, origins, is_loopback=ip.is_loopback)
        except BaseException:
            bound.close()
            raise
        self.port: int = bound.getsockname()[1]
        self.token = guard.token
        name = socket.gethostname() if ip.is_unspecified else str(ip) if ip.is_loopback else host
        self.address = f"http://{f'[{name}]' if ':' in name else name}:{self.port}/{self.token}/"
        self._hub = Hub(bound, guard, {} if files is None else files, self._limits)

    def poll(self) -> list[Event]:
        """What happened since the last call, in order."""
        hub = self._hub
        hub.has_events.clear()
        events = [hub.events.popleft() for _ in range(len(hub.events))]
        for event in events:
            if isinstance(event, Received):
                hub.clients[event.client].polled += self._weight(event.data)
            elif isinstance(event, Left):
                del hub.clients[event.client]
        return events

    def wait(self, seconds: float | None = None) -> None:
        """Sleep until there is something to `poll`, or `wake` is called, or `seconds` have passed."""
        self._hub.has_events.wait(seconds)

    def wake(self) -> None:
        """End a `wait`, or the next one unless `poll` comes first. Any thread may call it."""
        self._hub.has_events.set()

    def send(self, client: int, data: bytes | str) -> None:
        if connection := self._hub.clients.get(client):
            if connection.queued - connection.sent > self._limits.unsent_bytes:
                self._hub.post(partial(connection.abort, "it was too slow"))
            else:
                connection.queued += len(message := self._framed(data))
                self._hub.post(partial(connection.send, message))

    def unsent(self, client: int) -> int:
        """The bytes for a client that the system has not yet taken. It hides up to about 200 kB more."""
        connection = self._hub.clients.get(client)
        return connection.queued - connection.sent if connection else 0

    def drop(self, client: int, reason: str) -> None:
        """Close with code 1008. The client sees the first 123 bytes of `reason`, and a `Left` follows.

        Messages of its that had already arrived may still come before that.
        """
        if connection := self._hub.clients.get(client):
            self._hub.post(partial(connection.drop, reason))

    def close(self, reason: str = "the server has stopped") -> None:
        """Close every client with code 1001, and free the port. It waits up to half a second for them."""
        self._hub.stop(reason)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _bind(host: str, port: int) -> socket.socket:
    if not isinstance(port, Integral) or isinstance(port, bool) or not 0 <= int(port) <= 65535:
        raise InvalidValueError(f"a port is a whole number from 0 to 65535, not {port!r:.80}")
    if not (isinstance(host, str) and host):  # the system would take "" for every interface
        raise InvalidValueError(f"a host is a name or an address such as {LOOPBACK}, not {host!r:.80}")
    try:
        # IPv4 comes first, so that "localhost" means what an SSH tunnel to 127.0.0.1 expects.
        found = socket.getaddrinfo(host, int(port), type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        return socket.create_server(address, family=family)
    except (OSError, ValueError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise NetworkError(f"port {port} is in use; choose another, or 0 for any that is free") from None
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0]
        raise NetworkError(f"cannot listen on {host!r:.80}, port {port}: {cause}") from None
