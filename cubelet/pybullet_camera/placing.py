"""Where a link's shapes lie, also where `getVisualShapeData` does not say.

It leaves out a plane's normal, and the two ends by which MJCF gives most capsules and cylinders ("fromto").
Those are measured on the link's collision shapes, which are the same ones in such a file.
"""

from functools import cached_property
from itertools import product

import numpy as np

from cubelet.pybullet_camera.client import Client
from cubelet.pybullet_camera.shapes import CAPSULE, CYLINDER, PLANE, Shape
from cubelet_core.arrays import Floats
from cubelet_core.geometry.rotations import compose, look_matrix, normalized

# Seven skew directions and their opposites, so that none is square to a usual axis.
_SKEW = normalized([(9, 2, 1), (1, 9, 3), (3, 1, 9), (7, -6, 4), (-5, 7, 6), (6, 4, -7), (5, 6, 8)])
_DIRECTIONS = np.concatenate([_SKEW, -_SKEW])
# Every way in which the points that they reach can lie on the two ends of a shape.
_HALVES = np.array([(1, *signs) for signs in product((1, -1), repeat=len(_SKEW) - 1)]).T
_ENDS = np.concatenate([_HALVES, -_HALVES])
_AWAY = 1000.0  # metres from the link to the probe
_TOLERANCE = 0.002  # metres


class Placer:
    """It may leave one unused collision shape in PyBullet, which prints a remark on removing one."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def placed(self, body: int, link: int, shapes: list[Shape], may_be_mjcf: bool) -> list[Floats]:
        """`link_from_shape` for each shape of a multibody's link."""
        matrices = [shape.link_from_shape for shape in shapes]
        if [shape.kind for shape in shapes] == [PLANE]:  # beside an MJCF capsule, this call would crash
            for _, _, kind, normal, *_ in self._client.getCollisionShapeData(body, link)[:1]:
                if kind == PLANE and tuple(normal) != (0, 0, 1):
                    matrices[0][:3, :3] = matrices[0][:3, :3] @ look_matrix(normal)
        doubtful = [index for index, shape in enumerate(shapes) if may_be_mjcf and may_have_ends(shape)]
        solids = self._surface_points(body, link) if doubtful else []
        for index in doubtful:
            fits = [(n, fit) for n, solid in enumerate(solids) if (fit := _fit(shapes[index], solid))]
            as_told = [each for each in fits if _is_as_told(shapes[index], *each[1])]
            for number, (center, axis) in (as_told or fits)[:1]:
                del solids[number]
                if not as_told and not any(shapes[index].position):  # or else it is no "fromto"
                    matrices[index][:3, :3], matrices[index][:3, 3] = look_matrix(axis), center
        return matrices

    def _surface_points(self, body: int, link: int) -> list[Floats]:
        """For each collision shape: its outermost point in each direction, in the link's frame."""
        client = self._client
        if link < 0:
            link_from_center = compose(*client.getDynamicsInfo(body, -1)[3:5])
            pose = compose(*client.getBasePositionAndOrientation(body)) @ np.linalg.inv(link_from_center)
        else:
            pose = compose(*client.getLinkState(body, link, computeForwardKinematics=True)[4:6])
        if not np.isfinite(pose).all():
            return []
        rotation, origin = pose[:3, :3], pose[:3, 3]
        found = [
            client.getClosestPoints(
                -1,
                body,
                2 * _AWAY,
                linkIndexB=link,
                collisionShapeA=self._probe,
                collisionShapePositionA=origin + _AWAY * direction,
                collisionShapeOrientationA=_facing(-direction),
            )
            for direction in _DIRECTIONS @ rotation.T
        ]
        if len(set(map(len, found))) > 1:  # a concave mesh answers by the triangle
            return []
        return [
            (np.array([point[6] for point in points]) - origin) @ rotation
            for points in zip(*found, strict=True)
        ]

    @cached_property
    def _probe(self) -> int:
        """A plane, which PyBullet meets exactly. With a solid it goes astray on thin capsules."""
        return int(self._client.createCollisionShape(self._client.GEOM_PLANE))


def may_have_ends(shape: Shape) -> bool:
    return shape.kind in (CAPSULE, CYLINDER) and shape.orientation == (0, 0, 0, 1)


def _facing(direction: Floats) -> list[float]:
    """A quaternion that turns +Z to a unit direction."""
    x, y, z = direction.tolist()
    quaternion: list[float] = normalized((-y, x, 0, 1 + z) if z > -1 else (1, 0, 0, 0)).tolist()
    return quaternion


def _fit(shape: Shape, points: Floats) -> tuple[Floats, Floats] | None:
    """The centre and axis of the shape, if these are its outermost points.

    They lie a skin's thickness out from the two ends of a capsule's segment, or from a cylinder's two rims,
    which PyBullet rounds.
    """
    length, radius, _ = shape.dimensions
    skin = radius if shape.kind == CAPSULE else min(0.04, radius / 10, length / 20)
    half_length = length / 2 - (0 if shape.kind == CAPSULE else skin)
    ends = points - skin * _DIRECTIONS
    center = ends.mean(axis=0)
    offsets = ends - center
    axes = normalized(np.linalg.lstsq(offsets, _ENDS, rcond=1e-2)[0].T)
    along = offsets @ axes.T
    across = np.sqrt(np.maximum((offsets**2).sum(axis=1, keepdims=True) - along**2, 0))
    errors = np.hypot(np.abs(along) - half_length, across - (radius - skin)).max(axis=0)
    return (center, axes[errors.argmin()]) if errors.min() < _TOLERANCE else None


def _is_as_told(shape: Shape, center: Floats, axis: Floats) -> bool:
    return bool(np.abs(center - shape.position).max() < _TOLERANCE and abs(axis[2]) > 0.999)
