"""Asking what is where. Queries see every change made so far, and pass through triggers."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from components.transform import Transform
from cubelet_core.arrays import Floats, Ints
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.rotations import IDENTITY, normalized, quat_from_euler
from cubelet_core.physics.engine import ALL_LAYERS, LAYERS
from cubelet_core.physics.ground import QueryShape
from cubelet_core.physics.poses import Pose, Vec, add, scaled
from cubelet_core.physics.queries import Hit
from cubelet_core.physics.shapes import Box, Capsule, Sphere
from ecs.world import World
from systems.physics import checks
from systems.physics.legs import Legs
from systems.physics.rays import cast_past
from systems.physics.simulation import Simulation

Layers = Iterable[int] | None


class RayHit(NamedTuple):
    """The collider's entity, metres along the ray, and the world's point and unit normal there."""

    entity: int
    distance: float
    point: Vec
    normal: Vec


class RayHits(NamedTuple):
    """A row for each ray. One that hit nothing has the entity -1, the distance inf and NaN for the rest."""

    entities: Ints
    distances: Floats
    points: Floats
    normals: Floats


class Queries:
    """In all of these, `layers` are those to look in; None is all."""

    _world: World

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._bodies = simulation, simulation.bodies
        self._legs = Legs(simulation.bodies)

    def raycast(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        max_distance: float = 1000.0,
        *,
        layers: Layers = None,
        ignore: int | None = None,
    ) -> RayHit | None:
        """The first collider along a ray, leaving out any that it starts in and the body of `ignore`."""
        start = checks.vector(origin, "a ray's origin", checks.MAX_DISTANCE)
        along = checks.vector(direction, "a ray's direction", checks.MAX_DISTANCE)
        along = tuple(_unit(np.array([along]))[0].tolist())
        [hit] = self._cast([start], [along], max_distance, layers, ignore)
        return hit and RayHit(hit.tag, hit.distance, add(start, along, hit.distance), hit.normal)

    def raycast_batch(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: float = 1000.0,
        *,
        layers: Layers = None,
        ignore: int | None = None,
    ) -> RayHits:
        """As `raycast`, for (N, 3) origins and directions. One origin or one direction can serve them all."""
        try:
            starts, along = np.broadcast_arrays(
                *np.atleast_2d(np.asarray(origins, float), np.asarray(directions, float))
            )
        except (TypeError, ValueError) as error:
            raise InvalidValueError(f"rays take (N, 3) origins and directions: {error}") from None
        if starts.shape[1:] != (3,):
            raise InvalidValueError(f"rays take (N, 3) origins and directions, not {starts.shape}")
        if not (np.abs([starts, along]) <= checks.MAX_DISTANCE).all():
            raise InvalidValueError(f"rays must be finite and within ±{checks.MAX_DISTANCE:g}")
        along = _unit(along)
        hits = self._cast(starts.tolist(), along.tolist(), max_distance, layers, ignore)
        miss = (-1, np.nan, np.nan, np.nan, np.nan)
        table = np.array([(hit.tag, hit.distance, *hit.normal) if hit else miss for hit in hits]).reshape(
            -1, 5
        )
        distances = np.where(table[:, 0] < 0, np.inf, table[:, 1])
        return RayHits(table[:, 0].astype(np.int64), distances, starts + along * table[:, 1:2], table[:, 2:])

    def probe(
        self, starts: list[Vec], directions: list[Vec], distance: float, layers: Layers, ignore: int | None
    ) -> list[Hit | None]:
        """A few rays in plain floats, with unit directions, at a fifth of what `raycast_batch` costs."""
        if not all(math.hypot(*vector) <= checks.MAX_DISTANCE for vector in (*starts, *directions)):
            raise InvalidValueError(f"rays must be finite and within ±{checks.MAX_DISTANCE:g}")
        return self._cast(starts, directions, distance, layers, ignore)

    def overlap_sphere(self, center: ArrayLike, radius: float, *, layers: Layers = None) -> list[int]:
        """The colliders that a ball cuts, oldest first."""
        return self._overlap(
            Sphere(checks.within(radius, "a radius", checks.SIZES)), center, IDENTITY, layers
        )

    def overlap_box(
        self, center: ArrayLike, size: ArrayLike, rotation: ArrayLike = IDENTITY, *, layers: Layers = None
    ) -> list[int]:
        """As `overlap_sphere`. `size` is full extents; `rotation` is as a Transform's."""
        extents = checks.vector(size, "a box's size", checks.SIZES[1])
        checks.within(min(extents), "a box's size", checks.SIZES)
        return self._overlap(Box(scaled(extents, 0.5)), center, rotation, layers)

    def overlap_capsule(
        self,
        center: ArrayLike,
        radius: float,
        height: float,
        rotation: ArrayLike = IDENTITY,
        *,
        layers: Layers = None,
    ) -> list[int]:
        """As `overlap_box`. The `height` is along Y, caps included."""
        radius = checks.within(radius, "a radius", checks.SIZES)
        half_length = checks.within(height, "a height", checks.SIZES) / 2 - radius
        shape = Capsule(radius, half_length) if half_length > 0 else Sphere(radius)
        return self._overlap(shape, center, rotation, layers)

    def _cast(
        self, origins: list[Vec], directions: list[Vec], distance: float, layers: Layers, ignore: int | None
    ) -> list[Hit | None]:
        distance = checks.within(min(distance, checks.SIZES[1]), "a ray's length", checks.SIZES)
        mask = layer_mask(layers)
        self._simulation.sync()
        if (engine := self._bodies.started) is None:
            return [None] * len(origins)
        hits = engine.queries.cast_rays(origins, directions, distance, mask)
        ignored = self._bodies.by_member.get(ignore) if ignore is not None else None
        own = frozenset(ignored.members if ignored else ())
        passed: dict[int, frozenset[int]] = {}  # for the rays that start in characters
        legs = self._legs.placed(self._world.columns(Transform))
        figures = legs.cast_rays(origins, directions, distance, mask) if legs else []
        for index, tag, hit in figures:
            if hit is None:
                passed[index] = passed.get(index, own) | {tag}
        for index in range(len(hits)) if own else passed:
            ray = origins[index], directions[index], distance, mask
            hits[index] = cast_past(self._bodies, hits[index], *ray, passed.get(index, own))
        for index, tag, hit in figures:
            if hit and tag not in own and ((old := hits[index]) is None or hit.distance < old.distance):
                hits[index] = hit
        grounds, handle = self._bodies.grounds, ignored.handle if ignored else -1
        for index, hit in enumerate(hits if grounds.by_tag else ()):
            reach = hit.distance if hit else distance
            hits[index] = grounds.cast_ray(origins[index], directions[index], reach, mask, handle) or hit
        return hits

    def _overlap(
        self, shape: QueryShape, center: ArrayLike, rotation: ArrayLike, layers: Layers
    ) -> list[int]:
        pose = Pose(checks.vector(center, "a centre", checks.MAX_DISTANCE), _quaternion(rotation))
        mask = layer_mask(layers)
        self._simulation.sync()
        if (engine := self._bodies.started) is None:
            return []
        found = {
            *engine.queries.overlaps(shape, pose, mask),
            *self._bodies.grounds.overlaps(shape, pose, mask),
        }
        if legs := self._legs.placed(self._world.columns(Transform)):
            found |= legs.overlaps(shape, pose, mask)
        return sorted(found)


def _unit(directions: Floats) -> Floats:
    units = normalized(directions)
    if not (np.abs(units).max(axis=1, initial=0) > 0.5).all():
        raise InvalidValueError("a ray's direction cannot be zero")
    return units


def _quaternion(rotation: ArrayLike) -> tuple[float, float, float, float]:
    if np.shape(rotation) != (4,):
        rotation = quat_from_euler(checks.vector(rotation, "a rotation", checks.MAX_DISTANCE))
    values = np.asarray(rotation, np.float64)
    if not 1e-9 < np.abs(values).max() < checks.MAX_DISTANCE:
        raise InvalidValueError(f"a quaternion must be finite and not zero, unlike {values.tolist()}")
    x, y, z, w = normalized(values).tolist()
    return x, y, z, w


def layer_mask(layers: Layers) -> int:
    if layers is None:
        return ALL_LAYERS
    wanted = set(layers) if isinstance(layers, Iterable) else None
    if wanted is None or not wanted <= set(range(LAYERS)):
        raise InvalidValueError(
            f"layers must be a list of numbers from 0 to {LAYERS - 1}, not {layers!r:.80}"
        )
    return sum(1 << int(layer) for layer in wanted)
