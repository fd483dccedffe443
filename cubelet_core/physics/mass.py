"""Mass, centre of mass and inertia. We work them out ourselves, so that both engines get the same."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.geometry.rotations import matrix_from_quat, quat_from_matrix
from cubelet_core.physics.poses import ORIGIN, Pose, Vec, opposite, scaled, turned
from cubelet_core.physics.shapes import Box, Boxes, Capsule, Cylinder, Hull, Solid, Sphere


class Mass(NamedTuple):
    """`frame` is at the centre of mass and lies along the principal axes, about which `inertia` is."""

    total: float  # kg
    inertia: Vec  # kg·m²
    frame: Pose = ORIGIN

    def times(self, factor: float) -> "Mass":
        return Mass(self.total * factor, scaled(self.inertia, factor), self.frame)

    def spin_from(self, angular_impulse: Vec, world_from_body: Pose) -> Vec:
        """The angular velocity that an angular impulse adds, both in world axes."""
        rotation = (world_from_body @ self.frame).rotation
        x, y, z = turned(opposite(rotation), angular_impulse)
        return turned(rotation, (x / self.inertia[0], y / self.inertia[1], z / self.inertia[2]))


def mass_of(shape: Solid | Boxes, pose: Pose = ORIGIN, density: float = 1.0) -> Mass:
    """That of a shape at `pose`, filled evenly with `density` kg/m³."""
    total, inertia, frame = _at_unit_density(shape).times(density)
    return Mass(total, inertia, pose @ frame)


def combined(masses: Sequence[Mass]) -> Mass:
    """That of several masses in one space, joined rigidly."""
    if len(masses) == 1:
        return masses[0]
    totals = np.array([mass.total for mass in masses])
    centers = np.array([mass.frame.position for mass in masses])
    axes = matrix_from_quat([mass.frame.rotation for mass in masses])
    center = totals @ centers / totals.sum()
    arms = centers - center
    spread = (arms.T * totals) @ arms
    own = np.einsum("nij,nj,nkj->ik", axes, np.array([mass.inertia for mass in masses]), axes)
    return _diagonalized(totals.sum(), center.tolist(), own + np.trace(spread) * np.eye(3) - spread)


def _at_unit_density(shape: Solid | Boxes) -> Mass:
    match shape:
        case Box((x, y, z)):
            return Mass(3, (y * y + z * z, x * x + z * z, x * x + y * y)).times(8 * x * y * z / 3)
        case Sphere(r):
            return Mass(1, (0.4 * r * r,) * 3).times(4 / 3 * math.pi * r**3)
        case Cylinder(r, h):
            across = r * r / 4 + h * h / 3
            return Mass(1, (across, r * r / 2, across)).times(2 * math.pi * r * r * h)
        case Capsule(r, h):
            tube, caps = _at_unit_density(Cylinder(r, h)), _at_unit_density(Sphere(r))
            across = tube.inertia[0] + caps.inertia[0] + caps.total * h * (h + 0.75 * r)
            return Mass(tube.total + caps.total, (across, tube.inertia[1] + caps.inertia[1], across))
        case Boxes(lows, highs):
            sizes, centers = highs - lows, (highs + lows) / 2
            volumes = sizes.prod(axis=1)
            center = volumes @ centers / volumes.sum()
            spread = ((centers - center).T * volumes) @ (centers - center) + np.diag(volumes @ sizes**2 / 12)
            return _diagonalized(volumes.sum(), center.tolist(), np.trace(spread) * np.eye(3) - spread)
        case Hull(points, faces):
            inside = points.mean(axis=0)
            corners = points[faces] - inside  # each face makes a tetrahedron with that point
            volumes, sums = np.linalg.det(corners) / 6, corners.sum(axis=1)
            volume = volumes.sum()
            center = volumes @ sums / (4 * volume)
            spread = (np.einsum("n,nci,ncj->ij", volumes, corners, corners) + (sums.T * volumes) @ sums) / 20
            spread -= volume * np.outer(center, center)
            return _diagonalized(volume, (inside + center).tolist(), np.trace(spread) * np.eye(3) - spread)


def _diagonalized(total: float, center: list[float], tensor: Floats) -> Mass:
    moments, axes = np.linalg.eigh(tensor)
    axes[:, 0] *= np.sign(np.linalg.det(axes))
    x, y, z = np.maximum(moments, moments.max() * 1e-12).tolist()
    return Mass(
        float(total),
        (x, y, z),
        Pose((center[0], center[1], center[2]), tuple(quat_from_matrix(axes).tolist())),
    )
