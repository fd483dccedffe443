"""The distance from Three.js's pictures of the corpus's scenes."""

import numpy as np
import pytest

from cubelet import App
from cubelet_core.assets.images import load_image

MOST_LEVELS = {
    "direct-light": 1.5,
    "environment-spheres": 5,
    "environment-truck": 5,
    "point-shadows": 2,
    "grazing-floor": 3,
    "long-shadows": 0.9,
}


def assert_near_three_js(corpus, name, renderer):
    with App.load(corpus / "pictures" / f"{name}.json", assets=corpus, renderer=renderer) as app:
        frame = app.render((480, 360))
    expected = load_image(corpus / "pictures" / f"{name}.png").pixels
    distance = np.abs(frame.color.astype(int) - expected)[frame.ids >= 0, :3].mean()
    print(f"{name} on the {renderer}: {distance:.2f} levels")
    assert distance <= MOST_LEVELS[name]


@pytest.mark.parametrize("name", MOST_LEVELS)
def test_the_picture_is_three_js_s(corpus, name):
    assert_near_three_js(corpus, name, "cpu")
