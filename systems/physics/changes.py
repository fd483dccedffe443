"""Passes what the user did to entities on to their bodies. An unchanged entity costs nothing."""

import numpy as np

from components.geometry import Pivot
from components.physics import Collider, GroundSource, Joint, RigidBody
from components.transform import Transform
from cubelet_core.errors import PhysicsError
from ecs.changes import WHOLE, Hierarchy
from ecs.world import World
from systems.physics import checks
from systems.physics.bodies import AT_REST, Bodies, BodyRecord, Velocities
from systems.physics.descriptions import BodyReader, errors_at
from systems.physics.frames import body_from_entity, check_transform, pose_of
from systems.physics.piles import PILE, Pile, find_piles
from systems.transform import Motion

_VELOCITIES = ("velocity", "angular_velocity")


class _Ancestry(dict[int | None, tuple[int | None, bool]]):
    """For each entity: the nearest `RigidBody` at or above it, and whether any of those is dynamic.

    It lasts for one pass over the changes, so that a deep chain is walked once.
    """

    def __init__(self, world: World) -> None:
        super().__init__({None: (None, False)})
        self._world = world

    def __missing__(self, entity: int | None) -> tuple[int | None, bool]:
        unknown = []
        while entity is not None and entity not in self:
            unknown.append(entity)
            entity = self._world.parent(entity)
        found = self[entity]
        for entity in reversed(unknown):
            if body := self._world.try_get(entity, RigidBody):
                found = entity, found[1] or body.body_type == "dynamic"
            self[entity] = found
        return found

    def owner(self, entity: int) -> int | None:
        """As `owner_of`."""
        body = self[entity][0]
        return entity if body is None and self._world.has(entity, Collider) else body


