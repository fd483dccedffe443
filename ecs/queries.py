"""Answers to queries, kept until an entity gains or loses one of the types that they name."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from cubelet_core.arrays import Ints
from cubelet_core.errors import InvalidValueError
from ecs.columns import rows_of
from ecs.ledger import Ledger
from ecs.store import Store

T = TypeVar("T")
Kinds = tuple[type, ...]


def check_kinds(kinds: Kinds) -> None:
    if not isinstance(kinds, tuple):
        raise InvalidValueError(f"without= takes a tuple of classes, such as (Light,), not {kinds!r:.80}")
    for kind in kinds:
        if not isinstance(kind, type):
            raise InvalidValueError(f"components are asked for by class, as in Transform, not {kind!r:.80}")


class Queries:
    def __init__(self, store: Store, ledger: Ledger) -> None:
        self._store, self._ledger = store, ledger
        self._answers: dict[tuple[str, Kinds, Kinds], tuple[int, Any]] = {}

    def iterate(self, kinds: Kinds, without: Kinds) -> Iterator[tuple[Any, ...]]:
        ledger, version = self._ledger, self._ledger.version
        for match in self._matches(kinds, without):
            if ledger.version == version:
                yield match
                continue
            now = self._store.entities.get(match[0], {})
            if all(kind in now for kind in kinds) and now.keys().isdisjoint(without):
                yield (match[0], *(now[kind] for kind in kinds))

    def rows(self, kinds: Kinds, without: Kinds) -> Ints:
        """The rows of the first of `kinds`."""
        return self._cached(
            "rows", kinds, without, lambda: rows_of([match[1] for match in self._matches(kinds, without)])
        )

    def clear(self) -> None:
        self._answers.clear()

    def _matches(self, kinds: Kinds, without: Kinds) -> list[tuple[Any, ...]]:
        def search() -> list[tuple[Any, ...]]:
            return [
                (entity, *parts)
                for entity, parts in self._store.match(kinds)
                if not without or self._store.entities[entity].keys().isdisjoint(without)
            ]

        return self._cached("matches", kinds, without, search)

    def _cached(self, purpose: str, kinds: Kinds, without: Kinds, compute: Callable[[], T]) -> T:
        key = (purpose, kinds, without)
        try:
            known = self._answers[key]
        except (KeyError, TypeError):
            known = None
        if known is None:
            check_kinds(kinds)
            check_kinds(without)
        version = sum(self._ledger.accounts[kind].version for kind in (*kinds, *without))
        if known is None or known[0] != version:
            known = self._answers[key] = (version, compute())
        answer: T = known[1]
        return answer
