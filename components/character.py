"""Someone who walks."""

import math
from typing import Annotated, Literal

from msgspec import Meta, field

from components.drone import Lever, Pitch, Rate
from components.transform import Transform
from components.values import Finite
from ecs.component import Component

Length = Annotated[float, Meta(ge=1e-3, le=1e4)]
Key = Annotated[str, Meta(min_length=1)]

DEFAULT_HEIGHT, DEFAULT_RADIUS = 1.8, 0.3  # metres


class InputMapping(Component):
    """A key other than the default works this character alone, in place of the action of that name.

    A character with another `forward` does not turn.
    """

    forward: Key = "w"
    backward: Key = "s"
    left: Key = "a"
    right: Key = "d"
    jump: Key = "space"


class CharacterController(Component):
    """Walks, climbs steps and jumps on any collider, slides along walls, pushes bodies and rides platforms.

    Lengths are in metres, whatever the entity's scale. Up is +Y, and only gravity's y acts on it.

    At its first step it makes the entity's RigidBody dynamic and upright (70 kg unless it has a `mass`), and
    its Collider a frictionless cylinder that floats `step_offset` above the feet. Rays stand in for the legs,
    so it steps onto a low body and does not kick it. Triggers, rays and overlaps meet a cylinder from the
    soles to the crown.
    """

    requires = (Transform,)

    height: Length | None = None
    """By default measured from the entity's mesh, else from its collider, else 1.8."""
    radius: Length | None = None
    """By default measured from the entity's collider, else from its mesh, else 0.3. Give it for a model with
    outstretched arms or a weapon.
    """
    middle_height: Annotated[float, Meta(ge=-1e4, le=1e4)] | None = None
    """From the entity's origin up to the middle of the body. 0 if there is nothing to measure."""
    max_speed: Rate = 6
    """In m/s."""
    turn_speed: Rate = 120
    """In degrees a second."""
    jump_strength: Rate = 6.5
    """The speed, in m/s, at which it leaves the ground."""
    gravity_scale: Rate = 1
    step_offset: Rate = 0.3
    """The highest step that it walks up, to at most 0.9 of its height. A runner can mount one 4% higher, and
    a jump reaches a ledge this much higher than the jump.
    """
    slope_limit: Annotated[float, Meta(ge=0, le=90)] = 45
    """The steepest ground, in degrees, that it stands on."""
    look_pitch: Pitch = 0
    """Degrees by which it looks up."""
    control_mode: Literal["auto", "manual"] = "auto"
    """With "auto" it obeys the input actions, and with "manual" `move` and `jump`."""
    input_mapping: InputMapping = field(default_factory=InputMapping)
    move: tuple[Lever, Lever] = (0, 0)
    """To its right, and forward. With `face_movement` and a `look_yaw` of 0, that is (-x, z) in the world."""
    jump: bool = False
    """It jumps whenever it stands while this is true."""
    is_grounded: bool = False
    """Whether it stood on something in the last step. Clear it when you throw the character upwards."""
    enabled: bool = True
    """False makes it stand still."""
    acceleration: Rate | None = None
    """In m/s², of starting and stopping on the ground; it has 0.3 of that in the air. By default, ten times
    `max_speed` a second.
    """
    camera_relative: bool = False
    """Whether forward is the way that the main camera faces, and not the way that it looks itself. Dragging
    then turns its view, and no longer orbits the picture alone.
    """
    face_movement: bool = False
    """Whether its body turns to where it walks. The actions that turn then work `look_yaw` alone."""
    facing_speed: Rate = 720
    """In degrees a second, of that turning."""
    look_yaw: Finite | None = None
    """With `face_movement`, where it looks: degrees about +Y, from +Z. It starts as the body's. `gaze`, the
    first person and a camera with `follow_rotation` go by it.
    """
    stagger: Rate = 0
    """Seconds until it has its footing again. Meanwhile it cannot jump or turn to its way, and a push carries
    it and fades evenly: 8 m/s for 0.5 s go about 2 m. `knock_back` sets it; assign it to let an impulse or a
    collision carry.
    """
    applies_weight: bool = False
    """Whether it presses on a dynamic body that it stands on. One of less than about a sixth of its mass gets
    less, or it would be shot away.
    """

    def view_yaw(self, body_yaw: float) -> float:
        """The heading in which it looks, given its body's. Both are in radians."""
        return math.radians(self.look_yaw) if self.face_movement and self.look_yaw is not None else body_yaw

    @property
    def eye_height(self) -> float:
        """From the entity's origin up to the eyes."""
        return (self.middle_height or 0.0) + 0.4 * (self.height or DEFAULT_HEIGHT)
