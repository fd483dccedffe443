import numpy as np
import pytest
from numpy.testing import assert_allclose

from cubelet import (
    Animator,
    App,
    Camera,
    Collider,
    EntityError,
    ImportFromModel,
    Light,
    Material,
    MeshRenderer,
    Transform,
    load_model,
)
from cubelet_core.physics.backends import installed_engines
from tests.animation import rigs
from tests.animation.rigs import pixel, stage, where
from tests.scenes.making import entity as scene_entity
from tests.scenes.making import load


def test_a_child_follows_its_node_through_clip_pivot_and_parent(crane):
    app, entity = stage(crane, Transform((0, 0, 5), scale=2), Animator("Lift"))
    app.world.get(entity, MeshRenderer).origin_mode = "bbox_center"  # which shifts it by (-1.5, -0.5, 0)
    app.world.spawn(load := Transform((0, -1, 0)), parent=app.node(entity, "hook"))
    app.step(30)
    assert_allclose(load.world_position, (3, 1, 5), atol=1e-6)
    assert app.node(entity, "hook") == app.node(entity, 0) == app.find("hook")


def test_a_z_up_model_plays_its_clip_upright(crane):
    app, entity = stage(crane, Animator("Lift"))
    app.world.get(entity, MeshRenderer).up = "z"  # the file's (x, y, z) becomes (x, z, -y)
    app.step(30)
    assert_allclose(where(app, entity, "hook"), (3, 0, -2), atol=1e-6)
    assert_allclose([app.bounds(entity).min, app.bounds(entity).max], [(0, 0, -3), (3, 0, 0)], atol=1e-6)


def test_moving_a_node_takes_its_children_and_adds_to_the_clip(crane):
    app, entity = stage(crane, Animator("Lift"))
    arm = app.world.get(app.node(entity, "arm"), Transform)
    arm.position[0] += 3
    arm.euler = (0, 0, 90)
    app.step(30)
    assert_allclose([arm.position, where(app, entity, "hook")], [(5, 2, 0), (5, 3, 0)], atol=1e-6)
    assert pixel(app.render().ids, 4.5, 2.5) == entity
    assert_allclose(app.bounds(entity).max, (5, 3, 0), atol=1e-6)
    app.world.despawn(app.node(entity, "arm"))
    assert_allclose(where(app, entity, "hook"), (3, 2, 0), atol=1e-6)


def test_a_node_keeps_the_numbers_that_it_is_given(crane):
    app, entity = stage(crane)
    arm = app.world.get(app.node(entity, "arm"), Transform)
    for scale in (0, 1):
        arm.scale = scale
        app.step()
    for _ in range(360):
        arm.rotate((0, 0, 1), 1)
        app.step()
    assert (arm.position.tolist(), arm.scale.tolist()) == ([2, 0, 0], [1, 1, 1])
    assert_allclose(where(app, entity, "hook"), (3, 0, 0), atol=1e-9)


def test_hiding_and_materials_go_down_the_tree_of_one_entity(crane):
    app, entity = stage(crane)
    other = app.world.spawn(Transform((-6, 0, 0)), MeshRenderer(model_path=crane))
    app.materials["blue"] = Material(color="#0000ff", shader="unlit")
    base, arm = (app.world.get(app.node(entity, name), MeshRenderer) for name in ("base", "arm"))

    def seen():
        frame = app.render()
        return [
            pixel(frame.color, x, 0.5)[:3].tolist() if pixel(frame.ids, x, 0.5) > 0 else None
            for x in (0.5, 2.5, -3.5)
        ]

    white, red, blue = [255] * 3, [255, 0, 0], [0, 0, 255]
    base.material_id = "blue"
    assert seen() == [blue, blue, white]
    arm.material = Material(color="#ff0000")
    assert seen() == [blue, red, white]
    arm.enabled = False
    assert seen() == [blue, None, white]
    assert (app.bounds(entity).max[0], app.bounds(other).max[0]) == (1, -3)
    arm.enabled, base.enabled = True, False
    assert seen() == [None, None, white]


def test_a_node_that_the_file_hides_can_be_shown(tmp_path):
    gltf = rigs.crane()
    gltf["nodes"][1]["extensions"] = {"KHR_node_visibility": {"visible": False}}
    app, entity = stage(rigs.write(gltf, tmp_path))
    arm = app.world.get(app.node(entity, "arm"), MeshRenderer)
    assert pixel(app.render().ids, 2.5, 0.5) == -1
    arm.enabled = True
    assert pixel(app.render().ids, 2.5, 0.5) == entity


