from dataclasses import dataclass
from typing import get_args

import numpy as np
import pytest

from components.tween import Easing
from cubelet import (
    App,
    Billboard,
    InvalidValueError,
    Light,
    Material,
    MeshRenderer,
    Transform,
    Tween,
    TweenEnded,
    TweenTrack,
    UiPanel,
    UiText,
)
from cubelet.cli import main
from systems.tweens.easings import eased
from tests.scenes.making import entity, get, write_scene


@dataclass
class Score:
    points: int = 0
    heat: float = 0
    where: tuple[float, float] = (0, 0)


def heights(app, tween, steps=6, count=8):
    """Every tenth of a second."""
    app.world.spawn(place := Transform((0, 1, 0)), tween)
    return [app.step(steps) or round(place.position[1], 9) for _ in range(count)]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [2, 3, 3, 3, 3, 3, 3, 3]),
        ({"easing": "quad_in"}, [1.5, 3, 3, 3, 3, 3, 3, 3]),
        ({"delay": 0.3, "start": 7}, [1, 1, 1, 5, 3, 3, 3, 3]),
        ({"repeat": 2}, [2, 3, 2, 3, 2, 3, 3, 3]),
        ({"repeat": 1, "yoyo": True}, [2, 3, 2, 1, 1, 1, 1, 1]),
        ({"repeat": -1, "yoyo": True, "easing": "quad_in"}, [1.5, 3, 1.5, 1, 1.5, 3, 1.5, 1]),
        ({"duration": 0, "delay": 0.2}, [1, 3, 3, 3, 3, 3, 3, 3]),
        ({"tracks": (TweenTrack("Transform.position.y", 0, 0.3, delay=0.2),)}, [2, 3, 2, 1, 0, 0, 0, 0]),
    ],
)
def test_timing(app, fields, expected):
    assert heights(app, Tween("Transform.position.y", 3, **{"duration": 0.2} | fields)) == expected


def test_easings_have_their_published_values():
    halfway = {"sine": 1 - 0.5**0.5, "quad": 1 / 4, "cubic": 1 / 8, "quart": 1 / 16, "quint": 1 / 32}
    halfway |= {
        "expo": 1 / 32,
        "circ": 1 - 0.75**0.5,
        "back": -0.0876975,
        "elastic": -1 / 64,
        "bounce": 0.234375,
    }
    assert {name.partition("_")[0] for name in get_args(Easing)} == {"linear", *halfway}
    for family, middle in halfway.items():
        shares = np.array([0, 0.5, 1])
        assert eased(f"{family}_in", shares) == pytest.approx([0, middle, 1], abs=1e-7)
        assert eased(f"{family}_out", shares) == pytest.approx([0, 1 - middle, 1], abs=1e-7)
        assert eased(f"{family}_in_out", np.array([0.25, 0.75])) == pytest.approx(
            [middle / 2, 1 - middle / 2]
        )


def test_each_kind_of_field_halfway(app):
    app.materials["red"] = Material(color="#c80000")
    tracks = [
        TweenTrack(*each)
        for each in [
            ("Transform.rotation.y", 300),
            ("Billboard.size", (3, 5)),
            ("Billboard.frame", 9),
            ("MeshRenderer.material.color", "#0000c8"),
            ("MeshRenderer.material.emissiveIntensity", 4),
            ("Score.points", 7),
            ("Score.heat", 7),
            ("Score.where.y", 4),
        ]
    ]
    parts = place, board, mesh, score = Transform(), Billboard(), MeshRenderer(material_id="red"), Score()
    app.world.spawn(*parts, Tween("Transform.scale", 3, tracks=tracks))
    app.world.spawn(turned := Transform(), Tween("Transform.rotation", (0, -1, 0, -1)))
    app.step(30)
    assert [*place.scale, *place.euler, *turned.euler] == pytest.approx([2, 2, 2, 0, 150, 0, 0, 45, 0])
    assert [*board.size, board.frame, mesh.material.emissive_intensity] == pytest.approx([2, 3, 4, 2])
    assert [score.points, score.heat, *score.where] == pytest.approx([3, 3.5, 0, 2])
    assert (mesh.material.color, app.warnings) == ("#640064", [])


def test_a_fade_shows_and_an_overshoot_stays_in_range(app):
    app.world.spawn(board := Billboard(), Tween("Billboard.opacity", 0, easing="back_in"))
    app.step(20)
    assert (board.opacity, app.render().color[24, 24, 0]) == (1, 255)
    app.step(40)
    assert (board.opacity, app.render().color[24, 24, 0]) == (0, 0)


