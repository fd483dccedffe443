import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cubelet_core.errors import InvalidValueError, LimitError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.voxel.sdf.contour import contour, face_normals, shaded
from cubelet_core.voxel.sdf.field import Field, SdfCollider
from cubelet_core.voxel.sdf.rays import cast_rays
from cubelet_core.voxel.sdf.refining import refined
from tests.voxel.sdf_solids import VOLUMES, ball, block, field, open_edges, ring, volume

POINTS = np.random.default_rng(1).uniform(-0.7, 0.7, (50, 3))


@pytest.mark.parametrize(
    "function",
    [
        ball,
        lambda p: np.linalg.norm(p) - 0.8,
        lambda p: math.sqrt(p[0] ** 2 + p[1] ** 2 + p[2] ** 2) - 0.8,
        lambda p: np.sqrt(p[0] ** 2 + p[1] ** 2 + p[2] ** 2) - 0.8,
        lambda p: np.linalg.norm(p, axis=1, keepdims=True) - 0.8,
        lambda p: ball(p).tolist(),
        lambda p: np.sqrt(np.square(p, out=p).sum(axis=1)) - 0.8,
    ],
)
def test_a_function_of_one_point_or_of_many_gives_the_same_field(function):
    solid, points = field(function), POINTS.copy()
    assert isinstance(solid, SdfCollider)
    assert solid.sdf(points) == pytest.approx(ball(POINTS))
    assert solid.normal(points) == pytest.approx(POINTS / ball(POINTS, 0)[:, None], abs=1e-6)
    assert (points == POINTS).all()


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda p: p, r"gave shape \(5, 3\) and not \(5,\); and for a single point.* \(3,\) and not \(\)"),
        (lambda p: None, r"gave \[None\] where a number belongs"),
        (lambda p: ball(p) < 0, "where a number belongs"),
        (lambda x, y, z: x, "raised TypeError.*missing 2 required"),
        (lambda p: np.sqrt(p[:, 0]), r"sdf is nan at \[-0\.\d+, "),
        (lambda p: np.where(p[:, 1] > 0.9, np.inf, 1), "sdf is inf at"),
    ],
)
def test_a_faulty_function_is_told_what_it_did(function, cause):
    with pytest.raises(InvalidValueError, match=cause):
        contour(field(function), 8)


@pytest.mark.parametrize("high", [(1, 0, 1), (1, -1, 1), (1, np.inf, 1), (1, np.nan, 1), (1e7, 1, 1)])
def test_bounds_must_hold_something(high):
    with pytest.raises(InvalidValueError, match="bounds must span"):
        Field(ball, Aabb((0, 0, 0), high))


def test_a_lattice_past_the_limit_is_refused():
    with pytest.raises(LimitError, match="resolution 4096"):
        contour(field(ball), 4096)


def test_a_patch_past_the_limit_is_refused():
    surface = contour(field(ball), 20)
    with pytest.raises(LimitError, match="too rough for its resolution"):
        refined(surface.field, surface.points, surface.faces, 1e-7)


@pytest.mark.parametrize("function", [ball, ring, block])
def test_patches_lie_on_the_surface_and_meet_without_cracks(function):
    solid = field(function)
    surface = contour(solid, 14)
    assert not open_edges(surface.points[surface.faces])
    dealt = np.random.default_rng(0).integers(0, 7, len(surface.faces))  # so most edges are between patches
    patches = [refined(solid, surface.points, surface.faces[dealt == hand], 0.001) for hand in range(7)]
    corners = np.concatenate([points[faces] for points, faces in patches])
    assert not open_edges(corners)
    assert np.abs(function(corners.reshape(-1, 3))).max() < 1e-5
    assert np.abs(function(corners.mean(axis=1))).max() < 0.002
    assert volume(corners) == pytest.approx(VOLUMES[function], rel=0.005)


