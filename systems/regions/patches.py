"""The patches of one ground: which are in the engine, who needs them, and which are kept for later."""

from collections import Counter
from collections.abc import Iterable
from copy import copy
from itertools import product

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import compose, transform_points
from cubelet_core.physics.engine import Engine
from cubelet_core.physics.ground import OneSidedSurface, Region, Sparse
from cubelet_core.physics.poses import ORIGIN, Pose
from cubelet_core.physics.shapes import Box, Boxes, Shape, Triangles
from systems.physics.grounds import PlacedGround

Span = tuple[int, ...]  # the first region and the last, as six numbers
PatchShape = Triangles | Boxes | tuple[float, ...]  # a box is its two corners, so that regions can share it

_LINGER = 0.5  # seconds that a patch stays in the engine after the last body has left
_KEPT = 1024  # patches, after that
_FEW = 64  # regions in a span; with more, the ground is asked where its surface is


class Patches:
    def __init__(self, engine: Engine, placed: PlacedGround) -> None:
        self._engine, self.placed = engine, placed
        self.held: dict[int, tuple[Span, list[Region]]] = {}  # by body handle
        self._users: Counter[Region] = Counter()
        self._live: dict[Region, tuple[PatchShape, ...]] = {}
        self._unused_since: dict[Region, float] = {}  # oldest first, as is the next
        self._kept: dict[Region, tuple[PatchShape, ...]] = {}
        # The engine's handle, and how many regions have it.
        self._attached: dict[PatchShape, tuple[int, int]] = {}

    def copy_for(self, engine: Engine | None) -> "Patches":
        """The same patches in a copy of their engine; in none while they are saved."""
        other = copy(self)
        tables = ("held", "_users", "_live", "_unused_since", "_kept", "_attached")
        vars(other).update({name: copy(getattr(self, name)) for name in tables}, _engine=engine)
        return other

    @property
    def faces(self) -> int:
        """In the engine: a triangle counts as one, and a box as six."""
        return sum(map(_faces, self._attached))

    def corners(self) -> Floats:
        """The (N, 8, 3) world corners of the regions that have something in the engine."""
        ground = self.placed.collider.ground
        regions = np.array([region for region, shapes in self._live.items() if shapes]).reshape(-1, 1, 3)
        corners = ground.bounds.min + (regions + Aabb.unit().corners()) * ground.region_size
        return transform_points(compose(*self.placed.world_from_ground), corners)

    def hold(self, body: int, span: Span, now: float) -> None:
        """Keep these regions, and no others, for a body. If the ground raises, nothing has changed."""
        regions = self._regions(span)
        for region in regions:
            if region not in self._live:
                shapes = self._kept.pop(region, None)
                self._show(region, self._make(region) if shapes is None else shapes)
                self._unused_since[region] = now
        for region in regions:
            self._users[region] += 1
            self._unused_since.pop(region, None)
        self.release(body, now)
        self.held[body] = span, regions

    def release(self, body: int, now: float) -> None:
        for region in self.held.pop(body)[1] if body in self.held else ():
            self._users[region] -= 1
            if not self._users[region]:
                del self._users[region]
                self._unused_since[region] = now

    def drop_unused(self, now: float) -> bool:
        """Take out the patches that have lingered long enough. Returns whether any still linger."""
        while self._unused_since:
            region, since = next(iter(self._unused_since.items()))
            if now - since < _LINGER:
                return True
            del self._unused_since[region]
            self._kept[region] = shapes = self._live.pop(region)
            self._detach(shapes)
            if len(self._kept) > _KEPT:
                del self._kept[next(iter(self._kept))]
        return False

    def edit(self, placed: PlacedGround, changes: Iterable[Aabb], now: float) -> set[int]:
        """Go over to an edited ground in the same place. Returns the bodies whose patches changed."""
        self.placed, ground = placed, placed.collider.ground
        boxes = np.array([(box.min, box.max) for box in changes]).reshape(-1, 2, 3)
        spans = np.floor((boxes - ground.bounds.min) / ground.region_size)
        for region in _within(list(self._kept), spans):
            del self._kept[region]
        changed = set()
        for region in _within(list(self._live), spans):
            old, new = self._live[region], self._make(region)
            if not _same(old, new):
                self._show(region, new)
                self._detach(old)
                changed.add(region)
        affected = set()
        for body, (span, regions) in list(self.held.items()):
            if span_size(span) > _FEW and (now_held := self._regions(span)) != regions:
                self.hold(body, span, now)  # the surface has come into, or gone from, some of its regions
                changed.update({*now_held} ^ {*regions})
                regions = [*regions, *now_held]
            if not changed.isdisjoint(regions):
                affected.add(body)
        return affected

    def clear(self, *, attached: bool) -> None:
        """Let go of everything. The engine has done so already unless the patches are still `attached`."""
        for handle, _ in self._attached.values() if attached else ():
            self._engine.detach(self.placed.body, handle)
        self._kept.update(self._live)
        for table in (self.held, self._users, self._live, self._unused_since, self._attached):
            table.clear()
        while len(self._kept) > _KEPT:
            del self._kept[next(iter(self._kept))]

    def _regions(self, span: Span) -> list[Region]:
        (a, b, c, x, y, z), ground = span, self.placed.collider.ground
        if span_size(span) > _FEW and isinstance(ground, Sparse):
            return list(ground.surface_regions((a, b, c), (x, y, z)))
        return list(product(range(a, x + 1), range(b, y + 1), range(c, z + 1)))

    def _make(self, region: Region) -> tuple[PatchShape, ...]:
        patch = self.placed.collider.ground.patch(region)
        if isinstance(patch, Boxes):
            return tuple(map(tuple, np.concatenate([patch.lows, patch.highs], axis=1).tolist()))
        if isinstance(patch, OneSidedSurface):
            return tuple(patch)
        return (patch,) if patch else ()

    def _show(self, region: Region, shapes: tuple[PatchShape, ...]) -> None:
        self._live[region] = shapes
        for shape in shapes:
            if not (found := self._attached.get(shape)):
                collider = self.placed.collider.collider(*_shape(shape))
                found = self._engine.attach(self.placed.body, collider), 0
            self._attached[shape] = found[0], found[1] + 1

    def _detach(self, shapes: tuple[PatchShape, ...]) -> None:
        for shape in shapes:
            handle, regions = self._attached[shape]
            if regions > 1:
                self._attached[shape] = handle, regions - 1
            else:
                del self._attached[shape]
                self._engine.detach(self.placed.body, handle)


