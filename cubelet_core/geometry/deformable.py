"""Meshes that a skin or morph targets deform."""

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Array, Floats32, Ints32
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.mesh import Mesh


class DeformableMesh(Mesh):
    """A mesh in its bind pose. Morph targets apply first, and then the skin.

    `joints` and `weights` are (V, K), heaviest first; K is 0 without a skin. `morph_positions` and
    `morph_normals` are (T, V, 3): what each target adds at a weight of 1.
    """

    def __init__(
        self,
        base: Mesh,
        joints: Array,
        weights: Array,
        joint_count: int,
        morph_positions: Array,
        morph_normals: Array,
    ) -> None:
        super().__init__(
            base.positions, base.indices, base.normals, base.uvs, base.second_uvs, base.colors, base.tangents
        )
        count = len(self.positions)
        if not (
            joints.ndim == 2
            and joints.shape == weights.shape == (count, joints.shape[1])
            and morph_positions.shape == morph_normals.shape == (len(morph_positions), count, 3)
        ):
            raise InvalidValueError("a skin and morph targets need a row for each vertex")
        if joints.size and not 0 <= joints.min() <= joints.max() < joint_count:
            raise InvalidValueError(f"a vertex names a joint outside the {joint_count} of its skin")
        heaviest = np.argsort(-np.abs(weights), axis=1, kind="stable")
        heaviest = heaviest[:, : np.count_nonzero(weights, axis=1).max(initial=0)]
        self.joint_count = joint_count
        self.joints: Ints32 = _frozen(np.take_along_axis(joints, heaviest, 1), np.int32)
        self.weights: Floats32 = _frozen(np.take_along_axis(weights, heaviest, 1), np.float32)
        self.morph_positions: Floats32 = _frozen(morph_positions, np.float32)
        self.morph_normals: Floats32 = _frozen(morph_normals, np.float32)


def _frozen(values: ArrayLike, dtype: type) -> Array:
    array: Array = np.array(values, dtype, order="C")
    array.flags.writeable = False
    return array
