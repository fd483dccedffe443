"""Finer triangles for a part of a surface.

Whether an edge is split, and where, depends on its two ends alone. So parts that are refined apart from
one another still meet exactly.
"""

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Floats, Ints32
from cubelet_core.voxel.sdf.field import Field

MAX_SPLITS = 5  # of one edge, which then has 32 pieces
_SHORTEST = 10  # tolerances; a shorter edge stays whole, or a rough field would give triangles without end

# A triangle's corners are 0 to 2, and 3 + k is the middle of the edge that leaves corner k.
_PIECES = {
    0b000: [(0, 1, 2)],
    0b001: [(0, 3, 2), (3, 1, 2)],
    0b010: [(1, 4, 0), (4, 2, 0)],
    0b100: [(2, 5, 1), (5, 0, 1)],
    0b011: [(3, 1, 4), (0, 3, 4), (0, 4, 2)],
    0b110: [(4, 2, 5), (1, 4, 5), (1, 5, 0)],
    0b101: [(5, 0, 3), (2, 5, 3), (2, 3, 1)],
    0b111: [(0, 3, 5), (3, 1, 4), (5, 4, 2), (3, 4, 5)],
}


def refined(field: Field, points: Floats, faces: Ints32, tolerance: float) -> tuple[Floats, Ints32]:
    """Split `faces` until the middle of every edge is within `tolerance` of the surface.

    New vertices are on the surface. Only the points that the faces use are returned.
    """
    used, corners = np.unique(faces.ravel(), return_inverse=True)
    points, coarse, finished = points[used], corners.reshape(-1, 3), []
    for _ in range(MAX_SPLITS):
        if not len(coarse):
            break
        ends = np.sort([coarse, np.roll(coarse, -1, axis=1)], axis=0).reshape(2, -1).astype(np.int64)
        _, first, edges = np.unique(ends[0] * len(points) + ends[1], return_index=True, return_inverse=True)
        a, b = points[ends[:, first].astype(np.intp)]
        middles, lengths = (a + b) / 2, np.linalg.norm(b - a, axis=1)
        values, gradients = field.slopes(middles)
        split = (np.abs(values) > tolerance * np.linalg.norm(gradients, axis=1)) & (
            lengths > _SHORTEST * tolerance
        )
        moved, arrived = field.project(middles[split], lengths[split] / 2)
        split[split] = arrived
        sides = edges.reshape(-1, 3)
        six = np.concatenate([coarse, (len(points) + split.cumsum() - 1)[sides]], axis=1)
        patterns = split[sides] @ (1, 2, 4)
        whole, *pieces = (six[patterns == pattern][:, cut].reshape(-1, 3) for pattern, cut in _PIECES.items())
        finished.append(whole)
        points, coarse = np.concatenate([points, moved[arrived]]), np.concatenate(pieces)
        added = len(coarse) + sum(map(len, finished)) - len(faces)
        limits.PATCH_TRIANGLES.check(added, "the field is too rough for its resolution")
    return points, np.concatenate([*finished, coarse]).astype(np.int32)
