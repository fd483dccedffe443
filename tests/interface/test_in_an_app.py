import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from cubelet import App, Button, Recording, UiNode, UiText
from cubelet.cli import main
from cubelet_core.assets.images import load_image
from tests.interface.making import click, over, tap
from tests.scenes.making import entity, get, load

ROOT = Path(__file__).parents[2]


@pytest.fixture
def title(tmp_path):
    page = (ROOT / "docs/interface.md").read_text("utf-8")
    (tmp_path / "title.json").write_text(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    (tmp_path / "level1.json").write_text(json.dumps({"entities": [{"name": "Hero"}]}))
    return tmp_path / "title.json"


def button(app, label):
    return next(entity for entity, text in app.world.query(UiText) if text.text == label)


def game(size):
    app, log = App(size=size, threads=1), []

    def pause():
        app.paused = True
        app.ui.menu("Paused", {"Resume": resume, "Options": options}, back="Resume")

    def resume():
        app.paused = False

    def options():
        app.ui.menu("Options", {name: lambda name=name: (log.append(name), pause()) for name in "ABCD"})

    app.input.bind("pause", "escape")
    app.add_system(lambda world, dt: app.input.pressed("pause") and pause())
    return app, log


def test_clicks_and_keys_in_a_paused_game_replay_at_another_size(tmp_path):
    app, log = game((640, 120))
    recording = app.input.record()
    tap(app, "escape")
    click(app, button(app, "Options"))
    click(app, button(app, "C"))
    tap(app, "up", "enter", "down", "enter", "escape")
    app.step(5)
    assert (log, app.paused, app.time) == (["C", "B"], False, pytest.approx(7 / 60))
    recording.save(tmp_path / "run.json")
    again, replayed = game((30, 400))
    again.input.replay(Recording.load(tmp_path / "run.json"))
    again.run("none", frames=recording.steps, fps=0)
    assert (replayed, again.time) == (log, app.time)


def test_a_menu_and_its_focus_survive_a_snapshot_and_a_save(title):
    app, pressed = App.load(title), []
    tap(app, "down")
    picture, snapshot = app.render(ui=True).color, app.snapshot()
    app.save(saved := title.with_name("saved.toml"))
    app.world.despawn(button(app, "Play"))
    tap(app, "down")
    app.restore(snapshot)
    for each in (app, App.load(saved)):
        assert np.array_equal(each.render(ui=True).color, picture)
        each.ui.on("credits", lambda: pressed.append("credits"))
        tap(each, "enter")
        assert (each.ui.open_menu, each.warnings) == (None, [])
    assert pressed == ["credits"] * 2


def test_a_display_of_ones_own_sees_the_menu_gets_the_pointer_back_and_can_quit(title):
    app = App.load(title)
    app.hud.capture_pointer = True
    events = [over(app, button(app, "Quit")), Button("mouse_left", True), Button("mouse_left", False)]
    frames, captures = [], []

    class Own:
        should_exit, capture_pointer = False, captures.append

        def poll(self):
            return [events.pop(0)] if events and frames else []

        def show(self, frame, texts):
            frames.append((frame, list(captures)))

        def close(self): ...

    first = app.render(ui=True).color
    app.run(Own(), frames=1000, fps=120)
    assert (np.array_equal(frames[0][0].color, first), frames[0][1], len(frames) < 1000) == (True, [], True)


def test_a_scenes_button_changes_the_scene_and_a_faulty_one_leaves_the_menu(title, capsys):
    app, level = App.load(title), title.with_name("level1.json")
    level.rename(away := title.with_name("away.json"))
    tap(app, "enter")
    assert (app.ui.open_menu, ["level1.json" in each for each in app.warnings]) == (app.find("Title"), [True])
    assert (main(["check", str(title)]), "level1.json" in capsys.readouterr().out) == (1, True)
    away.rename(level)
    tap(app, "enter")
    assert ([app.world.name(each) for each in app.world.entities()], app.ui.open_menu) == (["Hero"], None)


def test_a_save_in_another_folder_respells_a_buttons_scene_but_not_a_games_own(title):
    @dataclass
    class Door:
        scene: str

    app = App.load(title, components=[Door])
    app.world.spawn(Door("level1.json"))
    app.save(saved := title.parent / "saves/a.json")
    assert re.findall(r'"scene": "(.*?)"', saved.read_text()) == ["../level1.json", "level1.json"]


def test_the_command_line_draws_it_on_request(title, tmp_path, capsysbinary):
    for name, options in (("a.png", []), ("b.png", ["--ui"])):
        assert main(["render", str(title), "-o", str(tmp_path / name), *options]) == 0
        assert np.array_equal(
            load_image(tmp_path / name).pixels, App.load(title).render(ui=bool(options)).color
        )
    assert main(["render", str(title), "-o", "-", "--ui"]) == 0
    assert re.search(rb"> +Play +<", capsysbinary.readouterr().out)


def test_check_finds_the_missing_image_of_a_hidden_node(tmp_path, capsys):
    hidden = entity("Icon", UiNode={"visible": False, "width": "10%"}, UiImage={"path": "gone.png"})
    (tmp_path / "a.json").write_text(json.dumps({"entities": [hidden]}))
    assert main(["check", str(tmp_path / "a.json")]) == 1
    assert "UiImage.path: 'gone.png' is not found" in capsys.readouterr().out


def test_older_scenes_and_classes_keep_these_names(tmp_path):
    @dataclass
    class UiBar:
        lives: int = 1

    app = load(tmp_path, entity("Old", UiBar={"lives": 3}, UiText={"size": "big"}), components=[UiBar])
    assert (get(app, "Old", UiBar), len(app.warnings), any(app.world.query(UiNode))) == (UiBar(3), 1, False)


def test_working_a_menu_imports_neither_pygame_nor_pillow():
    code = """if True:
        import sys
        from cubelet import App, Button
        app = App()
        app.step()
        assert "systems.interface.system" not in sys.modules
        app.ui.menu("Title", {"Play": lambda: print("played", {"PIL", "pygame"} & set(sys.modules))})
        app.world.events.emit(Button("enter", True))
        app.step()
    """
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)
    assert done.stdout == "played set()\n"
