from math import cos, hypot, pi, sin, sqrt

import numpy as np
import pytest

from cubelet_core.errors import InvalidValueError, LimitError
from cubelet_core.geometry.primitives import PRIMITIVE_NAMES, primitive, sphere
from tests.geometry.solids import area_vectors, corners, directed_edges, is_closed, volume

PHI = (1 + sqrt(5)) / 2
BALL = 4 / 3 * pi * 0.5**3


def polygon(sides, radius):
    return sides / 2 * radius**2 * sin(2 * pi / sides)


def frustum(sides, top, bottom, height):
    a, b = polygon(sides, top), polygon(sides, bottom)
    return height / 3 * (a + b + sqrt(a * b))


def knot_length():
    t = np.linspace(0, 2 * pi, 1000, endpoint=False)
    return 2 * pi * np.hypot(2 * (0.2 + 0.1 * np.cos(3 * t)), 3 * 0.1).mean()


def centred(*size):
    return [-side / 2 for side in size], [side / 2 for side in size]


BOXES = {
    **dict.fromkeys(
        ["cube", "sphere", "cylinder", "cone", "pyramid", "octahedron", "cross"], centred(1, 1, 1)
    ),
    "plane": centred(1, 1, 0),
    "torus": centred(1.4, 1.4, 0.4),
    "capsule": centred(0.6, 1, 0.6),
    "wall": centred(2, 1, 0.1),
    "trapezoid": centred(1.4, 1, 1.4),
    "prism": centred(sqrt(3) / 2, 1, 1),
    "tetrahedron": centred(*[1 / sqrt(3)] * 3),
    "icosahedron": centred(*[PHI / hypot(1, PHI)] * 3),
    "dodecahedron": centred(*[PHI / sqrt(3)] * 3),
    "ramp": ([-0.25, 0, -0.25], [0.25, 0.5, 0.25]),
    "stairs": ([-0.25, 0, -0.25], [0.25, 0.5, 0.25]),
    "spiralStairs": ([-0.5, 0, -0.5], [0.5, 1, 0.5]),
    "star": ([-0.5 * sin(0.4 * pi), -0.5, -0.1], [0.5 * sin(0.4 * pi), 0.5 * cos(0.2 * pi), 0.1]),
    "diamond": centred(1, 0.8, 1),
    "tube": centred(1.2, 1.2, 0.2),
    "tree": ([-0.7, 0, -0.7], [0.7, 3, 0.7]),
}
EXACT_VOLUMES = {
    "cube": 1,
    "wall": 0.2,
    "cylinder": polygon(32, 0.5),
    "cone": polygon(32, 0.5) / 3,
    "trapezoid": frustum(4, 0.3, 0.7, 1),
    "prism": polygon(6, 0.5),
    "pyramid": 0.5 / 3,
    "tetrahedron": 8 * sqrt(3) / 27 * 0.5**3,
    "octahedron": 4 / 3 * 0.5**3,
    "icosahedron": 5 / 12 * (3 + sqrt(5)) * (0.5 / sin(0.4 * pi)) ** 3,
    "dodecahedron": (15 + 7 * sqrt(5)) / 4 * (1 / (sqrt(3) * PHI)) ** 3,
    "ramp": 0.5**3 / 2,
    "stairs": 15 * 0.1 * 0.1 * 0.5,
    "spiralStairs": (polygon(36, 0.5) - polygon(36, 0.15)) * 23 / 144,
    "star": 5 * 0.5 * 0.25 * sin(pi / 5) * 0.2,
    "diamond": frustum(8, 0.2, 0.5, 0.16) + frustum(8, 0.5, 0, 0.64),
    "cross": 3 * 0.09 - 2 * 0.027,
}
SMOOTH_VOLUMES = {
    "sphere": BALL,
    "torus": pi * 0.2**2 * pi,
    "tube": pi * 0.1**2 * pi,
    "capsule": pi * 0.3**2 * (0.4 + 0.4),
    "torusKnot": pi * 0.05**2 * knot_length(),
    "helix": pi * 0.1**2 * hypot(3 * pi, 2),
    "heart": 180 * pi / 40**2 * 0.2,
    "tree": pi * 0.15**2 * 1.2 + pi * 0.7**2 * 1.8 / 3,
    "rock": BALL,
    "bush": BALL,
}
SOLIDS = [*EXACT_VOLUMES, *SMOOTH_VOLUMES]


