"""Random geometry, and plain arithmetic to check it against."""

import numpy as np
from hypothesis import strategies as st

numbers = st.integers(-10_000, 10_000).map(lambda hundredths: hundredths / 100)
vectors = st.tuples(numbers, numbers, numbers)
directions = vectors.filter(any)
angles = st.tuples(*[st.sampled_from([0, 90, -90, 180]) | st.floats(-360, 360)] * 3)


def turn(axis, degrees):
    """Rodrigues' rotation matrix."""
    cross = np.cross(np.eye(3), np.divide(axis, np.linalg.norm(axis)))
    angle = np.radians(degrees)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def euler_matrix(degrees):
    x, y, z = map(turn, np.eye(3), degrees)
    return x @ y @ z


def placement(position, degrees, scale):
    """The 4x4 matrix T·R·S."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = euler_matrix(degrees) @ np.diag(scale), position
    return matrix


def assert_close(found, expected, tolerance=1e-7):
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
