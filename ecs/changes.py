"""How systems learn what changed, so that an unchanged entity costs them nothing."""

from collections.abc import Collection, Iterable
from functools import cache
from itertools import repeat

WHOLE = "*"
"""Stands for a field name where the whole component was added, replaced or removed."""


class Hierarchy:
    """Give this to `World.watch` to hear of entities whose parent changed."""


class ChangeLog(dict[int, frozenset[str]]):
    """The entities whose watched components changed since the last `take`. Made by `World.watch`.

    An entity that was both spawned and despawned since then is left out, so a log that is seldom taken
    grows no larger than the world. It is a dict so that asking whether it is empty calls no Python.
    """

    __slots__ = ("newest_seen",)

    def __init__(self) -> None:
        self.newest_seen = 0  # the reader knows of no entity with a higher id

    def mark(self, entity: int, field: str = WHOLE) -> None:
        known = self.get(entity)
        if known is None:
            self[entity] = _only(field)
        elif field not in known:
            self[entity] = known | _only(field)

    def mark_all(self, entities: Collection[int]) -> None:
        if not self or self.keys().isdisjoint(entities):
            self.update(zip(entities, repeat(_only(WHOLE))))
        else:
            for entity in entities:
                self.mark(entity)

    def drop_unseen(self, despawned: Iterable[int]) -> None:
        for entity in despawned:
            if entity > self.newest_seen:
                self.pop(entity, None)

    def peek(self) -> list[int]:
        """The entities, lowest first. They stay in the log until the reader removes them.

        A system that clears its log only when it has finished loses nothing if it is interrupted.
        """
        entities = sorted(self)
        if entities and entities[-1] > self.newest_seen:
            self.newest_seen = entities[-1]
        return entities

    def take(self) -> dict[int, frozenset[str]]:
        """Empty the log. Gives each entity, lowest first and maybe gone by now, with its changed fields."""
        taken = {entity: self[entity] for entity in self.peek()}
        self.clear()
        return taken


@cache
def _only(field: str) -> frozenset[str]:
    """Shared, since a set for each new entity in each log would outweigh the entities."""
    return frozenset((field,))
