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

    @property
    def view_from_world(self) -> Floats:
        """A 3x4 matrix into view space, where x is to the right, y up and z ahead."""
        matrix = np.empty((3, 4))
        matrix[:, :3] = self.rotation.T
        matrix[0, :3] *= -1  # looking along +Z, +X is on the left
        matrix[:, 3] = matrix[:, :3] @ -self.position
        return matrix
