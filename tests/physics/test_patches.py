"""The faces and boxes of a voxel region, against a count of its cells."""

from itertools import product

import numpy as np
import pytest

from cubelet_core.physics._kernels import exposed_faces, filling_boxes
from cubelet_core.physics.bricks import solid_cells
from cubelet_core.voxel.box import CubeBox


def cells_of(low, high):
    return product(*map(range, low, high))


@pytest.mark.parametrize(("side", "share"), [(3, 1), (10, 0), (10, 0.1), (10, 0.5), (10, 0.95), (34, 0.995)])
def test_each_exposed_face_and_each_cell_is_covered_once(side, share):
    filled = (np.random.default_rng(0).random((side,) * 3) < share).view(np.uint8)
    own = [tuple(cell) for cell in np.argwhere(filled[1:-1, 1:-1, 1:-1]).tolist()]
    assert sorted(cell for box in filling_boxes(filled).tolist() for cell in cells_of(*box)) == own

    ways = [tuple(way) for way in np.concatenate([np.eye(3, dtype=int), -np.eye(3, dtype=int)]).tolist()]
    covered = {way: np.roll(filled, np.negative(way), (0, 1, 2))[1:-1, 1:-1, 1:-1] for way in ways}
    exposed = [(cell, way) for cell in own for way in ways if not covered[way][cell]]
    points, faces, has_edges = exposed_faces(filled, (5, 6, 7), (0.5, 1, 2), 0.125)
    a, b, c = points[faces.T]
    normals = np.sign(np.cross(b - a, c - a)).astype(int)
    assert (normals[::2] == normals[1::2]).all()
    quads = (points.reshape(-1, 4, 3) - 0.125 * normals[::2, None] - (5, 6, 7)) / (0.5, 1, 2)
    assert (quads % 1 == 0).all()
    found = [
        (cell, tuple(way.tolist()))
        for quad, way in zip(quads.astype(int), normals[::2], strict=True)
        for cell in cells_of(quad.min(axis=0) - (way > 0), quad.max(axis=0) + (way < 0))
    ]
    assert sorted(found) == sorted(exposed)
    assert has_edges == bool(exposed)


def test_a_plate_is_two_rectangles_without_an_edge_and_one_box():
    filled = np.zeros((10, 10, 10), np.uint8)
    filled[:, 3:6] = 1
    _, faces, has_edges = exposed_faces(filled, (0, 0, 0), (1, 1, 1), 0)
    assert (len(faces), has_edges, filling_boxes(filled).tolist()) == (4, False, [[[0, 2, 0], [8, 5, 8]]])


@pytest.mark.parametrize("size", [(3, 2, 4), (40, 20, 18), (130, 70, 66)])
def test_dense_cells_run_across_nodes_and_beyond_the_box(size):
    chance, box, expected = np.random.default_rng(0), CubeBox.empty(size), np.zeros(size, np.uint8)
    for color in ("#808080", None, "#ff0000") * 4:
        low, high = np.sort(chance.integers(0, np.add(size, 1), (2, 3)), axis=0).tolist()
        box, expected[tuple(map(slice, low, high))] = box.fill_box(low, high, color), bool(color)
    expected = np.pad(expected, 40)
    for x, y, z in chance.integers(-12, size, (30, 3)).tolist():
        for side in (10, 34):
            assert (
                solid_cells(box, (x, y, z), side)
                == expected[x + 40 :, y + 40 :, z + 40 :][(slice(side),) * 3]
            ).all()
