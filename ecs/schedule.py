"""Which system runs when."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from contextlib import suppress
from inspect import signature
from typing import Any, Literal, Protocol, TypeVar, get_args

from cubelet_core.errors import CubeletError, InvalidValueError
from ecs.clock import Clock
from ecs.world import World

T = TypeVar("T")

Phase = Literal[
    "input",
    "interface",
    "control",
    "geometry",
    "animation",
    "pivots",
    "prepare",
    "transforms",
    "bounds",
    "regions",
    "physics",
    "react",
    "frame",
    "camera",
    "draws",
    "raster",
]
System = Callable[[World, float], object]

# The engine's systems of one phase do not depend on one another's order.
_SETTLE: tuple[Phase, ...] = ("geometry", "animation", "pivots", "prepare", "transforms", "bounds")
# "prepare" is where handlers and users' systems run, so it is the phase that can ask to settle.
_SETTLE_WITHIN = tuple(phase for phase in _SETTLE if phase != "prepare")
_STEP: tuple[Phase, ...] = ("input", "interface", "control", *_SETTLE, "regions", "physics", "react")
_MOST_AT_ONCE = 8  # steps; an interruption leaves the velocities this far ahead of the poses


class Batchable(ABC):
    """A system that can tell when one call may serve several steps. `Schedule.step` asks every system."""

    @abstractmethod
    def can_batch(self) -> bool:
        """Whether, having run, it would do nothing that a later call cannot, while only bodies move."""


class Rebuildable(ABC):
    """A system that keeps derived state, which a pass that does not finish may leave half changed.

    After any exception but a `CubeletError`, which a system raises only when its state is sound, the
    schedule calls `rebuild` before it runs anything else.
    """

    @abstractmethod
    def rebuild(self) -> None:
        """Forget what was derived, so that the next pass works it all out again."""


class Processor(Protocol):
    """An `esper.Processor`, whose `process` takes the step's seconds or nothing."""

    @property
    def process(self) -> Callable[..., object]: ...


