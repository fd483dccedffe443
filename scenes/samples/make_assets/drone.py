"""The drone, for cells of 0.04 m, and the voxel furniture of its room."""

from cubelet_core.voxel.box import CubeBox

_DARK, _SHELL = "#2b2f3a", "#ff7a1a"


def voxel_models() -> dict[str, CubeBox]:
    return {"drone": _drone(), "palm": _palm()}


def _drone() -> CubeBox:
    """It faces +Z, where its rotors are white."""
    box = CubeBox.empty((13, 4, 13))
    for z, color in ((0, "#35c4e8"), (8, "#f4f4f0")):
        for x in (0, 8):
            box = box.fill_box((x + 1, 3, z), (x + 4, 4, z + 5), color)
            box = box.fill_box((x, 3, z + 1), (x + 5, 4, z + 4), color)
            box = box.fill_box((x + 2, 0, z + 2), (x + 3, 4, z + 3), _DARK)
        box = box.fill_box((2, 1, z + 2), (11, 2, z + 3), _DARK)
    box = box.fill_box((5, 1, 2), (8, 3, 11), _SHELL)
    return box.set((6, 1, 11), _DARK).fill_box((5, 2, 2), (8, 3, 3), "#e02030")


def _palm() -> CubeBox:
    """For cells of 0.15 m."""
    box = CubeBox.empty((9, 15, 9))
    box = box.fill_box((3, 0, 3), (6, 3, 6), "#c8643c").fill_box((4, 3, 4), (5, 15, 5), "#6b4a2b")
    for y, reach, color in ((8, 3, "#2f7d3f"), (11, 4, "#3f9a4a"), (14, 2, "#62b856")):
        low, high = 4 - reach, 5 + reach
        box = box.fill_box((low, y, 4), (high, y + 1, 5), color).fill_box(
            (4, y, low), (5, y + 1, high), color
        )
        for x, z in ((low, 4), (high - 1, 4), (4, low), (4, high - 1)):
            box = box.set((x, y - 1, z), color)
    return box
