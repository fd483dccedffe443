"""From where a picture is taken."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cubelet_core.arrays import Floats, Floats32
from cubelet_core.geometry.rotations import Y_UP


@dataclass(frozen=True, eq=False)
class View:
    """A camera at `position` whose 3x3 `rotation` turns +Z to where it looks, and +Y to its up.

    `half_height` is half of what the picture spans from bottom to top: at a depth of 1 m in
    perspective, and in metres otherwise. It sees depths from `near` to `far`, in metres.

    A calibrated camera has two more numbers. `pixel_aspect` is a pixel's width over its height, which is
    fy / fx. `shift` is where the view axis meets the picture, from -1 at the left or bottom to 1 at the
    right or top. `up` is the world's unit vertical, by which skies stand.
    """

    position: Floats
    rotation: Floats
    half_height: float
    near: float = 0.1
    far: float = 100.0
    perspective: bool = True
    hidden: tuple[int, ...] = ()  # entities that it does not show; they still cast shadows
    pixel_aspect: float = 1.0
    shift: tuple[float, float] = (0.0, 0.0)
    up: tuple[float, float, float] = Y_UP

    @property
    def world_from_view(self) -> Floats:
        """A 4x4 matrix out of view space, where x is to the right, y up and z ahead."""
        (ax, ay, az), (bx, by, bz), (cx, cy, cz) = self.rotation.tolist()
        x, y, z = self.position.tolist()
        # Looking along +Z, +X is on the left.
        return np.array([(-ax, ay, az, x), (-bx, by, bz, y), (-cx, cy, cz, z), (0, 0, 0, 1)])

    @property
    def view_from_world(self) -> Floats:
        """Its inverse, as three rows."""
        (ax, ay, az), (bx, by, bz), (cx, cy, cz) = self.rotation.tolist()
        x, y, z = self.position.tolist()
        axes = ((-ax, -bx, -cx), (ay, by, cy), (az, bz, cz))
        return np.array([(a, b, c, -(a * x + b * y + c * z)) for a, b, c in axes])

    def half_width(self, aspect: float) -> float:
        """As `half_height`, for a picture whose width in pixels is `aspect` times its height."""
        return self.half_height * aspect * self.pixel_aspect

    def middle(self, aspect: float) -> tuple[float, float]:
        """The view space's x and y at the picture's centre, in the unit of `half_height`."""
        return -self.shift[0] * self.half_width(aspect), -self.shift[1] * self.half_height

    def spread(self, aspect: float) -> float:
        """How far the picture's farthest corner is from the view axis, in the unit of `half_height`."""
        x, y = self.shift
        return math.hypot(self.half_width(aspect) * (1 + abs(x)), self.half_height * (1 + abs(y)))

    def side_planes(self, aspect: float, margin: float = 0) -> list[tuple[float, float, float, float]]:
        """The frustum's left, right, bottom and top in view space. Inside is positive; they are not unit.

        Each is moved out by `margin` times half the picture's height.
        """
        x, y = self.shift
        wide, tall = self.half_width(aspect), self.half_height
        sides = (
            (1, 0, wide * (1 + x + margin / aspect)),
            (-1, 0, wide * (1 - x + margin / aspect)),
            (0, 1, tall * (1 + y + margin)),
            (0, -1, tall * (1 - y + margin)),
        )
        return [(a, b, c, 0) if self.perspective else (a, b, 0, c) for a, b, c in sides]

    def same_as(self, other: "View") -> bool:
        return self is other or self._numbers() == other._numbers()

    def _numbers(self) -> tuple[object, ...]:
        pose = (self.position.tolist(), self.rotation.tolist())
        return (*pose, self.half_height, self.near, self.far, self.perspective, self.pixel_aspect, self.shift)


class Previous(NamedTuple):
    """The moment from which optical flow is measured. Its arrays are laid out as the present ones are."""

    world_from_rows: Floats
    poses: Floats32
    view: View
