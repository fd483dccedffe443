"""Rays and overlaps. All the rays of a call cross to JavaScript together."""

from itertools import islice

from cubelet_core.physics.poses import Pose, Vec
from cubelet_core.physics.queries import Hit, RayBundle, new_hit
from cubelet_core.physics.rapier.conventions import QUERIES
from cubelet_core.physics.rapier_js.bridge import Remote, from_typed_array, shared
from cubelet_core.physics.rapier_js.shapes import shape_of
from cubelet_core.physics.shapes import Solid

_RAY = 8  # numbers: the origin, the direction, the length and the groups


def packed_groups(memberships: int, mask: int) -> int:
    return memberships << 16 | mask


class RapierJsQueries:
    def __init__(self, queries: Remote, tags: dict[int, int]) -> None:
        self._queries, self._tags = queries, tags

    def cast_rays(
        self, origins: list[Vec], directions: list[Vec], distance: float, mask: int
    ) -> list[Hit | None]:
        rays: list[float] = []
        groups = packed_groups(QUERIES, mask)
        for origin, direction in zip(origins, directions, strict=True):
            rays += (*origin, *direction, distance, groups)
        return self._cast(rays)

    def cast_bundles(self, bundles: list[RayBundle]) -> list[list[Hit | None]]:
        rays: list[float] = []
        for origins, direction, length, mask, _ in bundles:
            rest = *direction, length, packed_groups(QUERIES, mask)
            for origin in origins:
                rays += origin
                rays += rest
        hits = iter(self._cast(rays))
        return [list(islice(hits, len(bundle[0]))) for bundle in bundles]

    def near_scenery(self, boxes: list[tuple[Vec, Vec]]) -> list[bool]:
        numbers = shared.first(6 * len(boxes))
        numbers[:] = [number for low, high in boxes for number in (*low, *high)]
        self._queries.nearScenery(len(boxes))
        return list(map(bool, numbers[::6].tolist()))

    def overlaps(self, shape: Solid, pose: Pose, mask: int) -> set[int]:
        native, groups = shape_of(shape), packed_groups(QUERIES, mask)
        found = self._queries.overlaps(native.target, groups, *pose.position, *pose.rotation)
        return {self._tags[int(index)] for index in from_typed_array(found).tolist()}

    def _cast(self, rays: list[float]) -> list[Hit | None]:
        numbers, tags = shared.first(len(rays)), self._tags
        numbers[:] = rays
        self._queries.castRays(len(rays) // _RAY)
        return [
            None if index < 0 else new_hit((tags[int(index)], distance, (x, y, z)))
            for index, distance, x, y, z in numbers.reshape(-1, _RAY)[:, :5].tolist()
        ]
