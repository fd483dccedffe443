"""The poses, skins and morph targets that the vertex shader reads."""

import numpy as np

from cubelet_core.arrays import Floats32
from cubelet_core.raster.gpu.device import Device
from cubelet_core.raster.gpu.meshes import UploadedMesh


class Poses:
    """`starts` has the place in `deformations` of each deformable mesh, by its slot."""

    def __init__(self, device: Device) -> None:
        self._device, self._size = device, 1
        self.buffer = self.deformations = device.buffer(np.zeros(1, np.float32), "STORAGE", "poses")
        self._meshes: dict[int, UploadedMesh] = {}
        self.starts: dict[int, int] = {}

    def follow(self, meshes: dict[int, UploadedMesh]) -> bool:
        """Returns whether `starts` has changed."""
        deformable = {slot: mesh for slot, mesh in meshes.items() if mesh.deformation is not None}
        if deformable == self._meshes:
            return False
        tables = [mesh.deformation for mesh in deformable.values() if mesh.deformation is not None]
        joined = np.concatenate([*tables, np.zeros(1, np.float32)])
        self.deformations = self._device.buffer(joined, "STORAGE", "skins and morph targets")
        self.starts = dict(zip(deformable, np.cumsum([0, *map(len, tables)]).tolist(), strict=False))
        self._meshes = deformable
        return True

    def write(self, poses: Floats32) -> None:
        if len(poses) == self._size:
            self._device.write(self.buffer, poses)
        else:
            self.buffer, self._size = self._device.buffer(poses, "STORAGE", "poses"), len(poses)
