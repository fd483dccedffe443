import numpy as np
import pytest

from cubelet_core.assets.model import Surface
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.primitives import primitive
from cubelet_core.geometry.rotations import compose
from tests.raster.rig import encoded, flat_view, quad, view_from


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("quarters", range(5))
def test_an_edge_pixel_is_as_opaque_as_its_four_samples_are_covered(rig, axis, quarters):
    rig.add(quad(half=5), Surface((1, 0, 0, 1), unlit=True), compose(np.eye(3)[axis] * (0.5 * quarters - 6)))
    pixel = rig.render(flat_view(), (1, 1), background=(0, 1, 0, 0), antialias=True).color[0, 0]
    np.testing.assert_allclose(pixel, [255, 0, 0, 63.75 * quarters] if quarters else [0, 255, 0, 0], atol=0.5)


@pytest.mark.parametrize("mode", ["opaque", "mask", "blend"])
def test_each_sample_shows_what_its_ray_meets(rig, mode):
    """Slivers and triangles that cross, over several tiles. Blended ones lie in one plane, in one colour."""
    random, levels = np.random.default_rng(1), [0.0]
    for number in range(12):
        corners = random.uniform(-2, 2, (3, 3)) * (1, 1, mode != "blend")
        corners[2] = corners[2] if number % 2 else corners[1] + (0.02, 0.01, 0)
        levels.append(1 if mode == "blend" else random.random())
        surface = Surface((*[levels[-1]] * 3, 1), alpha_mode=mode, unlit=True, double_sided=True)
        rig.add(Mesh(corners, [(0, 1, 2)]), surface)
    view, size = view_from((0, 0, 3)), (131, 67)
    shifts = np.array([(-1, -3), (3, -1), (-3, 1), (1, 3)]) / 8
    samples = [encoded(np.array(levels))[rig.cast(view, size, shift)[1].clip(0)] for shift in shifts]
    found = rig.render(view, size, antialias=True).color[..., 0]
    wrong = np.abs(found - np.sqrt(np.mean(np.square(samples), axis=0))) > 1.5
    # Corners are snapped to 1/256 pixel, and adapters are less exact than the kernels.
    assert wrong.sum() <= (15 if rig.variant else 30)


def test_depth_ids_and_insides_stay_exact(rig):
    rig.add(primitive("cube"))
    plain, smooth = (rig.render(view_from((1, 1, 2)), (61, 47), antialias=on) for on in (False, True))
    np.testing.assert_array_equal(plain.depth, smooth.depth)
    np.testing.assert_array_equal(plain.ids, smooth.ids)
    assert 40 < (plain.color != smooth.color).any(axis=2).sum() < 120  # about its outline
