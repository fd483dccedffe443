"""One socket of a listener, from its request to its end. All of it runs on the listener's thread.

It drives websockets' sans-I/O protocol, because the limits must also cover what that library's own server
handles unseen: sockets that never finish a request, pings, and fragments of messages.
"""

import asyncio
import logging
import socket
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import Protocol, cast

from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import State
from websockets.server import ServerProtocol

from cubelet_core.network.events import Event, Joined, Left, Limits, Received
from cubelet_core.network.guard import Guard
from cubelet_core.network.responses import Response, file_response, refusal

_SLICE = 1 << 16  # bytes that are written at a time
_READ = 1 << 14  # bytes that are read at a time, so that a flood soon gives way to other sockets
_REQUEST_BYTES = 1 << 16
_REASON_BYTES = 123  # all that a close frame holds
_HANDSHAKE_HEADERS = ("connection", "upgrade", "sec-websocket-")
_GOODBYE_SECONDS = 2
_EVENT_BYTES = 128  # about what an event takes beside its data
_QUIET = logging.Logger("websockets", logging.CRITICAL + 1)  # in no hierarchy; its debug lines hold the token


class Owner(Protocol):
    limits: Limits
    guard: Guard
    files: Mapping[str, bytes]

    def opened(self, connection: "Connection") -> None: ...
    def closed(self, connection: "Connection") -> None: ...
    def admit(self, connection: "Connection") -> int | None: ...
    def report(self, event: Event) -> None: ...


def framed(data: bytes | str) -> bytes:
    """A message as it goes over the wire, which is the same for every client."""
    frame = Frame(Opcode.TEXT, data.encode()) if isinstance(data, str) else Frame(Opcode.BINARY, data)
    return frame.serialize(mask=False)


def weight(data: bytes | str) -> int:
    """Roughly the bytes that a message takes while it waits for `poll`."""
    return len(data) + _EVENT_BYTES


class _Allowance:
    """A token bucket."""

    def __init__(self, per_second: float, most: float) -> None:
        self._rate, self._most, self._left, self._time = per_second, most, most, time.monotonic()

    def take(self, amount: int) -> bool:
        now = time.monotonic()
        self._left = min(self._left + (now - self._time) * self._rate, self._most) - amount
        self._time = now
        return self._left >= 0


