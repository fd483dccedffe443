"""OBJ, STL, PLY and COLLADA files: what is read, as people save them, and what is refused."""

import io
import json
import sys
import zipfile

import numpy as np
import PIL.Image
import pytest

from cubelet import App, AssetError, InvalidValueError, LimitError, MissingAssetError, load_model
from cubelet_core import limits
from tests.assets.mesh_samples import OBJ, TEXTURED_OBJ, VERTICES, binary_stl, collada, ply, text_stl
from tests.posix import link

TEXTS = {"obj": OBJ, "stl": text_stl(), "ply": ply().decode(), "dae": collada()}
GREY = ((0.5 + 0.055) / 1.055) ** 2.4  # sRGB's 0.5 as light


@pytest.fixture
def load(tmp_path):
    def load(name, content, **options):
        if name.endswith("dae"):
            pytest.importorskip("collada")
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_model(path, **options)

    return load


def areas(model):
    """Each triangle's area times its normal."""
    positions, indices = model.triangles()
    a, b, c = positions[indices.T]
    return np.cross(b - a, c - a) / 2


def assert_is_the_plate(model):
    assert areas(model).tolist() == [[0, 0, 1], [0, 0, 1]]
    assert (tuple(model.bounds.min), tuple(model.bounds.max)) == ((0, 0, 0), (2, 1, 0))


def save_quarters(path):
    """Red and green above blue and white."""
    pixels = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]], np.uint8)
    path.parent.mkdir(exist_ok=True)
    PIL.Image.fromarray(pixels.repeat(8, 0).repeat(8, 1)).save(path)


def test_the_corpus_has_its_expected_triangles_and_bounds(corpus):
    expected = json.loads((corpus / "meshes/expected.json").read_text("utf-8"))
    assert len(expected) > 20
    for name, facts in expected.items():
        model = load_model(corpus / "meshes" / name)
        assert model.triangle_count == facts["triangles"], name
        assert [*model.bounds.min, *model.bounds.max] == pytest.approx(facts["min"] + facts["max"], abs=1e-5)
        assert not model.faults


@pytest.mark.parametrize("kind", TEXTS)
@pytest.mark.parametrize(
    "resave",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace(" ", "\t").replace("\n", " \n\n").strip().encode(),
    ],
    ids=["plain", "windows", "old mac", "tabs and blank lines"],
)
def test_text_is_read_however_it_is_saved(load, kind, resave):
    model = load(f"a.{kind}", resave(TEXTS[kind]))
    assert_is_the_plate(model)
    assert model.warnings == ()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("A.STL", binary_stl()),
        ("a.stl", binary_stl(header=b"solid, though it is binary")),
        ("a.stl", binary_stl() + b"\r\n"),
        ("a.stl", text_stl().upper()),
        ("a.ply", ply("binary_little_endian")),
        ("a.ply", ply("binary_big_endian")),
        ("a.ply", ply().replace(b"1.0\n", b"1.0\ncomment caf\xe9\n")),
        ("a.obj", f"# caf\xe9\n{OBJ}".encode("cp1252")),
        ("a.obj", f"{VERTICES}f -4 -3 \\\n -2 -1 # the plate\nv 0 0 0\n"),
        ("a.obj", f"{VERTICES}vn 0 0 1\nvt 0 0\nf 1//1 2//1 3//1\nf 1/1 3/1 4/1\n"),
    ],
    ids=range(10),
)
def test_other_forms_hold_the_same_plate(load, name, content):
    assert_is_the_plate(load(name, content))


@pytest.mark.parametrize("format", ["ascii", "binary_little_endian"])
def test_a_ply_may_mix_triangles_and_quads(load, format):
    model = load("a.ply", ply(format, faces=[(0, 1, 2), (0, 1, 2, 3), (0, 2, 3)]))
    assert areas(model).tolist() == [[0, 0, 1]] * 4


def test_a_binary_ply_may_mix_faces_whose_mean_length_is_the_first_ones(load):
    model = load("a.ply", ply("binary_big_endian", faces=[(0, 1, 2, 3), (0, 1, 2), (0, 1, 2, 3, 3)]))
    assert areas(model).sum(axis=0).tolist() == [0, 0, 2 + 1 + 2]


def test_a_concave_polygon_among_triangles_is_not_covered_over(load):
    corners = [(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)]  # an L, whose fan would fold
    vertices = "".join(f"v {x} {y} 0\n" for x, y in corners)
    found = areas(load("a.obj", f"{vertices}f 4 5 6\nf 1 2 3 4 5 6"))[:, 2]
    assert (found.min() >= 0, found.sum()) == (True, 2 + 3)


