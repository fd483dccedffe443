"""Takes damaged model files all the way to a frame. CUBELET_FUZZ_RUNS=5000 makes it a long run."""

import json
import os
import random
import zlib
from functools import partial
from importlib.util import find_spec

import pytest

from cubelet import App, CubeBox, CubeletError
from cubelet_core.physics.backends import installed_engines
from cubelet_core.voxel.snapshot import MAGIC, encode_snapshot
from tests.assets import gltf_mutations, mesh_samples
from tests.scenes.making import entity, write_scene
from tests.scenes.test_fuzz import damage
from tests.voxel import file_mutations

RUNS = int(os.environ.get("CUBELET_FUZZ_RUNS", "60"))

SHAPE = {
    "attributes": {
        "position": {"itemSize": 3, "array": [0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1]},
        "normal": {"itemSize": 3, "array": [0, 0, 1] * 4},
        "uv": {"itemSize": 2, "array": [0, 1] * 4},
        "color": {"itemSize": 3, "array": [255, 0, 0] * 4, "type": "uint8", "normalized": True},
    },
    "index": {"itemSize": 1, "array": [0, 1, 2, 0, 2, 3, 0, 3, 1]},
    "drawRange": {"start": 0, "count": 9},
}


def damaged_glb(rng):
    return gltf_mutations.mutated(rng.choice(gltf_mutations.samples()), rng)


def damaged_gltf(rng):
    gltf = rng.choice(gltf_mutations.samples())
    tree = json.loads(json.dumps(gltf.tree()))
    tree["buffers"][0]["uri"] = gltf_mutations.data_uri(bytes(gltf.binary))
    return damaged_json(tree, rng)


def damaged_json(document, rng):
    document = json.loads(json.dumps(document))
    if rng.random() < 0.2:
        return file_mutations.mutated(json.dumps(document).encode(), rng)
    damage(document, rng)
    return json.dumps(document).encode()


def damaged_cubebox(rng):
    """Mostly damaged inside its compression, whose checksum would otherwise catch everything."""
    box = CubeBox.empty((70, 40, 33)).fill_box((0, 0, 0), (32, 32, 32), "#808080")
    data = encode_snapshot(box.set((69, 39, 32), "#ff0000").set((40, 2, 3), "#00ff00"))
    if rng.random() < 0.1:
        return file_mutations.mutated(data, rng)
    return MAGIC + zlib.compress(file_mutations.mutated(zlib.decompress(data[len(MAGIC) :]), rng))


def damaged_among(samples, rng):
    sample = rng.choice(samples)
    return file_mutations.mutated(sample.encode() if isinstance(sample, str) else sample, rng)


MAKERS = {
    ".glb": damaged_glb,
    ".gltf": damaged_gltf,
    **{suffix: partial(file_mutations.mutated, data) for suffix, data in file_mutations.SAMPLES.items()},
    ".obj": partial(damaged_among, [mesh_samples.TEXTURED_OBJ]),
    ".stl": partial(damaged_among, [mesh_samples.text_stl(), mesh_samples.binary_stl()]),
    ".ply": partial(damaged_among, [mesh_samples.ply(), mesh_samples.ply("binary_little_endian")]),
    **({".dae": partial(damaged_among, [mesh_samples.collada()])} if find_spec("collada") else {}),
    ".cubebox": damaged_cubebox,
    ".shape.json": partial(damaged_json, SHAPE),
}


def scene_around(file, rng):
    """The model as a falling body, under a sun with shadows."""
    if file.suffix == ".json":
        shown = {"GeometryAsset": {"path": file.name, "options": {"recomputeNormals": rng.random() < 0.5}}}
    elif file.suffix in (".glb", ".gltf", ".obj", ".stl", ".ply", ".dae"):
        shown = {"MeshRenderer": {"meshId": "custom", "modelPath": file.name}}
    else:
        shown = {"CubeObject": {"modelPath": file.name}}
    if "CubeObject" not in shown:
        shown["Collider"] = {"colliderType": rng.choice(["box", "sphere", "convex", "mesh"])}
    return write_scene(
        file.parent, entity("Model", RigidBody={}, **shown), entity("Sun", Light={"shadowMapSize": 32})
    )


def play(folder, suffix, seed):
    """Whether the file of this seed gave a frame. Anything but that or a CubeletError is raised."""
    rng, file = random.Random(seed), folder / f"model{suffix}"
    file.write_bytes(MAKERS[suffix](rng))
    opened = scene_around(file, rng) if suffix == ".shape.json" or rng.random() < 0.5 else file
    try:
        with App.load(opened, size=(24, 16), threads=1, physics=rng.choice(installed_engines())) as app:
            app.step()
            assert app.render().color.shape == (16, 24, 4)
    except CubeletError:
        return False
    return True


@pytest.mark.parametrize("suffix", MAKERS)
def test_a_damaged_file_gives_a_frame_or_a_cubelet_error(tmp_path, suffix):
    frames = 0
    for seed in range(RUNS):
        try:
            frames += play(tmp_path, suffix, seed)
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert 0 < frames < RUNS
