"""A game's bindings win over the viewer's, and the viewer's pause is in recordings."""

import numpy as np
import pytest

from cubelet import App, Button, Camera, MeshRenderer, PointerMoved, Recording, RigidBody, Scrolled, Transform
from cubelet.cli import main, recordings
from tests.display.test_play import Scripted

CLICK = [Button("mouse_left", True), Button("mouse_left", False)]
DRAG = [CLICK[0], PointerMoved(0.6, 0.5, 0.1, 0), CLICK[1]]


def crate_app():
    app = App(size=(20, 20), threads=1)
    app.world.spawn(Camera(look_at=(0, 0, 0)), Transform((0, 0, 4)))
    app.world.spawn(Transform(), MeshRenderer(), name="Crate")
    return app


def effects(app, control, events, **options):
    """What the viewer did about some events."""
    seen = []
    display = Scripted([], events, lambda: (app.step(2), seen.append(app.paused)))
    app.run(display, fps=0, **options)
    found = {
        "p": seen[0],
        "3": app.camera_mode,
        "f2": app.overlays,
        "f11": app.fullscreen,
        "?": "center" in display.texts[-1],
        "mouse_left": "Crate" in str(display.texts[-1]),
    }
    moved = not np.array_equal(display.frames[0].world_from_camera, display.frames[-1].world_from_camera)
    return bool(found.get(control) or moved)


CASES = [*((key, key) for key in ("p", "3", "f2", "f11", "?")), ("mouse_left", CLICK), ("mouse_left", DRAG)]


@pytest.mark.parametrize(("control", "events"), [*CASES, ("scroll", [Scrolled(2)])])
def test_the_viewer_leaves_a_control_alone_once_it_is_bound_or_switched_off(control, events):
    assert effects(crate_app(), control, events)
    assert not effects(crate_app(), control, events, viewer_keys=False)
    app, values = crate_app(), []
    app.input.bind("mine", control)
    app.add_system(lambda world, dt: values.append(app.input.value("mine")))
    assert not effects(app, control, events)
    assert any(values)
    app.input.bind("mine")
    assert effects(app, control, events)


def test_a_camera_action_that_the_game_binds_works_without_the_viewers_keys():
    app = crate_app()
    app.input.bind("free_camera", "3")
    assert effects(app, "3", "3", viewer_keys=False)


def test_the_help_and_the_status_name_only_the_keys_that_are_the_viewers():
    app = crate_app()
    app.input.bind("menu", "escape", "p", "?", "1")
    app.run(display := Scripted("f1"), fps=0)
    assert "\nF7\tpause" in display.texts[0]["center"]
    assert "C or 2 3\tcamera" in display.texts[0]["center"]
    assert "quit" not in display.texts[0]["center"]
    assert display.texts[0]["bottom_left"] == "F1 help"
    app.run(display := Scripted([]), fps=0, viewer_keys=False)
    assert display.texts == [{}]


def test_a_display_is_told_whose_escape_is_and_when_to_fill_the_screen():
    app, told = crate_app(), []
    display = Scripted([], lambda: told.append(display.escape_quits), "f11", [], "f11")
    display.escape_quits, display.set_fullscreen = True, told.append
    app.input.bind("menu", "escape")
    app.fullscreen = True
    app.run(display, fps=0)
    assert told == [True, False, False, True]


def test_a_pause_by_key_ends_with_the_run_and_the_games_own_does_not():
    app = crate_app()
    app.run(Scripted("p", []), fps=0)
    assert not app.paused
    app.paused = True
    app.run(Scripted("f8", []), fps=0)
    assert (app.paused, app.time) == (True, 1 / 60)


def test_a_run_that_was_paused_by_key_replays_and_a_replay_can_be_held(tmp_path):
    def falling():
        app = crate_app()
        app.world.add(crate := app.find("Crate"), RigidBody())
        return app, app.world.get(crate, Transform)

    app, pose = falling()
    recording = app.input.record()
    three = lambda: app.step(3)  # noqa: E731
    app.run(Scripted(three, "p", three, "f8", three, "p", three), fps=0)
    recording.save(tmp_path / "run.json")
    assert recording.steps - 6 >= round(app.time * 60) >= 7

    again, same = falling()
    again.input.replay(Recording.load(tmp_path / "run.json"))
    again.run(Scripted("p", [], [], "f8", []), fps=60)
    again.step(recording.steps - 1)
    assert (again.time, same.position.tolist()) == (app.time, pose.position.tolist())
    assert not again.input.replaying


def test_a_recording_without_a_pause_keeps_its_older_form(tmp_path):
    app = App()
    recording = app.input.record()
    app.step(2)
    recording.save(tmp_path / "run.json")
    assert "paces" not in (tmp_path / "run.json").read_text()


def test_the_command_replays_a_run_that_ended_paused(tmp_path, capfd):
    app, scene, file = crate_app(), tmp_path / "scene.json", tmp_path / "run.json"
    app.world.add(app.find("Crate"), RigidBody())
    app.step(2)
    app.save(scene)
    app = App.load(scene)
    with recordings.recording(app, file):
        app.run(Scripted(lambda: app.step(3), "p", lambda: app.step(3)), fps=0)
    assert main(["run", str(scene), "--replay", str(file), "--display", "none", "--fps", "0"]) == 0
    assert "ended as they did when recorded" in capfd.readouterr().err
