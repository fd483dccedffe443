from dataclasses import dataclass
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cubelet_core.errors import InvalidValueError
from ecs.clock import Clock
from ecs.schedule import Phase, Schedule


@dataclass
class Note:
    """A system that compares by value, and so has no hash."""

    calls: list
    label: str

    def __call__(self, world, dt):
        self.calls.append(self.label)

    def timed(self, world, dt):
        self.calls.append(dt)


def test_systems_run_by_phase_and_then_as_added(world):
    schedule, calls = Schedule(world), []
    for phase in reversed(get_args(Phase)):
        schedule.add(Note(calls, phase), phase)
    schedule.add(Note(calls, "mine"))
    schedule.step()
    settle = ["geometry", "animation", "pivots", "prepare", "transforms", "bounds"]
    assert calls == ["input", "interface", "control", "mine", *settle, "regions", "physics", "react"]
    calls.clear()
    schedule.settle()
    assert calls == settle
    assert world.resource(Clock).steps == 1


def test_a_step_takes_the_worlds_present_clock(world):
    schedule, note = Schedule(world), Note([], "")
    schedule.add(note.timed)
    schedule.add(note.timed)
    schedule.step()
    world.set_resource(Clock(timestep=0.25))
    schedule.step()
    schedule.remove(note.timed)
    schedule.step()
    assert note.calls == [1 / 60, 0.25]
    assert (world.resource(Clock).steps, world.resource(Clock).time) == (2, 0.5)


def test_a_system_may_change_the_schedule(world):
    schedule, calls = Schedule(world), []
    removed = Note(calls, "removed")

    def once(world, dt):
        schedule.remove(once)
        schedule.remove(removed)
        schedule.add(Note(calls, "added"))

    schedule.add(once)
    schedule.add(removed)
    schedule.step()
    assert calls == []
    schedule.step()
    assert calls == ["added"]


def test_an_unknown_phase_lists_the_phases(world):
    with pytest.raises(
        InvalidValueError, match="no phase 'update'; the phases are input, interface, control"
    ):
        Schedule(world).add(print, "update")


@given(st.lists(st.floats(0, 0.1)))
def test_the_clock_loses_no_time(frames):
    clock = Clock()
    steps = sum(clock.steps_due(elapsed) for elapsed in frames)
    assert (steps + clock.blend) / 60 == pytest.approx(sum(frames), abs=1e-8)
    assert 0 <= clock.blend < 1


def test_the_clock_keeps_pace_and_caps_its_catching_up():
    clock = Clock()
    assert {clock.steps_due(1 / 60) for _ in range(1000)} == {1}
    assert [clock.steps_due(elapsed) for elapsed in (3600, 0, -1, float("nan"), 1 / 30)] == [6, 0, 0, 0, 2]
    assert Clock(timestep=2).steps_due(5) == 1
