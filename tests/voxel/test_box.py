import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cubelet_core.errors import AssetError, CubeletError, InvalidValueError, LimitError
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.cube import Cube
from cubelet_core.voxel.snapshot import MAGIC, decode_snapshot, encode_snapshot
from tests.voxel.grids import (
    cells_around,
    cubics,
    depth_of,
    enlarged,
    grids,
    halved,
    pasted,
    random_grid,
    seeds,
    values,
)


@pytest.mark.parametrize(
    ("size", "depth"), [((0, 0, 0), 0), ((1, 1, 1), 0), ((16, 30, 12), 5), ((1, 33, 1), 6)]
)
def test_the_depth_is_the_least_that_holds_the_size(size, depth):
    assert (CubeBox.empty(size).size, CubeBox.empty(size).depth) == (size, depth)


@given(st.data(), grids)
def test_voxels_come_back_with_their_colours(data, grid):
    box = CubeBox.from_dense(grid)
    cells, colors = box.voxels()
    assert (colors.astype(np.int64) @ (1, 1 << 8, 1 << 16, 1 << 24) == grid[tuple(cells.T)]).all()
    assert CubeBox.from_voxels(cells, colors, grid.shape) == box == CubeBox(box.cube, grid.shape, box.depth)
    x, y, z = data.draw(cells_around(grid))
    padded = np.pad(grid, 6)
    assert box.get((x, y, z)) == padded[x + 6, y + 6, z + 6]
    assert box.height_at(x, z) == max(np.flatnonzero(padded[x + 6, 6:, z + 6]) + 1, default=0)


@given(st.data(), cubics, grids, st.integers(-3, 2), st.integers(0, 3))
def test_place_in(data, target, model, scale, turns):
    model = model[:20, :33, :20] if scale > 0 else model
    position = data.draw(cells_around(target, 20))
    placed = CubeBox.from_dense(model).place_in(
        Cube.from_dense(target), depth_of(target), position, scale, turns
    )
    model = enlarged(np.rot90(model, turns, (2, 0)), 2 ** max(scale, 0))
    for _ in range(-scale):
        model = halved(model)
    assert placed == Cube.from_dense(pasted(target, model, position))


@pytest.mark.parametrize(("scale", "count"), [(-1, 1), (0, 1), (1, 8), (2, 64)])
def test_one_voxel_in_a_deep_world(scale, count):
    placed = CubeBox.from_voxels([(0, 0, 0)], "#123456").place_in(Cube(), 20, (999_999, 3, 70), scale)
    assert (placed.count(20), placed.occupied_box(20)[0]) == (count, (999_999, 3, 70))


@given(grids, st.sets(st.integers(0, 2)), st.integers(0, 3), st.integers(0, 2))
def test_mirrors_and_turns_stay_in_the_low_corner(grid, axes, turns, axis):
    box = CubeBox.from_dense(grid)
    assert box.mirrored(axes) == CubeBox.from_dense(np.flip(grid, tuple(axes)))
    assert box.rotated(turns, axis) == CubeBox.from_dense(
        np.rot90(grid, turns, ((axis + 1) % 3, (axis + 2) % 3))
    )


@given(st.data(), grids, grids, values)
def test_edits_stop_at_the_size(data, grid, model, value):
    box = CubeBox.from_dense(grid)
    low, high, center, position, cell = (np.array(data.draw(cells_around(grid))) for _ in range(5))
    box = (
        box.fill_box(low, high, value).fill_sphere(center, 7.5, 77).place(CubeBox.from_dense(model), position)
    )
    grid[tuple(map(slice, low.clip(0), high.clip(0)))] = value
    grid[((np.indices(grid.shape) + 0.5 - center[:, None, None, None]) ** 2).sum(axis=0) <= 7.5**2] = 77
    assert box.set(cell, 5) == CubeBox.from_dense(
        pasted(pasted(grid, model, position), np.full((1, 1, 1), 5), cell)
    )


@given(st.data(), grids)
def test_cropping(data, grid):
    box, cells = CubeBox.from_dense(grid), np.argwhere(grid)
    low, high = np.sort([data.draw(cells_around(grid)) for _ in range(2)], axis=0)
    assert box.cropped(low, high) == CubeBox.from_dense(np.pad(grid, 5)[tuple(map(slice, low + 5, high + 5))])
    tight = (
        grid[tuple(map(slice, cells.min(axis=0), cells.max(axis=0) + 1))] if len(cells) else grid[:0, :0, :0]
    )
    assert box.compact() == CubeBox.from_dense(tight)


