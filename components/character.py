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
    """A key other than the default works this character alone, in place of the action of that name."""

    forward: Key = "w"
    backward: Key = "s"
    left: Key = "a"
    right: Key = "d"
    jump: Key = "space"


class CharacterController(Component):
    """Walks, climbs steps and jumps. At its first step it sets up the entity's RigidBody and Collider.

    Lengths are in metres, whatever the entity's scale. The first three, if not given, are then measured
    from the entity's mesh, or else from its collider.
    """

    requires = (Transform,)

    height: Length | None = None
    radius: Length | None = None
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
    """The highest step that it walks up, to at most 0.9 of its height."""
    slope_limit: Annotated[float, Meta(ge=0, le=90)] = 45
    """The steepest ground, in degrees, that it stands on."""
    look_pitch: Pitch = 0
    """Degrees by which it looks up."""
    control_mode: Literal["auto", "manual"] = "auto"
    """With "auto" it obeys the input actions, and with "manual" `move` and `jump`."""
    input_mapping: InputMapping = field(default_factory=InputMapping)
    move: tuple[Lever, Lever] = (0, 0)
    """To its right, and forward."""
    jump: bool = False
    """It jumps whenever it stands while this is true."""
    is_grounded: bool = False
    """Whether it stood on something in the last step. Clear it when you throw the character upwards."""
    enabled: bool = True
    acceleration: Rate | None = None
    """In m/s², of starting and stopping on the ground. By default, ten times `max_speed` a second."""
    camera_relative: bool = False
    """Whether forward is the way that the main camera faces, and not the way that it looks itself."""
    face_movement: bool = False
    """Whether its body turns to where it walks. The actions that turn then work `look_yaw` alone."""
    facing_speed: Rate = 720
    """In degrees a second, of that turning."""
    look_yaw: Finite | None = None
    """With `face_movement`, where it looks: degrees about +Y, from +Z. It starts as the body's."""
    stagger: Rate = 0
    """Seconds until it has its footing again. Meanwhile a push carries it, and fades evenly."""
    applies_weight: bool = False
    """Whether it presses on a dynamic body that it stands on."""

    def view_yaw(self, body_yaw: float) -> float:
        """The heading in which it looks, given its body's. Both are in radians."""
        return math.radians(self.look_yaw) if self.face_movement and self.look_yaw is not None else body_yaw

    @property
    def eye_height(self) -> float:
        """From the entity's origin up to the eyes."""
        return (self.middle_height or 0.0) + 0.4 * (self.height or DEFAULT_HEIGHT)