def test_the_event_comes_once_and_its_handler_may_go_on(app):
    world, heard = app.world, []
    up = Tween("Transform.position.y", 1, 0.1)
    first, second = world.spawn(Transform(), up), world.spawn(Transform((0, 5, 0)), up)

    def ended(event):
        heard.append((event.entity, round(app.time * 60), world.get(event.entity, Transform).position[1]))
        if event.tween is up:
            world.add(event.entity, Tween("Transform.position.y", 2, 0.1, despawn=True))

    world.events.subscribe(TweenEnded, ended)
    app.step(3)
    assert world.get(second, Transform).position[1] == pytest.approx(3)
    app.step(30)
    assert heard == [(first, 5, 1), (second, 5, 1), (first, 11, 2)]
    assert (world.alive(first), world.has(second, Tween)) == (False, False)


def test_what_goes_midway_stops_only_its_own_tween(app):
    lights = [Light(intensity=0) for _ in range(4)]
    entities = [app.world.spawn(light, Tween("Light.intensity", 60)) for light in lights]
    app.step(10)
    app.world.despawn(entities[0])
    app.world.remove(entities[1], Tween)
    app.world.remove(entities[2], Light)
    app.step(10)
    assert [light.intensity for light in lights] == pytest.approx([10, 10, 10, 20])


def test_only_a_menus_tween_plays_while_paused(app):
    app.paused = True
    assert heights(app, Tween("Transform.position.y", 3, 0.2), count=2) == [1, 1]
    assert heights(app, Tween("Transform.position.y", 3, 0.2, while_paused=True), count=2) == [2, 3]


def test_it_goes_on_after_a_save_and_a_restore(app, tmp_path):
    back = TweenTrack("Transform.position.x", 0, 0.5, delay=0.5)
    app.world.spawn(Transform((2, 0, 0)), Tween("Transform.position.x", 8, 0.5, tracks=(back,)), name="A")
    app.step(10)
    app.save(tmp_path / "a.json")
    snapshot = app.snapshot()
    app.step(60)
    app.restore(snapshot)
    for each in (app, App.load(tmp_path / "a.json")):
        places = [each.step(steps) or get(each, "A", Transform).position[0] for steps in (5, 30, 20)]
        assert places == pytest.approx([5, 4, 0])


@pytest.mark.parametrize(
    ("field", "to", "cause"),
    [
        ("Bilboard.opacity", 0, "no component 'Bilboard'; did you mean"),
        ("Billboard.opacty", 0, "no field 'opacty'; did you mean"),
        ("Transform.yaw", 0, "no field 'yaw'; it has position, rotation, scale"),
        ("Billboard.opacity", 2, "cannot be 2"),
        ("Billboard.opacity", "#fff", "cannot go to"),
        ("Billboard.color", 1, "cannot go to"),
        ("Billboard.shape", "#fff", "no colour"),
        ("Billboard.upright", 1, "cannot go to"),
        ("Billboard.texture", 1, "needs a start"),
        ("Transform.position", [1, 2], "cannot go to"),
        ("Transform.position.w", 1, "no part 'w'"),
        ("Transform.position.x", [1, 2], "cannot go to"),
    ],
)
def test_a_faulty_track_is_reported_and_the_others_play(tmp_path, capsys, field, to, cause):
    tween = {"field": field, "to": to, "tracks": [{"field": "Transform.scale", "to": 2, "duration": 0}]}
    path = write_scene(tmp_path, entity("A", Billboard={}, Tween=tween))
    app = App.load(path)
    app.step(2)
    assert [cause in warning for warning in app.warnings] == [True]
    assert get(app, "A", Transform).scale[0] == 2
    assert main(["check", str(path)]) == 1


@pytest.mark.parametrize(("field", "easing"), [("scale", "linear"), ("Transform.scale", "ease_out")])
def test_a_slip_in_the_names_is_refused_at_once(field, easing):
    with pytest.raises(InvalidValueError, match=r"as in|named like"):
        Tween(field, 1, easing=easing)


@pytest.mark.parametrize("color", ["#00c800aa", "00C800AA"])
def test_a_colour_keeps_its_alpha_also_through_a_save(tmp_path, color):
    with App() as app:
        app.world.spawn(panel := UiPanel(color), Tween("UiPanel.color", "#c80000"), name="Panel")
        app.step(15)
        assert panel.color == "#329600aa"
        app.save(tmp_path / "save.json")
    with App.load(tmp_path / "save.json") as app:
        app.step(15)
        assert (app.world.get(app.find("Panel"), UiPanel).color, app.warnings) == ("#646400aa", [])


@pytest.mark.parametrize("text", ["", "12", "Score"])
def test_text_is_no_colour(text):
    with App() as app:
        app.world.spawn(label := UiText(text), Tween("UiText.text", "#c80000"))
        app.step(2)
        assert label.text == text
        assert "which is no colour" in app.warnings[0]


@pytest.mark.parametrize(("field", "to"), [("Transform.euler.y", 360), ("Transform.euler", (0, 360, 0))])
def test_euler_names_the_rotation(app, field, to):
    star = app.world.spawn(Transform(), Tween(field, to))
    app.step(10)
    assert app.world.get(star, Transform).euler == pytest.approx((0, 60, 0))
    assert not app.warnings
