"""`App.paused`, `App.time_scale` and the "interface" phase."""

import pytest

from cubelet import App, InvalidValueError


def test_a_paused_step_takes_input_and_runs_only_the_interface():
    app, seen = App(), []
    for phase in ("interface", "control", "react"):
        app.add_system(lambda world, dt, phase=phase: seen.append((phase, app.input.pressed("jump"))), phase)
    app.paused = True
    app.input.set("jump")
    app.step(2)
    assert seen == [("interface", True), ("interface", False)]
    assert app.time == 0


def test_the_key_that_pauses_or_resumes_does_not_reach_the_game():
    app, jumps = App(), []

    def menu(world, dt):
        app.paused ^= app.input.pressed("jump")

    app.add_system(menu, "interface")
    app.add_system(lambda world, dt: jumps.append(app.input.pressed("jump")))
    for value in (None, 1, None, 1, 1):
        app.input.set("jump", value)
        app.step()
    assert jumps == [False, False]


@pytest.mark.parametrize(
    ("scale", "steps", "menu_steps"), [(0.25, 3, 3), (1, 12, 12), (3, 36, 36), (0, 0, 12)]
)
def test_the_time_scale_sets_how_many_steps_a_run_takes(scale, steps, menu_steps):
    app, real = App(size=(8, 8)), []
    app.add_system(lambda world, dt: real.append(dt), "interface")
    app.time_scale = scale
    app.run("none", frames=12, fps=0)
    assert app.time == pytest.approx(steps / 60)
    assert (len(real), sum(real)) == (menu_steps, pytest.approx(12 / 60))


@pytest.mark.parametrize("scale", [-1, 101, float("nan"), "2", None])
def test_a_bad_time_scale_is_refused(scale):
    with pytest.raises(InvalidValueError, match="time_scale"):
        App().time_scale = scale
