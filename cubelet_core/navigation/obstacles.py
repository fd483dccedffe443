"""Colliders in the world, as the boxes and triangles that a tile is rasterized from."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.primitives import curved
from cubelet_core.geometry.rotations import matrix_from_quat
from cubelet_core.navigation._kernels import Spans
from cubelet_core.physics.ground import Ground, OneSidedSurface
from cubelet_core.physics.poses import Pose
from cubelet_core.physics.shapes import Box, Boxes, Capsule, Cylinder, Hull, Shape, Sphere, Triangles
from cubelet_core.physics.voxels import VoxelGround

_BOX_CORNERS = np.array(list(product((False, True), repeat=3)))
_BOX_QUADS = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_BOX_TRIANGLES = _BOX_QUADS[:, (0, 1, 2, 0, 2, 3)].reshape(-1, 3)


@dataclass(frozen=True)
class Obstacle:
    """A collider that does not move by itself. It is floor and wall alike."""

    shape: Shape | Ground
    world_from_shape: Pose
    layer: int
    mask: int

    @cached_property
    def bounds(self) -> Aabb:
        shape = self.shape
        if isinstance(shape, Box | Boxes):
            own = Aabb.around(_boxes(shape).reshape(-1, 3))
        elif isinstance(shape, Shape):
            return Aabb.around(self._triangles.reshape(-1, 3))
        else:
            own = shape.bounds
        return own.to_world(*self.world_from_shape)

    def changes_since(self, older: "Obstacle") -> Iterable[Aabb]:
        """Boxes in the world that hold every difference."""
        new, old, boxes = self.shape, older.shape, None
        is_in_place = (self.world_from_shape, self.layer, self.mask) == (
            older.world_from_shape,
            older.layer,
            older.mask,
        )
        if is_in_place and not isinstance(new, Shape) and not isinstance(old, Shape):
            boxes = new.edits_since(old) if isinstance(new, VoxelGround) else new.changes_since(old)
        if boxes is None:
            return older.bounds, self.bounds
        return [box.to_world(*self.world_from_shape) for box in boxes]

    def rasterize(self, spans: Spans, window: Aabb) -> None:
        """Add at least the part of it that is within a box in the world."""
        shape = self.shape
        if isinstance(shape, Box | Boxes):
            self._add_boxes(spans, _boxes(shape))
        elif isinstance(shape, Triangles):
            low_x, low_z, high_x, high_z = self._footprints
            (west, _, north), (east, _, south) = window.min, window.max
            near = (low_x <= east) & (high_x >= west) & (low_z <= south) & (high_z >= north)
            spans.add_triangles(self._triangles[near], 1)
        elif isinstance(shape, Shape):
            spans.add_triangles(self._triangles, len(self._triangles))
        elif part := shape.bounds.intersection(window.to_world(*self.world_from_shape.inverse())):
            if isinstance(shape, VoxelGround):
                self._add_boxes(spans, shape.boxes_in(part))
            else:
                self._add_patches(spans, shape, part)

    @cached_property
    def _rotation(self) -> Floats:
        return matrix_from_quat(self.world_from_shape.rotation)

    @cached_property
    def _triangles(self) -> Floats:
        return self._placed(_triangles(self.shape))

    @cached_property
    def _footprints(self) -> Floats:
        """(4, T): the least x and z of each triangle, and the greatest."""
        level = self._triangles[:, :, ::2]
        return np.ascontiguousarray(np.hstack([level.min(axis=1), level.max(axis=1)]).T)

    def _placed(self, points: Floats) -> Floats:
        placed = points.reshape(-1, 3) @ self._rotation.T + self.world_from_shape.position
        return np.ascontiguousarray(placed.reshape(points.shape))

    def _add_boxes(self, spans: Spans, boxes: Floats) -> None:
        if np.count_nonzero(np.abs(self._rotation) > 1e-9) == 3:  # it is turned by right angles at most
            spans.add_boxes(np.sort(self._placed(boxes), axis=1))
        else:
            corners = self._placed(np.where(_BOX_CORNERS, boxes[:, None, 1], boxes[:, None, 0]))
            triangles = np.ascontiguousarray(corners[:, _BOX_TRIANGLES].reshape(-1, 3, 3))
            spans.add_triangles(triangles, len(_BOX_TRIANGLES))

    def _add_patches(self, spans: Spans, ground: Ground, part: Aabb) -> None:
        ends = np.array([part.min, part.max]) - ground.bounds.min
        first, last = (ends // ground.region_size).astype(np.int64)
        for x, y, z in product(*map(range, first, last + 1)):
            patch = ground.patch((x, y, z))
            if isinstance(patch, Boxes):
                self._add_boxes(spans, _boxes(patch))
            elif patch:
                surface = patch.surface if isinstance(patch, OneSidedSurface) else patch
                spans.add_triangles(self._placed(_triangles(surface)), 1)


def _boxes(shape: Box | Boxes) -> Floats:
    """(N, 2, 3) corners."""
    if isinstance(shape, Box):
        return np.outer((-1.0, 1.0), shape.half_extents)[None]
    return np.stack([shape.lows, shape.highs], axis=1)


def _triangles(shape: Shape | Ground) -> Floats:
    """(T, 3, 3) corners, for a shape that is not made of boxes."""
    if isinstance(shape, Triangles | Hull):
        return np.asarray(shape.points[shape.faces], np.float64)
    ball, drum = _unit_ball_and_cylinder()
    if isinstance(shape, Cylinder):
        return np.asarray(drum * (shape.radius, shape.half_length, shape.radius), np.float64)
    assert isinstance(shape, Sphere | Capsule)
    corners = ball * shape.radius
    if isinstance(shape, Capsule):
        corners[..., 1] += np.sign(corners[..., 1]) * shape.half_length
    return corners


@cache
def _unit_ball_and_cylinder() -> tuple[Floats, Floats]:
    ball, drum = curved.sphere(0.5, 24, 13), curved.cylinder()  # odd rings leave a band for a capsule's side
    return 2.0 * ball.positions[ball.indices].astype(float), 2.0 * drum.positions[drum.indices].astype(float)
