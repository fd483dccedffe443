"""What a joint's motor asks of the engine in a step. A servo is a speed motor that heads for its target."""

import math
from typing import NamedTuple

from components.physics import Joint

_UNLIMITED = 1e30  # N or N·m
_GAIN = 15.0  # 1/s: a servo's speed for each radian or metre that it has to go
_SLIP = 0.005  # radians or metres that a brake gives way before it holds at a new place
_DEAD_BAND = 1e-4  # radians or metres that a motor lets be, since each correction wakes its bodies
_LEARNING = 5.0  # 1/s: how fast the trim follows what the solver falls short by
_MAX_TRIM = 3.0  # rad/s or m/s, so that a stalled motor does not wind up
_STILL = 0.01  # rad/s or m/s: a servo that would go slower has arrived, and lets its bodies sleep


class Motor(NamedTuple):
    """What a motor remembers of its last step."""

    held: float  # where it brakes
    wanted: float = 0.0  # its speed
    trim: float = 0.0  # what it asked for on top, since an iterative solver lets a loaded chain sag


def has_motor(joint: Joint) -> bool:
    return joint.motor_speed is not None or joint.motor_target is not None


def in_engine_units(joint: Joint, position: float) -> float:
    """Radians or metres, from the degrees or metres of a component."""
    return math.radians(position) if joint.joint_type == "hinge" else position


def advance(joint: Joint, last: Motor, position: float, moved: float, seconds: float) -> Motor:
    """The motor in the next step, after one in which the joint `moved` to `position`."""
    if not has_motor(joint):
        return Motor(position)
    gain, held = min(_GAIN, 0.5 / seconds), position
    trim = last.trim + min(_LEARNING * seconds, 0.5) * (last.wanted - moved / seconds)
    if joint.motor_target is not None:
        speed = gain * _beyond_dead_band(in_engine_units(joint, joint.motor_target) - position)
        if joint.motor_speed is not None:
            speed = _clamped(speed, abs(joint.motor_speed))
    elif joint.motor_speed:
        speed, trim = joint.motor_speed, 0.0
    else:
        held = position + _clamped(last.held - position, _SLIP)
        speed = gain * _beyond_dead_band(held - position)
    if joint.limits:  # a motor of unlimited force must not fight a limit
        low, high = (in_engine_units(joint, limit) - position for limit in joint.limits)
        speed = min(max(speed, low * gain), high * gain)
    return Motor(held, speed, _clamped(trim, _MAX_TRIM))


def max_force(joint: Joint) -> float:
    return (joint.motor_torque or _UNLIMITED) if has_motor(joint) else 0.0


def is_running(joint: Joint, motor: Motor) -> bool:
    """Whether it is on its way, however slowly it was told to go."""
    return abs(motor.wanted) > min(_STILL, abs(joint.motor_speed or math.inf) / 2)


def _beyond_dead_band(error: float) -> float:
    return error - _clamped(error, _DEAD_BAND)


def _clamped(value: float, most: float) -> float:
    return min(max(value, -most), most)
