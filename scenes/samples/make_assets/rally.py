"""A racing circuit in a ring of hills, and a buggy for it. The start line is at the origin, facing +Z."""

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.assets.model import Model, Surface
from cubelet_core.geometry.primitives.building import grid_triangles, hull, vectors
from cubelet_core.geometry.rotations import normalized
from scenes.samples.make_assets.bench import Bench, Paint

# The control points of the road's middle, a closed B-spline: x, y and z.
_COURSE = np.array(
    [
        (0, 0, -24),
        (0, 0, 0),
        (0, 0, 24),
        (0, 0, 52),
        (26, 0, 70),
        (56, 0, 60),
        (54, 0, 32),
        (40, 0, 12),
        (62, 0, -6),
        (76, 3.5, -30),
        (62, 0, -58),
        (30, 0, -66),
        (0, 0, -54),
    ],
    np.float64,
)
_SAMPLES = 10  # for each control point
_HALF_WIDTH, _KERB, _RAISED = 5.0, 0.9, 0.03  # metres
_MATT, _GLOSSY = Surface(roughness=0.9), Surface(roughness=0.35)
_WHITE, _RED, _DARK = Paint(_MATT, "f2f0ea"), Paint(_MATT, "d8412f"), Paint(_MATT, "26282d")


def centre_line() -> Floats:
    """(N, 3) points along the middle of the road, in the direction of driving."""
    t = np.arange(_SAMPLES)[:, None] / _SAMPLES
    weights = (1 - t) ** 3, 3 * t**3 - 6 * t**2 + 4, -3 * t**3 + 3 * t**2 + 3 * t + 1, t**3
    spans = sum(weight * np.roll(_COURSE, -n, axis=0)[:, None] for n, weight in enumerate(weights))
    return np.asarray(np.reshape(spans, (-1, 3)) / 6 + (0, _RAISED, 0))


def circuit() -> Model:
    bench, middle = Bench(seed=5), centre_line()
    left = normalized(np.cross((0, 1, 0), np.roll(middle, -1, axis=0) - np.roll(middle, 1, axis=0)))

    def strip(paint: Paint, first: int, last: int, edges: tuple[Floats, Floats]) -> None:
        rows = np.stack(edges, axis=1)[np.arange(first, last + 1) % len(middle)]
        bench.solid(paint, rows.reshape(-1, 3)[grid_triangles(len(rows), 2)])

    def offset(metres: float | Floats, up: float | Floats = 0.0) -> Floats:
        return np.asarray(middle + left * metres + np.multiply((0, 1, 0), up))

    strip(Paint(_MATT, "55585f"), 0, len(middle), (offset(-_HALF_WIDTH), offset(_HALF_WIDTH)))
    heights, outer = middle[:, 1:2], _HALF_WIDTH + _KERB
    foot = outer + 1.2 + 3 * heights  # of the bank
    strip(Paint(_MATT, "c2ab78"), 0, len(middle), (offset(outer), offset(foot, 0.01 - heights)))
    strip(Paint(_MATT, "c2ab78"), 0, len(middle), (offset(-foot, 0.01 - heights), offset(-outer)))
    for index in range(len(middle)):
        for edges in ((offset(_HALF_WIDTH), offset(outer)), (offset(-outer), offset(-_HALF_WIDTH))):
            strip(_RED if index % 2 else _WHITE, index, index + 1, edges)
        if index % 3 == 1:
            strip(_WHITE, index, index + 1, (offset(-0.1, 0.01), offset(0.1, 0.01)))
    _gantry(bench)
    _hills(bench)
    return bench.model()


def _gantry(bench: Bench) -> None:
    for post in (-7.5, 7.5):
        bench.box(_RED, (post, 3.1, 0), (0.5, 6.2, 0.5))
    bench.box(_WHITE, (0, 5.4, 0), (14.5, 1.2, 0.2))
    square = np.array([(0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0)], np.float64).reshape(2, 3, 2)
    for column in range(24):
        x, y = (square[..., 0] + column - 12) * 0.6, (square[..., 1] + column % 2) * 0.6 + 4.8
        bench.solid(_DARK, vectors(x, y, -0.11))
        bench.solid(_DARK, vectors(x, y, 0.11)[:, ::-1])
    for column in range(10):
        for row in range(2):
            x, z = square[..., 0] + column - 5, square[..., 1] + row - 1
            bench.solid(_DARK if (column + row) % 2 else _WHITE, vectors(x, _RAISED + 0.015, z))


