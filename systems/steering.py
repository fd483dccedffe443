"""What drones, characters and cameras share: headings, and the actions that change them.

A yaw is in radians about +Y, and 0 faces +Z. Facing +Z, the right hand is at -X.
"""

import math

from cubelet_core.physics.poses import Quat, Vec
from systems.input import PlayerInput

MAX_PITCH = 89.0  # degrees
AIM_SPEED = 160.0  # degrees for moving the pointer across the whole frame


def yaw_of(rotation: Quat) -> float:
    x, y, z, w = rotation
    return math.atan2(2 * (x * z + w * y), w * w + z * z - x * x - y * y)


def along_heading(yaw: float, right: float, up: float, forward: float) -> Vec:
    """The world's vector for one given from a level heading, shortened to 1 if it is longer."""
    sine, cosine, length = math.sin(yaw), math.cos(yaw), max(math.hypot(right, up, forward), 1.0)
    return (forward * sine - right * cosine) / length, up / length, (forward * cosine + right * sine) / length


def facing(yaw: float, pitch: float) -> Vec:
    """The unit vector for a yaw, and for a pitch in degrees upwards."""
    level = math.cos(math.radians(pitch))
    return math.sin(yaw) * level, math.sin(math.radians(pitch)), math.cos(yaw) * level


def turn_wanted(actions: PlayerInput, degrees: float, prefix: str = "") -> float:
    """Radians of yaw for this step, in which a key turns by `degrees`."""
    keys = actions.axis(prefix + "turn_left", prefix + "turn_right")
    return -math.radians(keys * degrees + actions.value(prefix + "aim_right") * AIM_SPEED)


def pitch_wanted(actions: PlayerInput, pitch: float, degrees: float, prefix: str = "") -> float:
    """The pitch after this step, in which a key tilts it by `degrees`."""
    keys = actions.axis(prefix + "look_down", prefix + "look_up")
    pitch += keys * degrees + actions.value(prefix + "aim_up") * AIM_SPEED
    return min(max(pitch, -MAX_PITCH), MAX_PITCH)
