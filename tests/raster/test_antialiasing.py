import numpy as np
import pytest

from cubelet_core.assets.model import Surface
from cubelet_core.geometry.primitives import primitive
from cubelet_core.geometry.rotations import compose
from tests.raster.rig import flat_view, quad, view_from


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("fifths", range(6))
def test_an_edge_pixel_is_as_opaque_as_it_is_covered_and_keeps_its_colour(rig, axis, fifths):
    rig.add(quad(half=5), Surface((1, 0, 0, 1), unlit=True), compose(np.eye(3)[axis] * (0.4 * fifths - 6)))
    pixel = rig.render(flat_view(), (1, 1), background=(0, 1, 0, 0), antialias=True).color[0, 0]
    assert pixel.tolist() == ([255, 0, 0, 51 * fifths] if fifths else [0, 255, 0, 0])


def test_depth_ids_and_insides_stay_exact(rig):
    rig.add(primitive("cube"))
    plain, smooth = (rig.render(view_from((1, 1, 2)), (61, 47), antialias=on) for on in (False, True))
    np.testing.assert_array_equal(plain.depth, smooth.depth)
    np.testing.assert_array_equal(plain.ids, smooth.ids)
    assert 40 < (plain.color != smooth.color).any(axis=2).sum() < 120  # about its outline
