"""Prediction and reconciliation: a player's own entity, and what it pushes, answer at once.

Each step runs the player's input in the `PhysicsCopy`. When the server's state for an earlier step arrives
and differs, the copy goes back to that, and replays the input since.
"""

import math
from collections.abc import Callable, Iterable

import numpy as np

from components.physics import PhysicsSettings
from components.transform import Transform
from components.vehicle import Wheel
from cubelet.network import poses
from cubelet.network.client.commands import CommandSender
from cubelet.network.client.physics_copy import PhysicsCopy
from cubelet.network.client.playback import Playback, as_pose
from cubelet.network.client.smoothing import Smoothing
from cubelet.network.messages import OwnState
from cubelet.network.players import RUNNING, predictable_controller
from cubelet_core.errors import CubeletError
from cubelet_core.physics.poses import Pose, velocities_between
from ecs.clock import Clock
from ecs.schedule import Schedule
from ecs.warnings import Warnings
from ecs.world import World
from systems.input import Input, PlayerInput
from systems.input.recording import InputState
from systems.physics import Physics

_MAX_REPLAY = 60  # steps
_AGREED = 2e-3  # metres, m/s and parts of a quaternion: a prediction that is no further off stands
_NEAR = 1.0  # metres round the player, within which bodies take part
_LOOK_AHEAD = 0.5  # seconds of the player's way, within which they do too
_SPARE = 2.0  # times as long as a replay took, for which there is no other
_TELEPORT_SPEED = 200.0  # m/s: a body that seems faster than this was put there


