"""Rays that start on, run along or pass through the faces, edges and corners of cells."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from cubelet_core.voxel.box import CubeBox

GREY = "#888888"


def cell_at(origin, direction, time):
    return tuple(math.floor(at + part * time) for at, part in zip(origin, direction, strict=True))


def adjacent(one, other):
    return math.dist(one, other) == 1


def reachable(solid, start, end):
    """The empty cells around an edge or a corner that can be walked to from `start`, towards `end`."""
    around = set(itertools.product(*zip(start, end, strict=True))) - solid - {end}
    reached = {start}
    for cell in sorted(around, key=lambda cell: math.dist(cell, start)):
        if any(adjacent(cell, other) for other in reached):
            reached.add(cell)
    return reached


def modelled(solid, side, origin, direction):
    """In exact arithmetic, when a ray is stopped and each (cell, cell beside it) that may be named for it."""
    planes = [
        (plane - at, part) for at, part in zip(origin, direction, strict=True) for plane in range(side + 1)
    ]
    instant = Fraction(1, 1000)
    for time in sorted({0, *(gap / part for gap, part in planes if gap * part > 0)}):
        before, after = (cell_at(origin, direction, time + offset) for offset in (-instant, instant))
        around = set(itertools.product(*zip(before, after, strict=True)))
        empty = reachable(solid, before, after) if time else around - solid
        faces = {(after, cell) for cell in empty if adjacent(cell, after)}
        if time and not faces and before != after:
            return time, {
                (cell, other) for cell in around & solid for other in empty if adjacent(cell, other)
            }
        if after in solid:
            return time, faces or {(after, after)}
    return None


@pytest.mark.parametrize("seed", range(12))
def test_rays_on_the_lattice_agree_with_exact_arithmetic(seed):
    random = np.random.default_rng(seed)
    block, side = 1 + seed % 2, (4, 8, 5, 6)[seed % 4]  # blocks of two make larger uniform nodes
    marks = np.kron(random.random((side // block,) * 3) < (0.1, 0.3, 0.5)[seed % 3], np.ones((block,) * 3))
    box, solid = CubeBox.from_dense(marks.astype(np.uint32)), set(map(tuple, np.argwhere(marks).tolist()))
    for _ in range(120):
        origin = [Fraction(int(half), 2) for half in random.integers(-1, 2 * side + 2, 3)]
        direction = random.choice([-3, -1, -1, 0, 0, 1, 1, 2], 3).tolist()
        if not any(direction):
            continue
        expected = modelled(solid, side, origin, direction)
        for error in (0, 1e-15):
            start, heading = np.array([origin, direction], float) + random.uniform(-error, error, (2, 3))
            hit = box.raycast(start, heading)
            assert (hit is None) == (expected is None), (origin, direction)
            if hit:
                assert hit.distance == pytest.approx(expected[0] * math.hypot(*direction)), (
                    origin,
                    direction,
                )
                assert (hit.cell, tuple(np.add(hit.cell, hit.normal))) in expected[1], (origin, direction)


@pytest.mark.parametrize("normal", [*np.eye(3), *-np.eye(3)])
def test_a_ray_from_a_face_hits_it_only_when_it_heads_in(normal):
    box = CubeBox.empty((4, 4, 4)).set((1, 1, 1), GREY)
    assert box.raycast(1.5 + normal / 2, normal) is None
    assert box.raycast(1.5 + normal / 2, -normal)[:3] == ((1, 1, 1), tuple(normal), 0)


def test_a_ray_passes_one_cells_edge_but_not_between_two():
    for cell in ((1, 0, 0), (0, 1, 0)):
        assert CubeBox.from_voxels([cell], GREY).raycast((0.5, 0.5, 0.5), (1, 1, 0)) is None
    wall = CubeBox.from_voxels([(1, 0, 0), (0, 1, 0)], GREY)
    assert wall.raycast((0.5, 0.5, 0.5), (1, 1, 0)).distance == pytest.approx(0.5**0.5)
