"""A timber-framed cottage, with its door towards +Z.

Each wall is furnished from a place at its foot, with +X to the right and +Z out of the wall.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cubelet_core.arrays import Bytes, Floats
from cubelet_core.assets.model import Image, Model, Surface, Texture
from cubelet_core.geometry.primitives.building import extruded, vectors
from scenes.samples.make_assets import textures
from scenes.samples.make_assets.bench import Bench, Paint

# The middle of the ground floor, far from the origin as in many real files, so that pivots have work to do.
_AUTHORED_AT = (7, 2, -6)
_PLINTH, _EAVES = 0.6, 2.3  # the heights between which the walls are framed


class _Gable(NamedTuple):
    """The cross-section of a roof, which is steep at the ridge and flares out towards the eaves."""

    half_span: float
    ridge: float
    drop: float

    def height(self, x: Floats | float) -> Floats:
        out = np.abs(x) / self.half_span
        return np.asarray(self.ridge - self.drop * (1.3 * out - 0.3 * out**2))


def house() -> Model:
    return _Cottage().build()


def _textured(pixels: Bytes) -> Surface:
    return Surface(color_texture=Texture(Image(pixels)), roughness=0.9)


class _Cottage:
    def __init__(self) -> None:
        wood, self.plain = _textured(textures.wood()), Surface(roughness=0.8)
        self.timber, self.teal, self.oak = (
            Paint(wood, tint, (0.5, 1.2)) for tint in ("7a5238", "4f9c9a", "c08a52")
        )
        self.plaster = Paint(_textured(textures.plaster()), repeat=(1.6, 1.6))
        self.stone = Paint(_textured(textures.stone()), repeat=(1.1, 0.8))
        self.tiles = Paint(_textured(textures.tiles()))
        self.glass = Paint(Surface(color=(0.25, 0.15, 0.05, 1), emissive=(1, 0.5, 0.11), roughness=0.4))
        self.clay, self.slab, self.iron, self.leaf = (
            Paint(self.plain, tint) for tint in ("a84a34", "aaa59b", "37353a", "55903f")
        )

    def build(self) -> Model:
        bench = Bench(seed=1).at(_AUTHORED_AT)
        self.hall(bench)
        self.porch(bench.at((-0.85, 0, 1.92)))
        self.dormer(bench.at((1.15, 0, 1.2)))
        self.chimney(bench.at((0.1, 0, 0.1)))
        for x, z, size in ((2.2, 1.65, 0.62), (1.85, 1.8, 0.4), (-2.15, 1.7, 0.55), (-2.25, -1.45, 0.5)):
            self.shrub(bench.at((x, 0, z)), size)
        return bench.model()

    def hall(self, bench: Bench) -> None:
        gable = _Gable(1.8, 4.35, 2.2)
        bench.box(self.stone, (0, _PLINTH / 2, 0), (4.36, _PLINTH, 3.06))
        self.wing(bench.at(angles=(0, 90, 0)), gable, 1.45, 4.2, _PLINTH, 0.33)
        for side in (-1, 1):
            end = bench.at((2.1 * side, 0, 0), (0, 90 * side, 0))
            self.framing(end, (-1.41, 1.41), braces=(1, -1))
            self.window(end.at((0, 1.5, 0)))
            end.beam(self.timber, (-0.6, 3.38, 0), (0.6, 3.38, 0), 0.11, 0.1)
            end.beam(self.timber, (0, 3.38, 0), (0, 4.2, 0), 0.11, 0.08)
            for x in (-1.0, 1.0):
                end.beam(self.timber, (0.45 * x, _EAVES, 0), (0.45 * x, 3.38, 0), 0.1, 0.08)
                end.beam(self.timber, (1.05 * x, _EAVES, 0), (0.47 * x, 3.05, 0), 0.09, 0.06)
            self.round_window(end.at((0, 2.88, 0)), 0.3)
        front, back = bench.at((0, 0, 1.45)), bench.at((0, 0, -1.45), (0, 180, 0))
        self.framing(front, (-2.05, 2.05), braces=(0, 0))
        self.framing(back, (-2.05, 0, 2.05), braces=(0, 0, 0))
        for wall, x in ((front, 1.1), (back, -1), (back, 1)):
            self.window(wall.at((x, 1.45, 0)))

    def porch(self, front: Bench) -> None:
        front.box(self.stone, (0, _PLINTH / 2, -0.17), (2.06, _PLINTH, 0.5))
        self.wing(front.at((0, 0, -0.85)), _Gable(1.25, 3.68, 1.5), 0.95, 1.7, _PLINTH, 0.22)
        self.framing(front, (-0.91, 0.91), braces=(0, 0))
        self.round_window(front.at((0, 2.78, 0)), 0.25)
        for x in (-1, 1):
            front.beam(self.timber, (0.9 * x, 1.85, 0), (0.55 * x, _EAVES, 0), 0.08, 0.07)
            front.box(self.timber, (0.95 * x, _PLINTH + 0.06, -0.26), (0.09, 0.13, 0.44))
        self.door(front.at((0, 0.24, 0.08)))
        front.box(self.slab, (0, 0.06, 0.25), (1.4, 0.12, 0.5))
        front.box(self.slab, (0, 0.18, 0.17), (1.1, 0.12, 0.3))
        lantern = front.at((0.72, 1.5, 0.17))
        lantern.box(self.iron, (0, 0.23, -0.08), (0.025, 0.025, 0.22))
        lantern.rod(self.iron, (0, 0.1, 0), (0, 0.23, 0), (0.13, 0.015), 4)
        lantern.rod(self.glass, (0, -0.08, 0), (0, 0.1, 0), (0.065, 0.095), 4)
        lantern.box(self.iron, (0, -0.09, 0), (0.11, 0.025, 0.11))

    def dormer(self, front: Bench) -> None:
        self.wing(front.at((0, 0, -0.45)), _Gable(0.6, 3.85, 0.6), 0.42, 0.9, 2.6, 0.16)
        self.panes(front.at((0, 3.14, 0)), 0.42, 0.44)

    def chimney(self, bench: Bench) -> None:
        bench.box(self.stone, (0, 3.95, 0), (0.62, 1.5, 0.62))
        bench.box(self.slab, (0, 4.72, 0), (0.76, 0.1, 0.76))
        bench.rod(self.clay, (0, 4.76, 0), (0, 4.99, 0), (0.18, 0.14), 8)
        bench.rod(self.iron, (0, 4.9, 0), (0, 5, 0), (0.105, 0.105), 8)

    def wing(
        self, bench: Bench, gable: _Gable, half_width: float, length: float, floor: float, overhang: float
    ) -> None:
        """Plastered walls under a tiled roof whose ridge runs along Z."""
        xs = np.linspace(half_width, -half_width, 7)
        outline = np.array([*vectors(xs, gable.height(xs) - 0.04), (-half_width, floor), (half_width, floor)])
        middle = floor + 0.2
        bench.solid(self.plaster, extruded(outline - (0, middle), length) + np.array((0, middle, 0)))
        reach = length / 2 + overhang
        rows = round(np.hypot(gable.half_span, gable.drop) / 0.29)
        for side in (bench, bench.at(angles=(0, 180, 0))):
            xs = np.linspace(0, gable.half_span, rows + 1)
            for row, (top, bottom) in enumerate(pairwise(vectors(xs, gable.height(xs), 0))):
                self.tile_row(side, top, bottom + np.array((0.04, 0.03, 0)), 2 * reach, row)
            xs = np.linspace(0, gable.half_span + 0.02, 4)
            for z in (-reach, reach):
                for piece, (top, bottom) in enumerate(pairwise(vectors(xs, gable.height(xs) + 0.005, z))):
                    lap = 0.04 * (bottom - top)
                    # Boards that overlap differ in depth, so that no two faces share a plane.
                    side.beam(self.timber, top - lap, bottom + lap, 0.19, 0.1 - 0.012 * piece)
            side.box(self.timber, (0, gable.ridge + 0.05, reach), (0.13, 0.46, 0.13))
        bench.rod(self.clay, (0, gable.ridge + 0.02, -reach), (0, gable.ridge + 0.02, reach), (0.11, 0.11), 6)

    def tile_row(self, bench: Bench, top: Floats, bottom: Floats, length: float, row: int) -> None:
        out, down, _ = bottom - top
        height, tilt = np.hypot(out, down), np.degrees(np.arctan2(out, -down))
        slope = bench.at((top + bottom) / 2, (0, 90, 0)).at(angles=(-tilt, 0, 0))
        first_tile = bench.chance.integers(8) + row % 2 / 2
        paint = self.tiles._replace(repeat=(2.1, height))
        slope.box(paint, (0, 0, 0), (length, height, 0.06), uv_origin=(first_tile / 8, 0.5))

    def framing(self, wall: Bench, posts: tuple[float, ...], braces: tuple[int, ...]) -> None:
        """Sill, top plate and posts. A post is braced to its right (1), its left (-1) or not at all."""
        for y in (_PLINTH + 0.06, _EAVES):
            wall.beam(self.timber, (posts[0] - 0.06, y, 0), (posts[-1] + 0.06, y, 0), 0.14, 0.12)
        for x, lean in zip(posts, braces, strict=True):
            wall.beam(self.timber, (x, _PLINTH, 0), (x, _EAVES, 0), 0.17, 0.1)
            for y, rise in ((_PLINTH + 0.06, 0.6), (_EAVES, -0.6)) if lean else ():
                wall.beam(self.timber, (x + 0.5 * lean, y, 0), (x, y + rise, 0), 0.09, 0.07)

    def panes(self, window: Bench, width: float, height: float) -> None:
        x, y = width / 2, height / 2
        window.box(self.glass, (0, 0, 0), (width, height, 0.04))
        for place, thickness, depth in ((-1, 0.07, 0.12), (0, 0.035, 0.06), (1, 0.07, 0.12)):
            window.beam(self.timber, (place * x, -y, 0), (place * x, y, 0), thickness, depth)
            window.beam(
                self.timber, (-x - 0.05, place * y, 0), (x + 0.05, place * y, 0), thickness, depth + 0.02
            )

    def window(self, window: Bench) -> None:
        """Four panes, two shutters and a box of flowers."""
        self.panes(window, 0.66, 0.72)
        for side in (-1, 1):
            shutter = window.at((0.38 * side, 0, 0.03), (0, -12 * side, 0))
            for x in (0.08 * side, 0.23 * side):
                shutter.beam(self.teal, (x, -0.37, 0), (x, 0.37, 0), 0.14, 0.035)
            for y in (-0.22, 0.22):
                shutter.box(self.iron, (0.12 * side, y, 0.02), (0.26, 0.03, 0.015))
        window.beam(self.oak, (-0.46, -0.53, 0.12), (0.46, -0.53, 0.12), 0.18, 0.24)
        for x in np.linspace(-0.36, 0.36, 5):
            window.blob(self.leaf, (x, -0.41, 0.16), 0.26)
        for index, x in enumerate(np.linspace(-0.4, 0.4, 9)):
            petals = Paint(self.plain, ("ec4a5a", "fff3e0", "f58fb4", "ffd04a")[index % 4])
            y, z = ((-0.29, 0.18), (-0.37, 0.27))[index % 2]
            window.blob(petals, (x, y + window.chance.uniform(-0.02, 0.02), z), 0.12, "octahedron")

    def round_window(self, window: Bench, radius: float) -> None:
        window.rod(self.timber, (0, 0, -0.02), (0, 0, 0.05), (radius, radius), 10)
        window.rod(self.glass, (0, 0, 0), (0, 0, 0.06), (radius - 0.07, radius - 0.07), 10)
        for end, depth in ((np.array((radius - 0.04, 0, 0)), 0.15), (np.array((0, radius - 0.04, 0)), 0.16)):
            window.beam(self.timber, -end, end, 0.035, depth)

    def door(self, sill: Bench) -> None:
        """Five planks under a round arch."""

        def arch(paint: Paint, left: float, right: float, radius: float, depth: float, count: int) -> None:
            angles = np.linspace(np.arccos(right / radius), np.arccos(left / radius), count)
            top = vectors(radius * np.cos(angles), 1.3 + radius * np.sin(angles))
            middle = np.array([(left + right) / 2, 0.8, 0])
            slab = extruded(np.array([*top, (left, 0), (right, 0)]) - middle[:2], depth) + middle
            sill.solid(paint, slab, sill.chance.uniform(0.85, 1.1), sill.chance.random(2))

        arch(self.timber, -0.52, 0.52, 0.52, 0.18, 11)
        for left, right in pairwise(np.linspace(-0.42, 0.42, 6)):
            arch(self.teal, left + 0.006, right - 0.006, 0.42, 0.22, 3)
        for y in (0.35, 1.12):
            sill.box(self.iron, (-0.16, y, 0.11), (0.55, 0.05, 0.025))
        sill.rod(self.glass, (0, 1.4, 0), (0, 1.4, 0.13), (0.1, 0.1), 8)
        sill.rod(self.iron, (0, 1.4, 0), (0, 1.4, 0.12), (0.13, 0.13), 8)
        sill.blob(Paint(self.plain, "e8bc52"), (0.3, 0.76, 0.14), 0.09)

    def shrub(self, ground: Bench, size: float) -> None:
        ground.blob(self.leaf, (0, size / 2, 0), size)
        ground.blob(Paint(self.plain, "6aa648"), (0.2 * size, 0.35 * size, 0.35 * size), 0.7 * size)
