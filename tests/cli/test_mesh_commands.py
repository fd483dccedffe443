"""Mesh files load wherever glTF does: in scenes, colliders, commands and batches."""

import json
from pathlib import Path

import numpy as np
import pytest

from cubelet import App, Collider, CustomMesh, Material, MeshRenderer, RigidBody, Transform, load_model
from cubelet_core.assets.images import load_image
from tests.assets.mesh_samples import TEXTURED_OBJ, binary_stl, ply


@pytest.fixture
def files(cubelet):
    Path("in").mkdir()
    Path("in/a.obj").write_text(TEXTURED_OBJ)
    Path("in/a.mtl").write_text("newmtl paint\nKd 1 0 0\n")
    Path("in/b.stl").write_bytes(binary_stl())
    Path("in/c.ply").write_bytes(ply())


def hue(picture):
    pixels = load_image(Path(picture)).pixels
    return np.argmax(pixels[len(pixels) // 2, pixels.shape[1] // 2, :3])


def test_a_z_up_plate_is_a_floor_in_a_scene_and_after_saving(files):
    with App() as app:
        app.materials["green"] = Material(color="#00ff00", shader="unlit")
        floor = MeshRenderer(model_path="in/b.stl", up="z", material_id="green")
        app.world.spawn(floor, Collider(collider_type="mesh"), name="floor")
        app.save("scene.json")
    with App.load("scene.json") as app:
        frame = app.render()
        assert np.unique(frame.color[frame.ids >= 0], axis=0).tolist() == [[0, 255, 0, 255]]
        assert app.bounds(app.find("floor")).size == pytest.approx((2, 0, 1))
        ball = Transform((1, 0.7, -0.5))
        app.world.spawn(ball, RigidBody(), Collider(collider_type="sphere"))
        app.step(60)
        assert ball.position[1] == pytest.approx(0.5, abs=0.03)


def test_a_loaded_model_without_materials_is_a_custom_mesh(files):
    with App() as app:
        assert app.bounds(app.world.spawn(CustomMesh(load_model("in/b.stl")))).size.tolist() == [2, 1, 0]


def test_a_batch_draws_a_folder_and_notices_a_changed_material(cubelet, files):
    words = ("render", "in", "-o", "out", "--size", "32x32", "--jobs", "1")
    assert cubelet(*words)[0] == 0
    assert sorted(path.stem for path in Path("out").glob("*.png")) == ["a", "b", "c"]
    assert hue("out/a.png") == 0
    Path("in/a.mtl").write_text("newmtl paint\nKd 0.0 1.0 0.0\n")
    assert cubelet(*words)[0] == 0
    assert hue("out/a.png") == 1


def test_a_bad_mesh_file_only_warns_in_a_folder_of_other_things(cubelet):
    Path("in").mkdir()
    Path("in/main.obj").write_bytes(b"\x64\x86\0\0")  # a compiler's
    words = ("render", "in", "-o", "out", "--size", "8x8", "--jobs", "1")
    assert cubelet(*words)[0] == 1
    Path("in/scene.json").write_text('{"entities": []}')
    status, _, errors = cubelet(*words)
    assert (status, "1 rendered" in errors, "main.obj: not an OBJ file" in errors) == (0, True, True)


def test_inspect_counts_triangles_and_turns_the_model(cubelet, files):
    status, output, _ = cubelet("inspect", "in/c.ply", "--up", "Z", "--json")
    assert status == 0
    assert json.loads(output)["triangles"] == 2
    assert output != cubelet("inspect", "in/c.ply", "--json")[1]


def test_inspect_counts_a_clouds_points(cubelet):
    Path("a.ply").write_bytes(ply(faces=[]))
    assert "points     4\n" in cubelet("inspect", "a.ply")[1]


def test_check_fails_on_a_missing_material_library(cubelet, files):
    assert cubelet("check", "in/a.obj")[0] == 0
    Path("in/a.mtl").unlink()
    status, output, errors = cubelet("check", "in/a.obj")
    assert (status, "no such file: a.mtl" in output + errors) == (1, True)


def test_convert_writes_an_upright_glb_that_can_be_turned_again(cubelet, files):
    assert cubelet("convert", "in/a.obj", "a.glb", "--up", "z")[0] == 0
    model = load_model("a.glb")
    assert (model.triangle_count, model.parts[0].surface.color) == (2, (1, 0, 0, 1))
    assert [*model.bounds.min, *model.bounds.max] == pytest.approx([0, 0, -1, 2, 0, 0], abs=1e-6)
    assert load_model("a.glb", up="-z").bounds.max == pytest.approx((2, 1, 0), abs=1e-6)


def test_convert_keeps_a_point_cloud(cubelet):
    Path("a.ply").write_bytes(ply(faces=[]))
    assert cubelet("convert", "a.ply", "a.glb")[0] == 0
    assert load_model("a.glb").parts[0].mesh.indices.shape == (4, 1)
