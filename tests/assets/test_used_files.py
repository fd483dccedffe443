"""Which files a scene or a model uses."""

from cubelet.used_files import files_of
from tests.assets.gltf_builder import Gltf
from tests.scenes.making import entity, write_scene


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def names(used, folder):
    return {file.relative_to(folder).as_posix() for file in used.files}


def test_a_scene_uses_all_that_it_names_in_turn(tmp_path):
    plain = ("glb/a.glb", "lod/a.low_fidelity.glb", "sky.hdr", "wood.png", "f.ttf", "a.wav", "icon.png")
    plain += ("glb/b.glb", "lod/b.high_fidelity.glb", "levels/s.voxels/0.cubebox", "levels/map.jpg")
    touch(tmp_path, *plain, "unused.png", "lod/unused.low_fidelity.glb")
    (tmp_path / "levels/m.obj").write_text("mtllib m.mtl\nv 0 0 0")
    (tmp_path / "levels/m.mtl").write_text("newmtl a\nmap_Kd MAP.jpg")
    write_scene(
        tmp_path / "levels",
        entity("Land", CubeObject={"modelPath": "s.voxels/0.cubebox"}),
        entity("Back", UiButton={"scene": "../scene.json"}, MeshRenderer={"modelPath": "m.obj"}),
        file="s.json",
    )
    scene = write_scene(
        tmp_path,
        entity("A", MeshRenderer={"modelPath": "glb/a.glb"}, LOD={}, Sound={"audioPath": "a.wav"}),
        entity("View", Camera={"environment": {"texture": "sky.hdr"}}),
        entity("Text", UiText={"font": "f.ttf"}, Portal={"levels": ["levels/s.json"]}),
        entity("Icon", UiImage={"path": "icon.png"}),
        materials=[{"id": "wood", "albedoTexture": "wood.png"}],
        prefabs=[{"id": "later", "root": entity("B", MeshRenderer={"modelPath": "glb/b.glb"}, LOD={})}],
    )
    expected = {*plain, "scene.json", "levels/s.json", "levels/m.obj", "levels/m.mtl"}
    assert names(files_of(scene), tmp_path) == expected


def test_a_model_uses_no_file_that_it_may_not_read(tmp_path):
    touch(tmp_path, "outside.png", "models/a b.png")
    gltf = Gltf()
    gltf.texture("../outside.png"), gltf.texture("a%20b.png")
    (model := tmp_path / "models/m.glb").write_bytes(gltf.glb())
    inside = {"models/m.glb", "models/a b.png"}
    assert names(files_of(model), tmp_path) == inside
    assert names(files_of(model, tmp_path), tmp_path) == {*inside, "outside.png"}
