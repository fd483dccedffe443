"""The village's buildings, for cells of 0.25 m. Each has its door towards +Z."""

import numpy as np

from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.colors import cell_value, unpack_colors

PLASTER, BEAM, PLANK, DOOR = "#f1e6cf", "#5b3d28", "#a87848", "#7a4a2a"
STONES = ("#9a9a9e", "#8b8c92", "#a9a8a6")
GLASS, LEAF, WATER = "#9fd0ea", "#4f9440", "#3f86c0"
TILES, THATCH, SLATE = ("#b8472f", "#a63d29"), ("#d2ab55", "#c29a48"), ("#4f6585", "#455a78")

Corner = tuple[int, int, int]


def masonry(box: CubeBox, low: Corner, high: Corner) -> CubeBox:
    """Recolour what is there as courses of stones, each three cells long."""
    cells, colors = box.voxels()
    x, y, z = cells.T
    stones = unpack_colors([cell_value(stone) for stone in STONES])
    inside = ((cells >= low) & (cells < high)).all(axis=1)
    colors[inside] = stones[((x + z + 2 * y) // 3 * 2 + y * y) % 3][inside]
    return CubeBox.from_voxels(cells, colors, box.size)


def house(width: int, depth: int, storeys: int, roof: tuple[str, str], shutters: str) -> CubeBox:
    """Timber-framed walls of `width` x `depth`, with two cells of eaves all round. It has rooms."""
    eaves, right, front = 2 + 9 * storeys, width + 2, depth + 2
    rise = depth // 2 + 2
    box = CubeBox.empty((width + 4, eaves + rise + 3, depth + 4))
    box = box.fill_box((2, 0, 2), (right, eaves, front), PLASTER)
    for step in range(rise):
        box = box.fill_box((2, eaves + step, step + 2), (right, eaves + step + 1, front - step), PLASTER)
    for y in (2, *range(10, eaves, 9)):
        box = box.fill_box((2, y, 2), (right, y + 1, front), BEAM)
    for x in (2, right - 1):
        box = box.fill_box((x, 0, 2), (x + 1, eaves, 3), BEAM)
        box = box.fill_box((x, 0, front - 1), (x + 1, eaves, front), BEAM)
        box = box.fill_box((x, eaves, depth // 2 + 1), (x + 1, eaves + rise - 3, depth // 2 + 3), BEAM)
    box = masonry(box.fill_box((3, 1, 3), (right - 1, eaves, front - 1), None), (0, 0, 0), (99, 2, 99))
    box = box.fill_box((3, 0, 3), (right - 1, 1, front - 1), PLANK)

    door = width // 2
    for floor in range(storeys):
        sill = 5 + 9 * floor
        for x in (5, right - 6, *([door] if floor else [])):
            box = _window(box, x, sill, front - 1, shutters)
        box = box.fill_box((door, sill, 2), (door + 4, sill + 3, 3), GLASS)
        for x in (2, right - 1):
            box = box.fill_box((x, sill - 1, depth // 2 - 1), (x + 1, sill + 4, depth // 2 + 5), BEAM)
            box = box.fill_box((x, sill, depth // 2), (x + 1, sill + 3, depth // 2 + 4), GLASS)
    box = box.fill_box((door - 1, 1, front - 1), (door + 5, 9, front), BEAM)
    box = box.fill_box((door, 1, front - 1), (door + 4, 8, front), None)
    box = box.fill_box((door, 1, front - 2), (door + 4, 8, front - 1), DOOR)
    box = box.set((door + 3, 4, front - 2), "#e0b840")
    box = box.fill_box((door - 1, 0, front), (door + 5, 1, front + 2), STONES[2])

    for step in range(rise):
        for z in (step, depth + 2 - step):
            y = eaves - 1 + step
            box = box.fill_box((0, y, z), (width + 4, y + 1, z + 2), roof[step % 2])
    chimney = masonry(CubeBox.empty((3, 9, 3)).fill_box((0, 0, 0), (3, 9, 3), BEAM), (0, 0, 0), (3, 9, 3))
    return box.place(chimney.set((1, 8, 1), None), (right - 6, eaves + rise - 7, depth // 2 - 2))


def _window(box: CubeBox, x: int, sill: int, z: int, shutters: str) -> CubeBox:
    box = box.fill_box((x - 1, sill, z), (x + 4, sill + 3, z + 1), shutters)
    box = box.fill_box((x, sill, z), (x + 3, sill + 3, z + 1), None)
    box = box.fill_box((x, sill, z - 1), (x + 3, sill + 3, z), GLASS)
    box = box.fill_box((x, sill - 2, z + 1), (x + 3, sill - 1, z + 2), PLANK)
    for step, color in enumerate(("#e2504a", LEAF, "#f2d25a")):
        box = box.set((x + step, sill - 1, z + 1), color)
    return box


def _disc(box: CubeBox, y: int, radius: float, color: str | None) -> CubeBox:
    """One layer, around the box's upright axis."""
    cells, (width, _, length) = box.to_dense(), box.size
    x, z = np.indices((width, length)) + 0.5
    cells[:, y][np.hypot(x - width / 2, z - length / 2) <= radius] = cell_value(color)
    return CubeBox.from_dense(cells)


def windmill() -> CubeBox:
    """The tower. Its axle ends at (9.5, 26.5, 19), where the `sails` go."""
    box = CubeBox.empty((19, 35, 19))
    for y in range(25):
        box = _disc(box, y, 8.6 - y * 0.11, BEAM if y in (12, 24) else PLASTER)
    box = masonry(box, (0, 0, 0), (19, 5, 19))
    for y in range(25, 35):
        box = _disc(box, y, 7.6 - (y - 25) * 0.76, TILES[y % 2])
    box = box.fill_box((8, 0, 16), (11, 7, 19), None).fill_box((8, 0, 15), (11, 7, 16), DOOR)
    box = box.fill_box((9, 15, 15), (10, 18, 17), GLASS).fill_box((15, 15, 9), (17, 18, 10), GLASS)
    return box.fill_box((9, 26, 12), (10, 27, 19), BEAM)


def sails() -> CubeBox:
    arm = CubeBox.empty((39, 39, 2)).fill_box((19, 19, 1), (20, 39, 2), BEAM)
    arm = arm.fill_box((20, 24, 0), (25, 39, 1), "#fbf6e8")
    for y in range(24, 39, 7):
        arm = arm.fill_box((20, y, 0), (25, y + 1, 1), PLANK)
    for turns in (1, 2):
        arm = arm.place(arm.rotated(turns, "z"), (0, 0, 0))
    return arm.fill_box((18, 18, 0), (21, 21, 2), BEAM)


def well() -> CubeBox:
    box = CubeBox.empty((11, 15, 11))
    for y in range(4):
        box = _disc(box, y, 4.6, BEAM)
    box = _disc(_disc(masonry(box, (0, 0, 0), (11, 4, 11)), 3, 3.2, None), 2, 3.2, WATER)
    for x in (1, 9):
        box = box.fill_box((x, 4, 5), (x + 1, 14, 6), BEAM)
    box = box.fill_box((0, 9, 5), (11, 10, 6), PLANK).fill_box((5, 7, 5), (6, 9, 6), "#d8c79a")
    box = box.fill_box((5, 5, 5), (7, 7, 6), DOOR)
    for step in range(4):
        for z in (1 + step, 8 - step):
            box = box.fill_box((0, 11 + step, z), (11, 12 + step, z + 2), TILES[step % 2])
    return box


def stall() -> CubeBox:
    box = CubeBox.empty((12, 10, 8)).fill_box((1, 0, 4), (11, 3, 7), PLANK)
    for x in (0, 11):
        box = box.fill_box((x, 0, 0), (x + 1, 9, 1), BEAM).fill_box((x, 0, 6), (x + 1, 8, 7), BEAM)
    for x in range(12):
        stripe = "#d8453c" if x // 2 % 2 else "#fbf6e8"
        box = box.fill_box((x, 9, 0), (x + 1, 10, 4), stripe).fill_box((x, 8, 4), (x + 1, 9, 8), stripe)
    for x, fruit in ((2, "#e8902c"), (5, "#86c244"), (8, "#d8453c")):
        box = box.fill_box((x, 3, 5), (x + 2, 4, 7), fruit)
    return box


def field() -> CubeBox:
    """Fenced rows of wheat and cabbages."""
    box = CubeBox.empty((33, 4, 25)).fill_box((0, 2, 0), (33, 3, 25), PLANK)
    for x in range(0, 33, 4):
        for z in range(0, 25, 4):
            box = box.fill_box((x, 0, z), (x + 1, 4, z + 1), BEAM)
    box = box.fill_box((1, 0, 1), (32, 4, 24), None).fill_box((1, 0, 1), (32, 1, 24), "#6b4a30")
    for z in range(3, 22, 3):
        box = box.fill_box((3, 1, z), (17, 3, z + 2), "#c9a23c").fill_box(
            (3, 3, z), (17, 4, z + 2), "#e8c85a"
        )
        for x in range(20, 30, 3):
            box = box.fill_box((x, 1, z), (x + 2, 2, z + 2), "#7fc45a")
    return box


def jetty() -> CubeBox:
    box = CubeBox.empty((7, 4, 20))
    for z in range(20):
        box = box.fill_box((0, 1, z), (7, 2, z + 1), PLANK if z % 2 else "#96693e")
    for x in (0, 6):
        for z in (7, 13, 19):
            box = box.fill_box((x, 0, z), (x + 1, 4, z + 1), BEAM)
    return box


def boat() -> CubeBox:
    box = CubeBox.empty((7, 3, 15))
    for z, half in enumerate((2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 2, 2, 1, 0)):
        box = box.fill_box((3 - half, 0, z), (4 + half, 2, z + 1), "#fbf6e8")
        box = box.fill_box((3 - half, 2, z), (4 + half, 3, z + 1), "#d8453c")
        if 0 < z < 13:
            box = box.fill_box((4 - half, 0, z), (3 + half, 2, z + 1), PLANK)
            box = box.fill_box((4 - half, 1 + (z in (3, 8)), z), (3 + half, 3, z + 1), None)
    return box
