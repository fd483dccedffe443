"""Guards against unmeant changes to the picture; tests/raster has the numbers that say it is right.

After a change that is meant, run `pytest tests/pictures --regenerate` and look at what it wrote.
"""

from pathlib import Path

import numpy as np
import pytest

from cubelet import App
from cubelet_core.assets.images import load_image, save_image
from cubelet_core.raster import compiled
from tests.pictures.scenes import SCENES

EXPECTED = Path(__file__).parent / "expected"
FAILURES = Path("out/pictures")
LEVELS = 2
STRAY_PIXELS = 10  # of 19,200: processors round differently, so a centre on an edge can fall to either side


@pytest.mark.parametrize("variant", compiled.variants())
@pytest.mark.parametrize("name", SCENES)
def test_the_picture_is_as_it_was(name, variant, monkeypatch, request):
    monkeypatch.setattr(compiled, "DEFAULT_VARIANT", variant)
    with App(size=(160, 120)) as app:
        SCENES[name](app)
        frame = app.render()
    if request.config.getoption("--regenerate") and variant == "baseline":
        frame.save(EXPECTED / f"{name}.png")
    expected = load_image(EXPECTED / f"{name}.png").pixels
    difference = np.abs(frame.color.astype(int) - expected).max(axis=2)
    if (wrong := (difference > LEVELS).sum()) > STRAY_PIXELS:
        amplified = np.minimum(difference[..., None] * 16 + (0, 0, 0, 255), 255).astype(np.uint8)
        save_image(path := FAILURES / f"{name}-{variant}.png", np.hstack([expected, frame.color, amplified]))
        pytest.fail(f"{wrong} pixels differ; {path} shows expected, found and their difference")
