"""The system itself: changes go in, the engine steps, and poses and events come out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from components.physics import PhysicsSettings
from components.transform import Transform
from cubelet_core.arrays import Floats, Ints
from cubelet_core.errors import PhysicsError
from cubelet_core.physics.engine import Engine
from cubelet_core.physics.poses import Pose, Vec, advanced
from ecs.schedule import Batchable, Rebuildable, Schedule
from ecs.world import World
from systems.diagnostics import warn_at
from systems.physics import checks, piles
from systems.physics.backend import BackendChoice
from systems.physics.bodies import Bodies, BodyRecord, KinematicMove, SavedBodies, Velocities
from systems.physics.changes import Changes
from systems.physics.contacts import ContactBegan, ContactEnded, Contacts
from systems.physics.frames import pose_of, write_poses
from systems.physics.joints import Joints, SavedJoint, SavedJoints
from systems.physics.triggers import TriggerBegan, TriggerEnded, Triggers

_EVENTS = ContactBegan, ContactEnded, TriggerBegan, TriggerEnded


class SimulationState(NamedTuple):
    """What the simulation knows that components do not, by entity."""

    velocities: dict[int, Velocities]
    forces: dict[int, tuple[Vec, Vec]]
    joints: dict[int, SavedJoint]
    moves: dict[int, KinematicMove]


class EngineState(NamedTuple):
    """An engine's own state with our tables for it, so that no body need be described again."""

    engine: str
    bodies: SavedBodies
    joints: SavedJoints
    awake: Ints


