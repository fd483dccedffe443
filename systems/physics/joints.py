"""Keeps an engine joint for each `Joint` whose two bodies are there."""

import math
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

from components.physics import Joint
from cubelet_core.arrays import Ints
from cubelet_core.errors import EntityError, InvalidValueError, PhysicsError
from cubelet_core.physics.engine import RigidBodyDesc
from cubelet_core.physics.joints import JointDesc, joint_position
from cubelet_core.physics.poses import ORIGIN
from ecs.changes import WHOLE
from ecs.world import World
from systems.physics import motors
from systems.physics.bodies import Bodies, BodyRecord
from systems.physics.descriptions import errors_at
from systems.physics.joint_descriptions import (
    TETHERS,
    Ends,
    Frames,
    check_joint,
    find_ends,
    find_frames,
    is_driven,
)
from systems.physics.joint_states import JointState, measure

_PLACING_FIELDS = (WHOLE, "joint_type", "connected_body", "anchor", "connected_anchor", "axis", "enabled")
_MOTOR_FIELDS = frozenset(("motor_speed", "motor_torque", "motor_target"))


class SavedJoint(NamedTuple):
    """What a snapshot or a save keeps of a joint, beside its component."""

    frames: Frames | None  # None where they follow from the bodies' present poses
    detached: bool  # it has lost one of its bodies
    position: float | None = None  # as `_Attachment` has it
    motor: motors.Motor | None = None


@dataclass(slots=True)
class _Attachment:
    """It outlasts the engine's joint, so that a body can be rebuilt without its joints shifting."""

    ends: Ends | None = None
    frames: Frames | None = None
    handle: int | None = None  # the engine's
    desc: JointDesc | None = None  # while it has a handle
    # A driven joint's as of the last step, by which turns are counted; a tether's when it was made.
    position: float | None = None
    motor: motors.Motor | None = None
    named: tuple[int, ...] = ()  # the entities whose place in the hierarchy decides the ends
    # A joint that never had two bodies is a fault. One that loses a body only stops acting.
    was_whole: bool = False
    detached: bool = False


class SavedJoints(NamedTuple):
    """All that `Joints` knows, for an engine that is saved with its handles."""

    attachments: dict[int, _Attachment]
    running: set[int]
    ground: int | None


