"""Someone who walks."""

from typing import Annotated, Literal

from msgspec import Meta, field

from components.drone import Lever, Pitch, Rate
from components.transform import Transform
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

    @property
    def eye_height(self) -> float:
        """From the entity's origin up to the eyes."""
        return (self.middle_height or 0.0) + 0.4 * (self.height or DEFAULT_HEIGHT)
