"""Scenes as people type them: each message says what to write instead."""

import pytest

from tests.scenes.making import entity, faults, load


@pytest.mark.parametrize(
    ("typed", "ending"),
    [
        (entity("A", {"position": [0, 1, 0]}), 'it belongs in "components": {"Transform": {...}}'),
        (entity("A", {"rigidBody": {}}), 'it belongs in the entity\'s "components"'),
        (entity("A", {"children": []}), 'list each child as an entity, with a "parent"'),
        (entity("A", Light={"position": [0, 1, 0]}), 'it belongs in "Transform"'),
        (entity("A", Light={"direction": [0, -1, 0]}), "give directionX, directionY and directionZ"),
        (entity("A", Light={"color": [255, 200, 0]}), "not to 255, so this is very bright"),
        (entity("A", MeshRenderer={"color": "#f00"}), 'it belongs in "material"'),
        (entity("A", MeshRenderer={"meshId": "duck.glb"}), "a file goes in modelPath"),
        (entity("A", MeshRenderer={"meshId": "Ball"}), "did you mean 'sphere'?"),
        (entity("A", MeshRenderer={}, Collider={"radius": 1}), 'it belongs in "size"'),
        (entity("A", MeshRenderer={}, Collider={"type": "box"}), "did you mean 'colliderType'?"),
        (entity("A", Transform={"pos": [0, 1, 0]}), "did you mean 'position'?"),
        (entity("A", Mesh={}), "did you mean 'MeshRenderer'?"),
        (entity("A", Camera={"follow": "A"}), "unknown key 'follow'"),  # it is a part of several keys
    ],
)
def test_a_warning_says_where_a_key_belongs(tmp_path, typed, ending):
    with load(tmp_path, typed) as app:
        (warning,) = app.warnings
    assert warning.endswith(ending)


@pytest.mark.parametrize(
    ("components", "cause"),
    [
        ({"Transform": {"scale": 2}}, "expected a list [x, y, z], not 2"),
        ({"Light": {"color": "#fff"}}, 'expected a list [r, g, b], not "#fff"'),
        ({"Camera": {"sky": True}}, "expected an object (with zenith, horizon, ground), not true"),
    ],
)
def test_an_error_shows_the_form_that_is_wanted(tmp_path, components, cause):
    (fault,) = faults(tmp_path, entity("A", **components))
    assert fault.endswith(cause)