def test_negative_indices_count_back_from_their_face(load):
    model = load("a.obj", f"{VERTICES}f -4 -3 -2\nv 0 0 1\nv 0 3 1\nv 2 0 1\nf -3 -2 -1\nl -1 1 2\n")
    assert areas(model).tolist() == [[0, 0, 1], [0, 0, -3]]
    lines = model.parts[1].mesh
    assert lines.positions[lines.indices].tolist() == [[[2, 0, 1], [0, 0, 0]], [[0, 0, 0], [2, 0, 0]]]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.ply", ply(faces=[], color=(255, 0, 0))), ("a.obj", VERTICES.replace("\n", " 1 0 0\n"))],
    ids=["ply", "obj"],
)
def test_vertices_alone_are_a_cloud_of_coloured_points(load, tmp_path, name, content):
    (part,) = load(name, content).parts
    assert part.mesh.indices.shape == (4, 1)
    with App.load(tmp_path / name, size=(64, 64)) as app:
        frame = app.render()
    assert 4 <= (frame.ids >= 0).sum() <= 16
    assert (frame.color[frame.ids >= 0, 0] > 3 * frame.color[frame.ids >= 0, 1].astype(int)).all()


def test_an_obj_has_a_part_for_each_material(load, tmp_path):
    (tmp_path / "my paints.mtl").write_text(
        "newmtl Grey #1\nKd 0.5 0.5 0.5\nd 0.25\n\nnewmtl steel\nKd 1 0 0 # red\nPm 1\nPr 0.3\nKe 0 1 0\n"
    )
    text = f"mtllib my paints.mtl\n{VERTICES}usemtl Grey #1\nf 1 2 3\nusemtl STEEL\nf 1 3 4\n"
    grey, steel = (part.surface for part in load("a.obj", text).parts)
    assert (grey.color, grey.alpha_mode) == (pytest.approx((GREY, GREY, GREY, 0.25)), "blend")
    assert (steel.color, steel.metalness, steel.roughness, steel.emissive) == (
        (1, 0, 0, 1),
        1,
        0.3,
        (0, 1, 0),
    )


@pytest.mark.parametrize(
    ("written", "file"),
    [
        ("wood.png", "wood.png"),
        ("-bm 1 -clamp on Maps\\old wood.TGA", "maps/old wood.tga"),
        ("C:\\Users\\me\\wood.bmp", "wood.bmp"),
    ],
)
def test_a_texture_is_found_and_stands_upright(load, tmp_path, written, file):
    save_quarters(tmp_path / file)
    (tmp_path / "a.mtl").write_text(f"newmtl paint\nKd 0 0 0\nmap_Kd {written}\n")
    assert load("a.obj", TEXTURED_OBJ).warnings == ()
    with App.load(tmp_path / "a.obj", size=(96, 96)) as app:
        frame = app.render()
    for channel, place in enumerate([(0.5, 0.75, 0), (1.5, 0.75, 0), (0.5, 0.25, 0)]):
        nearest = np.nanargmin(np.linalg.norm(frame.points - place, axis=-1))
        color = frame.color.reshape(-1, 4)[nearest, :3].astype(int)
        assert color[channel] > 2 * np.delete(color, channel).max()


@pytest.mark.parametrize("missing", ["a.mtl", "wood.png"])
def test_a_missing_side_file_is_a_warning(load, tmp_path, missing):
    if missing != "a.mtl":
        (tmp_path / "a.mtl").write_text("newmtl paint\nmap_Kd wood.png\n")
    model = load("a.obj", TEXTURED_OBJ)
    assert_is_the_plate(model)
    assert [f"no such file: {missing}" in fault for fault in model.faults] == [True]


def test_a_side_file_must_be_under_the_models_folder_or_the_asset_root(load, tmp_path):
    (tmp_path / "a.mtl").write_text("newmtl paint\nKd 1 0 0\n")
    text = TEXTURED_OBJ.replace("a.mtl", "../a.mtl")
    with pytest.raises(AssetError, match="outside the model's folder"):
        load("inner/a.obj", text)
    assert load("inner/a.obj", text, assets=tmp_path).parts[0].surface.color == (1, 0, 0, 1)
    with pytest.raises(AssetError, match="may name no host"):
        load("b.obj", TEXTURED_OBJ.replace("a.mtl", "https://host.invalid/a.mtl"))


def test_a_link_does_not_bring_a_side_file_under_the_models_folder(load, tmp_path):
    (tmp_path / "a.mtl").write_text("newmtl paint\nKd 1 0 0\n")
    (tmp_path / "inner").mkdir()
    link(tmp_path / "inner/a.mtl", tmp_path / "a.mtl")
    with pytest.raises(AssetError, match="outside the model's folder"):
        load("inner/linked.obj", TEXTURED_OBJ)


def test_collada_has_units_an_up_axis_instances_and_colours(load):
    model = load("a.dae", collada(up="Z_UP", metres=0.5, places=[(0, 0, 0), (0, 0, 4)]))
    (part,) = model.parts
    assert (len(part.model_from_mesh), part.surface.color) == (2, (1, 0, 0, 1))
    assert [*model.bounds.min, *model.bounds.max] == pytest.approx([0, 0, -0.5, 1, 2, 0])
    assert_is_the_plate(load("b.dae", collada(up="Z_UP"), up="y"))


