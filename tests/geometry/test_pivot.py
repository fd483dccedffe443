import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.pivot import pivot_offset
from tests.geometry.strategies import assert_close, vectors

MODES = ("raw", "bbox_center", "bbox_bottom_center")


def test_the_three_modes():
    box = Aabb((1, 2, -5), (3, 8, 5))
    offsets = [pivot_offset(box, mode).tolist() for mode in MODES]
    assert repr(offsets) == "[[0.0, 0.0, 0.0], [-2.0, -5.0, 0.0], [-2.0, -2.0, 0.0]]"


@given(st.lists(vectors, min_size=1), st.sampled_from([1e-300, 1e-9, 1, 1e30, 5e305]))
def test_points_of_any_magnitude_end_up_around_the_origin(points, unit):
    points = np.array(points) * unit
    centred, standing = ((points + pivot_offset(Aabb.around(points), mode)) / unit for mode in MODES[1:])
    assert_close(centred.min(axis=0), -centred.max(axis=0))
    assert_close(standing, centred - (0, centred[:, 1].min(), 0))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "bounds",
    [
        None,
        Aabb((1, 1, 1), (2, np.nan, 2)),
        Aabb([-np.inf] * 3, [np.inf] * 3),
        Aabb([-1e308] * 3, [1.5e308] * 3),
    ],
)
def test_a_model_without_a_finite_size_stays_raw(bounds, mode):
    assert pivot_offset(bounds, mode).tolist() == [0, 0, 0]
