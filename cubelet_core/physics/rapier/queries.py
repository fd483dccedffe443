"""Rays and overlaps."""

from collections.abc import Callable

import rapier3d as rapier

from cubelet_core.physics.poses import Pose, Vec
from cubelet_core.physics.queries import Hit
from cubelet_core.physics.rapier.colliders import Colliders, query_filter
from cubelet_core.physics.shapes import Solid


class RapierQueries:
    def __init__(self, current_world: Callable[[], rapier.PhysicsWorld], colliders: Colliders) -> None:
        self._current_world, self._colliders = current_world, colliders

    def cast_rays(
        self, origins: list[Vec], directions: list[Vec], distance: float, mask: int
    ) -> list[Hit | None]:
        world = self._current_world()
        queries, colliders, wanted = world.query_pipeline, world.colliders, query_filter(mask)
        hits: list[Hit | None] = []
        for ray in map(rapier.Ray, origins, directions):
            found = queries.cast_ray_and_get_normal(ray, distance, True, wanted)
            around: list[rapier.ColliderHandle] = []
            while found and found[1].toi == 0:
                around.append(found[0])
                others = query_filter(mask).predicate(lambda handle, _, around=around: handle not in around)  # type: ignore[misc]
                found = queries.cast_ray_and_get_normal(ray, distance, True, others)
            hits.append(
                found and Hit(colliders[found[0]].user_data, found[1].toi, found[1].normal.to_tuple())
            )
        return hits

    def overlaps(self, shape: Solid, pose: Pose, mask: int) -> set[int]:
        world, native = self._current_world(), self._colliders.shape(shape)
        found: list[rapier.ColliderHandle] = []
        world.query_pipeline.intersect_shape(
            rapier.Isometry3(*pose), native, found.append, query_filter(mask)
        )
        return {world.colliders[handle].user_data for handle in found}
