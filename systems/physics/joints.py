"""Keeps an engine joint for each `Joint` whose two bodies are there."""

import math
from dataclasses import dataclass

import numpy as np

from components.physics import Joint
from components.transform import Transform
from cubelet_core.errors import InvalidValueError, PhysicsError
from cubelet_core.geometry.rotations import look_matrix, quat_from_matrix
from cubelet_core.physics.engine import Body, Link
from cubelet_core.physics.poses import ORIGIN, Pose
from ecs.changes import WHOLE
from ecs.world import World
from systems.physics import checks
from systems.physics.blueprints import blame, owner_of
from systems.physics.bodies import Bodies, Record
from systems.physics.frames import pose_of

Frames = tuple[Pose, Pose]  # of a joint in each of its bodies

_PLACING_FIELDS = (WHOLE, "joint_type", "connected_body", "anchor", "axis", "enabled")


@dataclass(slots=True)
class _Tie:
    """It outlasts the engine's joint, so that a body can be rebuilt without its joints shifting."""

    ends: tuple[int, int | None]  # the bodies' entities; None is the world
    frames: Frames | None = None
    number: int | None = None


class Joints:
    def __init__(self, world: World, bodies: Bodies) -> None:
        self._world, self._bodies = world, bodies
        self._log = world.watch(Joint)
        self._ties: dict[int, _Tie] = {}
        self._at_body: dict[int | None, set[int]] = {}
        self._stale: set[int] = set()
        self._remembered: dict[int, Frames] = {}  # from a snapshot
        self._ground: int | None = None
        bodies.before_removal = self._loosen_all

    def apply(self, rebuilt: list[int]) -> list[str]:
        """Returns the faults. `rebuilt` has the entities with new engine bodies."""
        if not (self._log or self._stale or rebuilt):
            return []
        for entity, fields in self._log.take().items():
            self._loosen(entity)
            if not fields.isdisjoint(_PLACING_FIELDS):
                self._forget(entity)
        for owner in rebuilt:
            self._stale.update(self._at_body.get(owner, ()))
        faults = []
        for entity in sorted(self._stale):
            try:
                with blame(self._world, entity):
                    self._tighten(entity)
            except PhysicsError as fault:
                faults.append(str(fault))
            else:
                self._stale.discard(entity)
        return faults

    def frames(self) -> dict[int, Frames]:
        return {entity: tie.frames for entity, tie in self._ties.items() if tie.frames}

    def start_over(self, frames: dict[int, Frames]) -> None:
        """Have every joint made anew in another engine, as it once sat in its bodies."""
        self._log.take()
        self._ties, self._at_body, self._ground, self._remembered = {}, {}, None, dict(frames)
        self._stale = {entity for entity, _ in self._world.query(Joint)}

    def _loosen_all(self, record: Record) -> None:
        for entity in sorted(self._at_body.get(record.entity, ())):
            self._loosen(entity)

    def _loosen(self, entity: int) -> None:
        self._stale.add(entity)
        if (tie := self._ties.get(entity)) and tie.number is not None:
            self._bodies.engine.remove_joint(tie.number)
            tie.number = None

    def _forget(self, entity: int) -> None:
        for end in self._ties.pop(entity).ends if entity in self._ties else ():
            self._at_body[end].discard(entity)
            if not self._at_body[end]:
                del self._at_body[end]

    def _tighten(self, entity: int) -> None:
        joint, bodies = self._world.try_get(entity, Joint), self._bodies
        if not (joint and joint.enabled and self._world.has(entity, Transform)):
            return
        self._check(joint)
        tie = self._ties.get(entity) or self._tie(entity, joint)
        if tie is None or tie.number is not None:
            return
        records = [bodies.by_entity.get(end) for end in tie.ends if end is not None]
        present = [record for record in records if record]
        if len(present) < len(records):
            return
        tie.frames = tie.frames or self._frames(entity, joint, present)
        if all(record.body.kind != "dynamic" for record in present):
            return
        if len(present) == 1 and self._ground is None:
            self._ground = bodies.engine.add(Body("fixed", ()), ORIGIN)
        other = present[1].number if len(present) == 2 else self._ground
        assert other is not None
        limits = joint.limits and (math.radians(joint.limits[0]), math.radians(joint.limits[1]))
        motor = None if joint.motor_speed is None else (joint.motor_speed, joint.motor_torque or 1e30)
        tie.number = bodies.engine.add_joint(
            Link(
                joint.joint_type,
                present[0].number,
                tie.frames[0],
                other,
                tie.frames[1],
                joint.collide_connected,
                limits,
                motor,
            )
        )

    def _check(self, joint: Joint) -> None:
        if joint.limits is not None or joint.motor_speed is not None:
            if joint.joint_type != "hinge":
                raise InvalidValueError(
                    f"only a hinge has limits or a motor, and this joint is {joint.joint_type}"
                )
            if self._bodies.engine_name == "bullet":
                raise InvalidValueError("PyBullet has no hinge limits or motors; choose the engine 'rapier'")
        if joint.limits and joint.limits[0] > joint.limits[1]:
            raise InvalidValueError(f"Joint.limits must have the least angle first, not {joint.limits}")
        if not any(joint.axis):
            raise InvalidValueError("Joint.axis cannot be zero")
        checks.vector(joint.anchor, "Joint.anchor", checks.SIZES[1])
        checks.within(joint.motor_speed or 0, "Joint.motor_speed", (-checks.FASTEST, checks.FASTEST))

    def _tie(self, entity: int, joint: Joint) -> _Tie | None:
        world, connected = self._world, joint.connected_body
        owner, other = owner_of(world, entity), None
        if owner is None:
            raise InvalidValueError("a Joint needs a RigidBody on its entity or above it")
        if connected is not None:
            if not world.alive(connected):
                return None
            if (other := owner_of(world, connected)) is None:
                raise InvalidValueError(
                    f"its Joint is connected to {world.describe(connected)}, which has no body"
                )
            if other == owner:
                raise InvalidValueError("its Joint connects a body to itself")
        self._ties[entity] = _Tie((owner, other), self._remembered.pop(entity, None))
        for end in (owner, other):
            self._at_body.setdefault(end, set()).add(entity)
        return self._ties[entity]

    def _frames(self, entity: int, joint: Joint, ends: list[Record]) -> Frames:
        matrix = self._world.get(entity, Transform).world_from_local
        anchor = checks.vector(matrix[:3] @ (*joint.anchor, 1), "its joint's anchor", checks.FURTHEST)
        axis = checks.vector(
            matrix[:3, :3] @ joint.axis / np.abs(joint.axis).max(), "its axis", checks.FURTHEST
        )
        along_x = np.roll(look_matrix(axis), 1, axis=1)
        world_from_joint = Pose(anchor, tuple(quat_from_matrix(along_x).tolist()))
        columns = self._world.columns(Transform)
        poses = [pose_of(columns, self._bodies.rows[record.number]) for record in ends] + [ORIGIN]
        return poses[0].inverse() @ world_from_joint, poses[1].inverse() @ world_from_joint