def uv_at(mesh, position, normal=None):
    here = np.abs(mesh.positions - position).max(axis=1) < 1e-6
    if normal is not None:
        here &= mesh.normals @ normal > 0.99
    return mesh.uvs[here][0].tolist()


def test_every_name_is_measured_here():
    assert sorted(PRIMITIVE_NAMES) == sorted([*SOLIDS, "plane", "mobiusStrip", "grass"])


def test_any_spelling_gives_the_one_shared_mesh():
    assert primitive("cube") is primitive("Box") is primitive("CUBE") is not None
    assert primitive("TorusKnot") is primitive("torusknot") is not None
    assert [primitive(name) for name in ("", "custom", "terrain", "cubes")] == [None] * 4


@pytest.mark.parametrize("name", BOXES)
def test_extents(name):
    bounds = primitive(name).bounds
    np.testing.assert_allclose([bounds.min, bounds.max], BOXES[name], atol=1e-6)


@pytest.mark.parametrize("name", SOLIDS)
def test_solids_are_watertight_and_have_their_volume(name):
    triangles = corners(primitive(name))
    assert is_closed(triangles)
    assert set(directed_edges(triangles).values()) == {1}
    if name in EXACT_VOLUMES:
        assert volume(triangles) == pytest.approx(EXACT_VOLUMES[name], rel=1e-5)
    else:
        assert volume(triangles) == pytest.approx(SMOOTH_VOLUMES[name], rel=0.2 if name == "rock" else 0.06)


@pytest.mark.parametrize("name", PRIMITIVE_NAMES)
def test_normals_agree_with_the_winding_and_uvs_stay_in_the_picture(name):
    mesh = primitive(name)
    faces = area_vectors(corners(mesh))
    areas = np.linalg.norm(faces, axis=1, keepdims=True)
    assert areas.min() > 1e-7
    agreement = np.einsum("tci,ti->tc", mesh.normals[mesh.indices], faces / areas)
    is_flat = name in EXACT_VOLUMES and name not in ("cylinder", "cone")
    assert agreement.min() > (0.9999 if is_flat else 0.7)
    np.testing.assert_allclose(np.linalg.norm(mesh.normals[mesh.indices], axis=2), 1, atol=1e-6)
    assert np.abs(mesh.uvs - 0.5).max() < 0.5 + 1e-6
    assert np.ptp(mesh.uvs, axis=0).min() > 0.6


@pytest.mark.parametrize("name", sorted({*SOLIDS, "plane"}))
def test_no_picture_is_mirrored(name):
    mesh = primitive(name)
    a, b, c = mesh.uvs[mesh.indices.T].astype(float)
    # v runs down, so a counter-clockwise triangle is clockwise in uv.
    assert (np.linalg.det(np.stack([b - a, c - a], axis=1)) < 0).all()


@pytest.mark.parametrize(
    ("normal", "right", "up"),
    [
        ((0, 0, 1), (1, 0, 0), (0, 1, 0)),
        ((0, 0, -1), (-1, 0, 0), (0, 1, 0)),
        ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
        ((-1, 0, 0), (0, 0, 1), (0, 1, 0)),
        ((0, 1, 0), (1, 0, 0), (0, 0, -1)),
        ((0, -1, 0), (1, 0, 0), (0, 0, 1)),
    ],
)
def test_each_side_of_the_cube_shows_the_whole_picture_upright(normal, right, up):
    cube = primitive("cube")
    side = cube.normals @ normal > 0.99
    points = cube.positions[side]
    assert len(points) == 4
    np.testing.assert_allclose(cube.uvs[side], np.c_[0.5 + points @ right, 0.5 - points @ up], atol=1e-6)


def test_the_plane_faces_forward_with_its_picture_upright():
    plane = primitive("plane")
    assert area_vectors(corners(plane)).sum(axis=0).tolist() == [0, 0, 1]
    assert uv_at(plane, (-0.5, 0.5, 0)) == [0, 0]
    assert uv_at(plane, (0.5, 0.5, 0)) == [1, 0]


