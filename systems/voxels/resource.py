"""Between the world's metres and a CubeObject's cells."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from components.geometry import Bounds, Pivot
from components.transform import Transform
from components.voxels import CubeObject
from cubelet_core.arrays import Floats
from cubelet_core.errors import EntityError, InvalidValueError
from cubelet_core.geometry.rotations import normalized, transform_points
from cubelet_core.voxel.arguments import as_point
from cubelet_core.voxel.coords import Cell, as_cell, moved
from ecs.schedule import Schedule
from ecs.world import World
from systems.voxels.model import VoxelModel
from systems.voxels.source import voxel_model


class VoxelHit(NamedTuple):
    """Where a ray in the world met an entity's voxel."""

    entity: int
    cell: Cell
    beside: Cell  # in front of the face that was met, where one builds; `cell` if the ray began inside it
    value: int
    point: Floats  # in the world
    normal: Floats  # in the world; zero if the ray began inside the cell
    distance: float  # metres


class Voxels:
    """A resource. Its answers take in every change so far. Cell c spans c to c + 1 on each axis."""

    def __init__(self, world: World, schedule: Schedule) -> None:
        self._world, self._schedule = world, schedule

    def world_from_cells(self, entity: int) -> Floats:
        """The 4x4 matrix, with the entity's voxel size and pivot in it."""
        self._schedule.settle()
        return self._placed(entity)[1]

    def to_world(self, entity: int, points: ArrayLike) -> Floats:
        """(..., 3) points in cells as points of the world. A cell's centre is the cell + 0.5."""
        return transform_points(self.world_from_cells(entity), _points(points))

    def to_cells(self, entity: int, points: ArrayLike) -> Floats:
        """(..., 3) points of the world in cells, with their fractions."""
        inverse = _inverse(self.world_from_cells(entity))
        if inverse is None:
            raise InvalidValueError(f"{self._world.describe(entity)} is flat or has no finite place")
        return transform_points(inverse, _points(points))

    def cell_at(self, entity: int, point: ArrayLike) -> Cell:
        """The cell that holds a point of the world. It may be outside the entity's box."""
        return as_cell([math.floor(along) for along in self.to_cells(entity, as_point(point, "a point"))])

    def raycast(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        max_distance: float = math.inf,
        entity: int | None = None,
    ) -> VoxelHit | None:
        """The nearest voxel along a ray in the world: of one entity, or of any that is enabled."""
        start = np.array(as_point(origin, "a ray's origin"))
        heading = normalized(as_point(direction, "a ray's direction"))
        if not np.any(direction) or not max_distance >= 0:
            raise InvalidValueError("a ray needs a direction, and a distance of at least 0")
        self._schedule.settle()
        nearest = None
        for near, candidate in self._along(start, heading) if entity is None else [(0.0, entity)]:
            if near <= max_distance and (hit := self._cast(candidate, start, heading, max_distance)):
                nearest, max_distance = hit, hit.distance
        return nearest

    def _along(self, start: Floats, heading: Floats) -> list[tuple[float, int]]:
        """The enabled CubeObjects whose bounds the ray meets, with how far away, nearest first."""
        bounds, rows = self._world.columns(Bounds), self._world.rows(Bounds, CubeObject)
        with np.errstate(all="ignore"):
            pad = 1e-9 * (bounds.max[rows] - bounds.min[rows])  # for a ray that runs along a side
            first, second = (
                (bounds.min[rows] - pad - start) / heading,
                (bounds.max[rows] + pad - start) / heading,
            )
            near = np.fmin(first, second).max(axis=1, initial=0)
            met = near <= np.fmax(first, second).min(axis=1)
        found = sorted(zip(near[met].tolist(), bounds.entities[rows][met].tolist(), strict=True))
        return [(near, entity) for near, entity in found if self._world.get(entity, CubeObject).enabled]

    def _cast(self, entity: int, start: Floats, heading: Floats, reach: float) -> VoxelHit | None:
        model, matrix = self._placed(entity)
        if (inverse := _inverse(matrix)) is None:
            return None
        turned = inverse[:3, :3] @ heading
        cells_per_metre = math.hypot(*turned)
        hit = model.box.raycast(
            transform_points(inverse, start), turned / cells_per_metre, reach * cells_per_metre
        )
        if hit is None:
            return None
        distance = hit.distance / cells_per_metre
        normal = normalized(hit.normal @ inverse[:3, :3]) if any(hit.normal) else np.zeros(3)
        return VoxelHit(
            entity,
            hit.cell,
            moved(hit.cell, hit.normal),
            hit.value,
            start + heading * distance,
            normal,
            distance,
        )

    def _placed(self, entity: int) -> tuple[VoxelModel, Floats]:
        world = self._world
        if (model := voxel_model(world, entity)) is None:
            raise EntityError(f"{world.describe(entity)} has no CubeObject")
        entity_from_cells = np.diag([model.voxel_size] * 3 + [1.0])
        entity_from_cells[:3, 3] = world.get(entity, Pivot).offset
        with np.errstate(all="ignore"):
            return model, world.get(entity, Transform).world_from_local @ entity_from_cells


def _inverse(matrix: Floats) -> Floats | None:
    try:
        inverse = np.linalg.inv(matrix)
    except np.linalg.LinAlgError:
        return None
    return np.asarray(inverse, np.float64) if np.isfinite(inverse).all() else None


def _points(points: ArrayLike) -> Floats:
    try:
        array = np.asarray(points, np.float64)
        if array.shape[-1:] == (3,):
            return array
    except (TypeError, ValueError):
        pass
    raise InvalidValueError(f"points must be rows of three numbers, not {points!r:.80}")
