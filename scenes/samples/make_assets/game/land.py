"""Turns a map of tiles into voxels: the ground, and the earth that can be dug."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.colors import cell_value, pack_colors, unpack_colors

VOXEL = 0.25  # metres
TILE = 8  # cells
MARGIN = 6  # tiles of cliff around the map, as far as the camera sees
FLOOR = 2  # cells under the ground's surface
SUN_SLANT = 0.55, 0.4  # how far sunlight goes west and north for each metre down
_HEIGHT = 32
_EARTH = ("#a9682f", "#b87637", "#985c2a", "#b87637")

Shades = tuple[str, ...]


class Palette(NamedTuple):
    ground: Shades
    path: Shades
    paving: Shades
    cliff: Shades
    cliff_top: Shades
    masonry: Shades
    specks: Shades  # flowers, or crystals
    leaves: Shades
    firelight: tuple[int, int, int] = (0, 0, 0)  # added to the colours beside braziers and pools


def voxels(tiles: list[str], palette: Palette) -> tuple[CubeBox, CubeBox]:
    """`#` is cliff, `W` wall, `I` a pillar, `t` a tree, `~` a pool, `,` path and `:` paving.

    `%` is earth, and so are `$` and `K`, which hide something. All else is bare ground.
    """
    kinds = np.pad(np.array([list(row) for row in tiles]).T, MARGIN, constant_values="#")
    chance = np.random.default_rng(len(tiles))
    x, z = np.indices([side * TILE for side in kinds.shape])

    def noise(width: int, count: int) -> NDArray[np.int64]:
        """Whole numbers below `count`, in squares of `width` cells."""
        return np.asarray(chance.integers(count, size=x.shape)[x // width, z // width])

    def paint(shades: Shades, index: NDArray[np.int64]) -> NDArray[np.uint32]:
        painted: NDArray[np.uint32] = np.array(list(map(cell_value, shades)), np.uint32)[index % len(shades)]
        return painted

    exact = kinds[x // TILE, z // TILE]
    # Nature's edges wander by up to two cells.
    wandering = [((axis + 2 * noise(4, 3) - 2) // TILE).clip(0, axis.max() // TILE) for axis in (x, z)]
    rough = kinds[wandering[0], wandering[1]]
    beside_paving = np.roll(kinds == ":", 1, 0) | np.roll(kinds == ":", -1, 0)
    is_paved = (np.isin(kinds, list(":WD")) | (beside_paving & (kinds != ".")))[x // TILE, z // TILE]
    is_cliff = (rough == "#") & ~is_paved
    is_pool = (rough == "~") & ~is_paved
    surface = np.where(rough == ",", paint(palette.path, noise(2, 9)), paint(palette.ground, noise(4, 9)))
    surface = np.where(is_paved, paint(palette.paving, noise(4, 9)), surface)
    is_speck = (noise(1, 110) == 0) & (rough == ".") & ~is_paved
    surface = np.where(is_speck, paint(palette.specks, noise(1, 9)), surface)

    inland = np.ones(kinds.shape, bool)  # whether a tile has only cliff around it
    for shift in np.ndindex(3, 3):
        inland &= np.roll(kinds == "#", np.subtract(shift, 1), (0, 1))
    cliffs = is_cliff * (7 + noise(8, 2) + 2 * inland[wandering[0], wandering[1]])
    is_pillar = (exact == "I") & (np.abs(x % TILE - 3.5) < 2) & (np.abs(z % TILE - 3.5) < 2)
    walls = (exact == "W") * (8 + 2 * ((x // 4 + z // 4) % 2)) + is_pillar * (7 + 2 * noise(8, 4))

    y, ground = np.arange(_HEIGHT)[:, None] - FLOOR, np.zeros((len(x), _HEIGHT, x.shape[1]), np.uint32)
    bricks = (x[:, None] + y // 2 * 2) // 4 * 5 + (z[:, None] + y // 2 * 2) // 4 * 3 + y // 2 * 7
    for where, colors in (
        (y < -1, paint(palette.cliff, np.array(0))),
        ((y == -1) & ~is_pool[:, None], surface[:, None]),
        ((y >= 0) & (y < cliffs[:, None]), paint(palette.cliff, (y + noise(8, 2)[:, None]) // 2)),
        ((y == cliffs[:, None] - 1) & is_cliff[:, None], paint(palette.cliff_top, noise(4, 9))[:, None]),
        ((y >= 0) & (y < walls[:, None]), paint(palette.masonry, bricks)),
    ):
        np.copyto(ground, colors, where=where)

    tree = _tree(palette.leaves)
    # Too far south to hide anyone.
    wild = inland & np.roll(inland, 1, 1) & (chance.random(kinds.shape) < 0.22)
    wild[[0, -1]] = wild[:, [0, -1]] = False
    for column, row in np.argwhere((kinds == "t") | wild) * TILE + TILE // 2:
        foot = FLOOR + cliffs[column, row]
        room = ground[column - 6 : column + 6, foot : foot + tree.shape[1], row - 6 : row + 6]
        np.copyto(room, tree, where=tree != 0)

    _paint_light(ground, kinds, palette.firelight)

    is_earth = np.isin(rough, list("%$K")) & ~is_paved
    earth = np.where(noise(1, 50) == 0, cell_value("#ffd75e"), paint(_EARTH, noise(2, 9)))
    heaped = is_earth[:, None] & (y >= 0) & (y < 4 + noise(4, 2)[:, None])
    return CubeBox.from_dense(ground), CubeBox.from_dense((heaped * earth[:, None]).astype(np.uint32))


def _paint_light(
    ground: NDArray[np.uint32], kinds: NDArray[np.str_], firelight: tuple[int, int, int]
) -> None:
    """Shadows and the glow of fires, which then cost nothing in a frame."""
    shade, passed = np.zeros(ground.shape), np.zeros(ground[:, 0].shape)
    for y in range(_HEIGHT - 1, 0, -1):  # each layer hands its shade down, along the sun's rays
        passed = np.maximum(passed, ground[:, y] != 0)
        for axis, slant in enumerate(SUN_SLANT):
            passed += slant * (np.roll(passed, -1, axis) - passed)
        shade[:, y - 1] = (2 * passed).round() / 2 * (ground[:, y] == 0)

    x, z = np.indices(passed.shape) // 2 * 2 + 1
    warmth = np.zeros(passed.shape)
    for column, row in np.argwhere(np.isin(kinds, ["i", "~"])):
        reach, strength = (22, 1) if kinds[column, row] == "i" else (14, 0.75)
        away = np.hypot(x - (column + 0.5) * TILE, z - (row + 0.5) * TILE)
        warmth = np.maximum(warmth, strength * (1 - away / reach))

    solid = ground.nonzero()
    fading = np.array([1, 1, 1, 0.7, 0.25])[(solid[1] // 2).clip(0, 4)]  # with height
    glow = (8 * warmth[solid[0], solid[2]]).round() / 8 * fading
    colors = unpack_colors(ground[solid])
    shaded = colors[:, :3] * (1 - shade[solid][:, None] * (0.4, 0.34, 0.22))
    colors[:, :3] = (shaded + glow[:, None] * firelight).clip(0, 255)
    ground[solid] = pack_colors(colors)


def _tree(leaves: Shades) -> NDArray[np.uint32]:
    """In cells of twice the size. Without leaves it is a stalagmite."""
    x, y, z = np.indices((6, 8, 6))
    reach = np.hypot(x - 2.5, z - 2.5)
    if leaves:
        crown = np.array(list(map(cell_value, leaves)))[((y - 3 + (x + z) % 2) // 2).clip(0, len(leaves) - 1)]
        cells = np.where(
            np.hypot(reach, 1.15 * (y - 5)) < 3, crown, (reach < 1) * (y < 5) * cell_value("#6b4628")
        )
    else:
        cells = (reach < 2.4 - 0.4 * y) * np.where(y < 2, cell_value("#4c4468"), cell_value("#7fd8ee"))
    return np.kron(cells, np.ones((2, 2, 2))).astype(np.uint32)


def ripples(dark: str, light: str) -> NDArray[np.uint8]:
    """A texture for pools, which tiles."""
    u, v = np.indices((64, 64)) * np.pi / 32
    waves = np.sin(2 * u + 1.6 * np.sin(v)) + np.sin(3 * v + 1.3 * np.sin(2 * u + 1)) + np.sin(u - 2 * v)
    low, high = (np.array(list(bytes.fromhex(f"{color}ff"))) for color in (dark, light))
    pixels: NDArray[np.uint8] = (low + (high - low) * np.exp(-1.5 * waves**2)[..., None]).astype(np.uint8)
    return pixels