class Simulation(Batchable, Rebuildable):
    def __init__(self, world: World, schedule: Schedule) -> None:
        self._world, self._schedule = world, schedule
        self._columns = world.columns(Transform)
        self.bodies = Bodies(world.ensure_resource(BackendChoice, world))
        self.changes = Changes(world, self.bodies)
        self.forces: dict[int, tuple[Vec, Vec]] = {}  # each entity's force and torque for the next step
        # The handles of the bodies that the last step may have moved.
        self.awake: Ints = np.empty(0, np.int64)
        self.joints = Joints(world, self.bodies)
        self._contacts: Contacts | None = None  # while anyone listens
        self._triggers: Triggers | None = None
        self._gravity: Vec | None = None
        self._moves: dict[int, KinematicMove] = {}  # to be resumed once the bodies are built
        self.on_restart: list[Callable[[], None]] = []  # told when the engine is replaced by an empty one
        self.closed = False

    def __call__(self, world: World, dt: float) -> None:
        bodies = self.bodies
        if bodies.by_entity:
            self._propagate()  # or a move made since the "transforms" phase would pass for one of ours
        self._apply_changes()
        if bodies.started is None or dt <= 0:
            return
        handles, poses = self._advance(bodies.started, dt)
        for _ in range(self._schedule.steps_at_once - 1):
            bodies.changed_entities.clear()
            earlier, earlier_poses = handles, poses
            handles, poses = self._advance(bodies.started, dt)
            if handles is not earlier and handles.tobytes() != earlier.tobytes():  # some may have stopped
                self._write_back(earlier, earlier_poses)
        self._write_back(handles, poses)
        self._report(handles, poses)

    def _advance(self, engine: Engine, dt: float) -> tuple[Ints, Floats]:
        bodies = self.bodies
        bodies.begin_step()
        if bodies.kinematic_velocities:
            self._integrate_kinematic(dt)
        bodies.drive_kinematic(dt)
        if self.joints.driven:
            self.joints.drive(self.awake, dt)
        for entity, push in self.forces.items():
            if (record := bodies.by_entity.get(entity)) and record.desc.kind == "dynamic":
                engine.push(record.handle, *push)
        self.forces.clear()
        self.awake, poses = engine.step(dt)
        return self.awake, poses

    def can_batch(self) -> bool:
        if self.changes.pending or self.changes.nested or self.bodies.kinematic_velocities:
            return False
        return not any(map(self._world.events.has_subscribers, _EVENTS))

    def sync(self) -> None:
        """Bring the engine up to date with the world, without simulating."""
        self._schedule.settle()
        try:
            self._apply_changes()
        except BaseException as error:
            self._schedule.note_failure(self, error)
            raise

    @property
    def is_behind(self) -> bool:
        """Whether `sync` has more to do than to look for moved Transforms."""
        return self.closed or self._schedule.is_interrupted or self.changes.pending

    def rebuild(self) -> None:
        """Go on in a new engine, from the Transforms and with the velocities that the old one has."""
        if not self.closed:
            self._restart(self.state())

    def catch_up(self) -> None:
        """For the region system, in a step: take in the changes now if they may concern a ground."""
        if self.bodies.grounds.by_tag or self.changes.pending:
            self._apply_changes()

    def put(self, record: BodyRecord, pose: Pose) -> None:
        """Move a body to a pose in the world, as the user might have."""
        write_poses(self._columns, self.bodies.rows[[record.handle]], _table([pose]), self._propagate)
        self._apply_changes()

    def state(self) -> SimulationState:
        """As of the last step or `sync`."""
        moves = self.bodies.kinematic_moves() | self._moves
        return SimulationState(self.changes.motions(), dict(self.forces), self.joints.states(), moves)

    def engine_state(self) -> EngineState | None:
        """Call this after `sync`."""
        bodies = self.bodies.save()
        return bodies and EngineState(self.bodies.backend.peek().name, bodies, self.joints.save(), self.awake)

    def resume(self, motions: SimulationState) -> None:
        """Take up a save's state before any body is built. The velocities are in its `RigidBody`s."""
        self.joints.discard_changes()
        self._restore(motions)

    def _restore(self, motions: SimulationState) -> None:
        self.joints.restart(motions.joints)
        self.forces, self._moves = dict(motions.forces), dict(motions.moves)

    def restart(self, motions: SimulationState, saved: EngineState | None = None) -> bool:
        """Go on in a new engine, since an old one's contacts and ordering would colour what follows.

        Returns whether that engine was loaded from `saved`.
        """
        self.changes.discard_assignments()
        self.joints.discard_changes()
        self._restart(motions)
        if not saved or saved.engine != self.bodies.backend.peek().name:
            return False
        try:
            self._load(saved)
        except BaseException as error:
            self._schedule.note_failure(self, error)
            raise
        return True

    def _load(self, saved: EngineState) -> None:
        self._schedule.run(("geometry", "pivots", "transforms"))  # so that what the restore changed is logged
        self.bodies.load(
            saved.bodies, lambda entity: self._world.get(entity, Transform).row, self.changes.reader.describe
        )
        self.changes.adopt()
        self.joints.load(saved.joints)
        self.awake, self._moves = saved.awake, {}
        self._gravity = self._world.resource(PhysicsSettings).gravity

    def _restart(self, motions: SimulationState) -> None:
        self.changes.restart(motions.velocities)
        self._restore(motions)
        old = self.bodies.started
        self.bodies.clear()
        self.bodies.started = old.recycle() if old else None
        self.awake = self.awake[:0]
        self._contacts = self._triggers = self._gravity = None
        for callback in self.on_restart:
            callback()

    def close(self) -> None:
        if self.bodies.started and not self.closed:
            self.bodies.started.close()
        self.closed = True

    def _apply_changes(self) -> None:
        if self.closed:
            raise PhysicsError("the physics engine has been closed")
        if self.changes.pending:
            self._spread_piles()
        faults = self.changes.apply()
        faults += self.joints.apply(self.changes.rebuilt, self.changes.regrouped)
        while self._moves:
            self.bodies.resume_move(*self._moves.popitem())
        if faults:
            raise PhysicsError("\n".join(dict.fromkeys(faults)))
        settings = self._world.ensure_resource(PhysicsSettings)
        if settings.engine:
            self.bodies.backend.warn_if_ignored(settings)
        gravity = settings.gravity
        if self.bodies.started and gravity is not self._gravity:
            self.bodies.started.set_gravity(checks.vector(gravity, "gravity", checks.MAX_SPEED))
            self._gravity = gravity

    def _propagate(self) -> None:
        self._schedule.run(("transforms",))

    def _spread_piles(self) -> None:
        for pile in self.changes.new_piles():
            rows = np.array([self._world.get(entity, Transform).row for entity in pile], np.int64)
            write_poses(self._columns, rows, _table(list(piles.spread_out(pile))), self._propagate)
            warn_at(
                self._world,
                min(pile),
                f"it and {len(pile) - 1:,} more bodies start at the same spot, so they have been spread out; "
                "give each a Transform with a position of its own",
            )

    def _integrate_kinematic(self, dt: float) -> None:
        """Move the kinematic bodies that have a velocity, as the user might have."""
        records = [self.bodies.by_entity[entity] for entity in self.bodies.kinematic_velocities]
        poses = [
            advanced(record.pose, *self.bodies.kinematic_velocities[record.entity], dt) for record in records
        ]
        rows = self.bodies.rows[[record.handle for record in records]]
        write_poses(self._columns, rows, _table(poses), self._propagate)
        self._apply_changes()

    def _write_back(self, handles: Ints, poses: Floats) -> None:
        if not len(handles):
            return
        rows = self.bodies.rows[handles]
        if self.changes.nested:  # a sleeping body stays where it is when a body above it moves
            nested = [
                record.handle for record in self.changes.nested.values() if record.desc.kind == "dynamic"
            ]
            asleep = self.bodies.rows[np.setdiff1d(nested, handles).astype(np.int64)]
            rows = np.concatenate([rows, asleep])
            poses = np.concatenate([poses, _table([pose_of(self._columns, row) for row in asleep])])
        write_poses(self._columns, rows, poses, self._propagate)
        self.changes.ignore_simulated_moves()

    def _report(self, moved: Ints, poses: Floats) -> None:
        bodies, listens = self.bodies, self._world.events.has_subscribers
        contacts, triggers = self._contacts, self._triggers
        self._contacts = self._triggers = None
        if listens(ContactBegan) or listens(ContactEnded):
            self._contacts = contacts or Contacts(bodies)
        if listens(TriggerBegan) or listens(TriggerEnded):
            self._triggers = triggers or Triggers(bodies, self._columns)
        changed_entities, bodies.changed_entities = bodies.changed_entities, set()
        if not (self._contacts or self._triggers):
            return
        events: list[object] = []
        if self._contacts:
            stirred = self._members(self._contacts.stirred(moved, poses)) | changed_entities
            events += self._contacts.update(stirred if contacts else set(bodies.by_member))
        if self._triggers and (len(moved) or changed_entities or not triggers):
            changed_entities |= self._members(moved)
            events += self._triggers.update(changed_entities if triggers else set(bodies.by_member))
        self._world.events.defer(events)

    def _members(self, handles: Ints) -> set[int]:
        return {member for handle in handles.tolist() for member in self.bodies.by_handle[handle].members}


def _table(poses: list[Pose]) -> Floats:
    return np.array([(*position, *rotation) for position, rotation in poses]).reshape(-1, 7)