class Connection(asyncio.BufferedProtocol):
    def __init__(self, owner: Owner) -> None:
        self._owner, limits = owner, owner.limits
        self._protocol = ServerProtocol(max_size=limits.message_bytes, logger=_QUIET)
        self._buffer = memoryview(bytearray(_READ))
        self._frames = _Allowance(rate := limits.messages_per_second, rate * limits.burst_seconds)
        most = max(limits.bytes_per_second * limits.burst_seconds, 2 * limits.message_bytes)
        self._bytes = _Allowance(limits.bytes_per_second, most)
        self._request_bytes = 0
        self._fragments, self._is_text = bytearray(), False
        self._queue: deque[tuple[memoryview, bool]] = deque()  # with whether it counts in `sent`
        self._is_blocked = self._is_ending = False
        self._age = self._unheard = self._unread = self._since_ping = self._since_end = 0.0  # seconds
        self.has_token = False
        self.client: int | None = None
        """Its number, from joining to leaving."""
        # Totals in bytes. Each has one writer, so no lock is needed to take one from another.
        self.queued = self.sent = self.received = self.polled = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(0)
        with suppress(AttributeError, OSError):
            # The system would hide megabytes from `sent` in its own buffer.
            options = socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _SLICE
            transport.get_extra_info("socket").setsockopt(*options)
        with suppress(OSError):
            transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._owner.opened(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._leave("the connection was lost")
        self._queue.clear()
        self._owner.closed(self)

    def pause_writing(self) -> None:
        self._is_blocked = True

    def resume_writing(self) -> None:
        # The other end reads, so it lives, though a ping may be stuck behind a long message.
        self._is_blocked, self._unread, self._unheard = False, 0.0, 0.0
        asyncio.get_running_loop().call_soon(self._flush)  # the transport must not be ended from in here

    def get_buffer(self, size_hint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, count: int) -> None:
        self._unheard = 0.0
        if not self.has_token:
            self._request_bytes += count
        if self._request_bytes > _REQUEST_BYTES:
            return self.abort("its request was too long")
        if not self._bytes.take(count):
            return self.abort("it sent too much")
        if self._is_ending:
            return None
        self._protocol.receive_data(bytes(self._buffer[:count]))
        for event in self._protocol.events_received():
            if self._is_ending:
                break
            if isinstance(event, Request):
                self._answer(event)
            elif isinstance(event, Frame):
                self._receive(event)
        if self._protocol.parser_exc:
            code = self._protocol.close_sent and self._protocol.close_sent.code
            self._leave(
                "a message was too large" if code == CloseCode.MESSAGE_TOO_BIG else "it sent nonsense"
            )
        return self._pass_on()

    def send(self, message: bytes) -> None:
        """`message` is `framed`, and already counted in `queued`."""
        if self.client is not None:
            self._queue.append((memoryview(message), True))
            self._flush()

    def drop(self, reason: str, code: int = CloseCode.POLICY_VIOLATION) -> None:
        """The reason follows whatever is still unsent, if that takes no more than a moment."""
        self._leave(reason)
        if self._protocol.state is State.OPEN:
            shortened = reason.encode(errors="replace")[:_REASON_BYTES].decode(errors="ignore")
            self._protocol.fail(code, shortened)
            self._pass_on()
        elif not self._is_ending:
            self.abort(reason)

    def abort(self, reason: str) -> None:
        self._leave(reason)
        self._is_ending = True
        self._transport.abort()

    def tick(self, seconds: float) -> None:
        """Time is counted in ticks, so that no client is blamed for a time when this process stood still."""
        limits = self._owner.limits
        self._age += seconds
        self._unheard += seconds
        self._since_ping += seconds
        self._unread += seconds * self._is_blocked
        is_downloading = self._is_blocked and self._protocol.state is State.CONNECTING
        self._since_end += seconds * (self._is_ending and not is_downloading)
        if self._unread > limits.silence_seconds:
            self.abort("it was too slow")
        elif self._since_end > _GOODBYE_SECONDS or (
            not self.has_token and self._age > limits.handshake_seconds
        ):
            self.abort("it did not finish")
        elif self.client is not None and self._unheard > limits.silence_seconds:
            self.abort("it went silent")
        elif self.client is not None and self._since_ping > limits.silence_seconds / 4:
            self._since_ping = 0.0
            self._protocol.send_ping(b"")
            self._pass_on()

    def _answer(self, request: Request) -> None:
        path, _, query = request.path.partition("?")
        guard = self._owner.guard
        if (parts := guard.path_after_token(path)) is None:
            return self._respond(refusal(HTTPStatus.FORBIDDEN, "The address lacks the right token."))
        headers = {name.lower(): ", ".join(request.headers.get_all(name)) for name in request.headers}
        if not guard.allows_origin(headers):
            return self._respond(refusal(HTTPStatus.FORBIDDEN, "Pages from that origin are not allowed."))
        self.has_token = True
        if "upgrade" not in headers:
            if getattr(request, "method", "GET") != "GET":  # older versions parse no other method
                return self._respond(refusal(HTTPStatus.METHOD_NOT_ALLOWED, "Only GET is allowed."))
            return self._respond(file_response(self._owner.files, parts, guard.token))
        if self._protocol.state is not State.CONNECTING or self._protocol.eof_sent:
            return self.abort("it sent nonsense")
        # websockets 15 and 16 fail as they quote such a header in their refusal.
        if not all(value.isascii() for name, value in headers.items() if name.startswith(_HANDSHAKE_HEADERS)):
            return self.abort("it sent nonsense")
        self._protocol.send_response(self._protocol.accept(request))
        if self._protocol.close_expected():
            return self._pass_on()
        self.client = self._owner.admit(self)
        if self.client is None:  # after the handshake, because a page cannot read why one failed
            return self.drop("the server is full", CloseCode.TRY_AGAIN_LATER)
        return self._owner.report(Joined(self.client, query))

    def _receive(self, frame: Frame) -> None:
        if self.client is None:
            return
        if not self._frames.take(1):
            self.drop("it sent too many messages")
        elif frame.opcode is Opcode.CLOSE:
            self._leave("it left")
        elif frame.opcode not in (Opcode.PING, Opcode.PONG):
            if frame.opcode is not Opcode.CONT:
                self._is_text = frame.opcode is Opcode.TEXT
            self._fragments += frame.data
            if frame.fin:
                self._deliver(self.client)

    def _deliver(self, client: int) -> None:
        whole, self._fragments = self._fragments, bytearray()
        try:
            data = whole.decode() if self._is_text else bytes(whole)
        except UnicodeDecodeError:
            return self.drop("it sent nonsense", CloseCode.INVALID_DATA)
        self.received += weight(data)
        if self.received - self.polled > self._owner.limits.unpolled_bytes:
            return self.drop("the server could not keep up with it", CloseCode.TRY_AGAIN_LATER)
        return self._owner.report(Received(client, data))

    def _leave(self, reason: str) -> None:
        if self.client is not None:
            self._owner.report(Left(self.client, reason))
            self.client = None

    def _respond(self, response: Response) -> None:
        self._queue.extend((memoryview(part), False) for part in response if part)
        self._is_ending = True
        self._flush()

    def _pass_on(self) -> None:
        """Queue what the protocol has to say. It asks for the end of the stream with no bytes."""
        for data in self._protocol.data_to_send():
            if not data:
                self._is_ending = True
            elif not self._is_ending:
                self._queue.append((memoryview(data), False))
        self._flush()

    def _flush(self) -> None:
        queue, transport = self._queue, self._transport
        while queue and not (self._is_blocked or transport.is_closing()):
            data, counts = queue.popleft()
            if len(data) > _SLICE:
                queue.appendleft((data[_SLICE:], counts))
            transport.write(part := data[:_SLICE])
            self.sent += len(part) * counts
        if self._is_ending and not queue:
            # Closing with bytes unread would reset the connection, and the other end might lose the reason.
            with suppress(OSError):
                transport.write_eof()