def test_flat_faces_are_not_split_and_keep_their_sharp_edges():
    surface = contour(field(block), 10)
    assert len(refined(surface.field, surface.points, surface.faces, 0.001)[1]) == len(surface.faces)
    mesh = shaded(surface)
    assert mesh.bounds.max == pytest.approx((0.7, 0.5, 0.6), abs=1e-5)
    facing = face_normals(mesh.positions, mesh.indices)
    assert np.einsum("tij,tj->ti", mesh.normals[mesh.indices], facing).min() > 0.99


def test_a_solid_is_closed_at_its_bounds_and_never_asked_beyond_them():
    def ground(points):
        assert np.abs(points).max() <= 1
        return points[:, 1]

    surface = contour(field(ground), 8)
    assert volume(surface.points[surface.faces]) == pytest.approx(2 * 1 * 2, rel=1e-3)


@pytest.mark.parametrize(
    "function",
    [lambda p: 1e6 * ball(p), lambda p: 1e-6 * ball(p), lambda p: (p**2).sum(axis=1) - 0.64],
)
def test_values_need_not_be_distances(function):
    surface = contour(field(function), 10)
    points, faces = refined(surface.field, surface.points, surface.faces, 0.001)
    assert np.abs(ball(points)).max() < 1e-5
    assert np.abs(ball(points[faces].mean(axis=1))).max() < 0.002


def test_an_own_normal_shades_the_surface_and_must_point_outwards():
    leaning = shaded(contour(field(ball, normal=lambda p: p + np.array([0.05, 0, 0])), 24))
    expected = leaning.positions + np.array([0.05, 0, 0])
    assert leaning.normals == pytest.approx(expected / ball(expected, 0)[:, None], abs=1e-5)
    with pytest.raises(InvalidValueError, match="points inwards"):
        shaded(contour(field(ball, normal=lambda p: -p), 8))


def test_a_field_with_no_inside_has_no_surface():
    surface = contour(field(lambda p: ball(p) + 2), 8)
    assert (surface.faces.shape, surface.faces_near(Aabb.unit()).shape) == ((0, 3), (0, 3))


RING = contour(field(ring), 12)
triples = st.tuples(*[st.floats(-1, 1)] * 3)


@settings(max_examples=40)
@given(triples, triples)
def test_faces_near_a_box_are_those_that_brute_force_finds(a, b):
    box, corners = Aabb.around([a, b]), RING.points[RING.faces]
    meeting = ((corners.min(axis=1) <= box.max) & (corners.max(axis=1) >= box.min)).all(axis=1)
    assert sorted(RING.faces_near(box).tolist()) == sorted(RING.faces[meeting].tolist())


@pytest.mark.parametrize("function", [ball, lambda p: 20 * ball(p), lambda p: np.expm1(4 * ball(p))])
def test_rays_hit_a_ball_where_the_quadratic_says(function):
    rng = np.random.default_rng(2)
    origins = rng.uniform(-4, 4, (400, 3))
    directions = (rng.uniform(-0.9, 0.9, (400, 3)) - origins) * rng.uniform(-0.3, 2, (400, 1))
    a, b, c = (directions**2).sum(1), (origins * directions).sum(1), (origins**2).sum(1) - 0.64
    roots = (-b - np.sqrt((b * b - a * c).clip(0))) / a
    expected = np.where((b * b > a * c) & (roots >= 0) & (roots <= 3), roots, np.inf)
    surface = contour(field(function), 16)
    found = cast_rays(surface.field, origins, directions, 3, 0.005, 2 * surface.steepness)
    assert 100 < np.isfinite(expected).sum() < 300
    assert found == pytest.approx(expected, abs=1e-5)


def test_a_ray_from_inside_hits_only_after_it_has_come_out():
    origins = np.array([[-0.6, 0, 0], [-0.6, 0, 0], [0, 1e9, 0.6], [0, 5, 0]])
    directions = np.array([[1.0, 0, 0], [-1, 0, 0], [0, -1, 0], [0, -1, 0]])
    found = cast_rays(field(ring), origins, directions, np.inf, 0.01)
    assert found == pytest.approx([0.6 + 0.35, np.inf, 1e9 - 0.25, np.inf], abs=1e-5, rel=0)
