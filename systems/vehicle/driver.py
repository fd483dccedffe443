"""What a vehicle's driver does, from the player's actions or from its own fields."""

import math
from typing import NamedTuple

from components.vehicle import Vehicle
from systems.input import PlayerInput

HELP = {"W S": "drive, brake and reverse", "A D": "steer", "Space": "handbrake"}
_STANDING = 0.5  # m/s: under this, the key that brakes drives the other way
_CORNERING = 0.9  # of the tyres' grip: what a full lock may ask for at speed


class Controls(NamedTuple):
    throttle: float = 0.0
    steer_angle: float = 0.0  # degrees to the right
    brake: float = 0.0
    handbrake: bool = False


def controls_of(vehicle: Vehicle, actions: PlayerInput, wheelbase: float, grip: float) -> Controls:
    """`grip` is the acceleration, in m/s², that its tyres can give."""
    if not vehicle.enabled:
        return Controls()
    lock, speed = vehicle.max_steer_angle, vehicle.speed
    if vehicle.control_mode == "manual":
        return Controls(vehicle.throttle, vehicle.steer * lock, vehicle.brake, vehicle.handbrake)
    pedal, handbrake = actions.axis("backward", "forward"), actions.held("jump")
    if wheelbase and grip and not handbrake:  # a key has no half way, and would always make it skid
        lock = min(lock, math.degrees(math.atan2(_CORNERING * grip * wheelbase, speed * speed)))
    steer_angle = actions.axis("left", "right") * lock
    if pedal * speed < 0 and abs(speed) > _STANDING:
        return Controls(0.0, steer_angle, abs(pedal), handbrake)
    return Controls(pedal, steer_angle, 0.0, handbrake)


def drive_of(vehicle: Vehicle, throttle: float, dt: float) -> float:
    """The acceleration, in m/s², which ends at the top speed."""
    if throttle >= 0:
        return min(throttle * vehicle.acceleration, max(vehicle.max_speed - vehicle.speed, 0.0) / dt)
    return max(throttle * vehicle.acceleration, min(-vehicle.reverse_speed - vehicle.speed, 0.0) / dt)
