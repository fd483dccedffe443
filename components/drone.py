"""A flying machine."""

from typing import Annotated, Literal

from msgspec import Meta

from components.physics import RigidBody
from components.transform import Transform
from ecs.component import Component

Lever = Annotated[float, Meta(ge=-1, le=1)]
Rate = Annotated[float, Meta(ge=0, le=1e4)]
Pitch = Annotated[float, Meta(ge=-89, le=89)]


class Drone(Component):
    """Flies its entity's dynamic body. Left alone, it levels itself, brakes and hovers.

    It leans into its thrust, and rights itself after a crash. The status line shows the first drone's
    position, its thrust beyond hovering and the time, unless the game has written its own.
    """

    requires = (Transform, RigidBody)

    max_speed: Annotated[float, Meta(ge=1e-3, le=1e4)] = 3.5
    """In m/s, at full thrust."""
    acceleration: Rate = 10
    """In m/s², from rest at full thrust. It brakes as hard from its top speed."""
    turn_speed: Rate = 120
    """In degrees a second."""
    lean: Annotated[float, Meta(ge=0, le=60)] = 14
    """Degrees by which it tilts into full thrust."""
    look_pitch: Pitch = 0
    """Degrees by which its camera looks up."""
    control_mode: Literal["auto", "manual"] = "auto"
    """With "auto" it obeys the input actions, and with "manual" the next two fields."""
    move: tuple[Lever, Lever, Lever] = (0, 0, 0)
    """To its right, up and forward."""
    turn: Lever = 0
    """To its right."""
    enabled: bool = True
    """False stops the motors."""
