"""Keeps an engine joint for each `Joint` whose two bodies are there."""

import math
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from components.physics import Joint
from components.transform import Transform
from cubelet_core.arrays import Ints
from cubelet_core.errors import EntityError, InvalidValueError, PhysicsError
from cubelet_core.geometry.rotations import look_matrix, quat_from_matrix
from cubelet_core.physics.engine import RigidBodyDesc
from cubelet_core.physics.joints import AXIS, JointDesc, joint_position
from cubelet_core.physics.poses import ORIGIN, ZERO, Pose, Vec, add, cross, dot, scaled, turned
from ecs.changes import WHOLE
from ecs.world import World
from systems.physics import checks, motors
from systems.physics.bodies import Bodies, BodyRecord
from systems.physics.descriptions import errors_at, owner_of
from systems.physics.frames import pose_of

Frames = tuple[Pose, Pose]  # of a joint in each of its bodies
Ends = tuple[int, int | None]  # the entities of its two bodies; None is the world

_PLACING_FIELDS = (WHOLE, "joint_type", "connected_body", "anchor", "connected_anchor", "axis", "enabled")
_MOTOR_FIELDS = frozenset(("motor_speed", "motor_torque", "motor_target"))
_TETHERS = ("spring", "rope")


class JointState(NamedTuple):
    """A hinge's degrees and rad/s, a slider's metres and m/s, or a spring's or a rope's length and its rate.

    A hinge that has limits or a motor counts whole turns. Any other is within ±180°.
    """

    position: float
    velocity: float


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
        (frame, linear, angular), (other_frame, other_linear, other_angular) = map(
            self._motion_of, attachment.ends, attachment.frames
        )
        near = attachment.position if _is_driven(joint) else None
        position = joint_position(joint.joint_type, frame, other_frame, near or 0.0)
        axis, apart = turned(other_frame.rotation, AXIS), add(frame.position, other_frame.position, -1)
        if joint.joint_type == "hinge":
            return JointState(math.degrees(position), dot(add(angular, other_angular, -1), axis))
        if joint.joint_type in _TETHERS:
            axis = scaled(apart, 1 / position) if position else ZERO
        return JointState(
            position, dot(add(linear, add(other_linear, cross(other_angular, apart)), -1), axis)
        )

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
        now = self._frames(entity, self._world.get(entity, Joint), attachment.ends)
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

    def _motion_of(self, end: int | None, body_from_joint: Pose) -> tuple[Pose, Vec, Vec]:
        """One of a joint's frames in the world, with its velocities."""
        if end is None:
            return body_from_joint, ZERO, ZERO
        pose = pose_of(self._world.columns(Transform), self._world.get(end, Transform).row)
        frame = pose @ body_from_joint
        if not (record := self._bodies.by_entity.get(end)):
            return frame, ZERO, ZERO
        linear, angular = self._bodies.velocities(record)
        arm = add(frame.position, pose.apply(record.desc.mass.frame.position), -1)
        return frame, add(linear, cross(angular, arm)), angular

    def _dynamic_ends(self, desc: JointDesc) -> list[int]:
        records = map(self._bodies.by_handle.get, (desc.body, desc.other))
        return [record.handle for record in records if record and record.desc.kind == "dynamic"]

    def _retune(self, entity: int) -> bool:
        """Take in a change to a motor without making the joint anew, if the engine's can stay."""
        attachment, joint = self._attachments.get(entity), self._world.try_get(entity, Joint)
        if not (attachment and attachment.desc and attachment.desc.is_driven and joint and _is_driven(joint)):
            return False
        try:
            _check(joint)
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
        _check(joint)
        attachment.frames = frames = attachment.frames or self._frames(entity, joint, attachment.ends)
        if joint.joint_type in _TETHERS and attachment.position is None:
            ends = map(self._motion_of, attachment.ends, frames)
            attachment.position = math.dist(*(frame.position for frame, _, _ in ends))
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
            joint.collide_connected or joint.joint_type in _TETHERS,
            (low, high) if joint.limits else None,
            _is_driven(joint),
            attachment.position or 0.0 if joint.length is None else joint.length,
            joint.stiffness,
            joint.damping,
        )
        attachment.handle = bodies.engine.add_joint(desc)
        if desc.is_driven:
            self._running.add(entity)
            for record in present:
                self.driven.setdefault(record.handle, set()).add(entity)
        elif joint.joint_type not in _TETHERS:
            attachment.position = attachment.motor = None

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
        far_end = Pose(self._connected_anchor(joint)) if joint.joint_type in _TETHERS else world_from_joint
        return poses[0].inverse() @ world_from_joint, poses[1].inverse() @ far_end

    def _connected_anchor(self, joint: Joint) -> Vec:
        """In the world."""
        connected = (
            None if joint.connected_body is None else self._world.try_get(joint.connected_body, Transform)
        )
        point = connected.matrix[:3] @ (*joint.connected_anchor, 1) if connected else joint.connected_anchor
        return checks.vector(point, "its joint's connected anchor", checks.MAX_DISTANCE)


def _is_driven(joint: Joint) -> bool:
    return joint.limits is not None or motors.has_motor(joint)


def _check(joint: Joint) -> None:
    if _is_driven(joint) and joint.joint_type not in ("hinge", "slider"):
        raise InvalidValueError(
            f"only a hinge or a slider has limits or a motor, and this joint is {joint.joint_type}"
        )
    if joint.limits and joint.limits[0] > joint.limits[1]:
        raise InvalidValueError(f"Joint.limits must have the least position first, not {joint.limits}")
    if not any(joint.axis):
        raise InvalidValueError("Joint.axis cannot be zero")
    checks.vector(joint.anchor, "Joint.anchor", checks.SIZES[1])
    checks.within(joint.motor_speed or 0, "Joint.motor_speed", (-checks.MAX_SPEED, checks.MAX_SPEED))
    for name, value in (("motor_target", joint.motor_target), *(("limits", x) for x in joint.limits or ())):
        checks.within(value or 0, f"Joint.{name}", (-checks.MAX_DISTANCE, checks.MAX_DISTANCE))
    checks.within(joint.length or 0, "Joint.length", (0, checks.SIZES[1]))
    for name in ("stiffness", "damping"):
        checks.within(getattr(joint, name), f"Joint.{name}", (0, checks.MASSES[1]))
