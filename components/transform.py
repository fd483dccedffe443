"""Where an entity is."""

import math
from collections.abc import Callable
from functools import partial
from typing import Self, overload

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Array, Floats
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry import rotations
from ecs.columns import Column, ColumnComponent
from ecs.hierarchy import RelativeToParent
from ecs.table import world_of


class PoseColumn(Column):
    """The transform system looks only at the rows of these that may have been written to."""

    tracked = True


class RotationColumn(PoseColumn):
    """Holds quaternions, and also takes three Euler angles."""

    def coerce(self, value: ArrayLike) -> ArrayLike:
        if np.shape(value) == (3,):
            return rotations.quat_from_euler(value)
        return np.reshape(value, 4)

    def coerce_rows(self, values: Array) -> Array:
        return rotations.quat_from_euler(values) if values.shape[1] == 3 else values

    def wanted(self) -> str:
        return "three Euler angles in degrees, or a quaternion x, y, z, w"


class ReadMatrices(dict[int, bytes]):
    """A resource: each entity's world matrix as its Transform gave it out, to tell if it was written to."""


class WorldMatrixColumn(Column):
    """It is derived from the pose, so a write to it has to change the pose."""

    @overload
    def __get__(self, handle: None, owner: type) -> Self: ...
    @overload
    def __get__(self, handle: ColumnComponent, owner: type) -> Array: ...
    def __get__(self, handle: ColumnComponent | None, owner: type) -> Self | Array:
        if handle is None:
            return self
        matrix = super().__get__(handle, owner)
        if home := world_of(handle):
            home[0].ensure_resource(ReadMatrices).setdefault(home[1], matrix.tobytes())
        return matrix

    def __set__(self, handle: ColumnComponent, value: ArrayLike) -> None:
        assert isinstance(handle, Transform)
        stored, row = self._cell(handle)
        matrix = np.empty((4, 4))
        self._store(handle, value, matrix[None], 0)
        try:
            handle._set_world_matrix(matrix)
            stored[row] = matrix
        finally:
            if home := world_of(handle):
                home[0].ensure_resource(ReadMatrices).pop(home[1], None)
                handle.moved_at = 0  # so the next pass counts it as moved, though the matrix is there already


class Transform(ColumnComponent, RelativeToParent):
    """Position (metres), rotation and scale, relative to the parent. The entity faces its local +Z.

    `rotation` reads as a quaternion x, y, z, w. It also takes three Euler angles in degrees (Rx·Ry·Rz).
    """

    __slots__ = ("_euler",)

    position = PoseColumn((0, 0, 0))
    """In the parent's space. It is a view of the entity's row, so `.copy()` it to remember a value."""
    rotation = RotationColumn(rotations.IDENTITY)
    scale = PoseColumn((1, 1, 1))
    """A factor for each axis. Children are scaled too."""

    world_from_local = WorldMatrixColumn(np.eye(4), derived=True)
    """The 4x4 matrix, as of the last update. Assigning one sets the pose; any shear in it is lost."""
    moved_at = Column(0, np.int64, derived=True)
    """The value of `Motion.tick` when `world_from_local` last changed; 0 until it is worked out."""
    parent_row = Column(-1, np.int32, derived=True)
    """The row of the nearest ancestor that has a Transform, or -1."""
    bounds_row = Column(-1, np.int32, derived=True)
    """The row of the entity's Bounds, or -1."""
    level = Column(0, np.int16, derived=True)
    """How many ancestors have a Transform."""
    is_parent = Column(0, np.uint8, derived=True)
    """1 once another row's `parent_row` has been this one."""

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
        """The rotation as three angles in degrees, from -180 to 180. It can be assigned.

        Two triples give each rotation. This is the one that was assigned here, while the rotation is still
        that; and otherwise the one with less pitch and roll, so that a yaw goes all the way round.
        """
        quat, angles = getattr(self, "_euler", ((), ()))
        if quat != self.rotation.tolist():
            x, y, z = angles = rotations.euler_from_quat(self.rotation).tolist()
            if abs(x) + abs(z) > 180 + 1e-6:
                angles = x + 180, 180 - y, z + 180
        x, y, z = (math.remainder(angle, 360) + 0.0 if math.isfinite(angle) else math.nan for angle in angles)
        return x, y, z

    @euler.setter
    def euler(self, degrees: tuple[float, float, float]) -> None:
        self.rotation = degrees
        if len(degrees) == 3:
            self._euler = self.rotation.tolist(), tuple(map(float, degrees))

    @property
    def forward(self) -> Floats:
        """The unit vector that the entity faces, in its parent's space."""
        return rotations.matrix_from_quat(self.rotation)[:, 2]

    @property
    def world_position(self) -> Floats:
        """The position in the world, as of the last update."""
        return self.matrix[:3, 3].copy()

    @property
    def matrix(self) -> Floats:
        """`world_from_local` for systems, which only read it."""
        matrices, row = Transform.world_from_local._cell(self)
        matrix: Floats = matrices[row]
        return matrix

    def look_at(self, point: ArrayLike, up: ArrayLike = (0, 1, 0)) -> None:
        """Face `point`, with the entity's +Y as near to `up` as it can be. Both are in the parent's space."""
        if np.shape(up) != (3,) or not np.any(up):
            raise InvalidValueError(f"up is a direction of three numbers, not {up!r:.80}")
        matrix = rotations.look_matrix(np.subtract(point, self.position))
        side = np.cross(rotations.normalized(up), matrix[:, 2])
        if np.linalg.norm(side) > 1e-9:  # or else it faces along `up`, and any roll will do
            matrix[:, 0] = rotations.normalized(side)
            matrix[:, 1] = np.cross(matrix[:, 2], matrix[:, 0])
        self.rotation = rotations.quat_from_matrix(matrix)

    def rotate(self, axis: ArrayLike, degrees: float, local: bool = False) -> None:
        """Turn about `axis` by the right-hand rule. It is in the parent's space or, if `local`, its own."""
        turn = rotations.quat_from_axis_angle(axis, degrees)
        order = (self.rotation, turn) if local else (turn, self.rotation)
        self.rotation = rotations.normalized(rotations.quat_multiply(*order))

    def hold_in_world(self) -> Callable[[], None]:
        return partial(self._set_world_matrix, self._world_from_parent() @ self._parent_from_local())

    def _set_world_matrix(self, matrix: Floats) -> None:
        if not np.isfinite(matrix).all() or not np.allclose(matrix[3], (0, 0, 0, 1)):
            raise InvalidValueError(
                f"Transform.world_from_local takes a finite matrix whose last row is 0, 0, 0, 1, "
                f"not {matrix.tolist()}"
            )
        try:
            parent_from_local = np.linalg.solve(self._world_from_parent(), matrix)
        except np.linalg.LinAlgError:
            raise InvalidValueError("a world pose cannot be set under a parent whose scale is zero") from None
        self.position, self.rotation, self.scale = rotations.decompose(parent_from_local)

    def _parent_from_local(self) -> Floats:
        return rotations.compose(self.position, self.rotation, self.scale)

    def _world_from_parent(self) -> Floats:
        """From the ancestors' poses as they are now, which may be newer than their matrices."""
        matrix = np.eye(4)
        if home := world_of(self):
            for ancestor in home[0].ancestors(home[1]):
                if transform := home[0].try_get(ancestor, Transform):
                    matrix = transform._parent_from_local() @ matrix
        return matrix
