"""The values follow from `make_effects.py`."""

from pathlib import Path

import pytest

import cubelet as cb


@pytest.mark.parametrize(
    "file", sorted(Path(__file__).parent.glob("*/effects.json")), ids=lambda f: f.parent.name
)
def test_a_save_goes_on_from_its_middle(file):
    with cb.App.load(file) as app:

        def component(name, kind):
            return app.world.get(app.find(name), kind)

        assert component("Eye", cb.Camera).stereo == cb.Stereo("anaglyph", eye_distance=0.1, convergence=4)
        assert component("Score", cb.UiText).text == "Score: 7"
        assert component("Sparks", cb.ParticleEmitter).time == pytest.approx(0.5)
        assert component("Glow", cb.Billboard).size == 2
        assert component("Lift", cb.Transform).position[1] == pytest.approx(1)
        app.step(60)
        assert component("Lift", cb.Transform).position[1] == pytest.approx(3)
        assert app.physics.joint_state(app.find("Arm")).position == pytest.approx(30, abs=0.5)
        assert app.warnings == []
