"""Dynamic resolution, against a model of a machine whose frames cost a fixed part and a part per pixel."""

import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cubelet as cb
from cubelet.cli import main
from cubelet.play import loop
from cubelet.play.resolution import DynamicResolution, rate_to_hold
from cubelet_core.display.interface import NoDisplay

FULL = (1280, 720)
BUDGET = 1 / 30


def played(seconds, cost, noise=0.0):
    """Each frame's time, size and work. `cost(now, share of pixels)` is that of simulating and drawing."""
    resolution, now, frames, chance = DynamicResolution(30), 0.0, [], random.Random(1)
    while now < seconds:
        size = resolution.size(FULL)
        stretch = 1 + chance.uniform(-noise, noise)
        simulation, drawing = (stretch * part for part in cost(now, size[0] * size[1] / (FULL[0] * FULL[1])))
        resolution.note_frame(now, simulation + drawing, drawing)
        frames.append((now, size, simulation + drawing))
        now += max(simulation + drawing, 1 / 60)
    return frames


def changes(frames, after=0.0):
    return [now for (_, was, _), (now, size, _) in itertools.pairwise(frames) if size != was and now > after]


@given(st.floats(0, 0.01), st.floats(0, 0.005), st.floats(0.001, 0.1))
def test_a_steady_load_settles_on_one_size_that_holds_the_rate(simulation, geometry, pixels):
    frames = played(30, lambda now, share: (simulation, geometry + pixels * share), noise=0.05)
    assert len(changes(frames, after=4)) <= 1
    assert frames[-1][2] <= BUDGET
    # It is no smaller than need be: it is whole, or half as many pixels again would be near the limit.
    size = frames[-1][1]
    share = size[0] * size[1] / (FULL[0] * FULL[1])
    assert size == FULL or simulation + 1.5 * (geometry + pixels * share) > 0.75 * BUDGET


def test_the_size_comes_back_when_the_load_has_gone():
    frames = played(12, lambda now, share: (0.003, (0.09 if 2 < now < 6 else 0.01) * share))
    assert all(size == FULL for now, size, _ in frames if now < 2 or now > 8)
    assert all(work <= BUDGET for now, _, work in frames if 3.5 < now < 6)


def test_single_slow_frames_change_nothing():
    count = itertools.count()
    assert changes(played(20, lambda now, share: (0.002, 0.01 if next(count) % 7 else 0.4))) == []


def test_a_slow_simulation_does_not_blur_the_picture_for_nothing():
    assert changes(played(10, lambda now, share: (0.06, 0.005 * share))) == []


def test_a_size_that_keeps_failing_is_tried_ever_more_rarely():
    """Past some size a cache overflows, which no estimate foresees."""
    frames = played(300, lambda now, share: (0.002, 0.02 * share + 0.03 * (share > 0.7)))
    assert len(changes(frames, after=100)) <= 2 * (200 / 32 + 1)
    assert sum(work > BUDGET for now, _, work in frames if now > 100) < 0.02 * len(frames)


def test_it_keeps_the_shape_and_has_a_least_size():
    width, height = played(10, lambda now, share: (0, share))[-1][1]
    assert (width, height) == (round(1280 * 0.9**11), round(720 * 0.9**11))


@pytest.mark.parametrize(
    ("asked_for", "fps", "by_default", "held"),
    [
        (None, 60, 0, 0),
        (None, 60, 30, 30),
        (0, 60, 30, 0),
        (True, 50, 0, 50),
        (True, 0, 0, 60),
        (90, 20, 0, 20),
    ],
)
def test_the_rate_to_hold(asked_for, fps, by_default, held):
    display = NoDisplay()
    display.dynamic_resolution = by_default
    assert rate_to_hold(asked_for, fps, display) == held


@pytest.mark.parametrize("rate", [-1, float("nan"), float("inf"), "30"])
def test_a_rate_that_is_none_is_refused(rate):
    with cb.App() as app, pytest.raises(cb.InvalidValueError, match="dynamic_resolution"):
        app.run("none", frames=1, dynamic_resolution=rate)


class SlowDisplay(NoDisplay):
    """It has a clock of its own, on which showing a pixel takes a microsecond."""

    def __init__(self):
        self.now, self.sizes = 0.0, []

    def drive(self, tick, fps):
        while tick(self.now):
            pass

    def show(self, frame, texts):
        self.sizes.append(frame.size)
        self.now += 1e-6 * frame.size[0] * frame.size[1]


def test_any_display_gets_smaller_frames_and_the_app_keeps_its_size(monkeypatch):
    display = SlowDisplay()
    monkeypatch.setattr(loop.time, "perf_counter", lambda: display.now)
    with cb.App(size=(400, 200)) as app:
        app.run(display, frames=30, dynamic_resolution=30)
        assert app.size == app.render().size == display.sizes[0] == (400, 200)
    width, height = display.sizes[-1]
    assert BUDGET / 2 < 1e-6 * width * height < BUDGET
    assert width / height == pytest.approx(2, abs=0.02)


def test_the_command_takes_the_option(monkeypatch):
    rates = []
    monkeypatch.setattr(loop, "DynamicResolution", rates.append)
    assert main(["run", "origins", "--display", "none", "--frames", "1", "--dynamic-resolution", "24"]) == 0
    assert rates == [24]
