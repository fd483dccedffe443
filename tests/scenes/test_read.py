import math

import numpy as np
import pytest

from components.source_info import SourceInfo
from cubelet import App, Camera, Collider, Light, MeshRenderer, RigidBody, SceneError, Transform
from tests.scenes.making import entity, faults, get, load, write_scene


def test_rotations_are_degrees_in_the_editors_order_or_quaternions(tmp_path):
    app = load(
        tmp_path,
        entity("Euler", Transform={"rotation": [30, 45, 60]}),
        entity("Quaternion", Transform={"rotation": [0, math.sqrt(0.5), 0, math.sqrt(0.5)]}),
        entity("Keyed", Transform={"position": {"x": 1, "Z": 3}, "scale": {"y": 2}}),
    )
    assert get(app, "Euler", Transform).rotation == pytest.approx(
        [0.391904, 0.200562, 0.531976, 0.723317], abs=1e-6
    )
    assert get(app, "Quaternion", Transform).forward == pytest.approx([1, 0, 0])
    assert get(app, "Keyed", Transform).position.tolist() == [1, 0, 3]
    assert get(app, "Keyed", Transform).scale.tolist() == [1, 2, 1]


@pytest.mark.parametrize(
    "link",
    [{"parentId": 0}, {"parent": 0}, {"parentId": 0.0}, {"parentPersistentId": "p-1"}, {"parent": "Mother"}],
)
@pytest.mark.parametrize("stable_id_is_a_component", [False, True])
def test_each_parent_key_composes_transforms(tmp_path, link, stable_id_is_a_component):
    mother = entity(
        "Mother", {"id": 0}, Transform={"position": [1, 0, 0], "rotation": [0, 90, 0], "scale": [2, 2, 2]}
    )
    if stable_id_is_a_component:
        mother["components"]["PersistentId"] = {"id": "p-1"}
    else:
        mother["persistentId"] = "p-1"
    app = load(tmp_path, entity("Child", link, Transform={"position": [0, 0, 1]}), mother)
    assert get(app, "Child", Transform).world_position == pytest.approx([3, 0, 0])
    assert app.warnings == []


@pytest.mark.parametrize(
    ("link", "warning"),
    [
        ({"parentId": None}, None),
        ({"parent": ""}, None),
        ({"parentId": 9}, "no entity has the id 9"),
        ({"parent": "Mothre"}, "no entity is called 'Mothre'; did you mean 'Mother'?"),
        ({"parentPersistentId": "Mother"}, "no entity has the stable id 'Mother'"),
    ],
)
def test_a_parent_that_is_not_there_leaves_a_root(tmp_path, link, warning):
    app = load(tmp_path, {}, entity("Mother"), entity("Child", link))
    assert app.world.parent(app.find("Child")) is None
    assert [message.rpartition(": ")[2] for message in app.warnings] == [warning] * bool(warning)


def test_a_parent_cycle_is_an_error(tmp_path):
    found = faults(
        tmp_path, entity("Tail", {"parent": "A"}), entity("A", {"parent": "B"}), entity("B", {"parent": "A"})
    )
    assert found == ["$.entities[1]: it is its own ancestor: 'A' -> 'B' -> 'A'"]


def test_too_deep_a_hierarchy_is_one_error(tmp_path):
    (fault,) = faults(tmp_path, *({"id": number, "parentId": number + 1} for number in range(600)))
    assert "levels of hierarchy is past the limit of 256" in fault


def test_every_fault_is_told_with_its_place(tmp_path):
    assert faults(
        tmp_path,
        entity("A", Transform={"position": [0, "up", 0], "scale": [1, 1]}, Camera={"fov": 200, "isMain": 1}),
        7,
        {"id": 1.5, "name": 3, "components": {"Light": [], "Terrain": {"noiseSeed": 1.5}}},
        entity(
            "B", Transform={"position": [math.nan, 0, 0], "scale": {"q": 1}}, MeshRenderer={"modelPath": 5}
        ),
        materials=[{"id": "m", "color": "red"}, {}],
        physics={"timestep": 0},
    ) == [
        "$.entities[1]: expected an object, not 7",
        "$.entities[2].name: expected text, not 3",
        "$.entities[2].id: expected a whole number, not 1.5",
        '$.materials[0].color: expected a colour such as "#ff8800", not "red"',
        '$.materials[1]: a material needs an "id"',
        "$.physics.timestep: expected a number >= 1e-05, not 0",
        '$.entities[0].components.Transform.position[1]: expected a number, not "up"',
        "$.entities[0].components.Transform.scale: expected a list of length 3, not [1, 1]",
        "$.entities[0].components.Camera.fov: expected a number < 180, not 200",
        "$.entities[0].components.Camera.isMain: expected true or false, not 1",
        "$.entities[2].components.Light: expected an object, not []",
        "$.entities[2].components.Terrain.noiseSeed: expected a whole number, not 1.5",
        "$.entities[3].components.Transform.position[0]: expected a finite number within ±1e30, not NaN",
        "$.entities[3].components.Transform.scale.q: the parts of scale are x, y, z",
        "$.entities[3].components.MeshRenderer.modelPath: expected text, not 5",
    ]


def test_unknown_things_warn_once_with_a_suggestion(tmp_path):
    lamp = entity("Lamp", Light={"intensty": 2, "lightType": "spt"}, Camrea={}, Script={"code": "x"})
    app = load(tmp_path, lamp, lamp, lamp)
    assert [message.partition("components.")[2] for message in app.warnings] == [
        "Light.intensty (and 2 more): unknown key 'intensty'; did you mean 'intensity'?",
        "Light.lightType (and 2 more): unknown lightType 'spt', so the default is used; did you mean 'spot'?",
        "Camrea (and 2 more): unknown component 'Camrea'; did you mean 'Camera'?",
        "Script (and 2 more): Script components are kept, but Cubelet does not run them",
    ]
    assert get(app, "Lamp", Light) == Light()


