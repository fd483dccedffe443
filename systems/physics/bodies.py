"""The bodies that are in the engine, and whose they are."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.physics.engine import Body, Engine, Part
from cubelet_core.physics.poses import ZERO, Pose, Vec, velocities_between
from systems.physics.backend import BackendChoice
from systems.physics.blueprints import Blueprint
from systems.physics.grounds import GroundPart, Grounds, PlacedGround

Velocities = tuple[Vec, Vec]
AT_REST: Velocities = (ZERO, ZERO)


class Activity(NamedTuple):
    placed: set[int]  # the numbers of the bodies that were added, removed or moved
    woken: set[int]  # those of the bodies that were given a velocity
    grounds: set[int]  # the tags of the grounds that were added, removed, moved or edited


class KinematicMove(NamedTuple):
    origin: Pose | None  # where it stood after the last step, if it has been moved since
    velocities: Velocities | None  # in the last step, if it moved then


@dataclass(eq=False, slots=True)
class Record:
    entity: int
    number: int  # the engine's
    body: Body
    triggers: tuple[Part, ...]
    members: dict[int, Floats]
    pose: Pose  # where it was last put; a dynamic body goes on from there
    grounds: tuple[GroundPart, ...]
    placing: object = field(default_factory=object)  # a new one each time that it is moved


class Bodies:
    def __init__(self, backend: BackendChoice) -> None:
        self.backend = backend
        self.before_removal: Callable[[Record], None] = lambda record: None
        self.clear()

    def clear(self) -> None:
        """Forget the engine and all that is in it."""
        self.started: Engine | None = None
        self.by_entity: dict[int, Record] = {}
        self.by_number: dict[int, Record] = {}
        self.by_member: dict[int, Record] = {}
        self.with_triggers: dict[int, Record] = {}
        self.rows: Ints = np.zeros(0, np.int64)  # the Transform row of each body number
        self.disturbed: set[int] = set()  # the members of what was added, changed or moved before this step
        self.coasting: dict[int, Velocities] = {}  # kinematic bodies that were given a velocity
        self.grounds = Grounds()
        self._placed: set[int] = set()
        self._woken: set[int] = set()
        self._fresh: set[int] = set()  # bodies that have not been through a step
        self._origins: dict[int, Pose] = {}  # where the kinematic bodies that were moved stood before
        self._driven: dict[int, Velocities] = {}  # how fast they went in the last step

    @property
    def engine(self) -> Engine:
        if self.started is None:
            self.started = self.backend.get().start()
        return self.started

    def take_activity(self) -> Activity:
        """What has happened since the last call."""
        activity = Activity(self._placed, self._woken, self.grounds.take_changed())
        self._placed, self._woken = set(), set()
        return activity

    def build(self, entity: int, row: int, blueprint: Blueprint, *, moved: bool) -> bool:
        """Make the engine agree with a blueprint. Returns whether that took a new engine body, at rest."""
        old = self.by_entity.get(entity)
        if old and old.body == blueprint.body:
            moved = moved or row != self.rows[old.number]  # another Transform has taken the old one's place
            self._unlist(old)
            old.triggers, old.members, old.grounds = blueprint.triggers, blueprint.members, blueprint.grounds
            self._list(old, row)
            if moved:
                self.move(old, blueprint.pose)
            return False
        if old:
            self._discard(old)
        if old and old.body.kind == blueprint.body.kind == "kinematic":
            if entity not in self._fresh:
                self._origins.setdefault(entity, old.pose)
        else:
            self._forget_motion(entity)
            self._fresh.add(entity)
        body, pose = blueprint.body, blueprint.pose
        number = self.engine.add(body, pose)
        self._list(
            Record(entity, number, body, blueprint.triggers, blueprint.members, pose, blueprint.grounds), row
        )
        return True

    def remove(self, record: Record) -> None:
        self._discard(record)
        self._forget_motion(record.entity)

    def move(self, record: Record, pose: Pose) -> None:
        """Queries see it there at once. A kinematic body also makes the journey in the next step."""
        if record.body.kind == "kinematic" and record.entity not in self._fresh:
            self._origins.setdefault(record.entity, record.pose)
        record.pose, record.placing = pose, object()
        self.engine.place(record.number, pose)
        self._announce(record)

    def velocities(self, record: Record) -> Velocities:
        if record.body.kind == "dynamic":
            return self.engine.velocity(record.number)
        return self.coasting.get(record.entity) or self._driven.get(record.entity, AT_REST)

    def set_velocities(self, record: Record, linear: Vec, angular: Vec) -> None:
        if record.body.kind == "dynamic":
            self.engine.set_velocity(record.number, linear, ZERO if record.body.lock_rotation else angular)
            self._woken.add(record.number)
        elif record.body.kind == "kinematic":
            self.coasting[record.entity] = linear, angular
            if (linear, angular) == AT_REST:
                del self.coasting[record.entity]

    def kinematic_moves(self) -> dict[int, KinematicMove]:
        return {
            entity: KinematicMove(self._origins.get(entity), self._driven.get(entity))
            for entity in self._origins.keys() | self._driven.keys()
        }

    def resume_move(self, entity: int, move: KinematicMove) -> None:
        """Have a kinematic body that was just built go on as its predecessor would have."""
        record = self.by_entity.get(entity)
        if record and record.body.kind == "kinematic":
            self._fresh.discard(entity)
            if move.origin:
                self._origins[entity] = move.origin
            if move.velocities:
                self._driven[entity] = move.velocities

    def age(self) -> None:
        """A step begins: from now on, a new kinematic body that moves has a velocity."""
        self._fresh.clear()

    def drive_kinematic(self, seconds: float) -> None:
        self._driven = {}
        for entity, origin in self._origins.items():
            record = self.by_entity[entity]
            self.engine.place(record.number, origin)
            self.engine.drive(record.number, record.pose)
            self._driven[entity] = velocities_between(origin, record.pose, seconds)
        self._origins.clear()

    def _list(self, record: Record, row: int) -> None:
        self.by_entity[record.entity] = self.by_number[record.number] = record
        self.by_member.update(dict.fromkeys(record.members, record))
        if record.triggers:
            self.with_triggers[record.entity] = record
        if record.number >= len(self.rows):
            self.rows = np.resize(self.rows, 2 * record.number + 16)
        self.rows[record.number] = row
        self._announce(record)

    def _announce(self, record: Record) -> None:
        self.disturbed.update(record.members)
        self._placed.add(record.number)
        for part in record.grounds:
            self.grounds.put(
                PlacedGround(part, record.number, record.placing, record.pose @ part.body_from_ground)
            )

    def _unlist(self, record: Record) -> None:
        del self.by_entity[record.entity], self.by_number[record.number]
        self.with_triggers.pop(record.entity, None)
        for member in record.members:
            if self.by_member.get(member) is record:  # it may have gone to another body
                del self.by_member[member]
        for part in record.grounds:
            self.grounds.remove(part)
        self._placed.add(record.number)
        self.disturbed.update(record.members)

    def _discard(self, record: Record) -> None:
        self.before_removal(record)
        self._unlist(record)
        self.engine.remove(record.number)

    def _forget_motion(self, entity: int) -> None:
        for motions in (self.coasting, self._origins, self._driven):
            motions.pop(entity, None)
