import colorsys

import numpy as np
import pytest

from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.rotations import matrix_from_quat, normalized
from cubelet_core.voxel.fabric import FabricCube
from cubelet_core.voxel.sdf.contour import contour
from cubelet_core.voxel.sdf.field import SdfCollider
from tests.voxel.sdf_solids import ball, open_edges

POINTS = np.random.default_rng(3).uniform(-1, 1, (120, 3))


@pytest.fixture(scope="module")
def lumpy():
    return FabricCube(4, seed=5)


def test_without_noise_it_is_a_ball_of_the_surface_radius():
    fabric, points = FabricCube(10, surface_radius=0.6, magnitude_noise=()), 9 * POINTS
    assert isinstance(fabric, SdfCollider)
    assert fabric.sdf(points) == pytest.approx(ball(points, 3), abs=1e-5)
    assert fabric.normal(points) == pytest.approx(normalized(points), abs=2e-3)
    assert fabric.sdf((0, 0, 0)) == pytest.approx(-3)
    lengths = np.linalg.norm(fabric.sample([(0, 0, 0), (0, 3, 0), (4, 0, 0), (5, 5, 5)]), axis=1)
    assert lengths == pytest.approx([0.5, 1, 1.5, 2])


def test_distances_are_those_that_brute_force_finds(lumpy):
    cloud, points = contour(lumpy.field, 50).points, 2.5 * POINTS
    assert np.linalg.norm(lumpy.sample(cloud), axis=1) == pytest.approx(1, abs=1e-5)
    nearest = np.array([np.linalg.norm(cloud - point, axis=1).min() for point in points])
    distances = lumpy.sdf(points)
    assert (np.abs(distances) <= nearest + 0.001).all()
    # No point of the surface is nearer, and one lies just that far back along the normal.
    feet = points - distances[:, None] * lumpy.normal(points)
    assert np.linalg.norm(lumpy.sample(feet), axis=1) == pytest.approx(1, abs=0.001)
    assert ((distances < 0) == (np.linalg.norm(lumpy.sample(points), axis=1) < 1)).all()
    assert 5 < (distances < 0).sum() < 60


def test_the_surface_is_closed_and_has_no_steps_between_cells(lumpy):
    surface = contour(lumpy.field, 16)
    assert not open_edges(surface.points[surface.faces])
    assert np.ptp(ball(surface.points)) > 0.2
    along = np.linspace(-1.5, 1.5, 3001)[:, None] * (1, 0.3, 0.2) + (0, 0.8, 0)
    assert np.abs(np.diff(lumpy.field.sdf(along), 2)).max() < 50 * 0.001**2


def test_noise_is_inherited_by_deeper_levels():
    shallow, deep = (FabricCube(depth=depth, magnitude_noise=(0.3, 0.3)).field for depth in (2, 6))
    assert deep.sdf(POINTS) == pytest.approx(shallow.sdf(POINTS))
    assert np.abs(deep.sdf(POINTS) - ball(POINTS)).max() > 0.03


def test_the_seed_decides_the_noise():
    first, again, other = (FabricCube(seed=seed).sample(POINTS) for seed in (-1, -1, 2))
    assert (first == again).all()
    assert np.abs(first - other).mean() > 0.05


def test_each_child_turns_a_quarter_about_z_y_and_x():
    def turn(x, y, z):
        return (
            np.array([[0, -z, 0], [z, 0, 0], [0, 0, 1]])
            @ np.array([[0, 0, y], [0, 1, 0], [-y, 0, 0]])
            @ np.array([[1, 0, 0], [0, 0, -x], [0, x, 0]])
        )

    fabric = FabricCube(rotation_noise=())
    for point in POINTS[:20]:
        expected = turn(*np.sign(point)) @ turn(*np.sign(point - np.sign(point) / 2))
        assert matrix_from_quat(fabric.sample(point, depth=2)) == pytest.approx(expected, abs=1e-9)


def test_colour_comes_from_the_rotation(lumpy):
    for color, quat in zip(lumpy.color(POINTS), normalized(lumpy.sample(POINTS)), strict=True):
        (x, y, z), angle = normalized(quat[:3]), 2 * np.arccos(quat[3])
        hue, value = np.arctan2(y, x) / (2 * np.pi) + 0.5, (1 + np.cos(angle)) / 2
        assert color == pytest.approx(colorsys.hsv_to_rgb(hue, max(abs(z), 0.2), max(value, 0.3)))


def test_results_keep_the_shape_of_the_points(lumpy):
    for shape in [(), (0,), (2, 4)]:
        points = np.full((*shape, 3), 0.5)
        results = lumpy.sdf(points), lumpy.normal(points), lumpy.sample(points), lumpy.color(points)
        assert [result.shape for result in results] == [shape, (*shape, 3), (*shape, 4), (*shape, 3)]


@pytest.mark.parametrize(
    "options",
    [
        {"size": 0},
        {"size": "2"},
        {"depth": 30},
        {"depth": 2.5},
        {"root_magnitude": 1},
        {"boundary_magnitude": 1},
        {"surface_radius": np.nan},
        {"magnitude_noise": 0.1},
        {"rotation_noise": [-1]},
        {"seed": None},
    ],
)
def test_bad_parameters_are_named(options):
    with pytest.raises(InvalidValueError, match=next(iter(options)).replace("_", " ")):
        FabricCube(**options)


@pytest.mark.parametrize("points", [(1, 2), [(0, 0, np.nan)], "here", 3, [(1, 2, 3), (1,)]])
def test_bad_points_are_refused(lumpy, points):
    with pytest.raises(InvalidValueError, match="rows of three numbers"):
        lumpy.sdf(points)