def test_case_underscores_nulls_and_whole_floats_are_forgiven(tmp_path):
    given = {"mesh_renderer": {"MeshID": "Sphere", "origin_mode": "BBOX-center", "enabled": None}}
    app = load(tmp_path, {"ID": 4.0, "Name": "A", "Components": given | {"light": {"shadowMapSize": 512.0}}})
    assert get(app, "A", MeshRenderer) == MeshRenderer("Sphere", origin_mode="bbox_center")
    assert (get(app, "A", Light).shadow_map_size, get(app, "A", SourceInfo).id, app.warnings) == (512, 4, [])


def test_of_two_spellings_the_exact_one_counts(tmp_path):
    app = load(tmp_path, entity("A", Camera={"FOV": 10, "fov": 20}))
    assert get(app, "A", Camera).fov == 20
    assert "'fov' is given too, so 'FOV' is dropped" in app.warnings[0]


def test_the_editors_older_spellings(tmp_path):
    app = load(
        tmp_path,
        entity("Zero", {"id": 0}, RigidBody={"type": "static"}, MeshCollider={"size": {"depth": 0.1}}),
        entity("Lamp", Light={"type": "point", "castShadows": False, "color": {"r": 1, "g": 0.5, "b": 0}}),
        entity(
            "Eye",
            Camera={"clearFlags": "color", "followTarget": 0, "backgroundColor": {"r": 1, "g": 0, "b": 0}},
        ),
        materials=[
            {"id": "a", "albedoColor": [1, 0.2, 0], "metallic": 1, "emissiveColor": [0, 0, 1], "type": "x"},
            {"id": "b", "albedo": {"r": 0, "g": 1, "b": 0, "a": 1}},
        ],
    )
    assert get(app, "Zero", RigidBody).body_type == "fixed"
    assert (get(app, "Zero", Collider).size.depth, get(app, "Zero", Collider).size.width) == (0.1, 1)
    assert get(app, "Lamp", Light) == Light("point", (1, 0.5, 0), cast_shadow=False)
    assert get(app, "Eye", Camera) == Camera(clear_flags="solidColor", background_color=(1, 0, 0))
    a, b = app.materials.values()
    assert (a.color, a.metalness, a.emissive, a.emissive_intensity) == ("#ff3300", 1, "#0000ff", 1)
    assert (b.color, app.warnings) == ("#00ff00", [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    ("file", "text"),
    [
        (
            "a.JSON",
            '{\r\n"entities": [{"name": "Café", "components": {"Transform": {"position": [1, 2, 3]}}}]}',
        ),
        ("a.Toml", '[[entities]]\r\nname = "Café"\r\ncomponents.Transform.position = [1, 2, 3]\r\n'),
    ],
)
def test_files_as_windows_saves_them(tmp_path, file, text, encoding):
    (tmp_path / file).write_bytes(text.encode(encoding))
    assert get(App.load(tmp_path / file), "Café", Transform).position.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "line 1, column 1: the file is empty"),
        (b'{"entities": [\n{},\n]}', "JSON allows no comma before ]"),
        (b'{"entities": [\n{}\n{}]}', "line 3, column 1: a comma or a closing bracket is missing"),
        (b'{"entities": [', "may be cut off"),
        (b"// scene\n{}", "JSON has no comments"),
        (b"```json\n{}\n```", "Markdown fence"),
        (b"{'entities': []}", "double quotes"),
        (b'{"a": "C:\\models"}', "backslash must be doubled"),
        (b'{\n"name": "Caf\xe9"}', "line 2: this is not UTF-8"),
        (b"[]", "a scene is an object"),
        (b"{}", 'needs a list of "entities"'),
        (b'{"formatVersion": 2, "entities": []}', "reads format 1, not 2"),
        pytest.param(b"[" * 100_000, "nested past the limit", id="deep"),
    ],
)
def test_slips_in_typed_json_are_named(tmp_path, content, cause):
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(SceneError) as raised:
        App.load(tmp_path / "a.json")
    assert str(raised.value).startswith(f"{tmp_path / 'a.json'}: ")
    assert cause in str(raised.value)


def test_suggestions_do_not_grow_with_the_square_of_the_scene(tmp_path):
    app = load(tmp_path, *(entity(f"Crate {n}", {"parent": f"Crates {n}"}) for n in range(80)))
    assert (len(app.warnings), sum("did you mean" in warning for warning in app.warnings)) == (80, 50)


def test_an_orthographic_view_with_a_background_colour(tmp_path):
    eye = {"projectionType": "orthographic", "orthographicSize": 2, "backgroundColor": [0, 0, 1]}
    cube = entity("Cube", Transform={"position": [0, 0, 9]}, MeshRenderer={})
    frame = App.load(write_scene(tmp_path, entity("Eye", Camera=eye), cube), size=(40, 40)).render()
    assert np.count_nonzero(frame.ids >= 0) == 10 * 10
    assert frame.color[0, 0].tolist() == [0, 0, 255, 255]


def test_odd_text_and_numbers_are_read_or_refused_by_name(tmp_path):
    assert load(tmp_path, materials=[{"id": "a", "color": " #ff8800\n"}]).materials["a"].color == "#ff8800"
    (fault,) = faults(tmp_path, materials=[{"id": "a", "roughness": "\ud800"}])
    assert fault == r'$.materials[0].roughness: "\ud800" holds half of a Unicode character'
    (tmp_path / "a.toml").write_text("[[entities]]\nname = 0x" + "f" * 5000)
    with pytest.raises(SceneError, match="digits"):
        App.load(tmp_path / "a.toml")
