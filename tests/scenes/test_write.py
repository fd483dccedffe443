import json
import math
import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cubelet import App, Camera, CustomMesh, Joint, Model, RigidBody, SceneError, Transform
from cubelet_core.physics.backends import installed_engines
from tests.scenes.making import entity, get, load, state, write_box, write_image, write_scene
from tests.scenes.test_prefabs import TREE, instance


def saved(app, path):
    app.save(path)
    return (json if path.suffix == ".json" else tomllib).loads(path.read_text("utf-8"))


@pytest.mark.parametrize("target", ["again.json", "again.toml", "far/away/again.json", "far/again.toml"])
def test_a_saved_world_loads_the_same(tmp_path, target):
    write_box(tmp_path / "home/box.glb", (0, 0, 0), (1, 2, 3))
    write_image(tmp_path / "home/assets/red.png", [(255, 0, 0)])
    first = load(
        tmp_path / "home",
        entity(
            "Eye",
            {"tags": ["a"], "mood": {"x": [1, {"y": 2}]}},
            Camera={"followTarget": "Box", "mode": "fit", "sky": {"odd": 1}},
        ),
        entity(
            "Box",
            {"id": 0},
            MeshRenderer={"modelPath": "box.glb", "material": {"color": "#123"}},
            Script={"code": "a\nb"},
        ),
        entity("Kid", {"parentId": 0}, Transform={"rotation": [10, 90, 30]}, Light={"lightType": "laser"}),
        entity(
            "Many",
            Instanced={
                "baseMaterialId": "red",
                "instances": [{}, {"color": [1, 0, 0], "userData": {"n": 1}}],
            },
        ),
        entity("Shape", GeometryAsset={"options": {"computeBounds": True}}),
        entity("Orphan", {"parentId": 1}),
        instance("Oak", "tree", {"MeshRenderer": {"castShadows": False}}),
        materials=[{"id": "red", "name": "Red", "albedoTexture": "/assets/red.png", "sheen": 1}],
        prefabs=[TREE],
        physics={"gravity": [0, -1, 0], "solver": "x"},
        metadata={"author": "Zoë"},
        custom=[1, 2],
    )
    path = tmp_path / ("" if "/" in target else "home") / target
    document = saved(first, path)
    second = App.load(path, size=first.size)
    assert state(second) == state(first)
    assert np.array_equal(second.render().color, first.render().color)
    assert (document["formatVersion"], document["metadata"], document["custom"]) == (
        1,
        {"author": "Zoë"},
        [1, 2],
    )
    assert (document["physics"]["solver"], document["materials"][0]["sheen"]) == ("x", 1)
    assert saved(second, path) == document


def test_only_what_differs_from_the_defaults_is_written(tmp_path):
    app = load(
        tmp_path, entity("A", Transform={"rotation": [-90, 0, 45], "scale": [1, 1, 1]}, Camera={"fov": 60})
    )
    assert saved(app, tmp_path / "out.json") == {
        "formatVersion": 1,
        "entities": [entity("A", Transform={"rotation": [-90, 0, 45]}, Camera={})],
    }


def test_vectors_stand_on_one_line(tmp_path):
    app = load(tmp_path, entity("A", Transform={"position": [1, -2.5, 1e-7]}))
    for path in (tmp_path / "out.json", tmp_path / "out.toml"):
        app.save(path)
        assert "[1.0, -2.5, 1e-07]" in path.read_text()


@given(
    st.lists(
        st.tuples(*[st.sampled_from([0, 90, -90, 89.9999999, 180]) | st.floats(-400, 400)] * 3), min_size=1
    )
)
def test_rotations_come_back_exactly(tmp_path_factory, rotations):
    first, path = App(threads=1), tmp_path_factory.getbasetemp() / "turns.json"
    for rotation in rotations:
        first.world.spawn(Transform(rotation=rotation))
    first.save(path)
    first.update()
    matrices = [app.world.columns(Transform).world_from_local for app in (first, App.load(path, threads=1))]
    assert np.abs(matrices[0] - matrices[1]).max() < 1e-13


def test_references_follow_spawned_and_despawned_entities(tmp_path):
    app = load(tmp_path, entity("Gone", {"id": 1}), entity("Eye", {"id": 2}, Camera={"followTarget": 1}))
    app.world.despawn(app.find("Gone"))
    twin = app.world.spawn(Transform(), name="Eye")
    app.world.spawn(Joint(connected_body=twin, enabled=False), name="Hinge", parent=app.find("Eye"))
    app.save(tmp_path / "out.json")
    again = App.load(tmp_path / "out.json")
    eye, twin, hinge = again.world.entities()
    assert again.world.get(eye, Camera).follow_target is None
    assert (again.world.get(hinge, Joint).connected_body, again.world.parent(hinge)) == (twin, eye)


