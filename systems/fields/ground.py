"""A field as a ground: fine patches of its surface, and queries of the field itself."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from cubelet_core.arrays import Bools, Floats, Ints32
from cubelet_core.errors import CubeletError, PhysicsError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import matrix_from_quat, normalized
from cubelet_core.physics.ground import Ground, QueryShape, Region
from cubelet_core.physics.overlaps import half_extents
from cubelet_core.physics.poses import Pose, Vec
from cubelet_core.physics.shapes import Triangles
from cubelet_core.voxel.sdf.contour import Contour, face_normals
from cubelet_core.voxel.sdf.rays import cast_rays
from cubelet_core.voxel.sdf.refining import refined
from systems.fields.overlap import any_cuts, least_gaps

TOLERANCE = 0.001  # metres between a patch and the surface, at the middle of any edge
_REGION_SIDE = 2.0  # metres, where that is within the next
_REGION_CELLS = (4, 16)
_FLAT = np.cos(np.radians(2))
_BATCH = 120  # faces that a query refines at a time


class FieldGround:
    """A point p of the field is at (p + `offset`) * `scale`. Errors start with `owner`."""

    def __init__(self, surface: Contour, scale: Vec, offset: Vec, owner: str) -> None:
        self._surface, self._field, self._owner = surface, surface.field, owner
        self._scale, self._offset = np.array(scale), np.array(offset)
        self._recipe = surface, scale, offset
        self._stretch = float(np.abs(scale).max())
        box = Aabb.around(self._placed(surface.field.bounds.corners()))
        self.bounds = Aabb(box.min - TOLERANCE, box.max + TOLERANCE)
        cells = surface.cell * np.abs(scale)
        self.region_size: Vec = tuple(np.clip(_REGION_SIDE, *np.outer(_REGION_CELLS, cells)).tolist())

    def patch(self, region: Region) -> Triangles | None:
        """Whole triangles that reach into the region. Those on its border are in the next patch as well."""
        low = self.bounds.min + np.multiply(region, self.region_size)
        high = low + self.region_size
        points, faces = self._fine(self._faces_near(Aabb(low, high)))
        a, b, c = corners = points[faces.T]
        reaching = ((corners.max(axis=0) >= low) & (corners.min(axis=0) <= high)).all(axis=1)
        has_area = np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-9 * min(self.region_size) ** 2
        used, kept = np.unique(faces[reaching & has_area].ravel(), return_inverse=True)
        return self._with_skirt(points[used], kept.reshape(-1, 3).astype(np.int32)) if len(used) else None

    def cast_ray(self, origin: Vec, direction: Vec, distance: float) -> tuple[float, Vec] | None:
        start, along = self._unplaced(np.array([origin])), np.array([direction]) / self._scale
        with self._blame():
            if self._field.sdf(start)[0] < 0:
                return None
            surface = self._surface
            [hit] = cast_rays(self._field, start, along, distance, surface.cell / 4, 2 * surface.steepness)
        if hit == np.inf:
            return None
        return float(hit), tuple(self._normals(self._placed(start + hit * along))[0].tolist())

    def overlaps(self, shape: QueryShape, pose: Pose) -> bool:
        middle, turn = np.array(pose.position), matrix_from_quat(pose.rotation)
        if self.contains(middle[None])[0]:
            return True
        halves = half_extents(shape, pose)
        faces = self._faces_near(Aabb(middle - halves, middle + halves))
        corners = (self._placed(self._surface.points[faces]) - middle) @ turn
        gaps, least = least_gaps(shape, corners)
        slack = self._surface.cell * self._stretch  # how far refining can move a triangle
        if (gaps < -slack).any():
            return True
        doubtful = faces[least < slack]
        patches = (self._fine(doubtful[start : start + _BATCH]) for start in range(0, len(doubtful), _BATCH))
        return any(any_cuts(shape, ((points - middle) @ turn)[fine], TOLERANCE) for points, fine in patches)

    def contains(self, points: Floats) -> Bools:
        with self._blame():
            return self._field.sdf(self._unplaced(points)) < 0

    def changes_since(self, older: Ground) -> Iterable[Aabb] | None:
        return () if isinstance(older, FieldGround) and older._recipe == self._recipe else None

    def _faces_near(self, box: Aabb) -> Ints32:
        own = Aabb.around(self._unplaced(box.corners()))
        return self._surface.faces_near(Aabb(own.min - self._surface.cell, own.max + self._surface.cell))

    def _fine(self, faces: Ints32) -> tuple[Floats, Ints32]:
        with self._blame():
            points, faces = refined(self._field, self._surface.points, faces, TOLERANCE / self._stretch)
        return self._placed(points), faces[:, :: 1 if self._scale.prod() > 0 else -1]

    def _with_skirt(self, points: Floats, faces: Ints32) -> Triangles:
        """Lay a fan of three triangles on each flat one that has an open edge.

        PyBullet smooths only edges that two triangles of one mesh share. Others trip a sliding box.
        """
        ends = np.sort([faces, np.roll(faces, -1, axis=1)], axis=0).astype(np.int64)
        _, edges, users = np.unique(ends[0] * len(points) + ends[1], return_inverse=True, return_counts=True)
        rim = faces[(users[edges].reshape(-1, 3) == 1).any(axis=1)]
        normals = self._normals(points[rim.ravel()]).reshape(-1, 3, 3)
        rim = rim[np.einsum("tij,tj->ti", normals, face_normals(points, rim)).min(axis=1) > _FLAT]
        middles = np.arange(len(points), len(points) + len(rim)).repeat(3)
        fans = np.stack([rim.ravel(), np.roll(rim, -1, axis=1).ravel(), middles], axis=1)
        return Triangles(
            np.concatenate([points, points[rim].mean(axis=1)]), np.concatenate([faces, fans], dtype=np.int32)
        )

    def _normals(self, points: Floats) -> Floats:
        with self._blame():
            return normalized(self._field.normal(self._unplaced(points)) / self._scale)

    def _placed(self, points: Floats) -> Floats:
        return np.asarray((points + self._offset) * self._scale)

    def _unplaced(self, points: Floats) -> Floats:
        return np.asarray(points / self._scale - self._offset)

    @contextmanager
    def _blame(self) -> Iterator[None]:
        try:
            yield
        except CubeletError as error:
            raise PhysicsError(f"{self._owner}: {error}") from error.__cause__
