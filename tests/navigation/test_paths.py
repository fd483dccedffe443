"""Path queries, against arithmetic and a flood fill."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cubelet import (
    App,
    Collider,
    CubeBox,
    CubeObject,
    InvalidValueError,
    MeshRenderer,
    RigidBody,
    SdfShape,
    Terrain,
    Transform,
)
from tests.navigation.levels import block, wall_with_doorway, yard

WEST, EAST = (-4, 0, 0), (4, 0, 0)


def samples(path):
    return np.concatenate([np.linspace(a, b, 60) for a, b in pairwise(path.points)])


def test_open_ground_is_one_straight_line():
    path = yard().navigation.find_path((-4.03, 0.9, -3), (4, 2, 1.57))
    assert path == (((-4.03, 0, -3), (4, 0, 1.57)), True)
    assert path.length == pytest.approx(math.hypot(8.03, 4.57))


@pytest.mark.parametrize(
    ("mesh", "collider", "turn", "reach"),
    [
        ("cube", "box", 0, 2),
        ("cube", "box", 45, 2**1.5),
        ("cube", "mesh", 0, 2),
        ("cube", "convex", 45, 2**1.5),
        ("cylinder", "cylinder", 0, 2),
        ("sphere", "sphere", 0, 2),
        ("cylinder", "mesh", 10, 2),
    ],
)
def test_a_path_clears_each_kind_of_collider_by_little_more_than_the_radius(mesh, collider, turn, reach):
    app = yard()
    app.world.spawn(Transform((0, 1, 0), (0, turn, 0), (4, 4, 4)), MeshRenderer(mesh), Collider(collider))
    path = app.navigation.find_path(WEST, EAST)
    assert path.is_complete
    assert reach + 0.2 <= np.abs(samples(path)[:, 2]).max() <= reach + 0.75
    assert not any(app.physics.overlap_capsule((x, 1, z), 0.19, 1.6) for x, _, z in samples(path)[::4])


def test_a_wall_without_thickness_on_a_cells_border_blocks():
    app = yard()
    app.world.spawn(Transform((0, 1, 0), (0, 90, 0), (20, 4, 1)), MeshRenderer("plane"), Collider("mesh"))
    assert not app.navigation.find_path(WEST, EAST).is_complete


@pytest.mark.parametrize("start", [0, 0.07, 0.13])
@pytest.mark.parametrize(
    ("width", "radius", "passes"), [(0.81, 0.3, True), (0.58, 0.3, False), (1.1, 0.6, False)]
)
def test_a_doorway_must_be_wide_enough(start, width, radius, passes):
    wall_with_doorway(app := yard(), start, start + width)
    assert app.navigation.find_path(WEST, EAST, radius=radius).is_complete == passes


@pytest.mark.parametrize(
    ("low", "high", "passes"), [(0, 0.3, True), (0, 0.35, False), (1.8, 3, True), (1.7, 3, False)]
)
def test_steps_and_ceilings(low, high, passes):
    block(app := yard(), (-1, low, -6), (1, high, 6))
    assert app.navigation.find_path(WEST, EAST).is_complete == passes


@pytest.mark.parametrize(("degrees", "limit", "passes"), [(40, 45, True), (50, 45, False), (60, 65, True)])
def test_slopes(degrees, limit, passes):
    app = yard()
    app.world.spawn(Transform((0, 0, 0), (0, 0, degrees), (8, 0.01, 4)), MeshRenderer(), Collider("box"))
    goal = 3 * math.cos(math.radians(degrees)), 3 * math.sin(math.radians(degrees)) + 0.1, 0
    assert app.navigation.find_path(WEST, goal, slope_limit=limit).is_complete == passes


def test_a_ledge_is_one_way_and_an_unreachable_goal_gets_the_nearest_place():
    block(app := yard(), (0, 0, -6), (6, 0.9, 6))
    top, find = (4, 0.9, 0), app.navigation.find_path
    assert find(top, WEST).is_complete
    assert not find(top, WEST, max_drop=0.5).is_complete
    up = find(WEST, top)
    assert (up.is_complete, up.points[-1]) == (False, pytest.approx((-0.3, 0, 0), abs=0.11))


@pytest.mark.parametrize(("gap", "passes"), [(0.4, False), (0.8, True)])
def test_a_body_must_be_off_a_step_before_it_passes_under_a_lintel(gap, passes):
    block(app := yard(), (-1, 0, -6), (0, 0.25, 6))
    block(app, (gap, 1.9, -6), (2, 3, 6))
    assert app.navigation.find_path(WEST, EAST).is_complete == passes


def test_stairs_lead_to_the_storey_above():
    block(app := yard(), (0, 2.3, -6), (6, 2.5, 6))
    for step in range(10):
        block(app, (-4 + 0.4 * step, 0, 4), (0, 0.25 * (step + 1), 6))
    path = app.navigation.find_path((3, 0, -3), (3, 2.5, -3))
    assert (path.is_complete, path.points[0][1], path.points[-1][1]) == (True, 0, 2.5)
    assert samples(path)[:, 0].min() < -3.5


def test_a_door_counts_where_it_is_now():
    wall_with_doorway(app := yard(), -1, 1)
    door = block(app, (-0.1, 0, -1), (0.1, 3, 1), RigidBody(body_type="kinematic"), layer=2)
    world, find = app.world, app.navigation.find_path
    place, collider, shut = world.get(door, Transform), world.get(door, Collider), app.snapshot()
    assert find(WEST, EAST, layers=[0]).is_complete
    for opening in (
        lambda: setattr(place, "position", (0, 4, 0)),
        lambda: setattr(collider, "is_trigger", True),
        lambda: setattr(world.get(door, RigidBody), "body_type", "dynamic"),
        lambda: world.despawn(door),
    ):
        assert not find(WEST, EAST).is_complete
        opening()
        assert find(WEST, EAST).length == pytest.approx(8)
        app.restore(shut)


def test_a_detour_has_a_limit():
    wall_with_doorway(app := yard(), 4, 5.5)  # the way round is 12.3 m by cells
    assert app.navigation.find_path(WEST, EAST, max_detour=5).is_complete
    assert not app.navigation.find_path(WEST, EAST, max_detour=3).is_complete


def test_terrain_and_fields_are_floors():
    app = App(physics="rapier")
    app.world.spawn(Terrain(segments=(33, 33), height_scale=1), Collider("heightfield"))
    path = app.navigation.find_path((-7, 3, -7), (7, 3, 6))
    assert path.is_complete
    for x, y, z in path.points:
        assert y == pytest.approx(app.physics.raycast((x, 9, z), (0, -1, 0)).point[1], abs=0.1)
    app = yard()
    ball = SdfShape(lambda points: np.linalg.norm(points, axis=1) - 1.5, ((-2, -2, -2), (2, 2, 2)), 16)
    app.world.spawn(Transform((0, 1, 0)), ball, Collider())
    assert 1.7 < np.abs(samples(app.navigation.find_path(WEST, EAST))[:, 2]).max() < 2.2


def test_no_floor_gives_no_points_and_bad_values_are_refused():
    navigation = yard().navigation
    assert navigation.find_path((50, 0, 0), EAST) == App().navigation.find_path(WEST, EAST) == ((), False)
    for bad in ({"radius": -1}, {"slope_limit": "steep"}, {"max_detour": math.inf}, {"layers": [99]}):
        with pytest.raises(InvalidValueError):
            navigation.find_path(WEST, EAST, **bad)
    for point in ((math.nan, 0, 0), (1e12, 0, 0), (0, 0)):
        with pytest.raises(InvalidValueError):
            navigation.find_path(WEST, point)


def steps_apart(is_wall, start, goal):
    seen, front, steps = {start}, {start}, 0
    while front and goal not in front:
        beside = {(x + i, z + k) for x, z in front for i, k in ((1, 0), (-1, 0), (0, 1), (0, -1))}
        front = {cell for cell in beside - seen if min(cell) >= 0 and max(cell) < 9 and not is_wall[cell]}
        seen, steps = seen | front, steps + 1
    return steps if front else None


@settings(max_examples=12)
@given(st.integers(0, 1 << 30), st.sampled_from([0, 90, 33]))
def test_paths_in_a_maze_that_is_dug_and_built_agree_with_a_flood_fill(seed, turn):
    """Cells of 1.3 m leave room for the walker however the maze is turned."""
    random, app = np.random.default_rng(seed), App(physics="rapier", threads=1)
    is_wall = random.random((9, 9)) < 0.35
    maze = app.world.spawn(
        Transform((1.7, 0, -3), (0, turn, 0)), cubes := CubeObject(voxel_size=1.3), Collider()
    )
    for _ in range(4):
        is_wall ^= random.random((9, 9)) < 0.08
        cells = np.ones((9, 3, 9), np.uint32)
        cells[:, 1:] = is_wall[:, None]
        cubes.box = CubeBox.from_dense(cells * np.uint32(0xFF808080))
        start, goal = map(tuple, random.permutation(np.argwhere(~is_wall))[:2].tolist())
        ends = app.voxels.to_world(maze, [(x + 0.5, 1.1, z + 0.5) for x, z in (start, goal)])
        path, steps = app.navigation.find_path(*ends), steps_apart(is_wall, start, goal)
        assert path.is_complete == (steps is not None)
        if steps:
            assert math.dist(*ends) - 0.01 <= path.length <= 1.3 * steps * 1.1
            x, _, z = np.floor(app.voxels.to_cells(maze, samples(path))).astype(int).T
            assert not is_wall[x, z].any()
