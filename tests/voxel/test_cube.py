import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cubelet_core.errors import InvalidValueError, LimitError
from cubelet_core.voxel.colors import cell_value, pack_colors, unpack_colors
from cubelet_core.voxel.coords import CubeCoord
from cubelet_core.voxel.cube import Cube
from tests.voxel.grids import (
    cells_around,
    cubic_grids,
    cubics,
    depth_of,
    depths,
    enlarged,
    halved,
    seeds,
    values,
)

quick = settings(max_examples=40)


@given(cubics)
def test_every_reading_agrees_with_the_array(grid):
    cube, depth = Cube.from_dense(grid), depth_of(grid)
    cells, found = cube.cells(depth)
    assert (cube.to_dense(depth) == grid).all()
    assert len(cells) == len(np.unique(cells @ (4096, 64, 1))) == cube.count(depth) == np.count_nonzero(grid)
    assert (grid[tuple(cells.T)] == found).all()
    assert found.all()
    box = (tuple(cells.min(axis=0)), tuple(cells.max(axis=0) + 1)) if len(cells) else None
    assert cube.occupied_box(depth) == box


@quick
@given(cubics, seeds)
def test_equal_content_is_one_cube_however_it_was_made(grid, seed):
    cube, depth = Cube.from_dense(grid), depth_of(grid)
    cells = np.random.default_rng(seed).permutation(np.argwhere(grid))
    others = [
        Cube.from_cells(cells, grid[tuple(cells.T)], depth),
        Cube.from_dense(enlarged(grid, 2)),
        Cube.branch(cube.children),
        pickle.loads(pickle.dumps(cube)),
    ]
    assert {cube, *others} == {cube}
    grid[-1, -1, -1] ^= 2
    assert Cube.from_dense(grid) != cube


@given(cubics)
def test_height_and_children(grid):
    cube, depth = Cube.from_dense(grid), depth_of(grid)
    steps = [1 << depth - level for level in range(depth + 1)]
    assert cube.height == [(enlarged(grid[::s, ::s, ::s], s) == grid).all() for s in steps].index(True)
    assert cube.value == (None if cube.height else grid[0, 0, 0])
    half = len(grid) // 2
    for index, child in enumerate(cube.children if depth else ()):
        x, y, z = half * (index & 1), half * (index >> 1 & 1), half * (index >> 2)
        assert child == Cube.from_dense(grid[x : x + half, y : y + half, z : z + half])


@quick
@given(cubics)
def test_leaves_tile_what_is_occupied_and_are_as_large_as_can_be(grid):
    depth, painted = depth_of(grid), np.zeros_like(grid)

    def span(coord):
        side = 1 << depth - coord.depth
        return tuple(slice(along * side, (along + 1) * side) for along in coord.position)

    for coord, value in Cube.from_dense(grid).leaves():
        assert not painted[span(coord)].any()
        assert coord.depth == 0 or (grid[span(coord.parent())] != value).any()
        painted[span(coord)] = value
    assert (painted == grid).all()


