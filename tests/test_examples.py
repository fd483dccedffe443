"""Every example runs without a screen, and does what it says."""

import ast
import json
import re
import runpy
import sys

import numpy as np
import pytest

from cubelet import Animator, App, MeshRenderer, Transform, UiText
from tests.scenes.making import get, write_box
from tests.unattended import ROOT, run_script

EXAMPLES = ROOT / "examples"
SCRIPTS = sorted(path.name for path in EXAMPLES.glob("*.py"))
ARGUMENTS = {"galaxy.py": ("--stars", 2000), "dataset.py": ("--count", 1)}
SAYS = {
    "dataset.py": "wrote 1 pictures",
    "drone_env.py": "episode 2: reached",
    "drone_vector_env.py": "reached [1-9]",
}


@pytest.fixture
def play(monkeypatch):
    """Runs an example with `player(app)` in place of `app.run()`."""

    def play(script, player, *arguments):
        played = []
        monkeypatch.setattr(App, "run", lambda app: played.append(player(app)))
        monkeypatch.setattr(sys, "argv", [script, *arguments])
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        assert len(played) == 1

    return play


@pytest.mark.slow
@pytest.mark.parametrize("script", SCRIPTS)
def test_it_runs_without_a_warning_and_shows_something(script, tmp_path):
    if script.endswith("_env.py"):
        pytest.importorskip("gymnasium")
    done = run_script(EXAMPLES / script, *ARGUMENTS.get(script, ()), folder=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(SAYS.get(script, "entities in view: [1-9]"), done.stdout)


@pytest.mark.parametrize(
    "script", [*SCRIPTS, *(f"emberdeep/{path.name}" for path in sorted(EXAMPLES.glob("emberdeep/*.py")))]
)
def test_it_imports_nothing_private(script):
    nodes = list(ast.walk(ast.parse((EXAMPLES / script).read_text("utf-8"))))
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    assert modules - sys.stdlib_module_names <= {"cubelet", "numpy", "esper", "gymnasium", "emberdeep"}


def test_the_readme_lists_them_all():
    listed = re.findall(r"^\| \[`(.*?)`\]", (EXAMPLES / "README.md").read_text("utf-8"), re.MULTILINE)
    assert sorted(listed) == sorted([*SCRIPTS, "emberdeep", *(path.name for path in EXAMPLES.glob("*.json"))])


def test_the_seesaw_throws_the_parcel():
    with App.load(EXAMPLES / "seesaw.json") as app:
        app.step(84)
        assert (get(app, "Parcel", Transform).position[1] > 3, app.warnings) == (True, [])


def test_the_fountain_holds_as_many_drops_as_fly_at_once(play):
    def player(app):
        app.step(150)
        drops = len(list(app.world.query(MeshRenderer))) - 1
        assert drops == pytest.approx(60 * 2 * 9 / 9.81, abs=3)

    play("fountain.py", player)


def test_each_star_keeps_its_distance_and_turns_by_it(play):
    def player(app):
        def places():
            x, _, z = app.world.columns(Transform).position[app.world.rows(Transform, MeshRenderer)].T
            return x + 1j * z

        app.step()
        before = places()
        app.step(60)
        assert places() == pytest.approx(before * np.exp(0.5j / np.sqrt(1 + abs(before))))

    play("galaxy.py", player, "--stars", "50")


def test_the_coin_game_scores_coins_and_crashes_and_can_be_won(play):
    def player(app):
        world, hero = app.world, app.find("Hero")
        (_, label), *_ = world.query(UiText)
        app.input.set("right")
        app.step(30)
        assert app.time == 0
        app.ui.press("Play")
        app.step(30)
        assert world.get(hero, Animator).clip == "Run"
        app.step(60)  # over one coin, and off the edge
        app.input.set("right", None)
        app.step(120)
        assert (label.text, world.get(hero, Animator).clip) == ("Score 10", "Idle")

        world.get(hero, Transform).position = (0, 0, 2)  # beside a crate
        app.input.set("right")
        app.step(18)
        app.input.set("right", None)
        assert label.text == "Score 5"

        for _, looks, coin in world.query(MeshRenderer, Transform):
            if looks.mesh_id == "torus":
                world.get(hero, Transform).position = coin.position
                app.step(2)
        assert (label.text, world.name(app.ui.open_menu)) == ("Score 75", "You have them all!")
        app.ui.press("Play")
        assert (sum(looks.mesh_id == "torus" for _, looks in world.query(MeshRenderer)), app.warnings) == (
            8,
            [],
        )

    play("coin_game.py", player)


def test_the_datasets_labels_agree_with_its_masks_and_camera(tmp_path):
    write_box(tmp_path / "slab.glb", (10, 10, 10), (14, 12, 11))
    assert run_script(EXAMPLES / "dataset.py", "slab.glb", "--count", 1, folder=tmp_path).returncode == 0
    (label,) = json.loads((tmp_path / "dataset/labels.json").read_text())
    (slab,) = label["objects"]
    with np.load(tmp_path / "dataset/0.npz") as arrays:
        rows, columns = arrays[str(slab["id"])].nonzero()
        depth = arrays["depth"][rows, columns]
    assert slab["name"] == "slab"
    assert slab["box"] == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    seen = depth * np.linalg.solve(label["intrinsics"], [columns, rows, np.ones_like(rows)])
    heights = np.array(label["world_from_camera"])[1] @ [*seen, np.ones_like(rows)]
    assert (heights.min(), heights.max()) == pytest.approx((0, 2 / 4), abs=0.02)
