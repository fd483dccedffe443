"""Freezes a small game with the documented command, and plays it from another folder."""

import json
import os
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

from tests.audio.tones import write_wav
from tests.unattended import ROOT

pytestmark = pytest.mark.skipif(not os.environ.get("CUBELET_FREEZE"), reason="`make test-frozen` runs it")

LEVEL = {
    "entities": [
        {"components": {"Transform": {"position": [0, 4, -9], "rotation": [20, 0, 0]}, "Camera": {}}},
        {"components": {"Light": {"lightType": "directional", "directionZ": 1, "intensity": 3}}},
        {"components": {"Transform": {"scale": [12, 1, 12]}, "MeshRenderer": {}, "Collider": {}}},
        {"components": {"Transform": {"position": [2, 1, 0]}, "MeshRenderer": {"modelPath": "sail.obj"}}},
        {"components": {"Sound": {"audioPath": "hum.wav", "autoplay": True, "loop": True, "is3D": False}}},
        {
            "name": "Crate",
            "components": {"Transform": {"position": [0, 2, 0]}, "MeshRenderer": {}, "RigidBody": {}},
        },
    ]
}
MAIN = """
import json
from cubelet import App, Transform, UiNode, UiText
from mygame import ASSETS

app = App.load(ASSETS / "level.json", assets=ASSETS)
app.world.spawn(UiNode(), UiText("Frozen"))
app.step(90)
app.run("window", frames=30)
print(json.dumps({
    "engine": app.physics.engine,
    "height": round(app.world.get(app.find("Crate"), Transform).position[1], 1),
    "shown": len(app.render().boxes),
    "path": app.navigation.find_path((-4, 1, 3), (4, 1, 3)).length,
    "warnings": app.warnings + App.load("cottage").warnings,
}))
"""


def test_a_frozen_game_has_its_kernels_assets_and_sound_and_no_pybullet(tmp_path):
    (assets := tmp_path / "mygame/assets").mkdir(parents=True)
    page = (ROOT / "docs/shipping.md").read_text("utf-8")
    (assets.parent / "__init__.py").write_text(re.findall(r"```py\n(.*?)```", page, re.DOTALL)[0])
    (assets.parent / "__main__.py").write_text(MAIN)
    (assets / "level.json").write_text(json.dumps(LEVEL))
    (assets / "sail.obj").write_text("v 0 0 0\nv 0 2 0\nv 1 0 0\nf 1 2 3\n")
    write_wav(assets / "hum.wav", np.full((4410, 2), 1234))
    _, *options = shlex.split(re.findall(r"^pyinstaller .*", page, re.MULTILINE)[0])
    subprocess.run([sys.executable, "-m", "PyInstaller", *options], cwd=tmp_path, check=True)

    (elsewhere := tmp_path / "elsewhere").mkdir()
    assets.parent.rename(tmp_path / "sources")
    game = (tmp_path / "dist/mygame").rename(tmp_path / "moved")
    drivers = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "disk", "SDL_DISKAUDIOFILE": "mixed.raw"}
    done = subprocess.run([game / "mygame"], cwd=elsewhere, env=drivers, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    assert json.loads(done.stdout) == {"engine": "rapier", "height": 1, "shown": 3, "path": 8, "warnings": []}
    assert set(np.fromfile(elsewhere / "mixed.raw", "<i2").tolist()) - {0} == {1234}
    assert not [*game.rglob("pybullet*"), *game.rglob("*ffmpeg*"), *game.rglob("distributed")]
    for build in (ROOT / "cubelet_core/raster").glob("_*.so"):  # players have other processors
        assert list(game.rglob(build.name))
