import json

import numpy as np
import pytest

from components.geometry import Geometry
from cubelet import (
    App,
    Collider,
    CubeBox,
    CubeObject,
    EntityError,
    InvalidValueError,
    MeshRenderer,
    Placement,
    RigidBody,
    SceneError,
    Transform,
    VoxelsChanged,
    VoxelTerrain,
    save_voxels,
)

RED, BLUE = 0xFF0000FF, 0xFFFF0000
BLOCK = CubeBox.from_dense(np.full((3, 5, 9), RED))  # in a cube of 16


@pytest.fixture
def app(tmp_path):
    save_voxels(tmp_path / "block.vox", BLOCK)
    save_voxels(tmp_path / "dot.vox", CubeBox.from_voxels([(0, 0, 0)], "#00f"))
    (tmp_path / "empty.json").write_text('{"entities": []}')
    with App.load(tmp_path / "empty.json", size=(64, 48)) as app:
        yield app


def spawn(app, *others, **fields):
    voxels = CubeObject(**fields)
    entity = app.world.spawn(voxels, *others)
    app.update()
    return entity, voxels


@pytest.mark.parametrize(
    ("mode", "low"), [("raw", (0, 0, 0)), ("bbox_center", (-3, -5, -9)), ("bbox_bottom_center", (-3, 0, -9))]
)
def test_origins_go_by_the_true_size_and_stay_through_edits(app, mode, low):
    entity, voxels = spawn(app, model_path="block.vox", voxel_size=2, origin_mode=mode)
    assert app.world.get(entity, Geometry).model.triangle_count == 12
    voxels.box = voxels.box.fill_box((0, 0, 0), (3, 5, 4), None)
    assert (app.bounds(entity).min.tolist(), app.bounds(entity).size.tolist()) == (list(low), [6, 10, 18])


def test_placements_are_built_into_the_terrain(app):
    placements = (
        Placement("block.vox", (2, 0, 3), on_ground=True, turns=1),
        Placement("dot.vox", (2, 0, 3), on_ground=True, scale=1),
        Placement("block.vox", (19, 10, 0)),
    )
    terrain = VoxelTerrain((20, 16, 20), (4, 4))
    expected = spawn(app, terrain=terrain)[1].box.to_dense()
    expected[2:11, 4:9, 3:6], expected[2:4, 4:6, 3:5], expected[19:, 10:15, :9] = RED, BLUE, RED
    assert spawn(app, terrain=terrain, placements=placements)[1].box == CubeBox.from_dense(expected)
    assert ["placements[2] reaches outside" in warning for warning in app.warnings] == [True]
    assert spawn(app, placements=placements[2:])[1].box.size == (22, 15, 9)


def test_a_new_description_replaces_edits_and_other_fields_keep_them(app):
    _, voxels = spawn(app, terrain=VoxelTerrain((8, 8, 8), (2, 2)))
    voxels.box = voxels.box.set((0, 7, 0), RED)
    app.update()
    voxels.voxel_size = 1
    app.update()
    assert voxels.box.count == 129
    voxels.box = None
    app.update()
    assert voxels.box.count == 128
    voxels.terrain.heights = (3, 3)
    app.update()
    assert voxels.box.count == 192


def test_edits_are_announced_with_their_regions(app):
    events = []
    app.world.events.subscribe(VoxelsChanged, events.append)
    entity, voxels = spawn(app, box=BLOCK)
    voxels.box = voxels.box.set((1, 2, 3), None).set((1, 4, 3), BLUE)
    app.update()
    voxels.box = voxels.box.set((1, 2, 3), None)
    app.update()
    assert [(event.entity, event.regions()) for event in events] == [(entity, [((1, 2, 3), (2, 5, 4))])]


def test_voxels_take_the_place_of_a_mesh_until_they_go(app):
    entity, _ = spawn(app, MeshRenderer("sphere"), box=BLOCK, voxel_size=1)
    app.world.get(entity, MeshRenderer).mesh_id = "cube"
    assert app.bounds(entity).size.tolist() == [3, 5, 9]
    app.world.remove(entity, CubeObject)
    assert app.bounds(entity).size.tolist() == [1, 1, 1]