@pytest.mark.parametrize("engine", installed_engines())
def test_a_mesh_collider_follows_hidden_and_moved_nodes(crane, engine):
    app, entity = stage(crane, Collider("mesh"), physics=engine)

    def hits():
        return app.physics.raycast_batch([(x, 0.4, -5) for x in (0.5, 2.5, 5.5)], (0, 0, 1)).entities.tolist()

    arm = app.node(entity, "arm")
    assert hits() == [entity, entity, -1]
    app.world.get(arm, Transform).position[0] += 3
    assert hits() == [entity, -1, entity]
    app.world.get(arm, MeshRenderer).enabled = False
    assert hits() == [entity, -1, -1]
    app.world.get(arm, MeshRenderer).enabled = True
    app.world.add(arm, Collider("mesh"))
    assert hits() == [entity, -1, arm]
    app.world.despawn(arm)
    assert hits() == [entity, entity, -1]


def test_a_scene_turns_a_node_in_its_own_space_and_a_save_keeps_that(crane, tmp_path):
    app = load(
        tmp_path,
        scene_entity("Crane", MeshRenderer={"modelPath": "model.glb"}),
        scene_entity(
            "Arm", {"parent": "Crane"}, ModelNode={"node": "arm"}, Transform={"rotation": [0, 0, 90]}
        ),
        scene_entity("Hook", {"parent": "Crane"}, ModelNode={"node": "hok"}),
    )
    assert ["did you mean 'hook'" in warning for warning in app.warnings] == [True]
    for _ in range(2):
        assert_allclose(where(app, app.find("Crane"), "hook"), (2, 1, 0), atol=1e-9)
        app.save(tmp_path / "save.json")
        app = App.load(tmp_path / "save.json")


def test_asking_for_what_is_no_node(crane):
    app, entity = stage(crane)
    with pytest.raises(EntityError, match="did you mean 'hook'"):
        app.node(entity, "hok")
    with pytest.raises(EntityError, match="no glTF model"):
        app.node(app.world.spawn(MeshRenderer()), "hook")


def test_a_model_reads_its_rig_only_when_asked(crane):
    app, entity = stage(crane)
    app.step()
    app.render()
    assert "rig" not in vars(load_model(crane)._source)
    app.node(entity, "arm")
    assert load_model(crane).rig.parts[0].mesh is load_model(crane).parts[0].mesh


def test_gpu_instances_go_with_their_node(tmp_path):
    gltf = rigs.crane()
    copies = {"attributes": {"TRANSLATION": gltf.accessor([[0, 0, 0], [3, 0, 0]])}}
    gltf["nodes"][1]["extensions"] = {"EXT_mesh_gpu_instancing": copies}
    app, entity = stage(rigs.write(gltf, tmp_path), Animator("Lift", 0.5, 0))
    assert [pixel(app.render().ids, x, 2.5) for x in (2.5, 4, 5.5)] == [entity, -1, entity]


def lit_crane():
    gltf = rigs.crane()
    gltf["materials"][0] = {"pbrMetallicRoughness": {"metallicFactor": 0}}
    lights = [{"type": "directional", "color": [0, 1, 0], "intensity": 3}]
    gltf["extensions"], gltf["extensionsUsed"] = (
        {"KHR_lights_punctual": {"lights": lights}},
        ["KHR_lights_punctual"],
    )
    camera = gltf.add("cameras", type="perspective", perspective={"yfov": np.pi / 2, "znear": 0.1})
    # Turned round, it looks along +Z at the base.
    place = {"translation": [0.5, 0.5, -1], "rotation": [0, 1, 0, 0]}
    gltf.root(name="eye", camera=camera, extensions={"KHR_lights_punctual": {"light": 0}}, **place)
    return gltf


def test_a_files_cameras_and_lights_are_used_on_request(tmp_path):
    app, entity = stage(rigs.write(lit_crane(), tmp_path))
    app.update()
    assert not any(app.world.query(Light))
    app.world.add(entity, ImportFromModel())
    app.save(tmp_path / "save.json")
    for each in (app, App.load(tmp_path / "save.json")):
        frame = each.render((40, 40))
        assert frame.boxes[each.find("Model")] == (10, 10, 30, 30)
        assert frame.color[20, 20, 1] > 200 > 10 > frame.color[20, 20, 0]
        assert (len(list(each.world.query(Light))), len(list(each.world.query(Camera)))) == (1, 2)
    app.world.get(app.node(entity, "eye"), Transform).rotate((0, 1, 0), 180)
    assert pixel(app.render(camera=1).color, 0.5, 0.5)[1] == 0
