"""Convex hulls. Both engines get the same one, and its mass is known without asking either."""

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.geometry.rotations import normalized
from cubelet_core.physics.shapes import Hull

MAX_CORNERS = 256  # the engines' cost grows with them; a ball is then within 2% of its radius
_FLAT = 1e-5  # of the longest extent
_CLOSE = 1e-5  # of the extent in its direction: a point no further outside adds nothing


def flat_directions(points: Floats) -> Floats:
    """The unit vectors along which the points have no extent: none for a solid, one for a plane."""
    axes, along = _principal(points)
    extents = np.ptp(along, axis=0)
    return np.asarray(axes[extents <= _FLAT * extents.max()])


def convex_hull(points: Floats) -> Hull:
    """The hull of (N, 3) points that have no `flat_directions`. The furthest points join it first."""
    _, along = _principal(points)
    unit = along / np.ptp(along, axis=0)  # so that one tolerance suits slivers too
    faces = _first_tetrahedron(unit)
    normals, offsets = _planes(unit, faces)
    alive = np.ones(4, np.bool_)
    outside = np.arange(len(unit))
    above, heights = _highest(unit, normals, offsets)  # for each outside point, a face that it is above
    for _ in range(MAX_CORNERS - 4):
        kept = heights > _CLOSE
        outside, above, heights = outside[kept], above[kept], heights[kept]
        if not len(outside):
            break
        apex = outside[heights.argmax()]
        seen = alive & (normals @ unit[apex] - offsets > 1e-12)
        edges = {(face[i - 1], face[i]) for face in faces[seen].tolist() for i in range(3)}
        cone = np.array([(a, b, apex) for a, b in sorted(edges) if (b, a) not in edges])
        cone_normals, cone_offsets = _planes(unit, cone)
        orphans = seen[above]
        nearest, heights[orphans] = _highest(unit[outside[orphans]], cone_normals, cone_offsets)
        above[orphans] = len(faces) + nearest
        alive = np.concatenate([alive & ~seen, np.ones(len(cone), np.bool_)])
        faces = np.concatenate([faces, cone])
        normals, offsets = np.concatenate([normals, cone_normals]), np.concatenate([offsets, cone_offsets])
    corners, renumbered = np.unique(faces[alive], return_inverse=True)
    return Hull(points[corners], renumbered.reshape(-1, 3).astype(np.int32))


def _principal(points: Floats) -> tuple[Floats, Floats]:
    """Right-handed principal axes as rows, and the points along them."""
    centered = points - points.mean(axis=0)
    axes = np.linalg.eigh(centered.T @ centered).eigenvectors.T
    axes[0] *= np.sign(np.linalg.det(axes))
    return axes, centered @ axes.T


def _first_tetrahedron(points: Floats) -> Ints:
    a = np.linalg.norm(points, axis=1).argmax()
    spokes = points - points[a]
    b = np.linalg.norm(spokes, axis=1).argmax()
    c = np.linalg.norm(np.cross(spokes, spokes[b]), axis=1).argmax()
    heights = spokes @ np.cross(spokes[b], spokes[c])
    d = np.abs(heights).argmax()
    if heights[d] > 0:
        b, c = c, b
    return np.array([(a, b, c), (b, a, d), (c, b, d), (a, c, d)])


def _planes(points: Floats, faces: Ints) -> tuple[Floats, Floats]:
    a, b, c = points[faces.T]
    normals = normalized(np.cross(b - a, c - a))
    return normals, np.einsum("ij,ij->i", normals, a)


def _highest(points: Floats, normals: Floats, offsets: Floats) -> tuple[Ints, Floats]:
    heights = points @ normals.T - offsets
    return heights.argmax(axis=1), heights.max(axis=1)
