"""Only the pivot goes by the loose box. Bounds, framing and fitted colliders go by what is drawn."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cubelet import App, Collider, CubeBox, CubeObject, Mesh, MeshRenderer, Model, Part
from cubelet.cli import main
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import compose, normalized
from tests.assets.gltf_builder import Gltf

CORNERS = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]
FACES = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]


def tetrahedron(folder, cause=None):
    """It fills the unit box, and `cause` widens Three.js's box to run from -9 to 1 or beyond."""
    gltf = Gltf()
    declared = {"min": [-9] * 3, "max": [1] * 3} if cause == "declared" else {}
    positions = gltf.accessor(CORNERS + [[-9] * 3] * (cause == "unused vertex"), **declared)
    targets = [{"POSITION": gltf.accessor([[-9] * 3] * 4)}] * (cause == "idle morph target")
    gltf.show(positions, indices=gltf.accessor(FACES, "u1"), targets=targets)
    if cause == "hidden node":
        gltf.root(mesh=0, translation=[-9] * 3, extensions={"KHR_node_visibility": {"visible": False}})
    (path := folder / f"{cause}.glb").write_bytes(gltf.glb())
    return str(path)


@pytest.mark.parametrize("cause", ["declared", "unused vertex", "idle morph target", "hidden node"])
def test_a_loose_box_moves_the_pivot_and_nothing_else(tmp_path, cause):
    with App() as app:
        renderer = MeshRenderer("custom", model_path=tetrahedron(tmp_path, cause))
        entity = app.world.spawn(renderer, Collider("box"))
        app.step()
        assert app.bounds(entity) == Aabb([4] * 3, [5] * 3)
        assert app.physics.raycast((4.5, -20, 4.5), (0, 1, 0)).point[1] == pytest.approx(4, abs=0.005)
    pictures = []
    for each in (None, cause):
        with App.load(tetrahedron(tmp_path, each), size=(32, 32)) as app:
            pictures.append(app.render().color)
    assert np.array_equal(*pictures)


def test_inspect_gives_the_tight_box_and_the_pivots_of_the_loose_one(tmp_path, capsys):
    main(["inspect", "--json", tetrahedron(tmp_path, "declared")])
    facts = json.loads(capsys.readouterr().out)
    assert facts["bounds"] == {"min": [0, 0, 0], "max": [1, 1, 1]}
    assert facts["offsets"]["bbox_bottom_center"] == [4, 9, 4]


@pytest.mark.parametrize("seed", range(12))
def test_the_tight_box_is_that_of_every_used_vertex_of_every_copy(seed):
    random = np.random.default_rng(seed)
    count, points = random.choice([1, 3, 200]), random.normal(size=(30, 3)).astype(np.float32)
    indices = random.integers(0, 30, (5, 1 + seed % 3))
    turns = normalized(random.normal(size=(count, 4)) * random.choice([0, 1], (count, 4)) + (0, 0, 0, 1))
    matrices = compose(random.normal(size=(count, 3)) * seed, turns, random.normal(size=(count, 3)))
    drawn = np.array([each[:3] @ (*points[index], 1) for each in matrices for index in indices.ravel()])
    found = Model.from_parts([Part(Mesh(points, indices), model_from_mesh=matrices)]).tight_bounds
    assert_allclose([found.min, found.max], [drawn.min(axis=0), drawn.max(axis=0)], atol=1e-9)


def test_the_empty_room_of_a_voxel_model_counts_for_neither_framing_nor_a_fitted_collider():
    pictures, tops = [], []
    for side in (4, 120):
        app = App(size=(64, 64))
        box = CubeBox.empty((side,) * 3).fill_box((0, 0, 0), (4, 4, 4), "#ff0000")
        entity = app.world.spawn(CubeObject(box=box, voxel_size=0.5, origin_mode="raw"), Collider("box"))
        pictures.append(app.render().ids)
        tops.append(app.physics.raycast((1, 99, 1), (0, -1, 0)).point[1])
        assert app.bounds(entity).size.tolist() == [side / 2] * 3
    assert (pictures[0] == pictures[1]).all()
    assert tops == pytest.approx([2, 2], abs=0.01)
