import numpy as np
import pytest

from cubelet_core.geometry.diameter import diameter

_CLOUD = np.random.default_rng(0).normal(size=(1100, 3))
CLOUDS = {
    "one point": _CLOUD[:1],
    "one place": np.ones((600, 3)),
    "ball": _CLOUD / np.linalg.norm(_CLOUD, axis=1, keepdims=True),
    "far needle": _CLOUD * (50, 1, 0) + 1e6,
}


@pytest.mark.parametrize("points", CLOUDS.values(), ids=CLOUDS)
def test_it_is_the_greatest_of_all_distances(points):
    assert diameter(points) == pytest.approx(np.linalg.norm(points[:, None] - points, axis=2).max(), rel=1e-9)
