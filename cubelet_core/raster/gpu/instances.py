"""A record on the adapter for each item of a draw list, rewritten when the item or its matrix changes."""

import numpy as np

from cubelet_core.arrays import Array, Bools, Floats, Floats32, Ints
from cubelet_core.raster.draw_list import FLAT_ITEM, lod_distances
from cubelet_core.raster.gpu.device import Device
from cubelet_core.raster.gpu.meshes import UploadedMesh
from cubelet_core.raster.gpu.poses import Poses
from cubelet_core.raster.layouts import CASTS_SHADOW, HAS_LOD, MIRRORED, POSE_CULLED, POSE_VERSION
from cubelet_core.raster.records import INSTANCE
from cubelet_core.raster.view import View

_GAP = 256  # records; rewriting fewer unchanged ones costs less than another call
_LARGEST = 1e30  # metres; what is farther out has no place that the shaders can work with


class Instances:
    """Its arrays have a row for each item. `centers` and `half_extents` give their boxes in the world."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._rows = np.zeros((0, 4, 4))
        self.casters_version = 0
        self.shown: Bools
        self._allocate(1)

    def update(
        self,
        items: Array,
        meshes: dict[int, UploadedMesh],
        touched: Bools,
        world_from_rows: Floats,
        poses: Floats32,
        uploaded: Poses,
    ) -> None:
        """`touched` marks the items that are known to have changed; moves and new poses are found here."""
        moved = np.ones(len(world_from_rows), bool)
        common = min(len(moved), len(self._rows))
        moved[:common] = (self._rows[:common] != world_from_rows[:common]).any(axis=(1, 2))
        if moved.any():
            self._rows = world_from_rows.copy()
        used = (items["mesh"] >= 0).nonzero()[0]
        stale = touched.copy()
        stale[used] |= moved[items["row"][used]]
        self.placed[len(items) :] = False  # the list may have been cleared
        if len(items) > len(self.items):
            self._allocate(max(len(items), len(self.items) * 3 // 2))
            stale[:] = True
        if len(posed := np.flatnonzero(items["pose"] >= 0)):
            headers = poses[items["pose"][posed, None] + (POSE_VERSION, POSE_CULLED)]
            stale[posed] |= (headers != self._pose_headers[posed]).any(axis=1)
            self._pose_headers[posed] = headers
            if stale[posed].any():
                uploaded.write(poses)
        if len(numbers := stale.nonzero()[0]):
            if ((items["flags"][numbers] | self.items["flags"][numbers]) & CASTS_SHADOW).any():
                self.casters_version += 1
            self.items[numbers] = items[numbers]
            self.placed[numbers] = False
            self._place(numbers[items["mesh"][numbers] >= 0], meshes, world_from_rows, poses, uploaded)

    def choose_levels(self, view: View) -> None:
        """Work out which placed items are `shown`: all but the levels of detail for other distances."""
        shown, levels = self.placed.copy(), np.flatnonzero(self.placed & (self.items["flags"] & HAS_LOD > 0))
        if len(levels):
            distances = lod_distances(self._rows[self.items["row"][levels], :3, 3], view)
            start, end = self.items["lod_distances"][levels].T
            shown[levels] = (start <= distances) & (distances < end)
            self.casters_version += bool((shown[levels] != self.shown[levels]).any())
        self.shown = shown

    def caster_corners(self) -> tuple[list[float], list[float]] | None:
        """The low and high corner of all that casts a shadow."""
        casting = self.casters() & (np.abs(self.centers) + self.half_extents < _LARGEST).all(axis=1)
        if not casting.any():
            return None
        centers, half_extents = self.centers[casting], self.half_extents[casting]
        return (centers - half_extents).min(axis=0).tolist(), (centers + half_extents).max(axis=0).tolist()

    def casters(self) -> Bools:
        casting: Bools = self.shown & (self.items["flags"] & CASTS_SHADOW > 0)
        return casting

    def _allocate(self, count: int) -> None:
        records = np.zeros(count, INSTANCE)
        self.buffer = self._device.buffer(records, "STORAGE", "the scene's instances")
        self._records, self.items = records, np.zeros(count, FLAT_ITEM)
        self._pose_headers = np.zeros((count, 2), np.float32)
        self.world_from_mesh = np.zeros((count, 3, 4))
        self.centers, self.half_extents = np.zeros((2, count, 3))
        self.placed, self.mirrored, self.shown = np.zeros((3, count), bool)

    def _place(
        self,
        numbers: Ints,
        meshes: dict[int, UploadedMesh],
        world_from_rows: Floats,
        poses: Floats32,
        uploaded: Poses,
    ) -> None:
        if not len(numbers):
            return
        items = self.items[numbers]
        matrices, starts = (
            _product(world_from_rows[items["row"], :3], items["local_from_mesh"]),
            items["pose"],
        )
        rigid, deformed = ((starts >= 0) & (items[name] >= 0) for name in ("pose_matrix", "pose_box"))
        in_pose = poses[(starts + items["pose_matrix"])[rigid, None] + np.arange(12)]
        matrices[rigid] = _product(matrices[rigid], in_pose.reshape(-1, 3, 4))
        axes, positions = matrices[:, :, :3], matrices[:, :, 3]
        slots, which = np.unique(items["mesh"], return_inverse=True)
        boxes = np.array([(meshes[slot].center, meshes[slot].half_extents) for slot in slots.tolist()])[which]
        boxes[deformed] = poses[(starts + items["pose_box"])[deformed, None] + np.arange(6)].reshape(-1, 2, 3)
        centers = np.einsum("nij,nj->ni", axes, boxes[:, 0]) + positions
        mirrored = np.einsum("ni,ni->n", axes[:, 0], np.cross(axes[:, 1], axes[:, 2])) < 0
        self.world_from_mesh[numbers], self.centers[numbers], self.mirrored[numbers] = (
            matrices,
            centers,
            mirrored,
        )
        self.half_extents[numbers] = np.einsum("nij,nj->ni", np.abs(axes), boxes[:, 1])
        self.placed[numbers] = (np.abs(matrices) < _LARGEST).all(axis=(1, 2))
        self.placed[numbers[starts >= 0]] &= poses[starts[starts >= 0] + POSE_CULLED] == 0

        records = self._records
        deformations = np.array([uploaded.starts.get(slot, -1) for slot in slots.tolist()])[which]
        records["deformation"][numbers] = np.where(deformed, deformations, -1)
        records["joints"][numbers] = starts + items["pose_joints"]
        records["weights"][numbers] = starts + items["pose_weights"]
        records["world_from_mesh"][numbers] = matrices
        records["position_rest"][numbers] = positions - positions.astype(np.float32)
        records["entity"][numbers] = items["entity"] + 1
        records["tint"][numbers] = items["tint"]
        records["flags"][numbers] = items["flags"] | mirrored * MIRRORED
        for run in np.split(numbers, (np.diff(numbers) > _GAP).nonzero()[0] + 1):
            self._device.write(self.buffer, records[run[0] : run[-1] + 1], int(run[0]) * INSTANCE.itemsize)


def _product(first: Floats, second: Array) -> Floats:
    """Of (N, 3, 4) affine matrices."""
    product: Floats = first[:, :, :3] @ second
    product[:, :, 3] += first[:, :, 3]
    return product
