"""Keeps the page's Rapier world in step with the bodies and joints that it was given."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.physics.ccd import Ccd
from cubelet_core.physics.engine import CONTACT_DISTANCE, ColliderDesc, Contact, RigidBodyDesc, merged
from cubelet_core.physics.flat_tops import with_caps
from cubelet_core.physics.joints import JointDesc
from cubelet_core.physics.poses import Pose, Vec, add
from cubelet_core.physics.rapier.conventions import dampings_of, groups_of
from cubelet_core.physics.rapier_js.bridge import Owned, Remote, from_typed_array, rapier, shared, to_js
from cubelet_core.physics.rapier_js.joints import Joints
from cubelet_core.physics.rapier_js.queries import RapierJsQueries, packed_groups
from cubelet_core.physics.rapier_js.seams import Seams
from cubelet_core.physics.rapier_js.shapes import patch_shape_of, shape_of, upright_shape_of

# What an engine holds beside Rapier's world and its joints. `copy` makes each independent.
_SAVED = "_bodies", "_colliders", "_patches", "_poses", "_tags", "_seams", "_ccd", "_seconds"


@dataclass(frozen=True)
class SavedRapierJs:
    world: bytes
    stale_colliders: list[int]  # those that its broad phase has yet to learn of
    joints: Joints
    attributes: dict[str, object]

    def start(self, empty: object) -> "RapierJsEngine":
        return RapierJsEngine(self)


class RapierJsEngine:
    """Bodies and colliders are known by the indices of Rapier's handles."""

    def __init__(self, saved: SavedRapierJs | None = None) -> None:
        self._bodies: dict[int, RigidBodyDesc] = {}
        self._colliders: dict[int, tuple[int, ...]] = {}  # by body
        self._patches: dict[int, frozenset[int]] = {}  # by body
        self._poses: dict[int, Pose] = {}  # of the bodies that may have patches
        self._tags: dict[int, int] = {}  # by collider or patch
        self._seams = Seams()
        # Rapier sweeps fast bodies against fixed ones itself, but not against one another.
        self._ccd = Ccd()
        self._driven: dict[int, Vec] = {}
        self._seconds = 1 / 60
        if saved:
            vars(self).update({name: copy(value) for name, value in saved.attributes.items()})
            self._world = Owned(rapier.createWorld(to_js(saved.world), to_js(saved.stale_colliders)))
            self._joints = saved.joints.copy_for(Remote(self._world.joints))
            self._seams.install(self._world)
        else:
            self._world = Owned(rapier.createWorld())
            self._joints = Joints(Remote(self._world.joints))
        self._contacts = Remote(self._world.contacts)
        self.queries = RapierJsQueries(Remote(self._world.queries), self._tags)

    def add(self, body: RigidBodyDesc, pose: Pose) -> int:
        body = with_caps(body, pose)
        make = upright_shape_of if body.kind == "dynamic" and body.lock_rotation else shape_of
        shapes = [make(collider.shape) for collider in body.colliders]
        total, inertia, (center, axes) = body.mass
        options = total, body.gravity_scale, not body.lock_rotation, body.can_sleep
        handle: int = self._world.addBody(
            body.kind, *options, *pose.position, *pose.rotation, *center, *axes, *inertia
        )
        self._bodies[handle] = body
        self._colliders[handle] = tuple(
            self._add_collider(handle, collider, shape, collider.body_from_collider)
            for collider, shape in zip(body.colliders, shapes, strict=True)
        )
        self._damp(handle)
        self._note_pose(handle, pose)
        return handle

    def remove(self, body: int) -> None:
        self._lift(body)
        for collider in self._colliders.pop(body):
            del self._tags[collider]
        del self._bodies[body]
        self._ccd.remove(body)
        self._world.removeBody(body)

    def place(self, body: int, pose: Pose) -> None:
        self._world.place(body, *pose.position, *pose.rotation)
        self._lift(body)
        self._note_pose(body, pose)

    def attach(self, body: int, collider: ColliderDesc) -> int:
        pose = self._poses[body] @ collider.body_from_collider
        patch = self._add_collider(None, collider, patch_shape_of(collider.shape), pose)
        self._patches[body] |= {patch}
        return patch

    def detach(self, body: int, patch: int) -> None:
        self._patches[body] -= {patch}
        del self._tags[patch]
        self._world.removePatch(patch)

    def wake(self, body: int) -> None:
        self._world.wake(body)

    def set_next_kinematic_pose(self, body: int, pose: Pose) -> None:
        start = shared.first(7)
        self._world.setNextKinematicPose(body, *pose.position, *pose.rotation)
        self._driven[body] = add(pose.position, start.tolist(), -1)
        self._ccd.place(body, self._bodies[body], pose)

    def pose(self, body: int) -> Pose:
        numbers = shared.first(7)
        self._world.sharePose(body)
        x, y, z, i, j, k, w = numbers.tolist()
        return Pose((x, y, z), (i, j, k, w))

    def velocity(self, body: int) -> tuple[Vec, Vec]:
        numbers = shared.first(6)
        numbers[0] = body
        self._world.shareVelocities(1)
        x, y, z, i, j, k = numbers.tolist()
        return (x, y, z), (i, j, k)

    def velocities(self, bodies: list[int]) -> Floats:
        numbers = shared.first(6 * len(bodies))
        numbers[::6] = bodies
        self._world.shareVelocities(len(bodies))
        return numbers.reshape(-1, 2, 3).copy()

    def set_velocity(self, body: int, linear: Vec, angular: Vec) -> None:
        self._world.setVelocity(body, *linear, *angular)

    def push(self, body: int, force: Vec, torque: Vec) -> None:
        self._world.push(body, *force, *torque)

    def set_gravity(self, gravity: Vec) -> None:
        self._world.setGravity(*gravity)

    def add_joint(self, desc: JointDesc) -> int:
        return self._joints.add(desc)

    def remove_joint(self, joint: int) -> None:
        self._joints.remove(joint)

    def drive_joint(self, joint: int, position: float, speed: float, max_force: float) -> None:
        self._joints.drive(joint, position, speed, max_force)

    def step(self, seconds: float) -> tuple[Ints, Floats]:
        if seconds != self._seconds:
            self._seconds = seconds
            for handle in self._bodies:
                self._damp(handle)
        driven, self._driven = self._driven, {}
        numbers = shared.first(8 * len(self._bodies))
        # Contacts kept from earlier steps would let things creep off a turning platform.
        count = self._world.step(seconds, not driven, self._seams.is_ghost if self._seams.marked else None)
        awake = numbers[7 * count : 8 * count].astype(np.int64)
        poses = numbers[: 7 * count].reshape(count, 7).copy()
        if count:
            for index in self._ccd.clamp_motion(awake, poses[:, :3], driven, self._time_of_impact):
                self._world.place(int(awake[index]), *poses[index, :3].tolist())
        return awake, poses

    def contacts(self, bodies: list[int]) -> list[Contact]:
        colliders = [
            index for body in bodies for index in (*self._colliders[body], *self._patches.get(body, ()))
        ]
        shared.first(len(colliders))[:] = colliders
        rows, tags = from_typed_array(self._contacts.find(len(colliders), CONTACT_DISTANCE)), self._tags
        return merged(
            [
                Contact(tags[int(a)], tags[int(b)], (x, y, z), (i, j, k), impulse)
                for a, b, x, y, z, i, j, k, impulse in rows.reshape(-1, 9).tolist()
            ]
        )

    def save(self) -> SavedRapierJs:
        attributes = {name: copy(getattr(self, name)) for name in _SAVED}
        stale = self._world.queries.staleColliders().to_py()
        return SavedRapierJs(
            self._world.snapshot().to_bytes(), stale, self._joints.copy_for(None), attributes
        )

    def recycle(self) -> None:
        self.close()

    def close(self) -> None:
        vars(self).clear()  # which frees the world

    def _add_collider(self, body: int | None, collider: ColliderDesc, shape: Owned, pose: Pose) -> int:
        surface = packed_groups(*groups_of(collider)), collider.friction, collider.restitution
        index: int = self._world.addCollider(body, shape.target, *surface, *pose.position, *pose.rotation)
        self._tags[index] = collider.tag
        return index

    def _note_pose(self, handle: int, pose: Pose) -> None:
        body = self._bodies[handle]
        if body.kind == "fixed":
            for index, collider in zip(self._colliders[handle], body.colliders, strict=True):
                self._seams.add(self._world, index, collider, pose)
        else:
            self._ccd.place(handle, body, pose)
        if body.ground_bounds:
            self._patches[handle], self._poses[handle] = frozenset(), pose

    def _lift(self, body: int) -> None:
        """Take away the patches and tiles that lay where a body was."""
        if body in self._patches:
            for patch in sorted(self._patches[body]):
                self.detach(body, patch)
            del self._patches[body], self._poses[body]
        for collider in self._colliders[body]:
            self._seams.remove(self._world, collider)

    def _damp(self, handle: int) -> None:
        body = self._bodies[handle]
        if body.kind == "dynamic" and (body.linear_damping or body.angular_damping):
            self._world.setDamping(handle, *dampings_of(body, self._seconds))

    def _time_of_impact(self, body: int, other: int, travel: Vec, max_penetration: float) -> float:
        return float(self._contacts.timeOfImpact(body, other, max_penetration, *travel))
