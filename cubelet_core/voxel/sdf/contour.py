"""A field's whole surface, by dual contouring: a vertex for each crossed cell, a quad for each edge."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Array, Floats, Ints32
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.color import linear_from_srgb
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.rotations import normalized
from cubelet_core.voxel.sdf.field import Checked, Field, Function

# The lattice starts this many cells before the bounds: no round number, or flat faces would lie on it.
_LEAD = np.array([0.5371, 0.4613, 0.5189])
_PULL = 1e-3  # how strongly a vertex is drawn to the mean of its crossings, beside their planes
_CREASE = np.cos(np.radians(15))


@dataclass(frozen=True, eq=False)
class Contour:
    """A closed surface. Its (V, 3) `points` are on the field's, and its `faces` face outwards."""

    field: Field
    points: Floats
    faces: Ints32
    cell: float  # metres along the side of the lattice's cells
    steepness: float  # the most that the field changed in a metre, between neighbours of the lattice

    def faces_near(self, box: Aabb) -> Ints32:
        """The faces whose boxes meet this one."""
        faces, lows, highs, widest = self._by_x
        run = slice(*np.searchsorted(lows[0], (box.min[0] - widest, box.max[0] + self.cell)))
        meeting = (lows[:, run] <= box.max[:, None]) & (highs[:, run] >= box.min[:, None])
        return np.asarray(faces[run][meeting.all(axis=0)])

    @cached_property
    def _by_x(self) -> tuple[Ints32, Floats, Floats, float]:
        corners = self.points[self.faces.T]
        lows, highs = corners.min(axis=0), corners.max(axis=0)
        order = lows[:, 0].argsort(kind="stable")
        return self.faces[order], lows[order].T.copy(), highs[order].T.copy(), (highs - lows).max(initial=0)


def contour(field: Field, resolution: int) -> Contour:
    """`resolution` cells span the longest side of the bounds. What is thinner than a cell can be missed."""
    cell = float(field.bounds.size.max()) / resolution
    counts = np.ceil(field.bounds.size / cell + _LEAD + 0.25) + 1
    limits.FIELD_SAMPLES.check(counts.prod(), f"a field at resolution {resolution}")
    low, shape = field.bounds.min - _LEAD * cell, tuple(int(count) for count in counts)
    values = np.empty(shape, np.float32)
    sheet = np.indices((1, *shape[1:])).reshape(3, -1).T
    for x in range(shape[0]):
        sampled = field.sdf(low + np.add(sheet, (x, 0, 0)) * cell)
        values[x] = np.clip(sampled, -1e30, 1e30).reshape(shape[1:])
    inside = values < 0
    steepness = max(float(np.abs(np.diff(values, axis=axis)).max()) for axis in range(3)) / cell

    crossed = [np.argwhere(np.diff(inside, axis=axis)) for axis in range(3)]
    limits.FIELD_TRIANGLES.check(2 * sum(map(len, crossed)), f"a field at resolution {resolution}")
    starts, axes = np.concatenate(crossed), np.repeat(np.arange(3), [len(edges) for edges in crossed])
    along, first, second = (np.eye(3, dtype=np.intp)[(axes + turn) % 3] for turn in range(3))
    leaving = inside[tuple(starts.T)][:, None]
    crossings = field.crossings(
        low + (starts + along * ~leaving) * cell, low + (starts + along * leaving) * cell
    )

    around = np.stack([starts - first - second, starts - second, starts, starts - first], axis=1)
    numbers, quads = np.unique(
        np.ravel_multi_index(tuple(around.reshape(-1, 3).T), shape), return_inverse=True
    )
    quads = quads.reshape(-1, 4)
    corners = low + np.stack(np.unravel_index(numbers, shape), axis=1) * cell
    points = _vertices(field, crossings, quads, corners, cell)
    faces = _halves(field, points, np.where(leaving, quads, quads[:, ::-1]))
    return Contour(field, points, faces, cell, steepness)


def shaded(surface: Contour, color: Function | None = None) -> Mesh:
    """The surface for drawing, smooth but for its creases. `color` gives points their sRGB, from 0 to 1."""
    field, points, faces = surface.field, surface.points, surface.faces.copy()
    normals = field.normal(points)
    facing = face_normals(points, faces)
    agreement = np.einsum("tij,tj->ti", normals[faces], facing)
    if agreement.sum() < 0:
        raise InvalidValueError("the field's normal points inwards, where its sdf is negative; negate it")
    # A corner on a crease gets a vertex of its own, with the normal from a little way into its triangle.
    face, corner = np.nonzero(agreement < _CREASE)
    creased = points[faces[face, corner]]
    inwards = (creased + points[faces[face]].mean(axis=1)) / 2
    faces[face, corner] = len(points) + np.arange(len(face))
    points, normals = np.concatenate([points, creased]), np.concatenate([normals, field.normal(inwards)])
    colors = None
    if color:
        colors = np.ones((len(points), 4))
        colors[:, :3] = linear_from_srgb(Checked(color, "color", (3,), field.bounds)(points).clip(0, 1))
    return Mesh(points, faces, normals, colors=colors)


def face_normals(points: Floats, faces: Ints32) -> Floats:
    a, b, c = points[faces.T]
    return normalized(np.cross(b - a, c - a))


def _vertices(field: Field, crossings: Floats, quads: Array, corners: Floats, cell: float) -> Floats:
    """For each cell, the point of the surface nearest to where the planes of its crossings meet."""

    def sums(values: Floats) -> Floats:
        columns = values.reshape(len(values), np.prod(values.shape[1:], dtype=int)).T
        totals = [np.bincount(quads.ravel(), column.repeat(4), len(corners)) for column in columns]
        return np.stack(totals, axis=1, dtype=np.float64).reshape(-1, *values.shape[1:])

    normals = normalized(field.slopes(crossings)[1])
    mean = sums(crossings) / np.bincount(quads.ravel(), minlength=len(corners))[:, None]
    planes = sums(normals[:, :, None] * normals[:, None])
    wanted = sums(normals * np.einsum("ij,ij->i", normals, crossings)[:, None])
    misfit = wanted[..., None] - planes @ mean[..., None]
    best = mean + np.linalg.solve(planes + _PULL * np.eye(3), misfit)[..., 0]
    # On a smooth surface the planes nearly coincide, and the mean makes better triangles.
    bent = np.linalg.norm(sums(normals), axis=1) < 0.985 * np.einsum("nii->n", planes)
    start = np.where(bent[:, None], np.clip(best, corners - cell / 2, corners + 1.5 * cell), mean)
    points, arrived = field.project(start, cell)
    any_crossing = np.zeros(len(corners), np.intp)
    np.maximum.at(any_crossing, quads.ravel(), np.arange(len(quads)).repeat(4))
    return np.where(arrived[:, None], points, crossings[any_crossing])


def _halves(field: Field, points: Floats, quads: Array) -> Ints32:
    """Each quad, cut along the diagonal that keeps closer to the surface."""
    a, b, c, d = points[quads.T]
    turned = np.abs(field.sdf((b + d) / 2)) + field.precision < np.abs(field.sdf((a + c) / 2))
    quads = np.where(turned[:, None], np.roll(quads, 1, axis=1), quads)
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3).astype(np.int32)
