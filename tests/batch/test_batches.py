import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cubelet import AssetError, Shot, render_batch, render_file
from cubelet.batch.sources import _Names
from tests.batch.material import cube, eye, files_in, manifest, model, pixels_of, scene
from tests.posix import link


def skipped(records):
    return [record.skipped for record in records]


def textured_triangle(path, texture):
    Path("corners.bin").write_bytes(np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], "<f4").tobytes())
    floats = {"bufferView": 0, "componentType": 5126, "count": 3}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": texture}],
        "accessors": [floats | {"type": "VEC3"}, floats | {"type": "VEC2"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "corners.bin", "byteLength": 36}],
    }
    Path(path).write_text(json.dumps(document))
    return path


def test_a_folder_keeps_its_shape_and_no_two_files_share_a_name(batch):
    for name in ("a/x.vox", "b/x.vox", "b/x-2.VOX", ".hidden/y.vox", "._z.vox"):
        model(f"in/{name}")
    scene("in/b/X.json", Box=cube())
    Path("in/package.json").write_text('{"name": "entities"}')
    batch("in")
    assert files_in("out") == ["a/x.png", "b/X.png", "b/x-2.png", "b/x-3.png", "manifest.jsonl"]
    assert [record.name for record in batch(["in/a", "in/b/x.vox", "in/b/../a/x.vox"])] == ["a/x", "x"]


def test_the_output_folder_may_lie_inside_the_input(batch):
    model("a.vox")
    assert [skipped(batch(".")), skipped(batch("."))] == [[False], [True]]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_any_name_stays_inside_the_folder_and_comes_back_from_the_manifest(batch):
    names = [
        "...vox",
        "..\\..\\up.json",
        "-rf.vox",
        "a\nb\x1b.vox",
        os.fsdecode(b"\xff.vox"),
        "é" * 125 + ".vox",
    ]
    files = [model(f"in/{name}") if name.endswith("vox") else scene(f"in/{name}") for name in names]
    shot = Shot(size=(8, 8), views=2, duration=0.01, arrays=("normals",))
    assert [record.errors for record in batch(files, shot)] == [[]] * 6
    assert len(files_in(".")) == len(names) + len(files_in("out")) == 6 + 6 * 4 + 1
    assert all(name.isprintable() and name[0] not in ".-" for name in files_in("out"))
    assert skipped(batch(files, shot)) == [True] * 6


@given(
    st.lists(st.lists(st.text("aA.-2/\\\0é ", max_size=3), min_size=1, max_size=2).map(tuple), max_size=30)
)
def test_names_are_distinct_and_lead_nowhere_else(wanted):
    claim = _Names().claim
    names = [claim(parts) for parts in wanted]
    assert len({name.casefold() for name in names}) == len(wanted)
    for name, parts in zip(names, wanted, strict=True):
        assert len(Path(os.path.normpath(f"out/{name}")).relative_to("out").parts) == len(parts)


def test_the_manifest_has_the_camera_and_the_names_behind_the_ids(batch):
    file = scene("a.json", Eye=eye((0, 0, -4), lookAt=[0, 0, 0], fov=90), Box=cube(), Afar=cube((0, 90, 0)))
    for _ in range(2):  # made, and then skipped
        batch(file, Shot(size=(41, 41), views=2, arrays=("depth", "ids")))
        (record,) = manifest()
        assert list(record["names"].values()) == ["Box"]
        for picture, face in zip(record["pictures"], (-0.5, 0.5), strict=True):
            depth, ids = (np.load(Path("out", picture["files"][name])) for name in ("depth", "ids"))
            assert record["names"][str(ids[20, 20])] == "Box"
            ray = np.linalg.solve(picture["intrinsics"], (20, 18, 1))
            point = np.array(picture["world_from_camera"]) @ (*ray * depth[18, 20], 1)
            assert point == pytest.approx((0, 3.5 * 2 / 20.5, face, 1), abs=1e-4)


def test_only_what_changed_is_made_again(batch):
    files = [model("a.vox"), model("b.vox"), scene("c.json", Boat={"CubeObject": {"modelPath": "b.vox"}})]
    batch(files)
    assert skipped(batch(files)) == [True, True, True]
    model("b.vox", "well")
    assert skipped(batch(files)) == [True, False, False]
    Path("out/a.png").write_bytes(b"spoilt")
    Path("out/c.png").unlink()
    assert skipped(batch(files)) == [False, True, False]
    assert skipped(batch(files, force=True)) == [False] * 3
    assert skipped(batch(files, Shot(size=(8, 8)))) == [False] * 3
    assert skipped(batch(files)) == [False] * 3
    assert pixels_of("out/a.png").shape == (240, 320, 4)
    assert [record["name"] for record in manifest()] == ["a", "b", "c"]


def test_a_file_that_was_missing_is_picked_up_when_it_comes(batch):
    files = [
        textured_triangle("a.gltf", "paint.png"),
        scene("b.json", Boat={"CubeObject": {"modelPath": "c.vox"}}),
    ]
    assert all(record.warnings for record in batch(files))
    Image.new("RGB", (1, 1), "red").save("paint.png")
    model("c.vox")
    assert [skipped(batch(files)), skipped(batch(files))] == [[False, False], [True, True]]
    Image.new("RGB", (2, 2), "blue").save("paint.png")
    assert skipped(batch(files)) == [False, True]


def test_a_picture_never_replaces_its_own_texture(batch):
    Image.new("RGB", (1, 1), "red").save("duck.png")
    with pytest.raises(AssetError, match=r"duck\.gltf uses it"):
        render_file(textured_triangle("duck.gltf", "duck.png"), "duck.png")
    assert pixels_of("duck.png").shape == (1, 1, 4)


