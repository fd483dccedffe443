"""What export takes for a scene or a model, and where it lies in the page."""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

import cubelet as cb
from cubelet.export.contents import gather
from cubelet.export.writing import RECORD
from cubelet_core import limits
from cubelet_core.assets.page import unpacking
from tests.assets.gltf_builder import Gltf
from tests.posix import IS_WINDOWS
from tests.scenes.making import entity, write_box, write_image, write_scene


def model(path, x=0):
    return entity(path, Transform={"position": [x, 0, 0]}, MeshRenderer={"modelPath": path})


def write_textured(path, uri):
    gltf = Gltf()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gltf.show_texture(gltf.texture(uri)).glb())


def names(contents):
    return {name.removeprefix("/game/") for name in contents.files if name.startswith("/game/")}


def picture(scene, assets=None):
    with cb.App.load(scene, assets=assets, size=(64, 32), threads=1) as app:
        color = app.render().color.copy()
        assert app.warnings == []
        return color


def assert_plays_alike(scene, tmp_path, assets=None):
    """From the site's files alone. The source is in `tmp_path / "machine"`."""
    expected, contents = picture(scene, assets), gather(scene, assets)
    shutil.rmtree(tmp_path / "machine")
    for name, content in contents.files.items():
        assert b"machine" not in name.encode() + content or name.startswith("/fonts")
        (file := tmp_path / f"page{name}").parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    root = tmp_path / f"page{contents.command[1]}" if contents.command else None
    assert np.array_equal(picture(tmp_path / f"page{contents.scene}", root), expected)
    return contents


def test_paths_lead_to_the_same_files_however_they_are_spelled(tmp_path):
    machine = tmp_path / "machine"
    spellings = {
        "game/scenes/Near.glb": "near.GLB",
        "game/scenes/sub/deep.glb": "sub\\deep.glb",
        "game/assets/models/rooted.glb": "/assets/models/rooted.glb",
        "game/other/beside.glb": "../other/beside.glb",
        "game/scenes/detour.glb": "empty/../detour.glb",
        "game/scenes/absolute.glb": str(machine / "game/scenes/absolute.glb"),
        "far/away.glb": str(machine / "far/away.glb"),
        "far/linked.glb": "link.glb",
    }
    for number, file in enumerate((*spellings, "game/scenes/unused.glb")):
        write_box(machine / file, (0, 0, 0), (0.8, 1 + number, 1), (number / 8, 1, 0, 1))
    (machine / "game/scenes/empty").mkdir()
    if IS_WINDOWS:  # which lets only privileged users make links
        del spellings["far/linked.glb"]
    else:
        (machine / "game/scenes/link.glb").symlink_to(machine / "far/linked.glb")
    write_textured(machine / "kit/models/painted.glb", "maps/paint.png")
    write_image(machine / "kit/models/maps/paint.png", [(0, 0, 255)])
    written = [*spellings.values(), "../../kit/models/painted.glb"]
    scene = write_scene(machine / "game/scenes", *(model(path, x) for x, path in enumerate(written)))
    contents = assert_plays_alike(scene, tmp_path)
    assert len(contents.taken) == len(written) + 2
    assert b'"near.GLB"' in contents.files[contents.scene]


@pytest.mark.parametrize("way", ["option", "key", "nearest"])
def test_the_asset_root_comes_along(tmp_path, way):
    machine = tmp_path / "machine"
    root = machine / ("game" if way == "nearest" else "library")
    write_textured(root / "models/sign.glb", "../maps/paint.png")
    write_image(root / "maps/paint.png", [(0, 0, 255)])
    (root / "assets").mkdir()
    keys = {"assetRoot": str(root)} if way == "key" else {}
    scene = write_scene(machine / "game/scenes", model("models/sign.glb"), **keys)
    assert_plays_alike(scene, tmp_path, root if way == "option" else None)


def test_an_asset_root_that_nothing_needs_gives_no_folder_names_away(tmp_path):
    (tmp_path / "assets").mkdir()
    write_box(tmp_path / "me/game/box.glb", (0, 0, 0), (1, 1, 1))
    assert names(gather(write_scene(tmp_path / "me/game", model("box.glb")))) == {"scene.json", "box.glb"}


def test_a_toml_scene_stays_toml(tmp_path):
    write_box(box := tmp_path / "box.glb", (0, 0, 0), (1, 1, 1))
    (scene := tmp_path / "a.toml").write_text(f"[[entities]]\ncomponents.MeshRenderer.modelPath = '{box}'")
    (only,) = tomllib.loads(gather(scene).files["/game/a.toml"].decode())["entities"]
    assert only["components"]["MeshRenderer"] == {"modelPath": "box.glb"}


