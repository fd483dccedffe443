import json
import os

import numpy as np
import pytest

from cubelet import load_vox_to_cubebox, load_voxels
from cubelet.cli import main
from cubelet_core.assets.gltf import load_gltf
from tests.voxel.vox_builder import REDS, model, vox

# Two red voxels, one above the other, with empty room around them.
POST = vox(model((3, 2, 4), (1, 1, 0, 255), (1, 1, 1, 255)), REDS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "post.vox").write_bytes(POST)
    return tmp_path


@pytest.fixture
def run(capsys):
    return lambda line: (main(line.split()), *capsys.readouterr())


def test_inspect_as_json(run):
    status, out, err = run("inspect post.vox --json")
    occupied = {"min": [1, 0, 0], "max": [2, 2, 1]}
    assert json.loads(out) == {
        "size": [3, 4, 2],
        "depth": 2,
        "voxels": 2,
        "occupied": occupied,
        "warnings": [],
    }
    assert (status, err) == (0, "")


def test_inspect_as_text(run, folder):
    (folder / "BLOCK.CSM").write_text(">a 200 >haaaa 1")
    lines = [
        "size      17 x 17 x 17",
        "depth     5",
        "voxels    4,097",
        "occupied  (0, 0, 0) to (17, 17, 17)",
    ]
    assert run("inspect BLOCK.CSM") == (0, "\n".join([*lines, ""]), "")


def test_inspect_of_an_empty_model_warns(run, folder):
    (folder / "none.csm").write_text("> 0")
    status, out, err = run("inspect none.csm --json")
    assert (status, json.loads(out)["occupied"]) == (0, None)
    assert err == "warning: none.csm: the file shows no voxels\n"


def test_convert_goes_through_every_format_and_tells_what_is_lost(run, folder):
    status, out, err = run("convert post.vox a.bcf")
    assert (status, out) == (0, "a.bcf\n")
    assert err.startswith("warning: a.bcf: ")
    assert err.endswith("the size 3 x 4 x 2 becomes 2 x 2 x 1\n")
    assert run("convert a.bcf b.CSM") == (0, "b.CSM\n", "")
    assert run("convert b.CSM out/c.vox") == (0, f"out{os.sep}c.vox\n", "")
    assert (folder / "b.CSM").read_text() == ">a [0 224 0 224 0 0 0 0]\n"
    assert load_voxels("out/c.vox")[0].compact() == load_vox_to_cubebox(POST).compact()


@pytest.mark.parametrize(("option", "metres"), [("", 0.1), ("--voxel-size 2.5", 2.5)])
def test_convert_to_glb(run, folder, option, metres):
    assert run(f"convert post.vox post.glb {option}") == (0, "post.glb\n", "")
    written = load_gltf(folder / "post.glb")
    assert np.allclose([written.bounds.min, written.bounds.max], np.array([(1, 0, 0), (2, 2, 1)]) * metres)
    positions, triangles = written.triangles()
    assert np.linalg.det(positions[triangles]).sum() / 6 == pytest.approx(2 * metres**3)  # closed and outward
    assert np.allclose(written.parts[0].mesh.colors, (1, 0, 0, 1))


def test_an_empty_model_converts_to_an_empty_glb(run, folder):
    (folder / "none.csm").write_text("> 0")
    assert run("convert none.csm none.glb")[0] == 0
    assert load_gltf(folder / "none.glb").triangle_count == 0


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("convert post.vox out.json", 1, "out.json: a voxel model converts to .vox, .bcf, .csm"),
        ("convert cut.vox out.bcf", 1, "cut.vox: MAIN chunk at byte 8: the file is cut off"),
        ("convert gone.vox out.bcf", 1, "gone.vox: no such file"),
        ("convert vast.csm out.vox", 1, "past the limit"),
        ("convert vast.csm out.glb", 1, "vast.csm: "),
        ("convert post.vox out.glb --voxel-size 0", 2, "--voxel-size"),
        ("convert post.vox out.glb --voxel-size nan", 2, "--voxel-size"),
        ("convert post.vox out.bcf --voxel-size 1", 2, "--voxel-size goes with a .glb"),
        ("inspect cut.vox", 1, "cut.vox: MAIN chunk at byte 8: the file is cut off"),
    ],
)
def test_bad_input_is_told_and_nothing_is_written(run, folder, line, status, cause):
    (folder / "cut.vox").write_bytes(POST[:-1])
    (folder / "vast.csm").write_text(f">a 1 >{'h' * 20} 1")
    got, out, err = run(line)
    assert (got, out) == (status, "")
    assert cause in err
    assert not list(folder.glob("out*"))


def test_check_goes_on_after_a_faulty_file(run, folder):
    (folder / "bad.csm").write_text(">a 1\n>b [1 2]")
    status, out, _ = run("check bad.csm post.vox")
    assert status == 1
    assert "error: bad.csm: line 2, column 8: brackets must hold eight cubes" in out.replace(
        f"{folder}{os.sep}", ""
    )
    assert out.endswith("bad.csm: 1 fault\npost.vox: ok\n")
