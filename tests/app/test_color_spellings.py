"""In Python, every colour field takes both a code and numbers."""

import math

import numpy as np
import pytest

import cubelet as cb

GREY = ((128 / 255 + 0.055) / 1.055) ** 2.4  # "80", made linear


@pytest.fixture
def app():
    with cb.App() as app:
        yield app


@pytest.mark.parametrize(
    ("kind", "field", "given", "held"),
    [
        (cb.Light, "color", "#ff8000", (1, GREY, 0)),
        (cb.Light, "color", "#f00", (1, 0, 0)),
        (cb.Camera, "background_color", "#ff3300", (1, 0.2, 0)),
        (cb.Camera, "background_color", "#ff330033", (1, 0.2, 0, 0.2)),
        (cb.UiText, "color", (1, 0.2, 0), "#ff3300"),
        (cb.UiText, "shadow", [1, 0.2, 0, 0.2], "#ff330033"),
        (cb.UiBar, "color", np.array([255, 1, 0], np.uint8), "#ff0100"),
        (cb.ParticleEmitter, "color", np.array([1, 0.2, 0], np.float32), "#ff3300"),
        (cb.ParticleEmitter, "color", ["#f00", "#0f0", "#00f"], ("#f00", "#0f0", "#00f")),
    ],
)
def test_a_field_holds_its_own_spelling_and_saves_it(app, tmp_path, kind, field, given, held):
    app.world.spawn(kind(**{field: given}))
    setattr(app.world.get(app.world.spawn(kind()), kind), field, given)
    app.save(tmp_path / "save.json")
    with cb.App.load(tmp_path / "save.json") as loaded:
        for world in (app.world, loaded.world):
            assert [getattr(each, field) for _, each in world.query(kind)] == [pytest.approx(held)] * 2


def test_a_background_shows_as_its_code(app):
    app.world.spawn(cb.Camera(background_color="#336699"))
    assert app.render((4, 4)).color[0, 0, :3].tolist() == [0x33, 0x66, 0x99]


def test_a_nested_component_takes_numbers(app):
    app.world.spawn(camera := cb.Camera(fog=cb.Fog(color=(0, 0.2, 1))))
    assert camera.fog.color == "#0033ff"


@pytest.mark.parametrize(
    "component",
    [
        cb.Light(color="warm"),
        cb.Light(color="#ff000080"),
        cb.Camera(background_color="#12345"),
        cb.UiText(color=(255, 128, 0)),
        cb.UiText(color=(1, 0)),
        cb.UiText(color=(math.nan, 0, 0)),
        cb.ParticleEmitter(color=(1, 0, 0, 1)),
    ],
)
def test_a_faulty_colour_is_shown_both_spellings(app, component):
    with pytest.raises(cb.InvalidValueError, match=r'such as "#ff8800" or \(1, 0.5, 0\)'):
        app.world.spawn(component)


@pytest.mark.parametrize(
    ("component", "field", "start", "to"),
    [
        (cb.Camera(), "background_color", "#000", "#fff"),
        (cb.UiText(shadow=None), "shadow", (0, 0, 0), (1, 1, 1)),
    ],
)
def test_a_tween_never_writes_the_other_spelling(app, component, field, start, to):
    app.world.spawn(component, cb.Tween(f"{type(component).__name__}.{field}", to, start=start))
    app.step(2)
    assert getattr(component, field) is None
    assert ["a tween of this field takes" in warning for warning in app.warnings] == [True]
