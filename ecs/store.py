"""One esper world, made safe to use beside others. No other module imports esper.

esper's current world is a module global, so every call switches to ours under a lock and switches back.
"""

import itertools
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import esper

T = TypeVar("T")

_lock = threading.RLock()
_serials = itertools.count()
_abandoned: list[str] = []


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)  # a thread that held it does not exist in the child


class _Probe:
    """No entity has this. esper drops its cached answer for it whenever any entity or component changes."""


class Store:
    def __init__(self) -> None:
        self._name = f"cubelet-{next(_serials)}"
        # Our world's own table, which can be read without switching: entity -> type -> component.
        self.entities: dict[int, dict[type, Any]] = self._call(lambda: esper._entities)
        with _lock:
            while _abandoned:
                esper.delete_world(_abandoned.pop())
        # The collector can run in the middle of a switch, so it only leaves a note.
        weakref.finalize(self, _abandon, self._name, self.entities)

    def create(self, components: tuple[object, ...]) -> int:
        return self._call(esper.create_entity, *components)

    def delete(self, entity: int) -> None:
        self._call(esper.delete_entity, entity, True)

    def add(self, entity: int, component: object) -> None:
        self._call(esper.add_component, entity, component)

    def remove(self, entity: int, kind: type) -> None:
        self._call(esper.remove_component, entity, kind)

    def match(self, kinds: tuple[type, ...]) -> list[tuple[int, tuple[Any, ...]]]:
        """Each entity that has all `kinds`, with those components, lowest entity first."""
        found: list[tuple[int, tuple[Any, ...]]] = self._call(esper.get_components, *kinds)
        return sorted(found, key=lambda pair: pair[0])

    def lend(self, function: Callable[[], object], reconcile: Callable[[], None]) -> None:
        """Run code that calls esper itself, then `reconcile` if it changed what entities have."""

        def run() -> None:
            untouched = esper.get_component(_Probe)
            try:
                function()
            except KeyError:
                for holders in esper._components.values():  # adding to a missing entity corrupts this index
                    holders.intersection_update(self.entities)
                raise
            finally:
                # Deleting a missing entity would make every later clean-up raise.
                esper._dead_entities -= {dead for dead in esper._dead_entities if dead not in self.entities}
                esper.clear_dead_entities()
                if esper.get_component(_Probe) is not untouched:
                    reconcile()

        self._call(run)

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        with _lock:
            previous = esper.current_world
            esper.switch_world(self._name)
            try:
                return function(*arguments)
            finally:
                esper.switch_world(previous)


def _abandon(name: str, entities: dict[int, dict[type, Any]]) -> None:
    entities.clear()
    _abandoned.append(name)
