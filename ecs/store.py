"""One esper world, made safe to use beside others. No other module imports esper.

esper's current world is a module global, so every call switches to ours under a lock and switches back.
"""

import itertools
import os
import threading
import weakref
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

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


class Changes(NamedTuple):
    """What code that called esper itself has done."""

    any: bool  # it added or removed entities or components
    restarted: bool  # it cleared the database, after which esper counts ids from 1 again
    doomed: list[int]  # it asked for these to be deleted later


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

    def create(self, components: Iterable[object]) -> int:
        return self._call(esper.create_entity, *components)

    def delete(self, entity: int) -> None:
        self._call(esper.delete_entity, entity, True)

    def next_id(self) -> int:
        def peek() -> int:
            upcoming = next(esper._entity_count)
            esper._entity_count = itertools.count(upcoming)
            return upcoming

        return self._call(peek)

    def rewind(self, entities: Iterable[int], next_id: int) -> None:
        """Have just these entities, in this order. Those that were gone come back empty."""
        ordered = {entity: self.entities.get(entity, {}) for entity in entities}
        self.entities.clear()
        self.entities.update(ordered)
        self._call(setattr, esper, "_entity_count", itertools.count(next_id))

    def add(self, entity: int, component: object) -> None:
        self._call(esper.add_component, entity, component)

    def remove(self, entity: int, kind: type) -> None:
        self._call(esper.remove_component, entity, kind)

    def match(self, kinds: tuple[type, ...]) -> list[tuple[int, tuple[Any, ...]]]:
        """Each entity that has all `kinds`, with those components, lowest entity first."""

        def search() -> list[tuple[int, tuple[Any, ...]]]:
            # The public function hands everyone the same cached list, which a processor may have changed.
            return sorted(esper._get_components(*kinds), key=lambda pair: pair[0])

        try:
            return self._call(search)
        except KeyError:
            self._call(self._mend_index)
            return self._call(search)

    def lend(self, function: Callable[[], object], catch_up: Callable[[Changes], None]) -> None:
        """Run code that calls esper itself, then tell `catch_up` what it did, even if it raised."""
        before = self._call(lambda: (esper.get_component(_Probe), esper._entity_count))
        try:
            self._call(function)
        except KeyError:
            self._call(self._mend_index)
            raise
        finally:
            catch_up(self._call(self._take_changes, *before))

    def _take_changes(self, untouched: object, ids: "itertools.count[int]") -> Changes:
        # Left to esper, a missing entity among these would make every later clean-up raise.
        doomed = sorted(esper._dead_entities & self.entities.keys())
        esper._dead_entities.clear()
        restarted = esper._entity_count is not ids
        if restarted:
            esper._entity_count = itertools.count(max(next(ids), next(esper._entity_count)))
        return Changes(esper.get_component(_Probe) is not untouched, restarted, doomed)

    def _mend_index(self) -> None:
        """esper lists an entity under a type before it finds that the entity does not exist."""
        for kind, holders in esper._components.items():
            holders -= {entity for entity in holders if kind not in self.entities.get(entity, ())}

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
