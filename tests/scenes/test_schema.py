import json

import jsonschema
import pytest

from scenes.samples import sample_scenes
from scenes.schema import scene_schema
from tests.scenes.making import entity, faults


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(json.dumps(scene_schema()))
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_it_accepts_the_samples(validator):
    for path in sample_scenes().values():
        validator.validate(json.loads(path.read_bytes()))


def test_it_accepts_the_editors_scenes(validator, corpus):
    paths = sorted((corpus / "scenes/scenes").rglob("*.json"))
    assert len(paths) >= 48
    for path in paths:
        validator.validate(json.loads(path.read_bytes()))


@pytest.mark.parametrize(
    "components",
    [
        {"Transform": {"position": "up"}},
        {"Transform": {"position": [1, 2]}},
        {"Transform": {"rotation": {"x": "a"}}},
        {"Camera": {"fov": 180}},
        {"Camera": {"followTarget": [1]}},
        {"Light": {"enabled": "yes"}},
        {"Light": {"lightType": 3}},
        {"MeshRenderer": {"material": {"color": "red"}}},
        {"MeshCollider": {"size": {"width": -1}}},
        {"Instanced": {"instances": [{"scale": 2}]}},
        {"Terrain": []},
        {"Terrain": {"segments": [2, 10**400]}},
    ],
)
def test_it_refuses_what_loading_refuses(validator, tmp_path, components):
    assert not validator.is_valid({"entities": [entity("A", **components)]})
    assert len(faults(tmp_path, entity("A", **components))) == 1


def test_it_offers_choices_and_defaults(validator):
    definitions = validator.schema["$defs"]
    assert definitions["components.light.Light"]["properties"]["lightType"] == {
        "enum": ["directional", "ambient", "point", "spot"],
        "default": "directional",
    }
    assert definitions["components.material.Material"]["properties"]["roughness"]["default"] == 0.7