def test_points_and_rays_on_a_turned_and_stretched_entity(app):
    # A quarter turn takes the cells' +Z to the world's +X, and their +X to -Z.
    place = Transform((10, 0, 0), (0, 90, 0), (1, 2, 1))
    entity, voxels = spawn(app, place, box=BLOCK, voxel_size=0.5, origin_mode="raw")
    spawn(app, Transform((-50, 2, -1)), box=BLOCK, voxel_size=1)
    assert app.voxels.to_world(entity, (3, 5, 9)) == pytest.approx((14.5, 5, -1.5))
    assert app.voxels.cell_at(entity, (14.4, 4.9, 0.1)) == (-1, 4, 8)
    ray = (20, 2.5, -0.7), (-3, 0, 0)
    hit = app.voxels.raycast(*ray)
    assert hit[:4] == (entity, (1, 2, 8), (1, 2, 9), RED)
    assert (*hit.point, *hit.normal, hit.distance) == pytest.approx((14.5, 2.5, -0.7, 1, 0, 0, 5.5))
    voxels.box = voxels.box.set(hit.cell, None)
    assert app.voxels.raycast(*ray).distance == pytest.approx(6)
    assert app.voxels.raycast(*ray, max_distance=5.9) is None
    voxels.enabled = False
    assert app.voxels.raycast(*ray).distance == pytest.approx(68.5)
    with pytest.raises(EntityError, match="no CubeObject"):
        app.voxels.cell_at(app.world.spawn(Transform()), (0, 0, 0))
    place.scale = (1, 0, 1)
    with pytest.raises(InvalidValueError, match="flat"):
        app.voxels.cell_at(entity, (0, 0, 0))


def test_bad_files_name_their_entity(app, tmp_path):
    assert spawn(app, model_path="gone.vox")[1].box.count == 12 * 8 + 8
    assert "'gone.vox' is not found" in app.warnings[0]
    (tmp_path / "cut.vox").write_bytes((tmp_path / "block.vox").read_bytes()[:60])
    app.world.spawn(CubeObject("cut.vox"), name="Hut")
    with pytest.raises(SceneError, match=r"Hut.*cut\.vox"):
        app.update()
    with pytest.raises(InvalidValueError, match=r"CubeObject\.box"):
        spawn(app, box=BLOCK.cube)


def test_a_body_rests_on_voxel_ground(app):
    spawn(
        app, Collider("mesh"), terrain=VoxelTerrain((40, 20, 40), (10, 10)), origin_mode="bbox_bottom_center"
    )
    body, _ = spawn(app, Transform((0, 1.5, 0)), RigidBody(), box=BLOCK)
    app.step(90)
    assert app.bounds(body).min[1] == pytest.approx(1, abs=0.03)


def boxes_in(path):
    with App.load(path) as app:
        return [voxels.box for _, voxels in app.world.query(CubeObject)]


def test_edited_and_generated_voxels_survive_saving(app, tmp_path):
    colorful = CubeBox.from_dense(np.arange(1000).reshape(10, 10, 10) | 0xFF000000)
    terrain = {"terrain": VoxelTerrain((20, 16, 20), (2, 6), 5), "placements": (Placement("block.vox"),)}
    every = [spawn(app, **fields)[1] for fields in (terrain, terrain, {"box": colorful}, {"box": colorful})]
    every[1].box = every[1].box.fill_sphere((9, 3, 9), 4, None)
    app.save(saved := tmp_path / "saves/game.json")
    assert boxes_in(saved) == [voxels.box for voxels in every]
    written = [entity["components"]["CubeObject"] for entity in json.loads(saved.read_text())["entities"]]
    assert written[0]["placements"] == [{"modelPath": "../block.vox"}]
    assert [fields["voxelData"] for fields in written[1:]] == [0, 1, 1]
    assert list(saved.parent.iterdir()) == [saved]

    with App.load(saved) as again:
        every = [voxels for _, voxels in again.world.query(CubeObject)]
        every[0].box = BLOCK
        for path in (saved, tmp_path / "copy/game.json"):
            again.save(path)
            assert boxes_in(path) == [voxels.box for voxels in every]


def test_a_voxel_file_opens_framed(app, tmp_path):
    with App.load(tmp_path / "block.vox", size=(64, 48)) as shown:
        frame = shown.render()
    seen = frame.ids == shown.find("block")
    assert 0.1 < seen.mean() < 0.8
    assert seen.sum() == seen[1:-1, 1:-1].sum()
    assert (frame.color[seen][:, 0] > 2 * frame.color[seen][:, 1].astype(int)).all()
