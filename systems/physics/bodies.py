"""The bodies that are in the engine, and whose they are."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.physics.engine import ColliderDesc, Engine, RigidBodyDesc, SavedEngine
from cubelet_core.physics.poses import ZERO, Pose, Vec, velocities_between
from systems.physics.backend import BackendChoice
from systems.physics.descriptions import BodyDescription
from systems.physics.grounds import GroundCollider, Grounds, PlacedGround

Velocities = tuple[Vec, Vec]
AT_REST: Velocities = (ZERO, ZERO)


class Activity(NamedTuple):
    placed: set[int]  # the handles of the bodies that were added, removed or moved
    woken: set[int]  # those of the bodies that were given a velocity
    grounds: set[int]  # the tags of the grounds that were added, removed, moved or edited


class KinematicMove(NamedTuple):
    origin: Pose | None  # where it stood after the last step, if it has been moved since
    velocities: Velocities | None  # in the last step, if it moved then


@dataclass(eq=False, slots=True)
class BodyRecord:
    entity: int
    handle: int  # the engine's
    desc: RigidBodyDesc
    triggers: tuple[ColliderDesc, ...]
    members: dict[int, Floats]
    pose: Pose  # where it was last put; a dynamic body goes on from there
    grounds: tuple[GroundCollider, ...]
    pose_token: object = field(default_factory=object)  # a new one each time that it is moved

    def copy(self) -> "BodyRecord":
        """`copy.copy` takes the slow way of pickling for a class with slots."""
        shape = self.desc, self.triggers, self.members
        return BodyRecord(self.entity, self.handle, *shape, self.pose, self.grounds, self.pose_token)


class SavedBodies(NamedTuple):
    engine: SavedEngine
    records: list[BodyRecord]
    kinematic_velocities: dict[int, Velocities]
    moves: dict[int, KinematicMove]
    fresh: set[int]
    changed_entities: set[int]
    activity: Activity  # what the region system has yet to take


class Bodies:
    def __init__(self, backend: BackendChoice) -> None:
        self.backend = backend
        self.before_removal: Callable[[BodyRecord], None] = lambda record: None
        self.leg_lengths: dict[int, float] = {}  # by character: the metres at which its collider floats
        self.scenery_version = 0  # rises whenever a body that is not dynamic comes, goes, changes or moves
        self.clear()

    def clear(self) -> None:
        """Forget the engine and all that is in it."""
        self.scenery_version += 1
        self.started: Engine | None = None
        self.by_entity: dict[int, BodyRecord] = {}
        self.by_handle: dict[int, BodyRecord] = {}
        self.by_member: dict[int, BodyRecord] = {}
        self.with_triggers: dict[int, BodyRecord] = {}
        self.rows: Ints = np.zeros(0, np.int64)  # the Transform row of each body handle
        # The members of what was added, changed or moved before this step.
        self.changed_entities: set[int] = set()
        self.kinematic_velocities: dict[int, Velocities] = {}  # kinematic bodies that were given a velocity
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

    def save(self) -> SavedBodies | None:
        if self.started is None:
            return None
        return SavedBodies(
            self.started.save(),
            [record.copy() for record in self.by_entity.values()],
            dict(self.kinematic_velocities),
            self.kinematic_moves(),
            set(self._fresh),
            set(self.changed_entities),
            Activity(set(self._placed), set(self._woken), set(self.grounds.changed)),
        )

    def load(
        self, saved: SavedBodies, row_of: Callable[[int], int], describe: Callable[[int], BodyDescription]
    ) -> None:
        """Call this after `clear`."""
        self.backend.get()
        self.started = saved.engine.start(self.started)
        for record in map(BodyRecord.copy, saved.records):
            if record.grounds:  # a saved field calls an object of the user's, which may have changed since
                record.grounds = describe(record.entity).grounds
            self._index(record, row_of(record.entity))
        for entity, move in saved.moves.items():
            self.resume_move(entity, move)
        self.kinematic_velocities = dict(saved.kinematic_velocities)
        self._fresh, self.changed_entities = set(saved.fresh), set(saved.changed_entities)
        self._placed, self._woken, self.grounds.changed = map(set, saved.activity)

    def wake(self, handle: int) -> None:
        self.engine.wake(handle)
        self._woken.add(handle)

    def take_activity(self) -> Activity:
        """What has happened since the last call."""
        activity = Activity(self._placed, self._woken, self.grounds.changed)
        self._placed, self._woken, self.grounds.changed = set(), set(), set()
        return activity

    def build(self, entity: int, row: int, description: BodyDescription, *, moved: bool) -> bool:
        """Make the engine agree with a description. Returns whether that took a new engine body, at rest."""
        old = self.by_entity.get(entity)
        if old and old.desc == description.desc:
            moved = moved or row != self.rows[old.handle]  # another Transform has taken the old one's place
            self._unindex(old)
            old.triggers, old.members, old.grounds = (
                description.triggers,
                description.members,
                description.grounds,
            )
            self._index(old, row)
            if moved:
                self.move(old, description.pose)
            return False
        if old:
            self._discard(old)
        if old and old.desc.kind == description.desc.kind == "kinematic":
            if entity not in self._fresh:
                self._origins.setdefault(entity, old.pose)
        else:
            self._forget_motion(entity)
            self._fresh.add(entity)
        body, pose = description.desc, description.pose
        handle = self.engine.add(body, pose)
        self._index(
            BodyRecord(
                entity, handle, body, description.triggers, description.members, pose, description.grounds
            ),
            row,
        )
        return True

    def remove(self, record: BodyRecord) -> None:
        self._discard(record)
        self._forget_motion(record.entity)

    def move(self, record: BodyRecord, pose: Pose) -> None:
        """Queries see it there at once. A kinematic body also makes the journey in the next step."""
        if record.desc.kind == "kinematic" and record.entity not in self._fresh:
            self._origins.setdefault(record.entity, record.pose)
        record.pose, record.pose_token = pose, object()
        self.engine.place(record.handle, pose)
        self._note_placed(record)

    def velocities(self, record: BodyRecord) -> Velocities:
        if record.desc.kind == "dynamic":
            return self.engine.velocity(record.handle)
        return self.kinematic_velocities.get(record.entity) or self._driven.get(record.entity, AT_REST)

    def set_velocities(self, record: BodyRecord, linear: Vec, angular: Vec) -> None:
        if record.desc.kind == "dynamic":
            self.engine.set_velocity(record.handle, linear, ZERO if record.desc.lock_rotation else angular)
            self._woken.add(record.handle)
        elif record.desc.kind == "kinematic":
            self.kinematic_velocities[record.entity] = linear, angular
            if (linear, angular) == AT_REST:
                del self.kinematic_velocities[record.entity]

    def kinematic_moves(self) -> dict[int, KinematicMove]:
        return {
            entity: KinematicMove(self._origins.get(entity), self._driven.get(entity))
            for entity in self._origins.keys() | self._driven.keys()
        }

    def resume_move(self, entity: int, move: KinematicMove) -> None:
        """Have a kinematic body that was just built go on as its predecessor would have."""
        record = self.by_entity.get(entity)
        if record and record.desc.kind == "kinematic":
            self._fresh.discard(entity)
            if move.origin:
                self._origins[entity] = move.origin
            if move.velocities:
                self._driven[entity] = move.velocities

    def begin_step(self) -> None:
        """From now on, a new kinematic body that moves has a velocity."""
        self._fresh.clear()

    def drive_kinematic(self, seconds: float) -> None:
        self._driven = {}
        for entity, origin in self._origins.items():
            record = self.by_entity[entity]
            self.engine.place(record.handle, origin)
            self.engine.set_next_kinematic_pose(record.handle, record.pose)
            self._driven[entity] = velocities_between(origin, record.pose, seconds)
        self._origins.clear()

    def _index(self, record: BodyRecord, row: int) -> None:
        self.by_entity[record.entity] = self.by_handle[record.handle] = record
        self.by_member.update(dict.fromkeys(record.members, record))
        if record.triggers:
            self.with_triggers[record.entity] = record
        if record.handle >= len(self.rows):
            self.rows = np.concatenate([self.rows, np.zeros(record.handle + 16, np.int64)])
        self.rows[record.handle] = row
        self._note_placed(record)

    def _note_placed(self, record: BodyRecord) -> None:
        self.scenery_version += record.desc.kind != "dynamic"
        self.changed_entities.update(record.members)
        self._placed.add(record.handle)
        for collider in record.grounds:
            self.grounds.put(
                PlacedGround(
                    collider, record.handle, record.pose_token, record.pose @ collider.body_from_ground
                )
            )

    def _unindex(self, record: BodyRecord) -> None:
        self.scenery_version += record.desc.kind != "dynamic"
        del self.by_entity[record.entity], self.by_handle[record.handle]
        self.with_triggers.pop(record.entity, None)
        for member in record.members:
            if self.by_member.get(member) is record:  # it may have gone to another body
                del self.by_member[member]
        for collider in record.grounds:
            self.grounds.remove(collider)
        self._placed.add(record.handle)
        self.changed_entities.update(record.members)

    def _discard(self, record: BodyRecord) -> None:
        self.before_removal(record)
        self._unindex(record)
        self.engine.remove(record.handle)

    def _forget_motion(self, entity: int) -> None:
        for motions in (self.kinematic_velocities, self._origins, self._driven):
            motions.pop(entity, None)