def span_size(span: Span) -> int:
    return (span[3] - span[0] + 1) * (span[4] - span[1] + 1) * (span[5] - span[2] + 1)


def _faces(shape: PatchShape) -> int:
    if isinstance(shape, Triangles):
        return len(shape.faces)
    return 6 * len(shape.lows) if isinstance(shape, Boxes) else 6


def _shape(shape: PatchShape) -> tuple[Shape, Pose]:
    if not isinstance(shape, tuple):
        return shape, ORIGIN
    a, b, c, x, y, z = shape
    halves = round((x - a) / 2, 9), round((y - b) / 2, 9), round((z - c) / 2, 9)  # so equal sizes are equal
    return Box(halves), Pose(((a + x) / 2, (b + y) / 2, (c + z) / 2))


def _same(old: tuple[PatchShape, ...], new: tuple[PatchShape, ...]) -> bool:
    match old, new:
        case [Triangles() as a, *_], [Triangles() as b, *_]:
            return np.array_equal(a.points, b.points) and np.array_equal(a.faces, b.faces)
    return {*old} == {*new}


def _within(regions: list[Region], spans: Floats) -> list[Region]:
    """The regions that are in any of the (N, 2, 3) spans."""
    places, inside = np.array(regions).reshape(-1, 3), np.zeros(len(regions), np.bool_)
    for first, last in spans:
        inside |= ((places >= first) & (places <= last)).all(axis=1)
    return [regions[index] for index in inside.nonzero()[0]]
