"""Which system runs when."""

import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from inspect import signature
from typing import Literal, Protocol, get_args

from cubelet_core.errors import InvalidValueError
from ecs.clock import Clock
from ecs.world import World

Phase = Literal[
    "input",
    "control",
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

SETTLE: tuple[Phase, ...] = ("prepare", "transforms", "bounds")
"""Brings everything that is derived up to date, without simulating."""
STEP: tuple[Phase, ...] = ("input", "control", *SETTLE, "regions", "physics", "react")
BEFORE_FRAME: tuple[Phase, ...] = ("frame", *SETTLE)
PER_CAMERA: tuple[Phase, ...] = ("camera", "draws", "raster")
FRAME: tuple[Phase, ...] = (*BEFORE_FRAME, *PER_CAMERA)


class Processor(Protocol):
    """An `esper.Processor`, whose `process` takes the step's seconds or nothing."""

    @property
    def process(self) -> Callable[..., object]: ...


class Schedule:
    """Systems run by phase, and within a phase in the order in which they were added."""

    def __init__(self, world: World) -> None:
        self.on_timed: Callable[[System, float], None] | None = None
        """If set, it is told each system that has run and the seconds that it took."""
        self._timing = False
        self._world = world
        world.ensure_resource(Clock)
        self._systems: dict[Phase, dict[Hashable, System]] = {phase: {} for phase in get_args(Phase)}

    def add(self, system: System | Processor, phase: Phase = "control") -> None:
        """Run `system(world, dt)` in `phase`. Adding it there again changes nothing."""
        if phase not in self._systems:
            raise InvalidValueError(f"there is no phase {phase!r}; the phases are {', '.join(self._systems)}")
        if _key(system) not in self._systems[phase]:  # a new dict, since the old one may be running
            self._systems[phase] = self._systems[phase] | {_key(system): _as_system(system)}

    def remove(self, system: System | Processor) -> None:
        for phase, systems in self._systems.items():
            self._systems[phase] = {key: kept for key, kept in systems.items() if key != _key(system)}

    def run(self, phases: tuple[Phase, ...], dt: float = 0.0) -> None:
        """A system added to the running phase waits for the next run; a removed one stops at once."""
        for phase in phases:
            systems = self._systems[phase]
            for key, system in systems.items():
                if self._systems[phase] is not systems and key not in self._systems[phase]:
                    continue
                if self.on_timed and not self._timing:  # phases that a system runs count as its own time
                    self._run_timed(system, dt, self.on_timed)
                else:
                    system(self._world, dt)

    def step(self) -> None:
        """Advance the simulation by one fixed step."""
        clock = self._world.resource(Clock)
        self.run(STEP[:-1], clock.timestep)
        try:
            self._world.events.flush()
            self.run(STEP[-1:], clock.timestep)
        finally:
            clock.tick()  # the bodies have moved, whatever a handler or a system then raises

    def _run_timed(self, system: System, dt: float, report: Callable[[System, float], None]) -> None:
        self._timing, start = True, time.perf_counter()
        try:
            system(self._world, dt)
        finally:
            self._timing = False
        report(system, time.perf_counter() - start)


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
