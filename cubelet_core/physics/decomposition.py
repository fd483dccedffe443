"""Approximate convex decomposition, by the V-HACD in Rapier. Either engine can use the result."""

import numpy as np

from cubelet_core.arrays import Floats, Ints32
from cubelet_core.browser import IN_BROWSER
from cubelet_core.physics.backends import choose_backend
from cubelet_core.physics.hull import convex_hull, flat_directions
from cubelet_core.physics.shapes import Hull


def convex_parts(points: Floats, faces: Ints32) -> list[Hull]:
    """Hulls that together have about the shape of a mesh, which must not be flat."""
    choose_backend("rapier").require()
    if IN_BROWSER:
        from cubelet_core.physics.rapier_js.shapes import convex_decomposition
    else:
        from cubelet_core.physics.rapier.colliders import convex_decomposition

    size = np.ptp(points, axis=0).max()
    parts = (corners * size for corners in convex_decomposition(points / size, faces))
    return [convex_hull(corners) for corners in parts if not len(flat_directions(corners))]
