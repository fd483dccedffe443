import json
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from cubelet.cli import parsed
from cubelet_core.assets.images import load_image
from cubelet_core.physics.backends import installed_engines
from tests.posix import IS_WINDOWS
from tests.scenes.making import entity, write_box, write_scene
from tests.scenes.test_prefabs import TREE, instance

FALLING = entity("Crate", {"id": 7}, Transform={"position": [0, 0, 5]}, MeshRenderer={}, RigidBody={})


@pytest.mark.parametrize(
    "words",
    [
        "render origins",
        "render origins -o a.png --size 0x9",
        "render origins -o a.png --time -1",
        "render origins hillside -o a.png",
        "render origins hillside -o out --depth d.npy",
        "inspect origins --physics havok",
        "rendr origins",
        "check",
        "convert origins",
        "--frames many",
    ],
)
def test_bad_usage_is_status_2(cubelet, words):
    status, out, err = cubelet(*words.split())
    assert (status, out, err.startswith("usage: cubelet")) == (2, "", True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("absent.json", "absent.json: no such file"),
        ("run orignis", "did you mean 'origins'?"),
        ("inspect .", "this is a folder"),
        ("inspect notes.txt", "opens files that end in .json"),
        ("inspect scene.json --json", "scene.json: $.entities[0]: expected an object, not 5"),
        ("inspect origins --assets absent", "the asset root is not a folder"),
        ("render origins -o notes.txt/a.png", "cannot write"),
        ("render origins -o a.png --size 99999x9", "past the limit"),
        ("convert scene.json out.toml", "$.entities[0]"),
        ("convert origins out.yaml", "saved as .json or .toml"),
    ],
)
def test_bad_input_is_status_1_with_one_message(cubelet, tmp_path, words, cause):
    write_scene(tmp_path, 5)
    (tmp_path / "notes.txt").touch()
    status, out, err = cubelet(*words.split())
    assert (status, out, err.count("\n"), err.startswith("error: ")) == (1, "", 1, True)
    assert cause in err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.txt", "scene.json"]


def test_run_is_the_default_command(cubelet):
    assert cubelet("origins", "--display", "none", "--frames", 2, "--fps", 0, "--size", "16x12")[:2] == (
        0,
        "",
    )


@pytest.mark.parametrize("seconds", [0, 0.25])
def test_render_counts_its_time_from_where_a_scene_was_saved(cubelet, tmp_path, seconds):
    camera = entity("Camera", Camera={})
    for name, steps in (("new", 0), ("saved", 600)):
        scene = {"clock": {"steps": steps, "time": steps / 60}, "entities": [FALLING, camera]}
        (tmp_path / f"{name}.json").write_text(json.dumps(scene))
        words = ("render", f"{name}.json", "-o", "a.png", "--ids", f"{name}.npy", "--time", seconds)
        assert cubelet(*words)[0] == 0
    assert (np.load("new.npy") >= 0).any()
    assert np.array_equal(np.load("saved.npy"), np.load("new.npy"))


@pytest.mark.parametrize("engine", installed_engines())
def test_inspect_tells_where_things_are_after_a_time(cubelet, tmp_path, engine):
    write_scene(tmp_path, FALLING, entity("Empty", Script={}))
    status, out, err = cubelet("inspect", "scene.json", "--json", "--time", 1, "--physics", engine)
    facts = json.loads(out)
    crate, empty = facts["entities"]
    assert (status, facts["physics"], err) == (0, engine, f"warning: {facts['warnings'][0]}\n")
    assert crate["position"] == pytest.approx([0, -9.81 / 2, 5], abs=0.1)
    assert crate["bounds"]["max"] == pytest.approx(np.add(crate["position"], 0.5))
    assert (crate["id"], crate["name"], crate["rotation"], crate["triangles"]) == (
        7,
        "Crate",
        [0, 0, 0, 1],
        12,
    )
    assert (empty["id"], empty["bounds"], empty["triangles"]) == (None, None, 0)


def test_inspect_answers_why_a_model_floats(cubelet, tmp_path):
    write_box(tmp_path / "a.glb", (1, 2, 3), (3, 6, 9))
    facts = json.loads(cubelet("inspect", "a.glb", "--json")[1])
    assert (facts["bounds"], facts["triangles"]) == ({"min": [1, 2, 3], "max": [3, 6, 9]}, 12)
    assert facts["offsets"] == {
        "raw": [0, 0, 0],
        "bbox_center": [-2, -4, -6],
        "bbox_bottom_center": [-2, -2, -6],
    }
    assert [line.split()[-1] for line in cubelet("inspect", "a.glb")[1].splitlines()[-3:]] == [
        "+2",
        "-2",
        "+0",
    ]


