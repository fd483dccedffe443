"""Puts a flat-shaded model together from closed solids. Lengths are in metres, angles in degrees."""

from copy import copy
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Floats
from cubelet_core.assets.model import Model, Part, Surface
from cubelet_core.geometry import rotations
from cubelet_core.geometry.color import linear_from_srgb
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.primitives import primitive
from cubelet_core.geometry.primitives.building import face_normals, hull, picture_axes, vectors

_CUBE = hull(list(product((-0.5, 0.5), repeat=3)))


class Paint(NamedTuple):
    """A surface, the sRGB colour that tints it, and the width and height of one repeat of its texture."""

    surface: Surface
    tint: str = "ffffff"
    repeat: tuple[float, float] = (1, 1)


class Bench:
    """A place to build at. `at` gives other places, which all add to the same model."""

    def __init__(self, seed: int) -> None:
        self.chance = np.random.default_rng(seed)
        self._model_from_here = np.eye(4)
        self._corners: dict[Surface, list[Floats]] = {}  # rows of position, uv and colour

    def at(self, position: ArrayLike = (0, 0, 0), angles: ArrayLike = (0, 0, 0)) -> "Bench":
        return self._moved(rotations.compose(position, rotations.quat_from_euler(angles)))

    def solid(
        self, paint: Paint, triangles: Floats, shade: ArrayLike = 1, uv_origin: ArrayLike = (0, 0)
    ) -> None:
        """Add (T, 3, 3) triangles. `shade` multiplies the tint: one number, or a colour for each corner."""
        uvs = triangles @ picture_axes(face_normals(triangles)).mT / paint.repeat + np.asarray(uv_origin)
        tint = linear_from_srgb(np.array(list(bytes.fromhex(paint.tint))) / 255)
        columns = [
            rotations.transform_points(self._model_from_here, triangles),
            uvs if paint.surface.color_texture else np.zeros_like(uvs),
            np.broadcast_to(np.minimum(tint * np.asarray(shade), 1), triangles.shape),
        ]
        self._corners.setdefault(paint.surface, []).append(np.concatenate(columns, axis=2).reshape(-1, 8))

    def box(self, paint: Paint, center: ArrayLike, size: ArrayLike, uv_origin: ArrayLike = (0, 0)) -> None:
        self.solid(paint, _CUBE * np.asarray(size) + np.asarray(center), uv_origin=uv_origin)

    def beam(self, paint: Paint, start: ArrayLike, end: ArrayLike, width: float, depth: float) -> None:
        """A piece of wood in the plane of XY or parallel to it, with its own shade and grain."""
        x, y, _ = np.subtract(end, start)
        along = self.at(np.add(start, end) / 2, (0, 0, np.degrees(np.arctan2(-x, y))))
        size = (width, np.hypot(x, y), depth)
        along.solid(paint, _CUBE * size, self.chance.uniform(0.85, 1.15), self.chance.random(2))

    def rod(self, paint: Paint, start: ArrayLike, end: ArrayLike, radii: ArrayLike, sides: int) -> None:
        """A prism that tapers from the first of `radii` to the second."""
        direction, placement = np.subtract(end, start), rotations.compose(start)
        placement[:3, :3] = rotations.look_matrix(direction)
        angle, radius = (np.arange(sides)[:, None] + 0.5) * 2 * np.pi / sides, np.asarray(radii)
        ends = vectors(radius * np.sin(angle), radius * np.cos(angle), (0, float(np.linalg.norm(direction))))
        self._moved(placement).solid(paint, hull(ends.reshape(-1, 3)))

    def blob(self, paint: Paint, center: ArrayLike, size: float, shape: str = "icosahedron") -> None:
        """A primitive, turned and shaded at random."""
        turned = self.at(center, self.chance.uniform(0, 360, 3))
        turned.solid(paint, triangles_of(shape) * size, self.chance.uniform(0.8, 1.15))

    def model(self) -> Model:
        """A part for each surface."""
        parts = []
        for surface, pieces in self._corners.items():
            rows, indices = np.unique(np.concatenate(pieces).round(4) + 0.0, axis=0, return_inverse=True)
            uvs = rows[:, 3:5] if surface.color_texture else None
            colors = None if (rows[:, 5:] == 1).all() else vectors(*rows[:, 5:].T, 1)
            parts.append(Part(Mesh(rows[:, :3], indices.reshape(-1, 3), uvs=uvs, colors=colors), surface))
        return Model.from_parts(parts)

    def _moved(self, here_from_there: Floats) -> "Bench":
        there = copy(self)
        there._model_from_here = self._model_from_here @ here_from_there
        return there


def triangles_of(shape: str) -> Floats:
    mesh = primitive(shape)
    assert mesh is not None
    return mesh.positions[mesh.indices].astype(np.float64)
