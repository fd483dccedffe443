import re
from pathlib import Path

import pytest

from cubelet import App, Transform
from tests.scenes.making import get

PAGE = Path(__file__).parents[2] / "docs/scenes.md"


def example(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1]


def test_the_first_example_drops_a_ball_on_a_floor(tmp_path):
    (tmp_path / "a.json").write_text(example("json"))
    with App.load(tmp_path / "a.json") as app:
        app.step(180)
        assert get(app, "Ball", Transform).position == pytest.approx([0, 0.6, 0], abs=0.01)
        assert (app.find("Ball") in app.render().ids, app.warnings) == (True, [])


def test_the_toml_example_loads(tmp_path):
    (tmp_path / "a.toml").write_text(example("toml"))
    app = App.load(tmp_path / "a.toml")
    assert (get(app, "Ball", Transform).position.tolist(), app.warnings) == ([0, 3, 0], [])