def test_pictures_wrap_around_round_shapes_as_in_three_js():
    assert uv_at(primitive("sphere"), (0, 0, 0.5)) == [0.25, 0.5]
    assert uv_at(primitive("sphere"), (0.5, 0, 0)) == [0.5, 0.5]
    assert uv_at(primitive("sphere"), (0, 0.5, 0))[1] == 0
    assert uv_at(primitive("cylinder"), (0.5, 0.5, 0), (1, 0, 0)) == [0.25, 0]
    assert uv_at(primitive("cylinder"), (0, 0.5, 0.5), (0, 1, 0)) == [1, 0.5]
    assert uv_at(primitive("cone"), (0, -0.5, -0.5))[0] == 0.5
    assert uv_at(primitive("capsule"), (0.3, 0.2, 0)) == pytest.approx([0.25, 0.15 * pi / (0.3 * pi + 0.4)])
    assert uv_at(primitive("torus"), (0, 0.5, 0.2)) == [0.25, 0.75]


@pytest.mark.parametrize("name", ["mobiusStrip", "grass"])
def test_open_surfaces_have_both_sides(name):
    faces = {tuple(map(tuple, triangle)) for triangle in corners(primitive(name)).tolist()}
    assert faces == {face[::-1] for face in faces}


def test_shapes_point_the_stated_way():
    def top(name):
        points = primitive(name).positions
        return points[points[:, 1] == points[:, 1].max()]

    assert set(top("ramp")[:, 2]) == {-0.25}
    assert top("stairs")[:, 2].min() == pytest.approx(0.15)
    assert set(top("heart")[:, 0]) == {0}
    assert np.abs(top("trapezoid")[:, 0]).max() == pytest.approx(0.3)
    assert np.abs(top("diamond")[:, 0]).max() == pytest.approx(0.2)
    assert (primitive("tetrahedron").positions.prod(axis=1) > 0).all()
    assert np.abs(top("icosahedron")[:, 2]).max() == 0
    assert np.abs(top("dodecahedron")[:, 2]).max() == 0


def test_sizes_that_a_box_does_not_tell():
    def from_ring(points, y):
        return np.hypot(np.hypot(points[:, 0], points[:, 2]) - 0.5, y)

    strip, helix = primitive("mobiusStrip").positions, primitive("helix").positions
    assert from_ring(strip, strip[:, 1]).max() == pytest.approx(0.15, abs=1e-6)
    assert from_ring(helix, 0).max() == pytest.approx(0.1, abs=1e-6)
    assert primitive("helix").bounds.size[1] == pytest.approx(2.2, abs=0.01)
    assert primitive("torusKnot").bounds.max[0] == pytest.approx(0.35)
    assert primitive("heart").bounds.size[[0, 2]] == pytest.approx([0.8, 0.2])
    assert [primitive("grass").bounds.min[1], primitive("grass").bounds.max[1]] == pytest.approx([0, 0.3])
    for name, strength in (("rock", 0.3), ("bush", 0.15)):
        radii = np.linalg.norm(primitive(name).positions, axis=1)
        assert np.abs(radii / 0.5 - 1).max() == pytest.approx(strength, abs=1e-5)


@pytest.mark.parametrize(("radius", "sides", "rings"), [(5, 100, 51), (1e-12, 3, 2), (2, 7, 5)])
def test_a_sphere_of_any_size(radius, sides, rings):
    ball = sphere(radius, sides, rings)
    assert ball.triangle_count == 2 * sides * (rings - 1)
    assert is_closed(corners(ball))
    np.testing.assert_allclose(ball.positions / radius, ball.normals, atol=1e-6)


def test_impossible_spheres_are_refused():
    for arguments in [(0, 8, 8), (float("nan"), 8, 8), (1, 2, 8), (1, 8, 1)]:
        with pytest.raises(InvalidValueError, match="sphere"):
            sphere(*arguments)
    with pytest.raises(LimitError):
        sphere(1, 10**6, 10**6)