def test_what_is_removed_takes_its_unknown_keys_with_it(tmp_path):
    app = load(tmp_path, entity("A", Camera={"sky": {"odd": 1}}), entity("B", Camera={"odd": 1}))
    get(app, "A", Camera).sky = None
    app.world.remove(app.find("B"), Camera)
    assert saved(app, tmp_path / "out.json")["entities"] == [
        entity("A", Transform={}, Camera={}),
        entity("B", Transform={}),
    ]


@pytest.mark.parametrize("engine", installed_engines())
def test_a_body_flies_on_after_saving(tmp_path, engine):
    ball = entity(
        "Ball",
        RigidBody={"velocity": [0.1, 5, 0], "angularVelocity": [0, 2, 0]},
        Collider={"colliderType": "sphere"},
    )
    first = App.load(write_scene(tmp_path, ball), physics=engine)
    assert (
        saved(first, tmp_path / "out.json")["entities"][0]["components"]["RigidBody"]
        == ball["components"]["RigidBody"]
    )
    first.step(60)
    assert "physics" not in saved(first, tmp_path / "out.json")
    second = App.load(tmp_path / "out.json", physics=engine)
    assert get(second, "Ball", RigidBody).velocity == pytest.approx([0.1, 5 - 9.81, 0], abs=1e-3)
    assert get(first, "Ball", RigidBody).velocity == (0.1, 5, 0)
    for app in (first, second):
        app.step(30)
    assert get(second, "Ball", Transform).world_position == pytest.approx(
        get(first, "Ball", Transform).world_position, abs=1e-4
    )


def test_bodies_that_do_not_move_by_themselves_keep_their_settings(tmp_path):
    lift = entity("Lift", RigidBody={"bodyType": "kinematic"}, Collider={})
    app = load(
        tmp_path, lift, entity("Off", RigidBody={"enabled": False, "velocity": [1, 0, 0]}, Collider={})
    )
    for _ in range(3):
        get(app, "Lift", Transform).position[1] += 0.1
        app.step()
    bodies = [written["components"]["RigidBody"] for written in saved(app, tmp_path / "out.json")["entities"]]
    assert bodies == [{"bodyType": "kinematic"}, {"velocity": [1, 0, 0], "enabled": False}]


def test_the_scenes_own_engine_is_saved_and_not_the_option(tmp_path):
    app = App.load(write_scene(tmp_path, physics={"engine": "bullet"}), physics="rapier")
    assert (app.physics.engine, saved(app, tmp_path / "out.json")["physics"]) == (
        "rapier",
        {"engine": "bullet"},
    )


def test_what_cannot_be_saved_is_warned_of(tmp_path):
    class Score:
        pass

    app = App(physics="rapier")
    app.world.spawn(Score(), CustomMesh(Model((), None)), RigidBody(), name="A")
    app.close()
    assert [written["name"] for written in saved(app, tmp_path / "out.json")["entities"]] == ["A"]
    assert [warning.partition("out.json: ")[2] for warning in app.warnings[-3:]] == [
        "physics: bodies are saved with their starting velocities, since the physics engine has been closed",
        "'A': Score is not in components=[...], so it is not saved",
        "'A': a CustomMesh is not saved",
    ]


def test_a_save_that_fails_leaves_the_old_file(tmp_path):
    app = load(tmp_path, entity("A"))
    before = (tmp_path / "scene.json").read_bytes()
    get(app, "A", Transform).position[1] = math.nan
    with pytest.raises(SceneError, match=r"'A': Transform.position\[1\]: expected a finite number"):
        app.save(tmp_path / "scene.json")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_toml_says_what_it_cannot_hold(tmp_path):
    app = load(tmp_path, meshes=None)
    app.save(tmp_path / "out.toml")
    assert "$.meshes: TOML has no null" in app.warnings[0]
    with pytest.raises(SceneError, match=r"\$.name: TOML cannot hold a null in a list"):
        load(tmp_path, name=[None]).save(tmp_path / "out.toml")
    with pytest.raises(SceneError, match=r"saved as \.json or \.toml"):
        app.save(tmp_path / "out.yaml")
