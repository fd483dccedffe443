"""What a listener reports, and what it allows. A client is a number that is never used again."""

from typing import NamedTuple


class Joined(NamedTuple):
    client: int
    query: str
    """What followed "?" in the address that it asked for, still percent-encoded."""


class Received(NamedTuple):
    client: int
    data: bytes | str


class Left(NamedTuple):
    """The last event of every client that joined."""

    client: int
    reason: str
    """Always the server's own words, so it is safe to print."""


Event = Joined | Received | Left


class Limits(NamedTuple):
    """A client that goes past one is dropped. All but the first are for each client."""

    clients: int = 32
    message_bytes: int = 1 << 16
    messages_per_second: float = 300
    bytes_per_second: float = 1 << 20
    burst_seconds: float = 5
    """How much of those two rates may arrive at once, as it does when a stalled link recovers."""
    unsent_bytes: int = 1 << 26
    """What may wait to go out when another message is sent."""
    unpolled_bytes: int = 1 << 23
    """What may wait for `poll`."""
    handshake_seconds: float = 10
    silence_seconds: float = 15
    """How long it may leave pings unanswered, or what is sent to it unread."""
