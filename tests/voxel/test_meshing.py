import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cubelet_core.errors import LimitError
from cubelet_core.voxel import meshing
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.chunks import changed_boxes, surface_chunks, touched_chunks
from cubelet_core.voxel.cube import Cube
from cubelet_core.voxel.faces import NORMALS, faces_in
from cubelet_core.voxel.meshing import box_mesh, chunk_meshes
from tests.voxel.grids import cells_around, exposed, grids, random_grid, seeds, values

quick = settings(max_examples=40)


@quick
@given(st.data(), grids, st.booleans())
def test_faces_cover_each_exposed_side_of_a_region_once(data, grid, shaded):
    low, high = np.sort([data.draw(cells_around(grid, 9)) for _ in range(2)], axis=0)
    faces = faces_in(CubeBox.from_dense(grid), low, high, shaded)
    painted, wanted = np.zeros((6, *grid.shape), np.int64), np.zeros_like(grid)
    for cell, direction, value, corners in zip(
        faces.cells, faces.directions, faces.values, faces.corners(), strict=True
    ):
        painted[direction][tuple(map(slice, cell, cell + np.maximum(np.ptp(corners, axis=0), 1)))] += value
    region = tuple(map(slice, low.clip(0), high.clip(0)))
    wanted[region] = grid[region]
    assert (painted == [wanted * exposed(grid, normal) for normal in NORMALS]).all()
    assert faces.area == np.count_nonzero(painted)


@pytest.mark.parametrize("seed", range(4))
def test_repeated_chunks_are_meshed_as_they_would_be_one_by_one(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    tile = np.where(rng.random((32, 32, 32)) < 0.002, 0, 7) if seed % 2 else np.full((32, 32, 32), 7)
    grid = np.tile(tile, (3, 2, 3))[:, :40]
    grid[tuple(rng.choice([31, 32, 39], (3, 6)))] = 0
    box = CubeBox.from_dense(grid)
    meshing._meshes_among.cache_clear()
    shared = box_mesh(box)
    assert meshing._meshes_among.cache_info().misses
    monkeypatch.setattr(meshing, "_repeated_surroundings", lambda box, chunk: None)
    alone = box_mesh(box)
    for name in ("positions", "indices", "colors"):
        assert np.array_equal(getattr(shared, name), getattr(alone, name))


@quick
@given(grids, st.booleans())
def test_a_mesh_has_the_arrays_area_and_volume_and_no_open_edge(grid, shaded):
    mesh = box_mesh(CubeBox.from_dense(grid), shaded)
    a, b, c = mesh.positions.astype(np.int64)[mesh.indices.T]
    doubled = np.cross(b - a, c - a)
    assert (np.count_nonzero(doubled, axis=1) == 1).all()
    for normal in NORMALS:
        assert (doubled @ normal).clip(0).sum() == 2 * exposed(grid, normal).sum()
    assert (a * doubled).sum() == 6 * np.count_nonzero(grid)
    # Each edge is walked back between the very same two points, which a T-junction's long edge is not.
    starts = np.concatenate([a, b, c]) @ (1, 1 << 8, 1 << 16)
    ends = np.roll(starts, -len(a))
    assert (np.sort(starts << 24 | ends) == np.sort(ends << 24 | starts)).all()


def test_like_faces_merge():
    slab = CubeBox.from_dense(np.full((30, 2, 17), 5))
    assert box_mesh(slab).triangle_count == 12
    assert len(faces_in(slab.fill_box((0, 0, 0), (10, 2, 17), 6), (0, 0, 0), slab.size).values) == 10


@settings(max_examples=15)
@given(seeds)
def test_merging_keeps_the_shade_of_every_cells_corner(seed):
    filled = random_grid((9, 9, 9), seed) != 0
    faces, padded = faces_in(CubeBox.from_dense(filled), (0, 0, 0), (9, 9, 9), True), np.pad(filled, 1)
    for corners, direction, (width, height), levels in zip(
        faces.corners(), faces.directions, faces.spans, faces.occlusion, strict=True
    ):
        u, v = (corners[1] - corners[0]) // width, (corners[3] - corners[0]) // height
        for i, j in np.ndindex(width, height):
            front = (
                np.floor(corners[0] + (i + 0.5) * u + (j + 0.5) * v + NORMALS[direction] / 2).astype(int) + 1
            )
            for du, dv in np.ndindex(2, 2):
                along, across = (2 * du - 1) * u, (2 * dv - 1) * v
                one, other, between = (
                    int(padded[tuple(front + step)]) for step in (along, across, along + across)
                )
                s, t = (i + du) / width, (j + dv) / height
                blended = levels @ [(1 - s) * (1 - t), s * (1 - t), s * t, (1 - s) * t]
                assert abs(blended - (3 if one and other else one + other + between)) < 1e-9


def test_vertices_have_linear_colours_and_darken_at_the_foot_of_a_wall():
    box = CubeBox.empty((5, 2, 5)).fill_box((0, 0, 0), (5, 1, 5), (255, 128, 0)).set((2, 1, 2), (255, 128, 0))
    assert np.allclose(box_mesh(box, False).colors, (1, 0.21586, 0, 1), atol=1e-5)
    mesh = box_mesh(box)
    dark = mesh.positions[mesh.colors[:, 0] < 1]
    assert set(map(tuple, dark.tolist())) == {(2, 1, 2), (2, 1, 3), (3, 1, 2), (3, 1, 3)}


@quick
@given(st.data(), grids, values, st.floats(0, 4))
def test_only_touched_chunks_change(data, grid, value, radius):
    before = CubeBox.from_dense(grid)
    center = [data.draw(st.sampled_from([0, 29, 31, 32, 33, 35])) % side + 0.5 for side in grid.shape]
    after = before.fill_sphere(center, radius, value)
    differs, covered = after.to_dense() != grid, np.zeros(grid.shape, bool)
    for low, high in changed_boxes(before, after):
        covered[tuple(map(slice, low, high))] = True
        assert differs[tuple(map(slice, low, high))].any()
    assert covered[differs].all()
    for chunk in set(np.ndindex(3, 3, 3)) - touched_chunks(before, after, 99):
        old, new = (chunk_meshes(box, chunk).opaque for box in (before, after))
        assert all(
            np.array_equal(getattr(old, name), getattr(new, name))
            for name in ("positions", "indices", "colors")
        )


def test_an_edit_inside_a_chunk_touches_that_chunk_alone():
    solid = CubeBox(Cube.solid(1), (1024,) * 3)
    assert touched_chunks(solid, solid.set((40, 70, 100), None), 99) == {(1, 2, 3)}
    assert touched_chunks(solid, solid.set((32, 70, 100), None), 99) == {(0, 2, 3), (1, 2, 3)}
    assert touched_chunks(solid, CubeBox.empty((4, 4, 4)), 99) is None


def test_the_inside_of_solid_rock_has_no_chunks_and_too_large_a_surface_is_refused():
    assert len(surface_chunks(CubeBox(Cube.solid(1), (1024,) * 3))) == 32**3 - 30**3
    with pytest.raises(LimitError, match="surface"):
        box_mesh(CubeBox(Cube.solid(1), (1 << 20,) * 3))
