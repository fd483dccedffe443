"""Keeps Rapier's world in step with the bodies and joints that it was given."""

import os
from copy import copy
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter

import numpy as np
import rapier3d as rapier

from cubelet_core.arrays import Floats, Ints
from cubelet_core.physics.ccd import Ccd
from cubelet_core.physics.engine import SLEEP_SPEED, ColliderDesc, Contact, RigidBodyDesc
from cubelet_core.physics.flat_tops import with_caps
from cubelet_core.physics.joints import JointDesc
from cubelet_core.physics.poses import Pose, Vec, add
from cubelet_core.physics.rapier import contacts
from cubelet_core.physics.rapier.colliders import Colliders
from cubelet_core.physics.rapier.conventions import dampings_of
from cubelet_core.physics.rapier.joints import Joints
from cubelet_core.physics.rapier.queries import RapierQueries
from cubelet_core.physics.rapier.seams import Seams
from cubelet_core.physics.rapier.threads import FEW_BODIES, choose_pool
from cubelet_core.physics.shapes import Boxes

# `Isometry3.to_bytes` is three times as fast as reading the numbers. It gives these as float32:
# two words of header, the rotation and the position.
_POSE_WORDS, _POSE_ORDER = 9, np.array([6, 7, 8, 2, 3, 4, 5])
_FLOAT32 = np.dtype("<f4")
_POSE_OF, _VELOCITIES_OF = attrgetter("position"), attrgetter("linvel", "angvel")


# What an engine holds beside Rapier's world and views of it. `copy` makes each independent.
_SAVED = (
    "_natives",
    "_fixed",
    "_movable",
    "_poses",
    "_seams",
    "_ccd",
    "_seconds",
    "_is_recycling",
    "_steps_assumed_awake",
    "_queries_are_stale",
)


@dataclass(frozen=True)
class SavedRapier:
    world: bytes
    joints: Joints
    patches: dict[int, dict[int, rapier.ColliderHandle]]
    attributes: dict[str, object]

    def start(self, empty: object) -> "RapierEngine":
        return RapierEngine(self)


def _new_world() -> rapier.PhysicsWorld:
    world = rapier.PhysicsWorld((0, 0, 0))
    world.integration_parameters.normalized_max_linear_velocity = 2e6  # it would be 400 m/s
    world.integration_parameters.contact_clustering = False  # it keeps boxes on meshes trembling
    world.integration_parameters.warmstart_joints = True
    return world


