"""What a client needs of a WebSocket. `desktop_socket.py` and `page_socket.py` provide it."""

from typing import NamedTuple, Protocol

# WebSocket's codes.
GOING_AWAY, LOST, REFUSED, TOO_LARGE = 1001, 1006, 1008, 1009


class Closed(NamedTuple):
    code: int
    reason: str


class Socket(Protocol):
    """It connects in the background, and then sends the first message, which it was opened with."""

    def receive(self) -> bytes | str | Closed | None:
        """The next message, or None if none has come. After the last, why it closed."""

    def send(self, message: bytes) -> None:
        """Nothing happens unless it is open."""

    def wait(self, seconds: float) -> bool:
        """Sleep until there may be something to receive. False where sleeping cannot be done."""

    def close(self) -> None: ...
