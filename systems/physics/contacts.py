"""Tells when colliders begin and cease to touch."""

from dataclasses import dataclass

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.physics.poses import Vec
from systems.physics.bodies import Bodies

# How far a body may shift, in metres and in the terms of its quaternion, before its contacts are read again.
_SLACK = np.array([1e-3] * 3 + [2e-4] * 4)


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
        self._poses = np.zeros((0, 7))  # by body handle, as of when its contacts were last read
        self._was_stirred = np.zeros(0, np.bool_)  # by body handle, in its last step
        self._close: set[int] = set()  # colliders that lie by another, and may press on it without moving

    def stirred(self, handles: Ints, poses: Floats) -> Ints:
        """Those of some bodies that have moved far enough for their contacts to change."""
        if len(self._poses) < len(self._bodies.rows):
            self._poses = np.full((len(self._bodies.rows), 7), np.inf)
            self._was_stirred = np.zeros(len(self._poses), np.bool_)
        is_stirred = (np.abs(poses - self._poses[handles]) > _SLACK).any(axis=1)
        self._poses[handles[is_stirred]] = poses[is_stirred]
        # An engine finds contacts before it moves bodies, so those of the new place come a step later.
        self._was_stirred[handles], is_stirred = is_stirred, is_stirred | self._was_stirred[handles]
        if self._close:
            records = filter(None, map(self._bodies.by_member.get, self._close))
            is_stirred |= np.isin(handles, [record.handle for record in records])
        return np.asarray(handles[is_stirred])

    def update(self, changed_entities: set[int]) -> list[object]:
        """The events of a step in which only these colliders were moved, added or removed."""
        if not changed_entities:
            return []
        records = self._bodies.by_member
        self._close -= changed_entities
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
            if b in self._partners.get(a, ()):
                continue
            if now[a, b].impulse <= 0:
                self._close.update(n for n in (a, b) if n in records and records[n].desc.kind == "dynamic")
            else:
                self._partners.setdefault(a, set()).add(b)
                self._partners.setdefault(b, set()).add(a)
                events.append(ContactBegan(*now[a, b]))
        return events