class Schedule:
    """Systems run by phase, and within a phase in the order in which they were added."""

    def __init__(self, world: World) -> None:
        self.on_timed: Callable[[object, float], None] | None = None
        """If set, it is told each system that has run and the seconds that it took."""
        self.steps_at_once = 1
        """How many steps the running "physics" phase is to take."""
        self.finished_steps = 0
        """Paused ones included. Unlike the clock, it does not begin again with a scene."""
        self._depth = 0  # how many steps and phases are under way
        self._put_off: list[Callable[[], object]] = []
        self._batchable: list[Batchable] | None = []  # the systems of a step; None unless all are such
        self._timing = False
        self._settling = 0  # how many calls of `settle` are under way
        self._interrupted: list[object] = []
        self._world = world
        world.ensure_resource(Clock)
        self._systems: dict[Phase, dict[Hashable, System]] = {phase: {} for phase in get_args(Phase)}
        # The same as tuples, which are several times as quick to go through when they are out of cache.
        self._order: dict[Phase, tuple[System, ...]] = dict.fromkeys(self._systems, ())

    def add(self, system: System | Processor, phase: Phase = "control", *, first: bool = False) -> None:
        """Run `system(world, dt)` in `phase`. Adding it there again changes nothing.

        An engine system that joins on first use comes `first`, so that the order is the same after loading.
        """
        if phase not in self._systems:
            raise InvalidValueError(f"there is no phase {phase!r}; the phases are {', '.join(self._systems)}")
        if _key(system) not in self._systems[phase]:
            new, old = {_key(system): _as_system(system)}, self._systems[phase]
            self._systems[phase] = new | old if first else old | new
            self._list_systems()

    def remove(self, system: System | Processor) -> None:
        for systems in self._systems.values():
            systems.pop(_key(system), None)
        self._list_systems()

    def has_systems(self, phases: tuple[Phase, ...]) -> bool:
        return any(map(self._order.__getitem__, phases))

    def run(self, phases: tuple[Phase, ...], dt: float = 0.0) -> None:
        """A system added to the running phase waits for the next run; a removed one stops at once."""
        if self._interrupted:
            self._recover()
        world, depth = self._world, self._depth
        try:
            self._depth = depth + 1
            for phase in phases:
                order = self._order
                for system in order[phase]:
                    if self._order is not order and id(system) not in map(id, self._order[phase]):
                        continue
                    try:
                        if self.on_timed:
                            self._timed(system, world, dt)
                        else:
                            system(world, dt)
                    except BaseException as error:
                        self.note_failure(system, error)
                        raise
        finally:
            self._depth = depth

    def call(self, stage: Callable[..., T], *arguments: Any) -> T:
        """Run what is in no phase, such as a stage of one view, timed and guarded as a system is."""
        try:
            return self._timed(stage, *arguments) if self.on_timed else stage(*arguments)
        except BaseException as error:
            self.note_failure(stage, error)
            raise

    def note_failure(self, system: object, error: BaseException) -> None:
        if not isinstance(error, CubeletError):
            self._interrupted.append(getattr(system, "__self__", system))

    @property
    def is_interrupted(self) -> bool:
        return bool(self._interrupted)

    def settle(self, dt: float = 0.0) -> None:
        """Bring geometry, world matrices and bounds up to date, without simulating.

        It may be called from anywhere, also from a system or a handler that it runs.
        """
        depth = self._settling
        try:
            self._settling = depth + 1
            self.run((_SETTLE, _SETTLE_WITHIN)[depth] if depth < 2 else (), dt)
        finally:
            self._settling = depth

    def step(self, count: int = 1) -> None:
        """Advance the simulation by fixed steps. Where only bodies move, several share one pass.

        A paused step runs only "input" and "interface". So does the step that pauses and the one that
        resumes, which keeps a menu's key from reaching the game.
        """
        while count > 0:
            if self._put_off:
                self.catch_up()
            depth = self._depth
            try:
                self._depth = depth + 1
                steps = self._step(count)
            finally:
                self._depth = depth
            count -= steps
            self.finished_steps += steps
        if self._put_off:
            self.catch_up()

    def put_off(self, action: Callable[[], object]) -> None:
        """Call `action` once no system is running: now, after this step, or after this "frame" phase."""
        self._put_off.append(action)
        self.catch_up()

    def catch_up(self) -> None:
        """Do what was put off, unless a system is running."""
        while self._put_off and not self._depth:
            try:
                self._depth = 1  # what an action puts off in turn waits for it
                self._put_off.pop(0)()
            finally:
                self._depth = 0

    def _step(self, most: int) -> int:
        """Returns how many steps it took."""
        world = self._world
        clock = world.resource(Clock)
        dt, steps = clock.timestep, 1
        self.run(("input",), dt)
        was_paused = not clock.rate
        if self._order["interface"]:
            self.run(("interface",), clock.real_timestep)
            world.events.flush()
        if was_paused or not clock.rate:
            self.settle()
            return steps
        self.run(("control",), dt)
        self.settle(dt)
        if most > 1 and self._can_batch():
            steps = min(most, _MOST_AT_ONCE)
        try:
            self.steps_at_once = steps
            self.run(("regions", "physics"), dt)
        finally:
            self.steps_at_once = 1
        try:
            world.events.flush()
            self.run(("react",), dt)
        finally:
            clock.tick(steps)  # the bodies have moved, whatever a handler or a system then raises
        return steps

    def _can_batch(self) -> bool:
        if self._batchable is None or self._put_off:
            return False
        return all(system.can_batch() for system in self._batchable)

    def _list_systems(self) -> None:
        self._order = {phase: tuple(systems.values()) for phase, systems in self._systems.items()}
        systems = [system for phase in _STEP for system in self._order[phase]]
        owners = [getattr(system, "__self__", system) for system in systems]
        batchable = [owner for owner in owners if isinstance(owner, Batchable)]
        self._batchable = batchable if len(batchable) == len(owners) else None

    def _recover(self) -> None:
        while self._interrupted:
            if isinstance(self._interrupted[-1], Rebuildable):
                self._interrupted[-1].rebuild()
            self._interrupted.pop()
        self._world.run_hooks()

    def _timed(self, system: Callable[..., T], *arguments: Any) -> T:
        """What a system runs in turn counts as its own time."""
        report, start = self.on_timed, time.perf_counter()
        if self._timing or report is None:
            return system(*arguments)
        try:
            self._timing = True
            result = system(*arguments)
        finally:
            self._timing = False
        report(system, time.perf_counter() - start)
        return result


def _key(system: System | Processor) -> Hashable:
    """A dataclass has no hash, and a bound method is a new object each time that it is named."""
    return system if isinstance(system, Hashable) else id(system)


def _as_system(given: System | Processor) -> System:
    """Checked now, since a faulty call in the middle of a step would not show who added the system."""
    if isinstance(given, type):
        raise InvalidValueError(
            f"a system is a function or an instance; give {given.__name__}(...), not the class"
        )
    if not callable(given):
        if not hasattr(given, "process"):
            raise InvalidValueError(f"a system is a function or an esper.Processor, not {given!r:.80}")
        return _adapt(given)
    try:
        with suppress(ValueError):  # compiled functions may have no signature
            signature(given, follow_wrapped=False).bind("world", "dt")
    except TypeError:
        name = getattr(given, "__name__", type(given).__name__)
        raise InvalidValueError(f"the system {name} must take two arguments, (world, dt)") from None
    return given


def _adapt(processor: Processor) -> System:
    takes_dt = bool(signature(processor.process).parameters)

    def system(world: World, dt: float) -> None:
        world.lend_to_esper(lambda: processor.process(*[dt][:takes_dt]))

    system.__name__ = type(processor).__name__
    return system
