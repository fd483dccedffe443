import itertools

import numpy as np
import pytest

from cubelet import App, Axis, Button, Recording, Transform
from cubelet.cli import main
from cubelet_core.physics.backends import installed_engines


def poses(app):
    columns = app.world.columns(Transform)
    return columns.position.tobytes() + columns.rotation.tobytes()


def play_at_random(app, keys, rounds):
    """Keys change and pictures are taken at uneven times, as on a display."""
    chance = np.random.default_rng(2)
    for _ in range(rounds):
        app.world.events.emit(Button(str(chance.choice(keys)), bool(chance.random() < 0.55)))
        app.world.events.emit(Axis("pad_right_x", chance.uniform(-1, 1)))
        app.render()
        app.step(int(chance.integers(0, 12)))


@pytest.mark.parametrize("engine", installed_engines())
def test_a_flight_replays_to_the_same_bits_and_pixels_however_often_it_was_drawn(engine, tmp_path):
    with App.load("drone", physics=engine, size=(32, 24)) as app:
        start, recording = poses(app), app.input.record()
        play_at_random(app, [*"wwwdfrc22", "up"], 150)
        recording.save(tmp_path / "flight.json")
        end, picture = poses(app), app.render().color
    assert end != start
    for camera in (None, "free"):
        with App.load("drone", physics=engine, size=(32, 24), camera=camera) as app:
            app.input.replay(Recording.load(tmp_path / "flight.json"))
            app.step(recording.steps)
            assert poses(app) == end
            assert camera or (app.render().color == picture).all()


def test_the_command_line_records_replays_and_notices_another_ending(tmp_path, capsys, monkeypatch):
    presses = itertools.chain([[Button("w", True)], [Button("e", True)]], itertools.repeat([]))
    file, quickly = str(tmp_path / "flight.json"), ["--display", "none", "--fps", "0", "--size", "16x12"]
    with monkeypatch.context() as patch:
        patch.setattr("cubelet_core.display.interface.NoDisplay.poll", lambda self: next(presses))
        assert main(["run", "drone", *quickly, "--frames", "40", "--record", file]) == 0
    assert main(["run", "drone", *quickly, "--replay", file]) == 0
    assert "40 steps ended as they did" in capsys.readouterr().err

    recording = Recording.load(file)
    del recording.changes[1]
    recording.save(file)
    assert main(["run", "drone", *quickly, "--replay", file]) == 1
    assert "ended differently" in capsys.readouterr().err
