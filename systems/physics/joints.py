"""Keeps an engine joint for each `Joint` whose two bodies are there."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from components.physics import Joint
from components.transform import Transform
from cubelet_core.errors import InvalidValueError, PhysicsError
from cubelet_core.geometry.rotations import look_matrix, quat_from_matrix
from cubelet_core.physics.engine import JointDesc, RigidBodyDesc
from cubelet_core.physics.poses import ORIGIN, Pose
from ecs.changes import WHOLE
from ecs.world import World
from systems.physics import checks
from systems.physics.bodies import Bodies, BodyRecord
from systems.physics.descriptions import errors_at, owner_of
from systems.physics.frames import pose_of

Frames = tuple[Pose, Pose]  # of a joint in each of its bodies
Ends = tuple[int, int | None]  # the entities of its two bodies; None is the world

_PLACING_FIELDS = (WHOLE, "joint_type", "connected_body", "anchor", "axis", "enabled")


class JointState(NamedTuple):
    """What a snapshot or a save keeps of a joint, beside its component."""

    frames: Frames | None  # None where they follow from the bodies' present poses
    detached: bool  # it has lost one of its bodies


@dataclass(slots=True)
class _Attachment:
    """It outlasts the engine's joint, so that a body can be rebuilt without its joints shifting."""

    ends: Ends | None = None
    frames: Frames | None = None
    handle: int | None = None  # the engine's
    named: tuple[int, ...] = ()  # the entities whose place in the hierarchy decides the ends
    # A joint that never had two bodies is a fault. One that loses a body only stops acting.
    was_whole: bool = False
    detached: bool = False


