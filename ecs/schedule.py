"""Which system runs when."""

from collections.abc import Callable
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
    "raster",
]
System = Callable[[World, float], object]

SETTLE: tuple[Phase, ...] = ("prepare", "transforms", "bounds")
"""Brings everything that is derived up to date, without simulating."""
STEP: tuple[Phase, ...] = ("input", "control", *SETTLE, "regions", "physics", "react")
FRAME: tuple[Phase, ...] = ("frame", *SETTLE, "camera", "raster")


class Processor(Protocol):
    """An `esper.Processor`, whose `process` takes the step's seconds or nothing."""

    @property
    def process(self) -> Callable[..., object]: ...


class Schedule:
    """Systems run by phase, and within a phase in the order in which they were added."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._clock = world.ensure_resource(Clock)
        self._systems: dict[Phase, dict[System | Processor, System]] = {
            phase: {} for phase in get_args(Phase)
        }

    def add(self, system: System | Processor, phase: Phase = "control") -> None:
        """Run `system(world, dt)` in `phase`. Adding it there again changes nothing."""
        if phase not in self._systems:
            raise InvalidValueError(f"there is no phase {phase!r}; the phases are {', '.join(self._systems)}")
        # A new dict, so that a system can add or remove systems while its phase runs.
        self._systems[phase] = self._systems[phase] | {system: system if callable(system) else _adapt(system)}

    def remove(self, system: System | Processor) -> None:
        for phase, systems in self._systems.items():
            self._systems[phase] = {key: run for key, run in systems.items() if key != system}

    def run(self, phases: tuple[Phase, ...], dt: float = 0.0) -> None:
        for phase in phases:
            for system in self._systems[phase].values():
                system(self._world, dt)

    def step(self) -> None:
        """Advance the simulation by one fixed step."""
        self.run(STEP, self._clock.timestep)
        self._clock.tick()


def _adapt(processor: Processor) -> System:
    from inspect import signature

    takes_dt = bool(signature(processor.process).parameters)
    return lambda world, dt: world.lend_to_esper(lambda: processor.process(*[dt][:takes_dt]))
