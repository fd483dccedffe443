"""A WebSocket with a thread of its own, which reads while the game does not."""

import logging
import socket
import threading
from collections import deque
from contextlib import suppress

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from cubelet.network.client.address import Address
from cubelet.network.client.sockets import LOST, REFUSED, TOO_LARGE, Closed
from cubelet_core import limits

_QUIET = logging.Logger("websockets", logging.CRITICAL + 1)  # in no hierarchy; its debug lines hold the token
_OPENING_SECONDS, _CLOSING_SECONDS = 10, 0.5
_MESSAGE_BYTES = 128  # about what a message takes beside its data


class DesktopSocket:
    def __init__(self, address: Address, first: bytes) -> None:
        self._inbox: deque[bytes | str | Closed] = deque()
        self._arrived = self._taken = 0  # bytes; each has one writer
        self._has_news, self._is_closing = threading.Event(), False
        self._open: ClientConnection | None = None
        threading.Thread(target=self._run, args=(address, first), name="cubelet-client", daemon=True).start()

    def receive(self) -> bytes | str | Closed | None:
        if not self._inbox:
            return None
        message = self._inbox.popleft()
        self._taken += len(message) + _MESSAGE_BYTES
        return message

    def send(self, message: bytes) -> None:
        if self._open:
            with suppress(ConnectionClosed):  # the thread reports it
                self._open.send(message)

    def wait(self, seconds: float) -> bool:
        self._has_news.clear()
        if not self._inbox:
            self._has_news.wait(seconds)
        return True

    def close(self) -> None:
        """It does not wait for the server's answer, which a broken link would never bring."""
        self._is_closing = True
        if self._open:
            threading.Thread(target=self._open.close, name="cubelet-client").start()

    def _run(self, address: Address, first: bytes) -> None:
        closed = Closed(LOST, "")
        try:
            closed = self._read(address, first)
        except ConnectionClosed as error:
            closed = _why(error)
        except InvalidStatus as error:
            status = error.response.status_code
            is_forbidden = status == 403
            cause = "the address lacks the right token" if is_forbidden else f"it answered with HTTP {status}"
            closed = Closed(REFUSED if is_forbidden else LOST, cause)
        except OSError as error:
            closed = Closed(LOST, error.strerror or str(error))
        except (WebSocketException, ValueError, EOFError):
            closed = Closed(LOST, "it does not speak WebSocket")
        finally:
            self._open = None
            self._deliver(closed)

    def _read(self, address: Address, first: bytes) -> Closed:
        """With a socket of our own, neither a proxy nor a redirect takes the token to another host."""
        with socket.create_connection((address.host, address.port), _OPENING_SECONDS) as raw:
            raw.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            raw.settimeout(None)
            with connect(
                address.url,
                sock=raw,
                compression=None,
                open_timeout=_OPENING_SECONDS,
                close_timeout=_CLOSING_SECONDS,
                ping_interval=None,
                max_size=limits.SERVER_MESSAGE_BYTES.most,
                max_queue=1,
                logger=_QUIET,
            ) as connection:
                connection.send(first)
                self._open = connection
                while (
                    not self._is_closing and self._arrived - self._taken <= limits.SERVER_BACKLOG_BYTES.most
                ):
                    self._deliver(connection.recv())
        return Closed(LOST, "more came than this client could take")

    def _deliver(self, message: bytes | str | Closed) -> None:
        self._arrived += len(message) + _MESSAGE_BYTES
        self._inbox.append(message)
        self._has_news.set()


def _why(error: ConnectionClosed) -> Closed:
    if error.sent and error.sent.code == TOO_LARGE:
        return Closed(TOO_LARGE, "")
    return Closed(error.rcvd.code, error.rcvd.reason) if error.rcvd else Closed(LOST, "")
