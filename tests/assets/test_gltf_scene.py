import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from cubelet_core.errors import AssetError, LimitError
from cubelet_core.geometry.rotations import compose
from tests.assets.gltf_builder import QUARTER_TURN_ABOUT_Z, TRIANGLE, Gltf, box, vertices


def assert_near(actual, expected):
    assert_allclose(actual, expected, atol=1e-5)


def test_a_child_is_scaled_turned_and_moved_by_its_parent(tmp_path):
    gltf = Gltf()
    child = gltf.add("nodes", mesh=gltf.mesh(), translation=[1, 0, 0])
    gltf.root(children=[child], translation=[0, 0, 5], rotation=QUARTER_TURN_ABOUT_Z, scale=[2, 3, 1])
    model = gltf.load(tmp_path)
    assert_near(vertices(model), [[0, 2, 5], [0, 4, 5], [-3, 2, 5]])
    assert_near(box(model), [[-3, 2, 5], [0, 4, 5]])


@given(st.tuples(*[st.integers(-3, 3)] * 4), st.tuples(*[st.sampled_from([-2, -1, 0, 0.5, 3])] * 3))
def test_a_matrix_without_shear_is_kept_even_if_mirrored_or_flat(tmp_path_factory, rotation, scale):
    gltf, matrix = Gltf(), compose((1, 2, 3), rotation, scale)
    gltf.root(mesh=gltf.mesh(), matrix=matrix.T.ravel().tolist())
    assert_near(gltf.load(tmp_path_factory.getbasetemp()).parts[0].model_from_mesh, [matrix])


def test_a_shear_becomes_the_turn_that_threejs_makes_of_it(tmp_path):
    gltf = Gltf()
    gltf.root(mesh=gltf.mesh(), matrix=[1, 0, 0, 0, 3, 4, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1])
    w = 3.8**0.5 / 2  # the unit columns have a trace of 2.8
    z = -0.6 / (4 * w)
    cos, sin = 1 - 2 * z * z, 2 * w * z
    assert_near(vertices(gltf.load(tmp_path)), [[0, 0, 0], [cos, sin, 0], [-5 * sin, 5 * cos, 0]])


def test_nodes_that_use_one_mesh_share_one_part(tmp_path):
    gltf = Gltf()
    mesh = gltf.mesh()
    for x in range(3000):
        gltf.root(mesh=mesh, translation=[x, 0, 0], scale=[-1, 1, 1])
    model = gltf.load(tmp_path)
    (part,) = model.parts
    assert part.model_from_mesh[:, 0, 3].tolist() == list(range(3000))
    assert model.triangle_count == 3000
    assert_near(box(model), [[-1, 0, 0], [2999, 1, 0]])


def test_the_box_is_the_declared_one_turned_whole(tmp_path):
    gltf = Gltf()
    loose = gltf.accessor(TRIANGLE, min=[0, 0, 0], max=[2, 2, 0])
    gltf.root(mesh=gltf.mesh(loose), rotation=[0, 0, np.sin(np.pi / 8), np.cos(np.pi / 8)])
    assert_near(box(gltf.load(tmp_path)), [[-(2**0.5), 0, 0], [2**0.5, 8**0.5, 0]])


@pytest.mark.parametrize(("choice", "x"), [({}, 0), ({"scene": 1}, 10)])
def test_only_the_default_scene_is_shown(tmp_path, choice, x):
    gltf = Gltf().show()
    gltf.add("scenes", nodes=[gltf.add("nodes", mesh=0, translation=[10, 0, 0])])
    gltf.add("nodes", mesh=99)
    gltf.update(choice)
    assert_near(box(gltf.load(tmp_path)), [[x, 0, 0], [x + 1, 1, 0]])


def test_an_empty_model_has_no_bounds(tmp_path):
    gltf = Gltf()
    gltf.root()
    model = gltf.load(tmp_path)
    assert (model.parts, model.bounds, model.warnings) == ((), None, ())
    del gltf["scenes"]
    assert "nothing is shown" in gltf.load(tmp_path).warnings[0]


def test_a_cycle_and_a_hierarchy_past_the_limit_are_refused(tmp_path):
    gltf = Gltf()
    gltf.root(children=[1])
    gltf.add("nodes", children=[0])
    with pytest.raises(AssetError, match=r"nodes\[1\].children: nodes\[0\] .* its own ancestor"):
        gltf.load(tmp_path)
    gltf["nodes"] = [*({"children": [index + 1]} for index in range(256)), {}]
    with pytest.raises(LimitError, match="levels of hierarchy"):
        gltf.load(tmp_path)


def instancing(**attributes):
    return {"EXT_mesh_gpu_instancing": {"attributes": attributes}}


def test_gpu_instances_are_matrices_under_their_node(tmp_path):
    gltf = Gltf()
    instances = instancing(
        TRANSLATION=gltf.accessor([[5, 0, 0], [0, 0, 0]]),
        ROTATION=gltf.accessor([[0, 0, 0, 1], QUARTER_TURN_ABOUT_Z]),
        SCALE=gltf.accessor([[1, 1, 1], [2, 2, 2]]),
    )
    gltf.root(mesh=gltf.mesh(), translation=[0, 0, 1], extensions=instances)
    model = gltf.load(tmp_path)
    assert len(model.parts) == 1
    assert_near(vertices(model), [[5, 0, 1], [6, 0, 1], [5, 1, 1], [0, 0, 1], [0, 2, 1], [-2, 0, 1]])
    assert_near(box(model), [[-2, 0, 1], [6, 2, 1]])


