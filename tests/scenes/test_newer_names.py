"""Names that came after 0.1.0 break no program and no scene that used them for its own."""

import json
from dataclasses import dataclass

import pytest

from cubelet import Animator, Light
from cubelet.cli import main
from tests.scenes.making import entity, get, load


def test_a_games_own_class_keeps_its_name(tmp_path):
    @dataclass
    class Vehicle:
        seats: int = 1

    app = load(tmp_path, entity("Bus", Vehicle={"seats": 40}), components=[Vehicle])
    assert (get(app, "Bus", Vehicle), app.warnings) == (Vehicle(40), [])


@pytest.mark.parametrize(
    "components", [{"Animator": {"speed": "fast"}}, {"ModelNode": 3}, {"Light": {"followRotation": "sun"}}]
)
def test_a_value_that_does_not_fit_only_warns_and_is_saved_again(tmp_path, components):
    app = load(tmp_path, entity("Old", **components))
    assert ["it is left out" in warning for warning in app.warnings] == [True]
    assert not any(app.world.query(Animator))
    assert not any(light.follow_rotation for _, light in app.world.query(Light))
    app.save(tmp_path / "again.json")
    saved = json.loads((tmp_path / "again.json").read_text())["entities"][0]["components"]
    assert saved == components | {"Transform": {}}
    assert main(["check", str(tmp_path / "again.json")]) == 1