def _hills(bench: Bench) -> None:
    sides = 44
    angle = np.arange(sides + 1) % sides * 2 * np.pi / sides
    jitter = bench.chance.uniform(-1, 1, (2, 4, sides))[..., np.arange(sides + 1) % sides]
    radius = np.array([[175.0], [145], [122], [112]]) + jitter[0] * [[8], [6], [3], [3]]
    height = np.array([[36.0], [20], [11], [-0.1]]) + jitter[1] * [[14], [7], [3], [0]]
    points = vectors(35 - radius * np.sin(angle), height, radius * np.cos(angle))
    triangles = points.reshape(-1, 3)[grid_triangles(*height.shape)]
    shade = (0.75, 0.9, 0.6) + triangles[..., 1:2] / 40 * (0.45, 0.15, 1.3)  # rockier towards the top
    bench.solid(Paint(_MATT, "7f9f62"), triangles, shade)


def buggy() -> Model:
    """3.7 m long, with its origin 0.2 m above its hubs."""
    bench = Bench(seed=6)
    orange, glass, steel = Paint(_GLOSSY, "f28a1c"), Paint(_GLOSSY, "24384a"), Paint(_GLOSSY, "c4c8cc")

    def prism(paint: Paint, *corners: tuple[float, float, float]) -> None:
        """The hull of some points and their mirror images."""
        bench.solid(paint, hull([(side * x, y, z) for x, y, z in corners for side in (-1, 1)]))

    prism(
        orange,
        (0.7, -0.22, -1.7),
        (0.7, -0.22, 1.6),
        (0.62, 0.12, 1.82),
        (0.72, 0.36, 0.7),
        (0.72, 0.4, -1.8),
    )
    prism(glass, (0.66, 0.35, 0.68), (0.54, 0.86, 0.15), (0.54, 0.86, -0.8), (0.66, 0.38, -1.25))
    bench.box(orange, (0, 0.88, -0.33), (1.16, 0.06, 1.06))
    bench.box(_WHITE, (0, 0.885, -0.33), (0.3, 0.06, 1.08))
    prism(_WHITE, (0.15, 0.13, 1.82), (0.15, 0.37, 0.7), (0.15, 0.1, 0.7))
    bench.box(_DARK, (0, 0.8, -1.72), (1.7, 0.05, 0.38))
    for z in (-1.8, 1.78):
        bench.box(_DARK, (0, -0.14, z), (1.5, 0.17, 0.2))
    for side in (-1, 1):
        bench.box(_DARK, (side * 0.5, 0.59, -1.68), (0.06, 0.4, 0.16))
        bench.box(_DARK, (side * 0.76, -0.18, 0), (0.2, 0.12, 1.3))
        bench.box(_RED, (side * 0.5, 0.24, -1.79), (0.32, 0.14, 0.06))
        bench.rod(
            Paint(_GLOSSY, "fff3c0"), (side * 0.42, 0.08, 1.7), (side * 0.42, 0.08, 1.84), (0.1, 0.1), 8
        )
        bench.rod(steel, (side * 0.3, 0.02, -1.7), (side * 0.3, 0.02, -1.95), (0.06, 0.06), 6)
    return bench.model()


def wheel() -> Model:
    """0.42 m in radius, about X."""
    bench = Bench(seed=7)
    bench.rod(_DARK, (-0.17, 0, 0), (0.17, 0, 0), (0.43, 0.43), 14)
    bench.rod(Paint(_MATT, "5b5f66"), (-0.175, 0, 0), (0.175, 0, 0), (0.27, 0.27), 10)
    for degrees in (0, 60, 120):
        bench.at(angles=(degrees, 0, 0)).box(_WHITE, (0, 0, 0), (0.37, 0.5, 0.07))
    return bench.model()
