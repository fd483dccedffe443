import numpy as np
import pytest

from cubelet import App, Camera, CubeBox, CubeObject, Light, Transform, VoxelTerrain
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.voxel.terrain import generate_terrain
from systems.render import voxels as drawing
from systems.voxels import model

HILLS = VoxelTerrain((96, 40, 96), (4, 30), seed=3, hill_width=30)


@pytest.fixture
def meshed(monkeypatch):
    """The chunks that get meshed, in order."""
    chunks, real = [], model.chunk_meshes
    monkeypatch.setattr(
        model, "chunk_meshes", lambda box, chunk, shaded: chunks.append(chunk) or real(box, chunk, shaded)
    )
    return chunks


def looking(position, target, size=(160, 120), far=300, **fields):
    app = App(size=size, threads=1)
    voxels = CubeObject(voxel_size=1, origin_mode="raw", **fields)
    camera = app.world.spawn(Camera(look_at=target, far=far), Transform(position))
    app.world.spawn(voxels, name="Voxels")
    return app, voxels, app.world.get(camera, Transform)


def listed(app):
    return int((app.world.resource(DrawList).items["part"] >= 0).sum())


def test_depths_are_those_of_rays():
    app, _, _ = looking((48, 60, -20), (48, 10, 48), (33, 33), terrain=HILLS)
    depth = app.render().depth
    ahead, up = np.array([(0, -50, 68), (0, 68, 50)]) / np.hypot(50, 68)
    agree = []
    for row, column in np.ndindex(11, 11):
        x, y = (16 - 3 * np.array([column, row])) / 16.5 * np.tan(np.radians(30))
        ray = ahead + y * up + (x, 0, 0)
        hit = app.voxels.raycast((48, 60, -20), ray)
        expected = hit.distance / np.linalg.norm(ray) if hit else np.inf
        agree.append(depth[3 * row, 3 * column] == pytest.approx(expected, abs=0.1))
    assert np.isfinite(depth).mean() > 0.5
    assert np.mean(agree) > 0.95  # a ray that grazes an edge may go either way


def test_no_pixel_shows_the_sky_through_the_ground():
    app, _, camera = looking((0, 0, 0), (48, 10, 48), (640, 480), terrain=HILLS)
    for step in range(12):
        camera.position = (40 + step * 1.37, 45, 39 + step * 0.71)
        assert (app.render().ids >= 0).all()


def test_an_edit_meshes_only_its_chunk_and_looks_as_if_loaded(meshed):
    app, voxels, _ = looking((48, 60, -20), (48, 10, 48), terrain=HILLS)
    app.world.spawn(Light(intensity=3, direction_x=1, direction_z=1))
    before = app.render()
    meshed.clear()
    voxels.box = voxels.box.fill_box((40, 2, 40), (56, 30, 56), None)
    app.render()
    assert meshed == [(1, 0, 1)]
    voxels.box = voxels.box.fill_sphere((64, 33, 32), 6, "#f00")
    after = app.render().color
    assert (after != before.color).any()
    fresh, _, _ = looking((48, 60, -20), (48, 10, 48), box=voxels.box)
    fresh.world.spawn(Light(intensity=3, direction_x=1, direction_z=1))
    assert (after == fresh.render().color).all()


def test_entities_share_meshes_whatever_their_voxel_size(meshed):
    with App() as app:
        ball = CubeBox.empty((9, 9, 9)).fill_sphere((4.5, 4.5, 4.5), 4, "#f00")
        balls = [
            app.world.spawn(CubeObject(box=ball, voxel_size=size), Transform((size * 20, 0, 0)))
            for size in (0.1, 0.1, 0.2)
        ]
        app.render()
        assert (len(meshed), listed(app)) == (1, 3)
        app.world.get(balls[0], CubeObject).enabled = False
        app.world.despawn(balls[1])
        assert set(np.unique(app.render().ids)) == {-1, balls[2]}
        assert listed(app) == 1


