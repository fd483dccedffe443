"""What users ask of the simulation, and do to it."""

import math

import numpy as np
from numpy.typing import ArrayLike

from components.transform import Transform
from cubelet_core.arrays import Floats
from cubelet_core.errors import EntityError
from cubelet_core.physics.poses import ZERO, Pose, Vec, add, cross
from ecs.schedule import Schedule
from ecs.world import World
from systems.physics import checks
from systems.physics.bodies import AT_REST, BodyRecord, Velocities
from systems.physics.descriptions import owner_of
from systems.physics.frames import pose_of
from systems.physics.joint_states import JointState
from systems.physics.queries import Queries
from systems.physics.simulation import Simulation

_MAX_FORCE = 1e30


class Physics(Queries):
    """A resource. Vectors and points are in the world's axes, and in SI units.

    An entity stands for the body that it is a part of. Forces and impulses move only dynamic bodies.
    """

    def __init__(self, world: World, schedule: Schedule) -> None:
        super().__init__(world.ensure_resource(Simulation, world, schedule))
        self._world = world

    @property
    def engine(self) -> str:
        """The name of the engine in use: "bullet" or "rapier"."""
        return self._bodies.backend.peek().name

    def sync(self) -> None:
        """Build every body and joint now, without simulating. `PhysicsError` has a line for each fault."""
        self._simulation.sync()

    def close(self) -> None:
        """Free the engine, for good."""
        self._simulation.close()

    def body_of(self, entity: int) -> int:
        """The nearest entity at or above this one that has a `RigidBody`; or itself, if a lone collider."""
        owner = owner_of(self._world, entity)
        if owner is None:
            raise EntityError(f"{self._world.describe(entity)} has no RigidBody or Collider")
        return owner

    def placed_bodies(self) -> list[tuple[BodyRecord, Pose]]:
        """Every entity's body as the engine has it, with its pose in the world."""
        self.sync()
        return [(record, self._pose(record)) for record in self._bodies.by_entity.values()]

    def mass(self, entity: int) -> float:
        """In kg; inf for a body that forces do not move."""
        record = self._dynamic(entity, placed=True)
        return record.desc.mass.total if record else np.inf

    def center_of_mass(self, entity: int) -> Floats:
        """That of a dynamic body; the origin of any other."""
        record = self._dynamic(entity, placed=True)
        if record is None:
            return self._world.get(self.body_of(entity), Transform).world_position
        return np.array(self._pose(record).apply(record.desc.mass.frame.position))

    def velocity(self, entity: int) -> Floats:
        """That of the centre of mass, in m/s."""
        return np.array(self._velocities(entity)[0])

    def angular_velocity(self, entity: int) -> Floats:
        """Along the axis of turning, in rad/s."""
        return np.array(self._velocities(entity)[1])

    def joint_state(self, entity: int) -> JointState:
        """The position and the velocity of an entity's hinge, slider, spring or rope."""
        self.sync()
        return self._simulation.joints.measure(entity)

    def motion(self, entity: int) -> tuple[float, Vec, Vec]:
        """The mass, velocity and angular velocity as plain floats, for systems that steer in every step."""
        record = self._record(entity)
        if record is None:
            return np.inf, ZERO, ZERO
        mass = record.desc.mass.total if record.desc.kind == "dynamic" else np.inf
        return mass, *self._bodies.velocities(record)

    def steer(self, entity: int, linear: Vec, angular: Vec, force: Vec = ZERO) -> None:
        """As `set_velocity` and `apply_force`, for such systems."""
        record = self._dynamic(entity, placed=False)
        if (
            record
            and math.hypot(*linear, *angular, math.hypot(*force) / record.desc.mass.total) <= checks.MAX_SPEED
        ):
            self._bodies.set_velocities(record, linear, angular)
            if force != ZERO:
                old_force, torque = self._simulation.forces.get(record.entity, AT_REST)
                self._simulation.forces[record.entity] = add(old_force, force), torque
        elif record:  # these say what is wrong, if anything is
            self.set_velocity(entity, linear, angular)
            self.apply_force(entity, force)

    def set_velocity(
        self, entity: int, linear: ArrayLike | None = None, angular: ArrayLike | None = None
    ) -> None:
        """Set either or both. A kinematic body keeps them until they are set again."""
        if record := self._record(entity):
            old = self._bodies.velocities(record)
            self._set(record, old[0] if linear is None else linear, old[1] if angular is None else angular)

    def apply_force(self, entity: int, force: ArrayLike, at: ArrayLike | None = None) -> None:
        """Push with this many newtons during the next step, at a point or else at the centre of mass."""
        self._push(entity, self._vector(entity, force, "a force"), ZERO, at)

    def apply_torque(self, entity: int, torque: ArrayLike) -> None:
        """Twist with this many N·m during the next step."""
        self._push(entity, ZERO, self._vector(entity, torque, "a torque"), None)

    def apply_impulse(self, entity: int, impulse: ArrayLike, at: ArrayLike | None = None) -> None:
        """Strike with this many N·s at once, at a point or else at the centre of mass."""
        self._apply_impulse(entity, self._vector(entity, impulse, "an impulse"), ZERO, at)

    def apply_angular_impulse(self, entity: int, impulse: ArrayLike) -> None:
        """Add this many N·m·s of angular momentum at once."""
        self._apply_impulse(entity, ZERO, self._vector(entity, impulse, "an angular impulse"), None)

    def _push(self, entity: int, force: Vec, torque: Vec, at: ArrayLike | None) -> None:
        if record := self._dynamic(entity, placed=at is not None):
            old_force, old_torque = self._simulation.forces.get(record.entity, AT_REST)
            total = add(old_force, force), add(old_torque, add(torque, self._moment(record, force, at)))
            mass = record.desc.mass
            self._vector(entity, total[0], "the force on it", checks.MAX_SPEED**2 * mass.total)
            self._vector(entity, total[1], "the torque on it", checks.MAX_SPEED**2 * min(mass.inertia))
            self._simulation.forces[record.entity] = total

    def _apply_impulse(self, entity: int, impulse: Vec, angular_impulse: Vec, at: ArrayLike | None) -> None:
        if record := self._dynamic(entity, placed=at is not None or angular_impulse != ZERO):
            mass, (linear, angular) = record.desc.mass, self._bodies.velocities(record)
            twist = add(angular_impulse, self._moment(record, impulse, at))
            if twist != ZERO:
                angular = add(angular, mass.spin_from(twist, self._pose(record)))
            self._set(record, add(linear, impulse, 1 / mass.total), angular)

    def _moment(self, record: BodyRecord, push: Vec, at: ArrayLike | None) -> Vec:
        if at is None:
            return ZERO
        point = self._vector(record.entity, at, "the point of a push", checks.MAX_DISTANCE)
        return cross(add(point, self._pose(record).apply(record.desc.mass.frame.position), -1), push)

    def _set(self, record: BodyRecord, linear: ArrayLike, angular: ArrayLike) -> None:
        self._bodies.set_velocities(
            record,
            self._vector(record.entity, linear, "its velocity", checks.MAX_SPEED),
            self._vector(record.entity, angular, "its angular velocity", checks.MAX_SPEED),
        )

    def _velocities(self, entity: int) -> Velocities:
        record = self._record(entity)
        return self._bodies.velocities(record) if record else AT_REST

    def _record(self, entity: int, *, placed: bool = False) -> BodyRecord | None:
        """None for a disabled body. Looking for moves is left out unless the body must be `placed` right."""
        if placed or self._simulation.is_behind:
            self.sync()
        return self._bodies.by_entity.get(self.body_of(entity))

    def _dynamic(self, entity: int, *, placed: bool) -> BodyRecord | None:
        record = self._record(entity, placed=placed)
        return record if record and record.desc.kind == "dynamic" else None

    def _pose(self, record: BodyRecord) -> Pose:
        return pose_of(self._world.columns(Transform), self._bodies.rows[record.handle])

    def _vector(self, entity: int, value: ArrayLike, subject: str, most: float = _MAX_FORCE) -> Vec:
        return checks.vector(value, f"{self._world.describe(entity)}: {subject}", most)
