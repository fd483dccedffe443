"""Steers agents along their paths.

All that an agent remembers is in its component, so a save or a snapshot goes on alike.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from components.character import CharacterController
from components.navigation import NavigationAgent
from components.physics import Collider
from components.transform import Transform
from cubelet_core.physics.poses import Vec
from ecs.changes import WHOLE
from ecs.schedule import Batchable, Schedule
from ecs.snapshot import Restored
from ecs.world import World
from systems.navigation.events import DestinationReached
from systems.navigation.resource import Navigation
from systems.physics.frames import pose_of
from systems.steering import yaw_of

_AGENTS_PER_SEARCH = 15  # a step has one search for this many, which is four a second for each
_RETRY = 4  # intervals, after a search that failed: those are the costly ones
_NEW_GOAL = 2.0  # metres that a goal may move before the path to it is of no use
_NEAR = 0.4  # radii from a corner at which it turns to the next
_RESUME = 0.5  # radii past `stop_distance` at which one that has arrived sets off again
_PERSONAL_SPACE = 1.5  # times the sum of two agents' radii


class _Traveller(NamedTuple):
    entity: int
    agent: NavigationAgent
    character: CharacterController
    row: int
    feet: Vec
    radius: float
    height: float
    goal: Vec


class SteerAgents(Batchable):
    def __init__(self, world: World, schedule: Schedule) -> None:
        self._world, self._schedule, self._columns = world, schedule, world.columns(Transform)
        self._changed = world.watch(NavigationAgent)
        self._active: set[int] = set()  # those with a goal
        world.on_remove(NavigationAgent, self._release)
        world.events.subscribe(Restored, lambda _: world.mark_holders(self._changed, NavigationAgent))

    def __call__(self, world: World, dt: float) -> None:
        if self.can_batch():
            return
        for entity in self._changed.peek():
            self._take_change(entity)
        self._schedule.settle()
        travellers = [each for entity in sorted(self._active) if (each := self._traveller(entity))]
        self._search(travellers, dt)
        for traveller, push in zip(travellers, _pushes(travellers), strict=True):
            self._steer(traveller, push, dt)

    def can_batch(self) -> bool:
        return not (self._changed or self._active)

    def _take_change(self, entity: int) -> None:
        agent = self._world.try_get(entity, NavigationAgent) if self._world.alive(entity) else None
        if agent is None:
            self._active.discard(entity)
        elif not self._changed[entity].isdisjoint((WHOLE, "target", "destination", "enabled")):
            self._active.add(entity)
        del self._changed[entity]

    def _release(self, entity: int, agent: NavigationAgent) -> None:
        if agent.status == "moving" and (character := self._world.try_get(entity, CharacterController)):
            character.move = 0, 0

    def _traveller(self, entity: int) -> _Traveller | None:
        world = self._world
        agent, character = world.get(entity, NavigationAgent), world.try_get(entity, CharacterController)
        if character is None or (transform := world.try_get(entity, Transform)) is None:
            return None
        if agent.enabled:
            _assign(character, control_mode="manual", face_movement=True, camera_relative=False)
        if (goal := self._goal(agent)) is None or not agent.enabled:
            self._release(entity, agent)
            _assign(agent, status="idle", path=(), path_goal=None, is_reachable=False, repath_in=0)
            self._changed.pop(entity, None)
            self._active.discard(entity)
            return None
        radius, height, middle = character.radius, character.height, character.middle_height
        if radius is None or height is None or middle is None or not world.has(entity, Collider):
            return None  # its first step measures it
        x, y, z = transform.world_position.tolist()
        feet = x, y + middle - height / 2, z
        return _Traveller(entity, agent, character, transform.row, feet, radius, height, goal)

    def _goal(self, agent: NavigationAgent) -> Vec | None:
        target = agent.target
        if target is None or not self._world.has(target, Transform):
            return agent.destination
        x, y, z = self._world.get(target, Transform).world_position.tolist()
        return x, y, z

    def _search(self, travellers: list[_Traveller], dt: float) -> None:
        """They take turns, the longest overdue first, so that no step has to bear many searches."""
        due = []
        for each in travellers:
            agent, last = each.agent, each.agent.path_goal
            if last == each.goal and agent.status == "arrived":
                continue
            if last is None or math.dist(last, each.goal) > _NEW_GOAL:
                agent.repath_in = min(agent.repath_in, 0)
            agent.repath_in -= dt
            if agent.repath_in < 1e-9:
                due.append(each)
        due.sort(key=lambda each: each.agent.repath_in)
        for entity, agent, character, _, (x, y, z), _, height, goal in due[
            : math.ceil(len(travellers) / _AGENTS_PER_SEARCH)
        ]:
            navigation = self._world.ensure_resource(Navigation, self._world)
            collider = self._world.get(entity, Collider)
            found = navigation.path_for((x, y + 0.1 * height, z), goal, character, agent, collider)
            agent.repath_in = agent.repath_interval * (1 if found.is_complete else _RETRY)
            if found.points or agent.path_goal is None:  # one that was pushed into a corner keeps its way out
                is_astray = bool(found.points) and found.points[0][::2] != (x, z)
                agent.path = found.points if is_astray and len(found.points) == 1 else found.points[1:]
                agent.is_reachable = found.is_complete
            agent.path_goal = goal

    def _steer(self, traveller: _Traveller, push: tuple[float, float], dt: float) -> None:
        entity, agent, character, row, feet, radius, height, goal = traveller
        if (planned := agent.path_goal) is None:
            return  # it waits for its turn to search
        stride, path = character.max_speed * dt, agent.path
        near = max(_NEAR * radius, stride)
        while len(path) > 1 and _level(feet, path[0]) < near and abs(feet[1] - path[0][1]) < height:
            path = path[1:]
        left = sum(_level(a, b) for a, b in pairwise((feet, *path)))
        has_arrived = agent.status == "arrived"
        enough = (agent.stop_distance if agent.is_reachable else 0.0) + _RESUME * radius * (
            agent.status in ("arrived", "blocked")
        )
        # A goal that has moved since the search may be that much farther.
        is_there = left + math.dist(planned, goal) * agent.is_reachable <= max(enough, near)
        status = ("arrived" if agent.is_reachable else "blocked") if is_there else "moving"
        if has_arrived and not is_there:  # it was pushed, or its goal has left: its path is out of date
            _assign(agent, path_goal=None, repath_in=0)
        _assign(agent, path=path, status=status)
        self._changed.pop(entity, None)
        if status == "arrived" and not has_arrived:
            self._world.events.defer([DestinationReached(entity)])
        if is_there or left <= near:
            _assign(character, move=(0, 0))
            return
        way = _level(feet, path[0]) or 1.0
        x, z = (path[0][0] - feet[0]) / way, (path[0][2] - feet[2]) / way
        if (ahead := -(push[0] * x + push[1] * z)) > 0:  # both keep right, or two that meet would stand fast
            x, z = x - z * ahead, z + x * ahead
        x, z = x + push[0], z + push[1]
        speed = _braking(character, left - enough + near) / max(math.hypot(x, z), 1.0)
        yaw = character.view_yaw(0.0 if character.look_yaw is not None else self._yaw(row))
        sine, cosine = speed * math.sin(yaw), speed * math.cos(yaw)
        character.move = _lever(z * sine - x * cosine), _lever(x * sine + z * cosine)

    def _yaw(self, row: int) -> float:
        return yaw_of(pose_of(self._columns, row).rotation)


def _pushes(travellers: list[_Traveller]) -> list[tuple[float, float]]:
    """For each, x and z of how much it wants to be away from the others: up to 1 for each that it touches."""
    if len(travellers) < 2:
        return [(0.0, 0.0)] * len(travellers)
    table = np.array([(*each.feet, each.radius, each.height, each.agent.avoidance) for each in travellers])
    x, y, z = (table[:, axis, None] - table[:, axis] for axis in range(3))
    distances, touching = np.hypot(x, z), table[:, 3, None] + table[:, 3]
    strengths = np.clip((_PERSONAL_SPACE - distances / touching) / (_PERSONAL_SPACE - 1), 0, 1)
    strengths *= (np.abs(y) < table[:, 4, None]) * table[:, 5, None] / np.maximum(distances, 1e-6)
    return list(zip((strengths * x).sum(axis=1).tolist(), (strengths * z).sum(axis=1).tolist(), strict=True))


def _braking(character: CharacterController, metres: float) -> float:
    """The share of its top speed from which it can stop within that distance."""
    if not (character.acceleration and character.max_speed):
        return min(math.sqrt(20 * max(metres, 0.0) / (character.max_speed or 1.0)), 1.0)
    return min(math.sqrt(2 * character.acceleration * max(metres, 0.0)) / character.max_speed, 1.0)


def _level(a: Vec, b: Vec) -> float:
    return math.hypot(a[0] - b[0], a[2] - b[2])


def _lever(value: float) -> float:
    return min(max(value, -1.0), 1.0)


def _assign(component: object, **values: object) -> None:
    """Only what differs, since an assignment is checked and wakes those who watch."""
    for name, value in values.items():
        if getattr(component, name) != value:
            setattr(component, name, value)