def test_collada_without_its_extra_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "collada", None)
    (tmp_path / "a.dae").write_text(collada())
    with pytest.raises(AssetError, match=r"cubelet\[collada\]"):
        load_model(tmp_path / "a.dae")


@pytest.mark.parametrize("up", ["x", "y", "z", "-x", "-y", "-z"])
def test_up_is_turned_to_y_without_mirroring(load, up):
    axis, sign = "xyz".index(up[-1]), -1 if up[0] == "-" else 1
    corners = np.roll([(0, 0, 3), (1, 0, 3), (0, sign, 3)], axis + 1, axis=1)  # 3 along the axis, facing up
    model = load("a.obj", "".join(f"v {x} {y} {z}\n" for x, y, z in corners) + "f 1 2 3", up=up)
    assert model.triangles()[0][:, 1] == pytest.approx([3 * sign] * 3)
    assert areas(model)[0] == pytest.approx((0, 0.5, 0))


def zipped():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("a.dae", collada())
    return stream.getvalue()


FAULTS = [
    ("a.obj", "", "the file is empty"),
    ("a.stl", "version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ("a.obj", "<html>Not found</html>", "not an OBJ file"),
    ("a.obj", OBJ.encode("utf-16"), "not text in UTF-8"),
    ("a.obj", f"{VERTICES}f 1 2 9", "line 5: there is no vertex 9"),
    ("a.obj", f"{VERTICES}f 0 1 2", "line 5: there is no vertex 0"),
    ("a.obj", f"{VERTICES}f 1 2 -5", "line 5: there is no vertex -5"),
    ("a.obj", OBJ.replace("v 2 1", "v 2,5 1"), "line 3: 'v 2,5 1 0' is not valid"),
    ("a.obj", OBJ.replace("v 2 1", "v 2"), "line 3: 'v 2 0' is not valid"),
    ("a.stl", binary_stl()[:-10], "cut off"),
    ("a.stl", binary_stl(count=2**32 - 1), "cut off"),
    ("a.stl", text_stl()[:-40], "cut off"),
    ("a.ply", OBJ, "not a PLY file"),
    ("a.ply", ply()[:40], "cut off inside its header"),
    ("a.ply", ply("binary_little_endian")[:-3], "element face: the file is cut off"),
    ("a.ply", ply().removesuffix(b"4 0 1 2 3\n"), "element face: the file is cut off"),
    ("a.ply", ply("binary_little_endian", vertex_count=10**12), "element vertex: the file is cut off"),
    ("a.ply", ply(faces=[(0, 1, 4)]), "there is no vertex 4"),
    ("a.ply", ply(faces=[(0, 1, -1)]), "there is no vertex -1"),
    ("a.ply", ply().replace(b"float x", b"real x"), "unknown type 'real'"),
    ("a.ply", ply().replace(b"property list", b"propery list"), "element face: .* no property"),
    ("a.dae", collada()[:300], "damaged DAE"),
    ("a.dae", collada().replace("0 2 3</p>", "0 2 -1</p>"), "index -1"),
    (
        "a.dae",
        collada().replace("<COLLADA", '<!DOCTYPE a [<!ENTITY b "c">]><COLLADA'),
        "entities are refused",
    ),
    ("a.dae", zipped(), "ZIP archive"),
]


@pytest.mark.parametrize(("name", "content", "message"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_faulty_file_is_named_with_its_cause(load, name, content, message):
    with pytest.raises(AssetError, match=f"{name}: .*{message}"):
        load(name, content)


def test_a_missing_file_and_a_wrong_axis_are_errors(load, tmp_path):
    with pytest.raises(MissingAssetError):
        load_model(tmp_path / "absent.stl")
    with pytest.raises(InvalidValueError, match="up can be"):
        load("a.obj", OBJ, up="north")


@pytest.mark.parametrize("kind", TEXTS)
def test_the_limit_on_triangles_holds(load, monkeypatch, kind):
    monkeypatch.setattr(limits, "TRIANGLES", limits.TRIANGLES._replace(most=1))
    with pytest.raises(LimitError):
        load(f"a.{kind}", TEXTS[kind])


def test_collada_that_doubles_its_instances_at_every_level_is_refused(load):
    levels = "".join(
        f'<node id="l{n}">' + 2 * f'<instance_node url="#l{n - 1}"/>' + "</node>" for n in range(1, 40)
    )
    library = f'<library_nodes><node id="l0"><instance_geometry url="#plate"/></node>{levels}</library_nodes>'
    text = collada().replace("<library_visual", f"{library}<library_visual")
    with pytest.raises(LimitError):
        load("a.dae", text.replace("</translate>", '</translate><instance_node url="#l39"/>'))


def test_a_files_own_words_cannot_steer_a_terminal(load):
    (warning,) = load("a.obj", TEXTURED_OBJ.replace("a.mtl", "\x1b[2Ja.mtl")).warnings
    assert "\x1b" not in warning
