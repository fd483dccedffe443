"""Events, delivered in a fixed order."""

from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

from cubelet_core.errors import InvalidValueError

E = TypeVar("E")


class Events:
    """Any object is an event; its class says who gets it.

    Handlers run in the order in which they subscribed. An event emitted by a handler waits until the
    current one has reached them all, so every handler sees events in the order of emission.
    """

    def __init__(self) -> None:
        self._handlers: dict[type, tuple[Callable[[Any], object], ...]] = {}
        self._queue: deque[object] = deque()

    def subscribe(self, kind: type[E], handler: Callable[[E], object]) -> None:
        """Call `handler(event)` for each event of exactly this class, until `unsubscribe`."""
        if not (isinstance(kind, type) and callable(handler)):
            raise InvalidValueError(
                f"subscribe takes an event class and then a function, not {kind!r:.80} and {handler!r:.80}"
            )
        self._handlers[kind] = (*self._handlers.get(kind, ()), handler)

    def unsubscribe(self, kind: type[E], handler: Callable[[E], object]) -> None:
        """Stop calling `handler` for this class of event."""
        self._handlers[kind] = tuple(other for other in self._handlers.get(kind, ()) if other != handler)

    def has_subscribers(self, kind: type) -> bool:
        """Whether anyone would hear it, so that costly events need not be made."""
        return bool(self._handlers.get(kind))

    def emit(self, event: object) -> None:
        """Call the handlers of the event's class: now, or from within a handler, after the present event."""
        if isinstance(event, type):
            raise InvalidValueError(f"emit an instance, {event.__name__}(), not the class")
        self._queue.append(event)
        if len(self._queue) > 1:
            return
        try:
            while self._queue:
                for handler in self._handlers.get(type(self._queue[0]), ()):
                    handler(self._queue[0])
                self._queue.popleft()
        finally:
            self._queue.clear()