@given(grids, seeds)
def test_rays_meet_the_nearest_cell(grid, seed):
    random, box, cells = np.random.default_rng(seed), CubeBox.from_dense(grid), np.argwhere(grid[:, :40, :40])
    box = box.cropped((0, 0, 0), grid[:, :40, :40].shape)
    for _ in range(4):
        origin = random.uniform(-0.7, 1.7, 3) * box.size
        direction = (random.random(3) * box.size - origin) * random.permutation([1, 1, random.integers(2)])
        direction /= np.linalg.norm(direction)
        with np.errstate(divide="ignore"):
            planes = np.array([cells - origin, cells + 1 - origin]) / direction
        entering, leaving = planes.min(axis=0).max(axis=1), planes.max(axis=0).min(axis=1)
        distances = np.where((entering < leaving) & (leaving > 0), entering, np.inf)
        hit = box.raycast(origin, direction * 3)
        if np.isinf(distances).all():
            assert hit is None
            continue
        first = distances.argmin()
        face = np.eye(3)[planes[:, first].min(axis=0).argmax()] * -np.sign(direction) * (distances[first] > 0)
        assert (hit.cell, hit.normal, hit.value) == (tuple(cells[first]), tuple(face), grid[hit.cell])
        assert hit.distance == pytest.approx(max(distances[first], 0))
        assert hit.distance == 0 or box.raycast(origin, direction, hit.distance * 0.999) is None


def test_rays_along_edges_and_across_a_huge_void():
    box = CubeBox.from_voxels([(5, 5, 5), (900_000, 900_000, 900_000)], "#fff")
    assert box.raycast((0, 0, 0), (1, 1, 1)).cell == (5, 5, 5)
    assert box.raycast((7, 7, 7), (1, 1, 1)).distance == pytest.approx(899_993 * 3**0.5)
    assert box.raycast((5, 9, 5), (0, -1, 0))[:3] == ((5, 5, 5), (0, 1, 0), 3)
    assert box.raycast((6, 5.5, 5.5), (1, 0, 0)) is None


@given(grids)
def test_a_snapshot_keeps_everything(grid):
    grid[0] *= np.arange(grid[0].size, dtype=np.uint32).reshape(grid[0].shape)  # thousands of colours
    box = CubeBox.from_dense(grid)
    assert decode_snapshot(encode_snapshot(box)) == box


@given(seeds)
def test_a_damaged_snapshot_is_refused_or_is_a_sound_box(seed):
    random, data = (
        np.random.default_rng(seed),
        encode_snapshot(CubeBox.from_dense(random_grid((40, 3, 3), seed))),
    )
    with pytest.raises(AssetError):
        decode_snapshot(data[: random.integers(len(data))])
    words = np.frombuffer(zlib.decompress(data[len(MAGIC) :]), "<u4").copy()
    words[random.integers(len(words))] = random.choice([0, 1, 2, 9, 40_000, 0xFFFFFFFF])
    try:
        box = decode_snapshot(MAGIC + zlib.compress(words.tobytes()))
    except CubeletError:
        return
    assert np.count_nonzero(box.to_dense()) == box.count


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: CubeBox(Cube.solid(1), (3, 4, 4), 2), InvalidValueError, "past the size"),
        (lambda: CubeBox(Cube(), (5, 1, 1), 2), InvalidValueError, "from 0 to 4"),
        (lambda: CubeBox.empty((1 << 21, 1, 1)), LimitError, "octree levels"),
        (lambda: CubeBox.from_voxels([(-1, 0, 0)], "#fff"), InvalidValueError, "not -1"),
        (lambda: CubeBox.from_voxels([(2, 0, 0)], "#fff", (2, 1, 1)), InvalidValueError, "past the size"),
        (lambda: CubeBox.empty((1, 1, 1)).place_in(Cube(), 3, (0, 0, 0), 0.5), InvalidValueError, "scale"),
        (lambda: CubeBox.empty((1, 1, 1)).place_in(CubeBox.empty(), 3, (0, 0, 0)), InvalidValueError, "Cube"),
        (lambda: CubeBox.empty((1, 1, 1)).place(Cube(), (0, 0, 0)), InvalidValueError, "CubeBox"),
        (lambda: CubeBox.empty((1, 1, 1)).raycast((0, 0, 0), (0, 0, 0)), InvalidValueError, "direction"),
        (lambda: CubeBox.empty((1 << 20,) * 3).fill_sphere((0, 0, 0), 1e5, 1), LimitError, "sphere"),
    ],
)
def test_bad_arguments_name_their_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
