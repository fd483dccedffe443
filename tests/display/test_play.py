"""The viewer's keys and reloading, on a display of the user's own."""

import json

import numpy as np
import pytest
from PIL import Image

from cubelet import (
    App,
    Button,
    Camera,
    Clock,
    CubeBox,
    InvalidValueError,
    MeshRenderer,
    PointerMoved,
    Transform,
    save_voxels,
)
from cubelet.cli import reloading
from cubelet.cli.reloading import Reloader
from cubelet.play.loop import play


class Scripted:
    """Each item of its script is one frame's input: events, a key to tap, or a function to call."""

    def __init__(self, *script):
        self.script, self.frames, self.texts, self.captures, self.closed = list(script), [], [], [], False

    @property
    def should_exit(self):
        return not self.script

    def poll(self):
        item = self.script.pop(0)
        if callable(item):
            item()
            return []
        return [Button(item, True), Button(item, False)] if isinstance(item, str) else item

    def show(self, frame, texts):
        self.frames.append(frame)
        self.texts.append(texts)

    def capture_pointer(self, captured):
        self.captures.append(captured)

    def close(self):
        self.closed = True


@pytest.fixture
def app():
    with App(size=(20, 20), threads=1) as app:
        app.world.spawn(Camera(look_at=(0, 0, 0)), Transform((0, 0, 4)))
        app.world.spawn(Transform(), MeshRenderer(mesh_id="cube"), name="Crate")
        yield app


def run(app, *script):
    app.run(display := Scripted(*script), fps=0)
    assert display.closed
    return display


def test_a_game_writes_on_screen_and_into_the_help(app):
    app.hud.status, app.hud.help["K"] = "all well", "kick"
    app.hud.write("score", "3 points", "top")
    app.hud.write("lives", "2 lives", "top")
    texts = run(app, [], lambda: app.hud.clear("score"), "?", "f1", "f10").texts
    assert [text.get("top") for text in texts[:2]] == ["3 points\n2 lives", "2 lives"]
    assert texts[0]["bottom_left"].startswith("all well | ")
    assert "K\tkick\nF1" in texts[2]["center"]
    assert ("center" in texts[3], texts[4]) == (False, {})
    with pytest.raises(InvalidValueError, match="not 'middle'"):
        app.hud.write("score", "", "middle")


def test_pause_stops_time_and_a_single_step_is_one(app):
    steps = []
    app.add_system(lambda world, dt: steps.append(world.resource(Clock).steps), "frame")
    app.run(display := Scripted("p", [], ".", [], "f8", "p", [], []), fps=40)
    assert (steps[:5], steps[-1] > 2) == ([0, 0, 1, 1, 2], True)
    assert ["paused" in texts["bottom_left"] for texts in display.texts] == [True] * 5 + [False] * 3


def test_keys_switch_overlays(app):
    run(app, "f2", "f3", "f6", "f3")
    assert app.overlays == {"bounds", "times"}


def test_a_click_names_an_entity_and_a_drag_does_not(app):
    down, up = Button("mouse_left", True), Button("mouse_left", False)
    drag = [down, PointerMoved(0.5, 0.5, 0.02, 0), PointerMoved(0.5, 0.5, -0.02, 0), up]
    texts = run(app, [], drag, [down, up], [PointerMoved(0, 0, 0, 0), down, up]).texts
    notices = [text["bottom_left"].rpartition("\n")[0] for text in texts]
    assert notices[1:] == ["", f"{app.world.describe(app.find('Crate'))}, 3.50 m ahead", "Nothing there"]


def test_the_pointer_is_let_go_while_paused(app):
    app.hud.capture_pointer = True
    assert run(app, [], [], "p", "p").captures == [True, False, True]


def test_a_screenshot_is_the_frame_on_screen_and_replaces_no_file(app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cubelet.png").touch()
    display = run(app, [], "f9")
    assert "Saved cubelet-2.png" in display.texts[1]["bottom_left"]
    assert np.array_equal(Image.open("cubelet-2.png").convert("RGBA"), display.frames[0].color)


def test_an_unknown_display_is_refused(app):
    with pytest.raises(InvalidValueError, match="not 'tv'"):
        app.run("tv")


@pytest.fixture
def watch(tmp_path, monkeypatch):
    """Plays scene.json, and gives the middle pixel's strongest channel and the message after each edit."""
    monkeypatch.setattr(reloading, "_PERIOD", 0)

    def watch(*edits):
        display = Scripted("f3", *(item for edit in edits for item in (edit, [], [])))
        with Reloader(lambda: App.load(tmp_path / "scene.json", size=(41, 41), threads=1)) as reloader:
            play(reloader.app, display, None, 0, reloader.poll)
            assert reloader.app.overlays == {"pivots"}
        channels = ["rgb"[frame.color[23, 17, :3].argmax()] for frame in display.frames[::3]]
        return channels, [texts.get("top", "") for texts in display.texts[::3]]

    return watch


def write_scene(folder, *others, **camera):
    eye = {"Transform": {"position": [0, 0, 4]}, "Camera": {"lookAt": [0, 0, 0], **camera}}
    entities = [{"components": components} for components in (eye, *others)]
    (folder / "next.json").write_text(json.dumps({"entities": entities}))
    (folder / "next.json").replace(folder / "scene.json")


def test_a_broken_edit_shows_its_error_and_the_last_good_scene_goes_on(watch, tmp_path):
    write_scene(tmp_path, backgroundColor=[1, 0, 0])
    channels, messages = watch(
        lambda: write_scene(tmp_path, backgroundColor=[0, 1, 0]),
        lambda: (tmp_path / "scene.json").write_text("{"),
        (tmp_path / "scene.json").unlink,
        lambda: write_scene(tmp_path, backgroundColor=[1, 0, 0], near=5, far=1),
        lambda: write_scene(tmp_path, backgroundColor=[0, 0, 1]),
    )
    assert channels == ["r", "g", "g", "g", "g", "b"]
    assert [message.startswith("Not reloaded") for message in messages] == [0, 0, 1, 1, 1, 0]
    assert ("no such file" in messages[3], "far" in messages[4]) == (True, True)


def test_an_asset_that_arrives_or_changes_is_picked_up(watch, tmp_path):
    def model(*color):
        box = CubeBox.from_voxels(np.zeros((1, 3), int), np.array([(*color, 255)], np.uint8))
        return lambda: save_voxels(tmp_path / "a.vox", box)

    write_scene(tmp_path, {"CubeObject": {"modelPath": "a.vox", "voxelSize": 2}}, backgroundColor=[0, 0, 1])
    assert watch(model(255, 0, 0), model(0, 255, 0))[0][1:] == ["r", "g"]
