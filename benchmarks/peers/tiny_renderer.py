"""PyBullet's TinyRenderer, without shadows or its segmentation mask."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks import workloads
from benchmarks.workloads import Batch, Workload
from cubelet_core.arrays import Array
from cubelet_core.assets.images import save_image


class TinyRenderer:
    def __init__(self, workload: Workload, batches: list[Batch]) -> None:
        import pybullet

        self._bullet, self._client = pybullet, pybullet.connect(pybullet.DIRECT)
        self._size = workload.app.size
        with tempfile.TemporaryDirectory() as folder:
            for number, batch in enumerate(batches):
                self._add(batch, Path(folder) / str(number))

    def _add(self, batch: Batch, stem: Path) -> None:
        """Through a file, since arrays are limited to 131,072 vertices."""
        with stem.with_suffix(".obj").open("w") as file:
            np.savetxt(file, batch.positions, "v %.5f %.5f %.5f")
            np.savetxt(file, batch.uvs * (1, -1) + (0, 1), "vt %.5f %.5f")
            np.savetxt(file, batch.normals, "vn %.4f %.4f %.4f")
            np.savetxt(file, np.repeat(batch.indices + 1, 3, axis=1), "f %d/%d/%d %d/%d/%d %d/%d/%d")
        save_image(stem.with_suffix(".png"), batch.image)
        bullet, on = self._bullet, {"physicsClientId": self._client}
        shape = bullet.createVisualShape(bullet.GEOM_MESH, fileName=str(stem.with_suffix(".obj")), **on)
        body = bullet.createMultiBody(baseVisualShapeIndex=shape, **on)
        texture = bullet.loadTexture(str(stem.with_suffix(".png")), **on)
        bullet.changeVisualShape(body, -1, textureUniqueId=texture, rgbaColor=(1, 1, 1, 1), **on)

    def render(self, frame: int) -> Array:
        bullet, (width, height) = self._bullet, self._size
        picture = bullet.getCameraImage(
            width,
            height,
            bullet.computeViewMatrix(workloads.eye(frame), workloads.TARGET, (0, 1, 0)),
            bullet.computeProjectionMatrixFOV(workloads.FOV, width / height, workloads.NEAR, workloads.FAR),
            lightDirection=[-value for value in workloads.SUN],
            lightAmbientCoeff=workloads.AMBIENT_SHARE,
            lightDiffuseCoeff=workloads.SUN_SHARE,
            lightSpecularCoeff=0,
            shadow=0,
            flags=bullet.ER_NO_SEGMENTATION_MASK,
            renderer=bullet.ER_TINY_RENDERER,
            physicsClientId=self._client,
        )
        return np.asarray(picture[2], np.uint8).reshape(height, width, 4)

    def close(self) -> None:
        self._bullet.disconnect(self._client)