class Joints:
    def __init__(self, world: World, bodies: Bodies) -> None:
        self._world, self._bodies = world, bodies
        self._log = world.watch(Joint)
        self._attachments: dict[int, _Attachment] = {}
        self._by_entity: dict[int, set[int]] = {}  # the joints that name an entity, or end at it
        self._stale: set[int] = set()
        self.driven: dict[int, set[int]] = {}  # the joints with limits or a motor, by their bodies' handles
        self._running: set[int] = set()  # those of them to drive even if their bodies sleep
        self._ground: int | None = None
        bodies.before_removal = self._remove_from_body

    def apply(self, rebuilt: list[int], regrouped: Iterable[int]) -> list[str]:
        """Returns the faults. `rebuilt` have new engine bodies; `regrouped` may belong to other bodies."""
        for entity in (*rebuilt, *regrouped) if self._by_entity else ():
            self._stale.update(self._by_entity.get(entity, ()))
        if not (self._log or self._stale):
            return []
        for entity in self._log.peek():
            if self._log[entity] <= _MOTOR_FIELDS and self._retune(entity):
                continue
            self._remove(entity)
            if not self._log[entity].isdisjoint(_PLACING_FIELDS):
                self._unindex(entity)
                self._attachments.pop(entity, None)
        self._log.clear()
        faults = []
        for entity in sorted(self._stale):
            try:
                with errors_at(self._world, entity):
                    self._update(entity)
            except PhysicsError as fault:
                faults.append(str(fault))
            else:
                self._stale.discard(entity)
        return faults

    def drive(self, awake: Ints, seconds: float) -> None:
        """Set the motors for a step. `awake` are the bodies that the last step may have moved."""
        engine, records = self._bodies.engine, self._bodies.by_entity
        placed = [records[entity].handle for entity in self._bodies.changed_entities if entity in records]
        moved = self.driven.keys() & [*awake.tolist(), *placed]
        for entity in sorted(self._running.union(*(self.driven[handle] for handle in moved))):
            attachment, joint = self._attachments[entity], self._world.get(entity, Joint)
            desc = attachment.desc
            assert desc is not None
            assert attachment.handle is not None
            frames = (
                engine.pose(desc.body) @ desc.body_from_joint,
                engine.pose(desc.other) @ desc.other_from_joint,
            )
            before = attachment.position or 0.0
            attachment.position = position = joint_position(desc.kind, *frames, before)
            last, travel = (
                (attachment.motor, position - before) if attachment.motor else (motors.Motor(position), 0)
            )
            attachment.motor = motor = motors.advance(joint, last, position, travel, seconds)
            engine.drive_joint(
                attachment.handle, position, motor.wanted + motor.trim, motors.max_force(joint)
            )
            is_running = motors.is_running(joint, motor)
            if is_running or entity in self._running:
                for handle in self._dynamic_ends(desc):
                    self._bodies.wake(handle)
            (self._running.add if is_running else self._running.discard)(entity)

    def measure(self, entity: int) -> JointState:
        joint, attachment = self._world.get(entity, Joint), self._attachments.get(entity)
        if joint.joint_type in ("fixed", "ball"):
            raise EntityError(f"{self._world.describe(entity)}: a {joint.joint_type} joint has no position")
        if not (attachment and attachment.ends and attachment.frames) or attachment.detached:
            raise EntityError(f"{self._world.describe(entity)}: its Joint is disabled, or has lost a body")
        near = attachment.position if is_driven(joint) else None
        return measure(self._world, self._bodies, joint, attachment.ends, attachment.frames, near or 0.0)

    def states(self) -> dict[int, SavedJoint]:
        return {
            entity: SavedJoint(each.frames, each.detached and each.was_whole, each.position, each.motor)
            for entity, each in self._attachments.items()
        }

    def is_as_posed(self, entity: int) -> bool:
        """Whether a joint that was made now would have the frames that this one has."""
        attachment = self._attachments[entity]
        if attachment.detached or not (attachment.frames and attachment.ends):
            return True
        now = find_frames(self._world, entity, self._world.get(entity, Joint), attachment.ends)
        pairs = zip(now, attachment.frames, strict=True)
        return all(math.dist((*a[0], *a[1]), (*b[0], *b[1])) < 1e-9 for a, b in pairs)

    def save(self) -> SavedJoints:
        return SavedJoints(
            {n: copy(each) for n, each in self._attachments.items()}, set(self._running), self._ground
        )

    def load(self, saved: SavedJoints) -> None:
        """Call this after `restart`."""
        self._attachments = {entity: copy(each) for entity, each in saved.attachments.items()}
        self._running, self._ground, self._stale = set(saved.running), saved.ground, set()
        for entity, attachment in self._attachments.items():
            for key in attachment.named:
                self._by_entity.setdefault(key, set()).add(entity)
            if (desc := attachment.desc) and desc.is_driven:
                for handle in {desc.body, desc.other} & self._bodies.by_handle.keys():
                    self.driven.setdefault(handle, set()).add(entity)

    def discard_changes(self) -> None:
        """The assignments of a load or a restore must not pass for the user's."""
        self._log.take()

    def restart(self, states: dict[int, SavedJoint]) -> None:
        """Have every joint made anew in another engine, as it once sat in its bodies."""
        self._by_entity, self._ground, self.driven, self._running = {}, None, {}, set()
        self._attachments = {
            entity: _Attachment(
                frames=None if state.detached else state.frames,
                was_whole=state.detached or bool(state.frames),
                position=state.position,
                motor=state.motor,
            )
            for entity, state in states.items()
        }
        self._stale = {entity for entity, _ in self._world.query(Joint)}

    def _dynamic_ends(self, desc: JointDesc) -> list[int]:
        records = map(self._bodies.by_handle.get, (desc.body, desc.other))
        return [record.handle for record in records if record and record.desc.kind == "dynamic"]

    def _retune(self, entity: int) -> bool:
        """Take in a change to a motor without making the joint anew, if the engine's can stay."""
        attachment, joint = self._attachments.get(entity), self._world.try_get(entity, Joint)
        if not (attachment and attachment.desc and attachment.desc.is_driven and joint and is_driven(joint)):
            return False
        try:
            check_joint(joint)
        except InvalidValueError:  # making it anew reports that
            return False
        self._running.add(entity)
        return True

    def _remove_from_body(self, record: BodyRecord) -> None:
        for entity in sorted(self._by_entity.get(record.entity, ())):
            self._remove(entity)

    def _remove(self, entity: int) -> None:
        """Take a joint out of the engine, and have it looked at again."""
        self._stale.add(entity)
        if (attachment := self._attachments.get(entity)) and attachment.handle is not None:
            self._bodies.engine.remove_joint(attachment.handle)
            assert attachment.desc is not None
            for handle in (attachment.desc.body, attachment.desc.other):
                self.driven.get(handle, set()).discard(entity)
                if not self.driven.get(handle):
                    self.driven.pop(handle, None)
            self._running.discard(entity)
            attachment.handle = attachment.desc = None

    def _unindex(self, entity: int) -> None:
        for key in self._attachments[entity].named if entity in self._attachments else ():
            self._by_entity[key].discard(entity)
            if not self._by_entity[key]:
                del self._by_entity[key]

    def _update(self, entity: int) -> None:
        joint, bodies = self._world.try_get(entity, Joint), self._bodies
        if not (joint and joint.enabled):
            return
        attachment = self._attach(entity, joint)
        if attachment.detached or attachment.ends is None or attachment.handle is not None:
            return
        check_joint(joint)
        attachment.frames = frames = attachment.frames or find_frames(
            self._world, entity, joint, attachment.ends
        )
        if joint.joint_type in TETHERS and attachment.position is None:
            attachment.position = measure(self._world, bodies, joint, attachment.ends, frames, 0.0).position
        records = [bodies.by_entity.get(end) for end in attachment.ends if end is not None]
        present = [record for record in records if record]
        if len(present) < len(records) or all(record.desc.kind != "dynamic" for record in present):
            return
        if len(present) == 1 and self._ground is None:
            self._ground = bodies.engine.add(RigidBodyDesc("fixed", ()), ORIGIN)
        other = present[1].handle if len(present) == 2 else self._ground
        assert other is not None
        low, high = (motors.in_engine_units(joint, limit) for limit in joint.limits or (0, 0))
        attachment.desc = desc = JointDesc(
            joint.joint_type,
            present[0].handle,
            frames[0],
            other,
            frames[1],
            joint.collide_connected or joint.joint_type in TETHERS,
            (low, high) if joint.limits else None,
            is_driven(joint),
            attachment.position or 0.0 if joint.length is None else joint.length,
            joint.stiffness,
            joint.damping,
        )
        attachment.handle = bodies.engine.add_joint(desc)
        if desc.is_driven:
            self._running.add(entity)
            for record in present:
                self.driven.setdefault(record.handle, set()).add(entity)
        elif joint.joint_type not in TETHERS:
            attachment.position = attachment.motor = None

    def _attach(self, entity: int, joint: Joint) -> _Attachment:
        """Find a joint's bodies. Between other bodies than before, it is a new joint."""
        attachment = self._attachments.setdefault(entity, _Attachment())
        try:
            ends = find_ends(self._world, entity, joint)
        except InvalidValueError:
            if not attachment.was_whole:
                raise
            ends = None
        if ends != attachment.ends:
            self._remove(entity)
        if ends and attachment.ends not in (None, ends):
            attachment.frames = attachment.position = attachment.motor = None
        attachment.ends, attachment.detached = ends or attachment.ends, ends is None
        attachment.was_whole |= ends is not None
        self._unindex(entity)
        attachment.named = tuple(
            key for key in {entity, joint.connected_body, *(ends or ())} if key is not None
        )
        for key in attachment.named:
            self._by_entity.setdefault(key, set()).add(entity)
        return attachment