class RapierEngine:
    def __init__(self, saved: SavedRapier | None = None) -> None:
        self._world = rapier.PhysicsWorld.restore(saved.world) if saved else _new_world()
        self._pool_chosen_for: tuple[int, bool] | None = None
        self._natives: dict[int, rapier.RigidBodyHandle] = {}
        self._bodies: dict[int, rapier.RigidBody] = {}
        self._dynamic: dict[int, rapier.RigidBody] = {}
        self._all: tuple[Ints, list[rapier.RigidBody]] | None = None  # the same, as `_awake` gives them
        self._steps_assumed_awake = (
            0  # for so many more steps, most bodies are taken to be awake without asking
        )
        self._joints = Joints(self._world)
        self._colliders = Colliders()
        self.queries = RapierQueries(self._refreshed, self._colliders)
        self._patches: dict[int, dict[int, rapier.ColliderHandle]] = {}  # by body
        self._poses: dict[int, Pose] = {}  # of the bodies that may have patches
        self._fixed: dict[int, RigidBodyDesc] = {}
        self._seams = Seams()
        self._pushed: list[rapier.RigidBody] = []
        self._queries_are_stale = False
        # Rapier sweeps fast bodies against fixed ones itself, but not against one another.
        self._ccd = Ccd()
        self._movable: dict[int, RigidBodyDesc] = {}
        self._driven: dict[int, Vec] = {}
        self._seconds, self._is_recycling = 1 / 60, True  # as Rapier starts
        if saved:
            self._load(saved)

    def add(self, body: RigidBodyDesc, pose: Pose) -> int:
        body = with_caps(body, pose)
        if body.kind == "dynamic":
            total, inertia, (center, axes) = body.mass
            builder = (
                rapier.RigidBody.dynamic()
                .additional_mass_properties(rapier.MassProperties(center, total, inertia, axes))
                .gravity_scale(body.gravity_scale)
                .enabled_rotations((not body.lock_rotation,) * 3)
                .can_sleep(body.can_sleep)
                .allow_fast_rotation(True)
            )
        else:
            builder = (
                rapier.RigidBody.fixed()
                if body.kind == "fixed"
                else rapier.RigidBody.kinematic_position_based()
            )
        builders = [self._colliders.builder(collider) for collider in body.colliders]
        native = self._world.add_body(builder.position(rapier.Isometry3(*pose)), list(builders))
        handle = native.index
        self._natives[handle], self._bodies[handle] = native, self._world.rigid_bodies[native]
        if body.kind == "dynamic" and body.can_sleep:
            activation = self._bodies[handle].activation
            activation.linear_threshold = SLEEP_SPEED / 2  # bodies fall asleep below twice this
            self._bodies[handle].activation = activation
        if body.kind == "dynamic":
            self._dynamic[handle], self._all = self._bodies[handle], None
            self._damp(handle, body)
            for part, collider in zip(self._bodies[handle].colliders, body.colliders, strict=True):
                self._seams.add_dynamic(self._world, part, collider, not body.lock_rotation)
        if body.kind != "fixed":
            self._movable[handle] = body
            self._ccd.place(handle, body, pose)
        else:
            self._fixed[handle] = body
            self._lay_tiles(handle, pose)
        if body.ground_bounds:
            self._patches[handle], self._poses[handle] = {}, pose
        self._queries_are_stale = True
        return handle

    def remove(self, body: int) -> None:
        if body in self._patches:
            self._detach_all(body)
            del self._patches[body], self._poses[body]
        self._fixed.pop(body, None)
        self._forget_seams(body)
        del self._bodies[body]
        self._movable.pop(body, None)
        if self._dynamic.pop(body, None):
            self._all = None
        self._ccd.remove(body)
        self._world.remove_body(self._natives.pop(body))

    def place(self, body: int, pose: Pose) -> None:
        self._bodies[body].position = rapier.Isometry3(*pose)
        if body in self._movable:
            self._ccd.place(body, self._movable[body], pose)
        else:
            self._forget_seams(body)
            self._lay_tiles(body, pose)
        if body in self._patches:
            self._detach_all(body)
            self._poses[body] = pose
        self._queries_are_stale = True

    def attach(self, body: int, collider: ColliderDesc) -> int:
        native = self._world.add_collider(self._colliders.patch(collider, self._poses[body]))
        self._patches[body][native.index] = native
        return native.index

    def detach(self, body: int, patch: int) -> None:
        self._world.remove_collider(self._patches[body].pop(patch))

    def wake(self, body: int) -> None:
        self._bodies[body].wake_up()

    def set_next_kinematic_pose(self, body: int, pose: Pose) -> None:
        self._bodies[body].set_next_kinematic_position(rapier.Isometry3(*pose))
        self._driven[body] = add(pose.position, self._bodies[body].translation.to_tuple(), -1)
        self._ccd.place(body, self._movable[body], pose)

    def pose(self, body: int) -> Pose:
        return Pose(self._bodies[body].translation.to_tuple(), self._bodies[body].rotation.to_tuple())

    def velocity(self, body: int) -> tuple[Vec, Vec]:
        return self._bodies[body].linvel.to_tuple(), self._bodies[body].angvel.to_tuple()

    def velocities(self, bodies: list[int]) -> Floats:
        vectors = chain.from_iterable(map(_VELOCITIES_OF, map(self._bodies.__getitem__, bodies)))
        flat = chain.from_iterable(map(rapier.Vec3.to_tuple, vectors))
        return np.fromiter(flat, np.float64, 6 * len(bodies)).reshape(-1, 2, 3)

    def set_velocity(self, body: int, linear: Vec, angular: Vec) -> None:
        moving = self._bodies[body]
        moving.linvel, moving.angvel = rapier.Vec3(*linear), rapier.Vec3(*angular)
        moving.wake_up()

    def push(self, body: int, force: Vec, torque: Vec) -> None:
        pushed = self._bodies[body]
        pushed.add_force(force)
        pushed.add_torque(torque)
        self._pushed.append(pushed)

    def set_gravity(self, gravity: Vec) -> None:
        self._world.gravity = rapier.Vec3(*gravity)
        self._world.wake_up_all()

    def add_joint(self, desc: JointDesc) -> int:
        return self._joints.add(desc, self._natives[desc.body], self._natives[desc.other])

    def remove_joint(self, joint: int) -> None:
        self._joints.remove(joint)

    def drive_joint(self, joint: int, position: float, speed: float, max_force: float) -> None:
        self._joints.drive(joint, position, speed, max_force)

    def step(self, seconds: float) -> tuple[Ints, Floats]:
        world = self._own_world()
        if seconds != self._seconds:
            world.integration_parameters.dt = self._seconds = seconds
            for handle in self._dynamic:
                self._damp(handle, self._movable[handle])
        # Contacts kept from earlier steps would let things creep off a turning platform.
        if self._is_recycling == bool(self._driven):
            world.integration_parameters.contact_recycling = self._is_recycling = not self._driven
        world.step()
        self._queries_are_stale = False
        while self._pushed:
            pushed = self._pushed.pop()
            pushed.reset_forces(False)
            pushed.reset_torques(False)
        driven, self._driven = self._driven, {}
        awake, bodies = self._awake()
        if not bodies:
            return awake, np.empty((0, 7))
        words = b"".join(map(rapier.Isometry3.to_bytes, map(_POSE_OF, bodies)))
        poses = (
            np.ndarray((len(bodies), _POSE_WORDS), _FLOAT32, words).take(_POSE_ORDER, 1).astype(np.float64)
        )
        for index in self._ccd.clamp_motion(awake, poses[:, :3], driven, self._time_of_impact):
            bodies[index].translation = rapier.Vec3(*poses[index, :3])
            self._queries_are_stale = True
        return awake, poses

    def contacts(self, bodies: list[int]) -> list[Contact]:
        natives = [native for body in bodies for native in self._bodies[body].colliders]
        natives += [
            native for body in bodies if body in self._patches for native in self._patches[body].values()
        ]
        return contacts.contacts(self._world, natives, self._colliders.compounds)

    def save(self) -> SavedRapier:
        attributes = {name: copy(getattr(self, name)) for name in _SAVED}
        patches = {body: dict(natives) for body, natives in self._patches.items()}
        return SavedRapier(self._world.snapshot(), self._joints.copy_for(None), patches, attributes)

    def recycle(self) -> None:
        self.close()

    def close(self) -> None:
        vars(self).clear()  # the world goes, with its thread, once no body refers to it

    def _load(self, saved: SavedRapier) -> None:
        vars(self).update({name: copy(value) for name, value in saved.attributes.items()})
        self._joints = saved.joints.copy_for(self._world)
        self._patches = {body: dict(natives) for body, natives in saved.patches.items()}
        self._seams.install(self._world)
        bodies = self._world.rigid_bodies
        self._bodies = {handle: bodies[native] for handle, native in self._natives.items()}
        self._dynamic = {n: self._bodies[n] for n, body in self._movable.items() if body.kind == "dynamic"}
        for body in (*self._fixed.values(), *self._movable.values()):
            for collider in body.colliders:
                if isinstance(collider.shape, Boxes):
                    self._colliders.compounds[collider.tag] = collider.shape

    def _lay_tiles(self, body: int, pose: Pose) -> None:
        for native, collider in zip(self._bodies[body].colliders, self._fixed[body].colliders, strict=True):
            self._seams.add(self._world, native, collider, pose)

    def _forget_seams(self, body: int) -> None:
        for native in self._bodies[body].colliders:
            self._seams.remove(native)

    def _damp(self, handle: int, body: RigidBodyDesc) -> None:
        if body.linear_damping or body.angular_damping:
            damped = self._bodies[handle]
            damped.linear_damping, damped.angular_damping = dampings_of(body, self._seconds)

    def _detach_all(self, body: int) -> None:
        for patch in list(self._patches[body]):
            self.detach(body, patch)

    def _awake(self) -> tuple[Ints, list[rapier.RigidBody]]:
        """At least the dynamic bodies that are awake. If most are, taking all costs less than choosing."""
        if self._steps_assumed_awake:
            self._steps_assumed_awake -= 1
        elif len(active := self._world.active_bodies()) < 0.75 * len(self._dynamic):
            handles = sorted(self._dynamic.keys() & [native.index for native in active])
            return np.array(handles, np.int64), [self._dynamic[handle] for handle in handles]
        else:
            self._steps_assumed_awake = 15
        if self._all is None:
            self._all = np.array(list(self._dynamic), np.int64), list(self._dynamic.values())
        return self._all

    def _time_of_impact(self, body: int, other: int, travel: Vec, max_penetration: float) -> float:
        return contacts.time_of_impact(
            self._world, self._natives[body], self._natives[other], travel, max_penetration
        )

    def _own_world(self) -> rapier.PhysicsWorld:
        process, is_small = os.getpid(), len(self._movable) <= FEW_BODIES
        if self._pool_chosen_for != (process, is_small):  # a worker thread does not survive a fork
            choose_pool(self._world, is_small)
            self._pool_chosen_for = process, is_small
        return self._world

    def _refreshed(self) -> rapier.PhysicsWorld:
        if self._queries_are_stale:
            self._own_world().update_query_pipeline()
            self._queries_are_stale = False
        return self._world
