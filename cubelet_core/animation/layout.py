"""Where things are in a pose: the row of floats from which a renderer draws one instance of a rig."""

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Floats32
from cubelet_core.assets.rig import Rig
from cubelet_core.geometry.deformable import DeformableMesh
from cubelet_core.raster.layouts import POSE_HEADER

PROPERTY_STARTS = np.array([0, 3, 7])  # of translation, rotation and scale, within a node's ten numbers


class PoseLayout:
    """A header, a 3x4 matrix for each node and joint, the morph weights, and each deformed part's box.

    `offsets` has the four `pose_` fields of each part. `properties` has a row for each thing that a track can
    set: where it begins in a local pose, its width, and whether it is a rotation.
    """

    def __init__(self, rig: Rig) -> None:
        nodes = len(rig.parents)
        self.joints_at = POSE_HEADER + 12 * nodes
        self.weights_at = self.joints_at + 12 * len(rig.joint_nodes)
        self.size = self.weights_at + len(rig.rest_weights)
        self.offsets: list[tuple[int, int, int, int]] = []
        for part in rig.parts:
            skinned, deformed = part.first_joint >= 0, isinstance(part.mesh, DeformableMesh)
            self.offsets.append(
                (
                    -1 if skinned else POSE_HEADER + 12 * part.node,
                    self.joints_at + 12 * part.first_joint if skinned else -1,
                    self.weights_at + part.first_weight if part.first_weight >= 0 else -1,
                    self.size if deformed else -1,
                )
            )
            self.size += 6 * deformed
        limits.POSE_NUMBERS.check(self.size, "a model")
        starts = (10 * np.arange(nodes)[:, None] + PROPERTY_STARTS).reshape(-1, 1)
        of_nodes = np.hstack([starts, np.tile([(3, 0), (4, 1), (3, 0)], (nodes, 1))])
        of_weights = [(10 * nodes + first, count, 0) for first, count in rig.weight_spans.values()]
        self.properties = np.vstack([of_nodes, np.reshape(of_weights, (-1, 3))]).astype(np.int32)


class PosePool:
    """The poses of all rigs, in one array. It is replaced as it grows."""

    def __init__(self) -> None:
        self.numbers: Floats32 = np.zeros(0, np.float32)
        self._end = 0
        self._free: dict[int, list[int]] = {}  # by size

    def allocate(self, size: int) -> int:
        if self._free.get(size):
            return self._free[size].pop()
        limits.POSE_NUMBERS.check(self._end + size, "the world")
        if self._end + size > len(self.numbers):
            self.numbers = np.concatenate([self.numbers, np.zeros(self._end // 2 + size, np.float32)])
        self._end += size
        return self._end - size

    def release(self, start: int, size: int) -> None:
        self._free.setdefault(size, []).append(start)
