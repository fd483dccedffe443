"""Which triangle each pixel shows, and how far away."""

from dataclasses import replace

import numpy as np
import pytest

from cubelet_core.assets.model import Surface, Texture
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.primitives import primitive, sphere
from cubelet_core.geometry.rotations import compose, quat_from_euler
from cubelet_core.raster.settings import Light
from tests.pyodide import needs_threads
from tests.raster.rig import flat_view, image, quad, view_from

TWO_SIDED = Surface(unlit=True, double_sided=True)


def assert_matches_ray_caster(rig, view, size):
    frame, (depth, ids) = rig.render(view, size), rig.cast(view, size)
    # Corners snap to 1/256 pixel, so the truth is whatever lies within a hair of the pixel's centre.
    nearby = [rig.cast(view, size, (x, y)) for x in (-0.01, 0.01) for y in (-0.01, 0.01)]
    certain = np.all([other == ids for _, other in nearby], axis=0)
    assert certain.mean() > 0.95
    assert (ids >= 0).mean() > 0.05
    np.testing.assert_array_equal(frame.ids[certain], ids[certain])
    depths = np.array([depth, *(other for other, _ in nearby)])[:, certain]
    assert (frame.depth[certain] >= depths.min(axis=0) * (1 - 1e-4)).all()
    assert (frame.depth[certain] <= depths.max(axis=0) * (1 + 1e-4)).all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("perspective", [True, False])
def test_shapes_match_the_ray_caster(rig, seed, perspective):
    random = np.random.default_rng(seed)
    for name in ("cube", "octahedron", "prism", "cube", "plane", "stairs"):
        scale = random.uniform(1, 3, 3) * random.choice([-1, 1], 3)
        rig.add(primitive(name), matrix=compose(random.uniform(-2, 2, 3), random.normal(size=4), scale))
    rig.add(sphere(1.5, 20, 12))  # enough triangles for several clusters
    view = view_from(random.normal(size=3) * (1, 1, 0) + (0, 2, 7))
    assert_matches_ray_caster(
        rig, view if perspective else replace(view, perspective=False, half_height=4), (67, 41)
    )


@pytest.mark.parametrize("seed", range(4))
def test_triangles_through_the_near_and_far_planes_match_the_ray_caster(rig, seed):
    random = np.random.default_rng(seed)
    for size in (1, 3, 3, 10, 10, 30, 1000):
        corners = random.normal(size=(3, 1, 3)) * 3 + random.normal(size=(3, 3, 3)) * size
        rig.add(Mesh(corners.reshape(-1, 3), np.arange(9).reshape(3, 3)), TWO_SIDED)
    assert_matches_ray_caster(rig, view_from((0, 0, 1), fov=90, near=0.05 * 3**seed, far=8), (70, 50))


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (4, 0.3, 1)])
def test_culling_clusters_loses_no_front_face(rig, scale):
    ball, matrix = sphere(1, 96, 64), compose((0.3, 0, 0), quat_from_euler((20, 30, 40)), scale)
    rig.add(ball, matrix=matrix)
    for view in (view_from((0, 1, 4.5), fov=40), flat_view(1.2)):
        both_sides = type(rig)(rig.variant)
        both_sides.add(ball, TWO_SIDED, matrix)
        np.testing.assert_array_equal(
            rig.render(view, (200, 150)).ids, both_sides.render(view, (200, 150)).ids
        )


@pytest.mark.parametrize("on_pixel_centres", [False, True])
def test_a_tiling_covers_each_pixel_exactly_once(rig, on_pixel_centres):
    grid = np.indices((21, 21)).reshape(2, -1).T * 4.0 - 40.5
    jitter = np.random.default_rng(0).uniform(-1, 1, grid.shape)
    points = np.column_stack([grid + (jitter.round() if on_pixel_centres else jitter), np.zeros(len(grid))])
    corner = (np.arange(20)[:, None] * 21 + np.arange(20)).reshape(-1, 1)
    triangles = np.concatenate([corner + np.array((0, 21, 22)), corner + np.array((0, 22, 1))])
    rig.add(Mesh(points, triangles), Surface((1, 1, 1, 0.4), alpha_mode="blend", unlit=True))
    assert (rig.render(flat_view(32), (64, 64)).color[..., 0] == 102).all()  # 0 is a gap, 163 twice


@pytest.mark.parametrize("seed", range(5))
def test_from_inside_a_closed_shape_no_pixel_leaks(rig, seed):
    random = np.random.default_rng(seed)
    rig.add(
        sphere(1, 24, 16) if seed % 2 else primitive("cube"),
        TWO_SIDED,
        compose((0, 0, 0), scale=(300, 1, 900)),
    )
    view = view_from(random.uniform(-0.2, 0.2, 3), random.normal(size=3), fov=120, near=0.001, far=1e4)
    assert (rig.render(view, (301, 203)).ids == 1).all()


def test_a_floor_a_thousand_kilometres_wide_has_the_right_depth(rig):
    rig.add(quad(half=5e5), matrix=compose((0, 0, 0), quat_from_euler((-90, 0, 0))))
    assert_matches_ray_caster(rig, view_from((3, 1.7, 5), (0, 1, 0), far=50), (64, 48))


