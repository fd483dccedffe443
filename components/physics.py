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

    engine: EngineName | None = None
    """By default PyBullet where it is installed, and else Rapier. `App(physics=)` and `--physics` beat it.
    The engine starts with the first body, and a later change only warns.
    """
    gravity: Vec3 = (0.0, -9.81, 0.0)
    """In m/s²."""
    timestep: Annotated[float, Meta(ge=1e-5, le=1)] = 1 / 60
    """Seconds of a fixed step."""


class PhysicsMaterial(Component):
    """Each value comes from the collider's material, else from the body's, else from the default.

    Two surfaces that meet use the geometric mean of their frictions, and of their restitutions.
    """

    friction: NonNegative | None = None
    """Coulomb's coefficient; 0.7 by default. Over 10 counts as 10, with a warning."""
    restitution: Fraction | None = None
    """The share of its speed that a bounce keeps; 0.3 by default. Nothing bounces on a floor that has 0."""
    density: Positive | None = None
    """In kg/m³; 1 by default."""


class RigidBody(Component):
    """Makes an entity move under forces ("dynamic"), move as told ("kinematic") or stand ("fixed").

    It collides as its own `Collider` and those of its descendants, or as its mesh or voxels if none is solid.
    A kinematic body pushes and carries what it touches.
    """

    requires: ClassVar[tuple[type, ...]] = (Transform,)

    body_type: Literal["dynamic", "kinematic", "fixed"] = "dynamic"
    mass: Positive | None = None
    """In kg. By default, density times volume."""
    material: PhysicsMaterial | None = None
    velocity: Vec3 = (0.0, 0.0, 0.0)
    """In m/s and world axes, to start with. Assigning sets it again, and `Physics.velocity` tells the present
    one. A kinematic body keeps going at it.
    """
    angular_velocity: Vec3 = (0.0, 0.0, 0.0)
    """The same, in rad/s."""
    center_of_mass: Vec3 | None = None
    """In the entity's space. By default that of the colliders."""
    gravity_scale: Finite = 1.0
    linear_damping: NonNegative = 0.0
    """Per second: the speed decays as exp(-damping · t)."""
    angular_damping: NonNegative = 0.0
    """The same for its spin."""
    lock_rotation: bool = False
    """Nothing in the simulation turns it."""
    can_sleep: bool = True
    """While it stays under about 0.05 m/s, it is left out of the simulation until something disturbs it."""
    enabled: bool = True
    """False takes it out of the simulation, with its colliders. It comes back with the motion that it had."""


class ColliderSize(Component):
    """Full extents in metres, in the entity's space, so that they turn and scale with it.

    A sphere's radius scales by the largest factor, and a capsule's or a cylinder's by the larger of x and z.
    """

    width: Positive = 1.0
    """Of a box, along X."""
    height: Positive = 1.0
    """Of a box or a cylinder, along Y."""
    depth: Positive = 1.0
    """Of a box, along Z."""
    radius: Positive = 0.5
    """Of a sphere or a cylinder."""
    capsule_radius: Positive = 0.5
    capsule_height: Positive = 2.0
    """Along Y, caps included."""


class Collider(Component):
    """A shape of the nearest `RigidBody` at or above this entity. Without one it is a fixed body.

    - "convex" is the hull of the entity's mesh, with at most 256 corners.
    - "mesh" and "heightfield" are its triangles, which have two sides and no inside. On a dynamic body or as
      a trigger they become the hull, with a warning.
    - "decomposed" is several hulls that follow a concave mesh, for a body that moves. They come from Rapier's
      V-HACD on either engine, once for each model, and may stand a few percent of its size proud of it.
    - "voxels" are the cells of its `CubeObject`, and "sdf" is the surface of its field.
    """

    requires: ClassVar[tuple[type, ...]] = (Transform,)

    collider_type: ColliderType | None = None
    """By default a box; or, without a `size` either, the entity's voxels or field if it has any."""
    size: ColliderSize | None = None
    """With it, the shape is centred on the entity. By default it fits the mesh's bounds, with the picture's
    pivot; a box or hull on a flat mesh gets 2 cm of thickness behind the front face.
    """
    center: Vec3 = (0.0, 0.0, 0.0)
    """An offset in the entity's space."""
    physics_material: PhysicsMaterial | None = None
    is_trigger: bool = False
    """It reports what enters and leaves it, and stops nothing."""
    layer: Layer = 0
    mask: tuple[Layer, ...] | None = None
    """The layers that it meets, by default all. Both sides must agree."""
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

    A hinge's or a slider's position is 0 then, and is in degrees or metres. A hinge with limits or a motor
    counts whole turns, up to half a turn in a step. A motor keeps its bodies awake while it is on its way,
    and its fields can be assigned in every step. A "spring" or a "rope" runs from `anchor` to
    `connected_anchor`.

    Put further joints on child entities. A joint stops acting when it loses either body, and follows its
    entity to another body.
    """

    requires: ClassVar[tuple[type, ...]] = (Transform,)

    joint_type: JointKind = "fixed"
    connected_body: EntityRef = None
    """By default the world."""
    anchor: Vec3 = (0.0, 0.0, 0.0)
    """The point that it turns about or pulls at, in this entity's space."""
    axis: Vec3 = (0.0, 1.0, 0.0)
    """Of a hinge or a slider, in this entity's space."""
    limits: tuple[Finite, Finite] | None = None
    """The least and the most position. A hinge's may pass ±180°."""
    motor_speed: Finite | None = None
    """Makes a speed motor, in rad/s or m/s; 0 is a brake. With a `motor_target`, it is the most speed."""
    motor_torque: Positive | None = None
    """The most that the motor gives, in N·m or N. By default there is no limit."""
    collide_connected: bool = False
    """Whether the two bodies still collide with each other. Those of a spring or a rope always do."""
    enabled: bool = True
    motor_target: Finite | None = None
    """Makes a servo, which goes to this position and holds it."""
    connected_anchor: Vec3 = (0.0, 0.0, 0.0)
    """In the space of `connected_body`, or of the world."""
    length: NonNegative | None = None
    """Metres: a spring's at rest, or a rope's most. By default, as it is made."""
    stiffness: NonNegative = 100.0
    """Of a spring, in N/m."""
    damping: NonNegative = 1.0
    """Of a spring, in N·s/m."""
