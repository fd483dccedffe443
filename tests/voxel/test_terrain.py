import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cubelet_core.errors import InvalidValueError, LimitError
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.colors import cell_value, unpack_colors
from cubelet_core.voxel.terrain import Palette, Patch, from_layers, generate_terrain
from tests.voxel.grids import seeds, sides


@settings(max_examples=40)
@given(st.tuples(sides, sides, sides), seeds)
def test_layers_fill_from_one_top_to_the_next(size, seed):
    random = np.random.default_rng(seed)
    rock, soil = (
        random.integers(-3, 80) + random.integers(3, size=size[::2]),
        random.integers(60, size=size[::2]),
    )
    colors, y = random.integers(2, 5, size[::2]), np.arange(size[1])[:, None]
    expected = np.select([y < rock[:, None], y < soil[:, None], y < 20], [1, colors[:, None], 9])
    assert from_layers(size, [(rock, 1), (soil, colors), (20, 9)]) == CubeBox.from_dense(expected)


def test_hills_keep_to_their_heights_and_follow_the_seed():
    small, large, other = (
        generate_terrain((side, 40, side), (5, 30), seed, 20).to_dense()
        for side, seed in ((50, 1), (90, 1), (50, 2))
    )
    tops = np.count_nonzero(large, axis=1)
    assert ((large != 0) == (np.arange(40)[:, None] < tops[:, None])).all()
    assert 5 <= tops.min() < 12 < 23 < tops.max() <= 30
    assert (small[:49, :, :49] == large[:49, :, :49]).all()
    assert (small != other).any()


def test_patches_level_paint_and_flood():
    patches = [Patch([(10, 10)], 5, 3, 4), Patch([(20, 30), (38, 30)], 2, 25, 0, "#800000")]
    box = generate_terrain((40, 40, 40), (12, 12), water_level=6, patches=patches)
    assert [box.height_at(x, z) for x, z in ((10, 10), (30, 31), (30, 32), (30, 10))] == [6, 25, 12, 12]
    assert [box.get((10, y, 10)) == cell_value(Palette().water) for y in (2, 3, 5)] == [False, True, True]
    assert unpack_colors(box.get((30, 24, 31))).tolist() == pytest.approx((128, 0, 0, 255), abs=8)


def test_bad_terrain_is_refused():
    with pytest.raises(InvalidValueError, match="each one number or"):
        from_layers((4, 4, 4), [(np.ones((3, 3), int), 1)])
    with pytest.raises(InvalidValueError, match="octaves"):
        generate_terrain((4, 4, 4), (1, 2), octaves=0)
    with pytest.raises(LimitError, match="chunks"):
        generate_terrain((4096, 4096, 4096), (1, 2))
