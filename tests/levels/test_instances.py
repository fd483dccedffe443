import numpy as np
import pytest

from cubelet import App, AssetError, CubeletError, LimitError, MeshRenderer, MissingAssetError, Transform
from cubelet_core import limits
from tests.animation import rigs
from tests.levels.parts import Bag, at, names, place

ENEMY = {
    "name": "Enemy",
    "components": {
        "Transform": {"position": [9, 9, 9], "scale": [2, 2, 2]},
        "Bag": {"items": [[1]], "owner": "Hero"},
    },
    "children": [{"name": "Sword", "components": at(1, 0, 0, MeshRenderer={}, Bag={"owner": "Enemy"})}],
}
BROKEN = {"children": [{"components": {"Camera": {"fov": 500}}}]}


@pytest.fixture
def app(scene):
    prefabs = [{"id": "enemy", "root": ENEMY}, {"id": "broken", "root": BROKEN}]
    path = scene(
        "game/level.json", {"Hero": {}}, prefabs=prefabs, materials=[{"id": "paint", "color": "#f00"}]
    )
    with App.load(path, components=[Bag], size=(8, 8), threads=1) as app:
        yield app


def test_a_prefab_takes_the_position_and_multiplies_the_scale(app):
    enemy = app.instantiate("enemy", (0, 0, 4), (0, 90, 0), 3)
    [sword] = app.world.children(enemy)
    assert (app.world.name(enemy), place(app, enemy)) == ("Enemy", [0, 0, 4])
    assert place(app, sword) == pytest.approx([0, 0, 4 - 6])
    assert place(app, app.instantiate("enemy")) == [9, 9, 9]


def test_references_go_to_the_instance_and_then_to_the_world_and_nothing_is_shared(app):
    world, first = app.world, app.instantiate("enemy")
    world.get(first, Bag).items[0].append(2)
    second = app.instantiate("enemy")
    assert world.get(second, Bag) == Bag([[1]], app.find("Hero"))
    assert [world.get(world.children(each)[0], Bag).owner for each in (first, second)] == [first, second]
    assert app.warnings == []


def test_an_instance_in_a_scene_finds_its_own_nodes_too(scene):
    instance = {"PrefabInstance": {"prefabId": "enemy"}}
    path = scene(
        "a.json", {"Hero": {}, "A": instance, "B": instance}, prefabs=[{"id": "enemy", "root": ENEMY}]
    )
    app = App.load(path, components=[Bag])
    assert app.world.get(app.world.children(app.find("B"))[0], Bag).owner == app.find("B")


def test_a_hook_sees_the_instance_whole(app):
    world, seen = app.world, []
    world.on_add(
        MeshRenderer, lambda entity, _: seen.append([world.name(e) for e in world.ancestors(entity)])
    )
    enemy = app.instantiate("enemy", parent=app.find("Hero"), name="Boss", components=[Bag([7])])
    assert (seen, world.get(enemy, Bag).items) == ([["Boss", "Hero"]], [7])


def test_a_scene_is_placed_by_its_origin_and_brings_its_files_and_materials(app, scene, tmp_path):
    door = at(1, 0, 0, MeshRenderer={"materialId": "paint"})
    entities = {"Door": door, "Crane": {"MeshRenderer": {"modelPath": "model.glb"}}}
    scene(
        "game/parts/house.json",
        entities,
        materials=[{"id": "paint", "color": "#00f"}],
        physics={"timestep": 0.1},
    )
    rigs.write(rigs.crane(), tmp_path / "game/parts")
    houses = [app.instantiate("parts/house.json", (0, 5, 0), (0, 0, 90), 2) for _ in range(2)]
    door, crane = app.world.children(houses[1])
    assert (app.world.name(houses[1]), place(app, door)) == ("house", pytest.approx([0, 7, 0]))
    assert app.materials[app.world.get(door, MeshRenderer).material_id].color == "#00f"
    assert (app.materials["paint"].color, len(app.materials)) == ("#f00", 2)
    app.step()
    assert (app.bounds(crane).max[1], app.time, app.warnings) == (pytest.approx(11), 1 / 60, [])


def test_a_scenes_only_root_is_the_instance_and_an_edit_is_noticed(app, scene):
    for height in (1, 20):
        coin = app.instantiate(scene("coin.json", {"Coin": at(0, height, 0, Bag={})}), (5, 0, 0))
        assert (app.world.has(coin, Bag), place(app, coin)) == (True, [5, height, 0])


def test_instances_and_prefabs_are_in_a_save(app, tmp_path):
    app.instantiate(rigs.write(rigs.crane(), tmp_path), (1, 2, 3))
    app.instantiate("enemy", (0, 0, 4))
    app.save(tmp_path / "saves/a.json")
    again = App.load(tmp_path / "saves/a.json", components=[Bag])
    assert names(again) == ["Hero", "model", "Enemy", "Sword"]
    assert np.array_equal(again.bounds(again.find("model")).max, [4, 3, 3])
    assert len(again.world.children(again.instantiate("enemy"))) == 1


def test_what_is_faulty_spawns_nothing(app, scene, tmp_path):
    (tmp_path / "bad.glb").write_bytes(b"glTF?")
    (tmp_path / "notes.txt").touch()
    bad_model = scene("a.json", {"A": {"MeshRenderer": {"modelPath": "bad.glb"}}}, materials=[{"id": "new"}])
    for source, options, error, message in [
        ("enemi", {}, MissingAssetError, "did you mean 'enemy'"),
        ("broken", {}, CubeletError, r"prefabs\[1\].root.children\[0\].components.Camera.fov"),
        ("gone.json", {}, MissingAssetError, "gone.json: no such file"),
        (bad_model, {}, AssetError, "bad.glb"),
        (tmp_path / "notes.txt", {}, AssetError, "neither"),
        (7, {}, CubeletError, "not as 7"),
        ("enemy", {"position": (1, 2)}, CubeletError, "position"),
        ("enemy", {"parent": 99}, CubeletError, "99"),
        ("enemy", {"components": [Transform]}, CubeletError, "not the class"),
    ]:
        with pytest.raises(error, match=message):
            app.instantiate(source, **options)
        assert (names(app), list(app.materials)) == (["Hero"], ["paint"])


def test_an_instance_cannot_pass_the_deepest_level(app):
    parent = None
    for _ in range(limits.HIERARCHY_DEPTH.most - 2):
        parent = app.world.spawn(parent=parent)
    enemy = app.instantiate("enemy", parent=parent)
    with pytest.raises(LimitError):
        app.instantiate("enemy", parent=enemy)