class Joints:
    def __init__(self, world: World, bodies: Bodies) -> None:
        self._world, self._bodies = world, bodies
        self._log = world.watch(Joint)
        self._attachments: dict[int, _Attachment] = {}
        self._by_entity: dict[int, set[int]] = {}  # the joints that name an entity, or end at it
        self._stale: set[int] = set()
        self._ground: int | None = None
        bodies.before_removal = self._remove_from_body

    def apply(self, rebuilt: list[int], regrouped: Iterable[int]) -> list[str]:
        """Returns the faults. `rebuilt` have new engine bodies; `regrouped` may belong to other bodies."""
        for entity in (*rebuilt, *regrouped) if self._by_entity else ():
            self._stale.update(self._by_entity.get(entity, ()))
        if not (self._log or self._stale):
            return []
        for entity in self._log.peek():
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

    def states(self) -> dict[int, JointState]:
        return {
            entity: JointState(attachment.frames, attachment.detached and attachment.was_whole)
            for entity, attachment in self._attachments.items()
        }

    def is_as_posed(self, entity: int) -> bool:
        """Whether a joint that was made now would have the frames that this one has."""
        attachment = self._attachments[entity]
        if attachment.detached or not (attachment.frames and attachment.ends):
            return True
        now = self._frames(entity, self._world.get(entity, Joint), attachment.ends)
        pairs = zip(now, attachment.frames, strict=True)
        return all(math.dist((*a[0], *a[1]), (*b[0], *b[1])) < 1e-9 for a, b in pairs)

    def discard_changes(self) -> None:
        """The assignments of a load or a restore must not pass for the user's."""
        self._log.take()

    def restart(self, states: dict[int, JointState]) -> None:
        """Have every joint made anew in another engine, as it once sat in its bodies."""
        self._by_entity, self._ground = {}, None
        self._attachments = {
            entity: _Attachment(
                frames=None if state.detached else state.frames,
                was_whole=state.detached or bool(state.frames),
            )
            for entity, state in states.items()
        }
        self._stale = {entity for entity, _ in self._world.query(Joint)}

    def _remove_from_body(self, record: BodyRecord) -> None:
        for entity in sorted(self._by_entity.get(record.entity, ())):
            self._remove(entity)

    def _remove(self, entity: int) -> None:
        """Take a joint out of the engine, and have it looked at again."""
        self._stale.add(entity)
        if (attachment := self._attachments.get(entity)) and attachment.handle is not None:
            self._bodies.engine.remove_joint(attachment.handle)
            attachment.handle = None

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
        self._check(joint)
        attachment.frames = frames = attachment.frames or self._frames(entity, joint, attachment.ends)
        records = [bodies.by_entity.get(end) for end in attachment.ends if end is not None]
        present = [record for record in records if record]
        if len(present) < len(records) or all(record.desc.kind != "dynamic" for record in present):
            return
        if len(present) == 1 and self._ground is None:
            self._ground = bodies.engine.add(RigidBodyDesc("fixed", ()), ORIGIN)
        other = present[1].handle if len(present) == 2 else self._ground
        assert other is not None
        limits = joint.limits and (math.radians(joint.limits[0]), math.radians(joint.limits[1]))
        motor = None if joint.motor_speed is None else (joint.motor_speed, joint.motor_torque or 1e30)
        attachment.handle = bodies.engine.add_joint(
            JointDesc(
                joint.joint_type,
                present[0].handle,
                frames[0],
                other,
                frames[1],
                joint.collide_connected,
                limits,
                motor,
            )
        )

    def _attach(self, entity: int, joint: Joint) -> _Attachment:
        """Find a joint's bodies. Between other bodies than before, it is a new joint."""
        attachment = self._attachments.setdefault(entity, _Attachment())
        try:
            ends = self._ends(entity, joint)
        except InvalidValueError:
            if not attachment.was_whole:
                raise
            ends = None
        if ends != attachment.ends:
            self._remove(entity)
        if ends and attachment.ends not in (None, ends):
            attachment.frames = None
        attachment.ends, attachment.detached = ends or attachment.ends, ends is None
        attachment.was_whole |= ends is not None
        self._unindex(entity)
        attachment.named = tuple(
            key for key in {entity, joint.connected_body, *(ends or ())} if key is not None
        )
        for key in attachment.named:
            self._by_entity.setdefault(key, set()).add(entity)
        return attachment

    def _check(self, joint: Joint) -> None:
        if joint.limits is not None or joint.motor_speed is not None:
            if joint.joint_type != "hinge":
                raise InvalidValueError(
                    f"only a hinge has limits or a motor, and this joint is {joint.joint_type}"
                )
            if not (backend := self._bodies.backend.get()).has_hinge_motors:
                raise InvalidValueError(
                    f"{backend.title} has no hinge limits or motors; choose the engine 'rapier'"
                )
        if joint.limits and joint.limits[0] > joint.limits[1]:
            raise InvalidValueError(f"Joint.limits must have the least angle first, not {joint.limits}")
        if not any(joint.axis):
            raise InvalidValueError("Joint.axis cannot be zero")
        checks.vector(joint.anchor, "Joint.anchor", checks.SIZES[1])
        checks.within(joint.motor_speed or 0, "Joint.motor_speed", (-checks.MAX_SPEED, checks.MAX_SPEED))

    def _ends(self, entity: int, joint: Joint) -> Ends | None:
        """None if the connected entity is gone, or if the joint or a body has no Transform to place it by."""
        world, connected = self._world, joint.connected_body
        if not world.has(entity, Transform) or not (connected is None or world.alive(connected)):
            return None
        owner, other = owner_of(world, entity), None
        if owner is None:
            raise InvalidValueError("a Joint needs a RigidBody on its entity or above it")
        if connected is not None:
            if (other := owner_of(world, connected)) is None:
                raise InvalidValueError(
                    f"its Joint is connected to {world.describe(connected)}, which has no body"
                )
            if other == owner:
                raise InvalidValueError("its Joint connects a body to itself")
        placed = world.has(owner, Transform) and (other is None or world.has(other, Transform))
        return (owner, other) if placed else None

    def _frames(self, entity: int, joint: Joint, ends: Ends) -> Frames:
        matrix = self._world.get(entity, Transform).world_from_local
        anchor = checks.vector(matrix[:3] @ (*joint.anchor, 1), "its joint's anchor", checks.MAX_DISTANCE)
        axis = checks.vector(
            matrix[:3, :3] @ joint.axis / np.abs(joint.axis).max(), "its axis", checks.MAX_DISTANCE
        )
        along_x = np.roll(look_matrix(axis), 1, axis=1)
        world_from_joint = Pose(anchor, tuple(quat_from_matrix(along_x).tolist()))
        columns = self._world.columns(Transform)
        poses = [ORIGIN if e is None else pose_of(columns, self._world.get(e, Transform).row) for e in ends]
        return poses[0].inverse() @ world_from_joint, poses[1].inverse() @ world_from_joint
