"""How systems learn what changed, so that an unchanged entity costs them nothing."""

from functools import cache

WHOLE = "*"
"""Stands for a field name where the whole component was added, replaced or removed."""


class Hierarchy:
    """Give this to `World.watch` to hear of entities whose parent changed."""


class ChangeLog(dict[int, frozenset[str]]):
    """The entities whose watched components changed since the last `take`. Made by `World.watch`.

    An entity that was both spawned and despawned since then is left out, so a log that is seldom taken
    grows no larger than the world. It is a dict so that asking whether it is empty calls no Python.
    """

    __slots__ = ("_newest_taken",)

    def __init__(self) -> None:
        self._newest_taken = 0

    def mark(self, entity: int, field: str = WHOLE) -> None:
        known = self.get(entity)
        if known is None:
            self[entity] = _only(field)
        elif field not in known:
            self[entity] = known | _only(field)

    def note_despawn(self, entity: int) -> None:
        if entity > self._newest_taken:
            self.pop(entity, None)

    def peek(self) -> list[int]:
        """The entities, lowest first. They stay in the log until the reader removes them."""
        entities = sorted(self)
        self._newest_taken = max(self._newest_taken, *entities[-1:], 0)
        return entities

    def take(self) -> dict[int, frozenset[str]]:
        """Empty the log. Gives each entity, lowest first and maybe gone by now, with its changed fields."""
        taken = dict(sorted(self.items()))
        self.clear()
        self._newest_taken = max(self._newest_taken, max(taken, default=0))
        return taken


@cache
def _only(field: str) -> frozenset[str]:
    """Shared, since a set for each new entity in each log would outweigh the entities."""
    return frozenset((field,))
