"""Primitives with flat faces."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Bools, Floats
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.primitives.building import (
    cell_faces,
    extruded,
    faceted,
    flattened,
    hull,
    turned,
    vectors,
)
from cubelet_core.geometry.rotations import normalized

_GOLDEN = (1 + 5**0.5) / 2


def box(width: float, height: float, depth: float) -> Mesh:
    return _blocks(np.ones((1, 1, 1), np.bool_), *((-side / 2, side / 2) for side in (width, height, depth)))


def plane() -> Mesh:
    """1 x 1 in XY, seen only from +Z."""
    corners = np.array([(-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0)])
    return faceted(corners[[[0, 1, 2], [0, 2, 3]]])


def frustum(top_radius: float, bottom_radius: float, sides: int) -> Mesh:
    """1 high, with a corner towards +Z."""
    return flattened(turned([(0, 0.5), (top_radius, 0.5), (bottom_radius, -0.5), (0, -0.5)], sides))


def diamond() -> Mesh:
    return flattened(turned([(0, 0.4), (0.2, 0.4), (0.5, 0.24), (0, -0.4)], 8))


def tetrahedron() -> Mesh:
    return _polyhedron([(1, 1, 1), (-1, -1, 1), (-1, 1, -1), (1, -1, -1)])


def octahedron() -> Mesh:
    return _polyhedron([*np.eye(3), *-np.eye(3)])


def icosahedron() -> Mesh:
    return _polyhedron(_rectangles(1, _GOLDEN))


def dodecahedron() -> Mesh:
    return _polyhedron([*product((-1, 1), repeat=3), *_rectangles(1 / _GOLDEN, _GOLDEN)])


def ramp() -> Mesh:
    """A wedge in a 0.5 cube that stands on y = 0, tall at -Z."""
    return faceted(hull([(x, y, z) for x in (-0.25, 0.25) for y, z in ((0, 0.25), (0, -0.25), (0.5, -0.25))]))


def stairs() -> Mesh:
    """Five steps in a 0.5 cube that stands on y = 0, rising towards +Z."""
    layer, step = np.indices((5, 5))
    return _blocks((layer <= step)[None], (-0.25, 0.25), np.linspace(0, 0.5, 6), np.linspace(-0.25, 0.25, 6))


def spiral_stairs() -> Mesh:
    """Twelve steps in one turn from +Z, each resting half on the one before."""
    steps, slices = 12, 3
    angle, y, radius = np.meshgrid(
        np.linspace(0, 2 * np.pi, steps * slices + 1),
        np.linspace(0, 1, steps + 1),
        (0.15, 0.5),
        indexing="ij",
    )
    piece, layer, _ = np.indices((steps * slices, steps, 1))
    lattice = vectors(radius * np.sin(angle), y, radius * np.cos(angle))
    return faceted(cell_faces(lattice, (layer == piece // slices) | (layer == piece // slices - 1)))


def cross() -> Mesh:
    """Three bars of 1 x 0.3 x 0.3."""
    edges = (-0.5, -0.15, 0.15, 0.5)
    return _blocks((np.indices((3, 3, 3)) == 1).sum(axis=0) >= 2, edges, edges, edges)


def star() -> Mesh:
    """Five points, one of them towards -Y."""
    angle, radius = np.arange(10) * np.pi / 5, np.tile((0.5, 0.25), 5)
    return faceted(extruded(vectors(radius * np.sin(angle), -radius * np.cos(angle)), 0.2))


def heart() -> Mesh:
    """0.8 wide, with its tip towards +Y."""
    t = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    y = np.cos(4 * t) + 2 * np.cos(3 * t) + 5 * np.cos(2 * t) - 13 * np.cos(t)
    return faceted(extruded(vectors(16 * np.sin(t) ** 3, y - (y.min() + y.max()) / 2) / 40, 0.2))


def _blocks(filled: Bools, *edges: ArrayLike) -> Mesh:
    return faceted(cell_faces(vectors(*np.meshgrid(*edges, indexing="ij")), filled))


def _polyhedron(directions: ArrayLike) -> Mesh:
    return faceted(hull(normalized(directions) / 2))


def _rectangles(a: float, b: float) -> Floats:
    """The cyclic shifts of (±a, ±b, 0)."""
    corners = np.array([(x, y, 0) for x in (-a, a) for y in (-b, b)])
    return np.concatenate([np.roll(corners, turn, axis=1) for turn in range(3)])
