"""From where a picture is taken."""

from dataclasses import dataclass

import numpy as np

from cubelet_core.arrays import Floats


@dataclass(frozen=True, eq=False)
class View:
    """A camera at `position` whose 3x3 `rotation` turns +Z to where it looks, and +Y to its up.

    `half_height` is half of what the picture spans from bottom to top: at a depth of 1 m in
    perspective, and in metres otherwise. It sees depths from `near` to `far`, in metres.
    """

    position: Floats
    rotation: Floats
    half_height: float
    near: float = 0.1
    far: float = 100.0
    perspective: bool = True
    hidden: tuple[int, ...] = ()  # entities that it does not show; they still cast shadows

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

    def same_as(self, other: "View") -> bool:
        return self is other or self._numbers() == other._numbers()

    def _numbers(self) -> tuple[object, ...]:
        pose = (self.position.tolist(), self.rotation.tolist())
        return (*pose, self.half_height, self.near, self.far, self.perspective)
