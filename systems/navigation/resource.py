"""Finds paths among the colliders as they are now."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from numpy.typing import ArrayLike

from components.character import DEFAULT_HEIGHT, DEFAULT_RADIUS, CharacterController
from components.navigation import NavigationAgent
from components.physics import Collider
from cubelet_core.physics.engine import ALL_LAYERS
from cubelet_core.physics.poses import Vec
from ecs.component import check
from ecs.world import World
from systems.physics import checks
from systems.physics.queries import Layers, layer_mask
from systems.physics.simulation import Simulation

if TYPE_CHECKING:
    from cubelet_core.navigation.grid import NavigationGrid

MAX_DISTANCE = 1e6  # metres from the origin


class NavigationPath(NamedTuple):
    """Corners on the floor, from the start on. One that is not complete ends as near as it can get."""

    points: tuple[Vec, ...]
    is_complete: bool

    @property
    def length(self) -> float:
        """In metres."""
        return sum(math.dist(a, b) for a, b in pairwise(self.points))


class Navigation:
    """A resource. Fixed and kinematic colliders are its floors and walls, and there is nothing to bake."""

    def __init__(self, world: World) -> None:
        self._simulation = world.resource(Simulation)
        self._grid: NavigationGrid | None = None
        self._scenery_version = -1

    def find_path(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        *,
        radius: float = DEFAULT_RADIUS,
        height: float = DEFAULT_HEIGHT,
        step_offset: float = 0.3,
        slope_limit: float = 45,
        max_drop: float = 1,
        max_detour: float = 40,
        layers: Layers = None,
    ) -> NavigationPath:
        """The way between two points on or above the floor. It has no points if the start is above none.

        The measures are a `CharacterController`'s and a `NavigationAgent`'s, in metres and degrees.
        `layers` are those of the colliders that count; None is all.
        """
        body = CharacterController(height, radius, step_offset=step_offset, slope_limit=slope_limit)
        agent = NavigationAgent(max_drop=max_drop, max_detour=max_detour)
        check(body)
        check(agent)
        start = checks.vector(start, "a path's start", MAX_DISTANCE)
        goal = checks.vector(goal, "a path's goal", MAX_DISTANCE)
        return self._search(start, goal, body, agent, layer_mask(layers), ALL_LAYERS)

    def path_for(
        self, start: Vec, goal: Vec, body: CharacterController, agent: NavigationAgent, collider: Collider
    ) -> NavigationPath:
        """An agent that has fallen out of the world, or whose goal has, gets none."""
        if not all(abs(value) <= MAX_DISTANCE for value in (*start, *goal)):
            return NavigationPath((), False)
        return self._search(start, goal, body, agent, layer_mask(collider.mask), 1 << collider.layer)

    def _search(
        self, start: Vec, goal: Vec, body: CharacterController, agent: NavigationAgent, *layers: int
    ) -> NavigationPath:
        from cubelet_core.navigation.grid import Walker

        radius, height = body.radius or DEFAULT_RADIUS, body.height or DEFAULT_HEIGHT
        step = min(body.step_offset, 0.9 * height)
        walker = Walker(radius, height, step, body.slope_limit, agent.max_drop, *layers)
        points, is_complete = self._current_grid().find_path(walker, start, goal, agent.max_detour)
        return NavigationPath(tuple(points), is_complete)

    def _current_grid(self) -> "NavigationGrid":
        from cubelet_core.navigation.grid import NavigationGrid
        from cubelet_core.navigation.obstacles import Obstacle

        self._simulation.sync()
        bodies, grid = self._simulation.bodies, self._grid or NavigationGrid()
        if self._scenery_version != bodies.scenery_version:
            obstacles = {}
            for record in bodies.by_entity.values():
                if record.desc.kind == "dynamic":
                    continue
                for index, part in enumerate(record.desc.colliders):
                    pose = record.pose @ part.body_from_collider
                    obstacles[part.tag, index] = Obstacle(part.shape, pose, part.layer, part.mask)
                for each in record.grounds:
                    pose = record.pose @ each.body_from_ground
                    obstacles[each.tag, -1] = Obstacle(each.ground, pose, each.layer, each.mask)
            grid.update(obstacles)
            self._grid, self._scenery_version = grid, bodies.scenery_version
        return grid
