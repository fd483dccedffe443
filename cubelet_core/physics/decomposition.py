"""Approximate convex decomposition, by the V-HACD in Rapier. Either engine can use the result."""

import numpy as np

from cubelet_core.arrays import Floats, Ints32
from cubelet_core.physics.backends import choose_backend
from cubelet_core.physics.hull import convex_hull, flat_directions
from cubelet_core.physics.shapes import Hull


def convex_parts(points: Floats, faces: Ints32) -> list[Hull]:
    """Hulls that together have about the shape of a mesh, which must not be flat."""
    choose_backend("rapier")  # which says how to install it
    import rapier3d as rapier

    size, parts = np.ptp(points, axis=0).max(), []
    shape = rapier.SharedShape.convex_decomposition(
        (points / size).astype(np.float32), faces.astype(np.uint32)
    )
    compound = shape.as_compound()
    for _, part in compound.shapes() if compound else ():  # each is in the mesh's own space
        if polyhedron := part.as_convex_polyhedron():
            corners = np.asarray(polyhedron.points, np.float64) * size
            if not len(flat_directions(corners)):
                parts.append(convex_hull(corners))
    return parts
