"""Physics as scene files meet it."""

import json

import pytest

from cubelet import App, Collider, PhysicsError, RigidBody, Transform


def test_a_fault_has_its_json_path(engine, tmp_path):
    flat = {"Transform": {"scale": [1, 1e-9, 1]}, "Collider": {}}
    path = tmp_path / "scene.json"
    path.write_text(json.dumps({"entities": [{"components": {}}, {"name": "Sheet", "components": flat}]}))
    with (
        pytest.raises(PhysicsError, match=r"scene\.json.*entities\[1\].*Sheet"),
        App.load(path, physics=engine) as app,
    ):
        app.step()


def test_a_kinematic_body_is_saved_with_a_velocity_that_it_was_given(engine, tmp_path):
    with App(physics=engine) as app:
        lift, cart = (app.world.spawn(Transform(), RigidBody("kinematic"), Collider(), name=n) for n in "LC")
        app.physics.set_velocity(lift, (0, 2, 0), (0, 1, 0))
        app.step()
        app.world.get(cart, Transform).position = (1, 0, 0)
        app.step()
        app.save(tmp_path / "saved.json")
    with App.load(tmp_path / "saved.json", physics=engine) as app:
        lift, cart = (app.world.get(app.find(name), RigidBody) for name in "LC")
        assert (lift.velocity, lift.angular_velocity, cart.velocity) == ((0, 2, 0), (0, 1, 0), (0, 0, 0))
