"""Rays and overlaps."""

from collections.abc import Callable

import rapier3d as rapier

from cubelet_core.physics.poses import Pose, Vec
from cubelet_core.physics.queries import Hit, RayBundle, new_hit
from cubelet_core.physics.rapier.colliders import Colliders, query_filter
from cubelet_core.physics.shapes import Solid


class RapierQueries:
    def __init__(self, current_world: Callable[[], rapier.PhysicsWorld], colliders: Colliders) -> None:
        self._current_world, self._colliders = current_world, colliders
        self._scenery = rapier.QueryFilter.exclude_dynamic()
        self._filters: dict[int, rapier.QueryFilter] = {}  # by mask
        # By tag and mask: a filter that leaves out the collider that such bundles start in.
        self._casters: dict[tuple[int, int], rapier.QueryFilter] = {}

    def cast_rays(
        self, origins: list[Vec], directions: list[Vec], distance: float, mask: int
    ) -> list[Hit | None]:
        world = self._current_world()
        queries, colliders, wanted = world.query_pipeline, world.colliders, self._filter(mask)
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

    def cast_bundles(self, bundles: list[RayBundle]) -> list[list[Hit | None]]:
        world, casters, new_ray = self._current_world(), self._casters, rapier.Ray
        cast, colliders = world.query_pipeline.cast_ray_and_get_normal, world.colliders
        # A handle is never given out twice in one world, so a filter that is out of date leaves out nothing.
        if len(casters) > 2 * len(colliders) + 16:
            casters.clear()
        results = []
        for origins, direction, length, mask, caster in bundles:
            wanted = casters.get((caster, mask)) or self._filter(mask)
            hits: list[Hit | None] = []
            for origin in origins:
                if (found := cast(new_ray(origin, direction), length, True, wanted)) is None:
                    hits.append(None)
                    continue
                handle, hit = found
                if distance := hit.toi:
                    hits.append(new_hit((colliders[handle].user_data, distance, hit.normal.to_tuple())))
                    continue
                if colliders[handle].user_data == caster:
                    wanted = query_filter(mask).exclude_collider(handle)
                    casters[caster, mask] = wanted
                hits += self.cast_rays([origin], [direction], length, mask)
            results.append(hits)
        return results

    def near_scenery(self, boxes: list[tuple[Vec, Vec]]) -> list[bool]:
        test, new_box = self._current_world().query_pipeline.test_aabb, rapier.Aabb
        return [test(new_box(low, high), self._scenery) for low, high in boxes]

    def _filter(self, mask: int) -> rapier.QueryFilter:
        if mask not in self._filters:
            self._filters[mask] = query_filter(mask)
        return self._filters[mask]

    def overlaps(self, shape: Solid, pose: Pose, mask: int) -> set[int]:
        world, native = self._current_world(), self._colliders.shape(shape)
        found: list[rapier.ColliderHandle] = []
        world.query_pipeline.intersect_shape(
            rapier.Isometry3(*pose), native, found.append, query_filter(mask)
        )
        return {world.colliders[handle].user_data for handle in found}