class Changes:
    def __init__(self, world: World, bodies: Bodies) -> None:
        self._world, self._bodies = world, bodies
        self.reader = BodyReader(world, bodies.backend)
        self._columns, self._motion = world.columns(Transform), world.ensure_resource(Motion)
        self._body_log, self._collider_log = world.watch(RigidBody), world.watch(Collider)
        self._mesh_log = world.track(Pivot, GroundSource, among=(RigidBody, Collider))
        self._tree_log = world.track(Transform, Hierarchy, among=(Hierarchy, RigidBody, Collider, Joint))
        self._seen_tick = 0
        self._ancestry = _Ancestry(world)
        self._tracked = np.zeros(0, np.bool_)  # by Transform row: whether it may belong to a body
        # The work to do, by the body's entity. A faulty body stays here until it is fixed.
        self._reshaped: set[int] = set()
        self._moved: dict[int, set[int]] = {}  # with the members that moved
        self._assigned: dict[int, set[str]] = {}  # with the velocity fields that were set
        self._paused: dict[int, Velocities] = {}  # how disabled bodies were moving
        self.nested: dict[int, BodyRecord] = {}  # bodies that have a dynamic body above them
        self.rebuilt: list[int] = []  # the entities whose engine bodies the last `apply` replaced or made
        self.regrouped: set[int] = set()  # those that it found may now belong to another body, or to none
        self._regrouped: set[int] = set()  # the same, for the next `apply`

    @property
    def pending(self) -> bool:
        """Whether anything but a Transform's numbers has changed."""
        logs = self._body_log or self._collider_log or self._mesh_log or self._tree_log
        return bool(logs or self._reshaped or self._assigned)

    def apply(self) -> list[str]:
        """Returns the faults. World matrices must be up to date."""
        self.rebuilt = []
        if self.pending:
            self._read_logs()
        if self._regrouped or self.regrouped:
            self.regrouped, self._regrouped = self._regrouped, set()
        if self._seen_tick != self._motion.tick:
            self._find_moves()
        faults = []
        if not (self._reshaped or self._moved or self._assigned):
            return []
        for owner in sorted({*self._reshaped, *self._moved, *self._assigned}):
            try:
                self._update(owner)
            except PhysicsError as fault:
                faults.append(str(fault))
            else:
                self._reshaped.discard(owner)
                self._moved.pop(owner, None)
                self._assigned.pop(owner, None)
        return faults

    def new_piles(self) -> list[Pile]:
        """Among the bodies that `apply` is about to make for the first time."""
        self._read_logs()
        new = [e for e in self._reshaped if e not in self._bodies.by_entity and e not in self._paused]
        return find_piles(self._world, sorted(new), self.reader.describe) if len(new) > PILE else []

    def motions(self) -> dict[int, Velocities]:
        """The velocities that bodies keep by themselves, disabled ones too."""
        records = [record for record in self._bodies.by_entity.values() if record.desc.kind == "dynamic"]
        moving = {record.entity: self._bodies.velocities(record) for record in records}
        return moving | self._bodies.kinematic_velocities | self._paused

    def has_unapplied_velocity(self, entity: int) -> bool:
        """After `apply`, only a faulty body has."""
        return entity in self._assigned

    def discard_assignments(self) -> None:
        """The velocities that a restore assigns must not pass for the user's."""
        self._read_logs()
        self._assigned.clear()

    def restart(self, motions: dict[int, Velocities]) -> None:
        """Have every body built anew, with these velocities. Call it before the bodies are cleared."""
        for kind in (RigidBody, Collider):
            self._reshaped.update(match[0] for match in self._world.query(kind))
        self._paused = dict(motions)
        for work in (self._moved, self.nested):
            work.clear()

    def adopt(self) -> None:
        """After `restart`, take bodies that were loaded as they were saved for up to date."""
        self._read_logs()
        for work in (self._reshaped, self._assigned, self._regrouped):
            work.clear()
        for record in self._bodies.by_entity.values():
            self._paused.pop(record.entity, None)
            self._track(record)
        self._seen_tick = self._motion.tick

    def ignore_simulated_moves(self) -> None:
        """Call this after writing poses. Other bodies that hang on those have really been moved."""
        moved_at = self._columns.moved_at
        for entity, record in self.nested.items():
            if record.desc.kind != "dynamic" and moved_at[self._bodies.rows[record.handle]] > self._seen_tick:
                self._moved.setdefault(entity, set())
        self._seen_tick = self._motion.tick

    def _read_logs(self) -> None:
        world, members = self._world, self._bodies.by_member
        regrouped, self._ancestry = self._tree_log.peek(), _Ancestry(world)
        for entity in self._body_log.peek():
            if (fields := self._body_log[entity]).difference(_VELOCITIES):
                self._reshape(entity)
                if not fields.isdisjoint((WHOLE, "body_type")):
                    regrouped.append(entity)
            if WHOLE in fields or not fields.isdisjoint(_VELOCITIES):
                self._assigned.setdefault(entity, set()).update(_VELOCITIES if WHOLE in fields else fields)
        for entity in self._collider_log.peek():
            self._reshape(entity)
            self._regrouped.add(entity)
        for entity in self._mesh_log.peek():
            if entity in members:
                self._reshape(entity)
        visited: set[int] = set()
        for entity in regrouped:
            if entity not in visited:
                visited.add(entity)
                regrouped += world.children(entity) if world.alive(entity) else ()
                if entity in members or world.has(entity, Collider) or world.has(entity, RigidBody):
                    self._reshape(entity)
        self._regrouped |= visited
        for log in (self._tree_log, self._body_log, self._collider_log, self._mesh_log):
            log.clear()

    def _reshape(self, entity: int) -> None:
        if record := self._bodies.by_member.get(entity):
            self._reshaped.add(record.entity)
        if self._world.alive(entity) and (owner := self._ancestry.owner(entity)) is not None:
            self._reshaped.add(owner)

    def _find_moves(self) -> None:
        count = min(len(self._tracked), len(self._columns))
        moved = self._tracked[:count] & (self._columns.moved_at[:count] > self._seen_tick)
        self._seen_tick = self._motion.tick
        rows = moved.nonzero()[0]
        for row, entity in zip(rows.tolist(), self._columns.entities[rows].tolist(), strict=True):
            if record := self._bodies.by_member.get(entity):
                self._moved.setdefault(record.entity, set()).add(entity)
            else:
                self._tracked[row] = False

    def _update(self, owner: int) -> None:
        record = self._bodies.by_entity.get(owner)
        if owner in self._reshaped or (record and owner in self._moved and not self._follow(record)):
            self._rebuild(owner, record)
        settings, record = self._world.try_get(owner, RigidBody), self._bodies.by_entity.get(owner)
        if settings and owner in self._assigned:
            old = self._bodies.velocities(record) if record else self._paused.get(owner, AT_REST)
            with errors_at(self._world, owner):
                linear, angular = (
                    checks.vector(getattr(settings, name), f"RigidBody.{name}", checks.MAX_SPEED)
                    if name in self._assigned[owner]
                    else value
                    for name, value in zip(_VELOCITIES, old, strict=True)
                )
            if not record:
                self._paused[owner] = linear, angular
            elif (linear, angular) != old:
                self._bodies.set_velocities(record, linear, angular)

    def _follow(self, record: BodyRecord) -> bool:
        """Move a body to its Transform, unless the move changed its shape."""
        transforms = {
            member: self._world.get(member, Transform)
            for member in (record.entity, *self._moved[record.entity])
        }
        for member, transform in transforms.items():
            with errors_at(self._world, member):
                check_transform(transform)
        pose = pose_of(self._columns, transforms[record.entity].row)
        for member, transform in transforms.items():
            if np.abs(body_from_entity(pose, transform) - record.members[member]).max() > 1e-8:
                return False
        self._bodies.move(record, pose)
        return True

    def _rebuild(self, owner: int, old: BodyRecord | None) -> None:
        world, bodies = self._world, self._bodies
        settings = world.try_get(owner, RigidBody)
        motion = bodies.velocities(old) if old else self._paused.get(owner, AT_REST)
        if (
            not world.has(owner, Transform)
            or self._ancestry.owner(owner) != owner
            or (settings and not settings.enabled)
        ):
            if old:
                bodies.remove(old)
            self.nested.pop(owner, None)
            self._paused[owner] = motion
            if not settings:
                del self._paused[owner]
            return
        description = self.reader.describe(owner)
        resumed, self._paused[owner] = owner in self._paused, motion  # kept there while it has no body
        if bodies.build(owner, world.get(owner, Transform).row, description, moved=owner in self._moved):
            self.rebuilt.append(owner)
            if motion != AT_REST and (resumed or description.desc.kind == "dynamic"):
                bodies.set_velocities(bodies.by_entity[owner], *motion)
        del self._paused[owner]
        self._track(bodies.by_entity[owner])

    def _track(self, record: BodyRecord) -> None:
        world = self._world
        if len(self._tracked) < len(self._columns):
            self._tracked = np.concatenate([self._tracked, np.zeros(len(self._columns), np.bool_)])
        for member in record.members:
            self._tracked[world.get(member, Transform).row] = True
        self.nested.pop(record.entity, None)
        if self._ancestry[world.parent(record.entity)][1]:
            self.nested[record.entity] = record
