"""Shows the legs of characters to queries and triggers.

A character's collider is a cylinder that floats above its feet. The engine knows nothing of the rest,
which must not collide. To a query, the cylinder goes on down to the soles.
"""

import math
from typing import NamedTuple

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.physics.engine import ColliderDesc
from cubelet_core.physics.poses import ZERO, Pose, Vec, add, opposite, turned
from cubelet_core.physics.queries import Hit
from cubelet_core.physics.shapes import Cylinder, Solid
from ecs.table import Columns
from systems.physics.bodies import Bodies, BodyRecord
from systems.physics.frames import pose_of

_PAIRS_AT_ONCE = 1 << 18  # of a ray and a character


class _Figure(NamedTuple):
    """A character's whole body."""

    collider: ColliderDesc
    cylinder: Cylinder
    legs: float  # metres
    handle: int  # its body's
    reach: float  # the radius of a ball about the entity's origin that holds it all


class Legs:
    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies
        self._lengths: dict[int, float] = {}
        self._records: list[BodyRecord | None] = []  # with the lengths, what the figures were made from

    def placed(self, transforms: Columns) -> "Legs | None":
        """Itself, good for as long as no body is moved or changed; None if there are no characters."""
        bodies = self._bodies
        if not bodies.leg_lengths:
            return None
        records = list(map(bodies.by_entity.get, bodies.leg_lengths))
        if (records, bodies.leg_lengths) != (self._records, self._lengths):
            self._measure()
            self._records, self._lengths = records, dict(bodies.leg_lengths)
        self._transforms = transforms
        self._origins: Floats = transforms.world_from_local[bodies.rows[self._handles], :3, 3]
        return self

    def _measure(self) -> None:
        self._figures: list[_Figure] = []
        for entity, legs in self._bodies.leg_lengths.items():
            record = self._bodies.by_entity.get(entity)
            for collider in record.desc.colliders if record else ():
                if record and collider.tag == entity and isinstance(shape := collider.shape, Cylinder):
                    reach = math.hypot(*collider.body_from_collider.position) + shape.bounding_radius + legs
                    self._figures.append(_Figure(collider, shape, legs, record.handle, reach))
        self._handles = np.array([figure.handle for figure in self._figures], np.int64)
        self._reaches = np.array([figure.reach for figure in self._figures])

    def overlaps(self, shape: Solid, pose: Pose, mask: int) -> set[int]:
        """The characters whose legs a shape cuts.

        Legs are the collider's cylinder moved down, so the engine can answer for the shape moved up.
        """
        near = np.linalg.norm(self._origins - pose.position, axis=1) <= self._reaches + shape.bounding_radius
        by_lift: dict[Vec, set[int]] = {}
        for index in near.nonzero()[0].tolist():
            figure = self._figures[index]
            x, y, z = (round(part, 6) for part in turned(self._pose(figure).rotation, (0.0, 1.0, 0.0)))
            length = 2 * figure.cylinder.half_length
            for number in range(math.ceil(figure.legs / length)):  # legs may be longer than the cylinder
                lift = figure.legs - number * length
                by_lift.setdefault((x * lift, y * lift, z * lift), set()).add(figure.collider.tag)
        found: set[int] = set()
        for offset, characters in by_lift.items():
            lifted = Pose(add(pose.position, offset), pose.rotation)
            found |= characters & self._bodies.engine.queries.overlaps(shape, lifted, mask)
        return found

    def cast_rays(
        self, origins: list[Vec], directions: list[Vec], distance: float, mask: int
    ) -> list[tuple[int, int, Hit | None]]:
        """Each ray's index with each character that it hits, or that it starts in, which has no `Hit`."""
        found: list[tuple[int, int, Hit | None]] = []
        at_once = max(_PAIRS_AT_ONCE // max(len(self._figures), 1), 1)
        for first in range(0, len(origins) if self._figures else 0, at_once):
            offsets = self._origins - np.array(origins[first : first + at_once])[:, None]
            units = np.array(directions[first : first + at_once])[:, None]
            gaps = offsets - units * (offsets * units).sum(axis=2, keepdims=True).clip(0, distance)
            rays, figures = ((gaps * gaps).sum(axis=2) <= self._reaches**2).nonzero()
            for ray, index in zip((rays + first).tolist(), figures.tolist(), strict=True):
                figure = self._figures[index]
                if mask >> figure.collider.layer & 1:
                    entry, normal = self._entry(figure, origins[ray], directions[ray])
                    if entry <= distance:
                        tag = figure.collider.tag
                        found.append((ray, tag, Hit(tag, entry, normal) if entry > 0 else None))
        return found

    def _entry(self, figure: _Figure, origin: Vec, direction: Vec) -> tuple[float, Vec]:
        """How far along a ray a whole body begins, and its normal. Not above 0 inside; inf for a miss."""
        (center, rotation), radius = self._pose(figure), figure.cylinder.radius
        x, y, z = turned(opposite(rotation), add(origin, center, -1))
        i, j, k = turned(opposite(rotation), direction)
        top, bottom = figure.cylinder.half_length, -figure.cylinder.half_length - figure.legs
        miss = math.inf, ZERO
        enters, leaves, normal = -math.inf, math.inf, (0.0, -math.copysign(1, j), 0.0)
        if j:
            enters, leaves = sorted(((bottom - y) / j, (top - y) / j))
        elif not bottom <= y <= top:
            return miss
        level, outwards, outside = i * i + k * k, x * i + z * k, x * x + z * z - radius * radius
        if level > 1e-18:
            if (square := outwards * outwards - level * outside) < 0:
                return miss
            if (side := (-outwards - math.sqrt(square)) / level) > enters:
                enters, normal = side, ((x + side * i) / radius, 0.0, (z + side * k) / radius)
            leaves = min(leaves, (-outwards + math.sqrt(square)) / level)
        elif outside > 0:
            return miss
        return (enters, turned(rotation, normal)) if max(enters, 0.0) <= leaves else miss

    def _pose(self, figure: _Figure) -> Pose:
        return (
            pose_of(self._transforms, self._bodies.rows[figure.handle]) @ figure.collider.body_from_collider
        )