@pytest.mark.parametrize(
    "change", [{"voxel_size": 0.5}, {"origin_mode": "bbox_center"}, {"ambient_occlusion": False}]
)
def test_changed_fields_show(change):
    pictures = []
    for rendered_before in (True, False):
        app, voxels, _ = looking((48, 60, -20), (48, 10, 48), terrain=HILLS)
        pictures += [app.render().color] if rendered_before else []
        setattr(voxels, *next(iter(change.items())))
        pictures.append(app.render().color)
    assert (pictures[0] != pictures[1]).any()
    assert (pictures[1] == pictures[2]).all()


def test_a_large_world_is_meshed_where_it_is_seen_and_looks_the_same(meshed, monkeypatch):
    terrain = VoxelTerrain((400, 40, 400), (4, 30), hill_width=50)
    app, voxels, camera = looking((30, 45, 30), (300, 0, 300), far=60, terrain=terrain)
    app.render()
    assert 0 < len(meshed) < 30
    voxels.box = voxels.box.fill_sphere((300, 20, 300), 12, "#f00")
    for position in ((150, 45, 200), (330, 40, 290), (270, 45, 275)):
        camera.position = position
        travelled = app.render()
    for stay, let_go in ((1, False), (40, True)):
        camera.position = (270, 45, 275)
        for _ in range(stay):
            app.render()
        meshed.clear()
        camera.position = (30, 45, 30)
        app.render()
        assert ((1, 0, 1) in meshed) == let_go
    monkeypatch.setattr(drawing, "MAX_LISTED_WHOLE", 1000)
    whole = looking((270, 45, 275), (300, 0, 300), far=60, box=voxels.box)[0].render()
    assert (travelled.color == whole.color).all()
    assert (travelled.depth == whole.depth).all()


def test_shadows_do_not_depend_on_where_the_camera_has_been():
    box = generate_terrain((400, 40, 400), (4, 30), hill_width=50)
    pictures = []
    for path in ([], [200, 170, *range(140, 100, -1)]):
        app, _, camera = looking((0, 0, 0), (0, 0, 100), far=120, box=box)
        app.world.spawn(Light(intensity=3, direction_x=2, direction_z=1, shadow_distance=200))
        for x in (*path, 100):
            camera.position = (x, 45, 100)
            frame = app.render()
        pictures.append((listed(app), frame.color))
    assert pictures[0][0] != pictures[1][0]
    assert (pictures[0][1] == pictures[1][1]).all()


def test_a_chunk_out_of_sight_still_casts_its_shadow():
    floor = CubeBox.empty((320, 128, 320)).fill_box((0, 0, 0), (320, 1, 320), "#fff")
    app, voxels, _ = looking((160, 10, 160), (160, 0, 165), far=30, box=floor)
    app.world.spawn(Light(intensity=3, direction_z=1))
    lit = app.render().color[60, 80, 0]
    voxels.box = floor.fill_box((140, 100, 50), (180, 101, 80), "#fff")
    assert app.render().color[60, 80, 0] < 20 < 150 < lit


def test_the_village():
    with App.load("village", size=(160, 120)) as app:
        seen = set(np.unique(app.render().ids))
        assert app.warnings == []
        assert seen == {-1, *map(app.find, ("Village", "Sails", "Boat"))}


@pytest.mark.parametrize("depth", [1, 40])
def test_a_body_of_glass_tints_the_cells_behind_it_once(depth):
    box = CubeBox.empty((40, 40, 64)).fill_box((0, 0, 50), (40, 40, 51), "#ffffff")
    box = box.fill_box((0, 0, 50 - depth), (20, 40, 50), (255, 128, 0, 1))
    app, voxels, _ = looking((20, 20, -60), (20, 20, 0), (41, 41), box=box, ambient_occlusion=False)
    app.world.spawn(Light("ambient", intensity=np.pi))
    frame = app.render()
    np.testing.assert_allclose(frame.color[20, [17, 23], :3], [(255, 255, 255), (250, 125, 0)], atol=2)
    assert frame.depth[20, 23] == pytest.approx(110 - depth)
    voxels.box = box.fill_box((0, 0, 50), (40, 40, 51), "#ff0000")
    np.testing.assert_allclose(app.render().color[20, 23, :3], (250, 0, 0), atol=3)
