import enum
from dataclasses import dataclass, field

import jsonschema
import numpy as np
import pytest

from cubelet import (
    App,
    Column,
    ColumnComponent,
    Component,
    EntityRef,
    FilePath,
    InvalidValueError,
    MeshRenderer,
    SceneError,
    Vec3,
)
from scenes.schema import scene_schema
from tests.scenes.making import entity, faults, get, load, state


class Spin(Component):
    requires = (MeshRenderer,)

    turns_per_second: float = 1
    axis: Vec3 = (0, 1, 0)
    around: EntityRef = None


class Team(enum.Enum):
    RED = "red"
    BLUE = "blue"


@dataclass
class Stop:
    wait: float = 0
    sounds: tuple[FilePath, ...] = ()
    then: "Stop | None" = None


@dataclass
class Patrol:
    team: Team
    posts: list[EntityRef] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    limit: int | None = 5
    weights: np.ndarray | None = None


class Fuel(ColumnComponent):
    litres = Column(10)
    tanks = Column((1, 1), np.uint8)
    burnt = Column(0, derived=True)


class Health:
    def __init__(self, points, armour: int = 0):
        if points < 0:
            raise ValueError("points cannot be negative")
        self.points, self.armour = points, armour


class Player:
    pass


OWN = (Spin, Patrol, Fuel, Health, Player)
GUARD = entity(
    "Guard",
    Spin={"turnsPerSecond": 2, "axis": {"x": 1, "y": 0}, "around": "Gate"},
    Patrol={
        "team": "blue",
        "posts": [70, "Guard"],
        "stops": [{"sounds": ["a.wav"], "then": {"wait": 3}}],
        "weights": [[1, 2]],
    },
    Fuel={"litres": 2.5, "tanks": [3, 4]},
    Health={"points": 7, "armour": 2},
    Player={},
)
GATE = entity("Gate", {"id": 70})


def test_each_kind_of_class_is_filled_from_the_scene(tmp_path):
    app = load(tmp_path, GUARD, GATE, components=OWN)
    guard, gate = app.world.entities()
    assert get(app, "Guard", Spin) == Spin(2, (1, 0, 0), gate)
    patrol = get(app, "Guard", Patrol)
    assert (patrol.team, patrol.posts, patrol.stops) == (
        Team.BLUE,
        [gate, guard],
        [Stop(0, ("a.wav",), Stop(3))],
    )
    assert patrol.weights.shape == (1, 2)
    assert (app.world.columns(Fuel).litres.tolist(), app.world.columns(Fuel).tanks.tolist()) == (
        [2.5],
        [[3, 4]],
    )
    assert vars(get(app, "Guard", Health)) == {"points": 7, "armour": 2}
    assert (app.world.has(guard, Player), app.world.has(guard, MeshRenderer), app.warnings) == (
        True,
        True,
        [],
    )


@pytest.mark.parametrize("target", ["out.json", "elsewhere/out.toml"])
def test_they_are_saved_as_they_now_are(tmp_path, target):
    (tmp_path / "a.wav").touch()
    first = load(tmp_path, entity("Filler"), GUARD, GATE, components=OWN)
    first.world.despawn(first.find("Filler"))
    first.world.columns(Fuel).litres -= 1
    get(first, "Guard", Health).points = 1
    first.save(tmp_path / target)
    second = App.load(tmp_path / target, components=OWN)
    assert state(second) == state(first)
    assert (get(second, "Guard", Fuel).litres, get(second, "Guard", Health).points) == (1.5, 1)


def test_none_is_kept_apart_from_the_default(tmp_path):
    app = App(components=OWN)
    app.world.spawn(Patrol(Team.RED, limit=None), name="A")
    app.save(tmp_path / "out.json")
    assert get(App.load(tmp_path / "out.json", components=OWN), "A", Patrol).limit is None


def test_a_program_without_the_classes_passes_them_on(tmp_path):
    load(tmp_path, GUARD, GATE).save(tmp_path / "out.json")
    assert get(App.load(tmp_path / "out.json", components=OWN), "Guard", Spin).turns_per_second == 2


def test_their_faults_have_places_too(tmp_path):
    bad = entity(
        "A", Spin={"axis": 1}, Patrol={"weights": ["a"]}, Fuel={"tanks": [1, 256]}, Health={"points": -1}
    )
    assert [
        fault.removeprefix("$.entities[0].components.") for fault in faults(tmp_path, bad, components=OWN)
    ] == [
        "Spin.axis: expected a list [x, y, z], not 1",
        "Patrol: 'team' must be given",
        'Patrol.weights: expected a list of numbers, not ["a"]',
        "Fuel.tanks[1]: expected a whole number <= 255, not 256",
        "Health: points cannot be negative",
    ]


def test_the_schema_covers_them():
    validator = jsonschema.Draft202012Validator(scene_schema(OWN))
    validator.validate({"entities": [GUARD, GATE]})
    for wrong in ({}, {"team": "green"}, {"team": "red", "stops": [{"then": {"wait": "long"}}]}):
        assert not validator.is_valid({"entities": [entity("A", Patrol=wrong)]})


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        (Player(), "registered as a class"),
        (type("camera", (), {}), "another component is already called camera"),
    ],
)
def test_what_cannot_be_registered(kind, cause):
    with pytest.raises(InvalidValueError, match=cause):
        App(components=[kind])


def test_a_value_that_no_scene_can_hold_stops_the_save(tmp_path):
    app = App(components=OWN)
    app.world.spawn(health := Health(1), name="A")
    health.points = object()
    del health.armour
    with pytest.raises(SceneError) as raised:
        app.save(tmp_path / "out.json")
    assert [fault.partition("'A': ")[2] for fault in raised.value.faults] == [
        "Health.points: a scene cannot hold the type object",
        "Health: cannot be saved, since it keeps no attribute 'armour'",
    ]