@given(st.data(), cubics, depths, values)
def test_get_and_set_at_any_depth(data, grid, level, value):
    cube, depth = Cube.from_dense(grid), max(depth_of(grid), level)
    coord = CubeCoord(data.draw(st.tuples(*[st.integers(0, (1 << level) - 1)] * 3)), level)
    grid, side = enlarged(grid, (1 << depth) // len(grid)), 1 << depth - level
    region = grid[tuple(slice(along * side, (along + 1) * side) for along in coord.position)]
    assert cube.at(coord) == Cube.from_dense(region)
    voted = region
    while len(voted) > 1:
        voted = halved(voted)
    assert cube.get(coord) == voted.item()
    region[...] = value
    assert cube.set(coord, value) == Cube.from_dense(grid)


@given(st.data(), cubics, values, st.integers(0, 2))
def test_fill_box_keeps_finer_detail_around_it(data, grid, value, coarser):
    cube, depth = Cube.from_dense(grid), max(depth_of(grid) - coarser, 0)
    step = len(grid) >> depth
    low, high = np.sort([data.draw(cells_around(grid[::step, ::step, ::step])) for _ in range(2)], axis=0)
    grid[tuple(map(slice, low.clip(0) * step, high.clip(0) * step))] = value
    assert cube.fill_box(low, high, value, depth) == Cube.from_dense(grid)


@given(st.data(), cubics, values, st.floats(0, 70))
def test_fill_sphere(data, grid, value, radius):
    cube, center = Cube.from_dense(grid), np.add(data.draw(cells_around(grid)), (0, 0.5, 0.25))
    x, y, z = (np.indices(grid.shape) + 0.5 - center[:, None, None, None]) ** 2
    grid[x + y + z <= radius**2] = value
    assert cube.fill_sphere(center, radius, value, depth_of(grid)) == Cube.from_dense(grid)


@given(cubics, cubics)
def test_merge_of_any_two_depths(under, over):
    merged, side = Cube.from_dense(under).merge(Cube.from_dense(over)), max(len(under), len(over))
    under, over = (enlarged(grid, side // len(grid)) for grid in (under, over))
    assert (merged.to_dense(depth_of(under)) == np.where(over, over, under)).all()


@given(cubics, st.sets(st.integers(0, 2)), st.integers(-5, 5), st.integers(0, 2))
def test_mirrors_and_turns(grid, axes, turns, axis):
    cube = Cube.from_dense(grid)
    assert cube.mirrored("".join("xyz"[axis] for axis in axes)) == Cube.from_dense(np.flip(grid, tuple(axes)))
    assert cube.rotated(turns, axis) == Cube.from_dense(
        np.rot90(grid, turns, ((axis + 1) % 3, (axis + 2) % 3))
    )


def test_a_turn_about_y_takes_plus_z_to_plus_x():
    front = Cube().fill_box((0, 0, 1), (2, 2, 2), 7, 1)
    assert front.rotated(1, "y").occupied_box(1) == ((1, 0, 0), (2, 2, 2))


@quick
@given(cubics)
def test_a_coarser_grid_reads_the_vote(grid):
    cube = Cube.from_dense(grid)
    while len(grid) > 1:
        grid = halved(grid)
        assert (cube.to_dense(depth_of(grid)) == grid).all()


@given(st.data(), cubic_grids(6))
def test_a_window_may_reach_outside(data, grid):
    low, high = np.sort([data.draw(cells_around(grid)) for _ in range(2)], axis=0)
    expected = np.pad(grid, 5)[tuple(map(slice, low + 5, high + 5))]
    assert np.array_equal(Cube.from_dense(grid).to_dense(6, low, high), expected)


def test_the_last_of_equal_cells_counts_even_if_it_is_empty():
    cube = Cube.from_cells([(1, 2, 3), (0, 0, 0), (1, 2, 3), (0, 0, 0)], [5, 6, 7, 0], 2)
    assert [part.tolist() for part in cube.cells(2)] == [[[1, 2, 3]], [7]]


def test_an_edit_shares_what_it_leaves_alone():
    before = Cube.from_dense(np.random.default_rng(0).integers(3, size=(64, 64, 64)))
    after = before.fill_sphere((5, 5, 5), 3, None, 6)
    shared = [old.node is new.node for old, new in zip(before.children, after.children, strict=True)]
    assert shared == [False] + [True] * 7


def test_huge_sparse_and_repetitive_cubes_need_no_huge_arrays():
    last = (1 << 20) - 1
    far = Cube.from_cells([(0, 0, 0), (last, 5, last)], [1, 2], 20)
    assert far.mirrored("x").cells(20)[0].tolist() == [[last, 0, 0], [0, 5, last]]
    assert Cube().fill_box((1, 2, 3), (last, last, last), 9, 20).count(20) == (last - 1) * (last - 2) * (
        last - 3
    )
    fractal = Cube.solid(1)
    for _ in range(20):
        fractal = Cube.branch([fractal] * 7 + [Cube()])
    assert fractal.rotated().merge(fractal.rotated()).count(20) == 7**20
    for too_large in (fractal.cells, fractal.to_dense):
        with pytest.raises(LimitError):
            too_large(20)


def test_colours_have_red_in_the_low_byte():
    assert cell_value("#102030") == cell_value((16, 32, 48)) == pack_colors([16, 32, 48, 255]) == 0xFF302010
    assert cell_value("#f80") == 0xFF0088FF
    assert unpack_colors([[0x04030201]]).tolist() == [[[1, 2, 3, 4]]]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: CubeCoord((5, 0, 0), 2), "outside 0 to 3"),
        (lambda: CubeCoord((-1, 0, 0), 2), "outside 0 to 3"),
        (lambda: CubeCoord((0.5, 0, 0), 2), "whole numbers"),
        (lambda: Cube.branch([Cube()] * 7), "8 children"),
        (lambda: Cube.branch([1] * 8), "8 children"),
        (lambda: Cube().merge(3), "Cube"),
        (lambda: Cube().get((0, 0, 0)), "CubeCoord"),
        (lambda: Cube.solid(-1), "32 bits"),
        (lambda: Cube.solid("red"), "#rrggbb"),
        (lambda: Cube.solid((1.0, 0.5, 0)), "whole numbers from 0 to 255"),
        (lambda: Cube.from_cells([(4, 0, 0)], [1], 2), "from 0 to 3"),
        (lambda: Cube.from_cells([(1, 0, 0)], [1, 2], 2), "N values"),
        (lambda: Cube.from_dense(np.ones((5, 1, 1), int), 2), "do not fit"),
        (lambda: Cube().fill_sphere((0, 0, np.nan), 1, 1, 2), "centre"),
        (lambda: Cube().fill_sphere((0, 0, 0), -1, 1, 2), "radius"),
        (lambda: Cube().mirrored("w"), "axis"),
        (lambda: Cube().count(-1), "negative"),
    ],
)
def test_bad_arguments_name_their_cause(call, cause):
    with pytest.raises(InvalidValueError, match=cause):
        call()
