"""Extensions are read as their specifications say, or give a warning if they change the look."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cubelet import App
from cubelet_core.errors import AssetError
from tests.assets.gltf_builder import TRIANGLE, Gltf, box, meshopt_view, vertices, with_meshopt

KHR_MESHOPT = "KHR_meshopt_compression"


@pytest.mark.parametrize("normalized", [True, False])
@pytest.mark.parametrize(
    ("dtype", "draco_type", "most"), [("i1", 1, 127), ("u1", 2, 255), ("i2", 3, 32767), ("u2", 4, 65535)]
)
def test_draco_integers_are_scaled_by_their_accessors_type(tmp_path, dtype, draco_type, most, normalized):
    import DracoPy

    least = -most if dtype[0] == "i" else 0
    points = np.int32([[least, 0, 5], [most, 0, 5], [0, most, 5]])
    data = DracoPy.encode(points, np.array([[0, 1, 2]]), preserve_order=True)
    # DracoPy writes positions as 32-bit integers, so the type in their descriptor is replaced.
    descriptor = bytes([0, 5, 3, 0])
    assert data.count(descriptor) == 1
    data = data.replace(descriptor, bytes([0, draco_type, 3, 0]))
    gltf = Gltf()
    names = ("POSITION", "COLOR_0")
    packed = {"bufferView": gltf.view(data), "attributes": dict.fromkeys(names, 0)}
    accessor = gltf.layout(3, 3, dtype, normalized=normalized)
    gltf.show(accessor, {"COLOR_0": accessor}, extensions={"KHR_draco_mesh_compression": packed})
    mesh = gltf.load(tmp_path).parts[0].mesh
    for values in (mesh.positions, mesh.colors[:, :3]):
        assert_allclose(values, points / (most if normalized else 1), rtol=1e-6)


def as_khr(gltf, required=True):
    for view in gltf["bufferViews"]:
        if "extensions" in view:
            view["extensions"] = {KHR_MESHOPT: view["extensions"]["EXT_meshopt_compression"]}
    gltf["extensionsUsed"] = [KHR_MESHOPT]
    gltf["extensionsRequired"] = [KHR_MESHOPT] * required
    return gltf


@pytest.fixture(params=[0, 1], ids=["v0", "v1"])
def meshoptimizer(request):
    """The encoder, set to each version of the vertex format."""
    module = pytest.importorskip("meshoptimizer")
    default = module.decode_vertex_version(module.encode_vertex_buffer(np.zeros((1, 1), "f4"), 1, 4))
    module.encode_vertex_version(request.param)
    yield module
    module.encode_vertex_version(default)


def filtered(gltf, meshoptimizer, rows, dtype, name):
    """A normalised accessor of four components behind a filter."""
    rows = np.array(rows).astype(dtype)
    data = meshoptimizer.encode_vertex_buffer(rows, len(rows), rows[0].nbytes)
    view = meshopt_view(gltf, data, len(rows), rows[0].nbytes, "ATTRIBUTES", filter=name)
    gltf["bufferViews"][view]["byteStride"] = rows[0].nbytes
    return gltf.layout(len(rows), 3 if name == "OCTAHEDRAL" else 4, dtype, bufferView=view, normalized=True)


def test_khr_meshopt_triangles_and_exponents(tmp_path, meshoptimizer):
    model = as_khr(with_meshopt(Gltf())).load(tmp_path)
    assert (vertices(model).tolist(), model.warnings) == ([[0, 0, 0], [2, 0, 0], [0, 2, 0]], ())


def test_khr_meshopt_index_sequences_normals_and_quaternions(tmp_path, meshoptimizer):
    gltf = Gltf()
    lines = meshopt_view(
        gltf, meshoptimizer.encode_index_sequence(np.uint32([2, 0, 1, 2]), 4, 3), 4, 2, "INDICES"
    )
    octahedral = [[0, 0, 511, 0], [511, 0, 511, 0], [0, -511, 511, 0]]
    mesh = gltf.mesh(
        attributes={"NORMAL": filtered(gltf, meshoptimizer, octahedral, "i2", "OCTAHEDRAL")},
        mode=1,
        indices=gltf.layout(4, 1, "u2", bufferView=lines),
    )
    quarter_turn = filtered(gltf, meshoptimizer, [[0, 0, 32767, 32767]], "i2", "QUATERNION")
    gltf.root(mesh=mesh, extensions={"EXT_mesh_gpu_instancing": {"attributes": {"ROTATION": quarter_turn}}})
    model = as_khr(gltf).load(tmp_path)
    assert model.parts[0].mesh.indices.tolist() == [[2, 0], [1, 2]]
    assert_allclose(model.parts[0].mesh.normals, [[0, 0, 1], [1, 0, 0], [0, -1, 0]], atol=1e-4)
    assert_allclose(vertices(model), [[0, 0, 0], [0, 1, 0], [-1, 0, 0]], atol=1e-3)


@pytest.mark.parametrize(("dtype", "bits"), [("u1", 4), ("u1", 8), ("u2", 10), ("u2", 16)])
def test_khr_meshopt_colours(tmp_path, meshoptimizer, dtype, bits):
    most, marker = 2**bits - 1, 2 ** (bits - 1)
    # Red, green and blue are chosen so that their luma and chroma are whole numbers.
    colors = np.array([[most, most, most, most], [12, 2, 0, 0], [1, 7, most - 6, 3]])
    red, green, blue, alpha = colors.T
    rows = [(red + 2 * green + blue) / 4, (red - blue) / 2, (2 * green - red - blue) / 4, marker + alpha // 2]
    gltf = Gltf()
    accessor = filtered(gltf, meshoptimizer, np.int64(rows).T, dtype, "COLOR")
    (part,) = as_khr(gltf.show(attributes={"COLOR_0": accessor})).load(tmp_path).parts
    assert_allclose(part.mesh.colors, colors / most, atol=0.51 / np.iinfo(dtype).max)


def test_optional_khr_meshopt_is_read_from_its_fallback(tmp_path, monkeypatch):
    gltf = Gltf()
    gltf.show(gltf.layout(3, 3, bufferView=meshopt_view(gltf, b"never read", 3, 12, "ATTRIBUTES")))
    (tmp_path / "plain.bin").write_bytes(np.float32(TRIANGLE).tobytes())
    gltf["buffers"][1]["uri"] = "plain.bin"
    assert vertices(as_khr(gltf, required=False).load(tmp_path)).tolist() == TRIANGLE
    del gltf["buffers"][1]["uri"]
    monkeypatch.setitem(sys.modules, "meshoptimizer", None)
    with pytest.raises(AssetError, match=f"{KHR_MESHOPT} needs an extra"):
        gltf.load(tmp_path)


def visible(value):
    return {"extensions": {"KHR_node_visibility": {"visible": value}}}


def test_a_hidden_node_hides_its_descendants_and_still_counts_for_the_pivot(tmp_path):
    gltf = Gltf()
    gltf["extensionsRequired"] = ["KHR_node_visibility"]
    mesh = gltf.mesh()
    grandchild = gltf.add("nodes", mesh=mesh, translation=[9, 0, 0], **visible(True))
    hidden = gltf.add(
        "nodes", mesh=mesh, children=[gltf.add("nodes", children=[grandchild])], **visible(False)
    )
    gltf.root(mesh=mesh, children=[hidden], **visible(True))
    model = gltf.load(tmp_path)
    assert (vertices(model).tolist(), model.warnings) == (TRIANGLE, ())
    assert box(model).tolist() == [[0, 0, 0], [10, 1, 0]]


def test_a_model_relative_to_a_centre_lies_there_and_is_drawn_as_sharply(tmp_path):
    center, pictures = [1215019.25, -4736339.5, 4081627.125], []
    gltf = Gltf().show_material(doubleSided=True)
    for fields in (
        {},
        {"extensionsRequired": ["CESIUM_RTC"], "extensions": {"CESIUM_RTC": {"center": center}}},
    ):
        gltf |= fields
        model = gltf.load(tmp_path)
        with App.load(tmp_path / "model.glb", size=(48, 48)) as app:
            pictures.append(app.render().ids >= 0)
    assert (vertices(model).tolist(), model.warnings) == (np.add(TRIANGLE, center).tolist(), ())
    assert pictures[0].sum() > 100
    assert np.array_equal(*pictures)


def test_a_malformed_centre_or_visibility_is_only_a_warning(tmp_path):
    gltf = Gltf()
    gltf.root(mesh=gltf.mesh(), **visible("no"))
    gltf["extensions"] = {"CESIUM_RTC": {"center": [1, 2, float("inf")]}}
    model = gltf.load(tmp_path)
    assert vertices(model).tolist() == TRIANGLE
    assert ["CESIUM_RTC" in model.warnings[0], "KHR_node_visibility" in model.warnings[1]] == [True, True]


@pytest.mark.parametrize(
    ("name", "fields", "count"),
    [
        ("KHR_materials_transmission", {"transmissionFactor": 1}, 0),
        ("KHR_materials_volume", {"thicknessFactor": 1}, 1),
        ("KHR_materials_sheen", {"sheenColorFactor": [1, 0, 0]}, 1),
        ("KHR_materials_clearcoat", "malformed", 1),
        ("KHR_materials_specular", {"specularTexture": {"index": 0}}, 1),
        ("KHR_materials_ior", {"ior": 1.5}, 0),
        ("KHR_materials_pbrSpecularGlossiness", {"specularFactor": [1, 0.8, 0.3]}, 1),
        ("KHR_materials_pbrSpecularGlossiness", {"specularFactor": [0.04] * 3}, 0),
        ("VRMC_materials_mtoon", {}, 1),
        ("KHR_xmp_json_ld", {"packet": 0}, 0),
    ],
)
@pytest.mark.parametrize("declared", [True, False])
def test_a_material_extension_warns_once_if_it_has_an_effect(tmp_path, name, fields, count, declared):
    gltf = Gltf().show_material(extensions={name: fields}).show_material(extensions={name: fields})
    gltf["extensionsUsed"] = [name] * declared
    assert [name in warning for warning in gltf.load(tmp_path).warnings] == [True] * count


@pytest.mark.parametrize(
    ("fields", "transmission"),
    [
        ({"transmissionFactor": 0.75}, 0.75),
        ({"transmissionFactor": "all"}, 0),
        ({"transmissionFactor": 1, "transmissionTexture": {"index": 9}}, 0),
    ],
)
def test_transmission_is_read_and_a_fault_in_it_is_a_warning(tmp_path, fields, transmission):
    model = Gltf().show_material(extensions={"KHR_materials_transmission": fields}).load(tmp_path)
    assert model.parts[0].surface.transmission == transmission
    assert ["the glass is left out" in warning for warning in model.warnings] == [True] * (not transmission)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("KHR_lights_punctual", 1),
        ("KHR_gaussian_splatting", 1),
        ("ACME_unheard_of", 1),
        ("KHR_animation_pointer", 0),
        ("KHR_materials_variants", 0),
        ("EXT_mesh_features", 0),
        ("KHR_texture_basisu", 0),
    ],
)
def test_any_other_extension_warns_unless_it_is_known_not_to_show(tmp_path, name, count):
    gltf = Gltf().show()
    gltf["extensionsUsed"] = [name]
    assert [name in warning for warning in gltf.load(tmp_path).warnings] == [True] * count


def test_further_joints_and_instance_colours_warn_once_each(tmp_path):
    gltf = Gltf()
    instancing = {"attributes": dict.fromkeys(("SCALE", "_COLOR_0"), gltf.accessor([[1, 1, 1]]))}
    for _ in range(2):
        mesh = gltf.mesh(attributes={"WEIGHTS_1": gltf.accessor([[0.1] * 4] * 3)})
        gltf.root(mesh=mesh, extensions={"EXT_mesh_gpu_instancing": instancing})
    colors, joints = gltf.load(tmp_path).warnings
    assert ("_COLOR_0" in colors, "WEIGHTS_1" in joints) == (True, True)