def test_a_sample_and_a_model_take_only_their_own():
    assert names(gather(cb.SAMPLE_ASSETS / "models/tree.glb")) == {"tree.glb"}
    origins = gather(Path("origins"))
    assert names(origins) == {"origins.json", "assets/models/house.glb", "assets/textures/grass.png"}
    assert "SIL OPEN FONT LICENSE" in origins.licenses


@pytest.mark.parametrize(
    ("component", "has_physics", "is_steered"),
    [("Light", False, False), ("collider", True, False), ("CharacterController", True, True)],
)
def test_bodies_and_players_count_in_scenes_that_a_button_leads_to(
    tmp_path, component, has_physics, is_steered
):
    write_scene(tmp_path, entity("It", **{component: {}}), file="next.json")
    contents = gather(write_scene(tmp_path, entity("Go", UiButton={"scene": "next.json"})))
    assert (contents.has_physics, contents.is_steered) == (has_physics, is_steered)


def test_a_faulty_scene_is_refused_with_the_desktops_message(tmp_path):
    scene = write_scene(tmp_path, entity("It", Transform={"position": "here"}))
    with pytest.raises(cb.SceneError) as desktop:
        cb.App.load(scene)
    with pytest.raises(cb.SceneError) as export:
        gather(scene)
    assert str(export.value) == str(desktop.value)


def test_each_missing_file_warns_once_and_gives_no_path_away(tmp_path, caplog):
    button = entity("Go", UiButton={"scene": "lost.json"})
    contents = gather(write_scene(tmp_path, model(str(tmp_path / "gone.glb")), button))
    assert [sum(name in line for line in caplog.messages) for name in ("gone.glb", "lost.json")] == [1, 1]
    assert str(tmp_path).encode() not in contents.files[contents.scene]


@pytest.mark.parametrize("path", [".env", "server.pem", "../notes.txt"])
def test_a_scene_cannot_publish_what_is_private(tmp_path, caplog, path):
    scene = write_scene(tmp_path / "game", entity("It", Sound={"audioPath": path}))
    (scene.parent / path).write_text("Mine")
    assert names(gather(scene)) == {"scene.json"}
    assert "is left out, since it is no asset" in caplog.text


def test_include_adds_files_but_no_site_and_nothing_private(tmp_path):
    scene = write_scene(tmp_path)
    private = (".env", "data/api_key.txt", ".git/config", "env/pyvenv.cfg", "env/lib.txt", "new/left.txt")
    earlier = (f"old/{RECORD}", "old/index.html", "old/cubelet-0123456789/game.bin")
    for name in ("data/words.txt", *private, *earlier):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("Text")
    assert names(gather(scene, None, ["**/*"], tmp_path / "new")) == {"scene.json", "data/words.txt"}
    assert names(gather(scene, None, ["data", ".env"])) == {"scene.json", "data/words.txt", ".env"}
    with pytest.raises(cb.MissingAssetError, match=r"--include '\*\.wav' matches no file"):
        gather(scene, None, ["*.wav"])
    with pytest.raises(cb.InvalidValueError, match="give a pattern that starts from"):
        gather(scene, None, [str(tmp_path / "data")])


def test_what_a_page_cannot_hold_is_refused_before_it_is_read(tmp_path, monkeypatch):
    with (tmp_path / "huge.glb").open("wb") as file:
        file.truncate(600 << 20)  # it takes no room on the disk
    monkeypatch.setattr("cubelet.used_files.read_file", lambda path: b"")
    with pytest.raises(cb.LimitError, match="bytes in the files of a page is past the limit of 536,870,912"):
        gather(write_scene(tmp_path, model("huge.glb")))
    write_image(tmp_path / "a.png", [(0, 0, 0)] * 3)
    monkeypatch.setattr(unpacking, "PAGE_TEXELS", limits.Limit(2, "texels"))
    with pytest.raises(cb.LimitError, match="3 texels"):
        gather(write_scene(tmp_path, entity("It", UiImage={"path": "a.png"})))


def test_a_scene_that_needs_no_change_keeps_its_bytes(tmp_path):
    write_box(tmp_path / "box.glb", (0, 0, 0), (1, 1, 1))
    (scene := tmp_path / "a.json").write_text(json.dumps({"entities": [model("./box.glb")]}, indent=3))
    assert gather(scene).files["/game/a.json"] == scene.read_bytes()
