"""Dense arrays to hold the octree against, from one cell to several bricks."""

import numpy as np
from hypothesis import strategies as st

VALUES = np.array([0, 0xFF0000FF, 0xFF20C040, 0xFFFFFFFF, 1], np.uint32)
values = st.sampled_from(VALUES.tolist())


def random_grid(shape, seed):
    """Boxes, which make large uniform nodes, and a patch of noise, which makes the finest ones."""
    random = np.random.default_rng(seed)
    grid = np.full(shape, VALUES[random.integers(4) // 3], np.uint32)

    def region(step):
        starts = [random.integers(side) // step * step for side in shape]
        return tuple(
            slice(start, start + random.integers(1, side + 1) // step * step)
            for start, side in zip(starts, shape, strict=True)
        )

    for step in random.choice([1, 1, 4, 32], random.integers(7)):
        grid[region(step)] = random.choice(VALUES)
    if random.integers(4):
        patch = grid[region(1)][:14, :14, :14]
        patch[...] = random.choice(VALUES, patch.shape, p=[0.5, 0.3, 0.1, 0.05, 0.05])
    return grid


sides = st.one_of(st.integers(1, 9), st.sampled_from([31, 32, 33, 40, 64, 70]))
seeds = st.integers(0, 1 << 20)
grids = st.builds(random_grid, st.tuples(sides, sides, sides), seeds)
depths = st.integers(0, 6)


def cubic_grids(depth):
    return st.builds(random_grid, st.just((1 << depth,) * 3), seeds)


cubics = depths.flatmap(cubic_grids)


def depth_of(grid):
    return (max(grid.shape) - 1).bit_length()


def cells_around(grid, margin=5):
    return st.tuples(*(st.integers(-margin, side + margin) for side in grid.shape))


def enlarged(grid, times):
    return grid.repeat(times, 0).repeat(times, 1).repeat(times, 2)


def halved(grid):
    """Each eight cells as their commonest value that is not 0; of equals, the first by x + 2y + 4z."""
    grid = np.pad(grid, [(0, side % 2) for side in grid.shape])
    children = [grid[i & 1 :: 2, i >> 1 & 1 :: 2, i >> 2 :: 2] for i in range(8)]
    best, most = np.zeros_like(children[0]), np.zeros(children[0].shape, int)
    for child in children:
        votes = sum(child == other for other in children) * (child != 0)
        best, most = np.where(votes > most, child, best), np.maximum(votes, most)
    return best


def pasted(target, model, position):
    result = target.copy()
    cells = np.argwhere(model)
    moved = cells + position
    inside = ((moved >= 0) & (moved < target.shape)).all(axis=1)
    result[tuple(moved[inside].T)] = model[tuple(cells[inside].T)]
    return result


def exposed(grid, normal):
    """Which cells are occupied and have an empty neighbour towards `normal`."""
    beyond = np.roll(np.pad(grid, 1), np.negative(normal), (0, 1, 2))[1:-1, 1:-1, 1:-1]
    return (grid != 0) & (beyond == 0)
