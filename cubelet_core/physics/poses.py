"""Single vectors and poses as plain floats, which engines take and which beat NumPy at this size."""

import math
from typing import NamedTuple

from cubelet_core.geometry.rotations import IDENTITY

Vec = tuple[float, float, float]
Quat = tuple[float, float, float, float]

ZERO: Vec = (0.0, 0.0, 0.0)


def add(a: Vec, b: Vec, times: float = 1.0) -> Vec:
    """a + b · times."""
    return a[0] + b[0] * times, a[1] + b[1] * times, a[2] + b[2] * times


def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def scaled(vector: Vec, factor: float) -> Vec:
    return vector[0] * factor, vector[1] * factor, vector[2] * factor


def turned(rotation: Quat, vector: Vec) -> Vec:
    axis = rotation[:3]
    twice = scaled(cross(axis, vector), 2)
    return add(add(vector, twice, rotation[3]), cross(axis, twice))


def opposite(rotation: Quat) -> Quat:
    return -rotation[0], -rotation[1], -rotation[2], rotation[3]


def product(second: Quat, first: Quat) -> Quat:
    a, b = second[:3], first[:3]
    return (*add(add(cross(a, b), a, first[3]), b, second[3]), second[3] * first[3] - dot(a, b))


class Pose(NamedTuple):
    """A position and a unit quaternion. Poses are named and multiplied like matrices."""

    position: Vec = ZERO
    rotation: Quat = IDENTITY

    def __matmul__(self, other: "Pose") -> "Pose":
        if other == ORIGIN:
            return self
        return Pose(self.apply(other.position), product(self.rotation, other.rotation))

    def apply(self, point: Vec) -> Vec:
        return add(self.position, turned(self.rotation, point))

    def inverse(self) -> "Pose":
        back = opposite(self.rotation)
        return Pose(turned(back, scaled(self.position, -1)), back)


ORIGIN = Pose()


def velocities_between(start: Pose, end: Pose, seconds: float) -> tuple[Vec, Vec]:
    """The linear and angular velocity that lead from one pose to the other, the short way round."""
    turn = product(end.rotation, opposite(start.rotation))
    sine = math.hypot(*turn[:3])
    angle = math.copysign(2 * math.atan2(sine, abs(turn[3])), turn[3])
    linear = scaled(add(end.position, start.position, -1), 1 / seconds)
    return linear, scaled(turn[:3], angle / sine / seconds) if sine else ZERO


def advanced(pose: Pose, linear: Vec, angular: Vec, seconds: float) -> Pose:
    """Where constant velocities take a pose."""
    rate = math.hypot(*angular)
    half = rate * seconds / 2
    turn = (*scaled(angular, math.sin(half) / rate), math.cos(half)) if rate else IDENTITY
    return Pose(add(pose.position, linear, seconds), product(turn, pose.rotation))
