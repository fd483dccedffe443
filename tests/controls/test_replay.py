import itertools

import pytest

from cubelet import App, Button, Recording
from cubelet.cli import main
from cubelet_core.physics.backends import installed_engines
from tests.controls.playing import play_at_random, poses


@pytest.mark.parametrize("engine", installed_engines())
def test_a_flight_replays_to_the_same_bits_and_pixels_however_often_it_was_drawn(engine, tmp_path):
    with App.load("drone", physics=engine, size=(32, 24)) as app:
        start, recording = poses(app), app.input.record()
        play_at_random(app, [*"wwwdfrc22", "up"], 70)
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

    recording.outcome = recording.outcome[-8:]  # as 0.1.0 wrote it
    recording.save(file)
    assert main(["run", "drone", *quickly, "--replay", file]) == 0
    assert "another release" in capsys.readouterr().err
