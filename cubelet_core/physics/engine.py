"""What a physics engine must do. Values arrive checked; a pose is always that of a body's own origin."""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Literal, NamedTuple, Protocol

from cubelet_core.arrays import Floats, Ints
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.physics.joints import JointDesc
from cubelet_core.physics.mass import Mass
from cubelet_core.physics.poses import ORIGIN, ZERO, Pose, Vec, scaled
from cubelet_core.physics.queries import SceneQueries
from cubelet_core.physics.shapes import Box, Boxes, Hull, Shape, Triangles

LAYERS = 15  # PyBullet's filter has 32 bits, and needs two for each layer and one for rays
ALL_LAYERS = (1 << LAYERS) - 1
SLEEP_SPEED = 0.05  # m/s: a body that stays slower than this may fall asleep
CONTACT_DISTANCE = 0.01  # metres: surfaces further apart than this are not in contact

BodyKind = Literal["dynamic", "kinematic", "fixed"]


@dataclass(frozen=True)
class ColliderDesc:
    """One collider of a body. Contacts and queries name it by its `tag`, which is not negative."""

    shape: Shape
    tag: int
    body_from_collider: Pose = ORIGIN
    friction: float = 0.7  # two surfaces use the geometric mean of this, and of the next
    restitution: float = 0.3
    layer: int = 0
    mask: int = ALL_LAYERS  # a bit for each layer that it meets
    is_queried: bool = True  # whether rays and overlaps find it


@dataclass(frozen=True)
class RigidBodyDesc:
    """Everything about a body but its motion. Only a dynamic one uses `mass` and what follows it."""

    kind: BodyKind
    colliders: tuple[ColliderDesc, ...]
    mass: Mass = Mass(1.0, (1 / 6, 1 / 6, 1 / 6))  # noqa: RUF009
    gravity_scale: float = 1.0
    linear_damping: float = 0.0  # 1/s
    angular_damping: float = 0.0
    lock_rotation: bool = False
    can_sleep: bool = True
    ground_bounds: Aabb | None = None  # of a fixed body, in its own space: where patches may be attached

    def bounding_radius(self, center: Vec = ZERO) -> float:
        """The radius of a ball about a point of the body that holds all its colliders."""
        return max(
            (
                math.dist(p.body_from_collider.position, center) + p.shape.bounding_radius
                for p in self.colliders
            ),
            default=0,
        )

    @cached_property
    def box(self) -> tuple[Vec, Floats]:
        """The middle and the half extents of a box that holds all its colliders, in its own space."""
        boxes = [_box(collider.shape).to_world(*collider.body_from_collider) for collider in self.colliders]
        boxes += [self.ground_bounds] if self.ground_bounds else []
        whole = reduce(Aabb.union, boxes) if boxes else Aabb(ZERO, ZERO)
        return tuple(whole.center.tolist()), whole.size / 2


class Contact(NamedTuple):
    """Two colliders in contact during the last step. `normal` points from `a` to `b`."""

    a: int
    b: int
    point: Vec
    normal: Vec
    impulse: float  # N·s along the normal; 0 where they only lie close


class Engine(Protocol):
    """Bodies and joints are known by small integers, which are used again after a removal.

    Adding, removing and placing a body wake whatever is near it.
    """

    def add(self, body: RigidBodyDesc, pose: Pose) -> int: ...

    def remove(self, body: int) -> None:
        """Its joints must have been removed."""

    def place(self, body: int, pose: Pose) -> None:
        """Put a body somewhere at once. A dynamic one keeps its velocity."""

    def set_next_kinematic_pose(self, body: int, pose: Pose) -> None:
        """Move a kinematic body there during the next step, pushing and carrying what it touches."""

    def attach(self, body: int, collider: ColliderDesc) -> int:
        """Give a fixed body a patch of ground, waking nothing. It is not queried, and joints ignore it.

        It goes when the body is placed or removed. Its `Triangles` need only stop what comes from outside.
        """

    def detach(self, body: int, patch: int) -> None: ...

    def wake(self, body: int) -> None: ...

    def pose(self, body: int) -> Pose: ...

    def velocity(self, body: int) -> tuple[Vec, Vec]:
        """Of a dynamic body's centre of mass, and about it, in world axes."""

    def velocities(self, bodies: list[int]) -> Floats:
        """As `velocity`, in an (N, 2, 3) array."""

    def set_velocity(self, body: int, linear: Vec, angular: Vec) -> None: ...

    def push(self, body: int, force: Vec, torque: Vec) -> None:
        """Act on a dynamic body's centre of mass throughout the next step, which must follow at once."""

    def set_gravity(self, gravity: Vec) -> None: ...

    def add_joint(self, desc: JointDesc) -> int: ...

    def remove_joint(self, joint: int) -> None: ...

    def drive_joint(self, joint: int, position: float, speed: float, max_force: float) -> None:
        """Set the motor of a driven joint, waking nothing. Call it before each step in which it may move.

        `position` is where the joint is now, with a hinge's whole turns. Units are SI, with radians.
        """

    def step(self, seconds: float) -> tuple[Ints, Floats]:
        """Simulation. Gives the dynamic bodies that may have moved, and (N, 7) positions and rotations."""

    def contacts(self, bodies: list[int]) -> list[Contact]:
        """At least the contacts of these bodies, with each pair of tags once."""

    @property
    def queries(self) -> SceneQueries: ...

    def save(self) -> "SavedEngine":
        """Its bodies, patches and joints, and as much of its solver's state as it can give."""

    def recycle(self) -> "Engine | None":
        """Close it, and give an empty engine in its place if that is cheaper than starting one."""

    def close(self) -> None: ...


class SavedEngine(Protocol):
    """It pickles, and never changes."""

    def start(self, empty: Engine | None) -> Engine:
        """An engine with the same handles, which always goes on alike. `empty` is what `recycle` gave."""


def merged(points: list[Contact]) -> list[Contact]:
    """One contact for each pair of tags, lower tag first, from many points weighted by their impulses."""
    sums: dict[tuple[int, int], list[float]] = {}
    for a, b, point, normal, impulse in points:
        weight = impulse + 1e-30
        facing = weight if a < b else -weight
        total = sums.setdefault((a, b) if a < b else (b, a), [0.0] * 8)
        for axis in range(3):
            total[axis] += weight * point[axis]
            total[3 + axis] += facing * normal[axis]
        total[6] += weight
        total[7] += impulse
    contacts = []
    for (a, b), (x, y, z, i, j, k, weight, impulse) in sums.items():
        length = (i * i + j * j + k * k) ** 0.5 or 1.0
        normal = (i / length, j / length, k / length)
        contacts.append(Contact(a, b, (x / weight, y / weight, z / weight), normal, impulse))
    return contacts


def _box(shape: Shape) -> Aabb:
    if isinstance(shape, Hull | Triangles):
        return Aabb.around(shape.points)
    if isinstance(shape, Boxes):
        return Aabb(shape.lows.min(axis=0), shape.highs.max(axis=0))
    halves = shape.half_extents if isinstance(shape, Box) else (shape.bounding_radius,) * 3
    return Aabb(scaled(halves, -1), halves)
