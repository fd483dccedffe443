"""Small, well-formed files that ask for too much are refused before the work is done."""

import json
import re
import struct
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import pytest

from components.geometry import Geometry
from cubelet import App, CubeBox, CubeletError, Light, Mesh, Model, Part
from cubelet_core import limits
from cubelet_core.errors import LimitError
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.shadows import ShadowMaps
from cubelet_core.voxel.formats import load_voxels, save_voxels
from tests.assets.gltf_builder import RED, Gltf, glb, picture
from tests.scenes.making import entity, get, load, write_scene

PAGE = Path(__file__).parents[1] / "docs/limits.md"
CUBE = entity("Cube", MeshRenderer={})
TREE = entity("Tree", PrefabInstance={"prefabId": "5"})


def test_the_page_has_every_limit_with_its_value():
    rows = re.findall(r"^\| `(\w+)` \| ([\d,]+) \|", PAGE.read_text("utf-8"), re.MULTILINE)
    stated = {name: f"{each.most:,}" for name, each in vars(limits).items() if isinstance(each, limits.Limit)}
    assert dict(rows) == stated


def written(path, data):
    path.write_bytes(data)
    return path


def large_file(folder):
    with (folder / "a.glb").open("wb") as file:
        file.truncate(limits.FILE_BYTES.most + 1)  # sparse, so it takes no room
    return folder / "a.glb"


def deep_data(folder):
    levels = limits.NESTING.most + 1
    return written(folder / "a.json", b'{"entities": [], "name": %b0%b}' % (b"[" * levels, b"]" * levels))


def long_chain(folder):
    links = [{"id": i + 1, "parentId": i or None} for i in range(limits.HIERARCHY_DEPTH.most + 1)]
    return write_scene(folder, *links)


def tenfold(folder, levels, *others, patch=None, **leaf):
    """Prefabs with 10^levels leaves."""
    prefabs = [{"id": "0", "root": {"components": leaf}}]
    for level in range(levels):
        child = {"components": {"PrefabInstance": {"prefabId": str(level)}}}
        prefabs.append({"id": str(level + 1), "root": {"children": [child] * 10}})
    root = entity("Root", PrefabInstance={"prefabId": str(levels), "overridePatch": patch})
    return write_scene(folder, root, *others, prefabs=prefabs)


def one_entity_too_many(folder):
    """Thirty-six trees of 111,111, and five more."""
    return tenfold(folder, 5, *[TREE] * 35, *[CUBE] * 5)


def model_file(folder, gltf):
    return written(folder / "a.glb", glb(json.dumps(gltf.tree()).encode(), bytes(gltf.binary)))


def dense_model(folder):
    """5,000 nodes share a mesh of 10,000 triangles, and one more has a single triangle."""
    gltf = Gltf().show()
    mesh = gltf.mesh(indices=gltf.accessor([0, 1, 2] * 10_000, "u1"))
    for _ in range(5000):
        gltf.root(mesh=mesh)
    return model_file(folder, gltf)


def wide_texture(folder):
    image = bytearray(picture(RED))
    image[16:20] = struct.pack(">I", limits.TEXTURE_SIDE.most + 1)
    image[29:33] = struct.pack(">I", zlib.crc32(image[12:29]))
    gltf = Gltf()
    return model_file(folder, gltf.show_texture(gltf.texture(bytes(image))))


def scene(*entities):
    return lambda folder: write_scene(folder, *entities)


def voxel_terrain(**fields):
    return entity("Ground", CubeObject={"terrain": fields})


def huge_placement(folder):
    written(folder / "a.csm", b"> 1")
    return write_scene(
        folder, entity("Block", CubeObject={"placements": [{"modelPath": "a.csm", "scale": 12}]})
    )


MANY = {"instances": [{}] * 1000}
CASES = {
    "file size": ("FILE_BYTES", large_file),
    "nesting": ("NESTING", deep_data),
    "entities": ("ENTITIES", one_entity_too_many),
    "hierarchy": ("HIERARCHY_DEPTH", long_chain),
    "prefabs of prefabs": ("PREFAB_COPIES_PER_BYTE", lambda folder: tenfold(folder, 5, TREE)),
    "prefabs of instances": ("PREFAB_COPIES_PER_BYTE", lambda folder: tenfold(folder, 3, Instanced=MANY)),
    "patches of instances": ("PREFAB_COPIES_PER_BYTE", lambda f: tenfold(f, 3, patch={"Instanced": MANY})),
    "triangles": ("TRIANGLES", dense_model),
    "triangles of a world": (
        "DRAWN_TRIANGLES",
        scene(*[entity("T", Terrain={"segments": [1025, 513]})] * 954),
    ),
    "terrain segments": ("TERRAIN_SEGMENTS", scene(entity("T", Terrain={"segments": [2, 2050]}))),
    "terrains": (
        "TERRAIN_VERTICES",
        scene(*(entity("T", Terrain={"segments": [2049, 2049], "noiseSeed": seed}) for seed in range(5))),
    ),
    "texture": ("TEXTURE_SIDE", wide_texture),
    "shadow maps": (
        "SHADOW_TEXELS",
        scene(CUBE, *[entity("Sun", Light={"shadowMapSize": 8192})] * 4, entity("Sun", Light={})),
    ),
    "voxel extent": ("VOXEL_DEPTH", lambda folder: written(folder / "a.csm", b">" + b"h" * 21 + b" 1")),
    "voxel terrain side": ("VOXEL_TERRAIN_SIDE", scene(voxel_terrain(size=[4097, 1, 1]))),
    "voxel terrain room": ("VOXEL_CHUNKS", scene(voxel_terrain(size=[4096, 129, 4096]))),
    "voxel terrains": (
        "VOXEL_CHUNKS",
        scene(*(voxel_terrain(size=[1024, 128, 1024], seed=seed) for seed in range(17))),
    ),
    "jagged voxel terrain": (
        "VOXEL_TERRAIN_FACES",
        scene(voxel_terrain(size=[256, 4096, 256], heights=[0, 4096], hillWidth=1)),
    ),
    "ground patches": (
        "GROUND_PATCH_COLUMNS",
        scene(voxel_terrain(size=[2048, 1, 2048], patches=[{"points": [[0, 0]] * 65, "radius": 2048}])),
    ),
    "placement": ("VOXEL_CHUNKS", huge_placement),
}


