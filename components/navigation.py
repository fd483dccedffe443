"""Someone who finds a way."""

from typing import Literal

from components.character import CharacterController
from components.drone import Rate
from components.transform import Transform
from components.values import EntityRef, Finite, Vec3
from ecs.component import Component


class NavigationAgent(Component):
    """Walks its `CharacterController` to an entity or a point, round whatever is in the way.

    The controller gives its size, speed, step and slope, and its collider's `layer` and `mask` decide what is
    in the way. The agent makes the controller manual, turns on `face_movement` and writes `move`.

    Agents take turns: a step has one search for every 15 of them. All that they remember is in these fields,
    so replays, snapshots and saves go on alike.
    """

    requires = (Transform, CharacterController)

    target: EntityRef = None
    """An entity to chase. While that is alive, `destination` is not used."""
    destination: Vec3 | None = None
    """A point in the world, on or above the floor. With neither, it stands."""
    stop_distance: Rate = 1
    """Metres, along the path, short of the goal at which it has arrived; so never behind a thin wall. To
    chase a character, give more than their two radii.
    """
    max_drop: Rate = 1
    """Metres that it will step down from a ledge."""
    max_detour: Rate = 40
    """Metres by which a path may be longer than the direct way. This bounds a search that fails; raise it for
    a large maze.
    """
    repath_interval: Rate = 0.25
    """Seconds from one search to the next. After one that fails, four times that."""
    avoidance: bool = True
    """Whether it steers clear of other agents. It passes them on the right."""
    enabled: bool = True
    """False stops it, and leaves the controller to you."""
    status: Literal["idle", "moving", "arrived", "blocked"] = "idle"
    """The engine writes this and the rest. "blocked" is as near as it gets to a goal that it cannot reach.
    `DestinationReached` is emitted each time that it becomes "arrived", and it sets off again when its goal
    leaves.
    """
    is_reachable: bool = False
    """Whether the last search reached the goal."""
    path: tuple[tuple[Finite, Finite, Finite], ...] = ()
    """The corners that are still ahead."""
    path_goal: Vec3 | None = None
    """Where the goal was at the last search."""
    repath_in: Finite = 0
    """Seconds until the next search."""
