"""The faces and boxes of a voxel region, against a count of its cells."""

from itertools import product

import numpy as np
import pytest

from cubelet_core.physics.bitboards import Bitboard
from cubelet_core.physics.bricks import CellBricks
from cubelet_core.voxel.box import CubeBox


def cells_of(low, high):
    return product(*map(range, low, high))


@pytest.mark.parametrize("share", [0.1, 0.5, 0.95])
def test_a_bitboard_covers_each_exposed_face_and_each_cell_once(share):
    filled = np.random.default_rng(0).random((10, 10, 10)) < share
    own = [tuple(cell) for cell in np.argwhere(filled[1:-1, 1:-1, 1:-1]).tolist()]
    board = Bitboard(filled)
    assert sorted(cell for box in board.boxes().tolist() for cell in cells_of(*box)) == own

    ways = [tuple(way) for way in np.concatenate([np.eye(3, dtype=int), -np.eye(3, dtype=int)]).tolist()]
    exposed = [(cell, way) for cell in own for way in ways if not filled[tuple(np.add(cell, way) + 1)]]
    points, faces, normals = board.triangles()
    a, b, c = points[faces.T]
    assert (np.sign(np.cross(b - a, c - a)) == normals[faces[:, 0]]).all()
    found = [
        (cell, tuple(way.tolist()))
        for quad, way in zip(points.reshape(-1, 4, 3), normals[::4], strict=True)
        for cell in cells_of(quad.min(axis=0) - (way > 0), quad.max(axis=0) + (way < 0))
    ]
    assert sorted(found) == sorted(exposed)


def test_a_window_runs_across_bricks_and_beyond_the_box():
    box = CubeBox.empty((40, 20, 18)).fill_box((0, 3, 10), (33, 17, 18), "#808080")
    expected = np.zeros((43, 22, 22), np.bool_)
    expected[1:34, 4:18, 11:19] = True
    assert (CellBricks(box).window((-1, -1, -1), (42, 21, 21)) == expected).all()
