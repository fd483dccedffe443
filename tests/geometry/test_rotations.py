import numpy as np
import pytest
from hypothesis import example, given

from cubelet_core.geometry import rotations as r
from tests.geometry.strategies import (
    angles,
    assert_close,
    directions,
    euler_matrix,
    numbers,
    placement,
    turn,
    vectors,
)


def test_euler_angles_are_the_scene_formats():
    quat = r.quat_from_euler([30, 45, 60])
    assert quat == pytest.approx([0.391904, 0.200562, 0.531976, 0.723317], abs=1e-6)
    assert r.rotate(quat, (1, 0, 0)) == pytest.approx([0.353553, 0.926777, 0.126826], abs=1e-6)
    assert r.euler_from_quat(quat) == pytest.approx([30, 45, 60])


@given(angles)
@example((20, 90, 30))
@example((20, -90, 30))
@example((20, 90 - 1e-6, 30))
def test_angles_quaternions_and_matrices_agree(degrees):
    matrix, quat = euler_matrix(degrees), r.quat_from_euler(degrees)
    assert_close(r.matrix_from_quat(-3 * quat), matrix)
    assert_close(euler_matrix(r.euler_from_quat(quat)), matrix)
    back = r.quat_from_matrix(matrix)
    assert abs(back @ quat) == pytest.approx(1)
    assert back[3] >= 0


@given(directions, numbers, angles, vectors)
def test_products_apply_the_right_hand_rotation_first(axis, degrees, first, point):
    both = r.quat_multiply(r.quat_from_axis_angle(axis, degrees), r.quat_from_euler(first))
    assert_close(r.rotate(both, point), turn(axis, degrees) @ euler_matrix(first) @ point)


@given(directions)
@example((0, 1, 0))
@example((1e-12, -1, 0))
def test_looking_points_z_and_keeps_x_level(direction):
    matrix = r.look_matrix(direction)
    assert_close(matrix[:, 2], direction / np.linalg.norm(direction))
    assert_close(matrix.T @ matrix, np.eye(3))
    assert_close([np.linalg.det(matrix), matrix[1, 0]], [1, 0])
    assert matrix[1, 1] >= 0


@given(vectors, angles, vectors, vectors)
@example((1, 2, 3), (30, 45, 60), (2, 3, 0), (1, 1, 1))
@example((1, 2, 3), (30, 45, 60), (0, -3, 0), (1, 1, 1))
@example((1, 2, 3), (30, 45, 60), (2, -3, 4), (1, 1, 1))
def test_composing_and_decomposing(position, degrees, scale, point):
    expected = placement(position, degrees, scale)
    matrix = r.compose(position, r.quat_from_euler(degrees), scale)
    assert_close(matrix, expected)
    assert_close(r.transform_points(matrix, point), (expected @ (*point, 1))[:3])
    assert_close(r.compose(*r.decompose(expected)), expected)


def test_zeros_mean_no_rotation():
    assert r.normalized((0, 0, 0)).tolist() == [0, 0, 0]
    assert (
        r.matrix_from_quat((0, 0, 0, 0)).tolist() == r.look_matrix((0, 0, 0)).tolist() == np.eye(3).tolist()
    )
    assert r.decompose(np.diag([0, 0, 0, 1]))[1].tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_matrix_that_is_not_finite_spoils_only_itself(bad):
    _, quats, scales = r.decompose([np.diag([bad, 0, 1, 1]), np.diag([2, 3, 0, 1])])
    assert_close([*quats[1], *scales[1]], [0, 0, 0, 1, 2, 3, 0])


@pytest.mark.parametrize("shape", [(0,), (1,), (3,), (4,), (1, 1), (2, 3)])
def test_a_batch_gives_what_each_value_gives(shape):
    chance = np.random.default_rng(1)
    triples, quats = chance.normal(size=(*shape, 3)) * 90, chance.normal(size=(*shape, 4))
    cases = [
        (r.normalized, triples),
        (r.quat_from_euler, triples),
        (r.euler_from_quat, quats),
        (r.matrix_from_quat, quats),
        (r.quat_from_matrix, r.matrix_from_quat(quats)),
        (r.quat_multiply, quats, quats[..., ::-1]),
        (r.quat_from_axis_angle, triples, quats[..., 0]),
        (r.rotate, quats, triples),
        (r.compose, triples, quats, triples),
        (lambda matrix: np.concatenate(r.decompose(matrix), axis=-1), r.compose(triples, quats, triples)),
    ]
    for function, *arguments in cases:
        batch = function(*arguments)
        assert batch.shape[: len(shape)] == shape
        for index in np.ndindex(shape):
            assert_close(batch[index], function(*(argument[index] for argument in arguments)))