class Prediction:
    def __init__(
        self, shown: World, playback: Playback, commands: CommandSender, now: Callable[[], float]
    ) -> None:
        self.copy = PhysicsCopy(shown)
        self._shown, self._playback, self._commands, self._now = shown, playback, commands, now
        self._smoothing, self._physics = Smoothing(shown), self.copy.world.resource(Physics)
        self._input = PlayerInput(shown.resource(Input).bindings)
        self._next_replay = -math.inf  # seconds
        self.restart()

    def restart(self) -> None:
        self._state: OwnState | None = None
        self._is_new = self._is_running = self._has_failed = False
        self._history: dict[int, tuple[float, ...]] = {}  # by step, what was predicted
        self._smoothing.clear()
        self.copy.set_own(None)

    def receive(self, state: OwnState) -> None:
        self._state, self._is_new = state, True

    def step(self, entity: int | None, dt: float) -> None:
        """Call this once the shown world has its interpolated poses. `dt` is 0 while the server is paused."""
        predicted: dict[int, Pose] = {}
        self._shown.resource(Schedule).settle()
        try:
            predicted = self._predict(None if self._has_failed else entity, dt)
        except CubeletError as error:  # as where this side's engine lacks what the server's has
            self._shown.ensure_resource(Warnings).add(f"your own entity is not predicted: {error}")
            self._has_failed = True
        self._smoothing.draw(predicted, self._playback.shown, self._shown.resource(Clock).real_timestep)

    def _predict(self, entity: int | None, dt: float) -> dict[int, Pose]:
        copy, state = self.copy, self._state
        if not (state and state.entity == entity and predictable_controller(self._shown, state.entity)):
            state = None
        copy.set_own(state.entity if state else None)
        is_resting = state is None or (state.is_resting and state.applied >= self._commands.active_step)
        is_changed = copy.update(() if is_resting else {copy.own or 0, *copy.near, *self._wheels()})
        if state is None:
            self._is_running = False
            return {}
        if is_resting:
            copy.schedule.settle()  # for the status line
            pose = as_pose(np.array(state.pose))
            if self._is_running or self._is_new:
                self._smoothing.note_jump(state.entity, pose, self._playback.shown)
            self._is_running = self._is_new = False
            _set_running(self._shown, state)
            return {state.entity: pose}
        copy.world.resource(Input).remote = {state.entity: self._input}
        clock, settings = copy.world.resource(Clock), self._shown.resource(PhysicsSettings)
        clock.timestep = settings.timestep
        if copy.world.resource(PhysicsSettings).gravity != settings.gravity:
            copy.world.resource(PhysicsSettings).gravity = settings.gravity
        if dt:
            if not self._is_running or ((self._is_new or is_changed) and self._now() >= self._next_replay):
                self._reconcile(state, dt, is_forced=is_changed or not self._is_running)
            self._simulate(state.entity, self._commands.step)
        self._show_controller(state.entity)
        return self._poses() if self._is_running else {}

    def _reconcile(self, state: OwnState, dt: float, *, is_forced: bool) -> None:
        copy, began, present = self.copy, self._now(), self._commands.step
        was_resting = state.is_resting and not self._is_running
        step = present - 1 if was_resting else max(self._commands.acknowledged(state), present - _MAX_REPLAY)
        self._is_running, self._is_new = True, False
        self._history = {each: past for each, past in self._history.items() if each >= step}
        near = set(copy.near)
        copy.choose_near(state.pose[:3], _NEAR + _LOOK_AHEAD * math.hypot(*state.velocities[0]))
        motions = {entity: self._playback.newest(entity) for entity in copy.near}
        stirred = {
            entity: motion
            for entity, motion in motions.items()
            if is_forced or entity not in near or not _agree(*motion, self._pose(entity))
        }
        past = self._history.get(step)
        if not (is_forced or stirred) and past and _is_as_predicted(past, state):
            return
        rolled = {wheel: copy.world.get(wheel, Wheel).roll_angle for wheel in self._wheels()}
        self._rewind(state, stirred, self._playback.span * dt)
        for replayed in range(step + 1, present):
            self._simulate(state.entity, replayed)
        for wheel, angle in rolled.items():
            copy.world.get(wheel, Wheel).roll_angle = angle
        for entity, pose in self._poses().items():
            self._smoothing.note_jump(entity, pose, self._playback.shown)
        self._next_replay = (now := self._now()) + _SPARE * (now - began)

    def _rewind(self, state: OwnState, others: dict[int, tuple[Pose, Pose]], seconds: float) -> None:
        """`others` are each body's pose, and that of so many `seconds` before."""
        world, physics = self.copy.world, self._physics
        placed = [state.pose, *((*pose.position, *pose.rotation) for pose, _ in others.values())]
        rows = poses.rows_of(world, [state.entity, *others])
        poses.write_rows(world.columns(Transform), rows, np.array(placed))
        _set_running(world, state)
        physics.sync()
        physics.set_velocity(state.entity, *state.velocities)
        for entity, (pose, before) in others.items():
            velocities = np.array(velocities_between(before, pose, seconds))
            if (row := world.get(entity, Transform).parent_row) >= 0:
                axes = world.columns(Transform).world_from_local[row, :3, :3]
                velocities = velocities @ axes.T / [[1], [np.linalg.norm(axes[0]) or 1]]
            is_teleported = math.dist(before.position, pose.position) > _TELEPORT_SPEED * seconds
            physics.set_velocity(entity, *velocities * (not is_teleported))

    def _simulate(self, entity: int, step: int) -> None:
        command, given = self._commands.at(step), self._input
        given.before, given.now = given.now, InputState(command.actions, command.pointer)
        given.heading = command.heading
        self.copy.schedule.step()
        position, rotation = self._pose(entity)
        running = _running(self.copy.world, entity)
        self._history[step] = (*position, *rotation, *self._physics.motion(entity)[1], *running)
        self._history.pop(step - 2 * _MAX_REPLAY, None)

    def _pose(self, entity: int) -> Pose:
        world = self.copy.world
        return as_pose(poses.read_rows(world.columns(Transform), poses.rows_of(world, [entity]))[0])

    def _poses(self) -> dict[int, Pose]:
        """Other players are left to interpolation, since nobody here knows what they will do."""
        copy = self.copy
        entities = [
            copy.own or 0,
            *self._wheels(),
            *(each for each in copy.near if not copy.is_steered(each)),
        ]
        values = poses.read_rows(copy.world.columns(Transform), poses.rows_of(copy.world, entities))
        return dict(zip(entities, map(as_pose, values), strict=True))

    def _wheels(self) -> list[int]:
        return [entity for entity, *_ in self.copy.world.query(Wheel, Transform)]

    def _show_controller(self, entity: int) -> None:
        """The camera goes by where the player looks."""
        for kind, names in RUNNING.items():
            if (shown := self._shown.try_get(entity, kind)) and (
                own := self.copy.world.try_get(entity, kind)
            ):
                _assign(shown, names, [getattr(own, name) for name in names])


def _running(world: World, entity: int) -> list[float]:
    controller = predictable_controller(world, entity)
    return [getattr(controller, name) or 0.0 for name in RUNNING.get(type(controller), ())]


def _set_running(world: World, state: OwnState) -> None:
    if controller := predictable_controller(world, state.entity):
        _assign(controller, RUNNING[type(controller)], state.running)


def _assign(controller: object, names: tuple[str, ...], values: Iterable[object]) -> None:
    for name, value in zip(names, values, strict=False):
        if getattr(controller, name) != value:
            setattr(controller, name, value)


def _is_as_predicted(past: tuple[float, ...], state: OwnState) -> bool:
    sign = math.copysign(1, sum(a * b for a, b in zip(past[3:7], state.pose[3:], strict=True)))
    rotation, running = (sign * part for part in state.pose[3:]), (each or 0.0 for each in state.running)
    true = (*state.pose[:3], *rotation, *state.velocities[0], *running)
    return len(true) == len(past) and math.dist(true, past) <= _AGREED


def _agree(first: Pose, *others: Pose) -> bool:
    return all(
        math.dist(first.position, other.position) <= _AGREED
        and abs(sum(a * b for a, b in zip(first.rotation, other.rotation, strict=True))) >= 1 - _AGREED**2
        for other in others
    )