def test_render_writes_colour_depth_and_ids(cubelet, tmp_path):
    write_scene(tmp_path, entity("Eye", Camera={}), FALLING)
    words = ("render", "scene.json", "-o", "a.png", "--depth", "d.npy", "--ids", "i.npy", "--size", "40x30")
    assert cubelet(*words) == (0, "a.png\nd.npy\ni.npy\n", "")
    assert load_image(tmp_path / "a.png").pixels.shape == (30, 40, 4)
    crate = json.loads(cubelet("inspect", "scene.json", "--json")[1])["entities"][1]["entity"]
    assert (np.load("d.npy")[15, 20], np.load("i.npy")[15, 20]) == (pytest.approx(4.5), crate)


def test_render_goes_on_after_a_bad_file(cubelet, tmp_path):
    files = [write_scene(tmp_path, FALLING, file=name) for name in ("a/x.json", "b/x.json")]
    status, out, _ = cubelet("render", files[0], "absent.glb", files[1], "-o", "out")
    assert (status, [Path(line).name for line in out.split()]) == (1, ["x.png", "x-2.png"])


def test_convert_changes_the_format_and_nothing_else(cubelet, tmp_path):
    oak = instance("Oak", "tree", {}, Odd={"deep": [{"a": 1}, 2.5, "é\n"]})
    original = json.loads(write_scene(tmp_path, FALLING, oak, prefabs=[TREE]).read_text()) | {
        "formatVersion": 1
    }
    assert cubelet("convert", "scene.json", "a.toml")[:2] == (0, "a.toml\n")
    assert cubelet("convert", "a.toml", "b.json")[0] == 0
    assert (
        tomllib.loads(Path("a.toml").read_text("utf-8"))
        == json.loads(Path("b.json").read_bytes())
        == original
    )


def test_a_converted_sample_finds_its_assets(cubelet):
    cubelet("convert", "origins", "mine/origins.toml")
    assert cubelet("check", "mine/origins.toml")[0] == 0


def test_schema_prints_json(cubelet):
    status, out, err = cubelet("schema")
    assert (status, json.loads(out)["required"], err) == (0, ["entities"], "")


@pytest.mark.parametrize(
    "words",
    [
        ["check"],
        ["inspect"],
        ["inspect", "--json"],
        ["render", "-o", "."],
        ["convert", "\x1b.toml"],
        ["check", "-\x1b"],
    ],
)
@pytest.mark.parametrize("faulty", [False, True])
def test_control_characters_never_reach_the_terminal(cubelet, tmp_path, words, faulty):
    odd = "a\x1b[2J\x07\r\x9b\u202e"
    parts = {
        odd: {},
        "MeshRenderer": {"modelPath": odd, "materials": [odd], odd: 1},
        "Light": {"lightType": odd},
    }
    if faulty:
        parts["Transform"] = {"position": {odd: 1}, "scale": odd}
    name = odd[-2:] if IS_WINDOWS else odd  # whose file names hold no characters below the space
    path = write_scene(tmp_path, entity(odd, {"parent": odd + "?"}, **parts), file=f"{name}.json")
    _, out, err = cubelet(words[0], path.name, *words[1:])
    assert "\\x1b" in err
    assert (out + err).replace("\n", "").isprintable()


@pytest.mark.parametrize("engine", installed_engines())
def test_a_fresh_process_prints_only_its_result(tmp_path, engine):
    """An engine's own greeting would come on its first import, and from C."""
    command = [Path(__file__).parents[2] / "main.py", "inspect", write_scene(tmp_path, FALLING), "--json"]
    done = subprocess.run(
        [sys.executable, *command, "--time=0.1", f"--physics={engine}"], capture_output=True, check=True
    )
    assert (json.loads(done.stdout)["physics"], done.stderr) == (engine, b"")


def test_a_reader_that_has_left_is_no_error():
    command = [sys.executable, Path(__file__).parents[2] / "main.py", "schema"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    ("words", "name", "value"),
    [
        ("--d none", "display", "none"),
        ("run --p=rapier", "physics", "rapier"),
        ("run --a here", "assets", Path("here")),
        ("run --st ascii", "style", "ascii"),
        ("run -- --d", "file", "--d"),
        ("render a.glb -o a.png --co none", "colors", "none"),
        ("render a.glb -o a.png --tim 2", "time", 2),
        ("check a.json --c fit", "camera", "fit"),
    ],
)
def test_abbreviations_of_the_first_release_still_work(words, name, value):
    assert getattr(parsed(words.split()), name) == value
