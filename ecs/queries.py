"""Cached queries. Each is patched for the entities that gained or lost one of the types that it names."""

from bisect import bisect_left
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import numpy as np

from cubelet_core.arrays import Ints
from cubelet_core.errors import InvalidValueError
from ecs.registry import Kinds, Registry

Match = tuple[Any, ...]  # an entity and its components

_ENTITY = itemgetter(0)
_FEW = 32  # changes; with more than these and a sixty-fourth of the matches, a new search is quicker


def check_kinds(kinds: Kinds) -> None:
    if not isinstance(kinds, tuple):
        raise InvalidValueError(f"without= takes a tuple of classes, such as (Light,), not {kinds!r:.80}")
    for kind in kinds:
        if not isinstance(kind, type):
            raise InvalidValueError(f"components are asked for by class, as in Transform, not {kind!r:.80}")


class Query:
    def __init__(self, registry: Registry, kinds: Kinds, without: Kinds) -> None:
        check_kinds(kinds)
        check_kinds(without)
        self._registry, self._kinds, self._without = registry, kinds, without
        # A query for cameras with a Transform need not hear of every other Transform.
        self._changed = registry.subscribe((*kinds, *without), self._rarest(), fields=False)
        self._matches: list[Match] | None = None  # lowest entity first
        self._rows: Ints | None = None
        self._loops = 0  # under way over the matches, which are then patched in a copy

    def __iter__(self) -> Iterator[Match]:
        registry, matches = self._registry, self._current()
        version = registry.version
        try:
            self._loops += 1
            for match in matches:
                if registry.version == version:
                    yield match
                elif now := self._match(match[0]):
                    yield now
        finally:
            self._loops -= 1

    def rows(self) -> Ints:
        """The rows of the first type."""
        matches = self._current()
        if self._rows is None:
            self._rows = np.array([match[1].row for match in matches], np.int64)
        self._rows.flags.writeable = False
        return self._rows

    def _current(self) -> list[Match]:
        if self._matches is not None and not self._changed:
            return self._matches
        matches, self._matches = self._matches, None  # so that an interrupted patch is not trusted
        if matches is None or len(self._changed) > _FEW + len(matches) // 64:
            matches, self._rows = self._search(), None
        else:
            matches = self._patched(matches[:] if self._loops else matches)
        self._changed.clear()
        self._changed.newest_seen = max(self._changed.newest_seen, matches[-1][0] if matches else 0)
        self._matches = matches
        return matches

    def _search(self) -> list[Match]:
        candidates = [entity for kind in self._rarest() for entity in self._registry.index(kind)]
        return list(filter(None, map(self._match, sorted(candidates))))

    def _rarest(self) -> Kinds:
        """The type that the fewest entities have; nothing in a query for nothing."""
        return tuple(sorted(self._kinds, key=lambda kind: self._registry.info(kind).count)[:1])

    def _patched(self, matches: list[Match]) -> list[Match]:
        rows = self._rows if len(self._changed) <= _FEW else None
        for entity in self._changed.peek():
            at, match = bisect_left(matches, entity, key=_ENTITY), self._match(entity)
            end = at + (at < len(matches) and matches[at][0] == entity)
            matches[at:end] = new = [match] if match else []
            if rows is not None and (new or end > at):
                rows = np.concatenate(
                    [rows[:at], np.array([each[1].row for each in new], np.int64), rows[end:]]
                )
        self._rows = rows
        return matches

    def _match(self, entity: int) -> Match | None:
        present = self._registry.entities.get(entity, {})
        if self._without and not present.keys().isdisjoint(self._without):
            return None
        try:
            return (entity, *map(present.__getitem__, self._kinds))
        except KeyError:
            return None
