import json

import numpy as np
import pytest

from components.geometry import Bounds, Geometry
from components.meshes import GeometryAsset, GeometryOptions, Instance, Instanced, MeshRenderer, Terrain
from components.transform import Transform
from cubelet_core.errors import SceneError
from ecs.warnings import Warnings
from tests.scenes.making import write_box
from tests.systems.drawing import drawing_world


def box_of(world, entity):
    bounds = world.get(entity, Bounds)
    return np.array([bounds.min, bounds.max]).round(6).tolist()


@pytest.mark.parametrize(
    ("fields", "box"),
    [
        ({}, [[1, 2, 3], [3, 6, 9]]),
        ({"mesh_id": "sphere"}, [[1, 2, 3], [3, 6, 9]]),
        ({"mesh_id": "Custom_house"}, [[-1, -2, -3], [1, 2, 3]]),
        ({"mesh_id": "my-custom-7"}, [[-1, -2, -3], [1, 2, 3]]),
        ({"mesh_id": "custom"}, [[-1, -2, -3], [1, 2, 3]]),
        ({"mesh_id": "custom", "origin_mode": "raw"}, [[1, 2, 3], [3, 6, 9]]),
        ({"origin_mode": "bbox_bottom_center"}, [[-1, 0, -3], [1, 4, 3]]),
    ],
)
def test_a_model_is_centred_only_when_custom_or_asked(tmp_path, fields, box):
    write_box(tmp_path / "a.glb", (1, 2, 3), (3, 6, 9))
    world, update = drawing_world(tmp_path)
    entity = world.spawn(MeshRenderer(model_path="a.glb", **fields))
    update()
    assert box_of(world, entity) == box


def test_entities_share_a_file_however_it_is_spelled(tmp_path):
    write_box(tmp_path / "m/a.glb", (0, 0, 0), (1, 1, 1))
    world, update = drawing_world(tmp_path)
    first, second = (world.spawn(MeshRenderer(model_path=path)) for path in ("m/a.glb", ".\\M\\A.glb"))
    update()
    assert world.get(first, Geometry).model is world.get(second, Geometry).model


def test_geometry_follows_assignment_and_removal(tmp_path):
    world, update = drawing_world(tmp_path)
    entity = world.spawn(renderer := MeshRenderer("Box"))
    update()
    renderer.mesh_id = "WALL"
    update()
    assert box_of(world, entity) == [[-1, -0.5, -0.05], [1, 0.5, 0.05]]
    world.remove(entity, MeshRenderer)
    update()
    assert (world.has(entity, Geometry), world.resource(Warnings).messages) == (False, [])


def test_an_unknown_mesh_is_a_cube_and_a_missing_model_a_red_box(tmp_path):
    world, update = drawing_world(tmp_path)
    for _ in range(2):
        unknown = world.spawn(MeshRenderer("sphear"), name="Ball")
        missing = world.spawn(MeshRenderer(model_path="a.glb"), name="House")
    update()
    assert box_of(world, unknown) == box_of(world, missing) == [[-0.5] * 3, [0.5] * 3]
    assert world.get(missing, Geometry).model.parts[0].surface.color[:3] == (1, 0, 0)
    first, second = world.resource(Warnings).messages
    assert first == "'Ball': mesh 'sphear' is unknown, so it is a cube; did you mean 'sphere'?"
    assert second.startswith("'House': model 'a.glb' is not found in ")
    assert world.resource(Warnings).faults == [second]


def test_unreadable_models_are_errors_that_spare_the_other_entities(tmp_path):
    world, update = drawing_world(tmp_path)
    for name in ("a.glb", "b.glb"):
        (tmp_path / name).write_bytes(b"glTF")
        world.spawn(MeshRenderer(model_path=name), name=name[0])
    sound = world.spawn(MeshRenderer())
    with pytest.raises(SceneError) as raised:
        update()
    assert [(fault[:3], "cut off" in fault) for fault in raised.value.faults] == [
        ("'a'", True),
        ("'b'", True),
    ]
    assert world.has(sound, Geometry)


def test_terrain_takes_the_place_of_the_primitive(tmp_path):
    world, update = drawing_world(tmp_path)
    entity = world.spawn(terrain := Terrain(), MeshRenderer("terrain"))
    update()
    assert box_of(world, entity) == [[-10, 0, -10], [10, 1.359332, 10]]
    terrain.noise_enabled, terrain.segments = False, (3, 2)
    update()
    assert (box_of(world, entity)[1], world.get(entity, Geometry).model.triangle_count) == ([10, 0, 10], 4)


def test_a_shape_file_is_scaled_and_then_centred(tmp_path):
    triangle = {"attributes": {"position": {"itemSize": 3, "array": [0, 0, 0, 2, 0, 0, 0, 1, 0]}}}
    (tmp_path / "a.shape.json").write_text(json.dumps(triangle))
    world, update = drawing_world(tmp_path)
    options = GeometryOptions(scale=3, recompute_normals=True)
    entity = world.spawn(GeometryAsset("a.shape.json", options=options))
    update()
    assert box_of(world, entity) == [[0, 0, 0], [6, 3, 0]]
    options.recenter = options.flip_normals = True
    update()
    assert box_of(world, entity) == [[-3, -1.5, 0], [3, 1.5, 0]]
    assert world.get(entity, Geometry).model.parts[0].mesh.normals.tolist() == [[0, 0, -1]] * 3


def test_instances_are_placed_in_degrees_within_the_entity(tmp_path):
    world, update = drawing_world(tmp_path)
    instances = (Instance((4, 0, 0)), Instance(rotation=(0, 0, 90), scale=(6, 1, 1), color=(1, 0, 0)))
    entity = world.spawn(Transform((0, 10, 0)), Instanced(instances=instances))
    update()
    assert box_of(world, entity) == [[-0.5, 7, -0.5], [4.5, 13, 0.5]]
    assert world.get(entity, Geometry).model.triangle_count == 24
