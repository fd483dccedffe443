"""The floors that walkers can use, made a tile at a time as searches come to them.

A tile depends on the obstacles alone, so no path depends on what was searched for before.
"""

import math
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from cubelet_core.geometry.aabb import Aabb
from cubelet_core.navigation._kernels import TILE_CELLS, Search, Spans, Tile
from cubelet_core.navigation.obstacles import Obstacle
from cubelet_core.physics.poses import Vec

Key = tuple[int, int]
"""A collider's tag, and which of its shapes."""

MAX_NODES = 1 << 18  # that one search visits
_TILES_KEPT = 1024  # of 50 kB for each storey
_MIN_CELL = 0.1  # metres
_SLACK = 1e-3  # metres, so that a step or a ceiling of exactly the walker's measure lets it pass


class Walker(NamedTuple):
    """The measures that decide where a body can go, in metres and degrees."""

    radius: float
    height: float
    step: float
    slope: float
    drop: float
    layers: int  # a bit for each that it collides with
    own_layers: int  # a bit for the one that it is in

    def rounded(self) -> "Walker":
        """To the safe side, so that walkers of nearly one size share their tiles."""
        radius, height = math.ceil(self.radius * 20 - 0.01) / 20, math.ceil(self.height * 10 - 0.01) / 10
        return self._replace(radius=radius, height=height)

    @property
    def cell(self) -> float:
        return max(self.radius / 1.5, _MIN_CELL)


class NavigationGrid:
    def __init__(self) -> None:
        self._obstacles: dict[Key, Obstacle] = {}
        self._listed: list[Obstacle] = []
        self._bounds = np.zeros((0, 2, 3))
        self._tiles: dict[Walker, dict[tuple[int, int], Tile]] = {}

    def update(self, obstacles: Mapping[Key, Obstacle]) -> None:
        """Take the obstacles as they are now, by a lasting key, and forget the tiles where they differ."""
        old, new = self._obstacles, {}
        for key in old.keys() - obstacles.keys():
            self._forget(old[key].bounds)
        for key, obstacle in obstacles.items():
            known = old.get(key)
            new[key] = known if known is not None and known == obstacle else obstacle
            if new[key] is not known and self._tiles:
                for box in obstacle.changes_since(known) if known else (obstacle.bounds,):
                    self._forget(box)
        listed = list(new.values())
        bounds = np.array([(each.bounds.min, each.bounds.max) for each in listed]).reshape(-1, 2, 3)
        self._obstacles, self._listed, self._bounds = new, listed, bounds

    def find_path(self, walker: Walker, start: Vec, goal: Vec, max_detour: float) -> tuple[list[Vec], bool]:
        """The corners from the start on, and whether they reach the goal. None if there is no floor."""
        walker = walker.rounded()
        if sum(map(len, self._tiles.values())) > _TILES_KEPT:
            self._tiles.clear()
        tile_at = partial(self._tile, walker, self._tiles.setdefault(walker, {}))
        points, is_complete = Search(tile_at, walker.cell, *_measures(walker)).run(
            start, goal, max_detour, MAX_NODES
        )
        if is_complete and len(points) == 1:
            points *= 2
        for end, (x, _, z) in ((0, start), (-1, goal))[: bool(points) + is_complete]:
            if max(abs(x - points[end][0]), abs(z - points[end][2])) <= walker.cell / 2 + _SLACK:
                points[end] = x, points[end][1], z  # the body fits at the very point
        return points, is_complete

    def _tile(self, walker: Walker, tiles: dict[tuple[int, int], Tile], x: int, z: int) -> Tile:
        if (x, z) not in tiles:
            cell, side = walker.cell, walker.cell * TILE_CELLS
            west, north, east, south = (
                x * side - cell,
                z * side - cell,
                (x + 1) * side + cell,
                (z + 1) * side + cell,
            )
            spans = Spans(cell, x, z, math.tan(math.radians(min(walker.slope + 0.1, 89))))
            low, high = self._bounds[:, 0], self._bounds[:, 1]
            near = (low[:, 0] <= east) & (high[:, 0] >= west) & (low[:, 2] <= south) & (high[:, 2] >= north)
            for index in near.nonzero()[0].tolist():
                obstacle = self._listed[index]
                if walker.layers >> obstacle.layer & 1 and obstacle.mask & walker.own_layers:
                    obstacle.rasterize(
                        spans, Aabb((west, low[index, 1], north), (east, high[index, 1], south))
                    )
            tiles[x, z] = Tile(spans, *_measures(walker))
        return tiles[x, z]

    def _forget(self, box: Aabb) -> None:
        (west, _, north), (east, _, south) = box.min.tolist(), box.max.tolist()
        for walker, tiles in self._tiles.items():
            side, border = walker.cell * TILE_CELLS, 1.01 * walker.cell
            columns = range(math.floor((west - border) / side), math.floor((east + border) / side) + 1)
            rows = range(math.floor((north - border) / side), math.floor((south + border) / side) + 1)
            for key in [(x, z) for x, z in tiles if x in columns and z in rows]:
                del tiles[key]


def _measures(walker: Walker) -> tuple[float, float, float]:
    return walker.height - _SLACK, walker.step + _SLACK, walker.drop + _SLACK