@pytest.mark.parametrize("size", [(1, 1), (2, 1), (1, 7), (5, 3), (63, 31), (65, 33), (8192, 2), (3, 4099)])
def test_any_size(rig, size):
    rig.add(quad(half=1e5))
    frame = rig.render(view_from((0, 0, 2)), size)
    assert frame.color.shape == (size[1], size[0], 4)
    assert (frame.color == 255).all()
    assert (frame.ids == 1).all()
    np.testing.assert_allclose(frame.depth, 2, rtol=1e-5)


def test_where_nothing_is(rig):
    frame = rig.render(flat_view(), background=(1, 0, 0.2, 0))
    assert (frame.color == (255, 0, 51, 0)).all()
    assert np.isposinf(frame.depth).all()
    assert (frame.ids == -1).all()
    assert (frame.color.dtype, frame.depth.dtype, frame.ids.dtype) == (np.uint8, np.float32, np.int32)


def test_of_two_at_one_depth_the_first_shows(rig):
    first, _ = rig.add(quad()), rig.add(quad())
    assert (rig.render(flat_view(), (16, 16)).ids == first).all()


def test_lines_are_one_pixel_wide_and_points_two(rig):
    line = rig.add(Mesh([(-6, 2.5, 0), (4, 2.5, 0)], [(0, 1)]), Surface())
    point = rig.add(Mesh([(-3, -4, 0)], [(0,)]), Surface())
    behind = rig.add(Mesh([(0, 0, 9), (1, 1, 9)], [(0, 1)]))
    frame = rig.render(flat_view(8), (16, 16))
    assert np.argwhere(frame.ids == line).tolist() == [[5, column] for column in range(2, 12)]
    assert np.argwhere(frame.ids == point).tolist() == [[11, 4], [11, 5], [12, 4], [12, 5]]
    assert behind not in frame.ids
    assert (frame.color[frame.ids > 0] == 255).all()  # they have no side to be lit


@needs_threads
def test_any_number_of_threads_gives_the_same_pixels(rig):
    random = np.random.default_rng(0)
    texture, ball = Texture(image(random.integers(0, 256, (16, 16, 4)))), sphere(1, 48, 32)
    for number in range(40):
        surface = Surface(
            color_texture=texture, alpha_mode=("opaque", "mask", "blend")[number % 3], roughness=0.4
        )
        rig.add(ball, surface, compose(random.integers(-3, 4, 3)))  # some coincide, so order matters
    lights = (Light("directional", (3, 3, 3), direction=(1, -2, -1), shadow_size=256),)
    one, *others = (
        rig.render(view_from((0, 3, 9)), (400, 300), threads, lights=lights) for threads in (1, 2, 3, 7)
    )
    assert len(np.unique(one.color)) > 100
    for other in others:
        for plane in ("color", "depth", "ids"):
            np.testing.assert_array_equal(getattr(one, plane), getattr(other, plane))


@pytest.mark.parametrize("seed", range(12))
def test_wild_numbers_spoil_only_their_own_triangles(rig, seed):
    random = np.random.default_rng(seed)
    wild = [np.nan, np.inf, -np.inf, 3e38, -3e38, 1e20, -1e12, 1e-40, 0, 0, 1, -1, 0.5, 3]

    def numbers(*shape):
        return np.where(random.random(shape) < 0.3, random.choice(wild, shape), random.normal(size=shape))

    texture = Texture(image(random.integers(0, 256, (5, 3, 4))), "mirror", "repeat")
    for number, corners in enumerate((3, 3, 3, 3, 2, 1)):
        mesh = Mesh(
            numbers(300, 3), random.integers(0, 300, (400, corners)), numbers(300, 3), numbers(300, 2)
        )
        mode = ("opaque", "mask", "blend")[number % 3]
        surface = Surface(
            color_texture=texture, normal_texture=texture, alpha_mode=mode, double_sided=seed % 2
        )
        rig.add(mesh, surface, np.vstack([numbers(3, 4), (0, 0, 0, 1)]) if number == 3 else None)
    rig.add(quad(z=-50, half=1000))
    lights = (
        Light("spot", (9, 9, 9), (0, 3, 0), shadow_size=64),
        Light("directional", (1, 1, 1), shadow_size=64),
    )
    frame = rig.render(view_from((0, 0, 1)), (97, 61), 2, lights=lights)
    assert ((frame.ids >= 1) & (frame.ids <= 7)).all()
    assert ((frame.depth > 0.099) & (frame.depth < 51.01)).all()


@pytest.mark.parametrize("position", [np.nan, np.inf, 1e300])
def test_a_camera_that_is_nowhere_sees_nothing(rig, position):
    rig.add(primitive("cube"))
    view = replace(view_from((0, 0, 3)), position=np.full(3, position))
    assert (rig.render(view, lights=(Light("directional", (1, 1, 1), shadow_size=64),)).ids == -1).all()
