import json
from urllib.parse import quote

import pytest

from cubelet_core.assets.gltf import load_gltf
from cubelet_core.errors import AssetError, MissingAssetError
from tests.assets.gltf_builder import RED, TRIANGLE, Gltf, color_of, data_uri, glb, load, picture, vertices
from tests.posix import link

PLAIN = Gltf().show()
PLAIN["nodes"][0] |= {"name": "Häuschen", "extras": [1], "matrix": None}
TEXT, GLB = PLAIN.text(), PLAIN.glb()

SAME_MODEL = {
    "text": TEXT,
    "binary": GLB,
    "byte-order mark": "\ufeff" + TEXT,
    "crlf": TEXT.replace("\n", "\r\n"),
    "utf-16": TEXT.encode("utf-16"),
    "integers with a point": TEXT.replace('"count": 3', '"count": 3.0'),
    "octet-stream": PLAIN.text(data_uri(PLAIN.binary, "application/octet-stream")),
    "base64 without padding": PLAIN.text(data_uri(PLAIN.binary + b"\0").rstrip("=")),
    "percent-encoded data": PLAIN.text("data:," + quote(PLAIN.binary)),
    "json padded with zeros": glb(json.dumps(PLAIN.tree()).encode() + b"\0", PLAIN.binary, b"\0"),
    "trailing bytes": GLB + b"\r\n",
}


@pytest.mark.parametrize("name", ["model.gltf", "MODEL.GLB"])
@pytest.mark.parametrize("content", SAME_MODEL.values(), ids=SAME_MODEL)
def test_a_file_is_known_by_its_content_however_it_was_saved(tmp_path, content, name):
    model = load(tmp_path, content, name)
    assert vertices(model).tolist() == TRIANGLE
    assert model.warnings == ()


REFUSED = [
    (b"", "the file is empty"),
    (b"\x89PNG\r\n", "neither a GLB file nor JSON"),
    ("{}", "not a glTF 2.0 file"),
    ("[]", "not a glTF 2.0 file"),
    ('{\n"asset": nope}', "line 2, column 10: not valid JSON"),
    ("[" * 100_000, "nested too deeply"),
    ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ('{"asset": {"version": "1.0"}, "nodes": {}}', "this is glTF 1.0"),
    ('{"asset": {"version": "2.1", "minVersion": "2.1"}}', "this is glTF 2.1"),
    (GLB[:4] + b"\1" + GLB[5:], "this is glTF 1.0"),
    (GLB[:8], "cut off"),
    (GLB[:12], "cut off"),
    (GLB[:-4], "cut off"),
    (TEXT[:-3], "cut off"),
    (PLAIN.text(data_uri(PLAIN.binary[:-4])), r"buffers\[0\], which is cut off"),
    (json.dumps(PLAIN.tree()), r"buffers\[0\]: has no uri"),
    (json.dumps(PLAIN | {"extensionsRequired": ["ACME_mesh_zip"]}), "ACME_mesh_zip is not supported"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_an_unreadable_file_says_why(tmp_path, content, cause):
    with pytest.raises(AssetError, match=rf"model\.glb: .*{cause}"):
        load(tmp_path, content)


def test_a_required_extension_that_changes_only_the_look_is_a_warning(tmp_path):
    model = load(tmp_path, json.dumps(json.loads(TEXT) | {"extensionsRequired": ["KHR_materials_sheen"]}))
    assert model.triangle_count == 1
    assert "KHR_materials_sheen is not supported" in model.warnings[0]


def test_only_the_model_itself_is_ever_a_missing_asset(tmp_path):
    with pytest.raises(MissingAssetError, match=r"gone\.glb"):
        load_gltf(tmp_path / "gone.glb")
    with pytest.raises(AssetError, match=r"buffers\[0\]: no such file: gone\.bin") as raised:
        load(tmp_path, PLAIN.text("gone.bin"))
    assert raised.type is AssetError


@pytest.mark.parametrize(
    ("uri", "name"),
    [
        ("a%20b.bin", "a b.bin"),
        ("a b.bin", "a b.bin"),
        ("%E2%9D%A4.bin", "❤.bin"),
        ("❤.bin", "❤.bin"),
        ("100%25.bin", "100%25.bin"),
        (".\\Data\\A.BIN", "data/a.bin"),
        ("data/../a.bin", "a.bin"),
    ],
)
def test_a_file_is_found_however_its_uri_is_spelled(tmp_path, uri, name):
    (tmp_path / "data").mkdir()
    (tmp_path / name).write_bytes(PLAIN.binary)
    assert vertices(load(tmp_path, PLAIN.text(uri))).tolist() == TRIANGLE


def textured(uri):
    gltf = Gltf()
    return gltf.show_texture(gltf.texture(uri))


@pytest.mark.parametrize(
    "uri", ["https://host.invalid/a", "//host.invalid/a", "\\\\host.invalid\\a", "C:\\a"]
)
def test_a_uri_with_a_host_or_drive_is_refused(tmp_path, uri):
    for content in (PLAIN.text(uri), textured(uri).glb()):
        with pytest.raises(AssetError, match="may name no host or drive"):
            load(tmp_path, content)


@pytest.mark.parametrize("uri", ["../a.png", "..\\a.png", "%2E%2E%2Fa.png", "link.png", "{root}/a.png"])
def test_a_uri_may_leave_the_models_folder_only_for_the_asset_root(tmp_path, uri):
    absolute = tmp_path.as_posix().removeprefix(tmp_path.drive)  # a model may name no drive
    folder, gltf = tmp_path / "models", textured(uri.format(root=absolute))
    folder.mkdir()
    (tmp_path / "a.png").write_bytes(picture(RED))
    if uri == "link.png":
        link(folder / "link.png", tmp_path / "a.png")
    for root in (None, tmp_path / "other"):
        with pytest.raises(AssetError, match=r"images\[0\]: .* outside the model's folder"):
            gltf.load(folder, asset_root=root)
    assert color_of(gltf.load(folder, asset_root=tmp_path).parts[0].surface.color_texture) == RED
