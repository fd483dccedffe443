"""Keeps PyBullet's world in step with the bodies and joints that it was given."""

import math
import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.physics.bullet import contacts, rolling, sliding
from cubelet_core.physics.bullet.floors import MergedFloors
from cubelet_core.physics.bullet.joints import Joints, SavedJoints
from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.patches import Patches, SavedPatches
from cubelet_core.physics.bullet.queries import BulletQueries
from cubelet_core.physics.bullet.shape_cast import time_of_impact
from cubelet_core.physics.bullet.sleeping import SleepTracker
from cubelet_core.physics.bullet.world import MAX_DAMPING, BulletWorld, Entry
from cubelet_core.physics.ccd import Ccd
from cubelet_core.physics.engine import CONTACT_DISTANCE, ColliderDesc, Contact, Engine, RigidBodyDesc
from cubelet_core.physics.flat_tops import with_caps
from cubelet_core.physics.joints import JointDesc
from cubelet_core.physics.poses import ZERO, Pose, Quat, Vec, add, advanced, scaled, velocities_between
from cubelet_core.physics.shapes import Triangles

_MAX_WASTE = 4 << 20  # bytes
_MAX_OVERLAP = 0.08  # metres; PyBullet is slow to part bodies, so more would show
_SHARP_TURN = 0.925  # the cosine of half of just under 45°
_MESH_OVERLAP = 0.03  # a mesh throws out what sinks deeper


@dataclass(frozen=True)
class SavedBullet:
    """All but the contacts and who sleeps.

    PyBullet's `restoreState` leaves rigid bodies the inertia tensors and some contacts of the present, so
    no two futures would be alike. A world that is built anew at least always has the same one.
    """

    bodies: dict[int, tuple[RigidBodyDesc, Pose]]
    velocities: dict[int, tuple[Vec, Vec]]  # of the dynamic ones
    free: tuple[int, ...]
    patches: SavedPatches
    joints: SavedJoints
    gravity: Vec

    def start(self, empty: Engine | None) -> "BulletEngine":
        engine = empty if isinstance(empty, BulletEngine) else BulletEngine()
        engine.load(self)
        return engine


