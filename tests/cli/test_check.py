import json

from scenes.samples import sample_scenes
from tests.scenes.making import entity, write_box, write_scene


def test_the_samples_are_sound(cubelet):
    assert cubelet("check", *sample_scenes()) == (0, "".join(f"{name}: ok\n" for name in sample_scenes()), "")


def test_one_run_tells_every_kind_of_fault_once_with_its_place(cubelet, tmp_path):
    for name in ("broken.glb", "broken.png", "lod/good.low_fidelity.glb"):
        write_box(tmp_path / name, (0, 0, 0), (1, 1, 1))
        (tmp_path / name).write_bytes(b"glTF")
    for name in ("good.glb", "lod/good.high_fidelity.glb"):
        write_box(tmp_path / name, (0, 0, 0), (1, 1, 1))
    write_scene(
        tmp_path,
        entity("Typed", MeshRenderer={"enabled": "yes", "modelPath": "absent.glb", "materialId": "a"}),
        entity("Broken", MeshRenderer={"modelPath": "broken.glb"}),
        entity("Far", Transform={"position": [1e20, 0, 0]}, RigidBody={}, Collider={}),
        entity("Fast", RigidBody={"velocity": [1e20, 0, 0]}, Collider={}),
        entity("Near", MeshRenderer={"modelPath": "good.glb"}, LOD={"overrideQuality": "Original"}),
        entity("Eye", Camera={"near": 5, "far": 1}),
        entity("Spare eye", Camera={"skyboxTexture": "sky.png"}),
        entity("Loop", {"parent": "Loop"}),
        materials=[{"id": "a", "roughness": 7}, {"id": "unused", "normalTexture": "broken.png"}],
    )
    status, out, err = cubelet("check", "scene.json")
    *lines, verdict = out.splitlines()
    expected = [
        ("$.entities[7]", "own ancestor"),
        ("$.materials[0].roughness", "<= 1"),
        ("$.entities[0].components.MeshRenderer.enabled", "true or false"),
        ("$.entities[0] ('Typed')", "'absent.glb' is not found"),
        ("$.entities[1] ('Broken')", "cut off"),
        ("'Far'", "1e+20"),
        ("'Fast'", "velocity"),
        ("$.materials[1].normalTexture", "broken.png"),
        ("$.entities[6].components.Camera.skyboxTexture", "'sky.png' is not found"),
        ("$.entities[4] ('Near')", "good.low_fidelity.glb"),
        ("$.entities[5] ('Eye')", "far must be beyond"),
    ]
    for line, (place, cause) in zip(lines, expected, strict=True):
        assert line.startswith("error: scene.json: ")
        assert place in line
        assert cause in line
    assert (status, verdict, err) == (1, "scene.json: 11 faults", "")


def test_warnings_go_to_standard_error_and_fail_nothing(cubelet, tmp_path):
    write_scene(
        tmp_path, entity("Eye", Camera={}), entity("A", Transform={"position": [0, 0, -9]}, MeshRenderer={})
    )
    status, out, err = cubelet("check", "scene.json")
    assert (status, out) == (0, "scene.json: ok, with 1 warning\n")
    assert err.startswith("warning: scene.json: the camera sees nothing")
    assert "--camera fit" in err


def test_a_bad_file_does_not_stop_the_next(cubelet, tmp_path):
    (tmp_path / "cut.json").write_text('{"entities": [')
    (tmp_path / "cut.glb").write_bytes(b"glTF")
    status, out, _ = cubelet("check", "absent.json", "cut.json", "cut.glb", write_scene(tmp_path).name)
    verdicts = [line for line in out.splitlines() if not line.startswith("error: ")]
    assert (status, verdicts) == (
        1,
        ["absent.json: 1 fault", "cut.json: 1 fault", "cut.glb: 1 fault", "scene.json: ok"],
    )


def test_a_model_that_lacks_a_texture_fails(cubelet, tmp_path):
    model = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
        "accessors": [{"componentType": 5126, "count": 3, "type": kind} for kind in ("VEC3", "VEC2")],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": "absent.png"}],
    }
    (tmp_path / "a.gltf").write_text(json.dumps(model))
    status, out, _ = cubelet("check", "a.gltf")
    assert (status, "a.gltf: images[0]: no such file: absent.png" in out) == (1, True)
