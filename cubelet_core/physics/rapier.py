"""The engine interface on Rapier."""

import itertools
import os
from weakref import WeakKeyDictionary

import numpy as np
import rapier3d as rapier

from cubelet_core.arrays import Floats, Ints
from cubelet_core.physics.engine import LAYERS, TOUCHING, Body, Hit, Link, Part, Touch, merged
from cubelet_core.physics.poses import Pose, Vec
from cubelet_core.physics.shapes import Box, Capsule, Cylinder, Hull, Shape, Solid, Sphere, Triangles

_QUERIES = 1 << LAYERS  # a layer that every collider meets
_LOCKED_AXES = {
    "fixed": rapier.JointAxesMask.LOCKED_FIXED_AXES,
    "hinge": rapier.JointAxesMask.LOCKED_REVOLUTE_AXES,
    "ball": rapier.JointAxesMask.LOCKED_SPHERICAL_AXES,
}
# `Isometry3.to_bytes` is three times as fast as reading the numbers. It gives these as float32:
# two words of header, the rotation and the position.
_POSE_WORDS, _POSE_ORDER = 9, [6, 7, 8, 2, 3, 4, 5]


class RapierEngine:
    def __init__(self) -> None:
        self._world = rapier.PhysicsWorld((0, 0, 0))
        self._world.set_num_threads(1)
        self._process = os.getpid()
        self._handles: dict[int, rapier.RigidBodyHandle] = {}
        self._bodies: dict[int, rapier.RigidBody] = {}
        self._dynamic = np.zeros(0, np.bool_)
        self._joints: dict[int, rapier.ImpulseJointHandle] = {}
        self._joint_numbers = itertools.count()
        self._meshes: WeakKeyDictionary[Hull | Triangles, rapier.SharedShape] = WeakKeyDictionary()
        self._pushed: list[rapier.RigidBody] = []
        self._queries_are_stale = False

    def add(self, body: Body, pose: Pose) -> int:
        if body.kind == "dynamic":
            total, inertia, (center, axes) = body.mass
            builder = (
                rapier.RigidBody.dynamic()
                .additional_mass_properties(rapier.MassProperties(center, total, inertia, axes))
                .gravity_scale(body.gravity_scale)
                .linear_damping(body.linear_damping)
                .angular_damping(body.angular_damping)
                .enabled_rotations((not body.lock_rotation,) * 3)
                .can_sleep(body.can_sleep)
                .ccd_enabled(True)
            )
        else:
            builder = (
                rapier.RigidBody.fixed()
                if body.kind == "fixed"
                else rapier.RigidBody.kinematic_position_based()
            )
        colliders = [self._collider(part) for part in body.parts]
        handle = self._world.add_body(builder.position(rapier.Isometry3(*pose)), list(colliders))
        number = handle.index
        self._handles[number], self._bodies[number] = handle, self._world.rigid_bodies[handle]
        if number >= len(self._dynamic):
            self._dynamic = np.resize(self._dynamic, 2 * number + 16)
        self._dynamic[number] = body.kind == "dynamic"
        self._queries_are_stale = True
        return number

    def remove(self, body: int) -> None:
        del self._bodies[body]
        self._world.remove_body(self._handles.pop(body))

    def place(self, body: int, pose: Pose) -> None:
        self._bodies[body].position = rapier.Isometry3(*pose)
        self._queries_are_stale = True

    def drive(self, body: int, pose: Pose) -> None:
        self._bodies[body].set_next_kinematic_position(rapier.Isometry3(*pose))

    def velocity(self, body: int) -> tuple[Vec, Vec]:
        return self._bodies[body].linvel.to_tuple(), self._bodies[body].angvel.to_tuple()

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

    def add_joint(self, link: Link) -> int:
        joint = rapier.GenericJoint(_LOCKED_AXES[link.kind])
        joint.local_frame1 = rapier.Isometry3(*link.other_from_joint)
        joint.local_frame2 = rapier.Isometry3(*link.body_from_joint)
        joint.contacts_enabled = link.collide
        if link.limits:
            joint.set_limits(rapier.JointAxis.ANG_X, *link.limits)
        if link.motor:
            joint.set_motor_velocity(rapier.JointAxis.ANG_X, link.motor[0], 1e4)
            joint.set_motor_max_force(rapier.JointAxis.ANG_X, link.motor[1])
        number = next(self._joint_numbers)
        ends = self._handles[link.other], self._handles[link.body]
        self._joints[number] = self._world.impulse_joints.insert(*ends, joint)
        return number

    def remove_joint(self, joint: int) -> None:
        self._world.impulse_joints.remove(self._joints.pop(joint))

    def step(self, seconds: float) -> tuple[Ints, Floats]:
        world = self._own_world()
        world.integration_parameters.dt = seconds
        world.step()
        self._queries_are_stale = False
        while self._pushed:
            pushed = self._pushed.pop()
            pushed.reset_forces(False)
            pushed.reset_torques(False)
        awake = np.array([handle.index for handle in world.active_bodies()], np.int64)
        awake, bodies = awake[self._dynamic[awake]], self._bodies
        awake.sort()
        words = b"".join([bodies[number].position.to_bytes() for number in awake.tolist()])
        poses = np.frombuffer(words, "<f4").reshape(-1, _POSE_WORDS).take(_POSE_ORDER, axis=1)
        return awake, poses.astype(np.float64)

    def touches(self, bodies: list[int]) -> list[Touch]:
        colliders, narrow_phase = self._world.colliders, self._world.narrow_phase
        pairs = {
            (pair.collider1, pair.collider2): pair
            for body in bodies
            for handle in self._bodies[body].colliders
            for pair in narrow_phase.contact_pairs_with(handle)
            if pair.has_any_active_contact
        }
        points = []
        for (first, second), pair in pairs.items():
            a, b = colliders[first], colliders[second]
            for manifold in pair.manifolds:
                normal = manifold.data.normal.to_tuple()
                for contact in manifold.points:
                    if contact.impulse > 0 or contact.dist < TOUCHING:
                        point = a.position.transform_point(contact.local_p1).to_tuple()
                        points.append(Touch(a.user_data, b.user_data, point, normal, contact.impulse))
        return merged(points)

    def cast_rays(
        self, origins: list[Vec], directions: list[Vec], distance: float, mask: int
    ) -> list[Hit | None]:
        queries, colliders, wanted = self._queries(), self._world.colliders, _filter(mask)
        hits: list[Hit | None] = []
        for ray in map(rapier.Ray, origins, directions):
            found = queries.cast_ray_and_get_normal(ray, distance, True, wanted)
            around: list[rapier.ColliderHandle] = []
            while found and found[1].toi == 0:
                around.append(found[0])
                others = _filter(mask).predicate(lambda handle, _, around=around: handle not in around)  # type: ignore[misc]
                found = queries.cast_ray_and_get_normal(ray, distance, True, others)
            hits.append(
                found and Hit(colliders[found[0]].user_data, found[1].toi, found[1].normal.to_tuple())
            )
        return hits

    def overlaps(self, shape: Solid, pose: Pose, mask: int) -> set[int]:
        found: list[rapier.ColliderHandle] = []
        self._queries().intersect_shape(
            rapier.Isometry3(*pose), self._shape(shape), found.append, _filter(mask)
        )
        return {self._world.colliders[handle].user_data for handle in found}

    def close(self) -> None:
        self._bodies.clear()
        del self._world

    def _own_world(self) -> rapier.PhysicsWorld:
        if self._process != os.getpid():  # the worker thread did not survive a fork
            self._process = os.getpid()
            self._world.set_num_threads(1)
        return self._world

    def _queries(self) -> rapier.QueryPipeline:
        if self._queries_are_stale:
            self._own_world().update_query_pipeline()
            self._queries_are_stale = False
        return self._world.query_pipeline

    def _collider(self, part: Part) -> rapier.ColliderBuilder:
        return (
            rapier.Collider.new(self._shape(part.shape))
            .position(rapier.Isometry3(*part.body_from_part))
            .density(0)
            .friction(part.friction)
            .friction_combine_rule(rapier.CoefficientCombineRule.GEOMETRIC_MEAN)
            .restitution(part.restitution)
            .restitution_combine_rule(rapier.CoefficientCombineRule.GEOMETRIC_MEAN)
            .collision_groups(_groups(1 << part.layer, part.mask | _QUERIES))
            .user_data(part.tag)
        )

    def _shape(self, shape: Shape) -> rapier.SharedShape:
        match shape:
            case Box(half_extents):
                return rapier.SharedShape.cuboid(*half_extents)
            case Sphere(radius):
                return rapier.SharedShape.ball(radius)
            case Capsule(radius, half_length):
                return rapier.SharedShape.capsule_y(half_length, radius)
            case Cylinder(radius, half_length):
                return rapier.SharedShape.cylinder(half_length, radius)
        if shape not in self._meshes:
            points, faces = shape.points.astype(np.float32), shape.faces.astype(np.uint32)
            self._meshes[shape] = (
                rapier.SharedShape.convex_hull(points)
                if isinstance(shape, Hull)
                else rapier.SharedShape.trimesh(
                    points, faces, rapier.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED
                )
            )
        return self._meshes[shape]


def _groups(memberships: int, mask: int) -> rapier.InteractionGroups:
    return rapier.InteractionGroups(rapier.Group(memberships), rapier.Group(mask))


def _filter(mask: int) -> rapier.QueryFilter:
    return rapier.QueryFilter(groups=_groups(_QUERIES, mask))
