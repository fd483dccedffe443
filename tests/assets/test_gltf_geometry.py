import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from cubelet_core.errors import AssetError, LimitError
from tests.assets.gltf_builder import TRIANGLE, Gltf, box, meshopt_view, with_draco, with_meshopt


def only_mesh(gltf, folder):
    (part,) = gltf.load(folder).parts
    return part.mesh


def test_a_bare_triangle_gets_indices_but_no_normals(tmp_path):
    mesh = only_mesh(Gltf().show(), tmp_path)
    assert mesh.positions.tolist() == TRIANGLE
    assert mesh.indices.tolist() == [[0, 1, 2]]
    assert (mesh.normals, mesh.uvs, mesh.second_uvs, mesh.colors) == (None, None, None, None)


@given(st.sampled_from(["i1", "u1", "i2", "u2", "f4"]), st.integers(0, 3), st.integers(0, 3), st.data())
def test_interleaved_values_are_found_at_any_offset_and_stride(tmp_path_factory, dtype, before, after, data):
    values = np.array(
        data.draw(st.lists(st.tuples(*[st.integers(0, 127)] * 3), min_size=1, max_size=5)), dtype
    )
    rows = [b"\xff" * 4 * before + row.tobytes() + b"\xff" * 4 * after for row in values]
    gltf = Gltf()
    view = gltf.view(b"".join(rows)[: -4 * after or None], byteStride=len(rows[0]))  # no gap after the last
    gltf.show(gltf.layout(len(values), 3, dtype, bufferView=view, byteOffset=4 * before), mode=0)
    assert only_mesh(gltf, tmp_path_factory.getbasetemp()).positions.tolist() == values.tolist()


@pytest.mark.parametrize(
    ("dtype", "most", "least"), [("i1", 127, -1), ("u1", 255, 0), ("i2", 32767, -1), ("u2", 65535, 0)]
)
def test_normalised_integers_and_their_declared_box_become_fractions(tmp_path, dtype, most, least):
    gltf = Gltf()
    values = [[most, np.iinfo(dtype).min, 51]]
    gltf.show(gltf.accessor(values, dtype, normalized=True, min=[0, 0, 0], max=[most, most, 51]), mode=0)
    model = gltf.load(tmp_path)
    assert_allclose(model.parts[0].mesh.positions, [[1, least, 51 / most]], rtol=1e-6)
    assert_allclose(box(model), [[0, 0, 0], [1, 1, 51 / most]])


def sparse(gltf, index):
    indices = {"bufferView": gltf.view(bytes([index])), "componentType": 5121}
    return {
        "count": 1,
        "indices": indices,
        "values": {"bufferView": gltf.view(np.float32([7, 8, 9]).tobytes())},
    }


def test_sparse_values_replace_stored_ones_or_zeros(tmp_path):
    gltf = Gltf()
    gltf.show(gltf.accessor(TRIANGLE, sparse=sparse(gltf, 1))).show(gltf.layout(3, 3, sparse=sparse(gltf, 2)))
    stored, zeros = (part.mesh.positions.tolist() for part in gltf.load(tmp_path).parts)
    assert stored == [[0, 0, 0], [7, 8, 9], [0, 1, 0]]
    assert zeros == [[0, 0, 0], [0, 0, 0], [7, 8, 9]]


@pytest.mark.parametrize(
    ("mode", "indices"),
    [
        (0, [[4], [3], [2], [1], [0]]),
        (1, [[4, 3], [2, 1]]),
        (2, [[4, 3], [3, 2], [2, 1], [1, 0], [0, 4]]),
        (3, [[4, 3], [3, 2], [2, 1], [1, 0]]),
        (4, [[4, 3, 2]]),
        (5, [[4, 3, 2], [3, 1, 2], [2, 1, 0]]),
        (6, [[4, 3, 2], [4, 2, 1], [4, 1, 0]]),
    ],
)
def test_every_mode_becomes_plain_indices(tmp_path, mode, indices):
    gltf = Gltf()
    gltf.show([[x, 0, 0] for x in range(5)], mode=mode, indices=gltf.accessor([4, 3, 2, 1, 0], "u1"))
    mesh = only_mesh(gltf, tmp_path)
    assert mesh.positions[mesh.indices, 0].tolist() == indices


