"""What rains on the cottage. Each is a few boxes as a collider, so that many can tumble at once."""

import numpy as np

from cubelet_core.voxel.box import CubeBox

_WHITE, _INK, _GOLD = "#f6f1e4", "#2b2a33", "#f7c434"


def voxel_models() -> dict[str, CubeBox]:
    return {
        "duck": _duck(),
        "mushroom": _mushroom(),
        "present": _present(),
        "lifebuoy": _lifebuoy(),
        "mug": _mug(),
        "heart": _heart(),
        "die": _die(),
    }


def _built(size: tuple[int, int, int], *boxes: tuple[int, int, int, int, int, int, str | None]) -> CubeBox:
    """Each box is its low corner, the corner past it and a colour. Later ones overwrite."""
    model = CubeBox.empty(size)
    for a, b, c, x, y, z, color in boxes:
        model = model.fill_box((a, b, c), (x, y, z), color)
    return model


def _duck() -> CubeBox:
    return _built(
        (6, 8, 10),
        (0, 0, 1, 6, 4, 8, _GOLD),
        (0, 1, 2, 6, 3, 6, "#eda821"),
        (1, 3, 0, 5, 5, 2, _GOLD),
        (1, 4, 4, 5, 8, 8, "#ffd84a"),
        (1, 6, 6, 5, 7, 7, _INK),
        (2, 5, 8, 4, 6, 10, "#f2702a"),
    )


def _mushroom() -> CubeBox:
    spots = [(2, 7, 3), (4, 7, 5), (5, 7, 2), (0, 5, 2), (0, 4, 5), (7, 5, 5), (7, 4, 2)]
    spots += [(z, y, x) for x, y, z in spots[3:]]
    return _built(
        (8, 8, 8),
        (2, 0, 2, 6, 4, 6, _WHITE),
        (0, 4, 0, 8, 7, 8, "#dc3b34"),
        (1, 7, 1, 7, 8, 7, "#e84a3c"),
        *((x, y, z, x + 1, y + 1, z + 1, _WHITE) for x, y, z in spots),
    )


def _present() -> CubeBox:
    return _built(
        (7, 7, 7),
        (0, 0, 0, 7, 6, 7, "#8a55d6"),
        (0, 4, 0, 7, 6, 7, "#a06fe8"),
        (3, 0, 0, 4, 6, 7, _GOLD),
        (0, 0, 3, 7, 6, 4, _GOLD),
        (2, 6, 2, 5, 7, 5, "#ffdf6b"),
    )


def _lifebuoy() -> CubeBox:
    ring = _built(
        (10, 2, 10), (0, 0, 0, 10, 2, 10, "#f2592f"), (4, 0, 0, 6, 2, 10, _WHITE), (0, 0, 4, 10, 2, 6, _WHITE)
    )
    ring = ring.fill_box((2, 0, 2), (8, 2, 8), None)
    for x, z in ((0, 0), (0, 9), (9, 0), (9, 9)):
        ring = ring.fill_box((x, 0, z), (x + 1, 2, z + 1), None)
    return ring


def _mug() -> CubeBox:
    return _built(
        (9, 7, 6),
        (0, 0, 0, 6, 7, 6, "#2f8fe0"),
        (0, 4, 0, 6, 5, 6, _WHITE),
        (1, 1, 1, 5, 7, 5, None),
        (6, 1, 2, 9, 6, 4, "#2f8fe0"),
        (6, 2, 2, 8, 5, 4, None),
    )


def _heart() -> CubeBox:
    pink = "#f2558f"
    return _built(
        (9, 7, 3),
        *((3 - row, row, 0, 6 + row, row + 1, 3, pink) for row in range(3)),
        (0, 3, 0, 9, 6, 3, pink),
        (1, 6, 0, 4, 7, 3, pink),
        (5, 6, 0, 8, 7, 3, pink),
        (1, 5, 0, 3, 6, 3, "#ffb3cf"),
    )


def _die() -> CubeBox:
    die = _built((7, 7, 7), (0, 0, 0, 7, 7, 7, "#21bfae"))
    corners = [(1, 1), (5, 5), (1, 5), (5, 1), (1, 3), (5, 3)]
    for axis in range(3):
        for side, count in ((0, axis + 1), (6, 6 - axis)):
            for pip in corners[: count // 2 * 2] + [(3, 3)] * (count % 2):
                die = die.set(np.insert(pip, axis, side), _WHITE)
    return die
