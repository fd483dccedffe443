"""Contacts, rays and overlaps."""

from typing import Any

import numpy as np

from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.pieces import Pieces, layer_bits
from cubelet_core.physics.bullet.shapes import part_from_piece, solids_of
from cubelet_core.physics.engine import ALL_LAYERS, TOUCHING, Hit, Touch, merged
from cubelet_core.physics.poses import Pose, Vec, add, scaled
from cubelet_core.physics.shapes import Boxes, Hull, Shape, Solid, Triangles

_RAYS_AT_ONCE = bullet.MAX_RAY_INTERSECTION_BATCH_SIZE - 1
_DYNAMIC = layer_bits(ALL_LAYERS, others=False)
_FEW = 64  # asking for one piece's contacts walks through them all, but builds no tuples for the others


def touches(pieces: Pieces, uids: set[int], seconds: float) -> list[Touch]:
    if len(uids) > _FEW:
        points = [point for point in pieces.call("getContactPoints") if point[1] in uids or point[2] in uids]
    else:
        points = [
            point
            for uid in sorted(uids)
            for point in pieces.call("getContactPoints", uid)
            if point[2] > uid or point[2] not in uids
        ]
    found = []
    for _, a, b, _, _, on_a, on_b, towards_a, distance, force, *_ in points:
        if force > 0 or distance < TOUCHING:
            first, second = pieces.by_uid[a], pieces.by_uid[b]
            tags = pieces.tag_at(first, on_a), pieces.tag_at(second, on_b)
            point = on_b if first.group & _DYNAMIC else on_a  # on the surface that does not give way
            found.append(Touch(*tags, point, scaled(towards_a, -1), force * seconds))
    return merged(found)


def cast_rays(
    pieces: Pieces, origins: list[Vec], directions: list[Vec], distance: float, mask: int
) -> list[Hit | None]:
    ends = [add(origin, direction, distance) for origin, direction in zip(origins, directions, strict=True)]
    hits: list[Hit | None] = []
    for start in range(0, len(ends), _RAYS_AT_ONCE):
        batch = slice(start, start + _RAYS_AT_ONCE)
        found = pieces.call("rayTestBatch", origins[batch], ends[batch], collisionFilterMask=layer_bits(mask))
        for index, (uid, _, share, point, normal) in enumerate(found, start):
            if uid >= 0 and share == 0:
                uid, _, share, point, normal = _beyond_start(pieces, origins[index], ends[index], mask)
            hits.append(
                Hit(pieces.tag_at(pieces.by_uid[uid], point), share * distance, normal) if uid >= 0 else None
            )
    return hits


def _beyond_start(pieces: Pieces, origin: Vec, end: Vec, mask: int) -> Any:
    """PyBullet reports a shape that a ray starts in only at times. Then all hits are listed, in no order."""
    hits: list[Any] = []
    while not hits or hits[-1][0] >= 0:
        hits += pieces.call("rayTest", origin, end, layer_bits(mask), reportHitNumber=len(hits))
    return min((hit for hit in hits[:-1] if hit[2] > 0), key=lambda hit: hit[2], default=hits[-1])


def overlaps(pieces: Pieces, shape: Solid, pose: Pose, mask: int) -> set[int]:
    reach = (shape.reach,) * 3
    inside = pose.apply(shape.points.mean(axis=0).tolist()) if isinstance(shape, Hull) else pose.position
    tags = set()
    for piece in pieces.near(add(pose.position, reach, -1), add(pose.position, reach)):
        if piece.is_patch or not piece.group & layer_bits(mask):
            continue
        for part, world_from_part in pieces.placed_parts(piece):
            if isinstance(part.shape, Triangles):
                targets: list[dict[str, Any]] = [{"bodyA": piece.uid}]
            elif (gap := part.shape.distance(local := world_from_part.inverse().apply(inside))) < 0:
                tags.add(part.tag)  # PyBullet can find nothing between shapes with the same centre
                continue
            elif gap > 2 * shape.reach:
                continue
            else:
                near = _near(part.shape, local, 2 * shape.reach)
                targets = [_loose(pieces, "A", *solid) for solid in solids_of(near, world_from_part)]
            probe = _loose(pieces, "B", shape, pose)
            if any(pieces.call("getClosestPoints", distance=0, **target, **probe) for target in targets):
                tags.add(part.tag)
    return tags


def _near(shape: Shape, point: Vec, reach: float) -> Shape:
    """Of many boxes, only those around a point."""
    if not isinstance(shape, Boxes):
        return shape
    kept = np.maximum(shape.lows - point, point - shape.highs).max(axis=1) <= reach
    return Boxes(shape.lows[kept], shape.highs[kept])


def _loose(pieces: Pieces, side: str, shape: Shape, pose: Pose) -> dict[str, Any]:
    """The arguments that put a shape without a body on one side of `getClosestPoints`."""
    position, rotation = pose @ part_from_piece(shape)
    return {
        f"body{side}": -1,
        f"collisionShape{side}": pieces.shapes(shape)[0],
        f"collisionShapePosition{side}": position,
        f"collisionShapeOrientation{side}": rotation,
    }
