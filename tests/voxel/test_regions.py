"""Regions, their faces and their boxes, against dense arrays."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import quat_from_euler, rotate
from cubelet_core.voxel import colliders
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.colliders import VoxelColliderBuilder
from cubelet_core.voxel.coords import CubeCoord
from cubelet_core.voxel.faces import NORMALS
from cubelet_core.voxel.regions import IntersectionRegion, rim_cubes, traverse_faces_in_region

seeds = st.integers(0, 2**32 - 1)
quick = settings(max_examples=25)


def scattered(chance):
    """Blocks, holes and noise in two colours, over several chunks."""
    marks = np.zeros(chance.integers(1, (70, 40, 40)), np.uint32)
    for value in (1, 2, 0, 1):
        marks[tuple(slice(*sorted(chance.integers(-8, side + 30, 2).clip(0))) for side in marks.shape)] = (
            value
        )
    marks[tuple(chance.integers(0, marks.shape, (20, 3)).T)] = chance.integers(0, 3, 20)
    return marks != 0, CubeBox.from_dense(np.where(marks, 0xFF000000 + marks, 0))


def exposed(filled):
    """Rows of a cell and a direction."""
    padded = np.pad(filled, 1)
    found = [np.argwhere(padded & ~np.roll(padded, -normal, (0, 1, 2))) - 1 for normal in NORMALS]
    return np.concatenate([np.c_[cells, np.full(len(cells), way)] for way, cells in enumerate(found)])


def unit_faces(faces):
    rows = []
    for corners, way in zip(faces.corners(), faces.directions.tolist(), strict=True):
        low = corners.min(axis=0) - (NORMALS[way] > 0)
        rows += [
            (*cell, way)
            for cell in product(*map(range, low, np.maximum(low + np.ptp(corners, axis=0), low + 1)))
        ]
    return sorted(rows)


@given(seeds, st.integers(0, 6))
def test_a_region_holds_every_point_of_the_box_that_is_in_the_cube(seed, depth):
    chance = np.random.default_rng(seed)
    position, scale, turn = (
        chance.normal(size=3),
        chance.uniform(0.5, 3, 3),
        quat_from_euler(chance.uniform(0, 360, 3)),
    )
    middle, halves = (
        position + rotate(turn, scale * chance.uniform(-0.1, 1.1, 3)),
        10 ** chance.uniform(-2.5, 0, 3),
    )
    box = Aabb(middle - halves, middle + halves)
    region = IntersectionRegion.from_aabb(box, position, scale, depth, turn)
    points = np.concatenate([box.corners(), chance.uniform(box.min, box.max, (300, 3))])
    local = rotate(turn * (-1, -1, -1, 1), points - position) / scale
    local = local[((local >= 0) & (local < 1)).all(axis=1)]
    if len(local):
        coords = {coord.position for coord in region.iter_coords()}
        assert 1 <= len(coords) == region.octant_count() <= 8
        assert region.coord.depth <= depth
        assert {*map(tuple, (local * 2**region.coord.depth).astype(int).tolist())} <= coords


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.3, 0.35, IntersectionRegion(CubeCoord((2, 2, 2), 3))),
        (0.25, 0.3, IntersectionRegion(CubeCoord((1, 1, 1), 3), (2, 2, 2))),  # it touches the octant below
        (0.3, 0.6, IntersectionRegion(CubeCoord((1, 1, 1), 2), (2, 2, 2))),  # three octants wide
        (1, 2, IntersectionRegion(CubeCoord((7, 7, 7), 3))),
        (-1e300, 1e300, IntersectionRegion(CubeCoord((0, 0, 0), 1), (2, 2, 2))),
        (1.01, 2, None),
    ],
)
def test_the_region_of_a_box(low, high, expected):
    assert IntersectionRegion.from_aabb(Aabb([low] * 3, [high] * 3), depth=3) == expected


def test_bad_regions_are_refused():
    for make in (
        lambda: IntersectionRegion(CubeCoord((0, 0, 0), 2), (3, 1, 1)),
        lambda: IntersectionRegion(CubeCoord((3, 0, 0), 2), (2, 1, 1)),
        lambda: IntersectionRegion.from_aabb(Aabb((0, 0, np.nan), (1, 1, 1))),
        lambda: IntersectionRegion.from_aabb(Aabb.unit(), cube_scale=0),
    ):
        with pytest.raises(InvalidValueError):
            make()


@quick
@given(seeds)
def test_a_region_has_each_face_of_its_cells_once(seed):
    chance = np.random.default_rng(seed)
    filled, box = scattered(chance)
    corners = np.sort(chance.uniform(0, filled.shape, (2, 3)), axis=0)
    region = IntersectionRegion.from_aabb(Aabb(*corners), cube_scale=2**box.depth)
    (low, high), every = region.cells(box.depth), exposed(filled)
    assert (low <= corners[0]).all()
    assert (high >= corners[1]).all()
    wanted = every[((every[:, :3] >= low) & (every[:, :3] < high)).all(axis=1)]
    assert unit_faces(traverse_faces_in_region(box, region)) == sorted(map(tuple, wanted.tolist()))


@quick
@given(seeds, st.sampled_from([1, 1 << 18]))
def test_a_collider_fills_the_cells_exactly(seed, at_once):
    filled, box = scattered(np.random.default_rng(seed))
    builder = VoxelColliderBuilder.from_cube(box)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(colliders, "_AT_ONCE", at_once)
        boxes = builder.boxes()
    covered = np.zeros(filled.shape, int)
    for low, high in boxes:
        covered[tuple(map(slice, low, high))] += 1
    assert (covered == filled).all()
    points, faces, normals = builder.triangles()
    a, b, c = points[faces.T]
    assert (np.sign(np.cross(b - a, c - a)) == normals[faces[:, 0]]).all()
    assert np.linalg.det(points[faces].astype(float)).sum() / 6 == pytest.approx(filled.sum())


@quick
@given(seeds)
def test_no_cube_with_a_face_is_passed_over(seed):
    chance = np.random.default_rng(seed)
    filled, box = scattered(chance)
    low, high = np.sort(chance.integers(0, 9, (2, 3)), axis=0) * 8 + np.array([[-16], [8]])
    found = list(rim_cubes(box, tuple(low.clip(0).tolist()), tuple(high.tolist()), 8))
    cells = exposed(filled)[:, :3]
    assert len(found) == len({*found})
    assert {*map(tuple, (cells[((cells >= low) & (cells < high)).all(axis=1)] // 8).tolist())} <= {*found}


def test_the_inside_of_a_uniform_node_is_passed_over():
    solid = CubeBox.empty((128, 128, 128)).fill_box((0, 0, 0), (128, 128, 128), "#ffffff")
    assert len({*rim_cubes(solid, (0, 0, 0), solid.size, 8)}) == 16**3 - 14**3
    assert VoxelColliderBuilder.from_cube(solid).fewest_boxes().tolist() == [[[0, 0, 0], [128, 128, 128]]]
