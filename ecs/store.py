"""One esper world, made safe to use beside others. No other module imports esper.

Entities live in esper's own tables, which `World` reads and writes directly. esper's current world is a
module global, so code that calls esper's functions runs under a lock, with esper switched to ours. The
tables record what such code changes, so that catching up costs no scan of the world.
"""

import itertools
import os
import threading
import weakref
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import esper

T = TypeVar("T")
ByKind = dict[type, Any]

_lock = threading.RLock()
_serials = itertools.count()
_abandoned: list[str] = []


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)  # a thread that held it does not exist in the child


class EsperChanges(NamedTuple):
    """What code that called esper itself has done."""

    before: dict[int, ByKind]  # for each entity, the types that were touched, with the old component or None
    deleted: set[int]


class _Entities(dict[int, ByKind]):
    """esper's table of entity -> type -> component. Only esper uses `del` and `clear` on it."""

    def __init__(self) -> None:
        self.before: dict[int, ByKind] = {}
        self.deleted: set[int] = set()

    def record(self, entity: int, kind: type) -> None:
        self.before.setdefault(entity, {}).setdefault(kind, self.get(entity, {}).get(kind))

    def __delitem__(self, entity: int) -> None:
        for kind in self[entity]:
            self.record(entity, kind)
        self.deleted.add(entity)
        self.pop(entity)

    def clear(self) -> None:
        for entity in list(self):
            del self[entity]


class Holders(set[int]):
    """The entities that have one type of component.

    esper calls `add` and `discard` just before it changes the table. The registry uses the other methods.
    """

    __slots__ = ("_entities", "_kind")

    def __init__(self, kind: type, entities: _Entities) -> None:
        self._kind, self._entities = kind, entities

    def add(self, entity: int) -> None:
        self._entities.record(entity, self._kind)
        super().add(entity)

    def discard(self, entity: object) -> None:
        self._entities.record(entity, self._kind)  # type: ignore[arg-type]
        super().discard(entity)


class _Index(dict[type, Holders]):
    """esper's table of type -> entities. esper would replace and drop the sets; here they stay."""

    def __init__(self, entities: _Entities) -> None:
        self._entities = entities

    def __missing__(self, kind: type) -> Holders:
        return self.setdefault(kind, Holders(kind, self._entities))

    def __setitem__(self, kind: type, empty: set[int]) -> None:
        pass

    def __delitem__(self, kind: type) -> None:
        pass

    def clear(self) -> None:
        for holders in self.values():
            holders.clear()


class Store:
    def __init__(self) -> None:
        self._name = f"cubelet-{next(_serials)}"
        self.entities = _Entities()
        self.index = _Index(self.entities)
        self.ids = itertools.count(1)
        self.is_lent = False
        self._cached_at = 0
        self._call(self._install)
        with _lock:
            while _abandoned:
                esper.delete_world(_abandoned.pop())
        # The collector can run in the middle of a switch, so it only leaves a note.
        weakref.finalize(self, _abandon, self._name, self.entities)

    def next_id(self) -> int:
        upcoming = next(self.ids)
        self._count_from(upcoming)
        return upcoming

    def rewind(self, entities: Iterable[int], next_id: int) -> None:
        """Have just these entities, in this order. Those that were gone come back empty."""
        ordered = {entity: self.entities.get(entity, {}) for entity in entities}
        dict.clear(self.entities)
        self.entities.update(ordered)
        self._count_from(next_id)

    def lend(self, function: Callable[[], object], version: int) -> None:
        """Run code that calls esper itself. Its cached queries are dropped if `version` has changed."""
        was_lent, self.is_lent = self.is_lent, True
        try:
            if version != self._cached_at:
                self.clear_caches()
                self._cached_at = version
            self._call(function)
        finally:
            self.is_lent = was_lent

    def clear_caches(self) -> None:
        self._call(esper.clear_cache)

    def take_changes(self) -> EsperChanges:
        entities = self.entities
        changes = EsperChanges(entities.before, entities.deleted)
        entities.before, entities.deleted = {}, set()
        ids = self._call(lambda: esper._entity_count)
        if ids is not self.ids:  # `clear_database` counts from 1 again
            self._count_from(max(next(ids), next(self.ids)))
        return changes

    def take_dead(self) -> list[int]:
        """The entities that esper was asked to delete later."""
        dead = sorted(entity for entity in self._dead if entity in self.entities)
        self._dead.clear()  # a missing entity among them would make esper's every later clean-up raise
        return dead

    def _install(self) -> None:
        esper._entities, esper._entity_count = self.entities, self.ids
        esper._components = self.index  # type: ignore[assignment]
        self._dead = esper._dead_entities

    def _count_from(self, first: int) -> None:
        self.ids = itertools.count(first)
        self._call(setattr, esper, "_entity_count", self.ids)

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        with _lock:
            previous = esper.current_world
            try:
                esper.switch_world(self._name)
                return function(*arguments)
            finally:
                esper.switch_world(previous)


def _abandon(name: str, entities: _Entities) -> None:
    dict.clear(entities)
    _abandoned.append(name)
