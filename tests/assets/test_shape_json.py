import copy
import json
import random
import re

import numpy as np
import pytest

from cubelet_core.assets.shape_json import load_shape
from cubelet_core.errors import AssetError, MissingAssetError
from cubelet_core.geometry.aabb import Aabb

SQUARE = {
    "meta": {"version": "1.0.0", "generator": "café"},
    "attributes": {
        "position": {"itemSize": 3, "array": [1, 0, 0, 3, 0, 0, 3, 2, 0, 1, 2, 0]},
        "normal": {"itemSize": 3, "normalized": True, "array": [0, 3, 4] * 4},
        "uv": {"itemSize": 2, "array": [0, 0, 1, 0, 1, 1, 0, 1]},
        "color": {"itemSize": 3, "type": "uint8", "normalized": True, "array": [255, 51, 0] * 4},
    },
    "index": {"itemSize": 1, "type": "uint16", "array": [0, 1, 2, 0, 2, 3]},
    "drawRange": {"start": 0, "count": None},
    "bounds": {"aabb": [[-9, -9, -9], [9, 9, 9]]},
}


def square(**changes):
    """SQUARE with other values, at paths such as attributes__uv__array."""
    document = copy.deepcopy(SQUARE)
    for path, value in changes.items():
        *parents, key = path.split("__")
        node = document
        for parent in parents:
            node = node[parent]
        node[key] = value
    return document


@pytest.fixture
def load(tmp_path):
    def load(document, **options):
        path = tmp_path / "a.shape.json"
        path.write_bytes(document if isinstance(document, bytes) else json.dumps(document).encode())
        return load_shape(path, **options)

    return load


def test_a_shape_with_every_attribute(load):
    model = load(SQUARE)
    mesh = model.parts[0].mesh
    assert (model.bounds, model.warnings) == (Aabb((1, 0, 0), (3, 2, 0)), ())
    assert mesh.indices.tolist() == [[0, 1, 2], [0, 2, 3]]
    assert mesh.uvs.tolist() == [[0, 1], [1, 1], [1, 0], [0, 0]]
    np.testing.assert_allclose(mesh.normals, [(0, 0.6, 0.8)] * 4)
    np.testing.assert_allclose(mesh.colors, [(1, 0.2, 0, 1)] * 4)


def test_options(load):
    def normal(document, **options):
        return load(document, **options).parts[0].mesh.normals[0]

    scaled = load(SQUARE, scale=2)
    assert scaled.bounds == Aabb.around(scaled.triangles()[0]) == Aabb((2, 0, 0), (6, 4, 0))
    assert normal(SQUARE, recompute_normals=True).tolist() == [0, 0, 1]
    assert normal(SQUARE, flip_normals=True) == pytest.approx([0, -0.6, -0.8])
    assert normal(SQUARE, recompute_normals=True, flip_normals=True).tolist() == [0, 0, -1]
    assert normal(square(attributes__normal=None), flip_normals=True).tolist() == [0, 0, -1]
    assert load(SQUARE, flip_normals=True).parts[0].mesh.indices[0].tolist() == [0, 1, 2]


def test_signed_integers_are_normalised_only_when_asked(load):
    position = {"itemSize": 3, "type": "Int8", "array": [-128, -127, 127] * 4}
    assert load(square(attributes__position=position)).bounds.min.tolist() == [-128, -127, 127]
    assert load(square(attributes__position=position | {"normalized": True})).bounds.min.tolist() == [
        -1,
        -1,
        1,
    ]


@pytest.mark.parametrize(
    ("changes", "triangles", "warning"),
    [
        ({"drawRange": {"start": 3, "count": 3}}, [[0, 2, 3]], None),
        ({"drawRange": {"count": 3}}, [[0, 1, 2]], None),
        ({"drawRange": {"start": 3, "count": 10**15}}, [[0, 2, 3]], None),
        ({"drawRange": {"start": 99}}, [], None),
        ({"index": None, "drawRange": {"start": 1}}, [[1, 2, 3]], None),
        ({"index": None, "drawRange": None}, [[0, 1, 2]], "position: 4 corners"),
        ({"index__array": [0, 1, 4, 0, 2, 3, -1, 0, 1, 1e300, 0, 1]}, [[0, 2, 3]], "3 of 4 triangles"),
        ({"attributes__uv": {"itemSize": 2, "uri": "uv.bin"}}, [[0, 1, 2], [0, 2, 3]], "uv: left out"),
    ],
)
def test_which_triangles_are_drawn(load, changes, triangles, warning):
    model = load(square(**changes))
    assert model.parts[0].mesh.indices.tolist() == triangles
    assert ["a.shape.json: $." in text and warning in text for text in model.warnings] == [True] * bool(
        warning
    )


