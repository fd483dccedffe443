"""The shape of a collider that is a `CubeObject`'s cells or a field's surface."""

from weakref import WeakValueDictionary

import numpy as np

from components.geometry import Pivot
from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.rotations import IDENTITY, decompose
from cubelet_core.physics.ground import Ground
from cubelet_core.physics.poses import Pose, Vec, add, scaled
from cubelet_core.physics.shapes import Boxes
from cubelet_core.voxel.box import CubeBox
from systems.physics.backend import BackendChoice
from systems.physics.checks import SIZES, within
from systems.voxels.model import VoxelModel


def frame_and_scale(body_from_entity: Floats, center: Vec) -> tuple[Pose, Vec]:
    """An entity's pose in its body once shifted by `center`, and its scale along its own axes."""
    position = tuple((body_from_entity @ (*center, 1)).tolist())
    scale = body_from_entity.diagonal()
    if np.count_nonzero(body_from_entity[:, :3]) == np.count_nonzero(scale):
        return Pose(position, IDENTITY), tuple(scale.tolist())
    _, rotation, scale = decompose(body_from_entity)
    return Pose(position, tuple(rotation.tolist())), tuple(scale.round(9).tolist())


class VoxelShapes:
    """Entities that have the same voxels and scale share their boxes."""

    def __init__(self, backend: BackendChoice) -> None:
        self._backend = backend
        self._known: WeakValueDictionary[tuple[CubeBox, Vec], Boxes] = WeakValueDictionary()

    def ground(self, model: VoxelModel, pivot: Pivot, scale: Vec) -> Ground:
        from cubelet_core.physics.voxels import VoxelGround

        origin = _times(pivot.offset, scale)
        return VoxelGround(
            model.box, _cell_size(model, scale), origin, solid=self._backend.get().prefers_box_ground
        )

    def moving(self, model: VoxelModel, pivot: Pivot, frame: Pose, scale: Vec) -> tuple[Boxes, Pose] | None:
        """None if it has no voxels."""
        from cubelet_core.physics.voxels import moving_shape

        key = model.box, _cell_size(model, scale)
        shape = self._known.get(key) or moving_shape(*key)
        if shape is None:
            return None
        self._known[key] = shape
        middle = add(pivot.offset, model.box.size, model.voxel_size / 2)
        return shape, frame @ Pose(_times(middle, scale))


def _cell_size(model: VoxelModel, scale: Vec) -> Vec:
    cell = scaled(scale, model.voxel_size)
    for side, cells in zip(cell, model.box.size, strict=True):
        within(abs(side), "the scaled size of its voxels in metres", SIZES)
        if abs(side) * cells > SIZES[1]:
            raise InvalidValueError(f"its voxels span {abs(side) * cells:g} m, and may span {SIZES[1]:g}")
    return cell


def _times(a: Vec, b: Vec) -> Vec:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]
