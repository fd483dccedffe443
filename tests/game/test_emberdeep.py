"""The example game can be won, lost, saved and loaded."""

import pytest

from cubelet import Button, CubeObject, Recording, SceneChanged, Transform, UiBar, UiButton
from examples.emberdeep import ASSETS, make_game
from examples.emberdeep.parts import Fighter, Hero
from tests.game import player


@pytest.fixture
def app(tmp_path):
    with make_game(tmp_path / "save.json") as app:
        app.size = (160, 90)
        yield app


def get(app, name, kind):
    return app.world.get(app.find(name), kind)


@pytest.mark.slow
def test_the_recorded_run_wins(app):
    scenes, recording = [], Recording.load(player.RUN)
    app.world.events.subscribe(SceneChanged, lambda event: scenes.append(event.path.stem))
    app.input.replay(recording)
    app.step(recording.steps)
    assert (scenes, get(app, "Hero", Hero).has_won) == (["ruins", "deep", "save"], True), player.__doc__
    assert (app.world.name(app.ui.open_menu), app.warnings) == ("The Ember is yours!", [])


@pytest.mark.slow
def test_lava_fells_the_hero_and_a_save_brings_him_back_with_his_hole(app, tmp_path):
    assert not get(app, "Continue", UiButton).enabled
    app.change_scene("deep.json")
    whole = get(app, "Earth", CubeObject).box
    get(app, "Hero", Transform).position = (40, 0, 22)  # facing the earth to the south
    get(app, "Hero", Fighter).health = 1
    for key, steps in (("space", 10), ("escape", 1)):
        app.world.events.emit(Button(key, True))
        app.step(steps)
        app.world.events.emit(Button(key, False))
    dug = get(app, "Earth", CubeObject).box
    app.ui.press("Save")
    app.ui.press("Resume")

    get(app, "Hero", Transform).position = (20, 0, 27)
    app.step(90)
    assert app.world.name(app.ui.open_menu) == "You have fallen"
    app.ui.press("Load")
    app.run("none", frames=1, fps=0)
    assert (get(app, "Health", UiBar).value, app.paused) == (0.1, False)
    assert get(app, "Earth", CubeObject).box == dug != whole

    (tmp_path / "save.json").write_text("{")
    app.ui.press(app.world.spawn(UiButton("load")))
    assert app.world.name(app.ui.open_menu) == "Cannot load"


def test_it_has_under_500_lines():
    assert sum(len(path.read_bytes().splitlines()) for path in ASSETS.parent.rglob("*.py")) < 500