@pytest.mark.parametrize("case", CASES)
def test_a_file_past_a_limit_is_refused_by_name_before_allocating(tmp_path, case):
    name, make = CASES[case]
    path, most = make(tmp_path), getattr(limits, name).most
    tracemalloc.start()
    try:
        with pytest.raises(CubeletError, match=rf"(limit of|<=) ({most:,}|{most})\b"), App.load(path) as app:
            app.render()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 100e6


def test_a_frame_past_the_limit_is_refused():
    with pytest.raises(LimitError, match="8,193 pixels a side is past the limit of 8,192"):
        App(size=(1, 8193))


@pytest.mark.parametrize(
    ("name", "most", "extra"),
    [
        ("DRAWN_TRIANGLES", 35, {"MeshRenderer": {}}),
        ("DRAWN_MESHES", 3, {"Instanced": {"instances": [{}, {}]}}),
        ("LIGHTS", 1, {"Light": {"lightType": "point"}}),
    ],
)
def test_pictures_are_refused_until_the_world_is_within_its_totals(tmp_path, monkeypatch, name, most, extra):
    monkeypatch.setattr(limits, name, limits.Limit(most, "things"))
    first, second = entity("First", **extra), entity("Second", **extra)
    with load(tmp_path, CUBE, first, second) as app:
        for _ in range(2):
            with pytest.raises(LimitError, match=f"past the limit of {most}"):
                app.render()
        app.world.despawn(app.find("First"))
        app.world.despawn(app.find("Cube"))
        shown = set(app.render().ids.ravel().tolist()) - {-1}
        assert shown == (set() if app.world.has(app.find("Second"), Light) else {app.find("Second")})


def test_a_mesh_that_is_replaced_counts_once(monkeypatch):
    monkeypatch.setattr(limits, "DRAWN_TRIANGLES", limits.Limit(1, "triangles"))
    monkeypatch.setattr(limits, "DRAWN_MESHES", limits.Limit(1, "meshes"))
    draws, parts = DrawList(), [Part(Mesh(np.eye(3), [(0, 1, 2)]))]
    draws.put("a", parts, 0, 1)
    draws.put("a", parts, 0, 2)
    assert draws.items["entity"][draws.items["part"] >= 0].tolist() == [2]


def test_instances_are_not_flattened_into_a_collider_past_the_limit():
    mesh, copies = Mesh(np.eye(3), [(0, 1, 2)] * 10_000), np.tile(np.eye(4), (5001, 1, 1))
    with pytest.raises(LimitError, match="50,010,000 triangles"):
        Model.from_parts([Part(mesh, model_from_mesh=copies)]).triangles()


def test_equal_terrains_share_a_model_however_they_are_ordered(tmp_path):
    tiles = [entity(str(i), Terrain={"segments": [3, 3], "noiseSeed": i % 9}) for i in range(18)]
    with load(tmp_path, *tiles) as app:
        assert len({get(app, str(i), Geometry).model for i in range(18)}) == 9


def test_running_out_of_memory_while_drawing_is_a_limit_error(tmp_path, monkeypatch):
    with load(tmp_path, CUBE) as app:
        with monkeypatch.context() as patch:
            patch.setattr(ShadowMaps, "update", lambda *_: np.empty(1 << 60, np.uint8))
            with pytest.raises(LimitError, match="not enough memory to draw this world at 32x32"):
                app.render()
        assert app.find("Cube") in app.render().ids


def test_a_repetitive_cubebox_is_read_only_with_the_padding_that_justifies_it(tmp_path):
    floor = CubeBox.empty((4096, 1, 4096)).fill_box((0, 0, 0), (4096, 1, 4096), "#808080")
    save_voxels(path := tmp_path / "a.cubebox", floor)
    assert load_voxels(path)[0] == floor
    with pytest.raises(LimitError, match="per byte of file is past the limit of 256"):
        load_voxels(written(path, path.read_bytes()[:4096]))
