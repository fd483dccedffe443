import json
import re

import numpy as np
import pytest

from cubelet import App, Billboard, MeshRenderer, Transform
from cubelet_core.raster.draw_list import DrawList
from tests.scenes.making import entity, get, load, write_image, write_scene
from tests.unattended import ROOT


def extent(mask):
    return int(mask.any(axis=0).sum()), int(mask.any(axis=1).sum())


@pytest.mark.parametrize("threads", [1, 2])
def test_it_faces_each_of_many_views(threads):
    with App(threads=threads) as app:
        one = app.world.spawn(Transform(rotation=(10, 70, 0), scale=(2, 1, 1)), Billboard(size=(1, 1)))
        poses = np.tile(np.eye(4), (3, 1, 1))
        for pose, turn in zip(poses, np.radians((0, 90, 200)), strict=True):
            pose[::2, ::2] = [(np.cos(turn), np.sin(turn)), (-np.sin(turn), np.cos(turn))]
            pose[:3, 3] = -4 * pose[:3, 2]
        lens = [(32, 0, 15.5), (0, 32, 15.5), (0, 0, 1)]
        frames = app.render_many(
            world_from_camera=poses, intrinsics=lens, size=(32, 32), outputs=("depth", "ids", "normals")
        )
    assert [extent(ids == one) for ids in frames.ids] == [(16, 8)] * 3
    assert frames.depth[frames.ids == one] == pytest.approx(4)
    assert frames.normals[:, 16, 16] == pytest.approx(-poses[:, :3, 2], abs=1e-6)


def test_each_change_shows_in_the_next_frame(app):
    app.world.spawn(Transform((9, 9, 0)), Billboard())
    one = app.world.spawn(Transform(), board := Billboard(color="#ff0000"))

    def middle():
        return app.render().color[24, 24, :3].tolist()

    assert middle() == [255, 0, 0]
    for name, value, color in [
        ("opacity", 0.2, [51, 0, 0]),
        ("color", (1, 1, 0), [51, 51, 0]),
        ("texture", np.full((2, 2, 3), (0.0, 1, 1)), [0, 51, 0]),
        ("enabled", False, [0, 0, 0]),
        ("enabled", True, [0, 51, 0]),
    ]:
        setattr(board, name, value)
        assert middle() == color
    app.world.get(one, Transform).position = (3, 0, 0)
    assert middle() == [0, 0, 0]
    app.world.add(one, Transform())
    assert middle() == [0, 51, 0]
    app.world.despawn(one)
    assert middle() == [0, 0, 0]


def test_textures_that_nothing_shows_are_let_go(app):
    app.world.spawn(Transform((-1, 0, 0)), Billboard(np.full((1, 1, 3), (0.0, 1, 0))))
    app.world.spawn(Transform(), board := Billboard())
    for level in range(60):
        board.texture = np.full((1, 1, 3), level, np.uint8)
        color = app.render().color
        assert (color[24, 24, 0], color[24, :20, 1].max()) == (level, 255)
    assert len(app.world.resource(DrawList).sprites.surfaces) < 25


def test_a_scenes_texture_gives_the_proportions_and_a_lost_one_warns(tmp_path):
    write_image(tmp_path / "wide.png", [(255, 0, 0)] * 6)
    wide = entity("Wide", Billboard={"texture": "wide.png", "size": 2, "sheet": [2, 1]})
    app = load(tmp_path, wide, entity("Lost", Billboard={"texture": "lost.png"}))
    app.render()
    assert app.world.resource(DrawList).sprites.records["half_width"].tolist() == [3, 0.5]
    assert ["lost.png" in warning for warning in app.warnings] == [True]
    app.save(tmp_path / "again.json")
    assert get(App.load(tmp_path / "again.json"), "Wide", Billboard) == get(app, "Wide", Billboard)


def test_it_is_in_no_other_entitys_mask(app):
    cube = app.world.spawn(Transform(), MeshRenderer("cube"))
    alone = app.render_masks()[cube]
    app.world.spawn(Transform((1.5, 0, 0)), Billboard())
    assert app.render_masks()[cube].amodal_box == alone.amodal_box


def test_the_scene_in_the_docs_loads_and_shows(tmp_path):
    scene = re.search(r"```json\n(.*?)```", (ROOT / "docs/particles.md").read_text("utf-8"), re.DOTALL)[1]
    app = load(tmp_path, *json.loads(scene)["entities"])
    app.step(60)
    assert get(app, "Orb", Transform).position[1] == pytest.approx(1.5)
    assert (app.find("Orb") in app.render((96, 96)).ids, app.warnings) == (True, [])


def test_a_pick_finds_what_the_ids_show(app):
    world = app.world
    world.get(world.entities()[0], Transform).position = (2, 3, 3)
    world.spawn(Transform(), MeshRenderer("cube"))
    world.spawn(Transform((-1, 0, 0)), Billboard(size=(3, 1), rotation=30))
    world.spawn(Transform((0.7, 0, 0.5)), Billboard(size=(1, 3), upright=True))
    world.spawn(Transform((0, 1, 0)), Billboard(size=3, opacity=0))
    frame = app.render()
    for row in range(1, 48, 4):
        hits = [app.pick((column + 0.5) / 48, (row + 0.5) / 48) for column in range(1, 48, 4)]
        assert [hit.entity if hit else -1 for hit in hits] == frame.ids[row, 1::4].tolist()
    assert len(np.unique(frame.ids[1::4, 1::4])) == 4


def test_the_next_scene_has_its_own_texture_of_the_same_name(app, tmp_path):
    for folder, color in (("a", [255, 0, 0]), ("b", [0, 0, 255])):
        camera = entity("Eye", Transform={"position": [0, 0, -3]}, Camera={})
        path = write_scene(tmp_path / folder, camera, entity("Sign", Billboard={"texture": "sign.png"}))
        write_image(tmp_path / folder / "sign.png", [color])
        app.change_scene(path)
        assert app.render().color[24, 24, :3].tolist() == color
