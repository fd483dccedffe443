"""How systems learn what changed, so that an unchanged entity costs them nothing."""

WHOLE = "*"
"""Stands for a field name where the whole component was added, replaced or removed."""


class Hierarchy:
    """Give this to `World.watch` to hear of entities whose parent changed."""


class ChangeLog:
    """The entities whose watched components changed since the last `take`. Made by `World.watch`.

    An entity that was both spawned and despawned since then is left out, so a log that is seldom taken
    grows no larger than the world.
    """

    __slots__ = ("_fields", "_newest_taken")

    def __init__(self) -> None:
        self._fields: dict[int, set[str]] = {}
        self._newest_taken = 0

    def __bool__(self) -> bool:
        return bool(self._fields)

    def mark(self, entity: int, field: str = WHOLE) -> None:
        self._fields.setdefault(entity, set()).add(field)

    def note_despawn(self, entity: int) -> None:
        if entity > self._newest_taken:
            self._fields.pop(entity, None)

    def take(self) -> dict[int, set[str]]:
        """Empty the log. Gives each entity, lowest first and maybe gone by now, with its changed fields."""
        taken, self._fields = self._fields, {}
        self._newest_taken = max(self._newest_taken, max(taken, default=0))
        return dict(sorted(taken.items()))