@pytest.mark.parametrize("mode", [1, 3, 4, 5, 6])
def test_too_few_vertices_draw_nothing(tmp_path, mode):
    assert Gltf().show([[1, 2, 3]], mode=mode).load(tmp_path).parts == ()


def test_normals_colours_and_both_uv_sets_are_read(tmp_path):
    gltf = Gltf()
    attributes = {
        "NORMAL": gltf.accessor([[0, 90, 120]] * 3, "i1", normalized=True),
        "TEXCOORD_0": gltf.accessor([[0.25, 0.5]] * 3),
        "TEXCOORD_1": gltf.accessor([[0, 65535]] * 3, "u2", normalized=True),
        "COLOR_0": gltf.accessor([[255, 51, 0]] * 3, "u1", normalized=True),
        "_CUSTOM": 99,
    }
    gltf.show(attributes=attributes).show(attributes={"COLOR_0": gltf.accessor([[1, 0, 0, 0.5]] * 3)})
    mesh, translucent = (part.mesh for part in gltf.load(tmp_path).parts)
    assert_allclose(mesh.normals[0], [0, 0.6, 0.8])
    assert (mesh.uvs[0].tolist(), mesh.second_uvs[0].tolist()) == ([0.25, 0.5], [0, 1])
    assert_allclose(mesh.colors[0], [1, 0.2, 0, 1])
    assert translucent.colors[0].tolist() == [1, 0, 0, 0.5]


def test_a_primitive_keeps_only_its_part_of_a_shared_accessor(tmp_path):
    gltf = Gltf()
    gltf.show([[x, 0, 0] for x in range(100)], indices=gltf.accessor([50, 7, 20], "u4"))
    model = gltf.load(tmp_path)
    mesh = model.parts[0].mesh
    assert len(mesh.positions) == 3
    assert mesh.positions[mesh.indices, 0].tolist() == [[50, 7, 20]]
    assert model.bounds.max[0] == 99


@pytest.mark.parametrize("declared", [{}, {"min": [0, 0, 0], "max": [1, 1, 0]}])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_non_finite_positions_pass_into_the_bounds(tmp_path, value, declared):
    gltf = Gltf()
    model = gltf.show(gltf.accessor([[value, 0, 0], *TRIANGLE[1:]], **declared)).load(tmp_path)
    assert model.triangle_count == 1
    assert not model.bounds.is_finite


def test_a_primitive_without_positions_is_left_out_with_a_warning(tmp_path):
    gltf = Gltf().show()
    gltf["meshes"][0]["primitives"].append({"attributes": {}})
    model = gltf.load(tmp_path)
    assert model.triangle_count == 1
    assert model.warnings == (
        f"{tmp_path / 'model.glb'}: meshes[0].primitives[1]: has no POSITION, and is left out",
    )


