"""Where an entity is."""

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Floats
from cubelet_core.geometry import rotations
from ecs.columns import Column, ColumnComponent


class RotationColumn(Column):
    """Holds quaternions, and also takes three Euler angles."""

    def coerce(self, value: ArrayLike) -> ArrayLike:
        if np.shape(value) == (3,):
            return rotations.quat_from_euler(value)
        return np.reshape(value, 4)

    def wanted(self) -> str:
        return "three Euler angles in degrees, or a quaternion x, y, z, w"


class Transform(ColumnComponent):
    """Position (metres), rotation and scale, relative to the parent. The entity faces its local +Z.

    `rotation` reads as a quaternion x, y, z, w. It also takes three Euler angles in degrees (Rx·Ry·Rz).
    """

    position = Column((0, 0, 0))
    rotation = RotationColumn(rotations.IDENTITY)
    scale = Column((1, 1, 1))

    world_from_local = Column(np.eye(4), derived=True)
    """The 4x4 matrix, as of the last "transforms" phase."""
    moved_at = Column(0, np.int64, derived=True)
    """The value of `Motion.tick` when `world_from_local` last changed."""
    parent_row = Column(-1, np.int64, derived=True)
    """The row of the nearest ancestor that has a Transform, or -1."""
    level = Column(0, np.int64, derived=True)
    """How many ancestors have a Transform."""

    def __init__(
        self,
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        scale: ArrayLike | None = None,
    ) -> None:
        super().__init__()
        if position is not None:
            self.position = position
        if rotation is not None:
            self.rotation = rotation
        if scale is not None:
            self.scale = scale

    @property
    def euler(self) -> tuple[float, float, float]:
        """The rotation as three angles in degrees. It can be assigned."""
        x, y, z = rotations.euler_from_quat(self.rotation).tolist()
        return x, y, z

    @euler.setter
    def euler(self, degrees: tuple[float, float, float]) -> None:
        self.rotation = degrees

    @property
    def forward(self) -> Floats:
        """The unit vector that the entity faces, in its parent's space."""
        return rotations.matrix_from_quat(self.rotation)[:, 2]

    @property
    def world_position(self) -> Floats:
        """The position in the world, as of the last "transforms" phase."""
        return self.world_from_local[:3, 3].copy()

    def look_at(self, point: ArrayLike) -> None:
        """Face `point`, given in the parent's space, without rolling."""
        self.rotation = rotations.quat_from_matrix(rotations.look_matrix(np.subtract(point, self.position)))

    def rotate(self, axis: ArrayLike, degrees: float) -> None:
        """Turn about `axis`, given in the parent's space, by the right-hand rule."""
        turn = rotations.quat_from_axis_angle(axis, degrees)
        self.rotation = rotations.normalized(rotations.quat_multiply(turn, self.rotation))
