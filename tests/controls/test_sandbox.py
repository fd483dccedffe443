import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from cubelet import App, CubeObject, Transform
from tests.controls.playing import play_at_random, poses, position, press

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "examples/voxel_sandbox.py"


def sandbox(file):
    example = runpy.run_path(str(SCRIPT))
    app = App(physics="rapier", size=(16, 12))
    example["populate"](app.world)
    app.add_system(example["Sandbox"](app, file))
    return app


def land(app):
    return app.world.get(app.find("Land"), CubeObject).box


def test_one_can_dig_a_shaft_not_build_into_oneself_build_ahead_and_resume(tmp_path):
    with sandbox(file := tmp_path / "game.json") as app:
        player = app.find("Player")
        app.world.get(player, Transform).position[::2] = 0.25  # the middle of a cell
        press(app, "down", steps=70)
        count = land(app).count
        for key, change in (("k", 0), ("j", -1), ("j", -2), ("k", -1)):
            press(app, key)
            app.step()
            assert land(app).count == count + change
        press(app, "up", steps=30)
        press(app, "k")
        press(app, "enter")
        assert land(app).count == count
        with App.load(file) as resumed:
            assert land(resumed) == land(app)
            assert position(resumed, resumed.find("Player")) == pytest.approx(position(app, player), abs=0.01)
    command = [sys.executable, SCRIPT, "--display", "none", "--frames", "2", "--file", file]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    assert subprocess.run(command, capture_output=True, check=True, env=environment).stderr == b""


def test_a_game_replays_to_the_same_voxels_and_place(tmp_path):
    with sandbox(tmp_path / "game.json") as app, sandbox(tmp_path / "game.json") as again:
        recording = app.input.record()
        press(app, "down", steps=30)
        untouched = land(app)
        play_at_random(app, [*"wwjjjk2", "space"], 40)
        again.input.replay(recording)
        again.step(recording.steps)
        assert land(again) == land(app) != untouched
        assert poses(again) == poses(app)


def test_the_pages_example_lifts_the_drone():
    names = {}
    exec(
        re.search(r"```python\n(.*?)```", (ROOT / "docs/controls.md").read_text("utf-8"), re.DOTALL)[1], names
    )
    # At 1.75 m/s, less the 0.35 s that it takes to get going.
    assert position(names["app"], names["app"].find("Drone"))[1] == pytest.approx(1.4 + 1.75 * 0.67, abs=0.05)
