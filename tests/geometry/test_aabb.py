from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import compose, quat_from_euler
from tests.geometry.strategies import angles, assert_close, placement, vectors

small_boxes = st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1, max_size=4).map(Aabb.around)


def lattice(box):
    return set(product(*(range(int(low), int(high) + 1) for low, high in zip(box.min, box.max, strict=True))))


def test_a_box_is_an_immutable_value():
    low = np.array([-1.0, 0, 1])
    box = Aabb(low, (3, 2, 2))
    low[0] = 9
    assert (box.center.tolist(), box.size.tolist()) == ([1, 1, 1.5], [4, 2, 1])
    assert box.corners()[[0, 1, 6]].tolist() == [[-1, 0, 1], [3, 0, 1], [-1, 2, 2]]
    assert {Aabb.unit(), Aabb((-0.0, 0, 0), (1, 1, 1)), box} == {Aabb.unit(), box}
    with pytest.raises(ValueError, match="read-only"):
        box.min[0] = 0


@given(vectors, vectors, vectors, angles, vectors)
def test_the_world_box_is_the_box_of_the_eight_corners(a, b, position, degrees, scale):
    corners = [
        placement(position, degrees, scale) @ (*corner, 1) for corner in product(*zip(a, b, strict=True))
    ]
    box = Aabb.around([a, b]).to_world(position, quat_from_euler(degrees), scale)
    assert_close([box.min, box.max], [np.min(corners, axis=0)[:3], np.max(corners, axis=0)[:3]])


def test_a_batch_of_matrices_gives_one_box():
    assert Aabb.unit().transformed(compose([(5, 0, 0), (0, -2, 0)])) == Aabb((0, -2, 0), (6, 1, 1))


@given(small_boxes, small_boxes)
def test_overlap_agrees_with_the_points_inside(a, b):
    shared = lattice(a) & lattice(b)
    assert a.intersects(b) == b.intersects(a) == bool(shared)
    assert (lattice(a.intersection(b)) if a.intersection(b) else set()) == shared
    assert a.union(b) == Aabb.around(list(lattice(a) | lattice(b)))


def test_extreme_boxes():
    huge, broken = Aabb([-1.5e308, 1e308, 0], [1.5e308, 1.5e308, 0]), Aabb.around([(0, 0, 0), (np.nan, 1, 1)])
    assert (huge.center.tolist(), huge.size[0]) == ([0, 1.25e308, 0], np.inf)
    assert huge.to_world((0, 0, 0)).is_finite
    assert not broken.is_finite
    assert broken.intersection(Aabb.unit()) is None