def wearing(texture):
    return {"MeshRenderer": {"material": {"albedoTexture": texture}}}


def with_a_far_level_of_detail():
    Path("lod").mkdir()
    textured_triangle("lod/tree.low_fidelity.gltf", "../wood.png")
    Path("assets").mkdir()  # This makes the folder an asset root, so that the model may reach upwards.
    Path("lod/corners.bin").write_bytes(Path("corners.bin").read_bytes())
    tree = {"MeshRenderer": {"modelPath": textured_triangle("tree.gltf", "bark.png")}, "LOD": {}}
    return scene("room.json", Tree=tree)


def through_a_link():
    link(Path("link.png"), "wood.png")
    return scene("room.json", Wall=wearing("link.png"))


USERS_OF_WOOD = {
    "material": lambda: scene("room.json", Wall=wearing("wood.png")),
    "other letter case": lambda: scene("room.json", Wall=wearing("WOOD.png")),
    "sky": lambda: scene("room.json", Eye=eye((0, 0, -4), skyboxTexture="wood.png")),
    "faulty scene": lambda: scene("room.json", Odd=cube(position="up"), Wall=wearing("wood.png")),
    "model": lambda: textured_triangle("room.gltf", "w%6Fod.png"),
    "scene's model": lambda: scene(
        "room.json", Wall={"MeshRenderer": {"modelPath": textured_triangle("wall.gltf", "wood.png")}}
    ),
    "level of detail": with_a_far_level_of_detail,
    "link": through_a_link,
}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("kind", USERS_OF_WOOD)
def test_a_batch_never_replaces_a_file_that_another_source_uses(tmp_path, monkeypatch, kind, order):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (1, 1), "red").save("wood.png")
    sources = [model("wood.vox"), USERS_OF_WOOD[kind]()]
    with ThreadPoolExecutor(1) as thread:
        for _ in range(2):  # The second time, the other source is skipped.
            records = render_batch(sources[::order], ".", Shot(size=(8, 8)), executor=thread)
            wood, room = records[::order]
            assert f"{sources[1]} uses it" in wood.errors[0]
            assert bool(room.errors) == (kind == "faulty scene")
            assert pixels_of("wood.png").tolist() == [[[255, 0, 0, 255]]]


@pytest.mark.parametrize("words", ["-o wood.png --ids i.npy", "-o a.png --depth wood.png"])
def test_one_picture_and_its_arrays_spare_the_sources_files(cubelet, words):
    Image.new("RGB", (1, 1), "red").save("wood.png")
    status, _, err = cubelet("render", scene("room.json", Wall=wearing("wood.png")), *words.split())
    assert (status, files_in(".")) == (1, ["room.json", "wood.png"])
    assert "room.json uses it" in err
    assert pixels_of("wood.png").shape == (1, 1, 4)


def test_rendering_over_an_old_picture_warns_once(tmp_path, caplog):
    file = scene(tmp_path / "a.json", Box=cube(Unheard={}))
    (tmp_path / "a.png").touch()
    render_file(file, tmp_path / "a.png", Shot(size=(8, 8)))
    assert len(caplog.records) == 1


def test_the_manifest_keeps_earlier_batches_while_their_files_last(batch):
    batch([model("a.vox"), model("b.vox"), model("c.vox")])
    Path("out/c.png").unlink()
    batch("a.vox", Shot(format="jpg"))
    batch(model("other/b.vox", "well"))
    assert [(Path(line["source"]).parent.name == "other", *line["outputs"]) for line in manifest()] == [
        (False, "a.png"),
        (False, "a.jpg"),
        (True, "b.png"),
    ]
    assert skipped(batch(["a.vox", "b.vox"])) == [True, False]


def test_a_torn_manifest_and_partial_files_are_cleared_up(batch):
    files = [model("a.vox"), model("b.vox")]
    batch(files)
    lines = Path("out/manifest.jsonl")
    lines.write_bytes(b"[1]\n\xff\n" + lines.read_bytes()[:-40])
    Path("out/.0123456789ab.part").write_bytes(b"half")
    Path("out/.89abcdef-0123456789ab.part").write_bytes(b"half")
    Path("out/mine.part").write_bytes(b"not ours")
    assert skipped(batch(files)) == [True, False]
    assert (len(manifest()), files_in("out")) == (2, ["a.png", "b.png", "manifest.jsonl", "mine.part"])


def test_bad_files_are_named_and_lose_no_other(batch):
    Path("bad.glb").write_bytes(b"glTF")
    Path("empty").mkdir()
    sources = ["bad.glb", "absent.vox", "empty", scene("odd.json", Box=cube(position="up")), model("a.vox")]
    *failed, good = batch(sources)
    assert all(str(source) in record.errors[0] for source, record in zip(sources, failed, strict=False))
    assert [bool(line["errors"]) for line in manifest()] == [True] * 4 + [False]
    assert files_in("out") == [*good.outputs, "manifest.jsonl"]


def test_the_command_lists_what_it_wrote_and_counts_the_rest(cubelet):
    words = (
        "render",
        model("a.vox"),
        "-o",
        "out/",
        "--views",
        "2",
        "--format",
        "webp",
        "--overlay",
        "bounds",
    )
    listed = "".join(f"{Path('out', f'a_view{view}.webp')}\n" for view in (0, 1))
    assert cubelet(*words) == (0, listed, "1 rendered, 0 already done, 0 failed\n")
    assert cubelet(*words) == (0, "", "0 rendered, 1 already done, 0 failed\n")
    with_bounds = pixels_of("out/a_view0.webp")
    assert cubelet(*words[:-2])[1] == listed
    assert (pixels_of("out/a_view0.webp") != with_bounds).any()
    Path("taken").write_text("")
    assert cubelet("render", "a.vox", "origins", "-o", "taken")[0] == 1
