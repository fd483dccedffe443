import json
import sys
from pathlib import Path

import pytest

GAME = """
from dataclasses import dataclass
from cubelet import Component, Light

print("starting")

class Health(Component):
    hit_points: int = 3

@dataclass
class Door:
    key: str

ALL = [Health, Door]
"""


@pytest.fixture(autouse=True)
def game(cubelet, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("quest").mkdir()
    for name in ("quest/parts.py", "components.py"):
        Path(name).write_text(GAME)
    Path("quest/__init__.py").touch()
    components = {"Health": {"hitPoints": "many"}, "Door": {}}
    Path("level.json").write_text(json.dumps({"entities": [{"components": components}]}))
    yield
    for name in ("quest", "quest.parts", "game_components"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    "given",
    ["quest.parts", "quest/parts.py", "components.py", "quest.parts:ALL", "components.py:Health,Door"],
)
def test_check_and_schema_know_a_games_components(cubelet, given):
    status, out, _ = cubelet("check", "level.json", "--components", given)
    assert (status, "Health.hitPoints: expected a whole" in out, "'key' must be given" in out) == (
        1,
        True,
        True,
    )
    status, out, _ = cubelet("schema", "--components", given)
    assert (status, "hitPoints" in out, json.loads(out)["type"]) == (0, True, "object")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("quests", "cannot import quests: ModuleNotFoundError"),
        ("gone.py", "cannot import gone.py"),
        ("quest", "has no Component"),
        ("quest.parts:Helth", "did you mean 'Health'"),
        ("quest.parts:dataclass", "as a class"),
    ],
)
def test_what_cannot_be_imported_is_told(cubelet, given, message):
    status, out, error = cubelet("check", "level.json", "--components", given)
    assert (status, out, message in error) == (1, "", True)


def test_check_warns_of_a_faulty_prefab_that_has_no_instance(cubelet):
    root = {"components": {"Light": {"intensity": "high"}, "Camera": {"followTarget": "Hero"}, "Helth": {}}}
    Path("level.json").write_text(json.dumps({"entities": [], "prefabs": [{"id": "lamp", "root": root}]}))
    status, out, error = cubelet("check", "level.json")
    assert (status, out) == (0, "level.json: ok, with 2 warnings\n")
    assert "Light.intensity: expected a number" in error
