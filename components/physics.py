"""Rigid bodies, their colliders and the joints between them. None means "not given" throughout."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from components.transform import Transform
from components.values import EntityRef, Finite, Fraction, NonNegative, Positive, Vec3
from cubelet_core.physics.backends import EngineName
from cubelet_core.physics.ground import Ground
from cubelet_core.physics.joints import JointKind
from cubelet_core.physics.poses import Vec
from ecs.component import Component, Derived

Layer = Annotated[int, Meta(ge=0, le=14)]
ColliderType = Literal[
    "box", "sphere", "capsule", "cylinder", "convex", "mesh", "heightfield", "voxels", "sdf", "decomposed"
]


class PhysicsSettings(Component):
    """A resource, and a scene's top-level `physics`."""

    engine: EngineName | None = None  # None: PyBullet where it is installed, else Rapier
    gravity: Vec3 = (0.0, -9.81, 0.0)  # m/s²
    timestep: Annotated[float, Meta(ge=1e-5, le=1)] = 1 / 60  # seconds


class PhysicsMaterial(Component):
    """Each value comes from the collider's material, else from the body's, else from the default.

    Two surfaces that meet use the geometric mean of their frictions, and of their restitutions.
    """

    friction: NonNegative | None = None  # Coulomb's coefficient; 0.7 by default
    restitution: Fraction | None = None  # the share of its speed that a bounce keeps; 0.3 by default
    density: Positive | None = None  # kg/m³; 1 by default


class RigidBody(Component):
    """Makes an entity move under forces ("dynamic"), move as told ("kinematic") or stand ("fixed").

    It collides as its own `Collider` and those of its descendants, or as its mesh if there are none.
    """

    requires: ClassVar[tuple[type, ...]] = (Transform,)

    body_type: Literal["dynamic", "kinematic", "fixed"] = "dynamic"
    mass: Positive | None = None  # kg; None: density times volume
    material: PhysicsMaterial | None = None
    # Starting values, in world axes. Assigning one sets it again; `Physics` tells the present ones.
    velocity: Vec3 = (0.0, 0.0, 0.0)  # m/s
    angular_velocity: Vec3 = (0.0, 0.0, 0.0)  # rad/s
    center_of_mass: Vec3 | None = None  # in the entity's space; None: that of the colliders
    gravity_scale: Finite = 1.0
    linear_damping: NonNegative = 0.0  # 1/s: the speed decays as exp(-damping · t)
    angular_damping: NonNegative = 0.0  # 1/s
    lock_rotation: bool = False  # nothing in the simulation turns it
    can_sleep: bool = True  # at rest, it is left out of the simulation until something disturbs it
    enabled: bool = True  # False takes it out of the simulation, with its colliders


class ColliderSize(Component):
    """Full extents in metres, in the entity's space, so that they turn and scale with it."""

    width: Positive = 1.0  # of a box, along X
    height: Positive = 1.0  # of a box or a cylinder, along Y
    depth: Positive = 1.0  # of a box, along Z
    radius: Positive = 0.5  # of a sphere or a cylinder
    capsule_radius: Positive = 0.5
    capsule_height: Positive = 2.0  # along Y, caps included


class Collider(Component):
    """A shape of the nearest `RigidBody` at or above this entity. Without one it is a fixed body.

    "convex" is the hull of the entity's mesh. "mesh" and "heightfield" are its triangles. "voxels" are
    the cells of its `CubeObject`, and "sdf" is the surface of its field. "decomposed" is several hulls that
    follow a concave mesh.
    """

    requires: ClassVar[tuple[type, ...]] = (Transform,)

    collider_type: ColliderType | None = None  # None: its voxels or its field if it has any, else a box
    size: ColliderSize | None = None  # None: fitted to the mesh
    center: Vec3 = (0.0, 0.0, 0.0)  # an offset in the entity's space
    physics_material: PhysicsMaterial | None = None
    is_trigger: bool = False  # it reports what enters and leaves it, and stops nothing
    layer: Layer = 0
    mask: tuple[Layer, ...] | None = None  # the layers that it meets (both sides must agree); None: all
    enabled: bool = True


@dataclass(frozen=True)
class GroundSource(Derived):
    """The entity's shape as a ground, for colliders of type `kind`. Its system adds it in "prepare".

    `make` takes the entity's scale in the world along its own axes, negative where it is mirrored, and
    gives its shape at that scale, pivot included, in metres around its origin. It runs whenever the body
    is read again, so it should be cheap. An `InvalidValueError` from it is reported at the entity.

    It takes effect on a fixed body: under a `Collider` of type `kind`, whose material, layers and `center`
    it takes, or a fixed `RigidBody` with no collider. After an edit, add a new one: the patches that
    `changes_since` touches are made again, and what lay on them wakes.
    """

    kind: Literal["voxels", "sdf"]
    make: Callable[[Vec], Ground]


class Joint(Component):
    """Ties the body at or above this entity to another, as the two stand when the joint is made.

    A hinge's or a slider's position is 0 then, and is in degrees or metres. A "spring" or a "rope" runs
    from `anchor` to `connected_anchor`.
    """

    requires: ClassVar[tuple[type, ...]] = (Transform,)

    joint_type: JointKind = "fixed"
    connected_body: EntityRef = None  # None: the world
    anchor: Vec3 = (0.0, 0.0, 0.0)  # the point that it turns about or pulls at, in this entity's space
    axis: Vec3 = (0.0, 1.0, 0.0)  # of a hinge or a slider, in this entity's space
    limits: tuple[Finite, Finite] | None = None  # the least and the most position
    motor_speed: Finite | None = None  # rad/s or m/s; with a `motor_target`, the most
    motor_torque: Positive | None = None  # the most that the motor gives, in N·m or N; None: no limit
    collide_connected: bool = False  # whether the two bodies still collide with each other
    enabled: bool = True
    motor_target: Finite | None = None  # the position that the motor goes to and holds
    connected_anchor: Vec3 = (0.0, 0.0, 0.0)  # in the space of `connected_body`, or of the world
    length: NonNegative | None = None  # metres: a spring's at rest, a rope's most; None: as it is made
    stiffness: NonNegative = 100.0  # of a spring, in N/m
    damping: NonNegative = 1.0  # of a spring, in N·s/m
