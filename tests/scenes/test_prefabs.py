import pytest

from cubelet import Collider, LimitError, MeshRenderer, Transform
from tests.scenes.making import entity, faults, get, load

TREE = {
    "id": "tree",
    "root": entity(
        "Tree",
        {
            "children": [
                entity("Trunk", Transform={"position": [0, 1, 0]}, MeshRenderer={"meshId": "cylinder"}),
                entity("Crown", {"children": [entity("Leaves", MeshRenderer={"meshId": "sphere"})]}),
            ]
        },
        Transform={"position": [9, 9, 9], "scale": [2, 3, 4]},
    ),
}


def instance(name, prefab, patch=None, **components):
    return entity(name, PrefabInstance={"prefabId": prefab, "overridePatch": patch}, **components)


def names(app):
    return [app.world.name(entity) for entity in app.world.entities()]


def test_the_position_is_replaced_and_the_scales_multiply(tmp_path):
    oak = instance("Oak", "tree", Transform={"position": [1, 0, 0], "scale": [2, 2, 2]})
    app = load(tmp_path, oak, prefabs=[TREE])
    assert names(app) == ["Oak", "Trunk", "Crown", "Leaves"]
    assert app.world.ancestors(app.find("Leaves")) == [app.find("Crown"), app.find("Oak")]
    assert get(app, "Trunk", Transform).world_position.tolist() == [1, 6, 0]


def test_a_patch_reaches_every_node_but_gives_no_empty_node_a_cube(tmp_path):
    app = load(tmp_path, instance("Oak", "tree", {"MeshRenderer": {"materialId": "gold"}}), prefabs=[TREE])
    drawn = [(part.mesh_id, part.material_id) for _, part in app.world.query(MeshRenderer)]
    assert drawn == [("cylinder", "gold"), ("sphere", "gold")]


def test_an_outer_patch_wins_over_an_inner_one(tmp_path):
    inner = instance("Inner", "tree", {"MeshRenderer": {"materialId": "inner", "castShadows": False}})
    grove = {"id": "grove", "root": entity("Grove", {"children": [inner]})}
    app = load(
        tmp_path, instance("A", "grove", {"MeshRenderer": {"materialId": "outer"}}), prefabs=[grove, TREE]
    )
    assert names(app) == ["A", "Inner", "Trunk", "Crown", "Leaves"]
    assert get(app, "Leaves", MeshRenderer) == MeshRenderer("sphere", "outer", cast_shadows=False)


def test_instances_that_the_editor_has_expanded_are_left_alone(tmp_path):
    saved = [
        instance("A", "tree"),
        entity("Own child", {"parent": "A"}),
        instance("B", "tree", MeshRenderer={}),
    ]
    assert names(load(tmp_path, *saved, prefabs=[TREE])) == ["A", "Own child", "B"]


def test_components_merge_however_they_are_spelled(tmp_path):
    prefab = {"id": "p", "root": entity("P", MeshCollider={"isTrigger": True})}
    app = load(tmp_path, instance("A", "p", collider={"layer": 3}), prefabs=[prefab])
    assert get(app, "A", Collider) == Collider(is_trigger=True, layer=3)


def test_an_undefined_prefab_warns(tmp_path):
    (warning,) = load(tmp_path, instance("A", "trees"), prefabs=[TREE]).warnings
    assert warning.endswith("PrefabInstance: prefab 'trees' is not defined; did you mean 'tree'?")


def test_a_fault_in_a_prefab_is_told_once_at_its_own_place(tmp_path):
    prefab = {"id": "p", "root": entity("P", {"children": [entity("C", Light={"range": "far"})]})}
    assert faults(tmp_path, instance("A", "p"), instance("B", "p"), prefabs=[prefab]) == [
        '$.prefabs[0].root.children[0].components.Light.range: expected a number, not "far"'
    ]


def test_a_prefab_cannot_contain_itself(tmp_path):
    prefab = {"id": "p", "root": entity("P", {"children": [instance("Again", "p")]})}
    assert faults(tmp_path, prefabs=[prefab]) == ["$.prefabs[0].root: prefab 'p' contains itself"]


@pytest.mark.parametrize(
    ("width", "depth", "limit"), [(10, 12, "entities"), (1, 2000, "levels of hierarchy")]
)
def test_nested_prefabs_are_measured_before_they_are_built(tmp_path, width, depth, limit):
    prefabs = [{"id": "0", "root": {}}] + [
        {"id": str(level), "root": {"children": [instance("", str(level - 1))] * width}}
        for level in range(1, depth + 1)
    ]
    with pytest.raises(LimitError, match=f"{limit} is past the limit"):
        load(tmp_path, instance("A", str(depth)), prefabs=prefabs)