class BulletEngine:
    def __init__(self, world: BulletWorld | None = None) -> None:
        self._world = world or BulletWorld()
        self._disconnect = weakref.finalize(self, _disconnect, self._world.client)
        self.queries = BulletQueries(self._world)
        self._targets: dict[int, Pose] = {}
        self._forces: dict[int, tuple[Vec, Vec]] = {}
        self._clear()

    def _clear(self) -> None:
        """Make the tables of an empty world."""
        self._ccd = Ccd(_MAX_OVERLAP)
        self._entries: dict[int, Entry] = {}
        self._sleep, self._joints = SleepTracker(self._world), Joints(self._world, self._entries)
        self._floors = MergedFloors(self._world)
        self._patches = Patches(self._world, self._floors)
        self._free: list[int] = []
        self._scaled_gravity: dict[int, float] = {}  # the mass whose weight must be added
        self._damped: set[int] = set()
        self._overdamped: set[int] = set()  # those with more damping than PyBullet takes
        self._round: set[int] = set()  # the dynamic bodies that can roll
        self._meshes: set[int] = set()  # the fixed bodies that have, or had, triangles
        self._gravity, self._up, self._seconds = ZERO, ZERO, 0.0
        self._budget = math.inf  # the bytes held at which to rebuild, from the first step on

    def add(self, body: RigidBodyDesc, pose: Pose) -> int:
        handle = self._free.pop() if self._free else len(self._entries)
        self._create(handle, with_caps(body, pose), pose)
        if body.kind != "dynamic":  # an awake body wakes the others by itself
            self._wake_near(handle)
        return handle

    def remove(self, body: int) -> None:
        self._wake_near(body)
        self._patches.detach_all(body)
        entry = self._entries.pop(body)
        self._floors.lift(entry.natives)
        for native in entry.natives:
            self._world.destroy(native)
        if entry.desc.kind == "dynamic":
            self._sleep.remove(body)
        self._ccd.remove(body)
        self._scaled_gravity.pop(body, None)
        for bodies in (self._damped, self._overdamped, self._round, self._meshes):
            bodies.discard(body)
        self._free.append(body)

    def place(self, body: int, pose: Pose) -> None:
        entry = self._entries[body]
        self._wake_near(body)
        if entry.desc.kind != "kinematic":
            self._joints.placed(body)
        if entry.desc.kind == "dynamic":
            self._world.put(entry.natives[0], pose @ entry.natives[0].body_from_native, self.velocity(body))
            self._sleep.placed(body)
            self._ccd.place(body, entry.desc, pose, entry.desc.mass.frame.position)
        else:
            self._patches.detach_all(body)
            self._floors.lift(entry.natives)
            self._move(entry, pose)
            if entry.desc.kind == "fixed":
                self._floors.lay(entry.natives, pose)
            self._wake_near(body)

    def attach(self, body: int, collider: ColliderDesc) -> int:
        self._note_triangles(body, [collider])
        return self._patches.attach(body, self._entries[body].pose, collider)

    def detach(self, body: int, patch: int) -> None:
        self._patches.detach(body, patch)

    def wake(self, body: int) -> None:
        settings = self._entries[body].desc
        if settings.kind == "dynamic":
            state = (
                bullet.ACTIVATION_STATE_WAKE_UP
                if settings.can_sleep
                else bullet.ACTIVATION_STATE_DISABLE_SLEEPING
            )
            bullet.changeDynamics(
                self._uid(body), -1, activationState=state, physicsClientId=self._world.client
            )
            if articulation := self._joints.articulated.get(body):
                if self._sleep.is_awake(body):
                    articulation.wake()
                else:  # a multibody ignores the forces of the step in which it wakes, and a new one does not
                    self._joints.placed(body)
            self._sleep.wake(body)

    def set_next_kinematic_pose(self, body: int, pose: Pose) -> None:
        self._targets[body] = pose

    def pose(self, body: int) -> Pose:
        return self._world.pose_of(self._entries[body])

    def velocity(self, body: int) -> tuple[Vec, Vec]:
        velocities: tuple[Vec, Vec] = bullet.getBaseVelocity(self._uid(body), self._world.client)
        return velocities

    def velocities(self, bodies: list[int]) -> Floats:
        pairs = map(bullet.getBaseVelocity, self._sleep.uids(bodies), repeat(self._world.client))
        flat = chain.from_iterable(chain.from_iterable(pairs))
        return np.fromiter(flat, np.float64, 6 * len(bodies)).reshape(-1, 2, 3)

    def set_velocity(self, body: int, linear: Vec, angular: Vec) -> None:
        self.wake(body)
        self._change_velocity(body, linear, angular)

    def push(self, body: int, force: Vec, torque: Vec) -> None:
        self._forces[body] = force, torque

    def set_gravity(self, gravity: Vec) -> None:
        self._gravity, self._up = gravity, scaled(gravity, -1 / (math.hypot(*gravity) or 1))
        for body in self._entries:  # PyBullet changes it only for those that are awake
            self.wake(body)
        self._world.call("setGravity", *gravity)

    def add_joint(self, desc: JointDesc) -> int:
        self._disturb_ends(desc)
        return self._joints.add(desc)

    def remove_joint(self, joint: int) -> None:
        self._disturb_ends(self._joints.remove(joint))

    def drive_joint(self, joint: int, position: float, speed: float, max_force: float) -> None:
        self._joints.drive(joint, position, speed, max_force)

    def step(self, seconds: float) -> tuple[Ints, Floats]:
        if self._world.bytes_held > self._budget:
            self._rebuild()
        if self._floors.waiting:
            self._lay_ahead(seconds)
        self._floors.merge()
        if self._budget == math.inf:  # nothing that a new world holds is waste yet
            self._budget = 2 * self._world.bytes_held + _MAX_WASTE
        for body in self._forces:
            self.wake(body)
        self._joints.build()
        for body, (force, torque) in self._forces.items():
            self._apply_force(body, force)
            self._twist(body, scaled(torque, seconds))
        self._forces.clear()
        if seconds != self._seconds:
            self._seconds = seconds
            self._world.call("setTimeStep", seconds)
        driven = self._start_kinematic(seconds) if self._targets else {}
        if not self._sleep.any_awake:
            self._finish_kinematic()
            return np.empty(0, np.int64), np.empty((0, 7))
        for body, extra in self._scaled_gravity.items():
            self._apply_force(body, scaled(self._gravity, extra))
        if self._damped:
            for body in self._overdamped | (self._damped & self._joints.articulated.keys()):
                self._damp(body, seconds)
        if self._joints.partners:
            self._pull_tethers(seconds)
            self._joints.build()  # what those have woken
            self._joints.prepare(self._targets, self._sleep.awake, self._gravity, seconds)
        bullet.stepSimulation(self._world.client)
        self._finish_kinematic()
        jointed = [body for body in self._joints.partners if self._entries[body].desc.kind == "dynamic"]
        handles, before, poses = self._sleep.follow(jointed)
        turns = np.abs((before[:, 3:] * poses[:, 3:]).sum(axis=1))
        for index in (turns < rolling.SLOWEST).nonzero()[0] if self._round and self._meshes else ():
            self._keep_down(int(handles[index]), before[index], poses[index], seconds)
        for index in (turns < _SHARP_TURN).nonzero()[0]:
            self._finish_turn(int(handles[index]), tuple(before[index, 3:].tolist()), poses[index], seconds)
        for index in sliding.sliding(poses[:, :3] - before[:, :3], turns, self._up):
            self._lift(int(handles[index]), poses[index])
        for index in self._ccd.clamp_motion(handles, poses[:, :3], driven, self._time_of_impact):
            body, row = int(handles[index]), poses[index].tolist()
            self._world.put(self._entries[body].natives[0], Pose(row[:3], row[3:]), self.velocity(body))
            self._sleep.placed(body)
            self._joints.placed(body)
        for body in self._sleep.creeping(handles, seconds):
            self.wake(body)
        self._sleep.to_body_poses(handles, poses)
        return handles, poses

    def contacts(self, bodies: list[int]) -> list[Contact]:
        uids = {
            native.uid
            for body in bodies
            for native in (*self._entries[body].natives, *self._patches.of(body))
        }
        return contacts.contacts(self._world, self._floors, uids, self._seconds)

    def save(self) -> SavedBullet:
        entries = self._entries.items()
        return SavedBullet(
            {handle: (entry.desc, self._world.pose_of(entry)) for handle, entry in entries},
            {handle: self.velocity(handle) for handle, entry in entries if entry.desc.kind == "dynamic"},
            tuple(self._free),
            self._patches.save(),
            self._joints.save(),
            self._gravity,
        )

    def load(self, saved: SavedBullet) -> None:
        """Call this while it is empty."""
        self.set_gravity(saved.gravity)
        for handle, (body, pose) in saved.bodies.items():
            self._create(handle, body, pose)
        for handle, velocities in saved.velocities.items():
            self._change_velocity(handle, *velocities)
        self._free = list(saved.free)
        self._patches.load(saved.patches, lambda body: self._entries[body].pose)
        for handle, colliders in self._patches.colliders.items():
            self._note_triangles(handle, colliders.values())
        self._joints.load(saved.joints)

    def recycle(self) -> "BulletEngine | None":
        """Connecting to PyBullet takes ten times as long as resetting it."""
        if not self._disconnect.detach():
            return None
        self._world.reset()
        return BulletEngine(self._world)

    def close(self) -> None:
        self._disconnect()

    def _rebuild(self) -> None:
        """PyBullet frees no shape and keeps a little of every body, so build its world anew at times."""
        saved = self.save()
        self._world.reset()
        self._clear()
        self.load(saved)

    def _disturb_ends(self, joint: JointDesc) -> None:
        for body in (joint.body, joint.other):
            self.wake(body)
            self._floors.joints_changed(self._entries[body].natives)

    def _uid(self, body: int) -> int:
        return self._entries[body].natives[0].uid

    def _create(self, handle: int, body: RigidBodyDesc, pose: Pose) -> None:
        natives = self._world.create(handle, body, pose)
        self._entries[handle] = Entry(body, pose, natives)
        self._ccd.place(handle, body, pose, body.mass.frame.position)
        self._note_triangles(handle, body.colliders)
        if body.kind == "dynamic":
            self._sleep.add(natives[0], body.bounding_radius(body.mass.frame.position))
            self._round.update([handle] if rolling.can_roll(body) else [])
            self.wake(handle)
            if body.gravity_scale != 1:
                self._scaled_gravity[handle] = body.mass.total * (body.gravity_scale - 1)
        elif body.kind == "fixed":
            self._floors.lay(natives, pose)
        if damping := max(body.linear_damping, body.angular_damping):
            self._damped.add(handle)
            self._overdamped.update([handle] if damping > MAX_DAMPING else [])

    def _note_triangles(self, body: int, colliders: Iterable[ColliderDesc]) -> None:
        if any(isinstance(collider.shape, Triangles) for collider in colliders):
            self._ccd.limit_overlap(body, _MESH_OVERLAP)
            self._meshes.update([body] if self._entries[body].desc.kind == "fixed" else [])

    def _change_velocity(self, body: int, linear: Vec, angular: Vec) -> None:
        if body in self._joints.articulated:
            old_linear, old_angular = self.velocity(body)
            self._joints.kick(body, add(linear, old_linear, -1), add(angular, old_angular, -1))
        bullet.resetBaseVelocity(self._uid(body), linear, angular, self._world.client)

    def _damp(self, body: int, seconds: float) -> None:
        """Apply the damping that PyBullet does not: what is past its most, and that of the body's links."""
        desc, (linear, angular) = self._entries[body].desc, self.velocity(body)
        dampings = desc.linear_damping, desc.angular_damping
        if not self._sleep.is_awake(body):
            return
        if body in self._joints.articulated:
            a, b = (math.expm1(-damping * seconds) for damping in dampings)
            self._joints.kick(body, scaled(linear, a), scaled(angular, b))
        a, b = (math.exp(min(MAX_DAMPING - damping, 0) * seconds) for damping in dampings)
        bullet.resetBaseVelocity(self._uid(body), scaled(linear, a), scaled(angular, b), self._world.client)

    def _finish_turn(self, body: int, before: Quat, pose: Floats, seconds: float) -> None:
        """PyBullet turns a body wrongly past 45° a step, so turn it as its angular velocity says."""
        velocities = self.velocity(body)
        turned = advanced(Pose(tuple(pose[:3].tolist()), before), ZERO, velocities[1], seconds)
        self._world.put(self._entries[body].natives[0], turned, velocities)
        self._sleep.placed(body)
        pose[3:] = turned.rotation

    def _lay_ahead(self, seconds: float) -> None:
        awake = self._sleep.awake
        travels = self.velocities(awake)[:, 0] * seconds
        for index in sliding.skimming(travels):
            self._floors.lay_ahead(self._entries[awake[index]].natives[0], travels[index].tolist())

    def _keep_down(self, body: int, before: Floats, pose: Floats, seconds: float) -> None:
        if body not in self._round or body in self._joints.articulated:
            return
        entry, start = self._entries[body], Pose(before[:3].tolist(), before[3:].tolist())
        native, mass = entry.natives[0], entry.desc.mass.total
        if velocities := rolling.without_hop(self._world, self._meshes, native, mass, start, seconds):
            end = advanced(start, *velocities, seconds)
            self._world.put(native, end, velocities)
            self._sleep.placed(body)
            pose[:] = *end.position, *end.rotation

    def _lift(self, body: int, pose: Floats) -> None:
        native = self._entries[body].natives[0]
        if body not in self._joints.articulated and (shift := sliding.lift(self._world, native, self._up)):
            pose[:3] += shift
            self._world.put(native, Pose(pose[:3].tolist(), pose[3:].tolist()), self.velocity(body))
            self._sleep.placed(body)

    def _pull_tethers(self, seconds: float) -> None:
        for body, force, torque in self._joints.pulls(self._sleep.is_awake, self._gravity, seconds):
            if not self._sleep.is_awake(body):
                self.wake(body)
            self._apply_force(body, force)
            self._twist(body, scaled(torque, seconds))

    def _time_of_impact(self, body: int, other: int, travel: Vec, max_penetration: float) -> float:
        native, others = self._entries[body].natives[0], self._entries[other].natives
        if other in self._patches.colliders:
            low, high = bullet.getAABB(native.uid, physicsClientId=self._world.client)
            low, high = (
                tuple(map(min, low, add(low, travel, -1))),
                tuple(map(max, high, add(high, travel, -1))),
            )
            others = [near for near in self._world.near(low, high) if near.body == other and near.colliders]
        return time_of_impact(self._world, native, others, travel, max_penetration)

    def _twist(self, body: int, angular_impulse: Vec) -> None:
        """PyBullet would use the inertia of the last step, which is wrong for a new or newly placed body."""
        desc = self._entries[body].desc
        if angular_impulse != ZERO and not desc.lock_rotation:
            linear, angular = self.velocity(body)
            self._change_velocity(
                body, linear, add(angular, desc.mass.spin_from(angular_impulse, self.pose(body)))
            )

    def _apply_force(self, body: int, force: Vec) -> None:
        if articulation := self._joints.articulated.get(body):
            articulation.apply_force(body, force)
            return
        uid = self._uid(body)
        center, _ = bullet.getBasePositionAndOrientation(uid, self._world.client)
        bullet.applyExternalForce(uid, -1, force, center, bullet.WORLD_FRAME, self._world.client)

    def _wake_near(self, handle: int) -> None:
        near, margin = {handle, *self._joints.partners.get(handle, {}).values()}, (CONTACT_DISTANCE,) * 3
        for native in self._entries[handle].natives:
            low, high = self._world.call("getAABB", native.uid)
            near.update(other.body for other in self._world.near(add(low, margin, -1), add(high, margin)))
        for body in near:
            self.wake(body)

    def _move(self, entry: Entry, pose: Pose) -> None:
        entry.pose = pose
        self._ccd.place(entry.natives[0].body, entry.desc, pose)
        for native in entry.natives:
            self._world.put(native, pose @ native.body_from_native)

    def _start_kinematic(self, seconds: float) -> dict[int, Vec]:
        """Give each moving kinematic body the velocity that the solver should see. Returns their travels."""
        travels = {}
        for handle, target in self._targets.items():
            entry = self._entries[handle]
            self._wake_near(handle)
            for native in entry.natives:
                start, end = entry.pose @ native.body_from_native, target @ native.body_from_native
                linear, angular = velocities_between(start, end, seconds)
                bullet.resetBaseVelocity(native.uid, linear, angular, self._world.client)
            travels[handle] = add(target.position, entry.pose.position, -1)
        return travels

    def _finish_kinematic(self) -> None:
        while self._targets:
            handle, target = self._targets.popitem()
            self._move(self._entries[handle], target)
            self._wake_near(handle)


def _disconnect(client: int) -> None:
    bullet.resetSimulation(physicsClientId=client)  # disconnecting alone leaks the bodies
    bullet.disconnect(client)