FAULTS = {
    "index 3 is outside its 3 vertices": lambda g: g.show(indices=g.accessor([0, 1, 3], "u2")),
    "indices must be integers": lambda g: g.show(indices=g.accessor([0, 1, 2])),
    "mode 7 is unknown": lambda g: g.show(mode=7),
    "NORMAL has 1 values for 3 vertices": lambda g: g.show(attributes={"NORMAL": g.accessor([[0, 0, 1]])}),
    "must be VEC3, not VEC2": lambda g: g.show([[0, 0]] * 3),
    r"POSITION: there is no accessors\[-1\]": lambda g: g.show(-1),
    r"material: there is no materials\[0\]": lambda g: g.show(material=0),
    r"0 to 36 are outside the 4 of bufferViews\[0\]": lambda g: g.show(
        g.layout(3, 3, bufferView=g.view(b"1234"))
    ),
    "sparse: indices must be unsigned integers below 3": lambda g: g.show(
        g.layout(3, 3, sparse=sparse(g, 3))
    ),
    r"accessors\[0\].count: Expected `int`, got `str`": lambda g: g.show(g.layout("3", 3)),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_with_its_file_and_place(tmp_path, message):
    with pytest.raises(AssetError, match=rf"model\.glb: .*{message}"):
        FAULTS[message](Gltf()).load(tmp_path)


@pytest.mark.parametrize("count", [10**7, 10**400])
def test_a_count_that_the_file_size_cannot_justify_is_refused(tmp_path, count):
    gltf = Gltf()
    with pytest.raises(LimitError, match=r"accessors\[0\]"):
        gltf.show(gltf.layout(count, 3)).load(tmp_path)


@pytest.mark.parametrize("options", [{}, {"preserve_order": True}, {"create_metadata": True}], ids=str)
def test_draco(tmp_path, options):
    mesh = only_mesh(with_draco(Gltf(), **options), tmp_path)
    a, b, c = mesh.positions[mesh.indices.T]
    assert_allclose(np.cross(b - a, c - a), [[0, 0, 1]] * 2, atol=1e-3)
    assert_allclose(mesh.uvs, mesh.positions[:, :2], atol=1e-3)
    assert mesh.colors.tolist() == [[1, 0, 0, 1]] * 4


def test_damaged_draco_is_refused(tmp_path):
    gltf = with_draco(Gltf())
    gltf["bufferViews"][0]["byteLength"] //= 2
    with pytest.raises(AssetError, match="damaged Draco data"):
        gltf.load(tmp_path)
    gltf.binary = gltf.binary[:12] + b"\xff\xff\xff\x7f" + gltf.binary[16:]  # the count of vertices
    with pytest.raises(LimitError):
        gltf.load(tmp_path)


def test_meshopt(tmp_path):
    pytest.importorskip("meshoptimizer")
    mesh = only_mesh(with_meshopt(Gltf()), tmp_path)
    assert mesh.positions[mesh.indices[0]].tolist() == [[0, 0, 0], [2, 0, 0], [0, 2, 0]]


def test_meshopt_index_sequences_and_octahedral_normals(tmp_path):
    meshoptimizer = pytest.importorskip("meshoptimizer")
    gltf = Gltf()
    packed = meshoptimizer.encode_vertex_buffer(
        np.int8([[0, 0, 127, 0], [127, 0, 127, 0], [0, -127, 127, 0]]), 3, 4
    )
    view = meshopt_view(gltf, packed, 3, 4, "ATTRIBUTES", filter="OCTAHEDRAL")
    gltf["bufferViews"][view]["byteStride"] = 4
    lines = meshopt_view(
        gltf, meshoptimizer.encode_index_sequence(np.uint32([2, 0, 1, 2]), 4, 3), 4, 4, "INDICES"
    )
    normals = gltf.layout(3, 3, "i1", bufferView=view, normalized=True)
    gltf.show(attributes={"NORMAL": normals}, mode=1, indices=gltf.layout(4, 1, "u4", bufferView=lines))
    mesh = only_mesh(gltf, tmp_path)
    assert mesh.indices.tolist() == [[2, 0], [1, 2]]
    assert mesh.normals.tolist() == [[0, 0, 1], [1, 0, 0], [0, -1, 0]]


def test_without_its_extra_meshopt_uses_the_fallback_or_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "meshoptimizer", None)
    gltf = Gltf()
    gltf.show(gltf.layout(3, 3, bufferView=meshopt_view(gltf, b"never read", 3, 12, "ATTRIBUTES")))
    with pytest.raises(AssetError, match=r'pip install "\.\[meshopt\]"'):
        gltf.load(tmp_path)
    (tmp_path / "plain.bin").write_bytes(np.float32(TRIANGLE).tobytes())
    gltf["buffers"][1]["uri"] = "plain.bin"
    assert only_mesh(gltf, tmp_path).positions.tolist() == TRIANGLE


@pytest.mark.parametrize(("stride", "mode"), [(6, "ATTRIBUTES"), (3, "INDICES"), (2, "TRIANGLES")])
def test_a_layout_that_the_meshopt_decoder_cannot_take_never_reaches_it(tmp_path, stride, mode):
    gltf = Gltf()
    gltf.show(gltf.layout(1, 3, "u1", bufferView=meshopt_view(gltf, b"never read", 4, stride, mode)))
    with pytest.raises(AssetError, match=r"EXT_meshopt_compression: (byteStride|count)"):
        gltf.load(tmp_path)
