from components.material import Material, Materials
from components.meshes import CustomMesh, Instance, Instanced, MeshRenderer
from components.transform import Transform
from cubelet_core.assets.model import Model, Part, Surface
from cubelet_core.geometry.primitives import primitive
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.layouts import CASTS_SHADOW, RECEIVES_SHADOW
from ecs.warnings import Warnings
from tests.scenes.making import write_box
from tests.systems.drawing import colors, drawing_world, items

RED, GREEN, BLUE, WHITE = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)


def painted_world(folder):
    world, update = drawing_world(folder)
    world.resource(Materials).update(red=Material(color="#f00"), blue=Material(color="#00f"))
    return world, update


def test_every_way_of_changing_a_material_shows(tmp_path):
    world, update = painted_world(tmp_path)
    entity, materials = world.spawn(renderer := MeshRenderer(material_id="red")), world.resource(Materials)

    def shown():
        update()
        return colors(world, entity)

    assert shown() == [RED]
    materials["red"].color = "#0f0"
    assert shown() == [GREEN]
    materials["red"] = Material(color="#fff")
    assert shown() == [WHITE]
    renderer.material_id = "blue"
    assert shown() == [BLUE]
    renderer.material = Material(roughness=0)
    assert shown() == [BLUE]
    renderer.material.color = "#f00"
    assert shown() == [RED]


def test_an_undefined_material_warns_once_and_shows_when_it_is_defined(tmp_path):
    world, update = painted_world(tmp_path)
    entity, *_ = (
        world.spawn(MeshRenderer(material_id=name), name="A") for name in ("reds", "reds", "default")
    )
    update()
    assert world.resource(Warnings).messages == [
        "'A': material 'reds' is not defined, so it is plain grey; did you mean 'red'?"
    ]
    world.resource(Materials)["reds"] = Material(color="#f00")
    update()
    assert colors(world, entity) == [RED]


def test_a_model_keeps_its_own_materials_unless_they_are_overridden(tmp_path):
    write_box(tmp_path / "a.glb", (0, 0, 0), (1, 1, 1), (*GREEN, 1))
    world, update = painted_world(tmp_path)
    overrides = [
        {"material_id": "red"},
        {"materials": ("",)},
        {"materials": ("red",)},
        {"material": Material(color="#00f")},
    ]
    entities = [world.spawn(MeshRenderer(model_path="a.glb", **fields)) for fields in overrides]
    update()
    assert [colors(world, entity) for entity in entities] == [[GREEN], [GREEN], [RED], [BLUE]]


def test_a_custom_mesh_takes_a_material_that_is_assigned_later(tmp_path):
    world, update = painted_world(tmp_path)
    entity = world.spawn(CustomMesh(Model.from_parts([Part(primitive("cube"), Surface((*GREEN, 1)))])))
    for material_id, color in (("", GREEN), ("red", RED), ("", GREEN)):
        world.get(entity, MeshRenderer).material_id = material_id
        update()
        assert colors(world, entity) == [color]


def test_an_instances_colour_replaces_the_materials(tmp_path):
    world, update = painted_world(tmp_path)
    entity = world.spawn(Instanced(base_material_id="red", instances=(Instance(), Instance(color=BLUE))))
    update()
    assert (items(world, entity)["tint"] * colors(world, entity)).tolist() == [list(RED), list(BLUE)]


def test_switches_and_despawning(tmp_path):
    world, update = painted_world(tmp_path)
    entity = world.spawn(renderer := MeshRenderer(cast_shadows=False))
    update()
    assert items(world, entity)["flags"].tolist() == [RECEIVES_SHADOW]
    renderer.enabled = False
    update()
    assert len(items(world, entity)) == 0
    renderer.enabled, renderer.cast_shadows, renderer.receive_shadows = True, True, False
    update()
    assert items(world, entity)["flags"].tolist() == [CASTS_SHADOW]
    world.despawn(entity)
    update()
    assert len(items(world, entity)) == 0


def test_moving_leaves_the_list_alone(tmp_path):
    world, update = painted_world(tmp_path)
    entity = world.spawn(MeshRenderer(material_id="red"))
    update()
    version = world.resource(DrawList).version
    world.get(entity, Transform).position = (1, 2, 3)
    world.resource(Materials)["blue"].color = "#123"
    update()
    assert world.resource(DrawList).version == version
