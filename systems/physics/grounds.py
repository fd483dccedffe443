"""The grounds of fixed bodies. Queries ask them directly, since the engine has only patches of them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import IDENTITY, compose
from cubelet_core.physics.engine import ColliderDesc
from cubelet_core.physics.ground import Ground, QueryShape
from cubelet_core.physics.poses import Pose, Vec, add, turned
from cubelet_core.physics.queries import Hit, new_hit
from cubelet_core.physics.shapes import Shape

_FEW = 4  # grounds; with more, their boxes are sifted first
_SLACK = np.array([[-1e-6], [1e-6]])  # metres, for a ray that runs along a side


@dataclass(frozen=True)
class GroundCollider:
    """As a `ColliderDesc`, with a ground for its shape."""

    ground: Ground
    tag: int
    body_from_ground: Pose
    friction: float
    restitution: float
    layer: int
    mask: int

    def collider(self, shape: Shape, ground_from_shape: Pose) -> ColliderDesc:
        pose = self.body_from_ground @ ground_from_shape
        surface = self.friction, self.restitution, self.layer, self.mask
        return ColliderDesc(shape, self.tag, pose, *surface, is_queried=False)


@dataclass(frozen=True, eq=False)
class PlacedGround:
    collider: GroundCollider
    body: int  # the engine's handle
    pose_token: object  # a new one for each time that the body is made or moved
    world_from_ground: Pose

    @cached_property
    def ground_from_world(self) -> Pose:
        return self.world_from_ground.inverse()

    @cached_property
    def grid(self) -> Floats:
        """Its regions and its filter, as `reached_spans` takes them."""
        collider, ground = self.collider, self.collider.ground
        regions = ground.bounds.min, ground.bounds.max, ground.region_size
        names = 1 << collider.layer, collider.mask, collider.tag
        return np.concatenate([*compose(*self.ground_from_world)[:3], *regions, names])

    @cached_property
    def box(self) -> Aabb:
        """In the world."""
        return self.collider.ground.bounds.to_world(*self.world_from_ground)


class Grounds:
    def __init__(self) -> None:
        self.by_tag: dict[int, PlacedGround] = {}
        self.changed: set[int] = set()  # tags
        self._table: tuple[list[PlacedGround], Floats] | None = None
        self._grids: Floats | None = None

    def put(self, placed: PlacedGround) -> None:
        self.by_tag[placed.collider.tag], self._table, self._grids = placed, None, None
        self.changed.add(placed.collider.tag)

    def remove(self, collider: GroundCollider) -> None:
        # The tag may have gone to another body.
        if (placed := self.by_tag.get(collider.tag)) and placed.collider is collider:
            del self.by_tag[collider.tag]
            self._table = self._grids = None
            self.changed.add(collider.tag)

    def table(self) -> tuple[list[PlacedGround], Floats]:
        """All of them, oldest first, with the (N, 2, 3) corners of their boxes."""
        if self._table is None:
            every = [self.by_tag[tag] for tag in sorted(self.by_tag)]
            self._table = every, np.array([(one.box.min, one.box.max) for one in every]).reshape(-1, 2, 3)
        return self._table

    def grids(self) -> Floats:
        """The `grid` of each, oldest first."""
        if self._grids is None:
            self._grids = np.array([one.grid for one in self.table()[0]])
        return self._grids

    def cast_ray(self, origin: Vec, direction: Vec, distance: float, mask: int, ignored: int) -> Hit | None:
        """The nearest hit, leaving out the body with the handle `ignored`."""
        nearest = None
        for placed in self._along(origin, direction, distance):
            if placed.body != ignored and mask >> placed.collider.layer & 1:
                frame = placed.ground_from_world
                hit = placed.collider.ground.cast_ray(
                    frame.apply(origin), turned(frame.rotation, direction), distance
                )
                if hit:
                    distance = hit[0]
                    nearest = Hit(
                        placed.collider.tag, distance, turned(placed.world_from_ground.rotation, hit[1])
                    )
        return nearest

    def cast_bundle(
        self, origins: list[Vec], direction: Vec, distance: float, mask: int, hits: list[Hit | None]
    ) -> None:
        """Put into `hits` whatever is nearer along parallel rays that start close together."""
        every, boxes = self.table()
        if len(every) > _FEW:
            reach = distance + max(math.dist(origins[0], origin) for origin in origins)
            gaps = np.maximum(boxes[:, 0] - origins[0], origins[0] - boxes[:, 1]).max(axis=1)
            every = [every[index] for index in (gaps <= reach).nonzero()[0]]
        for placed in every:
            collider, frame = placed.collider, placed.ground_from_world
            if not mask >> collider.layer & 1:
                continue
            is_turned = frame.rotation != IDENTITY
            along = turned(frame.rotation, direction) if is_turned else direction
            for index, origin in enumerate(origins):
                start, old = frame.apply(origin) if is_turned else add(origin, frame.position), hits[index]
                if hit := collider.ground.cast_ray(start, along, old.distance if old else distance):
                    normal = turned(placed.world_from_ground.rotation, hit[1]) if is_turned else hit[1]
                    hits[index] = new_hit((collider.tag, hit[0], normal))

    def overlaps(self, shape: QueryShape, pose: Pose, mask: int) -> Iterator[int]:
        """The tags of those that a shape cuts."""
        every, boxes = self.table()
        if len(every) > _FEW:
            gaps = np.maximum(boxes[:, 0] - pose.position, pose.position - boxes[:, 1]).max(axis=1)
            every = [every[index] for index in (gaps <= shape.bounding_radius).nonzero()[0]]
        for placed in every:
            collider = placed.collider
            if mask >> collider.layer & 1 and collider.ground.overlaps(
                shape, placed.ground_from_world @ pose
            ):
                yield collider.tag

    def _along(self, origin: Vec, direction: Vec, distance: float) -> list[PlacedGround]:
        every, boxes = self.table()
        if len(every) <= _FEW:
            return every
        with np.errstate(all="ignore"):
            crossings = (boxes + _SLACK - origin) / direction
        near = np.fmin(crossings[:, 0], crossings[:, 1]).max(axis=1, initial=0)
        far = np.fmax(crossings[:, 0], crossings[:, 1]).min(axis=1, initial=distance)
        return [every[index] for index in (near <= far).nonzero()[0]]
