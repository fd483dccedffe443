"""Triangles for a model's exposed faces, in cells, with colours on their vertices and no normals.

Where a large face meets several small ones, it takes their corners as vertices of its own. Without
that the picture has pinholes, since vertices are rounded on the screen and the long edge between is not.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Array, Bools, Floats32
from cubelet_core.geometry.color import linear_from_srgb
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.chunks import CHUNK, surface_chunks
from cubelet_core.voxel.colors import Values, is_glass, unpack_colors
from cubelet_core.voxel.coords import Cell, moved
from cubelet_core.voxel.faces import CORNERS, NORMALS, U_AXES, V_AXES, Faces, Indices, window_faces
from cubelet_core.voxel.nodes import BRICK_DEPTH, Node, node_at
from cubelet_core.voxel.reading import read_window

_LIGHT_LEFT = np.array([1, 0.72, 0.55, 0.4])  # by a corner's occlusion
_POINT_BITS = 6  # for each coordinate of a point of a chunk's grid, from 0 to CHUNK
_STRIDES = 1 << _POINT_BITS * np.arange(2, -1, -1, dtype=np.intp)
_FOLLOWING = np.array([1, 2, 3, 0])
_NEIGHBOURS = [(x, y, z) for x, y, z in product((-1, 0, 1), repeat=3)]


@dataclass(frozen=True, eq=False)
class ChunkMeshes:
    """The opaque cells' faces, those behind glass among them, and the glass's outer faces by their alpha."""

    opaque: Mesh
    glass: dict[int, Mesh]

    @property
    def triangle_count(self) -> int:
        return sum(mesh.triangle_count for mesh in (self.opaque, *self.glass.values()))


def box_mesh(box: CubeBox, ambient_occlusion: bool = True) -> Mesh:
    """The whole model as one closed mesh, in which glass is opaque."""
    positions: list[Array] = [np.zeros((0, 3))]
    colors: list[Array] = [np.zeros((0, 4))]
    triangles: list[Array] = [np.zeros((0, 3), np.int32)]
    vertex_count = triangle_count = 0
    for chunk in surface_chunks(box):
        mesh = chunk_meshes(box, chunk, ambient_occlusion, with_glass=False).opaque
        if mesh.colors is not None:
            positions.append(mesh.positions)
            colors.append(mesh.colors)
            triangles.append(mesh.indices + vertex_count)
            vertex_count += len(mesh.positions)
            triangle_count += mesh.triangle_count
            limits.TRIANGLES.check(triangle_count, "voxel model")
    return Mesh(
        np.concatenate(positions, dtype=np.float32),
        np.concatenate(triangles),
        colors=np.concatenate(colors, dtype=np.float32),
    )


def chunk_meshes(
    box: CubeBox, chunk: Cell, ambient_occlusion: bool = True, with_glass: bool = True
) -> ChunkMeshes:
    """The faces of one chunk's cells. Its points are the model's, so that neighbours meet exactly."""
    low = moved((0, 0, 0), chunk, CHUNK)
    if around := _repeated_surroundings(box, chunk):
        shared = _meshes_among(around, ambient_occlusion, with_glass)
        glass = {alpha: _shifted(mesh, low) for alpha, mesh in shared.glass.items()}
        return ChunkMeshes(_shifted(shared.opaque, low), glass)
    high = [min(start + CHUNK, side) + 1 for start, side in zip(low, box.size, strict=True)]
    return _window_meshes(box.to_dense(moved(low, (1, 1, 1), -1), high), low, ambient_occlusion, with_glass)


def _shifted(mesh: Mesh, low: Cell) -> Mesh:
    return Mesh(mesh.positions + np.array(low, np.float32), mesh.indices, colors=mesh.colors)


def _repeated_surroundings(box: CubeBox, chunk: Cell) -> tuple[Node, ...] | None:
    """The 27 nodes about a chunk that is like one beside it, as in a large block, wall or floor."""
    if box.depth <= BRICK_DEPTH:
        return None

    def beside(step: Cell) -> Node:
        return node_at(box.cube.node, box.depth - BRICK_DEPTH, moved(chunk, step))

    if beside((0, 0, 0)) not in map(beside, ((1, 0, 0), (0, 0, 1))):
        return None
    return tuple(map(beside, _NEIGHBOURS))


@lru_cache(maxsize=32)
def _meshes_among(around: tuple[Node, ...], ambient_occlusion: bool, with_glass: bool) -> ChunkMeshes:
    """Those of the middle one of 27 chunks, at the origin."""
    window = np.empty((CHUNK + 2,) * 3, np.uint32)
    taken = {-1: (CHUNK - 1, CHUNK), 0: (0, CHUNK), 1: (0, 1)}
    placed = {-1: slice(1), 0: slice(1, -1), 1: slice(-1, None)}
    for node, (x, y, z) in zip(around, _NEIGHBOURS, strict=True):
        low, high = zip(taken[x], taken[y], taken[z], strict=True)
        window[placed[x], placed[y], placed[z]] = read_window(node, BRICK_DEPTH, low, high)
    return _window_meshes(window, (0, 0, 0), ambient_occlusion, with_glass)


def _window_meshes(window: Values, low: Cell, ambient_occlusion: bool, with_glass: bool) -> ChunkMeshes:
    filled, glass = window != 0, {}
    if with_glass and (clear := is_glass(window)).any():
        faces = window_faces(window, filled, False)
        alphas = np.where(is_glass(faces.values), faces.values >> 24, 0)
        for alpha in np.unique(alphas[alphas > 0]).tolist():
            glass[alpha] = _mesh(Faces(*(field[alphas == alpha] for field in faces)), filled, low)
        filled &= ~clear
    opaque = None if filled.all() else window_faces(window, filled, ambient_occlusion)
    return ChunkMeshes(_mesh(opaque, filled, low) if opaque and len(opaque.values) else _no_mesh(), glass)


def _mesh(faces: Faces, filled: Bools, low: Cell) -> Mesh:
    points, edges, occlusion = _outlines(faces, filled)
    # Shading is flat, so faces of any direction can share a vertex of one colour.
    looks = faces.values.take(edges >> 2).astype(np.int64) << 2 | occlusion
    vertices, numbers = np.unique(looks << 3 * _POINT_BITS | points, return_inverse=True)
    positions = (vertices[:, None] >> _POINT_BITS * np.arange(2, -1, -1) & (1 << _POINT_BITS) - 1) + low
    looks = vertices >> 3 * _POINT_BITS
    colors = _shades().take(unpack_colors(looks >> 2) + (looks[:, None] & 3).astype(np.intp) * 256)
    colors[:, 3] = 1
    return Mesh(positions, numbers.take(_triangles(edges)), colors=colors)


def _outlines(faces: Faces, filled: Bools) -> tuple[Indices, Indices, Indices]:
    """The points around each face in turn: their numbers in the grid, edges (4 a face) and occlusion."""
    levels = faces.occlusion
    # Begin at the corner from which the diagonal is lightest, or one dark corner would streak across.
    turned = (levels[:, 0] + levels[:, 2] > levels[:, 1] + levels[:, 3])[:, None]
    levels = np.where(turned, levels[:, _FOLLOWING], levels).ravel()
    first = faces.cells @ _STRIDES + ((NORMALS > 0) @ _STRIDES).take(faces.directions)
    axes = np.stack([_STRIDES[U_AXES], _STRIDES[V_AXES]], axis=1).take(faces.directions, axis=0)
    corners = first[:, None] + (axes * faces.spans) @ CORNERS.T
    lengths = np.tile(faces.spans, 2)
    corners, lengths = (np.where(turned, part[:, _FOLLOWING], part) for part in (corners, lengths))
    steps = ((corners[:, _FOLLOWING] - corners) // lengths).ravel()
    corners, lengths = corners.ravel(), lengths.ravel()

    is_vertex = _shared_points(filled)
    is_vertex[corners] = True
    edges = np.arange(len(lengths)).repeat(lengths)
    along = np.arange(len(edges)) - (lengths.cumsum() - lengths).take(edges)
    points = corners.take(edges) + steps.take(edges) * along
    kept = is_vertex.take(points).nonzero()[0]
    edges = edges.take(kept)
    return points.take(kept), edges, levels.take(edges)  # an edge longer than a cell has one shade


def _shared_points(filled: Bools) -> Bools:
    """The points that a cell of another chunk touches. Each may be a corner there, so is a vertex here."""
    foreign = filled.copy()
    foreign[1:-1, 1:-1, 1:-1] = False
    foreign = foreign[1:] | foreign[:-1]
    foreign = foreign[:, 1:] | foreign[:, :-1]
    x, y, z = foreign.shape
    points = np.zeros((x, 1 << _POINT_BITS, 1 << _POINT_BITS), np.bool_)
    np.logical_or(foreign[:, :, 1:], foreign[:, :, :-1], out=points[:, :y, : z - 1])
    return points.ravel()


def _triangles(edges: Indices) -> Indices:
    """Indices into the outlines. A face is halved from its first corner to its third.

    In each half, the steps of the first edge fan out from the far corner, but for the last; those of
    the second edge fan out from that last step's start. So no triangle is flat.
    """
    counts = np.bincount(edges)
    ends = counts.cumsum()
    starts = ends - counts
    here = np.arange(len(edges))
    following = here + 1
    following[ends[3::4] - 1] = starts[0::4]
    apexes = starts - 1
    apexes[0::4], apexes[2::4] = starts[2::4], starts[0::4]
    return np.delete(np.stack([here, following, apexes.take(edges)], axis=1), ends[0::2] - 1, axis=0)


def _no_mesh() -> Mesh:
    return Mesh(np.zeros((0, 3)), np.zeros((0, 3), np.int32))


@cache
def _shades() -> Floats32:
    """The linear light of each sRGB byte, at each level of occlusion."""
    return np.outer(_LIGHT_LEFT, linear_from_srgb(np.arange(256) / 255)).astype(np.float32).ravel()
