"""Tells what enters and leaves triggers. They are overlap queries, so they are alike on every engine."""

from dataclasses import dataclass

import numpy as np

from cubelet_core.physics.engine import ColliderDesc
from cubelet_core.physics.poses import Pose
from cubelet_core.physics.shapes import Boxes, Triangles
from ecs.table import Columns
from systems.physics.bodies import Bodies, BodyRecord
from systems.physics.frames import pose_of
from systems.physics.legs import Legs

_FEW = 64  # moving colliders; with more, finding the triggers near them costs more than asking them all


@dataclass(frozen=True)
class TriggerBegan:
    """The collider `other`, of a dynamic or kinematic body, now overlaps the collider `trigger`."""

    trigger: int
    other: int


@dataclass(frozen=True)
class TriggerEnded:
    """It has left, or one of the two was removed; so either entity may be gone."""

    trigger: int
    other: int


class Triggers:
    def __init__(self, bodies: Bodies, transforms: Columns) -> None:
        self._bodies, self._transforms = bodies, transforms
        self._legs = Legs(bodies)
        self._placed: dict[int, tuple[BodyRecord, ColliderDesc, Pose]] = {}
        # A centre and a radius for each.
        self._entities, self._balls = np.empty(0, np.int64), np.empty((0, 4))
        self._inside: dict[int, set[int]] = {}

    def update(self, changed_entities: set[int]) -> list[object]:
        """The events of a step in which only these colliders were moved, added or removed."""
        records = {record for entity in changed_entities if (record := self._bodies.by_member.get(entity))}
        candidates = self._place(changed_entities, records) | self._near(records)
        candidates.update(
            trigger for trigger, inside in self._inside.items() if not inside.isdisjoint(changed_entities)
        )
        events: list[object] = []
        legs = self._legs.placed(self._transforms) if candidates else None
        for trigger in sorted(candidates):
            before = self._inside.pop(trigger, set())
            now = self._overlapping(*self._placed[trigger], legs) if trigger in self._placed else set()
            if now:
                self._inside[trigger] = now
            events += [TriggerEnded(trigger, other) for other in sorted(before - now)]
            events += [TriggerBegan(trigger, other) for other in sorted(now - before)]
        return events

    def _place(self, changed_entities: set[int], records: set[BodyRecord]) -> set[int]:
        """Update the poses of the triggers that have changed, and return those triggers."""
        changed = {entity for entity in changed_entities if self._placed.pop(entity, None)}
        for record in records:
            for collider in record.triggers:
                self._placed[collider.tag] = (
                    record,
                    collider,
                    self._pose(record) @ collider.body_from_collider,
                )
                changed.add(collider.tag)
        if changed:
            self._entities = np.array(list(self._placed), np.int64)
            balls = [
                (*pose.position, collider.shape.bounding_radius)
                for _, collider, pose in self._placed.values()
            ]
            self._balls = np.array(balls).reshape(-1, 4)
        return changed

    def _near(self, records: set[BodyRecord]) -> set[int]:
        if len(records) > _FEW or len(self._placed) <= len(records):
            return set(self._placed)
        near = np.zeros(len(self._balls), np.bool_)
        for record in records:
            gaps = np.linalg.norm(self._balls[:, :3] - self._pose(record).position, axis=1)
            reach = record.desc.bounding_radius() + self._bodies.leg_lengths.get(record.entity, 0.0)
            near |= gaps <= self._balls[:, 3] + reach
        return set(self._entities[near].tolist())

    def _overlapping(
        self, owner: BodyRecord, trigger: ColliderDesc, pose: Pose, legs: Legs | None
    ) -> set[int]:
        assert not isinstance(trigger.shape, Triangles | Boxes)
        found = set()
        entities = self._bodies.engine.queries.overlaps(trigger.shape, pose, trigger.mask)
        if legs:
            entities |= legs.overlaps(trigger.shape, pose, trigger.mask)
        for entity in entities:
            record = self._bodies.by_member[entity]
            if record is not owner and record.desc.kind != "fixed":
                collider = next(collider for collider in record.desc.colliders if collider.tag == entity)
                if collider.mask >> trigger.layer & trigger.mask >> collider.layer & 1:
                    found.add(entity)
        return found

    def _pose(self, record: BodyRecord) -> Pose:
        if record.desc.kind != "dynamic":
            return record.pose
        return pose_of(self._transforms, self._bodies.rows[record.handle])
