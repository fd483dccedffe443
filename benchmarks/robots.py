"""A camera on a moving Panda arm, beside PyBullet's TinyRenderer and MuJoCo's renderer on llvmpipe."""

import math
from collections.abc import Callable, Iterator

import pybullet_data

from benchmarks.peers.mujoco_arm import MujocoArm
from benchmarks.timing import print_table, race
from cubelet import PyBulletCamera
from cubelet_core.physics.bullet.library import bullet

SIZES = ((84, 84), (640, 480))
VIEW = bullet.computeViewMatrix((1.3, -1.0, 1.0), (0.2, 0, 0.4), (0, 0, 1))
FOV, NEAR, FAR = 45, 0.05, 20
_REST = (0, -0.4, 0, -2.0, 0, 1.8, 0.8)  # radians


def angles(frame: int) -> list[float]:
    return [rest + 0.4 * math.sin(frame / 10 + joint) for joint, rest in enumerate(_REST)]


def panda_world() -> int:
    bullet.connect(bullet.DIRECT)
    bullet.setAdditionalSearchPath(pybullet_data.getDataPath())
    bullet.loadURDF("plane.urdf")
    return bullet.loadURDF("franka_panda/panda.urdf", useFixedBase=True)


def filming(arm: int, camera: object, size: tuple[int, int], **options: int) -> Callable[[int], object]:
    """Moves the arm, and takes a picture with PyBullet's camera or Cubelet's."""
    projection = bullet.computeProjectionMatrixFOV(FOV, size[0] / size[1], NEAR, FAR)

    def picture(frame: int) -> object:
        bullet.resetJointStatesMultiDof(arm, range(len(_REST)), [[angle] for angle in angles(frame)])
        return camera.getCameraImage(*size, VIEW, projection, **options)

    return picture


def rows() -> Iterator[list[object]]:
    arm = panda_world()
    no_mask = bullet.ER_NO_SEGMENTATION_MASK
    with PyBulletCamera(bullet) as camera, PyBulletCamera(bullet, threads=1) as on_one_thread:
        peers = {size: MujocoArm(bullet, camera, size, VIEW, (FOV, NEAR, FAR)) for size in SIZES}
        for size, mujoco in peers.items():
            times = race(
                {
                    "Cubelet: colour, depth and mask": filming(arm, camera, size),
                    "Cubelet on one thread": filming(arm, on_one_thread, size),
                    "TinyRenderer: colour and depth": filming(arm, bullet, size, flags=no_mask),
                    "MuJoCo on llvmpipe: colour": lambda frame, peer=mujoco: peer.render(angles(frame)),
                }
            )
            mujoco.close()
            ours = next(iter(times.values()))
            for name, taken in times.items():
                yield ["{}x{}".format(*size), name, taken, f"{taken / ours:.1f}x"]


if __name__ == "__main__":
    print_table(
        "Moving the Panda's joints and taking a picture", ["Size", "Camera", "ms", "Over Cubelet's"], rows()
    )
