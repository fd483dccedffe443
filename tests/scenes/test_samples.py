import json

import numpy as np
import pytest

from components.geometry import Geometry
from cubelet import App, Transform, Vehicle
from cubelet_core.physics.backends import installed_engines
from scenes.samples import sample_scenes
from scenes.samples.make_assets.rally import centre_line
from tests.scenes.making import get


@pytest.fixture(scope="module")
def house():
    """The corners of the house's box, as its file declares them."""
    data = (sample_scenes()["origins"].parent / "assets/models/house.glb").read_bytes()
    tree = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
    corners = []
    for node in tree["nodes"]:
        matrix = np.reshape(node.get("matrix", np.eye(4)), (4, 4)).T
        for primitive in tree["meshes"][node["mesh"]]["primitives"]:
            accessor = tree["accessors"][primitive["attributes"]["POSITION"]]
            corners += [(matrix @ [*accessor[key], 1])[:3] for key in ("min", "max")]
    return np.min(corners, axis=0), np.max(corners, axis=0)


def ground_under(app, low, high):
    """The heights of the terrain's vertices over a rectangle, widened by one cell."""
    points = get(app, "Hills", Geometry).model.parts[0].mesh.positions
    inside = ((points >= np.subtract(low, 0.5)) & (points <= np.add(high, 0.5)))[:, [0, 2]].all(axis=1)
    return points[inside, 1]


def test_origins_shows_each_mode_beside_its_pole(house):
    app, (low, high) = App.load("origins"), house
    half = (high - low) / 2
    corner_from_origin = {"raw": low, "bbox_center": -half, "bbox_bottom_center": -half * (1, 0, 1)}
    for (mode, corner), x in zip(corner_from_origin.items(), (-12, 1, 9), strict=True):
        box, pole = app.bounds(app.find(mode)), app.bounds(app.find(f"Origin of {mode}"))
        assert box.min == pytest.approx(np.add(corner, (x, 0, 0)), abs=1e-5)
        assert box.size == pytest.approx(high - low, abs=1e-5)
        assert (pole.center[0], pole.min[1], pole.center[2]) == pytest.approx((x, 0, 0), abs=1e-6)
    assert [app.bounds(app.find(mode)).min[1] for mode in corner_from_origin] == pytest.approx(
        [2, -2.5, 0], abs=1e-5
    )
    assert set(np.unique(app.render().ids)) >= {app.find(mode) for mode in corner_from_origin}
    assert app.warnings == []


def test_on_the_hillside_nothing_floats_or_is_buried():
    app = App.load("hillside")
    house = app.bounds(app.find("House"))
    assert house.min[1] == pytest.approx(get(app, "House", Transform).position[1])
    depths = ground_under(app, house.min + 0.5, house.max - 0.5) - house.min[1]
    assert depths.min() > -0.05
    assert depths.max() < 0.5  # the height of its stone base
    for number in range(1, 9):
        foot = get(app, f"Tree {number}", Transform).position
        assert 0 < ground_under(app, foot, foot).mean() - foot[1] < 0.3
    assert app.find("House") in app.render().ids
    assert app.warnings == []


@pytest.mark.parametrize("engine", installed_engines())
def test_the_ball_rolls_on_the_terrain(engine):
    with App.load("hillside", physics=engine) as app:
        app.step(240)
        centre = get(app, "Ball", Transform).position
        assert centre[1] - ground_under(app, centre, centre).mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("engine", installed_engines())
def test_the_buggy_follows_the_circuit_over_its_crest(engine):
    road = centre_line()
    with App.load("rally", physics=engine) as app:
        get(app, "Buggy", Vehicle).max_speed = 14
        pose, passed = get(app, "Buggy", Transform), set()
        pose.position = road[70] + (0, 0.62, 0)
        pose.look_at(road[71] + (0, 0.62, 0))
        app.input.set("forward")
        for _ in range(90):
            gaps = np.linalg.norm(road - pose.position, axis=1)
            passed.add(gaps.argmin() // 10)
            assert (gaps.min() < 4, pose.matrix[1, 1] > 0.9) == (True, True)
            left, _, ahead = (road[(gaps.argmin() + 4) % len(road)] - pose.position) @ pose.matrix[:3, :3]
            app.input.set("left", float(np.clip(4 * left / abs(ahead), -1, 1)))
            app.step(6)
        assert passed >= {7, 8, 9, 10}
        assert (app.find("Buggy") in app.render((64, 48)).ids, app.warnings) == (True, [])
