"""Casts checked rays at the engine's colliders and at the grounds. The simulation must be in sync."""

from collections.abc import Container

from cubelet_core.physics.poses import Vec, add
from cubelet_core.physics.queries import Hit, RayBundle
from systems.physics.bodies import Bodies

_PAST_A_SURFACE = 1e-3  # metres


def cast_bundles(bodies: Bodies, bundles: list[RayBundle]) -> list[list[Hit | None]]:
    """For the systems that feel their way in every step. A bundle passes through its caster's body."""
    found = bodies.engine.queries.cast_bundles(bundles)
    by_entity, grounds = bodies.by_entity, bodies.grounds
    for (origins, direction, length, mask, caster), hits in zip(bundles, found, strict=True):
        for hit in hits:
            if hit and hit[0] in (own := by_entity[caster].members):
                index = hits.index(hit)
                hits[index] = cast_past(bodies, hit, origins[index], direction, length, mask, own)
        if grounds.by_tag:
            grounds.cast_bundle(origins, direction, length, mask, hits)
    return found


def cast_past(
    bodies: Bodies,
    hit: Hit | None,
    origin: Vec,
    direction: Vec,
    distance: float,
    mask: int,
    ignored: Container[int],
) -> Hit | None:
    """The engine's first hit from `hit` on that has none of the `ignored` tags."""
    while hit and hit.tag in ignored:  # go on from inside it
        if (gone := hit.distance + _PAST_A_SURFACE) >= distance:
            return None
        start = add(origin, direction, gone)
        [hit] = bodies.engine.queries.cast_rays([start], [direction], distance - gone, mask)
        hit = hit and hit._replace(distance=gone + hit.distance)
    return hit
