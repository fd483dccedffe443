import pytest

from components.camera import Camera
from components.meshes import LOD, MeshRenderer
from components.transform import Transform
from cubelet import App
from cubelet_core.errors import SceneError
from cubelet_core.raster.draw_list import DrawList
from ecs.warnings import Warnings
from tests.scenes.making import write_box
from tests.systems.drawing import colors, drawing_world, items
from tests.systems.placing import count_calls

RED, GREEN, BLUE = (1, 0, 0), (0, 1, 0), (0, 0, 1)


@pytest.fixture
def folder(tmp_path):
    """Three levels in three colours, each with a box of its own."""
    write_box(tmp_path / "a/glb/a.glb", (0, 0, 0), (2, 4, 6), (*RED, 1))
    write_box(tmp_path / "a/lod/a.high_fidelity.glb", (0, 0, 0), (1, 1, 1), (*GREEN, 1))
    write_box(tmp_path / "a/lod/a.low_fidelity.glb", (5, 5, 5), (9, 9, 9), (*BLUE, 1))
    return tmp_path


def house(world, distance, path="a/glb/a.glb", **fields):
    return world.spawn(Transform((0, 0, distance)), MeshRenderer("custom", model_path=path), LOD(**fields))


@pytest.mark.parametrize("path", ["a/glb/a.glb", "a\\lod\\a.low_fidelity.glb"])
def test_levels_switch_by_distance_and_share_the_originals_pivot(folder, path):
    world, update = drawing_world(folder)
    entity = house(world, 0, path)
    for distance, color in ((100, BLUE), (49.9, RED), (50, GREEN), (99.9, GREEN), (1e6, BLUE), (0, RED)):
        world.get(entity, Transform).position[2] = distance
        update()
        assert colors(world, entity, distance) == [color]
        assert items(world, entity, distance)["local_from_mesh"][0, :, 3].tolist() == [-1, -2, -3]


def test_settings_take_effect_and_removal_restores_the_original(folder):
    world, update = drawing_world(folder)
    entity = house(world, 30, distance_thresholds=(10, 20))
    lod, seen = world.get(entity, LOD), []
    for quality in (None, "Original", "HighFidelity"):
        lod.override_quality = quality
        update()
        seen += colors(world, entity, 30)
    world.remove(entity, LOD)
    update()
    assert seen + colors(world, entity, 30) == [BLUE, RED, GREEN, RED]


def test_without_a_glb_folder_lod_is_beside_the_model(folder):
    (folder / "a/glb/a.glb").rename(folder / "a/a.glb")
    world, update = drawing_world(folder)
    entity = house(world, 60, "a/a.glb")
    update()
    assert colors(world, entity, 60) == [GREEN]


def test_a_missing_level_falls_back_and_is_a_fault_only_if_it_was_named(folder):
    (folder / "a/lod/a.low_fidelity.glb").unlink()
    world, update = drawing_world(folder)
    guessed, named = house(world, 200), house(world, 200, low_fidelity_path="tiny.glb")
    update()
    assert colors(world, guessed, 200) == colors(world, named, 200) == [GREEN]
    warnings = world.resource(Warnings)
    assert (len(warnings.messages), ["tiny.glb" in fault for fault in warnings.faults]) == (2, [True])


def test_an_unreadable_level_names_its_entity(folder):
    (folder / "a/lod/a.low_fidelity.glb").write_bytes(b"")
    world, update = drawing_world(folder)
    entity = house(world, 200)
    with pytest.raises(SceneError, match=rf"entity {entity}: .*low_fidelity.glb: the file is empty"):
        update()


def test_a_new_entity_costs_no_python_for_the_others(folder):
    def calls(count):
        world, update = drawing_world(folder)
        entities = [house(world, 60) for _ in range(count)]
        update()
        world.despawn(entities[0])
        update()
        house(world, 60)
        return count_calls(update)

    calls(5)  # fills caches
    assert calls(100) == calls(5)


def shown_levels(folder, renderer):
    """The colour that each of three cameras sees of one house, twice over, and what that changed."""
    app = App(size=(8, 8), assets=folder, renderer=renderer)
    write_box(folder / "a/lod/a.high_fidelity.glb", (0, 0, 0), (2, 4, 6), (*GREEN, 1))
    write_box(folder / "a/lod/a.low_fidelity.glb", (0, 0, 0), (2, 4, 6), (*BLUE, 1))
    house(app.world, 0)
    lens = {"projection_type": "orthographic", "orthographic_size": 1, "far": 500}
    cameras = [app.world.spawn(Camera(**lens), Transform((0, 0, -distance))) for distance in (49, 50, 100)]
    seen = [app.render(camera=camera).color[4, 4, :3] for camera in cameras]
    version = app.world.resource(DrawList).version
    seen += [app.render(camera=camera).color[4, 4, :3] for camera in cameras]
    return [int(color.argmax()) for color in seen], app.world.resource(DrawList).version - version


def test_each_camera_sees_its_own_level_and_leaves_the_draw_list_alone(folder):
    assert shown_levels(folder, "cpu") == ([0, 1, 2] * 2, 0)
