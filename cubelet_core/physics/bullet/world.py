"""One PyBullet world: its native bodies, and the shapes that they share.

A native body has one material and one collision filter. So a fixed or kinematic body becomes one native
body for each collider. A dynamic body has to be a single one, whose origin is the centre of mass.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.shapes import collider_from_native, create_shapes, solids_of
from cubelet_core.physics.bullet.urdf import write_compound
from cubelet_core.physics.engine import ALL_LAYERS, LAYERS, BodyKind, ColliderDesc, RigidBodyDesc
from cubelet_core.physics.mass import Mass
from cubelet_core.physics.poses import ORIGIN, ZERO, Pose, Vec
from cubelet_core.physics.shapes import Boxes, Hull, Shape, Triangles

SLEEP_THRESHOLD = 0.4  # m/s and rad/s: PyBullet puts a native body to sleep after two seconds below this
SOLVER_ITERATIONS = 50
NO_BODY = -1  # the body of a slab, which stands for tiles of many
MAX_DAMPING = 15.0  # 1/s: PyBullet takes 1 - exp(-damping), which loses its digits past this
SLOWEST_BOUNCE = 0.5  # m/s: a slower impact has no restitution
MESH_RECOVERY = 0.06  # seconds in which an overlap with a mesh is undone
_IMMOVABLE = 1e18  # kg
# Keep bodies on top of a mesh, or the edge of the next triangle acts as a kerb.
_MESH_SKIN = {"contactProcessingThreshold": 0.0, "collisionMargin": 0.008}
_MESH_SPRING = {"contactStiffness": 1e15, "contactDamping": 1e15 * MESH_RECOVERY}
_BOUNCY = 0.5  # the restitution from which a true bounce counts for more than hidden seams
_RAYS = 1  # the filter bit that PyBullet gives to rays
_FLAGS = (
    bullet.URDF_IGNORE_VISUAL_SHAPES | bullet.URDF_USE_IMPLICIT_CYLINDER | bullet.URDF_USE_INERTIA_FROM_FILE
)


def layer_bits(mask: int, *, dynamic: bool = True, others: bool = True) -> int:
    """Each layer has two bits, so that native bodies that are not dynamic can leave one another alone."""
    return (mask << 1 if dynamic else 0) | (mask << 1 + LAYERS if others else 0)


DYNAMIC_LAYERS = layer_bits(ALL_LAYERS, others=False)


@dataclass(slots=True)
class NativeBody:
    uid: int
    body: int
    body_from_native: Pose
    colliders: tuple[ColliderDesc, ...]
    group: int
    mask: int
    single_tag: bool
    inertia: Vec = ZERO  # of a dynamic one, about its own axes

    @property
    def is_queried(self) -> bool:
        return all(collider.is_queried for collider in self.colliders)

    def meets(self, other: "NativeBody") -> bool:
        return bool(self.group & other.mask and other.group & self.mask)


@dataclass(slots=True)
class Entry:
    """One of our bodies."""

    desc: RigidBodyDesc
    pose: Pose  # out of date for a dynamic body
    natives: list[NativeBody]


class BulletWorld:
    """One PyBullet world, and the native bodies in it."""

    def __init__(self) -> None:
        self.client: int = bullet.connect(bullet.DIRECT)
        self.by_uid: dict[int, NativeBody] = {}
        self.bytes_held = 0  # roughly the bytes that PyBullet holds until it is reset
        self._shapes: dict[Shape, list[int]] = {}
        # For each uid: the uids that it has a pair rule with, and how many joints keep the two apart.
        self._rules: dict[int, dict[int, int]] = {}
        self._configure()

    def call(self, function: str, *arguments: Any, **options: Any) -> Any:
        return getattr(bullet, function)(*arguments, **options, physicsClientId=self.client)

    def reset(self) -> None:
        self.call("resetSimulation")
        self.by_uid.clear()
        self._shapes.clear()
        self._rules.clear()
        self.bytes_held = 0
        self._configure()

    def create(self, handle: int, body: RigidBodyDesc, pose: Pose) -> list[NativeBody]:
        if body.kind == "dynamic":
            return [self._dynamic(handle, body, pose)]
        natives = []
        # Joints need a plain native body.
        if not body.colliders or any(_is_smooth(body.kind, collider) for collider in body.colliders):
            natives.append(self._register(self._single(0, -1, pose), handle, ORIGIN, (), dynamic=False))
        for collider in body.colliders:
            natives += self._static(handle, collider, pose, smooth=_is_smooth(body.kind, collider))
        for native in natives:
            # Awake, it would be tested against every sleeping body that lies on it.
            self.call("changeDynamics", native.uid, -1, activationState=bullet.ACTIVATION_STATE_SLEEP)
            if body.kind == "kinematic":
                # Given a mass only now, it does not fall or move by itself, yet the solver sees its velocity.
                self.call("changeDynamics", native.uid, -1, mass=_IMMOVABLE, localInertiaDiagonal=ZERO)
        return natives

    def create_patch(self, handle: int, collider: ColliderDesc, pose: Pose) -> list[NativeBody]:
        """More native bodies of a fixed body."""
        natives = self._static(handle, collider, pose, smooth=_is_smooth("fixed", collider))
        seams = {} if isinstance(collider.shape, Triangles) else _seamless(collider)
        for native in natives:
            self.call(
                "changeDynamics", native.uid, -1, activationState=bullet.ACTIVATION_STATE_SLEEP, **seams
            )
        return natives

    def create_slab(self, collider: ColliderDesc) -> NativeBody:
        [native] = self._static(NO_BODY, collider, ORIGIN, smooth=False)
        self.call("changeDynamics", native.uid, -1, activationState=bullet.ACTIVATION_STATE_SLEEP)
        return native

    def soften_edges(self, native: NativeBody) -> None:
        self.call("changeDynamics", native.uid, -1, **_seamless(native.colliders[0]))

    def set_filter(self, native: NativeBody, *, is_solid: bool = True) -> None:
        mask = (native.mask if is_solid else 0) | (_RAYS if native.is_queried else 0)
        self.call("setCollisionFilterGroupMask", native.uid, -1, native.group, mask)

    def destroy(self, native: NativeBody) -> None:
        self.call("removeBody", self.by_uid.pop(native.uid).uid)

    def put(self, native: NativeBody, pose: Pose, velocities: tuple[Vec, Vec] | None = None) -> None:
        bullet.resetBasePositionAndOrientation(native.uid, *pose, self.client)  # which also stops it
        if velocities:
            bullet.resetBaseVelocity(native.uid, *velocities, self.client)

    def collide(self, a: NativeBody, b: NativeBody) -> bool:
        return a.meets(b) and not self._rules.get(a.uid, {}).get(b.uid)

    def disable_contacts(self, a: int, b: int, change: int) -> None:
        """Add `change` to the number of joints that disable contacts between two native bodies."""
        joints = self._rules.setdefault(a, {}).get(b, 0) + change
        self._rules[a][b] = self._rules.setdefault(b, {})[a] = joints
        self.call("setCollisionFilterPair", a, b, -1, -1, self.collide(self.by_uid[a], self.by_uid[b]))

    def is_jointed(self, native: NativeBody) -> bool:
        """Whether a joint disables some of its contacts."""
        return native.uid in self._rules and any(self._rules[native.uid].values())

    def shapes(self, shape: Shape) -> list[int]:
        """PyBullet's numbers for a shape: one, unless it is a large mesh."""
        if shape not in self._shapes:
            self._shapes[shape] = create_shapes(self.call, shape)
            self.bytes_held += 4000 + (200 * len(shape.faces) if isinstance(shape, Hull | Triangles) else 0)
        return self._shapes[shape]

    def near(self, low: Vec, high: Vec) -> list[NativeBody]:
        """The native bodies whose boxes meet this one, in a repeatable order."""
        found = bullet.getOverlappingObjects(low, high, self.client) or ()
        natives = map(self.by_uid.get, sorted([uid for uid, _ in found]))  # links are not among these
        return [native for native in natives if native and native.body != NO_BODY]

    def tag_at(self, native: NativeBody, point: Vec) -> int:
        """The tag of the collider at a point on a native body. PyBullet does not report it."""
        if native.single_tag:
            return native.colliders[0].tag
        gaps = [
            (abs(collider.shape.distance(pose.inverse().apply(point))), collider.tag)
            for collider, pose in self.placed_colliders(native)
            if not isinstance(collider.shape, Triangles)
        ]
        return min(gaps)[1]

    def placed_colliders(self, native: NativeBody) -> list[tuple[ColliderDesc, Pose]]:
        """Each collider with its pose in the world."""
        world_from_body = self.body_pose(native)
        return [(collider, world_from_body @ collider.body_from_collider) for collider in native.colliders]

    def body_pose(self, native: NativeBody) -> Pose:
        world_from_native = Pose(*bullet.getBasePositionAndOrientation(native.uid, self.client))
        return world_from_native @ native.body_from_native.inverse()

    def pose_of(self, entry: Entry) -> Pose:
        return self.body_pose(entry.natives[0]) if entry.desc.kind == "dynamic" else entry.pose

    def _configure(self) -> None:
        self.call(
            "setPhysicsEngineParameter",
            numSolverIterations=SOLVER_ITERATIONS,
            warmStartingFactor=0.7,  # with its own 0.1 stacks sway; with more, landings topple them
            restitutionVelocityThreshold=SLOWEST_BOUNCE,
            collisionFilterMode=0,  # both masks must agree
            deterministicOverlappingPairs=1,
            enableFileCaching=0,
        )

    def _static(self, handle: int, collider: ColliderDesc, pose: Pose, *, smooth: bool) -> list[NativeBody]:
        frame = collider.body_from_collider @ collider_from_native(collider.shape)
        if isinstance(collider.shape, Boxes):
            uids = [self._compound((collider,), Mass(0, ZERO, frame), pose @ frame)]
        else:
            uids = [
                self._single(0, shape, pose @ frame, multibody=smooth)
                for shape in self.shapes(collider.shape)
            ]
        natives = [self._register(uid, handle, frame, (collider,), dynamic=False) for uid in uids]
        for uid in uids if isinstance(collider.shape, Triangles) else ():
            spring = _MESH_SPRING if collider.restitution < _BOUNCY else {}
            self.call("changeDynamics", uid, -1, **_MESH_SKIN, **spring)
        return natives

    def _dynamic(self, handle: int, body: RigidBodyDesc, pose: Pose) -> NativeBody:
        (total, inertia, frame), colliders = body.mass, body.colliders
        # The first step uses the inertia that a native body was made with, and only a file can give that.
        single = len(colliders) == 1 and not isinstance(colliders[0].shape, Boxes)
        if single and colliders[0].body_from_collider == frame and not body.lock_rotation:
            if (turn := collider_from_native(colliders[0].shape)) != ORIGIN:
                frame, inertia = frame @ turn, (inertia[0], inertia[2], inertia[1])
            uid = self._single(total, self.shapes(colliders[0].shape)[0], pose @ frame)
        else:
            uid = self._compound(
                colliders, Mass(total, ZERO if body.lock_rotation else inertia, frame), pose @ frame
            )
        self.call(
            "changeDynamics",
            uid,
            -1,
            mass=total,
            localInertiaDiagonal=ZERO if body.lock_rotation else inertia,
            # The fraction lost in a second.
            linearDamping=-math.expm1(-min(body.linear_damping, MAX_DAMPING)),
            angularDamping=-math.expm1(-min(body.angular_damping, MAX_DAMPING)),
            sleepThreshold=SLEEP_THRESHOLD**2,
        )
        native = self._register(uid, handle, frame, colliders, dynamic=True)
        native.inertia = inertia
        return native

    def _single(self, mass: float, shape: int, pose: Pose, *, multibody: bool = False) -> int:
        self.bytes_held += 1000
        uid: int = self.call(
            "createMultiBody",
            mass,
            shape,
            -1,
            *pose,
            useMaximalCoordinates=not multibody,
            flags=bullet.URDF_IGNORE_VISUAL_SHAPES,
        )
        return uid

    def _compound(self, colliders: tuple[ColliderDesc, ...], mass: Mass, pose: Pose) -> int:
        from tempfile import TemporaryDirectory

        native_from_body = mass.frame.inverse()
        shapes = [
            (shape, placed @ collider_from_native(shape))
            for collider in colliders
            for shape, placed in solids_of(collider.shape, native_from_body @ collider.body_from_collider)
        ]
        self.bytes_held += 5000 + sum(
            2000 + (200 * len(s.faces) if isinstance(s, Hull) else 0) for s, _ in shapes
        )
        with TemporaryDirectory() as folder:
            path = write_compound(Path(folder), shapes, mass)
            uid: int = self.call("loadURDF", str(path), *pose, useMaximalCoordinates=True, flags=_FLAGS)
        return uid

    def _register(
        self, uid: int, handle: int, frame: Pose, colliders: tuple[ColliderDesc, ...], *, dynamic: bool
    ) -> NativeBody:
        layers = mask = 0
        for collider in colliders:
            layers, mask = layers | 1 << collider.layer, mask | collider.mask
        group = layer_bits(layers, dynamic=dynamic, others=not dynamic)
        mask = layer_bits(mask, others=dynamic)
        # PyBullet multiplies the values of two surfaces, so their roots give the geometric mean.
        if colliders:
            friction = math.sqrt(sum(collider.friction for collider in colliders) / len(colliders))
            restitution = math.sqrt(sum(collider.restitution for collider in colliders) / len(colliders))
            self.call("changeDynamics", uid, -1, lateralFriction=friction, restitution=restitution)
        single_tag = len({collider.tag for collider in colliders}) == 1
        self.by_uid[uid] = NativeBody(uid, handle, frame, colliders, group, mask, single_tag)
        self.set_filter(self.by_uid[uid])
        # PyBullet reuses uids, and a removed body's pair filter would override the new one's mask.
        for other in self._rules.get(uid, ()):
            if other in self.by_uid:
                self.disable_contacts(uid, other, 0)
        return self.by_uid[uid]


def _seamless(collider: ColliderDesc) -> dict[str, float]:
    """Contacts must not reach ahead, or a ball would bounce off the edge of the next box."""
    if collider.restitution < _BOUNCY:
        return {"contactProcessingThreshold": 0.0002, **_MESH_SPRING}
    return {"contactProcessingThreshold": 0.0}


def _is_smooth(kind: BodyKind, collider: ColliderDesc) -> bool:
    """Whether to hide a mesh's seams. Only a multibody does that, and it adds speed to bounces."""
    is_solid_mesh = isinstance(collider.shape, Triangles) and collider.mask != 0
    return kind == "fixed" and is_solid_mesh and collider.restitution < _BOUNCY
