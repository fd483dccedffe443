"""Floors of tiles. PyBullet has no hook for contacts, so slabs collide in place of tiles that touch.

The tiles' own native bodies stay, for queries and for CCD.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain

import numpy as np

from cubelet_core.geometry.rotations import quat_from_matrix
from cubelet_core.physics.bullet.slabs import RAMP, Slab, TileGrid, ramped
from cubelet_core.physics.bullet.world import NO_BODY, BulletWorld, NativeBody
from cubelet_core.physics.engine import ColliderDesc
from cubelet_core.physics.flat_tops import CAP
from cubelet_core.physics.poses import Pose, Quat, Vec, add, cross, dot, scaled
from cubelet_core.physics.shapes import Box, Hull
from cubelet_core.physics.tiles import GAP, Floors, Tile, tile_of

_CHUNK = 16  # tiles along the squares within which they merge, so that a change costs the same in any floor
_NARROWEST_PATCH = 0.9  # metres; hills have many smaller ones, which come and go too often to merge
_UNDERFOOT = 0.06  # metres by which a body that is on a top may be above it
_HULL_MARGIN = 0.001  # metres that PyBullet adds around a hull
_AHEAD = 0.005  # metres up to which a slab with ramps makes contacts; its ramps end deeper than that
_ASKEW = (0.83, 0.11, 0.55)  # a direction that is halfway between the sides of no likely tile


@dataclass(eq=False, slots=True)
class _Laid:
    native: NativeBody
    tile: Tile
    chunk: "_Chunk"
    corners: tuple[float, float, float, float]  # the low X and Z in the floor's frame, and then the high ones
    is_merged: bool = False


@dataclass(eq=False, slots=True)
class _Chunk:
    floor: Hashable  # equal for chunks whose tiles lie in one plane, along one grid and in the same layers
    place: Hashable
    world_from_floor: Pose
    tiles: dict[_Laid, None] = field(default_factory=dict)
    slabs: dict[ColliderDesc, NativeBody] = field(default_factory=dict)
    around: list[_Laid] = field(default_factory=list)  # the grid's tiles: its own, and those beside them
    grid: TileGrid | None = None


class MergedFloors:
    def __init__(self, world: BulletWorld) -> None:
        self._world = world
        self._planes, self._of_tile = Floors(), dict[Tile, NativeBody]()
        self._laid: dict[int, _Laid] = {}  # by uid
        # Level patches that are not laid yet, by uid: their body's pose, and the height of their top.
        self.waiting: dict[int, tuple[Pose, float]] = {}
        self._chunks: dict[Hashable, _Chunk] = {}
        self._of_slab: dict[int, _Chunk] = {}  # by uid
        self._changed: dict[_Chunk, list[_Laid]] = {}  # with the tiles that came or went

    def lay(self, natives: list[NativeBody], pose: Pose) -> None:
        """Take note of the native bodies of a fixed body at `pose`."""
        for native in natives:
            if laid := self._lay(native, pose):
                self._of_tile[laid.tile] = native
                for tile in self._planes.add(laid.tile):  # for tiles that turn out to follow no grid
                    self._world.soften_edges(self._of_tile[tile])

    def lay_patch(self, native: NativeBody, pose: Pose) -> None:
        """Merging costs more than a step, so a level patch waits until a body is about to cross its seam."""
        collider = native.colliders[0]
        if isinstance(collider.shape, Box) and 2 * sorted(collider.shape.half_extents)[1] >= _NARROWEST_PATCH:
            tile = tile_of(collider.shape, pose @ collider.body_from_collider)
            if tile and tile.is_along((0.0, 1.0, 0.0)):
                self.waiting[native.uid] = pose, tile.center[1]
            else:
                self._lay(native, pose)

    def lay_ahead(self, mover: NativeBody, travel: Vec) -> None:
        """Lay the waiting patches under a body and its next two steps that are level with another there."""
        # The box is loose, so it cannot tell which patch is underfoot.
        low, high = self._world.call("getAABB", mover.uid)
        x, z, middle = 2 * travel[0], 2 * travel[2], (low[1] + high[1]) / 2
        levels: defaultdict[int, list[NativeBody]] = defaultdict(list)
        for native in self._world.near(
            add(low, (min(x, 0), -_UNDERFOOT, min(z, 0))), (high[0] + max(x, 0), middle, high[2] + max(z, 0))
        ):
            if native.uid in self.waiting:
                top = self.waiting[native.uid][1]
            else:
                top = self._laid[native.uid].tile.center[1] if native.uid in self._laid else math.inf
            if top < middle:
                levels[round(top / GAP)].append(native)
        for native in chain.from_iterable(natives for natives in levels.values() if len(natives) > 1):
            if native.uid in self.waiting:
                self._lay(native, self.waiting.pop(native.uid)[0])

    def lift(self, natives: list[NativeBody]) -> None:
        """Call this before they are moved or destroyed."""
        for native in natives:
            self.waiting.pop(native.uid, None)
            if laid := self._laid.pop(native.uid, None):
                if self._of_tile.pop(laid.tile, None):
                    self._planes.remove(laid.tile)
                del laid.chunk.tiles[laid]
                self._set_merged(laid, False)
                self._changed.setdefault(laid.chunk, []).append(laid)

    def joints_changed(self, natives: list[NativeBody]) -> None:
        """A joint can keep a body from meeting a tile only if that collides by itself."""
        for native in natives:
            if laid := self._laid.get(native.uid):
                self._changed.setdefault(laid.chunk, []).append(laid)

    def with_slabs(self, uids: set[int]) -> set[int]:
        """Some native bodies, and at least the slabs that collide in their place."""
        chunks = {laid.chunk for uid in self._laid.keys() & uids if (laid := self._laid[uid]).is_merged}
        return uids.union(slab.uid for chunk in chunks for slab in chunk.slabs.values())

    def tag_at(self, native: NativeBody, point: Vec) -> int:
        """As `BulletWorld.tag_at`, also for a slab."""
        if native.body != NO_BODY:
            return self._world.tag_at(native, point)
        chunk = self._of_slab[native.uid]
        assert chunk.grid is not None
        x, _, z = chunk.world_from_floor.inverse().apply(point)
        return chunk.around[chunk.grid.tile_near(x, z)].native.colliders[0].tag

    def merge(self) -> None:
        """Call this before a step."""
        if self._changed:
            stale = dict.fromkeys(self._changed)
            for chunk, tiles in self._changed.items():
                stale.update((laid.chunk, None) for laid in self._around(chunk, tiles))
            self._changed.clear()
            for chunk in stale:
                self._merge(chunk)

    def _lay(self, native: NativeBody, pose: Pose) -> _Laid | None:
        collider = native.colliders[0] if native.colliders else None
        if not (collider and (tile := tile_of(collider.shape, pose @ collider.body_from_collider))):
            return None
        (along, half), (_, other_half) = sorted(tile.sides, key=lambda side: -abs(dot(side[0], _ASKEW)))
        along = scaled(along, math.copysign(1, dot(along, _ASKEW)))
        axes = tuple(round(1e5 * value + 0.137) for value in (*along, *tile.normal))
        x, z = dot(tile.center, along), dot(tile.center, cross(along, tile.normal))
        side = _CHUNK * 2.0 ** math.ceil(math.log2(2 * max(half, other_half)) - 0.137)
        floor = tile.plane, axes, collider.layer, collider.mask
        place = side, round(x / side), round(z / side)
        if (chunk := self._chunks.get((floor, place))) is None:
            frame = Pose(scaled(tile.normal, dot(tile.center, tile.normal)), _rotation(along, tile.normal))
            chunk = self._chunks[floor, place] = _Chunk(floor, place, frame)
        laid = _Laid(native, tile, chunk, (x - half, z - other_half, x + half, z + other_half))
        self._laid[native.uid], chunk.tiles[laid] = laid, None
        self._changed.setdefault(chunk, []).append(laid)
        return laid

    def _around(self, chunk: _Chunk, tiles: Iterable[_Laid]) -> list[_Laid]:
        """The tiles of its floor within a ramp's reach of the rectangle that holds these."""
        a, b, c, d = zip(*(laid.corners for laid in tiles), strict=True)
        xs, zs = (min(a) - RAMP, max(c) + RAMP), (min(b) - RAMP, max(d) + RAMP)
        axes = list(zip(*(chunk.world_from_floor.apply((x, 0, z)) for x in xs for z in zs), strict=True))
        near = self._world.near(add(tuple(map(min, axes)), (-CAP,) * 3), tuple(map(max, axes)))
        found = filter(None, (self._laid.get(native.uid) for native in near))
        return [laid for laid in found if laid.chunk.floor == chunk.floor]

    def _merge(self, chunk: _Chunk) -> None:
        beside = self._around(chunk, chunk.tiles) if chunk.tiles else []
        chunk.around = []
        for laid in (*chunk.tiles, *(laid for laid in beside if laid.chunk is not chunk)):
            if self._world.is_jointed(laid.native):
                self._set_merged(laid, False)
            else:
                chunk.around.append(laid)
        corners = np.array([laid.corners for laid in chunk.around]).reshape(-1, 2, 2)
        chunk.grid = grid = TileGrid.of(corners) if len(corners) > 1 else None
        kinds = defaultdict(list)
        for index, laid in enumerate(chunk.around):
            if laid.chunk is not chunk:
                break
            self._set_merged(laid, bool(grid and grid.has_neighbour(index)))
            if laid.is_merged:
                collider = laid.native.colliders[0]
                kinds[collider.friction, collider.restitution, round(laid.tile.depth, 6)].append(index)
        old, chunk.slabs = chunk.slabs, {}
        for (_, _, depth), indices in kinds.items():
            assert grid is not None
            like = replace(chunk.around[indices[0]].native.colliders[0], tag=0, is_queried=False)
            for shape, center in (solid for slab in grid.slabs(indices) for solid in _solids(slab, depth)):
                desc = replace(like, shape=shape, body_from_collider=chunk.world_from_floor @ Pose(center))
                # One that stays the same keeps its contacts.
                chunk.slabs[desc] = old.pop(desc) if desc in old else self._create(desc, chunk)
        for native in old.values():
            del self._of_slab[native.uid]
            self._world.destroy(native)
        if not chunk.tiles:
            del self._chunks[chunk.floor, chunk.place]

    def _create(self, desc: ColliderDesc, chunk: _Chunk) -> NativeBody:
        native = self._world.create_slab(desc)
        if isinstance(desc.shape, Hull):
            self._world.call("changeDynamics", native.uid, -1, contactProcessingThreshold=_AHEAD)
        self._of_slab[native.uid] = chunk
        return native

    def _set_merged(self, laid: _Laid, is_merged: bool) -> None:
        if is_merged != laid.is_merged:
            laid.is_merged = is_merged
            self._world.set_filter(laid.native, is_solid=not is_merged)


def _solids(slab: Slab, depth: float) -> Iterator[tuple[Box | Hull, Vec]]:
    """Each with its centre. Only a thin top has the ramps, or they would show beneath thinner tiles."""
    (x, z), (width, length), top = slab.center, slab.outline.halves, 0.0
    if any(slab.outline.ramps):
        top = min(depth, CAP)
        yield ramped(slab.outline, top, _HULL_MARGIN), (x, 0.0, z)
    if depth > top:
        yield Box((width, (depth - top) / 2, length)), (x, -(depth + top) / 2, z)


@lru_cache(64)
def _rotation(x: Vec, y: Vec) -> Quat:
    return tuple(quat_from_matrix(np.array([x, y, cross(x, y)]).T).tolist())
