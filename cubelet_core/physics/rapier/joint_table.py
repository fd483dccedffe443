"""What either of Rapier's builds must be told about joints and their motors, and when."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from copy import copy
from typing import Generic, NamedTuple, Self, TypeVar

from cubelet_core.physics.joints import JointDesc
from cubelet_core.physics.poses import ZERO, Pose

MOTOR_DAMPING = 1e9  # 1/s, at which only its greatest force makes a motor give way
_SAME = 1e-3  # in radians or metres, and those per second
_WIDEST = 0.98 * math.pi  # Rapier's angles wrap at half a turn, so limits must lie within that
# More solver work for the islands that have a motor or a limit, without which a chain of them sags.
_MORE_SUBSTEPS, _MORE_ITERATIONS = 12, 15

World = TypeVar("World")
Native = TypeVar("Native")


class Stops(NamedTuple):
    """A hinge's limits, and the frame from which they are measured."""

    other_from_joint: Pose
    limits: tuple[float, float]


class JointTable(ABC, Generic[World, Native]):
    def __init__(self, world: World) -> None:
        self._world = world
        self._joints: dict[int, tuple[Native, JointDesc]] = {}
        self._commands: dict[int, tuple[float, float, float]] = {}  # the last that each motor was given
        self._count = 0
        self._driven: Counter[int] = Counter()  # how many driven joints each body has

    def copy_for(self, world: World | None) -> Self:
        """The same joints in a copy of their world; in none while they are saved."""
        other = copy(self)
        other._world = world  # type: ignore[assignment]
        other._joints, other._commands = dict(self._joints), dict(self._commands)
        other._driven = Counter(self._driven)
        return other

    def remove(self, handle: int) -> None:
        self._count_driven(handle, -1)
        self._commands.pop(handle, None)
        self._remove(self._joints.pop(handle)[0])

    def drive(self, handle: int, position: float, speed: float, max_force: float) -> None:
        last = self._commands.get(handle)
        if last and last[2] == max_force and math.dist(last[:2], (position, speed)) < _SAME:
            return  # any change to a joint wakes its bodies
        self._commands[handle] = position, speed, max_force
        (native, desc), stops = self._joints[handle], None
        if desc.kind == "hinge" and desc.limits and max(map(abs, desc.limits)) > _WIDEST / 2:
            # Measure from where it is now, so that the wrap is always half a turn away.
            turn = Pose(ZERO, (math.sin(position / 2), 0.0, 0.0, math.cos(position / 2)))
            least, most = (min(max(limit - position, -_WIDEST), _WIDEST) for limit in desc.limits)
            stops = Stops(desc.other_from_joint @ turn, (least, most))
        self._set_motor(native, desc, speed, max_force, stops)

    def _enter(self, native: Native, desc: JointDesc) -> int:
        handle = self._count = self._count + 1
        self._joints[handle] = native, desc
        self._count_driven(handle, 1)
        return handle

    def _count_driven(self, handle: int, change: int) -> None:
        native, desc = self._joints[handle]
        if desc.is_driven:
            for body in (desc.other, desc.body):
                self._driven[body] += change
                is_driven = self._driven[body] > 0
                self._set_solver_work(native, body, _MORE_SUBSTEPS * is_driven, _MORE_ITERATIONS * is_driven)

    @abstractmethod
    def _remove(self, native: Native) -> None: ...

    @abstractmethod
    def _set_motor(
        self, native: Native, desc: JointDesc, speed: float, max_force: float, stops: Stops | None
    ) -> None: ...

    @abstractmethod
    def _set_solver_work(self, native: Native, body: int, substeps: int, iterations: int) -> None:
        """Give so much more to one of the joint's bodies, if it is dynamic."""
