"""Tells when colliders begin and cease to touch."""

from dataclasses import dataclass

from cubelet_core.physics.poses import Vec
from systems.physics.bodies import Bodies


@dataclass(frozen=True)
class ContactBegan:
    """Two colliders, the older entity first, pressed on each other during the step.

    `point` is in the world, `normal` points from `a` to `b`, and `impulse` is along it, in N·s.
    """

    a: int
    b: int
    point: Vec
    normal: Vec
    impulse: float


@dataclass(frozen=True)
class ContactEnded:
    """They came apart, or one was removed; so either entity may be gone."""

    a: int
    b: int


class Contacts:
    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies
        self._partners: dict[int, set[int]] = {}

    def update(self, changed_entities: set[int]) -> list[object]:
        """The events of a step in which only these colliders were moved, added or removed."""
        records = self._bodies.by_member
        handles = sorted({records[entity].handle for entity in changed_entities if entity in records})
        now = {(contact.a, contact.b): contact for contact in self._bodies.engine.contacts(handles)}
        before = {(min(a, b), max(a, b)) for a in changed_entities for b in self._partners.get(a, ())}
        events: list[object] = []
        for a, b in sorted(before - now.keys()):
            for one, other in ((a, b), (b, a)):
                self._partners[one].remove(other)
                if not self._partners[one]:
                    del self._partners[one]
            events.append(ContactEnded(a, b))
        for a, b in sorted(now.keys() - before):
            if now[a, b].impulse > 0 and b not in self._partners.get(a, ()):
                self._partners.setdefault(a, set()).add(b)
                self._partners.setdefault(b, set()).add(a)
                events.append(ContactBegan(*now[a, b]))
        return events
