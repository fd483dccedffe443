"""A car, and its wheels."""

from typing import Annotated, Literal

from msgspec import Meta

from components.character import Length
from components.drone import Lever, Rate
from components.physics import RigidBody
from components.transform import Transform
from components.values import Finite, Fraction, Rotation, Vec3
from ecs.component import Component


class Vehicle(Component):
    """Drives its entity's dynamic body along its +Z, on those of its children that have a `Wheel`.

    Its settings are speeds, accelerations and frequencies, so they suit a body of any mass. Build it as it
    stands at rest: the springs are preloaded with its weight. Scale a child for the hull, since an uneven
    scale on the vehicle would distort its wheels. It rides platforms, and presses on the dynamic bodies under
    it.
    """

    requires = (Transform, RigidBody)

    max_speed: Rate = 25
    """In m/s."""
    reverse_speed: Rate = 8
    """In m/s."""
    acceleration: Rate = 6
    """In m/s², at full throttle, as far as the tyres grip."""
    braking: Rate = 10
    """In m/s², at full brake. Each wheel brakes in proportion to its load, and they hold it on a slope."""
    rolling_resistance: Rate = 0.8
    """In m/s², with no throttle."""
    max_steer_angle: Annotated[float, Meta(ge=0, le=80)] = 32
    """In degrees, of a wheel midway between those that steer. They follow Ackermann's rule."""
    steer_speed: Rate = 120
    """In degrees a second."""
    friction: Rate = 2
    """Of the tyres. One gives at most √(this · the ground's) times its load, along and across together."""
    suspension_travel: Length = 0.15
    """Metres that a wheel can go up or down from where it rests."""
    suspension_frequency: Annotated[float, Meta(ge=0.1, le=100)] = 1.6
    """In Hz, at which the body would bounce without damping."""
    suspension_damping: Annotated[float, Meta(ge=0, le=10)] = 0.5
    """The damping ratio: at 1 it settles without overshooting."""
    roll_influence: Fraction = 0.4
    """The share of the true leverage with which cornering leans the body. Near 1, a tall one rolls over:
    lower this, or the body's `center_of_mass`.
    """
    control_mode: Literal["auto", "manual"] = "auto"
    """With "manual" it obeys the next four fields, and has the whole steering lock. With "auto" it obeys the
    input actions: "backward" brakes and then reverses, and without the handbrake the lock narrows with speed
    to what the tyres can hold.
    """
    throttle: Lever = 0
    """Below 0 it reverses."""
    steer: Lever = 0
    """To its right."""
    brake: Fraction = 0
    handbrake: bool = False
    """Locks the wheels that do not steer."""
    steer_angle: Annotated[float, Meta(ge=-80, le=80)] = 0
    """Degrees to its right that the steering has reached."""
    speed: Finite = 0
    """In m/s, forward and over what it stands on, as the last step began."""
    enabled: bool = True
    """False leaves it rolling, with no driver."""
    self_righting: bool = False
    """Whether it rolls back onto its wheels when it lies on its side or roof, or tumbles in the air."""


class Wheel(Component):
    """A ray that holds up, drives and steers the `Vehicle` of its parent. It needs no collider.

    Put the entity's origin at the hub, where that is when the vehicle rests on level ground. From the first
    step on, the vehicle moves the Transform, to show the wheel spring, steer and roll. Being one ray, it
    drops into a crack that a real wheel would bridge, and only the hull meets walls.
    """

    requires = (Transform,)

    radius: Length | None = None
    """In metres, whatever the scale. By default measured from the meshes at or under the
    entity, else 0.35.
    """
    steers: bool = False
    driven: bool = True
    rest_position: Vec3 | None = None
    """The Transform's, as the first step found it. Assign this to move the wheel later."""
    rest_rotation: Rotation | None = None
    """The same for its rotation."""
    roll_angle: Finite = 0
    """Degrees that it has rolled forward, from -180 to 180."""
    roll_speed: Finite = 0
    """In rad/s."""
    is_grounded: bool = False
    """Whether it bore a load in the last step."""
    is_skidding: bool = False
    """Whether the tyre was asked for more than its grip then."""
