"""The nearest point of a field's surface, for fields whose values are not distances."""

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.geometry.rotations import normalized
from cubelet_core.voxel.sdf.field import Field

_PAIRS = 1 << 20  # of a point and a landmark, at a time
_STARTS = 4  # landmarks tried for each point, since two hills can be almost equally near
_MAX_SLIDES = 40


def nearest_points(field: Field, landmarks: Floats, points: Floats) -> Floats:
    """`landmarks` are (M, 3) points spread over the surface. The nearest few slide along it, and one wins."""
    count, squares = min(_STARTS, len(landmarks)), np.einsum("ij,ij->i", landmarks, landmarks)
    starts, rows = np.empty((len(points), count), np.intp), max(_PAIRS // len(landmarks), 1)
    for first in range(0, len(points), rows):
        farness = squares - 2 * points[first : first + rows] @ landmarks.T
        starts[first : first + rows] = farness.argpartition(count - 1, axis=1)[:, :count]
    feet = _slide(field, landmarks[starts.ravel()], points.repeat(count, axis=0)).reshape(-1, count, 3)
    best = np.linalg.norm(feet - points[:, None], axis=2).argmin(axis=1)
    return np.asarray(feet[np.arange(len(points)), best])


def _slide(field: Field, feet: Floats, targets: Floats) -> Floats:
    """Move each foot along the surface for as long as that brings it nearer to its target."""
    shares, going = np.ones(len(feet)), np.arange(len(feet))
    for _ in range(_MAX_SLIDES):
        if not len(going):
            break
        offsets, normals = targets[going] - feet[going], normalized(field.slopes(feet[going])[1])
        steps = (offsets - normals * np.einsum("ij,ij->i", offsets, normals)[:, None]) * shares[going, None]
        lengths = np.linalg.norm(steps, axis=1)
        moved, arrived = field.project(feet[going] + steps, lengths + field.precision)
        gaps = np.linalg.norm(offsets, axis=1)
        gains = np.where(arrived, gaps - np.linalg.norm(targets[going] - moved, axis=1), -1)
        feet[going[gains > 0]] = moved[gains > 0]
        # A step that gains far less than it would on a plane has overshot, on a curved surface.
        shares[going] *= np.where(2 * gains * gaps * shares[going] > lengths**2 / 2, 1.25, 0.4)
        going = going[lengths > 10 * field.precision]
    return feet
