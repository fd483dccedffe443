"""Rays and overlaps."""

from collections import defaultdict
from typing import Any

import numpy as np

from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.shapes import collider_from_native, solids_of
from cubelet_core.physics.bullet.world import BulletWorld, layer_bits
from cubelet_core.physics.engine import ALL_LAYERS
from cubelet_core.physics.poses import Pose, Vec, add
from cubelet_core.physics.queries import Hit, RayBundle, new_hit
from cubelet_core.physics.shapes import Boxes, Hull, Shape, Solid, Triangles

_RAYS_AT_ONCE = bullet.MAX_RAY_INTERSECTION_BATCH_SIZE - 1


class BulletQueries:
    def __init__(self, world: BulletWorld) -> None:
        self._world = world

    def cast_rays(
        self, origins: list[Vec], directions: list[Vec], distance: float, mask: int
    ) -> list[Hit | None]:
        ends = [
            add(origin, direction, distance) for origin, direction in zip(origins, directions, strict=True)
        ]
        return self._cast(origins, ends, [distance] * len(ends), mask)

    def cast_bundles(self, bundles: list[RayBundle]) -> list[list[Hit | None]]:
        by_mask: defaultdict[int, tuple[list[Vec], list[Vec], list[float]]] = defaultdict(
            lambda: ([], [], [])
        )
        spans = []
        for origins, (i, j, k), length, mask, _ in bundles:
            starts, ends, lengths = by_mask[mask]
            spans.append((mask, len(starts), len(starts) + len(origins)))
            starts += origins
            for x, y, z in origins:
                ends.append((x + i * length, y + j * length, z + k * length))
                lengths.append(length)
        hits = {mask: self._cast(*rays, mask) for mask, rays in by_mask.items()}
        return [hits[mask][first:last] for mask, first, last in spans]

    def near_scenery(self, boxes: list[tuple[Vec, Vec]]) -> list[bool]:
        near, scenery = self._world.near, layer_bits(ALL_LAYERS, dynamic=False)
        return [any(native.group & scenery for native in near(*box)) for box in boxes]

    def _cast(self, origins: list[Vec], ends: list[Vec], lengths: list[float], mask: int) -> list[Hit | None]:
        world = self._world
        hits: list[Hit | None] = [None] * len(ends)
        for start in range(0, len(ends), _RAYS_AT_ONCE):
            batch = slice(start, start + _RAYS_AT_ONCE)
            found = world.call(
                "rayTestBatch", origins[batch], ends[batch], collisionFilterMask=layer_bits(mask)
            )
            for index, (uid, _, fraction, point, normal) in enumerate(found, start):
                if uid >= 0 and fraction == 0:
                    uid, _, fraction, point, normal = _beyond_start(world, origins[index], ends[index], mask)
                if uid >= 0:
                    tag = world.tag_at(world.by_uid[uid], point)
                    hits[index] = new_hit((tag, fraction * lengths[index], normal))
        return hits

    def overlaps(self, shape: Solid, pose: Pose, mask: int) -> set[int]:
        world = self._world
        reach = (shape.bounding_radius,) * 3
        inside = pose.apply(shape.points.mean(axis=0).tolist()) if isinstance(shape, Hull) else pose.position
        tags = set()
        for native in world.near(add(pose.position, reach, -1), add(pose.position, reach)):
            if not (native.is_queried and native.group & layer_bits(mask)):
                continue
            for collider, world_from_collider in world.placed_colliders(native):
                if isinstance(collider.shape, Triangles):
                    targets: list[dict[str, Any]] = [{"bodyA": native.uid}]
                elif (
                    gap := collider.shape.distance(local := world_from_collider.inverse().apply(inside))
                ) < 0:
                    tags.add(collider.tag)  # PyBullet can find nothing between shapes with the same centre
                    continue
                elif gap > 2 * shape.bounding_radius:
                    continue
                else:
                    near = _near(collider.shape, local, 2 * shape.bounding_radius)
                    targets = [
                        _free_shape(world, "A", *solid) for solid in solids_of(near, world_from_collider)
                    ]
                probe = _free_shape(world, "B", shape, pose)
                if any(world.call("getClosestPoints", distance=0, **target, **probe) for target in targets):
                    tags.add(collider.tag)
        return tags


def _beyond_start(world: BulletWorld, origin: Vec, end: Vec, mask: int) -> Any:
    """PyBullet reports a shape that a ray starts in only at times. Then all hits are listed, in no order."""
    hits: list[Any] = []
    while not hits or hits[-1][0] >= 0:
        hits += world.call("rayTest", origin, end, layer_bits(mask), reportHitNumber=len(hits))
    return min((hit for hit in hits[:-1] if hit[2] > 0), key=lambda hit: hit[2], default=hits[-1])


def _near(shape: Shape, point: Vec, reach: float) -> Shape:
    """Of many boxes, only those around a point."""
    if not isinstance(shape, Boxes):
        return shape
    kept = np.maximum(shape.lows - point, point - shape.highs).max(axis=1) <= reach
    return Boxes(shape.lows[kept], shape.highs[kept])


def _free_shape(world: BulletWorld, side: str, shape: Shape, pose: Pose) -> dict[str, Any]:
    """The arguments that put a shape without a body on one side of `getClosestPoints`."""
    position, rotation = pose @ collider_from_native(shape)
    return {
        f"body{side}": -1,
        f"collisionShape{side}": world.shapes(shape)[0],
        f"collisionShapePosition{side}": position,
        f"collisionShapeOrientation{side}": rotation,
    }
