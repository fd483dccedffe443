"""Tells what enters and leaves triggers. They are overlap queries, so they are alike on every engine."""

from dataclasses import dataclass

import numpy as np

from cubelet_core.physics.engine import Part
from cubelet_core.physics.poses import Pose
from cubelet_core.physics.shapes import Boxes, Triangles
from ecs.table import Columns
from systems.physics.bodies import Bodies, Record
from systems.physics.frames import pose_of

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
        self._placed: dict[int, tuple[Record, Part, Pose]] = {}
        self._entities, self._balls = (
            np.empty(0, np.int64),
            np.empty((0, 4)),
        )  # a centre and a radius for each
        self._inside: dict[int, set[int]] = {}

    def update(self, stirred: set[int]) -> list[object]:
        """The events of a step, in which only the colliders `stirred` were moved, added or removed."""
        records = {record for entity in stirred if (record := self._bodies.by_member.get(entity))}
        suspects = self._place(stirred, records) | self._near(records)
        suspects.update(trigger for trigger, inside in self._inside.items() if not inside.isdisjoint(stirred))
        events: list[object] = []
        for trigger in sorted(suspects):
            before = self._inside.pop(trigger, set())
            now = self._overlapping(*self._placed[trigger]) if trigger in self._placed else set()
            if now:
                self._inside[trigger] = now
            events += [TriggerEnded(trigger, other) for other in sorted(before - now)]
            events += [TriggerBegan(trigger, other) for other in sorted(now - before)]
        return events

    def _place(self, stirred: set[int], records: set[Record]) -> set[int]:
        """Bring the triggers that were themselves stirred up to date, and return them."""
        changed = {entity for entity in stirred if self._placed.pop(entity, None)}
        for record in records:
            for part in record.triggers:
                self._placed[part.tag] = record, part, self._pose(record) @ part.body_from_part
                changed.add(part.tag)
        if changed:
            self._entities = np.array(list(self._placed), np.int64)
            balls = [(*pose.position, part.shape.reach) for _, part, pose in self._placed.values()]
            self._balls = np.array(balls).reshape(-1, 4)
        return changed

    def _near(self, records: set[Record]) -> set[int]:
        if len(records) > _FEW or len(self._placed) <= len(records):
            return set(self._placed)
        near = np.zeros(len(self._balls), np.bool_)
        for record in records:
            gaps = np.linalg.norm(self._balls[:, :3] - self._pose(record).position, axis=1)
            near |= gaps <= self._balls[:, 3] + record.body.reach()
        return set(self._entities[near].tolist())

    def _overlapping(self, owner: Record, trigger: Part, pose: Pose) -> set[int]:
        assert not isinstance(trigger.shape, Triangles | Boxes)
        found = set()
        for entity in self._bodies.engine.overlaps(trigger.shape, pose, trigger.mask):
            record = self._bodies.by_member[entity]
            if record is not owner and record.body.kind != "fixed":
                part = next(part for part in record.body.parts if part.tag == entity)
                if part.mask >> trigger.layer & trigger.mask >> part.layer & 1:
                    found.add(entity)
        return found

    def _pose(self, record: Record) -> Pose:
        if record.body.kind != "dynamic":
            return record.pose
        return pose_of(self._transforms, self._bodies.rows[record.number])