def test_instances_are_boxed_before_their_node_turns_them(tmp_path):
    gltf = Gltf()
    instances = instancing(TRANSLATION=gltf.accessor([[0, 0, 0], [1, 1, 0]]))
    eighth_turn = [0, 0, np.sin(np.pi / 8), np.cos(np.pi / 8)]
    gltf.root(mesh=gltf.mesh([[0, 0, 0]], mode=0), rotation=eighth_turn, extensions=instances)
    assert_near(box(gltf.load(tmp_path)), [[-(0.5**0.5), 0, 0], [0.5**0.5, 2**0.5, 0]])


def test_instances_count_towards_the_limit_on_triangles(tmp_path):
    gltf = Gltf()
    many = instancing(SCALE=gltf.layout(10_000, 3))
    gltf.root(mesh=gltf.mesh(gltf.layout(30_000, 3)), extensions=many)
    with pytest.raises(LimitError, match="100,000,000 triangles"):
        gltf.load(tmp_path)


def test_default_morph_weights_move_the_vertices_but_not_the_box(tmp_path):
    gltf = Gltf()
    targets = [
        {"POSITION": gltf.accessor([move] * 3, min=move, max=move), "NORMAL": gltf.accessor([[0, 2, -2]] * 3)}
        for move in ([0, 0, 2], [-4, 0, 1])
    ]
    base = gltf.accessor(TRIANGLE, min=[0, 0, 0], max=[1, 1, 0])
    gltf.show(base, {"NORMAL": gltf.accessor([[0, 0, 1]] * 3)}, targets=targets)
    gltf["meshes"][0]["weights"] = [0.5, 0]
    gltf.root(mesh=0, weights=[1, 0.25])
    model = gltf.load(tmp_path)
    by_mesh, by_node = (part.mesh for part in model.parts)
    assert_near(by_mesh.positions, np.add(TRIANGLE, [0, 0, 1]))
    assert_near(by_mesh.normals[0], [0, 1, 0])
    assert_near(by_node.positions, np.add(TRIANGLE, [-1, 0, 2.25]))
    assert_near(box(model), [[-4, 0, -2], [5, 1, 2]])


def test_without_a_declared_box_morph_targets_add_up(tmp_path):
    gltf = Gltf()
    gltf.show(targets=[{"POSITION": gltf.accessor([[0, 0, 0], [0, 0, 0], [0, 0, z]])} for z in (1, 2, -4)])
    assert_near(box(gltf.load(tmp_path)), [[0, 0, -4], [1, 1, 3]])


def skinned(joints=((0, 9, 0, 0), (1, 0, 0, 0), (0, 1, 0, 0)), **node):
    """Joint 0 was bound at x = 1 and stands at x = 3. Joint 1 has turned a quarter about z."""
    gltf = Gltf()
    bones = [gltf.root(translation=[3, 0, 0]), gltf.root(rotation=QUARTER_TURN_ABOUT_Z)]
    inverse_binds = gltf.accessor([compose((-1, 0, 0)).T, np.eye(4)])
    attributes = {
        "JOINTS_0": gltf.accessor(joints, "u1"),
        "WEIGHTS_0": gltf.accessor([[0, 0, 0, 0], [1, 0, 0, 0], [2, 2, 0, 0]]),
        "NORMAL": gltf.accessor([[1, 0, 0]] * 3),
    }
    skin = gltf.add("skins", joints=bones, inverseBindMatrices=inverse_binds)
    gltf.root(mesh=gltf.mesh(attributes=attributes), skin=skin, **node)
    return gltf


@pytest.mark.parametrize(
    "node", [{}, {"translation": [7, 7, 7], "scale": [-2, 2, 2]}, {"scale": [0, 0, 0]}], ids=str
)
def test_a_skin_is_posed_by_its_joints_wherever_its_node_is(tmp_path, node):
    model = skinned(**node).load(tmp_path)
    assert_near(vertices(model), [[2, 0, 0], [0, 1, 0], [0.5, 0.5, 0]])
    assert_near(box(model), [[0, 0, 0], [2, 1, 0]])


def test_a_skin_turns_the_normals(tmp_path):
    assert_near(
        skinned().load(tmp_path).parts[0].mesh.normals, [[1, 0, 0], [0, 1, 0], [0.5**0.5, 0.5**0.5, 0]]
    )


def test_a_weighted_joint_outside_the_skin_is_refused(tmp_path):
    with pytest.raises(AssetError, match="joint outside the 2 of its skin"):
        skinned(joints=[[2, 0, 0, 0]] * 3).load(tmp_path)


def test_a_small_file_cannot_ask_for_a_million_meshes(tmp_path):
    gltf = Gltf().show()
    gltf["meshes"][0]["primitives"] *= 1000
    for weight in range(1000):
        gltf.root(mesh=0, weights=[weight])
    with pytest.raises(LimitError, match="per byte of file"):
        gltf.load(tmp_path)
