"""The village's trees, and the list of its models."""

import numpy as np

from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.colors import cell_value
from scenes.samples.make_assets import buildings
from scenes.samples.make_assets.buildings import BEAM, SLATE, THATCH, TILES


def voxel_models() -> dict[str, CubeBox]:
    return {
        "cottage": buildings.house(22, 14, 1, TILES, "#3f7a52"),
        "farmhouse": buildings.house(24, 16, 1, THATCH, "#b8472f"),
        "inn": buildings.house(26, 16, 2, SLATE, "#c9873a"),
        "windmill": buildings.windmill(),
        "sails": buildings.sails(),
        "well": buildings.well(),
        "stall": buildings.stall(),
        "field": buildings.field(),
        "jetty": buildings.jetty(),
        "boat": buildings.boat(),
        "oak": _leafy(("#3d7f36", "#4f9440", "#68ab4a")),
        "cherry": _leafy(("#dd8fae", "#efabc4", "#f8cddc")),
        "pine": _pine(("#275c3c", "#2f6e46", "#3d8252")),
    }


def _leafy(shades: tuple[str, str, str]) -> CubeBox:
    crown = CubeBox.empty((18, 23, 18))
    for *center, radius in (
        (9, 16.5, 9, 6.3),
        (5, 13, 10, 4.6),
        (13, 13.5, 7, 4.7),
        (10, 12.5, 13, 4.4),
        (7, 13, 5, 4.2),
    ):
        crown = crown.fill_sphere(center, radius, shades[0])
    trunk = CubeBox.empty(crown.size).fill_box((8, 0, 8), (10, 12, 10), BEAM)
    trunk = trunk.fill_box((7, 0, 8), (11, 3, 9), BEAM).fill_box((9, 0, 7), (10, 3, 11), BEAM)
    return trunk.place(_dappled(crown, shades), (0, 0, 0))


def _pine(shades: tuple[str, str, str]) -> CubeBox:
    x, y, z = np.indices((13, 27, 13))
    radius = 7.4 - 0.24 * y - 0.62 * ((y - 5) % 5)  # tiers of five cells
    needles = (y >= 5) & (np.hypot(x - 6, z - 6) <= np.maximum(radius, 0.5))
    trunk = (
        CubeBox.empty((13, 27, 13)).fill_box((5, 0, 6), (8, 6, 7), BEAM).fill_box((6, 0, 5), (7, 6, 8), BEAM)
    )
    return trunk.place(_dappled(CubeBox.from_dense(needles), shades), (0, 0, 0))


def _dappled(box: CubeBox, shades: tuple[str, str, str]) -> CubeBox:
    """Lighter towards the top, in clumps of two cells."""
    x, y, z = np.indices(box.size)
    clump = (x // 2 * 7 + y // 2 * 3 + z // 2 * 11 + x // 2 * (z // 2)) % 5
    shade = np.clip((y + 2 * clump - 11) // 5, 0, 2)
    return CubeBox.from_dense(
        np.array([cell_value(color) for color in shades])[shade] * (box.to_dense() != 0)
    )
