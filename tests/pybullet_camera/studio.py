"""Views and bodies for the camera's tests."""

import numpy as np

SIZE = (128, 96)
NEAR, FAR = 0.1, 20
LINKS = 1  # ER_SEGMENTATION_MASK_OBJECT_AND_LINKINDEX


def matrices(bullet, eye=(2, -1.5, 1.2), target=(0, 0, 0), up=(0, 0, 1)):
    return bullet.computeViewMatrix(eye, target, up), bullet.computeProjectionMatrixFOV(50, 4 / 3, NEAR, FAR)


def from_above(bullet, camera, **options):
    """Colours, depths and mask from 3 m over the origin, with +X to the right and +Y up."""
    return camera.getCameraImage(*SIZE, *matrices(bullet, (0, 0, 3), up=(0, 1, 0)), **options)[2:]


def middle(plane):
    return plane[SIZE[1] // 2, SIZE[0] // 2].tolist()


def both(bullet, camera, view=None, **options):
    """TinyRenderer's three planes, and the camera's."""
    arguments = (*SIZE, *(view or matrices(bullet)))
    pictures = (each.getCameraImage(*arguments, **options)[2:] for each in (bullet, camera))
    return [
        (np.reshape(color, (*SIZE[::-1], 4)), np.reshape(depth, SIZE[::-1]), np.reshape(mask, SIZE[::-1]))
        for color, depth, mask in pictures
    ]


def overlap(bullet, camera, view=None):
    """The share of the pixels that either renderer covers in which both show the same link."""
    (*_, theirs), (*_, ours) = both(bullet, camera, view, flags=LINKS)
    covered = (theirs >= 0) | (ours >= 0)
    assert covered.sum() > 100
    return (theirs == ours)[covered].mean()


def box(bullet, position=(0, 0, 0), color=(1, 0, 0, 1), halves=(0.5, 0.5, 0.5), **options):
    shape = bullet.createVisualShape(bullet.GEOM_BOX, halfExtents=halves, rgbaColor=color)
    return bullet.createMultiBody(baseVisualShapeIndex=shape, basePosition=position, **options)
