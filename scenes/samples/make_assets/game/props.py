"""The game's rigid models."""

import numpy as np

from cubelet_core.assets.model import Model, Surface
from scenes.samples.make_assets.bench import Bench, Paint, triangles_of

_SHINY = Surface(roughness=0.4)
_STEEL, _GOLD, _IRON, _WOOD = (Paint(_SHINY, tint) for tint in ("f2f7ff", "ffc933", "454a58", "8a562e"))


def sword() -> Model:
    """Its grip is at the origin, and it points along +Z."""
    bench = Bench(0)
    bench.rod(_WOOD, (0, 0, -0.12), (0, 0, 0.1), (0.035, 0.035), 6)
    bench.blob(_GOLD, (0, 0, -0.15), 0.11)
    bench.box(_GOLD, (0, 0, 0.12), (0.32, 0.07, 0.06))
    bench.rod(_STEEL, (0, 0, 0.14), (0, 0, 0.9), (0.07, 0.06), 4)
    bench.rod(_STEEL, (0, 0, 0.9), (0, 0, 1.08), (0.06, 0.004), 4)
    return bench.model()


def key() -> Model:
    bench = Bench(0)
    for turn in range(6):
        bench.at((0, 0.3, 0), (0, 0, 60 * turn)).box(_GOLD, (0, 0.19, 0), (0.28, 0.1, 0.11))
    bench.box(_GOLD, (0, -0.2, 0), (0.1, 0.64, 0.1))
    for y in (-0.46, -0.28):
        bench.box(_GOLD, (0.13, y, 0), (0.2, 0.1, 0.1))
    return bench.model()


def gate() -> Model:
    """It fills a tile's width, and stands on its origin."""
    bench = Bench(0)
    for x in np.linspace(-0.83, 0.83, 6):
        bench.solid(
            _WOOD, triangles_of("cube") * (0.31, 2.3, 0.24) + (x, 1.15, 0), bench.chance.uniform(0.7, 1)
        )
    for y in (0.4, 1.9):
        bench.box(_IRON, (0, y, 0), (2, 0.18, 0.32))
    bench.box(_GOLD, (0, 1.15, 0), (0.56, 0.64, 0.38))
    bench.box(_IRON, (0, 1.15, 0), (0.12, 0.3, 0.42))
    return bench.model()


def brazier() -> Model:
    bench = Bench(0)
    bench.rod(_IRON, (0, 0, 0), (0, 0.7, 0), (0.32, 0.1), 6)
    bench.rod(_IRON, (0, 0.7, 0), (0, 1, 0), (0.15, 0.45), 6)
    bench.rod(Paint(Surface(emissive=(1, 0.3, 0.03)), "000000"), (0, 1, 0), (0, 1.08, 0), (0.36, 0.2), 6)
    return bench.model()
