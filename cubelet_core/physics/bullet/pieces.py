"""PyBullet's bodies, here called pieces, and the shapes that they share.

A piece has one material and one filter. So a fixed or kinematic body is a piece for each part, while a
dynamic body has to be a single piece, whose origin is its centre of mass.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.shapes import create_shapes, part_from_piece, solids_of
from cubelet_core.physics.bullet.urdf import write_compound
from cubelet_core.physics.engine import LAYERS, Body, BodyKind, Part
from cubelet_core.physics.mass import Mass
from cubelet_core.physics.poses import ORIGIN, ZERO, Pose, Vec
from cubelet_core.physics.shapes import Boxes, Hull, Shape, Triangles

TREMBLING = 0.4  # m/s and rad/s: PyBullet puts a piece to sleep after two seconds below this
_IMMOVABLE = 1e18  # kg
# Keep bodies on top of a mesh, or the edge of the next triangle acts as a kerb. The ratio of damping to
# stiffness is the seconds in which an overlap is undone.
_MESH_SKIN = {"contactProcessingThreshold": 0.001, "collisionMargin": 0.008}
_MESH_SPRING = {"contactStiffness": 1e15, "contactDamping": 1e15 * 0.06}
_FLUSH = {"contactProcessingThreshold": 0.0}  # or a ball would bounce off the edge of the box ahead of it
_BOUNCY = 0.5  # the restitution from which a true bounce counts for more than hidden seams
_RAYS = 1  # the filter bit that PyBullet gives to rays
_FLAGS = (
    bullet.URDF_IGNORE_VISUAL_SHAPES | bullet.URDF_USE_IMPLICIT_CYLINDER | bullet.URDF_USE_INERTIA_FROM_FILE
)


def layer_bits(mask: int, *, dynamic: bool = True, others: bool = True) -> int:
    """Each layer has two bits, so that pieces that are not dynamic can leave one another alone."""
    return (mask << 1 if dynamic else 0) | (mask << 1 + LAYERS if others else 0)


@dataclass(slots=True)
class Piece:
    uid: int
    body: int
    body_from_piece: Pose
    parts: tuple[Part, ...]
    group: int
    mask: int
    single_tag: bool
    is_patch: bool = False

    def meets(self, other: "Piece") -> bool:
        return bool(self.group & other.mask and other.group & self.mask)


class Pieces:
    """One PyBullet world, and the pieces in it."""

    def __init__(self) -> None:
        self.client: int = bullet.connect(bullet.DIRECT)
        self.by_uid: dict[int, Piece] = {}
        self.spent = 0  # roughly the bytes that PyBullet holds until it is reset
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
        self.spent = 0
        self._configure()

    def create(self, number: int, body: Body, pose: Pose) -> list[Piece]:
        if body.kind == "dynamic":
            return [self._dynamic(number, body, pose)]
        pieces = []
        if not body.parts or any(
            _is_smooth(body.kind, part) for part in body.parts
        ):  # joints need a plain one
            pieces.append(self._adopt(self._single(0, -1, pose), number, ORIGIN, (), dynamic=False))
        for part in body.parts:
            pieces += self._still(number, part, pose, smooth=_is_smooth(body.kind, part))
        for piece in pieces:
            # Awake, it would be tested against every sleeping body that lies on it.
            self.call("changeDynamics", piece.uid, -1, activationState=bullet.ACTIVATION_STATE_SLEEP)
            if body.kind == "kinematic":
                # Given a mass only now, it does not fall or move by itself, yet the solver sees its velocity.
                self.call("changeDynamics", piece.uid, -1, mass=_IMMOVABLE, localInertiaDiagonal=ZERO)
        return pieces

    def create_patch(self, number: int, part: Part, pose: Pose) -> list[Piece]:
        """More pieces of a fixed body, which rays do not see."""
        pieces = self._still(number, part, pose, smooth=_is_smooth("fixed", part))
        for piece in pieces:
            piece.is_patch = True
            self.call("setCollisionFilterGroupMask", piece.uid, -1, piece.group, piece.mask)
            seams = {} if isinstance(part.shape, Triangles) else _FLUSH
            self.call("changeDynamics", piece.uid, -1, activationState=bullet.ACTIVATION_STATE_SLEEP, **seams)
        return pieces

    def destroy(self, piece: Piece) -> None:
        self.call("removeBody", self.by_uid.pop(piece.uid).uid)

    def put(self, piece: Piece, pose: Pose, velocities: tuple[Vec, Vec] | None = None) -> None:
        bullet.resetBasePositionAndOrientation(piece.uid, *pose, self.client)  # which also stops it
        if velocities:
            bullet.resetBaseVelocity(piece.uid, *velocities, self.client)

    def collide(self, a: Piece, b: Piece) -> bool:
        return a.meets(b) and not self._rules.get(a.uid, {}).get(b.uid)

    def keep_apart(self, a: int, b: int, change: int) -> None:
        """Count a joint more or less that stops two pieces from colliding."""
        joints = self._rules.setdefault(a, {}).get(b, 0) + change
        self._rules[a][b] = self._rules.setdefault(b, {})[a] = joints
        self.call("setCollisionFilterPair", a, b, -1, -1, self.collide(self.by_uid[a], self.by_uid[b]))

    def shapes(self, shape: Shape) -> list[int]:
        """PyBullet's numbers for a shape: one, unless it is a large mesh."""
        if shape not in self._shapes:
            self._shapes[shape] = create_shapes(self.call, shape)
            self.spent += 4000 + (200 * len(shape.faces) if isinstance(shape, Hull | Triangles) else 0)
        return self._shapes[shape]

    def near(self, low: Vec, high: Vec) -> list[Piece]:
        """The pieces whose boxes meet this one, in a repeatable order."""
        found = bullet.getOverlappingObjects(low, high, self.client) or ()
        return [self.by_uid[uid] for uid, _ in sorted(found)]

    def tag_at(self, piece: Piece, point: Vec) -> int:
        """The tag of the part at a point of a piece's surface. PyBullet tells only the piece."""
        if piece.single_tag:
            return piece.parts[0].tag
        gaps = [
            (abs(part.shape.distance(pose.inverse().apply(point))), part.tag)
            for part, pose in self.placed_parts(piece)
            if not isinstance(part.shape, Triangles)
        ]
        return min(gaps)[1]

    def placed_parts(self, piece: Piece) -> list[tuple[Part, Pose]]:
        """Each part with its pose in the world."""
        world_from_body = self.body_pose(piece)
        return [(part, world_from_body @ part.body_from_part) for part in piece.parts]

    def body_pose(self, piece: Piece) -> Pose:
        world_from_piece = Pose(*bullet.getBasePositionAndOrientation(piece.uid, self.client))
        return world_from_piece @ piece.body_from_piece.inverse()

    def _configure(self) -> None:
        self.call(
            "setPhysicsEngineParameter",
            numSolverIterations=50,
            warmStartingFactor=0.7,  # with its own 0.1 stacks sway; with more, landings topple them
            restitutionVelocityThreshold=0.5,
            collisionFilterMode=0,  # both masks must agree
            deterministicOverlappingPairs=1,
            enableFileCaching=0,
        )

    def _still(self, number: int, part: Part, pose: Pose, *, smooth: bool) -> list[Piece]:
        frame = part.body_from_part @ part_from_piece(part.shape)
        if isinstance(part.shape, Boxes):
            uids = [self._compound((part,), Mass(0, ZERO, frame), pose @ frame)]
        else:
            uids = [
                self._single(0, shape, pose @ frame, multibody=smooth) for shape in self.shapes(part.shape)
            ]
        pieces = [self._adopt(uid, number, frame, (part,), dynamic=False) for uid in uids]
        for uid in uids if isinstance(part.shape, Triangles) else ():
            spring = _MESH_SPRING if part.restitution < _BOUNCY else {}
            self.call("changeDynamics", uid, -1, **_MESH_SKIN, **spring)
        return pieces

    def _dynamic(self, number: int, body: Body, pose: Pose) -> Piece:
        (total, inertia, frame), parts = body.mass, body.parts
        # The first step uses the inertia that a piece was made with, and only a file can give that.
        single = len(parts) == 1 and not isinstance(parts[0].shape, Boxes)
        if single and parts[0].body_from_part == frame and not body.lock_rotation:
            if (turn := part_from_piece(parts[0].shape)) != ORIGIN:
                frame, inertia = frame @ turn, (inertia[0], inertia[2], inertia[1])
            uid = self._single(total, self.shapes(parts[0].shape)[0], pose @ frame)
        else:
            inertia = ZERO if body.lock_rotation else inertia
            uid = self._compound(parts, Mass(total, inertia, frame), pose @ frame)
        self.call(
            "changeDynamics",
            uid,
            -1,
            mass=total,
            localInertiaDiagonal=inertia,
            linearDamping=-math.expm1(-body.linear_damping),  # the share that is lost in a second
            angularDamping=-math.expm1(-body.angular_damping),
            sleepThreshold=TREMBLING**2,
        )
        return self._adopt(uid, number, frame, parts, dynamic=True)

    def _single(self, mass: float, shape: int, pose: Pose, *, multibody: bool = False) -> int:
        self.spent += 1000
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

    def _compound(self, parts: tuple[Part, ...], mass: Mass, pose: Pose) -> int:
        from tempfile import TemporaryDirectory

        piece_from_body = mass.frame.inverse()
        shapes = [
            (shape, placed @ part_from_piece(shape))
            for part in parts
            for shape, placed in solids_of(part.shape, piece_from_body @ part.body_from_part)
        ]
        self.spent += 5000 + sum(2000 + (200 * len(s.faces) if isinstance(s, Hull) else 0) for s, _ in shapes)
        with TemporaryDirectory() as folder:
            path = write_compound(Path(folder), shapes, mass)
            uid: int = self.call("loadURDF", str(path), *pose, useMaximalCoordinates=True, flags=_FLAGS)
        return uid

    def _adopt(self, uid: int, number: int, frame: Pose, parts: tuple[Part, ...], *, dynamic: bool) -> Piece:
        layers = mask = 0
        for part in parts:
            layers, mask = layers | 1 << part.layer, mask | part.mask
        group = layer_bits(layers, dynamic=dynamic, others=not dynamic)
        mask = layer_bits(mask, others=dynamic)
        self.call("setCollisionFilterGroupMask", uid, -1, group, mask | _RAYS)
        if parts:  # PyBullet multiplies the values of two surfaces, so their roots give the geometric mean
            friction = math.sqrt(sum(part.friction for part in parts) / len(parts))
            restitution = math.sqrt(sum(part.restitution for part in parts) / len(parts))
            self.call("changeDynamics", uid, -1, lateralFriction=friction, restitution=restitution)
        single_tag = len({part.tag for part in parts}) == 1
        self.by_uid[uid] = Piece(uid, number, frame, parts, group, mask, single_tag)
        for other in self._rules.get(uid, ()):  # a rule outlives its pieces, and beats the new one's filter
            if other in self.by_uid:
                self.keep_apart(uid, other, 0)
        return self.by_uid[uid]


def _is_smooth(kind: BodyKind, part: Part) -> bool:
    """Whether to hide a mesh's seams. Only a multibody does that, and it adds speed to bounces."""
    return kind == "fixed" and isinstance(part.shape, Triangles) and part.restitution < _BOUNCY
