import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.color import linear_from_srgb, srgb_from_linear
from cubelet_core.geometry.mesh import Mesh, smooth_normals
from tests.geometry.strategies import assert_close

POINTS = [(0, 0, 0), (1, 0, 0), (0, 2, 0)]


def test_a_mesh_keeps_its_own_compact_read_only_arrays():
    points, indices = np.asfortranarray(POINTS, np.float32), np.array([[0, 1, 2]], np.uint64)
    mesh = Mesh(points, indices)
    points[:], indices[:] = 9, 9
    assert (mesh.bounds, mesh.indices.tolist()) == (Aabb((0, 0, 0), (1, 2, 0)), [[0, 1, 2]])
    for array, dtype in ((mesh.positions, np.float32), (mesh.indices, np.int32)):
        assert (array.dtype, array.flags.c_contiguous, array.flags.writeable) == (dtype, True, False)


def test_lines_points_and_nothing():
    assert [Mesh(POINTS, [range(width)]).triangle_count for width in (1, 2, 3)] == [0, 0, 1]
    assert Mesh(np.empty((0, 3)), np.empty((0, 3))).bounds is None
    assert not Mesh([(1e300, 0, 0)], [[0]]).bounds.is_finite


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"indices": [[0, 1, 3]]}, "index 3 is outside its 3 vertices"),
        ({"indices": [[0, 1, -1]]}, "index -1 is outside"),
        ({"indices": [[0, 1, 2**32]]}, "index 4294967296 is outside"),
        ({"indices": [[0, 1, 1.5]]}, "indices must be integers"),
        ({"indices": [0, 1, 2]}, "indices must be integers in 1, 2 or 3 columns"),
        ({"indices": [[0, 1, 2], [0]]}, "indices must be rows of one length"),
        ({"positions": [(0, 0, 0), (1, 1)]}, "positions must be rows of 3 numbers"),
        ({"positions": [(0, 0)] * 3}, r"positions must have shape \(N, 3\)"),
        ({"normals": POINTS[:2]}, r"normals must have shape \(3, 3\)"),
        ({"uvs": "none"}, "uvs must be rows of 2 numbers"),
        ({"colors": POINTS}, r"colors must have shape \(3, 4\)"),
    ],
)
def test_faulty_arrays_are_refused(fault, message):
    with pytest.raises(InvalidValueError, match=message):
        Mesh(**{"positions": POINTS, "indices": [[0, 1, 2]]} | fault)


@given(
    st.lists(st.tuples(*[st.integers(-9, 9)] * 3), min_size=6, max_size=6),
    st.lists(st.tuples(*[st.integers(0, 5)] * 3), max_size=9),
)
def test_smooth_normals_match_a_plain_loop(points, triangles):
    points, sums = np.array(points), np.zeros((6, 3))
    for a, b, c in triangles:
        for corner in (a, b, c):
            sums[corner] += np.cross(points[b] - points[a], points[c] - points[a])
    expected = [total / (np.linalg.norm(total) or 1) for total in sums]
    assert_close(smooth_normals(points, np.array(triangles, np.uint16).reshape(-1, 3)), expected)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_vertex_that_is_not_finite_leaves_its_neighbours_normals_alone(bad):
    normals = smooth_normals([*POINTS, (bad, 5, 1)], [(0, 1, 2), (1, 3, 2)])
    assert normals[:3].tolist() == [[0, 0, 1]] * 3


def test_the_srgb_curve():
    assert linear_from_srgb([0, 0.04, 0.5, 1]) == pytest.approx([0, 0.04 / 12.92, 0.214041, 1], abs=1e-6)
    levels = np.arange(256) / 255
    assert_close(srgb_from_linear(linear_from_srgb(levels)), levels)
    assert_close(srgb_from_linear([-1, 2]), [0, 1])
