"""The samples and the examples, exported and played. Pictures are left in out/browser, to be looked at."""

from pathlib import Path

import numpy as np
import pytest

import cubelet as cb
from scenes.samples import sample_scenes

ROOT = Path(__file__).parents[2]
POSITION = "app.world.get(app.find({!r}), cb.Transform).position"


def screenshot(tab, name):
    tab.page.screenshot(path=ROOT / "out/browser" / f"{name}.png")


def hold(tab, key, frames):
    tab.page.keyboard.down(key)
    tab.frames(frames)
    tab.page.keyboard.up(key)
    tab.frames(2)


@pytest.mark.parametrize("name", sample_scenes())
def test_a_samples_first_picture_is_the_desktops(visit, host, name, baseline_kernels):
    tab = visit(name).started()
    screenshot(tab, name)
    with cb.App.load(name, size=(640, 400), physics="rapier") as app:
        expected = app.render().color
    assert np.abs(tab.picture()[..., :3].astype(int) - expected[..., :3]).max() <= 2
    assert all(url.startswith((host, f"blob:{host}")) for url in tab.requests)
    assert tab.console == []


def test_the_cottages_toys_fall_and_rest(visit):
    tab = visit("cottage", size=(320, 200), dynamic_resolution=0).started()
    toys = (
        "[t.position for _, t, b in app.world.query(cb.Transform, cb.RigidBody) if b.body_type == 'dynamic']"
    )
    first = np.array(tab.python(toys))
    tab.run("app.step(900)")
    tab.frames(1)
    landed = np.array(tab.python(toys))
    tab.frames(60)
    screenshot(tab, "cottage-at-rest")
    assert len(first) >= 5
    assert np.median(first[:, 1] - landed[:, 1]) > 0.5
    assert (landed[:, 1] > 0).all()  # the lawn
    np.testing.assert_allclose(tab.python(toys), landed, atol=1e-3)


def test_keys_fly_the_drone(visit):
    tab = visit("drone", dynamic_resolution=0).started()
    start = np.array(tab.python(POSITION.format("Drone")))
    hold(tab, "Space", 30)
    risen = np.array(tab.python(POSITION.format("Drone")))
    hold(tab, "KeyW", 45)
    flown = np.array(tab.python(POSITION.format("Drone")))
    screenshot(tab, "drone-flown")
    assert risen[1] - start[1] > 0.3
    assert np.hypot(*(risen - start)[::2]) < 0.05
    assert np.hypot(*(flown - risen)[::2]) > 0.5


def test_keys_dig_a_hole_that_a_save_keeps(visit):
    tab = visit(ROOT / "examples/voxel_sandbox.py").started()
    count = "len(app.world.get(app.find('Land'), cb.CubeObject).box.voxels()[0])"
    tab.frames(90)
    whole, standing = tab.python(count), tab.python(POSITION.format("Player"))
    hold(tab, "ArrowDown", 35)
    for _ in range(6):
        hold(tab, "KeyJ", 2)
    screenshot(tab, "sandbox-dug")
    assert tab.python(count) == whole - 6
    assert tab.python(POSITION.format("Player"))[1] <= standing[1] + 0.01
    hold(tab, "Enter", 2)
    assert tab.reloaded().python(count) == whole - 6


def test_the_example_game_plays_from_its_menu_into_its_first_level(visit):
    tab = visit(ROOT / "examples/emberdeep").started()
    tab.frames(10)
    screenshot(tab, "game-title")
    assert tab.python("app.scene.name") == "title.json"
    hold(tab, "Enter", 2)
    tab.frames(10)
    assert tab.python("app.scene.name") == "ruins.json"
    start = np.array(tab.python(POSITION.format("Hero")))
    hold(tab, "KeyW", 40)
    hold(tab, "Space", 8)
    screenshot(tab, "game-level")
    reached = np.array(tab.python(POSITION.format("Hero")))
    assert np.linalg.norm(reached - start) > 2

    for key in ("Escape", "ArrowDown", "Enter"):  # Save
        hold(tab, key, 2)
    screenshot(tab, "game-saved")
    saved = tab.python(POSITION.format("Hero"))
    tab.reloaded().frames(2)
    for key in ("ArrowDown", "Enter"):  # Continue
        hold(tab, key, 2)
    np.testing.assert_allclose(tab.python(POSITION.format("Hero")), saved, atol=0.1)
    assert tab.console == []
