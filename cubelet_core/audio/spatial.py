"""How loud a source is in each ear. The distance and cone models are Web Audio's."""

import math
from typing import NamedTuple

from cubelet_core.audio.mixer import Gains
from cubelet_core.physics.poses import Vec, add, dot

_FADE_OUT = 0.1  # of the greatest distance, over which a source fades, so that it is not cut off there


class Listener(NamedTuple):
    position: Vec
    right: Vec  # a unit vector


class Emitter(NamedTuple):
    """In the world, in metres. The angles are whole cones', in degrees."""

    position: Vec
    min_distance: float
    max_distance: float
    rolloff: float = 1.0
    forward: Vec = (0.0, 0.0, 1.0)  # of any length
    inner_angle: float = 360.0
    outer_angle: float = 360.0
    outer_gain: float = 0.0


def spatial_gains(emitter: Emitter, listener: Listener) -> Gains:
    """The sum of their squares is the same in every direction."""
    offset = add(emitter.position, listener.position, -1)
    distance, near, far = math.hypot(*offset), emitter.min_distance, emitter.max_distance
    if not distance < far:
        return 0.0, 0.0
    gain = near / (near + emitter.rolloff * max(distance - near, 0.0))
    gain *= min((far - distance) / (_FADE_OUT * far), 1.0) * _cone_gain(emitter, offset, distance)
    # Within `near` it moves to the middle, so that one that passes through the camera does not jump sides.
    angle = (1 + dot(offset, listener.right) / max(distance, near)) * math.pi / 4
    return gain * max(math.cos(angle), 0.0), gain * max(math.sin(angle), 0.0)


def _cone_gain(emitter: Emitter, offset: Vec, distance: float) -> float:
    if not (lengths := distance * math.hypot(*emitter.forward)):
        return 1.0
    cone = 2 * math.degrees(math.acos(min(max(-dot(offset, emitter.forward) / lengths, -1.0), 1.0)))
    if cone <= emitter.inner_angle:
        return 1.0
    if cone >= emitter.outer_angle:
        return emitter.outer_gain
    share = (cone - emitter.inner_angle) / (emitter.outer_angle - emitter.inner_angle)
    return 1 + share * (emitter.outer_gain - 1)