def test_a_shape_without_vertices_has_no_bounds(load):
    model = load({"attributes": {"position": {"array": []}}}, recompute_normals=True)
    assert (model.bounds, model.triangle_count) == (None, 0)


def test_a_file_saved_on_windows(load):
    text = json.dumps(SQUARE, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    assert load(text.encode("utf-8-sig")).bounds == Aabb((1, 0, 0), (3, 2, 0))


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (b"", "truncated"),
        (json.dumps(SQUARE).encode("utf-16"), "not UTF-8"),
        (b'{"meta":' + b"[" * 100_000, "nested too deeply"),
        ({"attributes": {}}, "missing required field `position` - at `$.attributes`"),
        (square(attributes__position={"uri": "x.bin"}), "$.attributes.position: needs an `array`"),
        (square(attributes__position__array=[0, "1", 2]), "$.attributes.position.array[1]"),
        (square(attributes__position__array=[0, 0, 1e39]), "position.array[2]: 1e+39 does not fit float32"),
        (
            square(attributes__position__array=[0, 1]),
            "position.array: 2 numbers do not make whole items of 3",
        ),
        (square(attributes__uv__array=[0, 1]), "$.attributes.uv: 1 items for 4 vertices"),
        (square(attributes__color__itemSize=0), "$.attributes.color.itemSize: must be 3 or 4, not 0"),
        (square(attributes__color__array=[256] * 12), "color.array[0]: 256 does not fit uint8"),
        (square(index__type="object"), "$.index.type: 'object' is not one of"),
        (square(index__array=[0, 0.5, 1]), "$.index.array[1]: 0.5 is not a whole number"),
        (square(drawRange__start=-1), "$.drawRange.start"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_name_file_place_and_cause(load, document, message):
    with pytest.raises(AssetError, match=r"a\.shape\.json: .*" + re.escape(message)):
        load(document)


def test_a_missing_file(tmp_path):
    with pytest.raises(MissingAssetError, match=r"gone\.shape\.json"):
        load_shape(tmp_path / "gone.shape.json")


def test_damaged_files_load_or_are_refused(load):
    chance = random.Random(11)
    junk = [None, True, -1, 0, 4, 0.5, 1e38, -1e308, 10**30, 10**400, "", "float16", "int8", [], [[]], {}]

    def damaged(node):
        if chance.random() < 0.02:
            return chance.choice(junk)
        if isinstance(node, dict):
            return {key: damaged(value) for key, value in node.items() if chance.random() > 0.03}
        return [damaged(item) for item in node] if isinstance(node, list) else node

    loaded = 0
    for _ in range(500):
        content = bytearray(json.dumps(damaged(SQUARE)).encode())
        if chance.random() < 0.2:
            content[chance.randrange(len(content))] = chance.randrange(256)
        try:
            model = load(bytes(content), recompute_normals=chance.random() < 0.5)
        except AssetError:
            continue
        loaded += 1
        mesh = model.parts[0].mesh
        assert all(np.isfinite(a).all() for a in (mesh.positions, mesh.normals, mesh.uvs) if a is not None)
    assert 50 < loaded < 450


@pytest.mark.parametrize("name", ["example_box", "tree_oak", "tree_pine", "battleship"])
def test_the_editors_own_shapes(corpus, name):
    path = corpus / f"scenes/geometry/{name}.shape.json"
    document = json.loads(path.read_text())
    points = np.reshape(document["attributes"]["position"]["array"], (-1, 3))
    triangles = np.reshape(document["index"]["array"], (-1, 3)).tolist()
    model = load_shape(path)
    assert model.parts[0].mesh.indices.tolist() == [t for t in triangles if max(t) < len(points)]
    np.testing.assert_allclose(
        [model.bounds.min, model.bounds.max], [points.min(0), points.max(0)], atol=1e-6
    )
    assert len(model.warnings) == (name == "battleship")
    assert (model.parts[0].mesh.colors is None) == (name == "example_box")
