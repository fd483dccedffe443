"""Events, delivered in a fixed order."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from cubelet_core.errors import InvalidValueError

E = TypeVar("E")

_MAX_NOTES = 8


class Events:
    """Any object is an event; its class says who gets it.

    Handlers run in the order in which they subscribed. An event emitted by a handler waits until the
    current one has reached them all, so every handler sees events in the order of emission. If a handler
    raises, the other handlers and events are still served, and then the first exception is raised.
    """

    def __init__(self) -> None:
        self._handlers: dict[type, tuple[Callable[[Any], object], ...]] = {}
        self._emitted: deque[object] = deque()
        self._deferred: deque[object] = deque()
        self._delivering = False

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
        self._emitted.append(event)
        self._deliver(())

    def defer(self, events: Iterable[object]) -> None:
        """Keep events for `flush`, so that a system can finish its work before any handler runs."""
        self._deferred.extend(events)

    def flush(self) -> None:
        """Deliver the deferred events, and any that Ctrl-C left undelivered."""
        if self._deferred or self._emitted:
            self._deliver(self._deferred)

    def _deliver(self, later: deque[object] | tuple[()]) -> None:
        if self._delivering:
            return
        errors: list[Exception] = []
        try:
            self._delivering = True
            while queue := self._emitted or later:
                event = queue.popleft()
                for handler in self._handlers.get(type(event), ()):
                    try:
                        handler(event)
                    except Exception as error:
                        errors.append(error)
        finally:
            self._delivering = False
        if errors:
            for other in errors[1:_MAX_NOTES]:
                errors[0].add_note(f"A later handler raised {other!r}")
            raise errors[0]
